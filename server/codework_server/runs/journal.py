"""Writes a run down: its events, its log file and its progress, always in step.

All that a run shows passes through here, so this is the one place that redacts it and caps it.
"""

from __future__ import annotations

import asyncio
import logging
import os
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from codework_protocol.events import Event
from codework_protocol.runs import RunError, RunInfo
from codework_protocol.transcript import Transcript

from ..agents.redaction import Redactor
from ..store.events import RunEvents
from ..store.logs import take_excerpt
from ..store.runs import RunTable, RunUpdate
from ..store.usage import ledger_entries
from .progress import Progress
from .speech import SpeechFile

_EVENT_BYTES = 200
_MOST_NOTICES = 50
_PREVIEW = 200
_LAST_WORDS_BYTES = 1024 * 1024
_NEVER_DROPPED = (
    *("run.started", "iteration.started", "iteration.ended", "usage", "run.ended"),
    *("message.sent", "message.ended", "question.asked", "question.ended"),
)
_ASIDES = ("stderr", "message.sent", "message.ended")
"""These can come in the middle of what the agent says."""
_REDACTED = "The agent said the value of a secret, which `stdout`, the events and the log show as [redacted]."

log = logging.getLogger(__name__)


class Journal:
    """Whoever changes `info` or `progress` calls `record` with the events that go with the change."""

    def __init__(
        self,
        info: RunInfo,
        progress: Progress,
        table: RunTable,
        events: RunEvents,
        folder: Path,
        most_bytes: int,
    ) -> None:
        self.info, self.progress = info, progress
        self.redactor = Redactor()
        self._table, self._events, self._folder, self._most_bytes = table, events, folder, most_bytes
        self._speech = SpeechFile(folder / "speech")
        self._unwritten: list[Event] = []
        self._unwritten_speech = bytearray()
        self._writing: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    # Adding

    def begin(self, prompt: str) -> None:
        """Adds the first event. The redactor must know the sandbox's secrets by now."""
        self.info.prompt_preview = self.redactor.text(prompt).strip()[:_PREVIEW]
        self.add(Event(type="run.started", name=self.info.name, text=prompt))

    def add(self, *events: Event) -> None:
        """For the next `record` to store."""
        progress = self.progress
        for event in events:
            if event.type in _NEVER_DROPPED or self._has_room_for(event):
                self._keep(event)
            if progress.wants_answer or progress.capped_at is not None:
                self._hear(event)

    def warn(self, text: str) -> None:
        """Adds a notice that the run's result repeats."""
        if self.has_room_for_notices():
            self.info.notices.append(self.redactor.text(text))
            self._keep(Event(type="notice", text=text))
        else:
            self.add(Event(type="notice", text=text))

    def has_room_for_notices(self) -> bool:
        return len(self.info.notices) < _MOST_NOTICES

    def set_error(self, error: RunError | None) -> None:
        self.info.error = error and replace(error, message=self.redactor.text(error.message))

    def _keep(self, event: Event) -> None:
        shown = self.redactor.event(event)
        shown.sandbox_id = self.info.sandbox_id
        if self.progress.attempt is not None:
            shown.iteration = len(self.info.iterations)
        self._unwritten.append(shown)
        self.progress.last_seq += 1
        if event.type == "text" and shown.text != event.text and not self.progress.redacted:
            self.progress.redacted = True
            self.info.notices.append(_REDACTED)  # Not an event, which would cut the agent's line in two.

    def _has_room_for(self, event: Event) -> bool:
        progress = self.progress
        if progress.capped_at is None:
            size = len((event.text or "").encode()) + _size_apart_from_text(event)
            if progress.event_bytes + size <= self._most_bytes:
                progress.event_bytes += size
                return True
            progress.capped_at = progress.speech_bytes
            text = (
                f"The run's output passed `retention.run_output_bytes`, {self._most_bytes} bytes. The run "
                "goes on, but of the rest only the end of what the agent says is kept."
            )
            self.info.notices.append(text)
            self._keep(Event(type="notice", text=text))
        return False

    def _hear(self, event: Event) -> None:
        progress = self.progress
        if event.type == "text":
            text = event.text or ""
        else:  # Two messages do not share a line.
            text = "\n" * (progress.speech_mid_line and event.type not in _ASIDES)
        if data := text.encode():
            self._unwritten_speech += data
            progress.speech_bytes += len(data)
            progress.speech_mid_line = not text.endswith("\n")

    # Storing

    async def record(self, *events: Event) -> None:
        """Stores all or nothing, even if the caller is cancelled. What fails goes with the next batch."""
        self.add(*events)
        async with self._turn:
            await self.settle()
            batch, self._unwritten = self._unwritten, []
            offset, speech = self.progress.log_size, bytes(self._unwritten_speech)
            shown = self._render(batch)
            self._writing = asyncio.create_task(
                self._write(batch, shown, offset, speech, self.progress.speech_bytes, self._update())
            )
            await asyncio.shield(self._writing)

    async def settle(self) -> None:
        """Waits for a write whose caller was cancelled."""
        if self._writing is not None and not self._writing.done():
            await asyncio.wait([self._writing])

    def _render(self, batch: Sequence[Event]) -> list[bytes]:
        """What the log shows for each event."""
        progress = self.progress
        transcript = Transcript(mid_line=progress.log_mid_line)
        shown = [transcript.render(event).encode() for event in batch]
        size = sum(map(len, shown))
        progress.log_size += size
        progress.log_mid_line = transcript.mid_line
        progress.stored_bytes += size + sum(map(_size_apart_from_text, batch))
        return shown

    def _update(self) -> RunUpdate:
        progress = self.progress
        if progress.attempt is not None:
            progress = replace(progress, attempt=self.redactor.state(progress.attempt))
        return self._table.update(self.info, msgspec.json.encode(progress), progress.stored_bytes)

    async def _write(
        self,
        batch: list[Event],
        shown: list[bytes],
        offset: int,
        speech: bytes,
        speech_end: int,
        update: RunUpdate,
    ) -> None:
        # The files go first: after a crash before the events, the same text is written to the same place.
        try:
            if speech:
                await asyncio.to_thread(self._speech.write, speech, speech_end)
            name = self.progress.log_name if await self._write_log(b"".join(shown), offset) else None
            stored, at = [], offset
            for event, piece in zip(batch, shown, strict=True):
                stored.append(take_excerpt(event, piece, name, at) if name else (event, None))
                at += len(piece)
            spent = ledger_entries(self.info, self.progress.repository_root, batch)
            await self._events.append(self.info.run_id, stored, [*update, spent])
        except Exception:
            self._unwritten[:0] = batch
            self.progress.log_size = offset
            raise
        del self._unwritten_speech[: len(speech)]

    async def _write_log(self, text: bytes, offset: int) -> bool:
        """A log that cannot be written stops nothing: the events then keep their own text."""
        name = self.progress.log_name
        path = self._folder / name if name else self.info.log_path
        if not (text and path):
            return False
        try:
            await asyncio.to_thread(_write_at, Path(path), text, offset)
        except OSError as error:
            log.warning("cannot write the log %s: %s", path, error)
            return False
        return True

    # Reading back

    async def said(self) -> str:
        """What the agent has said in the present attempt, not redacted. Only if `wants_answer`."""
        state = self.progress.attempt
        assert state is not None
        if state.speech_start is None:  # Version 0.1 began this attempt, and kept only the events.
            text, _ = await self._events.said(self.info.run_id, state.after_seq, 16 * 1024 * 1024)
            return text
        await self.record()
        return await asyncio.to_thread(self._speech.read, state.speech_start, self.progress.speech_bytes)

    async def add_last_words(self) -> None:
        """If the output was capped, adds the end of what the agent said, which is usually its summary."""
        progress = self.progress
        if progress.capped_at is None:
            return
        await self.record()
        # More is read than is kept, so that the cut cannot leave half of a secret.
        start = max(progress.capped_at, progress.speech_bytes - 2 * _LAST_WORDS_BYTES)
        text = await asyncio.to_thread(self._speech.read, start, progress.speech_bytes)
        if text := self.redactor.text(text)[-min(_LAST_WORDS_BYTES, self._most_bytes) :]:
            self._keep(Event(type="text", text=text))
        progress.capped_at = progress.speech_bytes

    def forget_speech(self) -> None:
        """Blocks."""
        self._speech.delete()


def _size_apart_from_text(event: Event) -> int:
    return _EVENT_BYTES + len(msgspec.json.encode((event.input, event.change)))


def _write_at(path: Path, text: bytes, offset: int) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
        file.seek(offset)
        file.write(text)
        file.truncate()
