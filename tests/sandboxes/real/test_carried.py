"""Git in a sandbox treats the repository as git in a host worktree would, or the create says why not."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from codework_client import command
from tests.rigs.engines import wait_until
from tests.rigs.repositories import commit, git, make_repository

from ..contract import output
from .choices import both_kinds, host_side, one_container
from .test_stores import COMMIT, COPIED, MOUNTED, each_workspace


def clone(repository, *options):
    """A clone of the repository, whose `agent/work` is only on the remote."""
    git(repository, "branch", "agent/work")
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(repository.parent, "clone", "-q", *options, repository.as_uri(), "clone")
    cloned = repository.with_name("clone")
    git(cloned, "config", "user.name", "Host User")
    git(cloned, "config", "user.email", "host@example.com")
    return cloned


@each_workspace
async def test_hooks_upstreams_and_attributes(create, repository, options):
    (repository / "checks").mkdir()
    (repository / "checks/pre-commit").touch(0o755)
    commit(repository, {"checks/pre-commit": "#!/bin/sh\necho refused; exit 1\n", "a.txt": "a\n"})
    cloned = clone(repository)
    git(cloned, "config", "core.hooksPath", "checks")
    git(cloned, "config", "--add", "remote.origin.fetch", "+refs/pull/*:refs/remotes/pull/*")
    (cloned / ".git/info/attributes").write_text("a.txt eol=crlf\n")
    (cloned.parent / "attributes").write_text("*.md personal\n")
    git(cloned, "config", "core.attributesFile", str(cloned.parent / "attributes"))
    sandbox = await create(cwd=cloned, options=options)
    assert sandbox.info.notices == ["The branch agent/work starts from refs/remotes/origin/agent/work."]
    script = """touch a.txt; git status --porcelain; cat a.txt; git check-attr personal README.md
        git rev-parse --abbrev-ref @{u} origin/HEAD; git config --get-all remote.origin.fetch | wc -l
        ! git commit -q --allow-empty -m unchecked 2>&1"""
    expected = "a\r\nREADME.md: personal: set\norigin/agent/work\norigin/main\n2\nrefused\n"
    assert await output(sandbox, script) == expected


@one_container
@pytest.mark.parametrize("options", [MOUNTED, COPIED], ids=["mounted", "copied"])
async def test_what_cannot_be_carried_is_a_notice(create, repository, options):
    old = git(repository, "rev-parse", "HEAD:README.md")
    commit(repository, {"README.md": "newer\n"})
    cloned = clone(repository, "--filter=blob:none")
    git(cloned, "lfs", "install", "--local")
    (cloned / ".git/hooks/commit-msg").touch(0o755)
    git(cloned, "config", "commit.gpgSign", "true")
    git(cloned, "config", "merge.lockfile.driver", "merge-lock --token=secret")
    sandbox = await create(cwd=cloned, options=options)
    told = "\n".join(sandbox.info.notices)
    assert all(each in told for each in ("sandbox: commit-msg.", "not signed", "partial clone", "lockfile"))
    assert "secret" not in await output(sandbox, f"echo more >>README.md; {COMMIT}; git config -l")
    assert git(cloned, "show", "agent/work:README.md") == "newer\nmore"
    assert f"?{old}" in git(cloned, "rev-list", "--objects", "--all", "--missing=print")


@each_workspace
async def test_a_sparse_checkout_drops_no_edit_and_deletes_no_file(create, client, repository, options):
    commit(repository, {f"{folder}/file": "old\n" for folder in ("app", "wide", "edited", "far")})
    git(repository, "sparse-checkout", "set", "--cone", "--sparse-index", "app")
    sandbox = await create(options=options)
    assert await output(sandbox, "git sparse-checkout add wide; echo */file") == "app/file wide/file\n"

    await sandbox.write("edited/file", "edit\n")
    await sandbox.write("new/file", "new\n")
    snapshot = await sandbox.snapshot()
    assert [each.path for each in (await sandbox.diff()).files] in ([], ["edited/file", "new/file"])
    await output(sandbox, "rm -r edited new")
    await sandbox.restore(snapshot)
    async with await sandbox.fork(snapshot) as twin:
        for each in (sandbox, twin):
            assert await output(each, "cat edited/file new/file; test ! -e far") == "edit\nnew\n"

    # The branch moves on the host, outside the cone.
    if options:
        git(repository, "sparse-checkout", "add", "far")
        git(repository, "update-ref", "refs/heads/agent/work", commit(repository, {"far/file": "moved\n"}))
    status = "M edited/file\n?? new/"
    assert (await output(sandbox, "git status --porcelain")).strip() == status
    assert git((await sandbox.close()).preserved_worktree_path, "status", "--porcelain") == status
    again = await create(options=options)
    assert (await output(again, "git status --porcelain")).strip() == status
    await again.close()
    saved = [each.saved_ref for each in (await client.sandbox_prune(cwd=str(repository))).reclaimed]
    [ref] = [each for each in saved if each and "fork" not in each]
    assert git(repository, "diff", "--name-status", "agent/work", ref) == "M\tedited/file\nA\tnew/file"


@host_side
async def test_local_signs_through_the_users_agent(new_daemon, setup, repository):
    daemon = new_daemon(env=setup.env)
    key, daemon.env["SSH_AUTH_SOCK"] = daemon.folder / "key", str(daemon.folder / "agent")
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    agent = ["ssh-agent", "-Da", daemon.env["SSH_AUTH_SOCK"]]
    with subprocess.Popen(agent, env=daemon.env, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: os.path.exists(daemon.env["SSH_AUTH_SOCK"]), "ssh-agent")
            subprocess.run(["ssh-add", "-q", key], env=daemon.env, check=True)
            key.unlink()
            for name, value in (
                ("commit.gpgSign", "true"),
                ("gpg.format", "ssh"),
                ("user.signingKey", f"{key}.pub"),
            ):
                git(repository, "config", name, value)
            async with daemon.start().connect() as client:
                where = {"sandbox": "local", "cwd": repository, "branch": "signed"}
                await client.run("Go", agent=command(f"touch new; {COMMIT}"), check=True, **where)
        finally:
            process.terminate()
    assert "BEGIN SSH SIGNATURE" in git(repository, "cat-file", "commit", "signed")


def state_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@both_kinds
async def test_a_copy_leaves_the_original_alone_and_a_moved_repository_goes_on(create, client, repository):
    for branch in ("agent/work", "pruned"):
        await output(first := await create(branch), "echo unfinished >draft")
        await first.close()
    live = await create("live")
    copy = shutil.copytree(repository, repository.with_name("copy"), symlinks=True)
    before = state_of(repository)
    for branch in ("agent/work", "live"):
        await output(sandbox := await create(branch, cwd=copy), f"touch in-copy; {COMMIT}")
        assert Path(sandbox.worktree_path).is_relative_to(copy)
        assert (await sandbox.close()).preserved_worktree_path is None
    assert git(copy, "show", "agent/work:draft") == "unfinished"
    [pruned] = (await client.sandbox_prune(cwd=str(copy))).reclaimed
    assert git(copy, "show", f"{pruned.saved_ref}:draft") == "unfinished"
    assert state_of(repository) == before

    await live.close()
    moved = repository.rename(repository.with_name("moved"))
    await output(await create(cwd=moved), COMMIT)
    assert git(moved, "show", "agent/work:draft") == "unfinished"
    assert not repository.exists()


@host_side
async def test_a_copy_without_its_worktrees_has_its_branches_free(create, repository):
    await output(original := await create(), "touch draft")
    copy = shutil.copytree(
        repository, repository.with_name("copy"), ignore=shutil.ignore_patterns(".codework")
    )
    await output(await create(cwd=copy), f"test ! -e draft && touch other && {COMMIT}")
    assert await output(original, "git status --porcelain; git log --format=%s") == "?? draft\nStart\n"


@host_side
@pytest.mark.slow
async def test_a_branch_named_codework_is_not_in_the_way(client, tmp_path):
    repository = make_repository(tmp_path / "repository")
    git(repository, "branch", "codework")
    where = {"sandbox": "local", "cwd": repository, "branch_strategy": "merge-to-head"}
    result = await client.run("Go", agent=command(f"touch new; {COMMIT}"), check=True, **where)
    assert (result.branch, result.merged_into) == (f"codework-{result.run_id}", "main")
    assert git(repository, "branch", "--format=%(refname:short)").split() == ["codework", "main"]
