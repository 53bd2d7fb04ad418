"""What every real driver must do when main moves, and when a merge is checked in its sandbox."""

from codework_client import command
from tests.rigs.repositories import commit, git

from ..contract import output

STATE = """git symbolic-ref HEAD; git rev-parse HEAD; git status --porcelain --ignored
    git ls-files -v --stage
    find . -name .git -prune -o ! -type d -printf '%p %m %l\\n' -type f -exec cat {} \\;| sort"""
DRAFTS = """mkdir -p node_modules deep/er; echo lib >node_modules/lib; echo ignored >.env
    echo staged >staged; git add staged; echo again >>staged; echo later >intended; git add -N intended
    echo private >deep/er/'a b'; chmod 600 deep/er/*; ln -s nowhere link; rm mine
    echo hidden >>README.md; git update-index --assume-unchanged README.md
    echo built >>.gitignore; echo artifact >built"""


def adding(name, text="text"):
    return f"echo {text} >{name} && git add {name} && git commit -qm {name}"


class MergeContract:
    async def test_the_hosts_refs_are_current_and_those_changed_inside_stay(self, create, repository):
        git(repository, "branch", "gone")
        git(repository, "branch", "taken")
        sandbox = await create()
        await output(sandbox, f"git switch -q taken; {adding('inside')}; git switch -q agent/work")
        later = commit(repository, {"new": "new\n"})
        git(repository, "branch", "-D", "gone")
        for ref in ("heads/gone/deeper", "heads/taken", "remotes/origin/main"):
            git(repository, "update-ref", f"refs/{ref}", later)
        result = await sandbox.exec("git merge -q main; cat new; git rev-parse gone/deeper origin/main")
        assert result.stdout.split() == ["new", later, later] and "refs/heads/" not in result.stderr
        git(repository, "commit", "-q", "--amend", "-m", "Amended")
        agent = command("git log -1 --format=%s main; git rev-parse -q --verify gone; true")
        assert (await sandbox.run("Go", agent=agent)).stdout == "Amended\n"
        if sandbox.info.driver != "local":
            assert "refs/heads/taken" in str(result.notices)
            assert await output(sandbox, "git log -1 --format=%s taken") == "inside\n"
            assert len((await sandbox.close()).saved_refs) == 1

    async def test_the_check_sees_the_merged_result_and_all_is_put_back(self, create, repository):
        sandbox = await create()
        await output(sandbox, f"{adding('mine')}; {DRAFTS}")
        (repository / ".env").write_text("tracked\n")
        git(repository, "add", "-f", ".env")
        main = commit(repository, {"theirs": "theirs\n", "deep": "a file\n"})
        before = await output(sandbox, STATE)
        check = "cat mine theirs deep .env README.md node_modules/lib; ls staged link 2>/dev/null"
        failed = await sandbox.merge(check=f"{check}; touch dropping; echo x >>README.md; exit 3")
        assert (failed.status, failed.check.exit_code, failed.commit) == ("check_failed", 3, None)
        assert failed.output == "text\ntheirs\na file\ntracked\nhello\nlib\n"
        assert "dropping, README.md" in failed.notices[0]
        assert (await output(sandbox, STATE), git(repository, "rev-parse", "main")) == (before, main)

        merged = await sandbox.merge(check="git rev-parse HEAD")
        assert (merged.status, merged.output.strip(), merged.notices) == ("merged", merged.commit, [])
        assert git(repository, "rev-parse", "main") == merged.commit and (repository / "mine").exists()
        assert await output(sandbox, STATE) == before

    async def test_an_update_leaves_a_conflict_that_can_be_resolved(self, create, repository):
        sandbox = await create()
        await output(sandbox, f"{adding('README.md', 'ours')}; echo draft >draft")
        commit(repository, {"README.md": "theirs\n"})
        assert (await sandbox.merge()).paths == ["README.md"]
        for _ in range(2):
            stopped = await sandbox.update()
            assert (stopped.status, stopped.paths) == ("conflict", ["README.md"])
        await output(sandbox, "echo both >README.md; git commit -qa --no-edit")
        assert (await sandbox.update()).status == "nothing"
        await sandbox.close()
        assert (await sandbox.merge(check="grep both README.md && [ ! -e draft ]")).status == "merged"
        assert (repository / "README.md").read_text() == "both\n"

    async def test_a_fork_starts_from_a_newer_base_with_what_was_installed(self, create, repository):
        sandbox = await create()
        await output(
            sandbox, f"{adding('mine')}; mkdir node_modules; echo lib >node_modules/lib; touch draft"
        )
        main = commit(repository, {"new": "new\n"})
        async with await sandbox.fork(branch="next", base_branch="main", keep_installed=True) as fork:
            found = await output(fork, "git rev-parse HEAD; git status --porcelain; cat new node_modules/lib")
            assert found.split() == [main, "new", "lib"]
