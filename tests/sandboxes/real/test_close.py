import asyncio
import shutil
from pathlib import Path

import pytest

from codework_protocol.sandboxes import Closed
from tests.rigs.repositories import commit, git, make_repository

from ..contract import output
from .choices import both_kinds, hooks, host_side, on, one_container

COMMIT_IN_LIB = "git -C lib -c user.name=a -c user.email=a@b commit -q --allow-empty -m L"
HALF_A_REBASE = """
git commit -q --allow-empty -m One; git commit -q --allow-empty -m Two
GIT_SEQUENCE_EDITOR='sed -i 1s/pick/edit/' git rebase -qi HEAD~2
"""


def add_submodule(repository):
    library = make_repository(repository.parent / "library", {"lib.txt": "lib\n"})
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    git(repository, "commit", "-qm", "Add a submodule")


async def test_a_clean_worktree_goes_and_its_branch_stays(create, repository, setup, daemon):
    sandbox = await create()
    await output(
        sandbox, "mkdir -p node_modules/x; chmod 500 node_modules; git commit -q --allow-empty -m Kept"
    )
    closed = await sandbox.close()
    assert (closed.preserved_worktree_path, closed.saved_refs, closed.notices) == (None, [], [])
    assert not Path(sandbox.worktree_path).exists()
    assert git(repository, "log", "-1", "--format=%s", "agent/work") == "Kept"
    assert git(repository, "for-each-ref", "refs/codework") == ""
    assert setup.containers(daemon) == []


@both_kinds
@pytest.mark.parametrize(
    "change",
    [
        "echo more >> README.md",
        "git config status.showUntrackedFiles no; touch new",
        "echo staged > README.md; git add README.md; echo hello > README.md",
        "git update-index --assume-unchanged README.md; echo more >> README.md",
        "git init -q nested; git -C nested -c user.name=a -c user.email=a@b commit -q --allow-empty -m N; "
        "git add nested; git commit -qm Link",
        HALF_A_REBASE,
    ],
    ids=["unstaged", "untracked", "staged", "overlooked", "nested", "rebase"],
)
async def test_uncommitted_work_stays_and_is_reused(create, change):
    state = "git diff --cached; git rev-parse HEAD; cat README.md; ls -A"
    first = await create()
    await output(first, change)
    before = await output(first, state)
    assert (await first.close()).preserved_worktree_path == first.worktree_path
    second = await create()
    assert second.worktree_path == first.worktree_path
    assert await output(second, state) == before
    if change == HALF_A_REBASE:
        assert await output(second, "git rebase --continue >&2; git log -1 --format=%s") == "Two\n"
        assert (await second.close()).preserved_worktree_path is None


@one_container
async def test_what_git_cannot_read_or_store_stays(create, client, repository):
    sandbox = await create()
    await output(sandbox, "mkdir -p shut/.GIT; echo mine > shut/.GIT/f; chmod 0 shut")
    kept = Path((await sandbox.close()).preserved_worktree_path)
    assert "cannot store shut/.GIT/f" in (await client.sandbox_prune(cwd=str(repository))).notices[0]
    assert (kept / "shut/.GIT/f").read_text() == "mine\n"


@one_container
async def test_the_host_sees_what_was_staged(create):
    sandbox = await create()
    await output(sandbox, "echo staged > s; git add s; echo later > s")
    assert git((await sandbox.close()).preserved_worktree_path, "show", ":s") == "staged"


@one_container
async def test_commits_off_the_branch_are_kept(create, repository):
    sandbox = await create()
    await output(
        sandbox,
        """for n in 1 2; do echo $n > README.md; git stash -qm "Stash $n"; done
        git switch -qc side; git commit -q --allow-empty -m Side
        git switch -q --detach agent/work; git commit -q --allow-empty -m Detached""",
    )
    closed = await sandbox.close()
    assert closed.preserved_worktree_path is None
    subjects = {
        git(repository, "log", "-1", "--format=%s", ref).rpartition(": ")[2] for ref in closed.saved_refs
    }
    assert subjects == {"Stash 1", "Stash 2", "Side", "Detached"}
    assert git(repository, "branch", "--format=%(refname:short)").split() == ["agent/work", "main"]


