"""What an agent is given for one start, and what it must do."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar

from codework_protocol.events import Event, Usage
from codework_protocol.runs import StartRun

from ..runs.journal import Journal
from ..runs.progress import AttemptState
from ..sandboxes.service.handle import Workspace
from .conversations import Conversation
from .failures import RunFailure
from .usage import add, tokens

_STREAMS = ("text", "stderr")


class Agent(ABC):
    """Turns a prompt into work. A CLI agent needs only an `Adapter`."""

    durable: ClassVar[bool] = False
    """It goes on without the daemon, and `work` can take it up again from `attempt.state`."""
    remembers = True
    """It can continue a conversation."""
    counts_tokens = True

    async def secrets(self) -> Iterable[str]:
        """Those that it holds apart from any variable of its own or its sandbox's."""
        return ()

    @abstractmethod
    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        """Refuses a run that cannot work, before anything is made for it. Returns warnings."""

    @abstractmethod
    async def work(self, attempt: Attempt) -> None:
        """Returns when the agent has finished, or raises `RunFailure`. It may be cancelled."""

    async def finish(self, attempt: Attempt) -> None:  # noqa: B027
        """Stops whatever is left, however `work` ended. It may be called again."""


def check_budget(params: StartRun, usage: Usage) -> None:
    if params.max_tokens is not None and (used := tokens(usage)) > params.max_tokens:
        raise RunFailure(
            "token_limit", f"The run used {used} tokens, and `maxTokens` is {params.max_tokens}."
        )


class Attempt:
    def __init__(
        self,
        state: AttemptState,
        params: StartRun,
        journal: Journal,
        workspace: Workspace,
        conversation: Conversation,
    ) -> None:
        self.state, self.workspace, self.conversation = state, workspace, conversation
        self.prompt = ""
        """Not known to a daemon that finds the agent already launched."""
        self._params, self._journal = params, journal
        self._timer: asyncio.Timeout | None = None

    async def supervise(self, agent: Agent) -> None:
        """Lets the agent work for as long as it shows signs of life."""
        try:
            async with asyncio.timeout(self._patience()) as self._timer:
                await agent.work(self)
        except TimeoutError:
            if not (self._timer and self._timer.expired()):
                raise
            await self._timed_out()
        finally:
            self._timer = None

    async def _timed_out(self) -> None:
        seconds = self._patience()
        if not self._has_finished():
            raise RunFailure(
                "idle_timeout",
                f"The agent was silent for {seconds:g} s, and was stopped. Raise `idleTimeoutSeconds` "
                "if it needs longer.",
            )
        if error := self.state.reading.error:
            raise RunFailure(error.kind, error.message)
        await self.remark(f"The agent had finished but did not exit within {seconds:g} s, and was stopped.")

    def _has_finished(self) -> bool:
        state = self.state
        return not state.in_tool and bool(state.signal or state.reading.finished or state.watch.pending())

    def _patience(self) -> float:
        params = self._params
        return params.completion_timeout_seconds if self._has_finished() else params.idle_timeout_seconds

    def alive(self) -> None:
        """A sign of life. `record` is one too."""
        if self._timer is not None and not self._timer.expired():
            self._timer.reschedule(asyncio.get_running_loop().time() + self._patience())

    @contextmanager
    def unhurried(self) -> Iterator[None]:
        """For the daemon's own preparations, which are not the agent's silence."""
        if self._timer is not None and not self._timer.expired():
            self._timer.reschedule(None)
        yield
        self.alive()

    @contextmanager
    def void_on(self, *failures: type[Exception]) -> Iterator[None]:
        """A signal does not count if it is in a reply that fails so, and is asked for again."""
        before = self.state.signal
        try:
            yield
        except failures:
            self.state.watch.end_of_message()
            self.state.signal = self._journal.info.completion_signal = before
            raise

    async def remark(self, text: str) -> None:
        await self.record(self._journal.remark(text))

    async def record(self, *events: Event) -> None:
        """Stores events together with `state` as it is now."""
        for event in events:
            self._observe(event)
        self.alive()
        await self._journal.record(*[shown for event in events for shown in self._hold_back(event)])
        self.alive()
        if self._timer is not None and not self.state.reading.finished:
            check_budget(self._params, self._journal.info.usage)

    async def end(self) -> None:
        self._heard(self.state.watch.end_of_message())
        self.state.ended = True
        await self._journal.record(*self._release())

    def _observe(self, event: Event) -> None:
        state = self.state
        if event.type == "text":
            state.acted, state.in_tool = True, False
            self._heard(None if state.signal else state.watch.hear(event.text or ""))
        elif event.type in ("tool.call", "tool.result"):
            state.acted, state.in_tool = True, event.type == "tool.call"
            self._heard(state.watch.end_of_message())
        elif event.usage is not None:
            self._count(event.usage)

    def _heard(self, signal: str | None) -> None:
        if signal and not self.state.signal:
            self.state.signal = self._journal.info.completion_signal = signal

    def _count(self, usage: Usage) -> None:
        info = self._journal.info
        info.usage = add(info.usage, usage)
        info.iterations[-1].usage = add(info.iterations[-1].usage, usage)

    def _hold_back(self, event: Event) -> Iterator[Event]:
        """A secret may be split between two pieces of a stream."""
        if event.type not in _STREAMS:
            yield from self._release()
            yield event
            return
        text = self.state.held.pop(event.type, "") + (event.text or "")
        safe = self._journal.redactor.safe_length(text)
        if safe < len(text):
            self.state.held[event.type] = text[safe:]
        if safe:
            yield Event(type=event.type, text=text[:safe])

    def _release(self) -> list[Event]:
        held, self.state.held = self.state.held, {}
        return [Event(type=kind, text=text) for kind, text in held.items()]
