"""A merge on the host: its strategies, the user's checkout, and repeating it."""

import asyncio
import json
import subprocess

import pytest

from codework_client import errors
from tests.rigs.repositories import commit, git


def state(repository):
    files = {each.name: each.read_text() for each in repository.iterdir() if each.is_file()}
    return files, git(repository, "status", "--porcelain"), git(repository, "for-each-ref")


def log(repository, fields="%s"):
    return git(repository, "log", "--topo-order", f"--format={fields}", "main").splitlines()


async def test_many_at_once_around_the_users_edits(repository, branch, merge):
    names = [f"b{n}" for n in range(4)]
    for name in names:
        branch(name, {name: name})
    (repository / "staged").touch()
    git(repository, "add", "staged")
    (repository / "README.md").write_text("edited")
    assert {each.status for each in await asyncio.gather(*map(merge, names))} == {"merged"}
    assert all((repository / name).read_text() == name for name in names)
    assert state(repository)[1].split("\n") == ["M README.md", "A  staged"]


@pytest.mark.parametrize(
    ("strategy", "subjects"),
    [
        ("merge", ["Merge branch 'work'", "two", "one", "host", "Start"]),
        ("squash", ["one", "host", "Start"]),
        ("rebase", ["two", "one", "host", "Start"]),
    ],
)
async def test_a_strategy_merges_once_and_signs(repository, branch, merge, tmp_path, strategy, subjects):
    branch("work", {"a": "1\n", "b": "1\n"}, "one")
    tip = branch("work", {"a": "2\n"}, "two")
    commit(repository, {"other": ""}, "host")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    for name, value in (
        ("gpg.format", "ssh"),
        ("user.signingKey", tmp_path / "key"),
        ("commit.gpgSign", "1"),
    ):
        git(repository, "config", name, str(value))
    first = await merge(strategy=strategy)
    assert (log(repository), git(repository, "rev-parse", "work")) == (subjects, tip)
    assert "BEGIN SSH SIGNATURE" in git(repository, "cat-file", "commit", first.commit)

    later = commit(repository, {"b": "changed since\n"})
    again = await merge(strategy=strategy)
    assert (again.status, again.merged_before, log(repository, "%H")[0]) == ("nothing", first.commit, later)
    branch("work", {"a": "3\n"}, "three")
    assert (await merge(strategy=strategy)).status == "merged"
    assert [(repository / name).read_text() for name in "ab"] == ["3\n", "changed since\n"]

    git(repository, "config", "user.signingKey", "missing")
    branch_tip = git(repository, "commit-tree", "-p", "work", "-m", "Empty", "main^{tree}")
    git(repository, "branch", "-f", "work", branch_tip)
    with pytest.raises(errors.MergeFailed, match="missing"):
        await merge()


async def test_a_rebase_keeps_authors_and_never_drops_what_a_merge_commit_changed(repository, branch, merge):
    branch("work", {"a": "a"})
    commit(repository, {"b": "b"})
    git(repository, "switch", "-q", "work")
    git(
        repository, "commit", "-q", "--amend", "--no-edit", "--author=Zoë <z@example.com>", "--date=@99 +0100"
    )
    git(repository, "branch", "plain")
    git(repository, "merge", "--no-commit", "main")
    commit(repository, {"slipped-in": "x"})
    git(repository, "switch", "-q", "main")
    refused = await merge(strategy="rebase")
    assert (refused.status, refused.paths) == ("conflict", ["slipped-in"])
    await merge("plain", strategy="rebase")
    assert log(repository, "%an %ai")[0] == "Zoë 1970-01-01 01:01:39 +0100"


def stop_a_rebase(folder):
    commit(folder, {"new": "ours"})
    git(folder, "rebase", "--exec=false", "HEAD^", check=False)
    git(folder, "update-ref", "refs/heads/main", "main^")


