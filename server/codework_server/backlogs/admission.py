"""Checks a `backlog.start`, so that what would fail every task is refused before the first begins."""

from __future__ import annotations

import secrets
import time

from msgspec import to_builtins
from msgspec.structs import fields, replace

from codework_protocol.backlogs import SET_BY_THE_BACKLOG, BacklogInfo, StartBacklog
from codework_protocol.errors import Forbidden, GitFailed, InvalidParams, Unsupported

from ..config import Policy
from ..git.push import choose_remote
from ..git.repository import HostRepository, check_branch_name
from ..git.target import Target
from ..mirrors.service import Mirrors
from ..principal import current
from ..runs.preparing import Preparer
from ..sandboxes.driver import BRANCH, ISOLATED
from ..sandboxes.real.planning import allowed_repository
from ..sandboxes.service.admission import check_create
from ..sandboxes.service.catalog import Catalog
from ..store.backlogs import StoredBacklog
from . import briefs
from .order import check_tasks


class Admission:
    def __init__(self, catalog: Catalog, preparer: Preparer, mirrors: Mirrors, policy: Policy) -> None:
        self._catalog, self._preparer, self._mirrors, self._policy = catalog, preparer, mirrors, policy

    async def admit(self, params: StartBacklog) -> StoredBacklog:
        """A `repository` in the params becomes the `cwd` of its mirror."""
        check_tasks(params.tasks)
        _check_shape(params)
        create = params.sandbox
        capabilities = self._catalog.allowed(create.driver).capabilities
        if BRANCH not in capabilities:
            raise Unsupported(
                f"A {create.driver} sandbox has no branch, and each task needs one. Use a real driver."
            )
        check_create(replace(create, branch="task"), capabilities)
        based = replace(create, base_branch=params.into or create.base_branch)
        params.sandbox = create = await self._mirrors.locate(based, _refuse)
        repository = await allowed_repository(create.cwd, self._policy)
        into = await self._target(params, repository)
        await self._check_agents(params)
        info = BacklogInfo(
            backlog_id=f"bl-{secrets.token_hex(4)}",
            user=current().user,
            name=params.name,
            repository=str(repository.root),
            into=into,
            finish=params.finish,
            parallel=params.parallel,
            max_cost_usd=params.max_cost_usd,
            max_tokens=params.max_tokens,
            started_at=time.time(),
        )
        # Git cannot have both a branch and a folder of branches by one name.
        prefix = "codework-" if await repository.resolve("refs/heads/codework") else "codework/"
        # Without isolation there is no cache, and a fork lacks nothing that the hooks installed.
        forks = create.setup_cache is None or ISOLATED not in capabilities
        shares = create.hooks is not None and forks and len(params.tasks) > 1
        return StoredBacklog(info=info, branch_prefix=f"{prefix}{info.backlog_id}/", shares_set_up=shares)

    async def _target(self, params: StartBacklog, repository: HostRepository) -> str:
        into = params.into or params.sandbox.base_branch or await repository.default_branch()
        if into is None:
            raise InvalidParams(f"{repository.root} is on no branch. Give `into`.")
        check_branch_name(into)
        await Target(repository, into).tip()
        if params.finish == "merge":
            current().require_merge(str(repository.root), into)
        elif params.finish != "ready":
            if not self._policy.push:
                raise Forbidden("The policy in config.toml allows no push.")
            current().require("push_to", await choose_remote(repository, into, params.remote), "remote")
        return into

    async def _check_agents(self, params: StartBacklog) -> None:
        first = params.tasks[0]
        runs = [briefs.to_implement(params, first.name, first.prompt)]
        if params.review:
            runs.append(briefs.to_review(params, first.prompt, "HEAD"))
        for run in runs:
            capped = briefs.within(run, params.max_cost_usd, params.max_tokens)
            request, agent, _ = await self._preparer.vet(capped, params.sandbox)
            if request.template is not None and "{{TASK}}" not in request.template:
                raise InvalidParams(
                    f"{run.prompt_file or 'The template'} has no {{{{TASK}}}} for a task's prompt."
                )
            if params.max_tokens is not None and not (agent.counts_tokens or params.sandbox.egress):
                raise InvalidParams(
                    f"The {run.agent.kind} agent reports no tokens, so `maxTokens` cannot stop it."
                )


def _refuse(notice: str) -> None:
    """Every task would start from a target that is out of date."""
    raise GitFailed(notice)


def _check_shape(params: StartBacklog) -> None:
    create = params.sandbox
    if create.sandbox_id or create.branch or create.options.get("scratch"):
        raise InvalidParams(
            "Each task gets a sandbox and a branch of its own, so leave out the sandbox's `sandboxId`, "
            "`branch` and `options.scratch`. The branch that the work goes to is `into`."
        )
    if params.into and create.base_branch not in (None, params.into):
        raise InvalidParams("Tasks start from `into`, so leave out the sandbox's `baseBranch`.")
    if params.remote and params.finish not in ("push", "pull-request"):
        raise InvalidParams("`remote` is only for a backlog that pushes.")
    given = to_builtins(params.run)
    for field in fields(params.run):
        if field.name in SET_BY_THE_BACKLOG and given.get(field.encode_name) not in (None, {}):
            raise InvalidParams(
                f"The backlog itself sets {field.encode_name} for its runs: leave it out of `run`."
            )
