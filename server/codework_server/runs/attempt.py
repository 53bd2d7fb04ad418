"""Watches one start of an agent: its silence, its completion signal, its tokens and its events."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from codework_protocol.events import Event
from codework_protocol.runs import StartRun

from ..agents.conversations import Conversation
from ..agents.failures import RunFailure
from ..agents.interface import Agent, Attempt
from ..agents.person import Person
from ..agents.state import AttemptState
from ..sandboxes.service.handle import SandboxHandle
from ..tools.context import ToolContext
from .budget import Meter
from .journal import Journal

_STREAMS = ("text", "stderr")
_MOST_OPEN_CALLS = 100


class SupervisedAttempt(Attempt):
    def __init__(
        self,
        state: AttemptState,
        params: StartRun,
        meter: Meter,
        journal: Journal,
        handle: SandboxHandle,
        conversation: Conversation,
        person: Person,
    ) -> None:
        super().__init__(state, handle, conversation, person)
        self._params, self._meter, self._journal = params, meter, journal
        self._each_call = False
        """A `usage` event is that of one model call."""
        self._timer: asyncio.Timeout | None = None
        self._waits = 0
        """How many `unhurried` blocks are open."""

    def context(self, env: Mapping[str, str] | None = None) -> ToolContext:
        context = super().context(env)
        context.snapshot_id = self._journal.info.snapshot_id
        return context

    async def supervise(self, agent: Agent) -> None:
        """Lets the agent work for as long as it shows signs of life."""
        self._each_call = not agent.counts_late
        try:
            async with asyncio.timeout(self._patience()) as self._timer:
                await agent.work(self)
            self.person.delivered(self.state.carried)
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
        if self._timer is not None and not self._timer.expired():
            deadline = asyncio.get_running_loop().time() + self._patience()
            self._timer.reschedule(None if self._waits else deadline)

    @contextmanager
    def unhurried(self) -> Iterator[None]:
        self._waits += 1
        self.alive()
        try:
            yield
        finally:
            self._waits -= 1
            self.alive()

    @contextmanager
    def void_on(self, *failures: type[Exception]) -> Iterator[None]:
        before = self.state.signal
        try:
            yield
        except failures:
            self.state.watch.end_of_message()
            self.state.signal = self._journal.info.completion_signal = before
            raise

    async def remark(self, text: str) -> None:
        self._journal.add(*self._release())
        self._journal.warn(text)
        await self.record()

    async def record(self, *events: Event) -> None:
        events = tuple(self._priced(events))
        for event in events:
            self._observe(event)
        if self.state.acted:
            self.person.delivered(self.state.carried)
        self.alive()
        await self._journal.record(*[shown for event in events for shown in self._hold_back(event)])
        self.alive()
        if self._timer is not None and not self.state.reading.finished:
            self._meter.check()

    async def end(self) -> None:
        self._heard(self.state.watch.end_of_message())
        self.state.ended = True
        self.person.settle(heard=False)
        await self._journal.record(*self._release())

    def _observe(self, event: Event) -> None:
        state = self.state
        if event.type == "text":
            state.acted, state.in_tool = True, False
            self._heard(None if state.signal else state.watch.hear(event.text or ""))
        elif event.type in ("tool.call", "tool.result"):
            state.acted, state.in_tool = True, event.type == "tool.call"
            self._heard(state.watch.end_of_message())
            state.open_calls = [
                each for each in state.open_calls[-_MOST_OPEN_CALLS:] if each != event.call_id
            ]
            if state.in_tool:
                state.last_call = event.call_id
                state.open_calls.append(event.call_id or "")

    def _heard(self, signal: str | None) -> None:
        if signal and not self.state.signal:
            self.state.signal = self._journal.info.completion_signal = signal

    def _priced(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if event.usage is None:
                yield event
            elif not self._meter.is_counted_outside():
                yield self._meter.count(event.model, event.usage, self._each_call)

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