@both_kinds
async def test_an_autostash_outlasts_a_prune(create, client, repository):
    sandbox = await create()
    await output(sandbox, f"echo mine > README.md; {HALF_A_REBASE.replace('-qi', '-qi --autostash')}")
    closed = await sandbox.close()
    await client.sandbox_prune(cwd=str(repository))
    assert [git(repository, "show", f"{ref}:README.md") for ref in closed.saved_refs] == ["mine"]


@one_container
async def test_what_the_hosts_git_did_in_the_worktree_is_kept(create, repository):
    staging, detaching = await create("staging"), await create("detaching")
    Path(staging.worktree_path, "f").write_text("staged")
    git(staging.worktree_path, "add", "f")
    Path(staging.worktree_path, "f").unlink()
    assert [git(repository, "show", f"{ref}:f") for ref in (await staging.close()).saved_refs] == ["staged"]
    git(detaching.worktree_path, "switch", "-q", "--detach")
    git(detaching.worktree_path, "commit", "-q", "--allow-empty", "-m", "Detached")
    assert git((await detaching.close()).preserved_worktree_path, "log", "-1", "--format=%s") == "Detached"


@on("jail", "docker")
async def test_housekeeping_on_the_host_harms_no_sandbox(create, repository):
    git(repository, "switch", "-qc", "feature")
    commit(repository, {"f": "feature\n"})
    git(repository, "tag", "-am", "Release", "v1")
    feature = git(repository, "rev-parse", "HEAD")
    git(repository, "switch", "-q", "main")
    sandbox = await create()
    await output(sandbox, "echo stashed > README.md; git stash -q")
    for chore in ("branch -D feature", "tag -d v1", "reflog expire --expire=now --all", "gc --prune=now"):
        git(repository, *chore.split())
    git(repository, "clean", "-xdf")
    assert await output(sandbox, f"git show {feature}:f") == "feature\n"
    closed = await sandbox.close()
    assert (closed.preserved_worktree_path, closed.notices) == (None, [])
    assert [git(repository, "show", f"{ref}:README.md") for ref in closed.saved_refs] == ["stashed"]
    assert git(repository, "for-each-ref", "refs/codework/lent") == ""


@both_kinds
async def test_prune_saves_the_repositories_of_submodules(create, client, repository, tmp_path):
    sandbox = await create()
    script = """set -e; git clone -q --no-local . node_modules/library
        git -c protocol.file.allow=always submodule add -q "$PWD/node_modules/library" lib
        git -C lib -c user.name=a -c user.email=a@b commit -qm Own --allow-empty; git commit -qam Link"""
    await output(sandbox, script)
    await sandbox.close()
    [reclaimed] = (await client.sandbox_prune(cwd=str(repository))).reclaimed
    git(repository, "restore", "--source", reclaimed.saved_ref, "--", ":(glob).codework/*-modules.tar")
    shutil.unpack_archive(next(repository.glob(".codework/*.tar")), tmp_path / "modules")
    assert git(tmp_path, "--git-dir=modules/lib", "--work-tree=.", "log", "-1", "--format=%s") == "Own"


@one_container
async def test_a_planted_repository_is_not_taken_for_a_submodule(create, repository, tmp_path):
    first = await create()
    planted = Path(first.worktree_path, "planted").relative_to(repository)
    script = f"""set -e; git init -q planted
        for setting in promisor=true url=. 'uploadpack=touch {tmp_path}/ran; false'; do
            git -C planted config "remote.origin.${{setting%%=*}}" "${{setting#*=}}"
        done
        touch .gitmodules; git add .gitmodules
        git update-index --add --cacheinfo 160000,{"1" * 40},{planted}; git commit -qm Plant"""
    await output(first, script)
    await create("second", base_branch="agent/work")
    assert not (tmp_path / "ran").exists()


@both_kinds
@pytest.mark.parametrize(
    ("change", "stays"),
    [
        ("true", False),
        ("echo x >> lib/lib.txt", True),
        (f"{COMMIT_IN_LIB}; git -C lib branch aside; git -C lib checkout -q HEAD^", True),
        (f"{COMMIT_IN_LIB}; git commit -qam Bump", False),
    ],
)
async def test_submodules(create, repository, change, stays):
    add_submodule(repository)
    sandbox = await create()
    assert await output(sandbox, f"cat lib/lib.txt; git status --porcelain; {change}") == "lib\n"
    assert bool((await sandbox.close()).preserved_worktree_path) == stays


