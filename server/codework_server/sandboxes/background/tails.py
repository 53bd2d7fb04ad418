"""The ends of streams, in the daemon's memory, with one bound for all of them together."""

from __future__ import annotations

from ..interface import Stretch

TOTAL_BYTES = 128 * 1024 * 1024


class Tail:
    __slots__ = ("kept", "most", "total")

    def __init__(self, most: int) -> None:
        self.kept, self.most, self.total = bytearray(), most, 0

    def read(self, offset: int, length: int) -> Stretch:
        first = self.total - len(self.kept)
        start = max(offset, first)
        return Stretch(start, bytes(self.kept[start - first : start - first + length]), self.total)


class Tails:
    """Past the bound the longest is halved, so that a noisy process costs a quiet one nothing."""

    def __init__(self, total_bytes: int = TOTAL_BYTES) -> None:
        self._tails: set[Tail] = set()
        self._room = total_bytes

    def add(self, tail: Tail, data: bytes) -> None:
        self._tails.add(tail)
        tail.kept += data
        tail.total += len(data)
        self._room -= len(data)
        self._shorten(tail, tail.most)
        while self._room < 0:
            longest = max(self._tails, key=lambda each: len(each.kept))
            self._shorten(longest, len(longest.kept) // 2)

    def remove(self, tail: Tail) -> None:
        self._shorten(tail, 0)
        self._tails.discard(tail)

    def _shorten(self, tail: Tail, length: int) -> None:
        if (excess := len(tail.kept) - length) > 0:
            del tail.kept[:excess]
            self._room += excess
