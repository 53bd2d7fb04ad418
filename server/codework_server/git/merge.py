"""Makes the result of merging a branch, as objects alone: no checkout and no branch changes."""

from __future__ import annotations

from dataclasses import dataclass

from codework_protocol.errors import GitFailed
from codework_protocol.merges import Strategy

from .command import OWN_IDENTITY, name_some, split_names
from .repository import HostRepository, safe_name


@dataclass(frozen=True, slots=True)
class Conflict:
    paths: list[str]
    reason: str


class Landings:
    """Which commits of a branch were merged, and as what. After a squash or a rebase, git cannot tell.

    Each is a ref that is named after the result and points at the branch's tip. It is written before the
    target moves, and counts only for a target that has that result, so a crash between the two is harmless.
    """

    def __init__(self, repository: HostRepository, branch: str) -> None:
        self._repository = repository
        self._prefix = f"refs/codework/merged/{safe_name(branch)}/"

    async def within(self, target: str) -> dict[str, str]:
        """By each result that the target has, the tip that it was made from."""
        found = await self._repository.refs(self._prefix)
        tips = {ref.removeprefix(self._prefix): tip for ref, tip in found.items()}
        return {each: tip for each, tip in tips.items() if await self._repository.is_ancestor(each, target)}

    async def add(self, result: str, tip: str) -> None:
        await self._repository.update_refs(f"update {self._prefix}{result} {tip}", why="merge")

    async def drop(self, *results: str) -> None:
        await self._repository.update_refs(*(f"delete {self._prefix}{each}" for each in results))

    async def clear(self) -> None:
        await self._repository.update_refs(
            *(f"delete {ref}" for ref in await self._repository.refs(self._prefix))
        )


class Merge:
    """Of `tip` into `target`. `landed` are earlier tips of the branch whose changes the target has."""

    def __init__(self, repository: HostRepository, target: str, tip: str, landed: list[str]) -> None:
        self._repository, self._git = repository, repository.git
        self._target, self._tip, self._landed = target, tip, landed

    async def new_commits(self, *options: str) -> list[str]:
        """Oldest first."""
        beyond = ("--not", self._target, *self._landed)
        return (
            await self._git.run("rev-list", "--reverse", "--topo-order", *options, self._tip, *beyond)
        ).split()

    async def base(self) -> str:
        """The commit from which the branch's unmerged changes count."""
        base = await self._git.ask("merge-base", self._tip, self._target, *self._landed)
        if base is None:
            raise GitFailed("The branch and its target have no commit in common.")
        return base

    async def make(self, strategy: Strategy, branch: str, message: str | None) -> str | Conflict:
        """The commit that the target should move to. That is the target itself if there is nothing new."""
        if not await self.new_commits("--max-count=1"):
            return self._target
        if (
            strategy != "squash"
            and await self._repository.is_ancestor(self._target, self._tip)
            and (strategy == "merge" or not await self.new_commits("--merges"))
        ):
            return self._tip
        bases = [self._target, *self._landed] if self._landed else []
        tree = await self._merged_tree(self._target, bases, self._tip)
        if strategy == "rebase":
            return await self._rebase(tree)
        if isinstance(tree, list):
            return Conflict(tree, f"it conflicts in {name_some(tree)}")
        if strategy == "merge":
            text = message or f"Merge branch '{branch}'"
            return await self._repository.commit(tree, [self._target, self._tip], text)
        if tree == await self._tree_of(self._target):
            return self._target
        return await self._repository.commit(tree, [self._target], message or await self._squashed_message())

    async def _merged_tree(self, ours: str, bases: list[str], theirs: str) -> str | list[str]:
        """Git before 2.40 takes no merge base, so `ours` gets the bases as parents, in a stand-in."""
        if bases:
            parents = [word for each in bases for word in ("-p", each)]
            ours = await self._git.with_env(**OWN_IDENTITY).run(
                "commit-tree", "--no-gpg-sign", *parents, "-m", "Stand-in", f"{ours}^{{tree}}"
            )
        return await self._repository.merge_trees(ours, theirs)

    async def _tree_of(self, commit: str) -> str:
        return await self._git.run("rev-parse", f"{commit}^{{tree}}")

    async def _squashed_message(self) -> str:
        commits = await self.new_commits("--no-merges") or [self._tip]
        listed = await self._log("%B", commits)
        first, *rest = (each.strip() for each in listed)
        return "\n\n".join([first, *(f"* {each}" for each in rest)])

    async def _log(self, fields: str, commits: list[str]) -> list[str]:
        options = ("-z", "--no-walk=unsorted", "--no-show-signature", "--date=raw", "--stdin")
        listed = await self._git.run("log", *options, f"--format={fields}", stdin="\n".join(commits).encode())
        return split_names(listed)

    async def _rebase(self, merged: str | list[str]) -> str | Conflict:
        """Copies each commit that is no merge. One whose change is there already is left out."""
        head, head_tree = self._target, await self._tree_of(self._target)
        commits = await self.new_commits("--no-merges")
        for described in await self._log("%H%n%P%n%T%n%an%n%ae%n%ad%n%B", commits) if commits else []:
            commit, parent, own_tree, name, email, date, message = described.split("\n", 6)
            if not parent:
                return Conflict([], f"its commit {commit[:12]} begins another history, and cannot be rebased")
            tree = await self._merged_tree(head, [parent], commit)
            if isinstance(tree, list):
                return Conflict(tree, f"its commit {commit[:12]} conflicts in {name_some(tree)}")
            if tree != head_tree or own_tree == await self._tree_of(parent):
                author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
                head, head_tree = await self._repository.commit(tree, [head], message, **author), tree
        if merged != head_tree and await self.new_commits("--merges"):
            paths = merged if isinstance(merged, list) else await differences(self._repository, merged, head)
            return Conflict(paths, f"a rebase would drop what its merge commits change in {name_some(paths)}")
        return head


async def differences(repository: HostRepository, old: str, new: str) -> list[str]:
    return split_names(await repository.git.run("diff-tree", "-r", "-z", "--name-only", old, new))
