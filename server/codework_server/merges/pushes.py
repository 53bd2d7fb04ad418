"""Pushes a sandbox's branch, and describes it in a pull request."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from codework_protocol.errors import Forbidden, GitFailed
from codework_protocol.merges import PullRequestSpec, PushBranch, PushResult

from ..config import Policy
from ..git import doubts
from ..git.push import choose_remote, push
from ..mirrors.urls import allowed_url
from ..principal import current
from .branches import Branch, Branches
from .pull_requests import PullRequest, forge_for

LISTED_COMMITS = 100

Summarize = Callable[[str], Awaitable[str]]
"""What the agent said at the end of a run, by its id. Empty if the run is no longer kept."""


class Pushes:
    def __init__(self, branches: Branches, policy: Policy, summarize: Summarize) -> None:
        self._branches, self._policy, self._summarize = branches, policy, summarize

    async def push(self, params: PushBranch) -> PushResult:
        """Safe to repeat: the pull request that is open is updated."""
        if not self._policy.push:
            raise Forbidden("The policy in config.toml allows no push.")
        branch = await self._branches.find(params)
        repository, tip = branch.repository, await branch.tip()
        remote = await choose_remote(repository, branch.name, params.remote)
        current().require("push_to", remote, "remote")
        spec = PullRequestSpec() if params.pull_request is True else params.pull_request or None
        url = (await repository.settings())[f"remote.{remote}.url"]
        if await repository.is_mirror():
            allowed_url(url, self._policy)
            if branch.name == await repository.default_branch():  # The mirror's own needs no grant.
                current().require("merge_into", branch.name, "target branch")
        forge = spec and forge_for(repository.root, url, spec.tool)
        if not params.push_anyway and (found := await doubts.among(repository, f"--remotes={remote}", tip)):
            raise GitFailed(
                f"The branch {branch.name!r} was not pushed: some of its files are in doubt. "
                f"{' '.join(doubts.explain(found))} To insist, set `pushAnyway`."
            )
        status = await push(repository, remote, branch.name, tip, params.force)
        result = PushResult(status=status, remote=remote, branch=branch.name, commit=tip)
        if spec and forge:
            try:
                async with repository.lock("pull-requests"):  # Or two calls could both open one.
                    result.pull_request_url = await forge.publish(
                        await self._describe(branch, tip, remote, spec)
                    )
            except GitFailed as error:
                raise GitFailed(f"The branch was pushed, but has no pull request. {error.message}") from None
        return result

    async def _describe(self, branch: Branch, tip: str, remote: str, spec: PullRequestSpec) -> PullRequest:
        repository, stored, base = branch.repository, branch.stored, spec.base or await branch.base()
        since = await repository.resolve(f"refs/remotes/{remote}/{base}")
        commits = await repository.commits(since or await repository.starting_commit(base, "base"), tip)
        listed = [f"- {each.sha[:10]} {each.subject}" for each in commits[-LISTED_COMMITS:]]
        parts = [await self._summarize(stored.run_id) if stored.run_id else "", "\n".join(listed)]
        if check := stored.check:
            parts.append(f"The last check {'passed' if check.passed else 'failed'}: `{check.command}`")
        return PullRequest(
            head=branch.name,
            base=base,
            title=(spec.title or (commits[0].subject if commits else "") or branch.name)[:250],
            body=spec.body or "\n\n".join(filter(None, parts)) or branch.name,
            retitle=spec.title is not None,
            draft=spec.draft,
        )
