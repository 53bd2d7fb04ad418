"""The options that describe a backlog, and the params that they make with the project's defaults."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from msgspec.structs import replace

from codework_client import Client
from codework_client.runs import place_prompt
from codework_protocol.backlogs import SET_BY_THE_BACKLOG, StartBacklog
from codework_protocol.errors import InvalidParams
from codework_protocol.merges import Strategy
from codework_protocol.runs import AgentSpec, StartRun

from .. import defaults
from ..choices import SandboxChoice, pairs
from ..model_keys import with_shells_key
from ..options import flag, option

_TASK, _END = "Each task", "When a task has passed"


def _dollars(value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise typer.BadParameter("It must be a number above 0.")
    return value


CostOption = Annotated[
    float | None,
    option("DOLLARS", "For all tasks together.", "--max-cost-usd", "--max-cost", callback=_dollars),
]
TokensOption = Annotated[int | None, option("N", "For all tasks together.", min=1)]


def _each(metavar: str, text: str, **more: Any) -> Any:
    return option(metavar, text, section=_TASK, **more)


@dataclass
class BacklogChoice:
    """Its fields are a command's options."""

    parallel: Annotated[int, option("N", "How many tasks work at once.", "--parallel", "-j", min=1)] = 1
    into: Annotated[
        str | None, option("BRANCH", "What tasks start from and go to. Default: the checked-out one.")
    ] = None
    name: Annotated[str | None, option("TEXT", "A name for the backlog.")] = None
    max_cost: CostOption = None
    max_tokens: TokensOption = None
    check: Annotated[str | None, _each("COMMAND", "Must pass, on its work and on the merged result.")] = None
    max_fixes: Annotated[int, _each("N", "How often a failed check goes back to the agent.", min=0)] = 2
    review: Annotated[str | None, _each("KIND", "A second agent reviews its work.")] = None
    review_model: Annotated[str | None, _each("NAME", "That agent's model.")] = None
    review_command: Annotated[str | None, _each("SCRIPT", "Be that agent.")] = None
    template: Annotated[Path | None, _each("FILE", "A prompt file with {{TASK}}, and perhaps {{NAME}}.")] = (
        None
    )
    prompt_arg: Annotated[list[str] | None, _each("KEY=VALUE", "A value for the template.")] = None
    max_iterations: Annotated[int, _each("N", "Repeat its prompt until the signal.", min=1)] = 1
    timeout: Annotated[float | None, _each("SECONDS", "For each run of an agent.", min=0.001)] = None
    label: Annotated[list[str] | None, _each("KEY=VALUE", "A label for `codework usage`.")] = None
    strategy: Annotated[Strategy, option("NAME", "merge, squash or rebase.", section=_END)] = "merge"
    push: Annotated[bool, flag("--push", "Push its branch, and do not merge.", section=_END)] = False
    pull_request: Annotated[bool, flag("--pr", "Push it, and open a pull request.", section=_END)] = False
    ready: Annotated[bool, flag("--ready", "Leave its branch for a person.", "--no-merge", section=_END)] = (
        False
    )
    remote: Annotated[str | None, option("NAME", "Where to push.", section=_END)] = None

    async def params(
        self, client: Client, context: typer.Context, where: SandboxChoice, agent: AgentSpec
    ) -> StartBacklog:
        """Without tasks."""
        where.base_branch = self.into
        flags = StartRun(
            agent=agent,
            prompt=None if self.template else "-",  # So the project's own prompt is not taken for a template.
            prompt_file=str(self.template) if self.template else None,
            prompt_args={**pairs(self.prompt_arg, "--prompt-arg")},
            check=self.check,
            max_fixes=self.max_fixes,
            max_iterations=self.max_iterations,
            timeout_seconds=self.timeout,
            labels=pairs(self.label, "--label"),
        )
        await where.choose_driver(client, needs_branch=True)
        run, usual = await where.run(client, flags, context), StartRun()
        sandbox = await where.params(client, invent_branch=False)
        run.prompt_file, run.prompt_template = await place_prompt(client, run.prompt_file)
        return StartBacklog(
            tasks=[],
            sandbox=sandbox,
            agent=run.agent,
            review=await self._reviewer(client, where, agent),
            check=run.check,
            into=self.into,
            parallel=self.parallel,
            max_fixes=run.max_fixes,
            finish=self._finish(),
            strategy=self.strategy,
            remote=self.remote,
            name=self.name,
            max_cost_usd=self.max_cost,
            max_tokens=self.max_tokens,
            run=replace(run, **{name: getattr(usual, name) for name in SET_BY_THE_BACKLOG}),
        )

    def _finish(self) -> Literal["merge", "push", "pull-request", "ready"]:
        if self.ready and (self.push or self.pull_request):
            raise InvalidParams("--ready cannot go with --push or --pr.")
        return (
            "pull-request"
            if self.pull_request
            else "push"
            if self.push
            else "ready"
            if self.ready
            else "merge"
        )

    async def _reviewer(self, client: Client, where: SandboxChoice, agent: AgentSpec) -> AgentSpec | None:
        if not (self.review or self.review_command):
            if self.review_model:
                raise InvalidParams("--review-model needs --review.")
            return None
        flags = AgentSpec(
            model=self.review_model, command=self.review_command, env=agent.env, login=agent.login
        )
        given = defaults.given(flags) | {"kind": self.review or "command"}
        return with_shells_key(client, (await where.project(client)).agent(given))
