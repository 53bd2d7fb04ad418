"""The manual's examples run, and its links lead somewhere.

Each `bash` and `python` block runs by itself, in an empty folder with a fresh home, unless the line
before it is `<!-- not run: why -->`. A `console` block is only shown.
"""

import os
import re
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from codework_protocol.discovery import running_daemon
from codework_server.config import Config, load_config
from codework_server.projects.file import read_document

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(<!-- not run.*\n)?```(\w*)\n((?s:.*?))^```$", re.MULTILINE)


def blocks(*languages):
    return [
        pytest.param(found[2], found[3], id=f"{page.stem}-{number}")
        for page in PAGES
        for number, found in enumerate(BLOCK.finditer(page.read_text()), 1)
        if found[2] in languages and not found[1]
    ]


@pytest.mark.parametrize(("language", "code"), blocks("bash", "python"))
def test_example(new_daemon, tmp_path, language, code):
    daemon = new_daemon()
    command = ["bash", "-euo", "pipefail", "-c", code] if language == "bash" else [sys.executable, "-c", code]
    try:
        done = subprocess.run(
            command, env=daemon.env, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
    finally:
        if detached := running_daemon(daemon.home):
            os.kill(detached.pid, signal.SIGTERM)
            while running_daemon(daemon.home):
                time.sleep(0.02)
    assert done.returncode == 0 and '"error"' not in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize(("language", "code"), blocks("toml"))
def test_config_example(tmp_path, language, code):
    tables = tomllib.loads(code)
    if tables.keys() & {"sandbox", "agent", "run"}:
        (tmp_path / ".codework").mkdir()
        (tmp_path / ".codework/project.toml").write_text(code)
        assert read_document(tmp_path.resolve())
    elif "project" not in tables:
        (tmp_path / "config.toml").write_text(code)
        assert (load_config(tmp_path) == Config()) == code.startswith("version = 1")


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


def test_nothing_says_to_install_the_project_from_an_index():
    """It is on none, so the name would fetch a stranger's package."""
    files = [*PAGES, *(ROOT / "server").rglob("*.py"), *(ROOT / "client" / "codework_client").rglob("*.py")]
    assert [file for file in files if re.search(r"pip install ['\"]?codework", file.read_text())] == []


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name})" not in readme.read_text()] == []
