"""The log file of each run. Long text is stored only there, and its event holds an `Excerpt` of it."""

from __future__ import annotations

import os
import zlib
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from codework_protocol.events import Event

_SHORTEST = 256
"""Shorter text stays in its event, where it takes little more room than an excerpt would."""
_INDENTED_LINE = "\n  "
MISSING = "[This part of the output is gone: the run's log file was changed or deleted.]"


class Excerpt(Struct, array_like=True):
    """The bytes of the log that come before what is left of an event's text."""

    file_name: str
    offset: int
    length: int
    crc32: int
    indented: bool
    """The log shows it with two spaces before each line, as it shows a tool's result."""


def take_excerpt(event: Event, shown: bytes, file_name: str, offset: int) -> tuple[Event, Excerpt | None]:
    """Takes out of an event the text that the log has anyway, in the bytes `shown` at `offset`."""
    text = event.text or ""
    body, indented = text.rstrip("\n"), event.type == "tool.result"
    if len(body) >= _SHORTEST:
        data = (body.replace("\n", _INDENTED_LINE) if indented else body).encode()
        if (start := shown.find(data)) >= 0:
            excerpt = Excerpt(file_name, offset + start, len(data), zlib.crc32(data), indented)
            return replace(event, text=text[len(body) :]), excerpt
    return event, None


def run_folder(home: Path, run_id: str) -> Path:
    return home / "runs" / run_id


def put_back_excerpts(folder: Path, stored: Sequence[tuple[Event, Excerpt]]) -> None:
    """Gives each event its whole text again. Blocks."""
    for event, excerpt in stored:
        event.text = _read(folder, excerpt) + (event.text or "")


def _read(folder: Path, excerpt: Excerpt) -> str:
    try:
        with (folder / excerpt.file_name).open("rb") as file:
            data = os.pread(file.fileno(), excerpt.length, excerpt.offset)
    except FileNotFoundError:
        return MISSING
    if zlib.crc32(data) != excerpt.crc32:
        return MISSING
    return data.decode().replace(_INDENTED_LINE, "\n") if excerpt.indented else data.decode()
