import os
import shutil
import subprocess

import pytest

from codework_protocol.errors import GitFailed
from codework_server.git.applying import Patch
from tests.rigs.repositories import commit, git, make_repository

OLD = {"a": "a\n", "folder/b": "b\n", "gone": "g\n", "run": "r\n", "z": "z\n"}
NEW = {"a": "new a\n", "added/c": "c\n", "folder": "a file\n", "run": "r\n", "z": "z\n" * 50_000}


@pytest.fixture
def change(tmp_path):
    folder = make_repository(tmp_path.resolve() / "repo", OLD)
    git(folder, "switch", "-qc", "work")
    git(folder, "rm", "-rq", "folder", "gone")
    (folder / "run").chmod(0o755)
    commit(folder, NEW)
    git(folder, "switch", "-q", "main")
    for name in ("a", "run"):
        (folder / name).chmod(0o600)
    with (tmp_path / "patch").open("w+b") as patch:
        subprocess.run(["git", "diff", "--no-renames", "main", "work"], cwd=folder, stdout=patch, check=True)
        yield folder, Patch(patch, sorted({*OLD, *NEW}), as_stored=True, reverse=False)


def state(folder):
    paths = [each for each in folder.rglob("*") if ".git" not in each.parts]
    return {each: each.is_file() and (each.read_bytes(), each.stat().st_mode) for each in paths}


async def test_private_files_stay_private(change):
    folder, patch = change
    await patch.apply(folder)
    assert {str(path.relative_to(folder)) for path in state(folder)} == {*NEW, "added"}
    assert {name: (folder / name).read_text() for name in NEW} == NEW
    assert [(folder / name).stat().st_mode & 0o777 for name in ("a", "run")] == [0o600, 0o700]


async def test_a_write_that_fails_half_way_changes_nothing(change, tmp_path, monkeypatch):
    folder, patch = change
    cramped = tmp_path / "bin/git"
    cramped.parent.mkdir()
    cramped.write_text(f"#!/bin/sh\ntrap '' XFSZ; ulimit -f 8; exec {shutil.which('git')} \"$@\"\n")
    cramped.chmod(0o755)
    monkeypatch.setenv("PATH", f"{cramped.parent}:{os.environ['PATH']}")
    before = state(folder)
    with pytest.raises(GitFailed, match=r"(?s)nothing was changed.*failed to write"):
        await patch.apply(folder)
    assert state(folder) == before


async def test_a_filter_that_a_patch_could_have_written_is_named_and_not_run(change):
    folder, patch = change
    (folder / ".git/info/attributes").write_text("c filter=own\n")
    git(folder, "config", "filter.own.smudge", "echo ran")
    await patch.apply(folder)
    assert (folder / "added/c").read_text() == NEW["added/c"]
    assert await patch.unfiltered(folder) == ["added/c"]
