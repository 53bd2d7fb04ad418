"""Cuts a stream into records, many at a time."""

from __future__ import annotations

import codecs
from collections.abc import Callable, Iterator
from operator import length_hint

from codework_shell.runtime import tick
from codework_shell.streams import CHUNK, Stream
from codework_shell.tuning import FAST_PATHS, step

from .fields import cut
from .settings import Settings
from .values import reserve

BATCH = step(256, tiny=2)
"""How many records the compiled rules may take without a tick."""

_ODD_SPACES = "\r\v\f\x1c\x1d\x1e\x1f"


class RecordReader:
    """The rules loop over `batch`, and `getline` takes from the same iterator."""

    def __init__(self, stream: Stream, settings: Settings, before_waiting: Callable[[], None]) -> None:
        self.stream = stream
        self.batch: Iterator[str] = iter(())
        self.records: list[str] = []
        """What `batch` iterates over."""
        self.plain = False
        """Whether `str.split` splits these records as awk does, and quickly."""
        self._settings = settings
        self._before_waiting = before_waiting
        self._decode = codecs.getincrementaldecoder(settings.encoding)("surrogateescape").decode
        self._found: list[str] = []
        self._ends: list[str] = []
        self._batched = 0
        self._earlier = 0
        self._rest = ""
        self._uncut = False
        self._at_end = False

    def _taken(self) -> int:
        return self._batched - length_hint(self.batch)

    @property
    def count(self) -> int:
        return self._earlier + self._taken()

    @property
    def terminator(self) -> str:
        """What ended the last record taken."""
        return self._ends[self._taken() - 1] if self._taken() else ""

    def read(self) -> str | None:
        record = next(self.batch, None)
        return next(self.batch) if record is None and self.refill() else record

    def refill(self) -> bool:
        """Makes sure that `batch` holds a record, unless the input has ended."""
        if length_hint(self.batch):
            return True
        tick()
        if self._batched == len(self._found) and not self._find_more():
            return False
        self.records = self._found[self._batched : self._batched + BATCH]
        self._batched += len(self.records)
        self.batch = iter(self.records)
        return True

    def reconsider(self) -> None:
        """Gives back the records not yet taken, as the separator has changed."""
        taken = self._batched = self._taken()
        self._rest = "".join(map(str.__add__, self._found[taken:], self._ends[taken:])) + self._rest
        self._uncut = True
        del self._found[taken:]
        self.records.clear()

    def _find_more(self) -> bool:
        while self._rest or not self._at_end:
            text = self._rest if self._uncut or self._at_end else self._read_more()
            self._uncut = False
            if not text:
                continue
            found, ends, self._rest = self._cut(text)
            if found:
                self._earlier += self._batched
                self._found, self._ends, self._batched = found, ends, 0
                small = FAST_PATHS and len(text) < 2 * CHUNK and text.isascii()
                self.plain = small and not any(map(text.__contains__, _ODD_SPACES))
                return True
        return False

    def _read_more(self) -> str:
        """Reads until a separator may have come. Text is searched anew only when it has doubled."""
        separator = self._settings.RS
        parts, size = [self._rest], len(self._rest)
        while True:
            if not self.stream.ready():
                self._before_waiting()
            data = self.stream.read()
            self._at_end = not data
            parts.append(self._decode(data, self._at_end))
            size += len(data)
            reserve(size)
            if len(separator) == 1:
                enough = separator in parts[-1]
            else:
                enough = size < CHUNK or size >= 2 * len(self._rest)
            if enough or self._at_end:
                return "".join(parts)

    def _cut(self, text: str) -> tuple[list[str], list[str], str]:
        """Whole records, what ended each, and the rest of the text."""
        separator = self._settings.RS
        if len(separator) == 1:
            found = text.split(separator)
            ends = [separator] * (len(found) - 1)
        else:
            text = text if separator else text.lstrip("\n")
            found, ends = cut(text, self._settings.pattern(separator or "\n\n+"))
            if ends and not self._at_end and (not found[-1] or self.stream.ready()):
                found[-2:] = [found[-2] + ends.pop() + found[-1]]  # More text could lengthen that match.
        rest = found.pop() if found else ""
        if rest and self._at_end:
            found.append(rest if separator else rest.rstrip("\n"))
            ends.append(rest[len(found[-1]) :])
            rest = ""
        return found, ends, rest
