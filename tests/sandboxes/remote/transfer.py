"""What every driver without a shared filesystem must do.

A test class inherits `TransferContract` and provides `create` as in `..real.conftest`, and `setup`, with
`containers(daemon)`, `destroy(name)` and the `relay` through which the daemon reaches them.
"""

import asyncio
import os
from pathlib import Path

import pytest

from codework_client import command, errors
from tests.agents.keyboard import Pty
from tests.daemons import CODEWORK
from tests.rigs.repositories import commit, git

from ..contract import host_tree, output, started
from ..real.choices import hooks
from ..real.test_close import HALF_A_REBASE, add_submodule
from ..real.test_commits import adding
from ..real.test_snapshots import CHANGES, STATE

WAIT_FOR_GO = "until [ -e /tmp/go ]; do sleep .05; done"


def commit_on_branch(repository, files):
    """As a push would, with no checkout of the branch."""
    git(repository, "switch", "-q", "--detach", "agent/work")
    made = commit(repository, files)
    git(repository, "update-ref", "refs/heads/agent/work", made)
    git(repository, "switch", "-q", "main")
    return made


async def speaking(sandbox, script):
    """A run that has said something."""
    run = await sandbox.start_run("Go", agent=command(f"echo one; {script}"))
    async for event in run.events():
        if "one" in (event.text or "") and event.type == "text":
            break
    return run


