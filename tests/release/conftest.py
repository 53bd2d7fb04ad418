"""The first release, installed from git history into an environment of its own, kept for later runs."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.agents.real_agents import CACHE
from tests.rigs.engines import locked

COMMIT = "f15dd8b"
ROOT = Path(__file__).parents[2]


@dataclass
class Release:
    source: Path
    python: Path
    codework: Path


@pytest.fixture(scope="session")
def release():
    if subprocess.run(["git", "cat-file", "-e", COMMIT], cwd=ROOT, capture_output=True).returncode:
        pytest.skip(f"this checkout's history lacks {COMMIT}")
    return install_release()


def install_release():
    folder = CACHE / f"codework-{COMMIT}"
    found = Release(folder / "source", folder / "env/bin/python", folder / "env/bin/codework")
    CACHE.mkdir(parents=True, exist_ok=True)
    with locked(f"{folder}.lock"):
        if not ((folder / "installed").exists() and found.python.exists()):
            shutil.rmtree(folder, ignore_errors=True)
            found.source.mkdir(parents=True)
            archive = subprocess.check_output(["git", "archive", COMMIT], cwd=ROOT)
            subprocess.run(["tar", "x"], input=archive, cwd=found.source, check=True)
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "env"], check=True)
            pip = [sys.executable, "-m", "pip", "--python", found.python]
            subprocess.run([*pip, "install", "--quiet", "--no-compile", found.source], check=True)
            (folder / "installed").touch()
    return found


@pytest.fixture
def run_python():
    def run(python, *arguments, daemon):
        """Returns stdout. The program finds the daemon by its home, and imports only what `python` has."""
        done = subprocess.run(
            [python, "-P", *arguments],
            env=daemon.env,
            cwd=daemon.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