@one_container
async def test_a_submodule_that_a_hook_fetches(create, repository):
    add_submodule(repository)
    git(repository, "submodule", "deinit", "lib")
    sandbox = await create(
        hooks=hooks(worktree=["git -c protocol.file.allow=always submodule update --init"])
    )
    assert await output(sandbox, "git status --porcelain; git -C lib log --format=%s") == "Start\n"
    assert (await sandbox.close()).preserved_worktree_path is None


@host_side
@pytest.mark.parametrize(
    ("change", "stays"),
    [
        ("touch node_modules/installed", False),
        ("echo B=2 >> .env", True),
        ("sleep .05; echo 2 > conf/a", True),
        ("sleep .05; mkdir conf/target; echo 2 > conf/target/b", True),
    ],
)
async def test_a_copy_counts_only_if_it_was_edited(create, repository, change, stays):
    for name in (".env", "conf/a", "node_modules/m"):
        (repository / name).parent.mkdir(exist_ok=True)
        (repository / name).write_text("A=1\n")
    copies = [".env", "conf", "node_modules"]
    sandbox = await create(copy_to_worktree=copies)
    edited = await output(sandbox, f"{change}; cat .env conf/a")
    assert bool((await sandbox.close()).preserved_worktree_path) == stays
    assert await output(await create(copy_to_worktree=copies), "cat .env conf/a") == edited


@both_kinds
async def test_a_worktree_that_was_deleted(create, repository):
    first = await create()
    await output(first, "git commit -q --allow-empty -m Kept; touch dirty")
    shutil.rmtree((await first.close()).preserved_worktree_path)
    second = await create()
    assert await output(second, "git log -1 --format=%s; ls") == "Kept\nREADME.md\n"
    await output(second, "git switch -q --detach; git commit -q --allow-empty -m Detached")
    shutil.rmtree(second.worktree_path)
    closed = await second.close()
    assert closed.preserved_worktree_path is None
    assert git(repository, "log", "-1", "--format=%s", *closed.saved_refs) == "Detached"
    assert len(git(repository, "worktree", "list").splitlines()) == 1


@one_container
async def test_a_stash_outlasts_both_its_worktree_and_its_container(create, repository, setup, daemon):
    sandbox = await create()
    await output(sandbox, "echo stashed > README.md; git stash -q")
    await asyncio.to_thread(setup.engine.api.kill, *setup.containers(daemon))
    git(repository, "worktree", "remove", sandbox.worktree_path)
    assert [git(repository, "show", f"{ref}:README.md") for ref in (await sandbox.close()).saved_refs] == [
        "stashed"
    ]
    assert setup.containers(daemon) == []


@host_side
async def test_a_damaged_note_holds_up_only_its_own_worktree(create, client, repository):
    damaged, sound = await create("damaged"), await create("sound")
    for sandbox in (damaged, sound):
        await sandbox.write("work", "")
        await sandbox.close()
    state = repository / ".codework/state"
    next(state.glob("damaged*/note.json")).write_text("")
    (state / "trash.left").mkdir()
    pruned = await client.sandbox_prune(cwd=str(repository))
    assert [each.name for each in pruned.reclaimed] == [sound.worktree_path]
    assert "note.json is damaged" in pruned.notices[0] and list(state.glob("trash.*")) == []


@host_side
async def test_closing_kills_what_was_left_running(create):
    sandbox = await create()
    pid = (await output(sandbox, "env -i setsid sleep 100 >/dev/null 2>&1 & echo $!")).strip()
    await sandbox.close()
    command_line = Path("/proc", pid, "cmdline")
    assert not command_line.exists() or command_line.read_bytes() == b""


