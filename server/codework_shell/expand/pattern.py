"""Matches shell patterns in polynomial time, in steps short enough to interrupt.

Commands need only `matches`, or `compile_pattern` when they try one pattern on many names.
"""

from __future__ import annotations

import functools
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator

from codework_shell.errors import LimitExceeded
from codework_shell.expand.pattern_syntax import CharacterSet, Group, Piece, Star, parse_pattern
from codework_shell.runtime import tick
from codework_shell.slices import find, find_last
from codework_shell.tuning import cache_size, shortcut_up_to, step

_LONGEST_CACHED = shortcut_up_to(256)
_MAX_SEGMENT_LENGTH = 8192
_MAX_SEGMENT_SPAN = 1 << 18
_MAX_GROUP_SUBJECT = 1 << 20
# Characters that one native search may compare.
_WORK_PER_SEARCH = step(1 << 16)


def matches(pattern: str, text: str, *, extglob: bool = False, ignore_case: bool = False) -> bool:
    """Whether the pattern matches all of the text. `/` and a leading `.` are not special."""
    return compile_pattern(pattern, extglob, ignore_case).matches(text)


def compile_pattern(pattern: str, extglob: bool = False, ignore_case: bool = False) -> Pattern:
    return (_compile_cached if len(pattern) <= _LONGEST_CACHED else _compile)(pattern, extglob, ignore_case)


def _compile(pattern: str, extglob: bool, ignore_case: bool) -> Pattern:
    return _from_pieces(parse_pattern(pattern, extglob), ignore_case)


_compile_cached = functools.lru_cache(cache_size(1024))(_compile)


def _from_pieces(pieces: list[Piece], ignore_case: bool) -> Pattern:
    kind = _GroupPattern if Group in map(type, pieces) else _StarPattern
    return kind(pieces, ignore_case)


class Pattern(ABC):
    def __init__(self, pieces: list[Piece], ignore_case: bool) -> None:
        self.pieces = pieces
        self.ignore_case = ignore_case
        self.literal: str | None = None
        """The only text that matches, if the pattern has no wildcard."""
        if all(isinstance(piece, str) for piece in pieces):
            self.literal = "".join(map(str, pieces))

    @abstractmethod
    def matches(self, text: str) -> bool: ...

    @abstractmethod
    def prefix(self, text: str, longest: bool) -> int:
        """The length of the shortest or longest start of `text` that matches, or -1."""

    @abstractmethod
    def occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        """The leftmost longest matches that do not overlap."""

    def suffix(self, text: str, longest: bool) -> int:
        """The length of the shortest or longest end of `text` that matches, or -1."""
        return self._mirror.prefix(text[::-1], longest)

    @functools.cached_property
    def _mirror(self) -> Pattern:
        return _from_pieces(_mirrored(self.pieces), self.ignore_case)


def _mirrored(pieces: list[Piece]) -> list[Piece]:
    def mirror(piece: Piece) -> Piece:
        tick()
        if isinstance(piece, Group):
            return Group(piece.operator, [_mirrored(choice) for choice in piece.choices])
        return piece[::-1] if isinstance(piece, str) else piece

    return [mirror(piece) for piece in reversed(pieces)]


def _too_long() -> LimitExceeded:
    return LimitExceeded(f"pattern length limit exceeded ({_MAX_SEGMENT_LENGTH} between stars)")


class _Segment:
    """What lies between two stars. It matches a fixed number of characters."""

    def __init__(self, pieces: list[str | CharacterSet], ignore_case: bool) -> None:
        if len(pieces) > _MAX_SEGMENT_LENGTH:
            raise _too_long()
        self.length = sum(len(piece) if isinstance(piece, str) else 1 for piece in pieces)
        self._text = "".join(piece for piece in pieces if isinstance(piece, str))
        self._regex = None
        if len(self._text) < self.length or (ignore_case and self._text):
            if self.length > _MAX_SEGMENT_LENGTH:
                raise _too_long()
            source = "".join(re.escape(p) if isinstance(p, str) else p.expression for p in pieces)
            if len(source) > 2 * _MAX_SEGMENT_LENGTH:
                raise _too_long()
            # Compiling visits each character of each range.
            if sum(piece.span for piece in pieces if isinstance(piece, CharacterSet)) > _MAX_SEGMENT_SPAN:
                raise LimitExceeded(f"pattern size limit exceeded ({_MAX_SEGMENT_SPAN} characters in ranges)")
            self._regex = re.compile(source, re.S | re.I if ignore_case else re.S)

    def is_at(self, text: str, position: int) -> bool:
        if self._regex:
            return self._regex.match(text, position) is not None
        return text.startswith(self._text, position)

    def find(self, text: str, start: int) -> int:
        if not self._regex:
            return find(text, self._text, start)
        window = _WORK_PER_SEARCH // self.length + 1
        while start < len(text):
            if found := self._regex.search(text, start, start + window + self.length):
                return found.start()
            start += window
            tick()
        return -1

    def find_last(self, text: str, start: int) -> int:
        if not self._regex:
            return find_last(text, self._text, start)
        for position in range(len(text) - self.length, start - 1, -1):
            if self._regex.match(text, position):
                return position
            tick()
        return -1


