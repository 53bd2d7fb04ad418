"""A handle for a run, and the options that start one."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable
from typing import TYPE_CHECKING, Any, TypedDict

import msgspec

from codework_protocol import methods
from codework_protocol.errors import CodeworkError, SessionNotFound
from codework_protocol.events import Event
from codework_protocol.runs import AgentSpec, OutputSpec, RunInfo, Undone
from codework_protocol.settings import camel_case
from codework_protocol.snapshots import Diff
from codework_protocol.steering import Approvals, MessageInfo, Question

from .errors import RunFailed
from .fetching import Fetched
from .projects import ProjectDefaults
from .remote import branch_of, troubles

if TYPE_CHECKING:
    from .client import Client

OnEvent = Callable[[Event], None]
Agent = AgentSpec | dict[str, Any] | str
"""What a helper such as `claude_code` returns, the same as on the wire, or just a kind."""

_WAIT_MS = 30_000


class RunOptions(TypedDict, total=False):
    """The params of `run.start`."""

    agent: Agent
    prompt_file: str | os.PathLike[str] | None
    prompt_args: dict[str, str | int | float | bool] | None
    name: str | None
    max_iterations: int | None
    completion_signal: str | list[str] | None
    idle_timeout_seconds: float | None
    completion_timeout_seconds: float | None
    output: OutputSpec | dict[str, Any] | None
    max_tokens: int | None
    max_cost_usd: float | None
    timeout_seconds: float | None
    labels: dict[str, str] | None
    rate_limit_wait_seconds: float | None
    check_timeout_ms: int | None
    max_fixes: int | None
    require_signal: bool | None
    ask: bool | None
    require_approval: Approvals | dict[str, list[str]] | None
    ask_timeout_seconds: float | None
    session_id: str | None
    resume: str | None
    fork: bool


def check_command(check: bool | str | None) -> str | None:
    """The `check` of a `run` is a command that must pass, or `True` to raise if the run fails."""
    return check if isinstance(check, str) else None


def as_spec(agent: Agent | None) -> AgentSpec | dict[str, Any] | None:
    return AgentSpec(kind=agent) if isinstance(agent, str) else agent


async def session_agent(client: Client, session_id: str | None, resume: str | None = None) -> dict[str, Any]:
    """The agent that a session keeps, as on the wire. Empty if the session is new."""
    if resume is not None:
        session_id = (await client.run_get(run_id=resume)).session_id
    try:
        return (session_id and (await client.session_get(session_id=session_id)).agent) or {}
    except SessionNotFound:
        return {}


async def start_run(
    client: Client,
    prompt: str | None,
    options: RunOptions,
    defaults: ProjectDefaults | None = None,
    /,
    **where: Any,
) -> Run:
    params: dict[str, Any] = {**where, **options, "agent": as_spec(options.get("agent"))}
    if (path := options.get("prompt_file")) is not None:
        params["prompt_file"] = os.fspath(path)
    if defaults is not None:
        named = {**params, "prompt": prompt}.items()
        given = {camel_case(name): msgspec.to_builtins(value) for name, value in named if value is not None}
        if isinstance(params["agent"], AgentSpec):
            given["agent"]["kind"] = params["agent"].kind
        kept = await session_agent(client, given.get("sessionId"), given.get("resume"))
        agent = defaults.agent(given.pop("agent", {}), kept)
        start = msgspec.structs.replace(defaults.run(given), agent=agent)
        start.prompt_file, start.prompt_template = await place_prompt(client, start.prompt_file)
        return Run(client, await client.call(methods.RUN_START, start))
    params["prompt_file"], params["prompt_template"] = await place_prompt(client, params.get("prompt_file"))
    return Run(client, await client.run_start(prompt=prompt, **params))


async def place_prompt(client: Client, path: str | None) -> tuple[str | None, str | None]:
    """`promptFile` and `promptTemplate`: the file's path if the daemon is to read it, else its text."""
    if path is None:
        return None, None
    text = await client.remote.prompt_text(path)
    return (client.host_path(path), None) if text is None else (None, text)


class Run:
    """The run belongs to the daemon: it goes on if a wait is cancelled, or the connection drops."""

    def __init__(self, client: Client, info: RunInfo) -> None:
        self._client, self._info = client, info
        self._fetched: Fetched | None = None
        self._answered: set[str | None] = set()
        self._asked_at = 0
        """No open question is among the events up to this one."""

    @property
    def id(self) -> str:
        return self._info.run_id

    @property
    def info(self) -> RunInfo:
        """As of the last answer."""
        return self._info

    @property
    def fetched(self) -> Fetched | None:
        """How its commits came back after its end, if this client has sent its repository."""
        return self._fetched

    async def _bring_back(self) -> None:
        info = self._info
        try:
            self._fetched = self._fetched or await self._client.remote.bring_back(
                info.repository, branch_of(info)
            )
        except CodeworkError as error:
            cure = f"The run's commits are still on the daemon: codework fetch {self.id}"
            error.args = (message := f"{error.message} {cure}",)
            error.message = message
            raise
        info.notices += self._client.remote.take_notices()
        info.notices += [each for each in troubles(self._fetched) if each not in info.notices]

    async def refresh(self) -> RunInfo:
        self._info = await self._client.run_get(run_id=self.id)
        return self._info

    def events(self, after: int = 0) -> AsyncIterator[Event]:
        """Each event once and in order, through a restart of the daemon too."""
        return self._client.events(run_id=self.id, after=after)

    async def wait(self, *, on_event: OnEvent | None = None, check: bool = False) -> RunInfo:
        """A run that fails is a result, or with `check` a `RunFailed`."""
        if on_event is not None:
            async for event in self.events():
                on_event(event)
        while self._info.status == "running":
            self._info = await self._client.run_wait(run_id=self.id, timeout_ms=_WAIT_MS)
        await self._bring_back()
        if check and self._info.status != "succeeded":
            raise RunFailed(self._info)
        return self._info

    async def send(
        self, text: str = "", *, approve: bool | None = None, question_id: str | None = None
    ) -> MessageInfo:
        """Gives the agent a message, or answers what it waits for. Returns once that is stored."""
        message = await self._client.run_send(
            run_id=self.id, text=text, approve=approve, question_id=question_id
        )
        self._answered.add(message.question_id)
        return message

    async def question(self) -> Question | None:
        """Waits until the run waits for an answer. None if it ends first."""
        async for event in self.events(self._asked_at):
            if event.type == "question.asked" and event.question_id not in self._answered:
                waiting = (await self.refresh()).waiting_for
                if waiting and waiting.question_id == event.question_id:
                    self._asked_at = event.seq - 1
                    return waiting
        return None

    async def cancel(self) -> RunInfo:
        """Returns once the run has ended."""
        self._info = await self._client.run_cancel(run_id=self.id)
        await self._bring_back()
        return self._info

    async def diff(self) -> Diff:
        return await self._client.run_diff(run_id=self.id)

    async def undo(self) -> Undone:
        return await self._client.run_undo(run_id=self.id)
