"""All that a commit refers to comes home, as the host's git would have stored it, or is in doubt."""

import shutil
from pathlib import Path

import pytest

from codework_client import command
from tests.rigs.repositories import commit, git, lfs_content, make_repository, track_with_lfs

from ..contract import output
from .choices import host_side, on, one_container

COMMIT = "git add -A && git commit -qm work"
MOUNTED, COPIED = {}, {"sharedFiles": False}
each_workspace = pytest.mark.parametrize(
    ("setup", "options"),
    [("local", MOUNTED), ("docker", MOUNTED), ("docker", COPIED)],
    ids=["local", "mounted", "copied"],
    indirect=["setup"],
)


@pytest.fixture(autouse=True)
def git_lfs():
    return shutil.which("git-lfs") or pytest.skip("git-lfs is not installed")


@pytest.fixture
def merging(client, setup, repository):
    async def run(script, **more):
        where = {"sandbox": setup.choice(), "cwd": repository, "branch_strategy": "merge-to-head"}
        return await client.run("Go", agent=command(script), check="true", **where, **more)

    return run


def add_library(repository, files=None):
    library = make_repository(repository.with_name("library"))
    if files:
        track_with_lfs(library, files)
    git(
        repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor/lib é"
    )
    git(repository, "commit", "-qm", "Add a submodule")
    return repository / "vendor/lib é"


async def check_lfs(create, repository, options=None):
    track_with_lfs(repository, {"old.dat": "old\n", "a b/é.dat": "nested\n", "empty.dat": ""})
    sandbox = await create(options=options)
    assert sandbox.info.notices == []
    assert await output(sandbox, "cat old.dat a*/*; touch *.dat; git status --porcelain") == "old\nnested\n"
    assert await output(sandbox, "rm old.dat; git checkout -q old.dat; cat old.dat") == "old\n"

    done = await sandbox.exec(
        f"seq 50000 >new.dat; {COMMIT}; printf 'x\\0' >new.dat; echo 1 >-.dat; {COMMIT}"
    )
    assert (done.exit_code, done.stderr, done.notices) == (0, "", [])
    assert lfs_content(repository, "agent/work^:new.dat").endswith("\n50000\n")
    assert lfs_content(repository, "agent/work:new.dat") == "x\0"
    assert lfs_content(repository, "agent/work:-.dat") == "1\n"

    await sandbox.write("old.dat", "in a snapshot\n")
    snapshot = await sandbox.snapshot()
    await output(sandbox, "echo stashed >old.dat; git stash -q")
    await sandbox.restore(snapshot)
    assert await sandbox.read("old.dat") == "in a snapshot\n"
    await output(sandbox, "git add old.dat; echo unstaged >old.dat")
    closed = await sandbox.close()
    kept = Path(closed.preserved_worktree_path)
    assert git(kept, "status", "--porcelain") == "MM old.dat"
    assert (kept / "old.dat").read_text() == "unstaged\n"
    assert lfs_content(kept, ":old.dat") == "in a snapshot\n"
    assert lfs_content(repository, f"{[*closed.saved_refs, 'stash'][0]}:old.dat") == "stashed\n"


@each_workspace
async def test_lfs_without_git_lfs_in_the_image(create, repository, options):
    await check_lfs(create, repository, options)


@on("podman")
@pytest.mark.parametrize("options", [MOUNTED, COPIED], ids=["mounted", "copied"])
async def test_lfs_with_git_lfs_in_the_image(create, setup, repository, options, git_lfs):
    config = repository.with_name("gitconfig")
    config.write_text('[filter "lfs"]\nprocess = git-lfs filter-process\n')
    image = setup.engine.image("lfs", programs=["git-lfs"], files={"/etc/gitconfig": config})
    await check_lfs(create, repository, {**options, "image": image})


@one_container
async def test_lfs_content_follows_the_hosts_commits_in_and_a_merge_out(create, repository, merging):
    sandbox = await create(options=COPIED)
    track_with_lfs(repository, {"old.dat": "old\n"})
    await sandbox.close()
    sandbox = await create("second", options=COPIED)
    git(repository, "update-ref", "refs/heads/second", commit(repository, {"later.dat": "later\n"}))
    assert await output(sandbox, "cat later.dat; git status --porcelain") == "later\n"

    result = await merging(f"echo new >new.dat; {COMMIT}")
    assert (result.status, result.notices) == ("succeeded", [])
    assert (repository / "new.dat").read_text() == lfs_content(repository, "main:new.dat") == "new\n"


@one_container
async def test_lfs_content_is_downloaded_from_the_users_server_alone(create, repository):
    origin = make_repository(repository.with_name("origin"))
    track_with_lfs(origin, {"lost.dat": "lost\n"})
    [lost] = (origin / ".git/lfs/objects").glob("*/*/*")
    elsewhere = "[lfs]\nurl = file:///nowhere\n"
    commit(origin, {"far.dat": "far\n", ".lfsconfig": elsewhere})
    lost.unlink()  # Only now, since a commit may store a recent file again.
    git(repository, "lfs", "install", "--local")
    git(repository, "remote", "add", "origin", origin.as_uri())
    git(repository, "fetch", "-q", "origin", "main:agent/work")
    sandbox = await create()
    assert await output(sandbox, "cat far.dat; git status --porcelain") == "far\n"
    [notice] = sandbox.info.notices
    assert "only pointers" in notice and "content: lost.dat." in notice


