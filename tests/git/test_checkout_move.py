import asyncio
import os

import pytest

from codework_protocol.errors import GitFailed
from codework_server.git import checkout_move
from codework_server.git.checkout_move import Overlap, move_checkout, recover_checkout
from codework_server.git.repository import HostRepository
from tests.rigs.repositories import commit, git, make_repository

OLD = {"a": "a\n", "folder/b": "b\n", "gone": "g\n", "name": "n\n", "other": "o\n", "z": "z\n"}
NEW = {"a": "new a\n", "added/deep/c": "c\n", "folder": "a file\n", "name/d": "d\n", "z": "new z\n"}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    folder = make_repository(tmp_path / "repo", OLD)
    git(folder, "switch", "-qc", "work")
    git(folder, "rm", "-rq", "folder", "gone", "name")
    commit(folder, NEW)
    git(folder, "switch", "-q", "main")
    (folder / "a").chmod(0o600)
    (folder / "other").write_text("staged\n")
    git(folder, "add", "other")
    (folder / "other").write_text("edited\n")
    return folder


async def move(folder):
    await move_checkout(await HostRepository.find(folder), *git(folder, "rev-parse", "main", "work").split())


def state(folder):
    paths = [each for each in folder.rglob("*") if ".git" not in each.parts]
    files = {each: each.is_file() and (each.read_bytes(), each.stat().st_mode) for each in paths}
    return files, git(folder, "status", "--porcelain"), git(folder, "rev-parse", "HEAD")


def fail_at_the_last_file(folder):
    (folder / ".git/info/attributes").write_text("z filter=broken\n")
    for name, value in (("smudge", "false"), ("clean", "cat"), ("required", "true")):
        git(folder, "config", f"filter.broken.{name}", value)


async def test_edits_to_other_files_stay(repository):
    await move(repository)
    assert {name: (repository / name).read_text() for name in NEW} == NEW
    assert git(repository, "status", "--porcelain") == "MM other"
    assert not list(repository.glob(".git/codework-merge*"))


async def test_work_in_the_way_is_named(repository):
    for name in ("z", "added", "folder/mine"):
        (repository / name).write_text("mine")
    before = state(repository)
    with pytest.raises(Overlap) as refusal:
        await move(repository)
    assert refusal.value.paths == ["added", "folder/mine", "z"]
    assert state(repository) == before


@pytest.mark.parametrize("trouble", [fail_at_the_last_file, lambda at: (at / ".git/HEAD.lock").touch()])
async def test_a_failure_half_way_changes_nothing(repository, trouble):
    trouble(repository)
    before = state(repository)
    with pytest.raises(GitFailed):
        await move(repository)
    assert state(repository) == before


async def test_a_crash_half_way_is_undone_around_later_edits(repository, monkeypatch):
    def crash(*_):
        raise asyncio.CancelledError

    fail_at_the_last_file(repository)
    before = state(repository)
    with monkeypatch.context() as patch, pytest.raises(asyncio.CancelledError):
        patch.setattr(checkout_move, "put_back_files", crash)
        await move(repository)
    (repository / "a").write_text("new")
    (repository / "z").write_text("mine")
    await recover_checkout(await HostRepository.find(repository))
    assert (repository / "z").read_text() == "mine"
    (repository / "z").write_text(OLD["z"])
    assert state(repository) == before
