from pathlib import Path

import pytest

from codework_client import command
from codework_protocol.errors import GitFailed, InvalidParams
from tests.rigs.repositories import commit, git

from ..contract import output
from .choices import both_kinds, hooks, host_side, one_container
from .test_close import HALF_A_REBASE, add_submodule

CHANGES = "echo s > f; git add f; echo w > f; rm README.md; echo u > 'u n'; chmod +x f; ln -s f l"
STATE = "git status --porcelain; git rev-parse HEAD; git show :f; cat f; test -x f"


@both_kinds
async def test_a_snapshot_is_a_commit_that_disturbs_nothing(create, repository):
    sandbox = await create()
    before = await output(sandbox, f"{CHANGES}; {STATE}")
    taken = await sandbox.snapshot()
    assert await output(sandbox, STATE) == before
    refs = git(repository, "for-each-ref", "--format=%(refname)", "refs/codework/snapshots").split()
    [ref] = [each for each in refs if not each.endswith("/base")]
    assert git(repository, "show", f"{ref}:f", f"{ref}^2:f", f"{ref}:u n").split() == ["w", "s", "u"]
    await output(sandbox, "git reset -q --hard; git clean -qfd; touch later .env")
    await sandbox.restore(taken)
    assert await output(sandbox, f"{STATE}; ls .env >&2") == before


@both_kinds
async def test_an_undo_comes_back_to_the_branch(create, repository):
    sandbox = await create()
    state = "git status; git rev-parse HEAD"
    before = await output(sandbox, f"{CHANGES}; {state}")
    for script in (
        "git commit -qam Own; git switch -qc side; git commit -q --allow-empty -m Side",
        f"git commit -qam Own; {HALF_A_REBASE} git commit -q --amend --allow-empty -m Amended",
    ):
        run = await sandbox.start_run("Go", agent=command(script))
        await run.wait()
        await run.undo()
        assert await output(sandbox, state) == before
    assert await output(sandbox, "git log -1 --format=%s side") == "Side\n"
    assert "Amended" in git(repository, "log", "--glob=refs/codework/kept", "--format=%s")


@both_kinds
async def test_a_restore_loses_no_ignored_file(create):
    sandbox = await create()
    await output(sandbox, "echo secret > .env; mkdir d; echo 1 | tee log f d/x")
    taken = await sandbox.snapshot()
    later = "printf '%s\\n' log f d > .gitignore; rm -r f d; mkdir f; echo 2 | tee log f/x d"
    await output(sandbox, later)
    replaced = await sandbox.restore(taken)
    assert await output(sandbox, "cat .env log f d/x") == "secret\n1\n1\n1\n"
    await sandbox.restore(replaced)
    assert await output(sandbox, "cat .env log f/x d; git init -q f") == "secret\n2\n2\n2\n"
    with pytest.raises(GitFailed, match="f/ is a repository"):
        await sandbox.restore(taken)


@both_kinds
async def test_a_fork_has_its_own_branch_and_the_same_state(create, repository):
    source = await create()
    before = await output(source, f"git commit -q --allow-empty -m Own; {CHANGES}; {STATE}")
    async with await source.fork() as fork:
        assert fork.branch.startswith("agent/work-fork-")
        assert await output(fork, f"{STATE}; git add -A; git commit -qm Forked") == before
    assert git(repository, "log", "--format=%s", fork.branch).split() == ["Forked", "Own", "Start"]
    assert await output(source, STATE) == before


@host_side
async def test_a_copy_that_is_edited_in_a_fork_is_kept(create, repository):
    (repository / ".env").write_text("A=1\n")
    source = await create(copy_to_worktree=[".env"])
    same, edited = await source.fork(keep_installed=True), await source.fork(keep_installed=True)
    await output(edited, "echo B=2 >> .env")
    assert (await same.close()).preserved_worktree_path is None
    assert Path((await edited.close()).preserved_worktree_path, ".env").read_text() == "A=1\nB=2\n"


@both_kinds
async def test_files_go_to_a_virtual_sandbox_and_back(create, client, setup):
    source = await create()
    await output(source, "echo 'kept export-ignore' > .gitattributes; echo 1 > kept; chmod +x kept")
    async with await source.fork(sandbox="memory") as virtual:
        await output(virtual, "echo 2 >> kept")
        async with await virtual.fork(sandbox=setup.choice()) as real:
            assert real.branch is None
            assert await output(real, "test -x kept; cat kept README.md") == "1\n2\nhello\n"
            async with await real.fork() as again:
                assert await output(again, "cat kept") == "1\n2\n"


@one_container
async def test_a_snapshot_holds_submodules_and_nested_repositories(create, repository):
    add_submodule(repository)
    sandbox = await create()
    await output(sandbox, "echo edit >> lib/lib.txt; git init -q nested; echo n > nested/n")
    assert [each.path for each in (await sandbox.diff()).files] == ["lib/lib.txt", "nested/n"]
    taken = await sandbox.snapshot()
    await output(sandbox, "git -C lib checkout -q .; rm nested/n; touch lib/new")
    await sandbox.restore(taken)
    assert await output(sandbox, "cat lib/lib.txt nested/n; ls lib") == "lib\nedit\nn\nlib.txt\n"


