"""The ways in which `search` and a fuzzy `join` match cells against a list of patterns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from codework_shell.patterns import Dialect, Match, Options, Pattern, PatternError, compile_any
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps

from ...context import CommandError
from .language.functions.texts import expand_references, matches, splice
from .language.functions.web import Stem, stems
from .sizes import fit_items


class Hit(NamedTuple):
    start: int
    pattern: int
    end: int
    match: Match[str] | None = None


class Matcher(ABC):
    @abstractmethod
    def hits(self, cell: str, overlapping: bool = False) -> list[Hit]: ...

    def test(self, cell: str) -> bool:
        return bool(self.hits(cell))

    def replace(self, cell: str, replacements: list[str]) -> str:
        edits = ((hit.start, hit.end, self._fill(hit, replacements[hit.pattern])) for hit in self.hits(cell))
        return splice(cell, edits)

    def _fill(self, hit: Hit, replacement: str) -> str:
        return replacement


class Inside(Matcher):
    """Substrings or regular expressions, anywhere in a cell."""

    def __init__(self, sources: list[str], is_regex: bool, ignore_case: bool, verbose: bool = False) -> None:
        dialect = Dialect.RUST if is_regex else Dialect.FIXED
        self._sources, self._is_regex = sources, is_regex
        self._literal = sources[0] if len(sources) == 1 and not is_regex and not ignore_case else None
        self._options = Options(dialect, ignore_case=ignore_case, verbose=verbose and is_regex)
        try:
            self._any = compile_any(sources, self._options) if sources else None
        except PatternError as error:
            raise CommandError(error.message) from None

    @cached_property
    def _patterns(self) -> list[Pattern]:
        return [compile_any([source], self._options) for source in self._sources]

    def test(self, cell: str) -> bool:
        if self._literal is not None:
            return self._literal in cell
        tick()
        return self._any is not None and self._any.test(cell)

    def hits(self, cell: str, overlapping: bool = False) -> list[Hit]:
        found: list[Hit] = []
        for number, pattern in enumerate(self._patterns if self.test(cell) else ()):
            tick()
            for match in pattern.overlapping(cell) if overlapping else matches(pattern, cell):
                found.append(Hit(match.span(0)[0], number, match.span(0)[1], match))
                fit_items(len(found))
        if overlapping or len(self._sources) == 1:
            return found
        apart: list[Hit] = []
        for hit in sort_in_steps(found):
            if not apart or hit.start >= apart[-1].end:
                apart.append(hit)
        return apart

    def _fill(self, hit: Hit, replacement: str) -> str:
        if self._is_regex and hit.match:
            return expand_references(replacement, self._patterns[hit.pattern], hit.match)
        return replacement


class Whole(Matcher):
    """Patterns that match a whole cell or not at all."""

    def __init__(self, sources: list[str], ignore_case: bool) -> None:
        self._ignore_case = ignore_case
        self._sources = [source.lower() for source in sources] if ignore_case else sources

    @abstractmethod
    def _matching(self, cell: str) -> list[int]: ...

    def hits(self, cell: str, overlapping: bool = False) -> list[Hit]:
        found = self._matching(cell.lower() if self._ignore_case else cell)
        return [Hit(0, number, len(cell)) for number in (found if overlapping else found[:1])]


class Exact(Whole):
    @cached_property
    def _numbers(self) -> dict[str, list[int]]:
        return {source: [number] for number, source in enumerate(self._sources)}

    def _matching(self, cell: str) -> list[int]:
        return self._numbers.get(cell, [])


class UrlPrefix(Whole):
    """The longest prefix comes first. The scheme and a leading `www` do not count."""

    @staticmethod
    def _key(url: str) -> tuple[Stem, ...]:
        return tuple(stem for stem in stems(url)[:256] if stem.kind != "s" and stem != ("h", "www"))

    @cached_property
    def _numbers(self) -> dict[tuple[Stem, ...], list[int]]:
        numbers: dict[tuple[Stem, ...], list[int]] = {}
        for number, source in enumerate(self._sources):
            tick()
            if not (key := self._key(source)):
                raise CommandError(f"'{source}' is not a URL")
            numbers.setdefault(key, []).append(number)
        return numbers

    def _by_length(self, cell: str) -> Iterator[list[int]]:
        key = self._key(cell)
        return filter(None, (self._numbers.get(key[:size]) for size in range(len(key), 0, -1)))

    def _matching(self, cell: str) -> list[int]:
        return [number for numbers in self._by_length(cell) for number in numbers]

    def longest(self, cell: str) -> list[int]:
        return next(self._by_length(cell), [])


class Similar(Whole):
    """Within an edit distance, in which swapping two neighbours may count as one edit."""

    def __init__(self, sources: list[str], ignore_case: bool, distance: int, swaps: bool) -> None:
        super().__init__(sources, ignore_case)
        self._distance, self._swaps = distance, swaps

    def _matching(self, cell: str) -> list[int]:
        return [
            number
            for number, source in enumerate(self._sources)
            if self._is_near(cell, source, self._distance)
        ]

    def _is_near(self, left: str, right: str, edits: int) -> bool:
        tick()
        if abs(len(left) - len(right)) > edits or not edits:
            return left == right
        at = 0
        while at < len(left) and at < len(right) and left[at] == right[at]:
            tick()
            at += 1
        if at in (len(left), len(right)):
            return True
        skips = [(1, 1), (1, 0), (0, 1)]
        if self._swaps and left[at : at + 2] == right[at : at + 2][::-1]:
            skips.append((2, 2))
        return any(self._is_near(left[at + one :], right[at + other :], edits - 1) for one, other in skips)