@one_container
async def test_each_doubt_is_told_and_stops_a_merge_until_the_caller_insists(repository, merging):
    git(repository, "config", "filter.secret.clean", "tr a-z n-za-m")
    git(repository, "config", "filter.secret.smudge", "tr a-z n-za-m")
    track_with_lfs(repository, {"vault/.gitattributes": "*.key filter=secret\n", "vault/old.key": "old\n"})
    before, oid = git(repository, "rev-parse", "main"), "a" * 64
    script = f"""
        echo plain >vault/early.key; {COMMIT}; git rm -q vault/early.key
        printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:{oid}\\nsize 7\\n' >forged.dat
        echo honest >damaged.dat; git add damaged.dat
        for object in /codework/git/lfs/objects/*/*/*; do echo tamper >$object; done
        git init -q inner; git -C inner commit -q --allow-empty -m inner
        mkdir -p .dvc/cache; echo cache >.dvc/.gitignore; touch .dvc/cache/ab model.dvc
        git add -A -- . :!damaged.dat 2>/dev/null
        git update-index --add --cacheinfo 100644,$(echo whole | git hash-object -w --stdin),whole.dat
        git commit -qm rest
    """
    result = await merging(script)
    assert (result.status, result.error.kind, result.merged_into) == ("failed", "merge_failed", None)
    for name in ("vault/early.key", "forged.dat", "damaged.dat", "inner", "model.dvc", "whole.dat"):
        assert name in result.error.message and name in " ".join(result.notices)
    assert "vault/old.key" in " ".join(result.notices) and "old.key" not in result.error.message
    assert git(repository, "rev-parse", "main") == before
    assert Path(result.preserved_worktree_path, ".dvc/cache/ab").exists()

    assert (await merging(f"echo fine >README.md; {COMMIT}")).merged_into == "main"
    insisted = await merging(f"echo plain >vault/new.key; {COMMIT}", merge_anyway=True)
    assert (insisted.merged_into, git(repository, "show", "main:vault/new.key")) == ("main", "plain")


@one_container
async def test_no_filter_or_hook_that_a_sandbox_wrote_runs_on_the_host(create, repository):
    marker = repository.with_name("ran")
    git(repository, "config", "core.hooksPath", "tools")
    git(repository, "config", "filter.own.smudge", "tools/post-checkout")
    git(repository, "config", "filter.own.clean", "tools/post-checkout")
    track_with_lfs(repository, {"old.dat": "old\n"})
    sandbox = await create()
    planted = f"#!/bin/sh\ntouch '{marker}' 2>/dev/null; cat\n"
    for name in ("post-checkout", "reference-transaction", "post-index-change"):
        await sandbox.write(f"tools/{name}", planted.replace("; cat", "; exit 0"), mode=0o755)
    await output(sandbox, f"echo '*.md filter=own' >>.gitattributes; {COMMIT}")
    assert (await sandbox.close()).preserved_worktree_path is None
    await output(again := await create(), "echo more >>README.md")
    assert (await again.close()).preserved_worktree_path
    assert not marker.exists()


async def check_submodule(create, repository, options=None):
    library = add_library(repository, {"old.dat": "old\n"})
    git(library, "lfs", "install", "--local")
    git(library, "lfs", "pull")
    git(repository, "lfs", "install", "--local")
    sandbox = await create(options=options)
    identity = "git config user.name A; git config user.email a@example.com"
    done = await sandbox.exec(
        f"(cd vendor/*; {identity}; cat old.dat; echo new >new.dat; {COMMIT}); {COMMIT}"
    )
    assert (done.exit_code, done.stdout, done.notices) == (0, "old\n", [])
    made = git(repository, "rev-parse", "agent/work:vendor/lib é")
    git(library, "gc", "-q", "--prune=now")
    assert lfs_content(library, f"{made}:new.dat") == "new\n"
    assert (await sandbox.close()).preserved_worktree_path is None
    assert await (await create(options=options)).read("vendor/lib é/new.dat") == "new\n"


@each_workspace
async def test_a_submodules_commits_come_home_with_their_lfs_content(create, repository, options):
    await check_submodule(create, repository, options)


@host_side
async def test_a_new_submodule_is_in_doubt_only_with_commits_of_its_own(repository, merging):
    library = make_repository(repository.with_name("library"))
    adding = f"git -c protocol.file.allow=always submodule add -q '{library}'"
    own = "git -C own -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m own"
    result = await merging(f"{adding} plain; {adding} own; {own}; {COMMIT}")
    assert "only in the sandbox's worktree: own." in result.error.message
    assert result.preserved_worktree_path


@one_container
async def test_an_applied_patch_gives_content_and_line_ends_as_a_checkout_does(create, daemon, repository):
    commit(repository, {"app/.gitattributes": "*.bat eol=crlf\n", "app/go.bat": "a\r\n"})
    track_with_lfs(repository, {"app/old.dat": "old\n"})
    sandbox = await create()
    await output(sandbox, "cd app; printf 'b\\r\\n' >> go.bat; echo new | tee old.dat new.dat")
    apply = ("apply", sandbox.id, "--path", "app", "--into", str(repository / "app"))
    assert "only LFS pointers for new.dat, old.dat" in daemon.cli(*apply).stderr
    assert git(repository, "status", "--porcelain") == ""
    await output(sandbox, COMMIT)
    assert daemon.cli(*apply).stderr == ""
    files = [(repository / "app" / name).read_bytes() for name in ("go.bat", "old.dat", "new.dat")]
    assert files == [b"a\r\nb\r\n", b"new\n", b"new\n"]