class TransferContract:
    async def test_commits_come_back_and_nothing_else_remains(self, create, repository, setup, daemon):
        git(repository, "branch", "unrelated")
        git(repository, "tag", "v1")
        sandbox = await create()
        assert sandbox.worktree_path is None
        refs = await output(sandbox, "git status --short; git for-each-ref --format='%(refname:short)'")
        assert refs.split() == ["agent/work", "main", "unrelated", "v1"]
        for name in "ab":
            tip = (await output(sandbox, adding(name))).strip()
            assert git(repository, "log", "-1", "--format=%H %an", "agent/work") == f"{tip} Host User"
        await output(sandbox, "echo 1 > a; git stash -q; mkdir node_modules; touch node_modules/m")
        closed = await sandbox.close()
        assert (closed.preserved_worktree_path, closed.notices) == (None, [])
        assert [git(repository, "show", f"{ref}:a") for ref in closed.saved_refs] == ["1"]
        assert (
            git(repository, "for-each-ref", "--format=%(refname)", "refs/codework").split()
            == closed.saved_refs
        )
        assert len(git(repository, "worktree", "list").splitlines()) == 1
        assert git(repository, "status", "--porcelain") == ""
        assert setup.containers(daemon) == []

    async def test_commits_of_the_host_go_in(self, create, repository):
        sandbox = await create()
        tip = commit_on_branch(repository, {"h": "host\n"})
        assert await output(sandbox, "git rev-parse HEAD; git status --short; cat h") == f"{tip}\nhost\n"
        running = await started(sandbox, f"echo; {WAIT_FOR_GO}; {adding('i')}")
        on_host = commit_on_branch(repository, {"h": "again\n"})
        await sandbox.write("/tmp/go", "")
        inside = (await running).stdout.strip()
        assert git(repository, "log", "-1", "--format=%P", "agent/work") == f"{inside} {on_host}"
        assert await output(sandbox, "git status --short; cat h") == "again\n"

    async def test_work_that_conflicts_with_the_host_does_not_undo_its_commits(self, create, repository):
        sandbox = await create()
        await sandbox.write("README.md", "mine\n")
        tip = commit_on_branch(repository, {"README.md": "theirs\n", "h": "host\n"})
        assert "not in step" in (await sandbox.exec("true")).notices[0]
        closed = await sandbox.close()
        assert git(closed.preserved_worktree_path, "status", "--porcelain") == "M README.md"
        assert Path(closed.preserved_worktree_path, "README.md").read_text() == "mine\n"
        assert git(repository, "rev-parse", "agent/work") == tip and "conflicts" in closed.notices[0]

    async def test_uncommitted_work_comes_back_and_is_reused(self, create, setup, daemon):
        first = await create()
        odd = r"mkfifo pipe; echo A=1 > .env; printf '\0\377' > $'caf\351'; git init -q n; echo n > n/n"
        state = f"{STATE}; cat .env n/n"
        before = await output(first, f"{adding('a')} >&2; {CHANGES}; {odd}; {state}")
        kept = Path((await first.close()).preserved_worktree_path)
        assert setup.containers(daemon) == []
        assert before.startswith(" " + git(kept, "status", "--porcelain"))
        assert git(kept, "show", ":f") == "s"
        files = host_tree(kept)
        assert (files["f"], files["l"]) == ((b"w\n", True), "f")
        assert files[os.fsdecode(b"caf\xe9")] == (b"\0\xff", False)
        with pytest.raises(errors.HookFailed):
            await create(hooks=hooks("rm f; false"))
        assert host_tree(kept) == files
        second = await create()
        assert await output(second, state) == before
        await output(second, "rm -r n; git add -A; git commit -qm All")
        assert (await second.close()).preserved_worktree_path is None and not kept.exists()

    async def test_half_a_rebase_goes_on_in_the_next_sandbox(self, create):
        first = await create()
        await output(first, HALF_A_REBASE)
        assert (await first.close()).preserved_worktree_path
        second = await create()
        assert await output(second, "git rebase --continue >&2; git log -1 --format=%s") == "Two\n"
        assert (await second.close()).preserved_worktree_path is None

    async def test_work_comes_back_to_a_checkout_that_was_cleaned(self, create, repository):
        sandbox = await create()
        git(repository, "clean", "-qxdff")
        await output(sandbox, f"{adding('a')}; touch w")
        assert git((await sandbox.close()).preserved_worktree_path, "status", "--porcelain") == "?? w"

    async def test_a_failed_return_keeps_the_sandbox_and_says_what_to_do(self, create, setup, daemon):
        sandbox = await create()
        await output(
            sandbox, "echo work > w; cp /codework/git/index /tmp; echo damaged > /codework/git/index"
        )
        [name] = setup.containers(daemon)
        with pytest.raises(errors.SandboxFailed, match=rf"was kept.*index.* cp .*{name}:/workspace"):
            await sandbox.close()
        assert setup.containers(daemon) == [name]
        await output(sandbox, "cp /tmp/index /codework/git")
        assert Path((await sandbox.close()).preserved_worktree_path, "w").read_text() == "work\n"

    async def test_what_comes_back_stays_in_the_worktree(self, create, repository, tmp_path):
        sandbox = await create()
        await output(sandbox, f"rm .git; mkdir .git; echo x > .git/config; ln -s {tmp_path} out; touch w")
        await output(sandbox, "chmod 4755 w")
        kept = Path((await sandbox.close()).preserved_worktree_path)
        assert git(kept, "status", "--porcelain").split() == ["??", "out", "??", "w"]
        assert (kept / "w").stat().st_mode & 0o7777 == 0o755
        assert list(tmp_path.iterdir()) == [repository]

    async def test_a_lost_sandbox_leaves_its_commits_and_last_snapshot(
        self, create, repository, setup, daemon
    ):
        sandbox = await create()
        tip = (await output(sandbox, f"{adding('a')}; echo work > w")).strip()
        await sandbox.snapshot()
        running = await started(sandbox, "echo up; sleep 100")
        await asyncio.to_thread(setup.destroy, *setup.containers(daemon))
        with pytest.raises(errors.SandboxFailed):
            await running
        with pytest.raises(errors.SandboxFailed, match=r"was (deleted|removed).*is lost"):
            await sandbox.exec("true")
        closed = await sandbox.close()
        assert "is lost" in closed.notices[0] and closed.preserved_worktree_path is None
        assert git(repository, "rev-parse", "agent/work") == tip
        assert git(repository, "show", f"{closed.saved_refs[0]}:w") == "work"

    async def test_hooks_run_in_order_and_their_files_go_in(self, create):
        made = hooks("cat early > inside", worktree=["cp README.md early"], host=["echo host > late"])
        sandbox = await create(hooks=made)
        assert await output(sandbox, "cat inside late") == "hello\nhost\n"
        assert (await sandbox.diff()).files == []

    async def test_a_failed_hook_undoes_the_create(self, create, repository, setup, daemon):
        with pytest.raises(errors.HookFailed, match="because"):
            await create(hooks=hooks("echo because; exit 3"))
        assert git(repository, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
        assert setup.containers(daemon) == []

    async def test_copy_to_worktree_points_to_import(self, create):
        with pytest.raises(errors.Unsupported, match=r"fs\.import"):
            await create(copy_to_worktree=[".env"])

    async def test_a_shallow_clone_with_a_submodule(self, create, repository, tmp_path):
        add_submodule(repository)
        clone = ["clone", "-q", "--depth=1", "--recurse-submodules", repository.as_uri(), "shallow"]
        git(tmp_path, "-c", "protocol.file.allow=always", *clone)
        sandbox = await create(cwd=tmp_path / "shallow")
        assert await output(sandbox, "git status --short; git rev-list --count HEAD; cat lib/*") == "1\nlib\n"
        tip = (await output(sandbox, f"{adding('a')}; echo more >> lib/lib.txt")).strip()
        assert git(tmp_path / "shallow", "rev-parse", "agent/work") == tip
        assert (
            git((await sandbox.close()).preserved_worktree_path, "-C", "lib", "diff", "--numstat")[0] == "1"
        )

    async def test_scratch_takes_a_virtual_sandbox_and_comes_back(self, client, setup):
        async with await client.create_sandbox() as virtual:
            await virtual.write("f", "virtual\n")
            real = await virtual.fork(sandbox=setup.choice())
        await output(real, "echo real >> f")
        async with await real.fork() as again:
            await output(again, "grep real f && rm -r ./*")
        assert (await again.close()).preserved_worktree_path is None
        assert Path((await real.close()).preserved_worktree_path, "f").read_text() == "virtual\nreal\n"

    async def test_a_fork_has_its_own_branch_and_the_same_state(self, create, repository):
        source = await create()
        before = await output(source, f"git commit -q --allow-empty -m Own; {CHANGES}; touch .env; {STATE}")
        async with await source.fork(keep_installed=True) as fork:
            assert (
                await output(fork, f"{STATE}; ls .env >&2 && git add -A && git commit -qm Forked") == before
            )
        assert git(repository, "log", "--format=%s", fork.branch).split() == ["Forked", "Own", "Start"]

    async def test_a_run_outlasts_dropped_connections(self, create, repository, setup):
        sandbox = await create()
        run = await speaking(sandbox, f"{WAIT_FOR_GO}; {adding('a')} >/dev/null; echo two")
        setup.relay.cut()
        try:
            with pytest.raises(errors.DriverUnavailable, match="cannot be reached"):
                await sandbox.exec("true")
        finally:
            setup.relay.down = False
        await sandbox.write("/tmp/go", "")
        ended = await run.wait()
        assert (ended.status, ended.stdout.split()) == ("succeeded", ["one", "two"])
        assert [each.sha for each in ended.commits] == [git(repository, "rev-parse", "agent/work")]
        await run.undo()
        assert await output(sandbox, "git log --format=%s; ls") == "Start\nREADME.md\n"

    async def test_a_close_without_a_connection_can_be_repeated(self, create, setup):
        sandbox = await create()
        await output(sandbox, "touch w")
        setup.relay.cut()
        try:
            with pytest.raises(errors.SandboxFailed, match=r"was kept.*cannot be reached"):
                await sandbox.close()
        finally:
            setup.relay.down = False
        assert Path((await sandbox.close()).preserved_worktree_path, "w").exists()

    async def test_the_next_daemon_adopts_it_and_its_run(self, new_daemon, setup, repository):
        daemon = new_daemon(env=setup.env).start()
        async with daemon.connect() as client:
            sandbox = await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository)
            await output(sandbox, "echo work > w")
            run = await speaking(sandbox, f"{WAIT_FOR_GO}; {adding('a')} >/dev/null; echo two")
        daemon.kill()
        async with daemon.start().connect() as client:
            sandbox = await client.attach(sandbox.id)
            await sandbox.write("/tmp/go", "")
            ended = await client.run_wait(run_id=run.id)
            assert (ended.status, ended.stdout.split()) == ("succeeded", ["one", "two"])
            assert [each.sha for each in ended.commits] == [git(repository, "rev-parse", "work")]
            assert Path((await sandbox.close()).preserved_worktree_path, "w").read_text() == "work\n"
        assert setup.containers(daemon) == [] and "Traceback" not in daemon.log()

    async def test_prune_closes_one_that_the_daemon_has_forgotten(self, new_daemon, setup, repository):
        daemon = new_daemon(env=setup.env).start()
        async with daemon.connect() as client:
            sandbox = await client.create_sandbox(sandbox=setup.choice(), branch="work", cwd=repository)
            await output(sandbox, "echo work > w")
        daemon.stop()
        for path in daemon.home.glob("state.*"):
            path.unlink()
        async with daemon.start().connect() as client:
            *_, worktree = (await client.sandbox_prune(cwd=str(repository))).reclaimed
        assert git(repository, "show", f"{worktree.saved_ref}:w") == "work"
        assert setup.containers(daemon) == []

    def test_a_shell_on_a_terminal(self, daemon, setup, repository):
        flags = [f"--option={name}={value}" for name, value in setup.choice().options.items()]
        shell = [CODEWORK, "shell", "--driver", setup.driver, *flags, "--branch", "typed"]
        with Pty(shell, daemon.env, repository) as pty:
            pty.wait_for_raw_mode()
            pty.type("sh -c 'while sleep .1; do stty size; done'\n")
            pty.expect("24 80")
            pty.resize(50, 132)
            pty.expect("50 132")
            pty.type("\x03")
            pty.expect("^C")
            pty.type(f"{adding('a')}; exit 7\n")
            pty.expect("Commits on typed")
            assert pty.wait() == 7