@host_side
@pytest.mark.parametrize("where", ["plain", "empty", "top", "below", "ignored"])
async def test_local_works_in_a_folder_itself(create, repository, tmp_path, where):
    inside = {"top": repository, "below": repository / "sub", "ignored": repository / "node_modules"}
    folder = inside.get(where, tmp_path.resolve() / "folder")
    folder.mkdir(exist_ok=True)
    if where == "empty":
        git(folder, "init", "-q")
    (folder / "a").write_bytes(b"one\r\n")
    names = sorted(folder.iterdir())
    sandbox = await create(None, cwd=folder)
    assert await output(sandbox, "pwd; echo two > a; touch b") == f"{folder}\n"
    changed = (await sandbox.diff(path=".")).files
    assert [(each.path, each.status) for each in changed] == [("a", "modified"), ("b", "added")]
    taken = await sandbox.snapshot()
    await output(sandbox, "rm a; touch c")
    await sandbox.restore(taken)
    assert (await sandbox.close()).preserved_worktree_path is None
    assert sorted(folder.iterdir()) == sorted([*names, folder / "b"])
    assert Path(folder, "a").read_text() == "two\n"
    assert git(repository, "for-each-ref", "refs/codework") == ""


@one_container
async def test_a_promotion_is_laid_over_a_branch(client, setup, repository):
    commit(repository, {"folder/inside": "old\n", "file": "old\n"})
    async with await client.create_sandbox() as virtual:
        await output(virtual, "echo 1 > folder; mkdir file; echo 2 > file/inside")
        onto = {"sandbox": setup.choice(), "branch": "promoted", "cwd": repository}
        async with await virtual.fork(**onto) as real:
            assert (
                await output(real, "cat folder file/inside README.md; echo mine > folder") == "1\n2\nhello\n"
            )
        with pytest.raises(GitFailed, match="uncommitted work"):
            await virtual.fork(**onto)
    assert Path(real.closed.preserved_worktree_path, "folder").read_text() == "mine\n"


@one_container
async def test_a_promotion_carries_deletions_before_the_hooks(client, setup, repository):
    commit(repository, {"old/a": "a\n", "b": "b\n"})
    async with await client.create_sandbox() as virtual:
        await virtual.copy_in(repository, "/")
        commit(repository, {"newer": "n\n"})
        await output(virtual, "rm -r old; mv b c")
        onto = {"sandbox": setup.choice(), "branch": "promoted", "cwd": repository}
        async with await virtual.fork(**onto, hooks=hooks("cp c d; test ! -e old")) as real:
            assert await output(real, "git status --porcelain") == " D b\n D old/a\n?? c\n?? d\n"
            assert real.info.notices[0].endswith("so they stay: newer.")


@one_container
async def test_a_promotion_that_fails_leaves_nothing(client, setup, repository):
    async with await client.create_sandbox() as virtual:
        await virtual.write(".git", "gitdir: elsewhere\n")
        with pytest.raises(InvalidParams, match=r"has a `\.git`"):
            await virtual.fork(sandbox=setup.choice(), branch="promoted", cwd=repository)
    assert git(repository, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert len(git(repository, "worktree", "list").splitlines()) == 1


EXACTLY = 'for f in * */*; do stat -c \'%n %a\' -- "./$f"; [[ ! -f $f ]] || od -c < "$f"; done'


@both_kinds
async def test_an_undo_gives_back_the_same_bytes_and_modes(create, repository):
    commit(repository, {".gitattributes": "* text=auto\n*.bat eol=crlf\n", "same": "1\n", "d/x": "x\n"})
    sandbox = await create()
    before = await output(
        sandbox,
        f"""printf 'a\\r\\nb\\n' > mixed; printf 'a\\r\\n' | tee only-ends $'\\xff\\n' >./-
        echo unix > lf.bat; mkdir -p uploads d/$'\\xff' logs/old; chmod 700 logs/old
        mkdir -m 700 keys; echo k > keys/k; chmod 600 keys/k ./-; chmod 444 mixed; {EXACTLY}""",
    )
    script = """rm -rf keys mixed logs d/?/; mkdir -p new/deep; touch uploads/u
        echo a > only-ends; echo x | tee -a lf.bat ./- $'\\xff\\n'
        printf '1\\r\\n' > same; chmod 666 README.md; echo y > d/x; chmod 500 d"""
    run = await sandbox.start_run("Go", agent=command(script))
    await run.wait()
    after = await output(sandbox, EXACTLY)
    undone = await run.undo()
    assert await output(sandbox, EXACTLY) == before
    await sandbox.restore(undone.replaced_snapshot_id)
    assert await output(sandbox, f"{EXACTLY}; chmod 755 d") == after


@host_side
async def test_an_undo_gives_back_what_a_filter_drops(create, repository):
    git(repository, "config", "filter.strip.clean", "grep -v ^output")
    commit(repository, {".gitattributes": "book filter=strip\n", "book": "code\noutput 1\n"})
    sandbox = await create(None, cwd=repository)
    run = await sandbox.start_run("Go", agent=command("echo other > book"))
    await run.wait()
    await run.undo()
    assert (repository / "book").read_text() == "code\noutput 1\n"


@both_kinds
async def test_awkward_files_do_not_cost_a_run_its_undo(create, repository):
    commit(repository, {".gitattributes": "*.wide working-tree-encoding=UTF-16\n", "pipe": "file\n"})
    sandbox = await create()
    await output(
        sandbox,
        """echo odd > bad.wide; touch git~1 locked; chmod 0 locked; rm pipe; mkfifo pipe
        git init -q broken; echo b > broken/b; echo junk > broken/.git/index""",
    )
    run = await sandbox.start_run("Go", agent=command("echo x > README.md; rm broken/.git/index; touch new"))
    assert "bad.wide, broken" in "".join((await run.wait()).notices)
    await run.undo()
    state = "cat README.md bad.wide broken/b; ls; test -p pipe"
    assert (await output(sandbox, state)).split() == [
        *("hello", "odd", "b", "README.md", "bad.wide", "broken", "git~1", "locked", "pipe")
    ]
