"""Turns a CLI agent's spooled output into events, and keeps count of the bytes that are dealt with."""

from __future__ import annotations

import asyncio
import codecs
import json
import logging
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from functools import reduce
from typing import Any, TypeVar

import msgspec

from codework_protocol.events import Event, FileChange

from ...sandboxes.interface import Output
from ..state import AttemptState
from ..usage import add
from .adapters import Adapter, notice

LONGEST_LINE = 32 * 1024 * 1024
_TAIL = 4000
_OPEN_EDITS = 32
_BATCH_PIECES = 16

T = TypeVar("T")

log = logging.getLogger(__name__)


async def in_batches(pieces: AsyncIterator[T]) -> AsyncGenerator[list[T], None]:
    """Reads on while a batch is stored, so fast output costs few transactions and slow output no delay."""
    waiting: asyncio.Queue[T] = asyncio.Queue(_BATCH_PIECES)

    async def fill() -> None:
        try:
            async for piece in pieces:
                await waiting.put(piece)
        finally:
            if isinstance(pieces, AsyncGenerator):
                await pieces.aclose()

    filling = asyncio.create_task(fill())
    first = asyncio.create_task(waiting.get())
    try:
        while True:
            await asyncio.wait([first, filling], return_when=asyncio.FIRST_COMPLETED)
            if not first.done() and waiting.empty():
                filling.result()
                return
            yield [await first, *(waiting.get_nowait() for _ in range(waiting.qsize()))]
            first = asyncio.create_task(waiting.get())
    finally:
        first.cancel()
        filling.cancel()
        await asyncio.gather(first, filling, return_exceptions=True)


class SpoolReader:
    """The offsets in `state` never pass half a line or half a character: a new daemon reads those again."""

    def __init__(self, adapter: Adapter, state: AttemptState) -> None:
        self._adapter, self._state = adapter, state
        self._unread = {"stdout": bytearray(), "stderr": bytearray()}
        self._edits: deque[tuple[str | None, FileChange]] = deque(maxlen=_OPEN_EDITS)

    def feed(self, output: Output, final: bool = False) -> list[Event]:
        state, unread = self._state, self._unread[output.stream]
        unread += output.data
        if output.stream == "stdout" and self._adapter.json_lines:
            events, taken = self._lines(unread, len(output.data), final)
        else:
            text, taken = codecs.utf_8_decode(unread, "replace", final)
            events = [Event(type="text", text=text) if output.stream == "stdout" else self._noise(text)]
        del unread[:taken]
        if output.stream == "stdout":
            state.stdout_offset += taken
        else:
            state.stderr_offset += taken
        return [event for event in events if event.text != "" or event.type == "tool.result"]

    def end(self) -> list[Event]:
        return [*self.feed(Output("stdout", b""), final=True), *self.feed(Output("stderr", b""), final=True)]

    def _noise(self, text: str) -> Event:
        self._state.stderr_tail = (self._state.stderr_tail + text)[-_TAIL:]
        return Event(type="stderr", text=text)

    def _lines(self, unread: bytearray, fresh: int, final: bool) -> tuple[list[Event], int]:
        state = self._state
        end = len(unread) if final else unread.rfind(b"\n", len(unread) - fresh) + 1
        if not end and (state.skipping or len(unread) > LONGEST_LINE):
            warning = f"A line of the agent's output is over {LONGEST_LINE >> 20} MiB, and is skipped."
            events, state.skipping = [] if state.skipping else [notice(warning)], True
            return events, len(unread)
        lines = bytes(unread[:end]).split(b"\n")[state.skipping :]
        state.skipping = False
        return [event for line in lines if line.strip() for event in self._parse(line)], end

    def _parse(self, line: bytes) -> list[Event]:
        record, reading = _decode(line), self._state.reading
        if not isinstance(record, dict):
            return [self._noise(line.decode(errors="replace") + "\n")]
        try:
            events = checked(map(self._with_edit, self._adapter.parse(record, reading)))
        except Exception as error:
            log.debug("an adapter failed on a record", exc_info=True)
            kind = str(record.get("type"))[:100]
            return [notice(f"A {kind!r} record of {self._adapter.program} was not understood: {error!r}.")]
        reading.counted = reduce(add, (event.usage for event in events if event.usage), reading.counted)
        return events

    def _with_edit(self, event: Event) -> Event:
        if event.type == "tool.call" and (edit := self._adapter.edit_of(event)):
            self._edits.appendleft((event.call_id, edit))
        elif event.type == "tool.result" and not (event.is_error or event.change):
            event.change = next((edit for call_id, edit in self._edits if call_id == event.call_id), None)
        return event


def checked(events: Iterable[Event]) -> list[Event]:
    """The agent's values went in unchecked, and whatever is stored must be readable."""
    return msgspec.convert(msgspec.to_builtins(list(events)), list[Event])


def records_in(lines: Iterable[bytes]) -> Iterator[dict[str, Any]]:
    return (record for record in map(_decode, lines) if isinstance(record, dict))


def _decode(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except (ValueError, RecursionError):
        pass
    # JavaScript cuts strings between the halves of a surrogate pair, which msgspec refuses.
    try:
        mended = json.dumps(json.loads(line.decode(errors="replace")), ensure_ascii=False)
        return msgspec.json.decode(mended.encode(errors="replace"))
    except (ValueError, RecursionError):
        return None
