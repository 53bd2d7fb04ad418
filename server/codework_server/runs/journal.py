"""Writes a run down: its events, its log file and its progress, always in step."""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from codework_protocol.events import Event, FileChange
from codework_protocol.runs import RunInfo
from codework_protocol.transcript import Transcript

from ..agents.state import AttemptState
from ..store.events import RunEvents
from ..store.runs import RunTable, RunUpdate
from .progress import Progress
from .redaction import Redactor

_EVENT_BYTES = 200
_MOST_NOTICES = 50

log = logging.getLogger(__name__)


class Journal:
    """Whoever changes `info` or `progress` calls `record` with the events that go with the change."""

    def __init__(self, info: RunInfo, progress: Progress, table: RunTable, events: RunEvents) -> None:
        self.info, self.progress = info, progress
        self.redactor = Redactor()
        self._table, self._events = table, events
        self._unwritten: list[Event] = []
        self._writing: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    def add(self, *events: Event) -> None:
        """For the next `record` to store."""
        self._unwritten += map(self._stamp, events)
        self.progress.last_seq += len(events)

    async def record(self, *events: Event) -> None:
        """Stores all or nothing, even if the caller is cancelled. What fails goes with the next batch."""
        self.add(*events)
        async with self._turn:
            await self.settle()
            batch, self._unwritten = self._unwritten, []
            self._writing = asyncio.create_task(self._write(batch, *self._prepare(batch)))
            await asyncio.shield(self._writing)

    async def settle(self) -> None:
        """Waits for a write whose caller was cancelled."""
        if self._writing is not None and not self._writing.done():
            await asyncio.wait([self._writing])

    async def said(self, after: int, most: int) -> str:
        """The last `most` characters of what the agent has said after an event."""
        text, _ = await self._table.said(self.info.run_id, after, most)
        return text

    def warn(self, text: str) -> None:
        """Adds a remark for the next `record` to store."""
        self.add(self.remark(text))

    def remark(self, text: str) -> Event:
        """A warning that the run's result repeats."""
        if len(self.info.notices) < _MOST_NOTICES:
            self.info.notices.append(self.redactor.text(text))
        return Event(type="notice", text=text)

    def _stamp(self, event: Event) -> Event:
        hide = self.redactor
        event.sandbox_id = self.info.sandbox_id
        if self.progress.attempt is not None:
            event.iteration = len(self.info.iterations)
        event.text = event.text and hide.text(event.text)
        event.input = hide.value(event.input)
        if change := event.change:
            old, new = change.old_text and hide.text(change.old_text), hide.text(change.new_text)
            event.change = FileChange(path=change.path, old_text=old, new_text=new, line=change.line)
        return event

    def _scrub(self, state: AttemptState) -> None:
        """Redacts the pieces of the agent's raw output that are stored with the progress."""
        state.stderr_tail = self.redactor.text(state.stderr_tail)
        state.watch.window = self.redactor.text(state.watch.window, keep_length=True)
        for error in filter(None, (state.error, state.reading.error)):
            error.message = self.redactor.text(error.message)

    def _prepare(self, batch: Sequence[Event]) -> tuple[bytes, int, RunUpdate]:
        progress = self.progress
        if progress.attempt is not None:
            self._scrub(progress.attempt)
        transcript = Transcript(mid_line=progress.log_mid_line)
        text, offset = "".join(map(transcript.render, batch)).encode(), progress.log_size
        progress.log_size += len(text)
        progress.log_mid_line = transcript.mid_line
        progress.stored_bytes += 2 * len(text) + _EVENT_BYTES * len(batch)
        return (
            text,
            offset,
            self._table.update(self.info, msgspec.json.encode(progress), progress.stored_bytes),
        )

    async def _write(self, batch: list[Event], text: bytes, offset: int, update: RunUpdate) -> None:
        # The log goes first: after a crash between the two, the same text is written to the same place.
        if text and self.info.log_path:
            await asyncio.to_thread(_write_log, Path(self.info.log_path), text, offset)
        try:
            await self._events.append(self.info.run_id, batch, update)
        except Exception:
            self._unwritten[:0] = batch
            self.progress.log_size = offset
            raise


def _write_log(path: Path, text: bytes, offset: int) -> None:
    """The events are the record, so a log that cannot be written stops nothing."""
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
            file.seek(offset)
            file.write(text)
            file.truncate()
    except OSError as error:
        log.warning("cannot write the log %s: %s", path, error)
