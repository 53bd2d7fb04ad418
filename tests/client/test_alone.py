"""The client as a package of its own."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path, PureWindowsPath

import pytest

from codework_client import errors, host_folder
from codework_protocol import VERSION

ROOT = Path(__file__).parents[2]
PROGRAM = """
import sys
from codework_client import connect_blocking, errors
try:
    with connect_blocking() as codework, codework.create_sandbox() as sandbox:
        sandbox.copy_in("project")
        print(sandbox.exec("cat file").stdout)
except errors.ConnectionFailed as error:
    print(error)
"""
AS_ON_WINDOWS = """
import asyncio, importlib, pkgutil, subprocess, sys, aiohttp, msgspec, pathspec
sys.modules.update(dict.fromkeys(["fcntl", "termios", "tty", "pty", "pwd", "grp", "resource"]))
import codework_client, codework_protocol
for package in (codework_client, codework_protocol):
    for module in pkgutil.iter_modules(package.__path__, package.__name__ + "."):
        if module.name != "codework_client.terminal":
            importlib.import_module(module.name)
asyncio.new_event_loop().close()  # This picks the kind of loop, once.
sys.platform = "win32"
"""


def run(python, program, daemon, **env):
    (daemon.folder / "project").mkdir(exist_ok=True)
    (daemon.folder / "project/file").write_text("copied")
    return subprocess.check_output(
        [python, "-Pc", program], env=daemon.env | env, cwd=daemon.folder, text=True
    )


def test_the_whole_package_has_all_that_the_client_needs():
    whole, alone = (
        tomllib.loads((each / "pyproject.toml").read_text())["project"] for each in (ROOT, ROOT / "client")
    )
    typescript = json.loads((ROOT / "client/typescript/package.json").read_text())
    assert whole["version"] == alone["version"] == typescript["version"] == VERSION
    assert set(alone["dependencies"]) < set(whole["dependencies"])


@pytest.mark.toolchain
def test_it_installs_alone_and_is_small(new_daemon, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    python = tmp_path / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python]
    subprocess.run([*pip, "install", "--quiet", ROOT / "client"], check=True)
    asked_for = json.loads(subprocess.check_output([*pip, "list", "--not-required", "--format=json"]))
    assert [each["name"] for each in asked_for] == ["codework-client"]
    assert sum(path.stat().st_size for path in (tmp_path / "lib").rglob("*") if path.is_file()) < 25e6
    daemon = new_daemon()
    assert "only the client is installed here. Run `codework serve`" in run(python, PROGRAM, daemon)
    assert run(python, PROGRAM, daemon.start()) == "copied\n"
    from_git = f"git+file://{ROOT}#subdirectory=client"
    subprocess.run([*pip, "install", "--quiet", "--force-reinstall", "--no-deps", from_git], check=True)
    assert run(python, PROGRAM, daemon) == "copied\n"


def test_it_works_without_the_modules_that_windows_lacks(new_daemon):
    daemon, program = new_daemon().start(), AS_ON_WINDOWS + PROGRAM
    assert "CODEWORK_SERVER" in run(sys.executable, program, daemon)
    assert run(sys.executable, program, daemon, CODEWORK_SERVER=daemon.url) == "copied\n"


@pytest.mark.parametrize("path", ["..\\file", "C:file", "a/..\\..\\b/file"])
def test_a_copy_refuses_a_name_that_is_a_path_on_windows(path, tmp_path, monkeypatch):
    monkeypatch.setattr(host_folder, "PurePath", PureWindowsPath)
    with (
        pytest.raises(errors.FileError, match="cannot be a file's name"),
        host_folder.HostFolder(tmp_path).writing(path, 0o644, 0),
    ):
        pass