@pytest.mark.parametrize(
    ("trouble", "status", "paths"),
    [
        (lambda folder: commit(folder, {"README.md": "ours\n"}), "conflict", ["README.md"]),
        (lambda folder: (folder / "README.md").write_text("edited"), "blocked", ["README.md"]),
        (lambda folder: (folder / "new").write_text("mine"), "blocked", ["new"]),
        (lambda folder: (folder / ".env").write_text("mine"), "blocked", [".env"]),
        (stop_a_rebase, "blocked", []),
    ],
)
async def test_a_refusal_leaves_the_host_as_it_was(repository, branch, merge, trouble, status, paths):
    branch("work", {"README.md": "theirs\n", "new": "theirs", ".env": "theirs"})
    trouble(repository)
    before = state(repository)
    result = await merge(into="main")
    assert (result.status, result.paths, state(repository)) == (status, paths, before)


async def test_the_target_is_elsewhere_or_nowhere(repository, branch, merge, tmp_path):
    git(repository, "branch", "nowhere")
    git(repository, "worktree", "add", "-q", "-b", "elsewhere", str(tmp_path / "other"))
    tip = branch("work", {"a": "a"})
    for target in ("nowhere", "elsewhere"):
        assert (await merge(into=target)).commit == git(repository, "rev-parse", target) == tip
    assert (tmp_path / "other/a").exists() and not (repository / "a").exists()


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"into": "absent"}, "no branch 'absent'"),
        ({"into": "--force"}, "not a valid branch"),
        ({"into": "work"}, "into itself"),
        ({"name": "absent"}, "no branch 'absent'"),
        ({"check": "true"}, "Give `sandbox`"),
        ({"check": " "}, "check"),
    ],
)
async def test_bad_input(branch, merge, params, cause):
    branch("work", {"a": "a"})
    with pytest.raises(errors.CodeworkError, match=cause):
        await merge(**params)


async def test_a_branch_cannot_plant_the_daemons_own_files(repository, branch, merge):
    (repository / ".codework").mkdir()
    branch("work", {".codework/.env": "DAEMONS_KEY=\n", ".codework/prompt.md": "fine"})
    assert (await merge()).paths == [".codework/.env"] and not (repository / ".codework/.env").exists()


@pytest.mark.parametrize(("since", "status"), [("theirs\n", "merged"), ("edited since\n", "blocked")])
async def test_a_crash_half_way_is_put_right_around_later_edits(repository, branch, merge, since, status):
    tip = branch("work", {"README.md": "theirs\n", "a": "a", "b": "b"})
    journal = {"version": 1, "old": git(repository, "rev-parse", "HEAD"), "new": tip}
    (repository / ".git/codework-merge.json").write_text(json.dumps(journal))
    (repository / "README.md").write_text(since)
    (repository / "a").write_text("a")
    assert (await merge()).status == status
    assert state(repository)[1] == ("" if status == "merged" else "M README.md")
    assert (repository / "README.md").read_text() == since


async def test_no_hook_from_the_branch_runs(repository, merge, tmp_path):
    git(repository, "switch", "-qc", "work")
    (repository / "post-merge").touch(mode=0o755)
    commit(repository, {"post-merge": f"#!/bin/sh\ntouch {tmp_path}/ran\n"})
    git(repository, "switch", "-q", "main")
    git(repository, "config", "core.hooksPath", ".")
    await merge()
    assert (repository / "post-merge").exists() and not (tmp_path / "ran").exists()


async def test_unmerged_work_is_listed_and_shown_until_it_is_merged(client, create, repository):
    sandbox = await create(
        script=r"echo more >>README.md; printf '\0' >'é *'; git add .; git commit -qm work"
    )
    await create("idle")
    commit(repository, {"other": ""})
    await sandbox.merge(check="echo broken; false")
    await sandbox.close()
    [listed] = (await client.branch_list(cwd=str(repository))).branches
    assert (listed.sandbox_id, listed.live, listed.ahead, listed.behind) == (sandbox.id, False, 1, 1)
    assert (listed.merge_status, listed.check.passed) == ("check_failed", False)
    details = await client.branch_get(sandbox_id=sandbox.id)
    assert ([each.subject for each in details.commits], details.check.output) == (["work"], "broken\n")
    files = [(each.path, each.status, each.additions) for each in details.files]
    assert files == [("README.md", "modified", 1), ("é *", "added", None)]
    patch = (await client.branch_diff(sandbox_id=sandbox.id, path="README.md")).patch
    assert patch.endswith(" hello\n+more\n") and patch.count("diff --git") == 1
    await sandbox.merge(strategy="squash")
    assert (await client.branch_list(cwd=str(repository))).branches == []
