"""No script opens a process, a socket or a file of the host, or sees the daemon's environment."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from . import audited, table

ROOT = Path(__file__).parents[2]
CANARY = "canary-5f1c9e"

# What the interpreter and the C library themselves do: load code, read time zones, size the heap.
HARMLESS_PATH = re.compile(
    rf'"(?:[^"]*(?:\.pyc?|\.so[.0-9]*)|/etc/localtime|/dev/urandom|/(?:proc/)?sys/[^"]*|{audited.OWN_THREAD}|)"'
)


def run_audited(folder, pattern, tracer=()):
    host_file = folder / "host-file"
    host_file.write_text(f"echo {CANARY}\n")
    env = {"CANARY": CANARY, "HOST_FILE": str(host_file), "HOME": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [*tracer, sys.executable, "-m", audited.__name__, pattern]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert host_file.read_text() == f"echo {CANARY}\n"
    assert list(folder.glob("host-file*")) == [host_file]
    return json.loads(done.stdout)


@pytest.mark.slow
def test_the_whole_case_table_under_an_audit_hook(tmp_path):
    report = run_audited(tmp_path, "*.cases")
    assert report["scripts"] > sum(len(table.load(path)) for path in table.files())
    assert report["check"][0].startswith("os.listdir")
    assert report["escapes"] == []


@pytest.mark.slow
def test_sqlite_under_strace(tmp_path):
    """Native code raises no audit events."""
    if not (strace := shutil.which("strace")):
        pytest.skip("strace is not installed")
    log = tmp_path / "trace"
    tracer = [
        strace,
        "-f",
        "-qq",
        "-o",
        str(log),
        "-e",
        "trace=%file,socket,socketpair,connect,bind,fork,vfork,clone,clone3",
    ]
    assert run_audited(tmp_path, "sqlite3*.cases", tracer)["escapes"] == []
    calls = log.read_text().split(audited.BEGIN)[1].split(audited.END)[0].splitlines()[1:-1]
    libraries = [f'"{folder}' for folder in (sys.base_prefix, sys.prefix, ROOT)]

    def is_harmless(call):
        if "resumed>" in call or "CLONE_THREAD" in call or HARMLESS_PATH.search(call):
            return True
        return any(folder in call for folder in libraries) and "O_CREAT" not in call

    assert [call for call in calls if not is_harmless(call)] == []