class _StarPattern(Pattern):
    """Each segment but the last is best placed as early as it fits, so nothing is ever tried again."""

    def __init__(self, pieces: list[Piece], ignore_case: bool) -> None:
        super().__init__(pieces, ignore_case)
        runs: list[list[str | CharacterSet]] = [[]]
        for piece in pieces:
            tick()
            if isinstance(piece, str | CharacterSet):
                runs[-1].append(piece)
            else:
                runs.append([])
        segments = []
        for run in runs:
            tick()
            segments.append(_Segment(run, ignore_case))
        self._first, self._middle = segments[0], segments[1:-1]
        self._last = segments[-1] if len(segments) > 1 else None

    def matches(self, text: str) -> bool:
        last = self._last
        if last is None:
            return len(text) == self._first.length and self._first.is_at(text, 0)
        start = len(text) - last.length
        return start >= 0 and last.is_at(text, start) and 0 <= self._before_last(text, 0) <= start

    def prefix(self, text: str, longest: bool) -> int:
        return self._end(text, 0, longest)

    def occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        start = 0
        while (start := self._first.find(text, start)) >= 0 and (end := self._end(text, start, True)) >= 0:
            yield start, end
            if end in (start, len(text)):
                return
            start = end

    def _before_last(self, text: str, start: int) -> int:
        if not self._first.is_at(text, start):
            return -1
        position = start + self._first.length
        for segment in self._middle:
            tick()
            position = segment.find(text, position)
            if position < 0:
                return -1
            position += segment.length
        return position

    def _end(self, text: str, start: int, longest: bool) -> int:
        position, last = self._before_last(text, start), self._last
        if last is None or position < 0:
            return position
        position = last.find_last(text, position) if longest else last.find(text, position)
        return position + last.length if position >= 0 else -1


class _GroupPattern(Pattern):
    """An extended pattern, matched by following every position in the text at once."""

    def matches(self, text: str) -> bool:
        return self.prefix(text, True) == len(text)

    def prefix(self, text: str, longest: bool) -> int:
        ends = _Subject(text, self.ignore_case).after(self.pieces, 1)
        return (ends if longest else ends & -ends).bit_length() - 1

    def occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        subject = _Subject(text, self.ignore_case)
        start = 0
        while start < max(len(text), 1):
            end = subject.after(self.pieces, 1 << start).bit_length() - 1
            if end >= 0:
                yield start, end
            start = max(end, start + 1)


class _Subject:
    """A text being matched. A set of positions in it is an integer with those bits set."""

    def __init__(self, text: str, ignore_case: bool) -> None:
        if len(text) > _MAX_GROUP_SUBJECT:
            raise LimitExceeded(f"extended pattern subject limit exceeded ({_MAX_GROUP_SUBJECT} characters)")
        self._text = text
        self._ignore_case = ignore_case
        self._everywhere = (2 << len(text)) - 1
        self._places: dict[int, tuple[int, int]] = {}
        self._known: dict[tuple[int, int], int] = {}

    def after(self, pieces: list[Piece], starts: int) -> int:
        """Where matches of `pieces` end, if they start at any of `starts`."""
        for piece in pieces:
            tick()
            if not starts:
                break
            if isinstance(piece, Star):
                starts = self._everywhere & -(starts & -starts)
            elif isinstance(piece, Group):
                starts = self._after_group(piece, starts)
            else:
                places, length = self._places.get(id(piece)) or self._locate(piece)
                starts = (starts & places) << length
        return starts

    def _locate(self, piece: str | CharacterSet) -> tuple[int, int]:
        segment = _Segment([piece], self._ignore_case)
        bits = bytearray(len(self._text) // 8 + 1)
        position = -1
        while (position := segment.find(self._text, position + 1)) >= 0:
            tick()
            bits[position >> 3] |= 1 << (position & 7)
        located = self._places[id(piece)] = int.from_bytes(bits, "little"), segment.length
        return located

    def _after_choices(self, group: Group, starts: int) -> int:
        key = id(group), starts
        ends = self._known.get(key)
        if ends is None:
            ends = 0
            for choice in group.choices:
                ends |= self.after(choice, starts)
            if len(self._known) * len(self._text) > 1 << 22:
                self._known.clear()
            self._known[key] = ends
        return ends

    def _after_group(self, group: Group, starts: int) -> int:
        ends = starts if group.operator in "?*" else 0
        if group.operator in "?@":
            return ends | self._after_choices(group, starts)
        while starts:
            tick()
            if group.operator == "!":
                start = starts & -starts
                starts ^= start
                ends |= self._everywhere & -start & ~self._after_choices(group, start)
            else:
                starts = self._after_choices(group, starts) & ~ends
                ends |= starts
        return ends