@both_kinds
async def test_prune_saves_and_then_reclaims(create, client, repository):
    (repository / ".env").write_text("A=1\n")
    live, sandbox = await create("live"), await create(copy_to_worktree=[".env"])
    await output(sandbox, "echo s > f; git add f; echo w > f; rm README.md; echo B=2 > .env; git init -q n")
    await sandbox.close()
    assert len((await client.sandbox_prune(cwd=str(repository), dry_run=True)).reclaimed) == 1
    [reclaimed] = (await client.sandbox_prune(cwd=str(repository))).reclaimed
    saved = reclaimed.saved_ref
    assert git(repository, "ls-tree", "-r", "--name-only", saved).split() == [
        *(".env", ".gitignore", "f", "n/repository.tar")
    ]
    assert git(repository, "show", f"{saved}:f", f"{saved}^2:f", f"{saved}:.env").split() == ["w", "s", "B=2"]
    assert not Path(sandbox.worktree_path).exists()
    assert await output(live, "ls") == "README.md\n"


@one_container
async def test_nothing_inside_reaches_the_host(create, client, repository, tmp_path):
    """The host has a filter and a relative hooks folder, which a worktree's files could call on."""
    marker, victim = tmp_path / "ran", tmp_path / "victim"
    victim.mkdir()
    (victim / "file").write_text("mine")
    other = commit(repository, {"other": "1"})
    for name in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv"):
        git(repository, "config", name, f"touch {marker}; cat")
    git(repository, "config", "core.hooksPath", "hooks")
    config = (repository / ".git/config").read_bytes()
    sandbox = await create()
    for refused in ("touch /codework/objects/0/x", "echo > .git", "rm .git"):
        assert (await sandbox.exec(refused)).exit_code
    await output(
        sandbox,
        f"""mkdir hooks; for hook in post-checkout reference-transaction post-index-change; do
            printf '#!/bin/sh\\ntouch {marker}' > hooks/$hook; chmod +x hooks/$hook; done
        echo '* filter=x diff=x' > .gitattributes; ln -s {victim} link
        git add -A; git commit -qm Plant; git branch -f main HEAD; git config core.fsmonitor 'touch {marker}'
        git init -q nested; git -C nested config core.fsmonitor 'touch {marker}'; echo x > README.md
        rm -r /codework/git/info; ln -s {victim} /codework/git/info; ln -s {victim} /codework/state/link""",
    )
    await sandbox.snapshot()
    await sandbox.close()
    await client.sandbox_prune(cwd=str(repository))
    await (await create()).close()
    assert not marker.exists()
    assert [each.name for each in victim.iterdir()] == ["file"]
    assert (repository / ".git/config").read_bytes() == config
    assert git(repository, "rev-parse", "main") == other


@host_side
async def test_a_worktree_that_holds_another_stays(client, create, repository):
    outer = await create()
    inner = await create("inner", cwd=outer.worktree_path)
    await inner.write("work", "unsaved")
    assert (await outer.close()).preserved_worktree_path == outer.worktree_path
    pruned = await client.sandbox_prune(cwd=str(repository))
    assert pruned.reclaimed == [] and inner.worktree_path in pruned.notices[0]
    assert await output(inner, "cat work") == "unsaved"


@one_container
async def test_work_in_worktrees_that_were_added_inside(create, repository):
    sandbox = await create()
    script = """git worktree add -q --detach /tmp/side; git worktree add -q --detach node_modules/side
        git -C /tmp/side commit -q --allow-empty -m Aside; echo unsaved > node_modules/side/work"""
    await output(sandbox, script)
    closed = await sandbox.close()
    assert [git(repository, "log", "-1", "--format=%s", ref) for ref in closed.saved_refs] == ["Aside"]
    closed = await (await create()).close()
    assert Path(closed.preserved_worktree_path, "node_modules/side/work").read_text() == "unsaved\n"


async def test_a_discard_keeps_only_the_branch(create, client, repository):
    sandbox = await create()
    await output(sandbox, "git commit -q --allow-empty -m mine; echo draft > notes")
    scratch, earlier = [await create(None, options={"scratch": True}) for _ in range(2)]
    for each in (scratch, earlier):
        await output(each, "echo draft > notes")
    assert (await earlier.close()).preserved_worktree_path
    for each in (sandbox, scratch, earlier):
        assert await each.close(discard=True) == Closed()
        assert not Path(each.worktree_path).exists()
    assert git(repository, "log", "-1", "--format=%s", "agent/work") == "mine"
    assert git(repository, "for-each-ref", "refs/codework") == ""
