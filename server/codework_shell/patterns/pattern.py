"""A compiled pattern: one interface over bytes and str, whichever engine does the work."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, AnyStr

from codework_shell.errors import LimitExceeded
from codework_shell.patterns.alphabet import ASCII, BYTES, MAX_CODE, UNICODE, Alphabet
from codework_shell.patterns.analysis import can_be_empty, literal_runs
from codework_shell.patterns.engines import Anchoring, Engine, Program
from codework_shell.patterns.match import Match, OffsetMap, SpanMatch, next_character, recode
from codework_shell.patterns.options import PERL_FAMILY, Dialect, Extent, Options
from codework_shell.patterns.parser import Parser
from codework_shell.patterns.perl import PerlParser
from codework_shell.patterns.posix import PosixParser
from codework_shell.patterns.tree import Chars, Place, Tree, choice, concat
from codework_shell.runtime import require
from codework_shell.text import decode, encode
from codework_shell.tuning import FAST_PATHS, cache_size, fast_from, shortcut_up_to

_MAX_SOURCE = 100_000
_INVALID_BYTE = re.compile("[\udc80-\udcff]")
_MAX_GROUPS = 1000
_MAX_CACHED_SOURCE = shortcut_up_to(4096)
_LONGEST_SCAN = 1 << 20
_COLD_USES = fast_from(30) if FAST_PATHS else 0
_COLD_TEXT = 2048
_SPECIAL = {
    Dialect.FIXED: "",
    **dict.fromkeys((Dialect.BASIC, Dialect.GREP_BASIC, Dialect.SED_BASIC), "\\[.*^$"),
    **dict.fromkeys(
        (Dialect.EXTENDED, Dialect.GREP_EXTENDED, Dialect.SED_EXTENDED, Dialect.AWK), "\\[.*^$(){}|+?"
    ),
}


def _plain_string(sources: tuple[str, ...], options: Options) -> str | None:
    """A source that is seen to stand for itself without being parsed."""
    special = _SPECIAL.get(options.dialect) if FAST_PATHS and len(sources) == 1 else None
    if special is None or options.ignore_case or options.extent is not Extent.ANY:
        return None
    source = sources[0]
    plain = 0 < len(source) <= 256 and source.isascii() and set(special + "\n").isdisjoint(source)
    return source if plain else None


def _parse(sources: Sequence[str], options: Options, alphabet: Alphabet) -> Tree:
    if options.dialect is Dialect.FIXED:
        parser = Parser(options, alphabet)
    else:
        parser = (PerlParser if options.dialect in PERL_FAMILY else PosixParser)(options, alphabet)
    root = choice([parser.parse(source) for source in sources] or [Chars(0)])
    if parser.tree.group_count > _MAX_GROUPS:
        raise LimitExceeded(f"regular expression has more than {_MAX_GROUPS} groups")
    if options.extent is not Extent.ANY:
        if options.extent is Extent.WORD:
            start, end = Place.NOT_AFTER_WORD, Place.NOT_BEFORE_WORD
        elif options.extent is Extent.LINE and options.multiline:
            start, end = Place.LINE_START, Place.LINE_END
        else:
            start, end = Place.TEXT_START, Place.TEXT_END
        root = concat([parser.assertion(start), root, parser.assertion(end)])
    parser.tree.root = root
    return parser.tree


class _ByType(dict[type, Any]):
    """A program's pattern of `re` for str and for bytes. Most are used on only one, so each comes late."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def __missing__(self, kind: type) -> Any:
        compiled = self[kind] = self._program.standard_bytes if kind is bytes else self._program.standard
        return compiled


class Pattern:
    """Matches UTF-8 bytes or str. A byte that is not UTF-8 is no character: `.` does not match it.

    Any method may raise `LimitExceeded`. A search from a `position` still sees what lies before it.
    """

    def __init__(self, sources: tuple[str, ...], options: Options) -> None:
        self.sources = sources
        self.options = options
        # A pattern that is not UTF-8 itself can only be meant to match bytes.
        self._bytewise = options.bytewise or any(map(_INVALID_BYTE.search, sources))
        self.group_count = 0
        self.group_names: Mapping[str, int] = {}
        self.warnings: Sequence[str] = ()
        self.can_be_empty = False
        self.literal = _plain_string(sources, options)
        """The whole pattern, if it is only a string."""
        self.is_plain = self.literal is not None
        """Whether it is a string that `bytes.find` will do for: ASCII, with no newline."""
        self.required = encode(self.literal or "")
        """The longest string that every match holds."""
        # Until `_warm_up`, no text is within the limits of `re`.
        self._native_limit = self._deciding_limit = -1
        self._cold_uses = _COLD_USES
        if not self.is_plain:
            self._describe(self.narrow.tree)

    def _describe(self, tree: Tree) -> None:
        self.group_count, self.group_names, self.warnings = tree.group_count, tree.group_names, tree.warnings
        self.can_be_empty = can_be_empty(tree.root)
        runs, is_string = literal_runs(tree.root, 0xFF if self._bytewise else MAX_CODE)
        longest_run = max(runs, key=len, default="")
        self.required = longest_run.encode("latin-1") if self._bytewise else encode(longest_run)
        self.literal = decode(self.required) if is_string else None

    @cached_property
    def narrow(self) -> Program:
        """The program for texts in which each item is a character."""
        sources, alphabet = self.sources, ASCII
        if self._bytewise:
            sources, alphabet = tuple(encode(source).decode("latin-1") for source in sources), BYTES
        return Program(_parse(sources, self.options, alphabet), alphabet, self.options)

    def _warm_up(self, text: str | bytes) -> bool:
        """Makes `re` ready, unless the pattern has done little so far. False if it has.

        RE2 costs more for each search, but a fifth as much to set up, and many patterns are used once.
        """
        if self._cold_uses > 0 and len(text) <= _COLD_TEXT and self.options.dialect not in PERL_FAMILY:
            self._cold_uses -= 1
            return False
        if self._cold_uses >= 0:
            narrow = self.narrow
            limits, self._standard = (narrow.native_limit, narrow.deciding_limit), _ByType(narrow)
            (self._native_limit, self._deciding_limit), self._cold_uses = limits, -1
        return True

    def _engine(self, text: str | bytes, narrow: bool, locating: bool = True) -> Engine:
        if not narrow:
            return self.wide.engine(text, locating)
        cold = None if self._warm_up(text) else self.narrow.linear
        return cold or self.narrow.engine(text, locating)

    @cached_property
    def wide(self) -> Program:
        """The program for the texts that the `narrow` one does not suit."""
        return Program(_parse(self.sources, self.options, UNICODE), UNICODE, self.options)

    def is_narrow(self, text: str | bytes) -> bool:
        """Whether each item of the text is one byte, and one character to this pattern."""
        return text.isascii() or (self._bytewise and isinstance(text, bytes))

    def native(self, text: AnyStr) -> re.Pattern[AnyStr] | None:
        """An equal pattern of the standard `re`, if one is proved right and quick on all of this text.

        It is for `split`, `sub` and `findall` at C speed, and never for `fullmatch`. Its groups have
        no names, and it follows Python's rule on empty matches: see `can_be_empty`.
        """
        standard: Any = None
        if self.is_narrow(text):
            if len(text) <= self._native_limit or (self._warm_up(text) and len(text) <= self._native_limit):
                standard = self._standard[type(text)]
        elif isinstance(text, str) and len(text) <= self.wide.native_limit:
            standard = self.wide.standard
        return standard  # type: ignore[no-any-return]

    def test(self, text: str | bytes) -> bool:
        """Whether there is a match: cheaper than `search`."""
        if self.is_plain and len(text) <= _LONGEST_SCAN:
            return self.required in text if isinstance(text, bytes) else (self.literal or "") in text
        if len(text) <= self._deciding_limit and text.isascii():
            return self._standard[type(text)].search(text) is not None
        narrow = self.is_narrow(text)
        engine = self._engine(text, narrow, locating=False)
        data = text if engine.reads_text == isinstance(text, str) else recode(text, not narrow)
        return engine.first(data, 0, Anchoring.NONE) is not None

    def search(self, text: AnyStr, position: int = 0) -> Match[AnyStr] | None:
        if len(text) <= self._native_limit and text.isascii():
            return self._standard[type(text)].search(text, position)  # type: ignore[no-any-return]
        return self._first(text, position, Anchoring.NONE)

    def match(self, text: AnyStr, position: int = 0) -> Match[AnyStr] | None:
        if standard := self.native(text):
            return standard.match(text, position)
        return self._first(text, position, Anchoring.START)

    @cached_property
    def _whole(self) -> Pattern:
        # Having to reach the end can make a pattern backtrack, so it needs an analysis of its own.
        return Pattern(self.sources, self.options._replace(extent=Extent.TEXT))

    def fullmatch(self, text: AnyStr) -> Match[AnyStr] | None:
        return self._whole.search(text)

    def finditer(self, text: AnyStr, position: int = 0, *, abutting: bool = False) -> Iterator[Match[AnyStr]]:
        """Each match in turn. An empty match where the one before ended counts only if `abutting`,
        as it does for jq but not for sed, awk or rg.
        """
        if not self.can_be_empty and (standard := self.native(text)):
            return standard.finditer(text, position)
        return self._matches(text, position, abutting)

    def overlapping(self, text: AnyStr) -> Iterator[Match[AnyStr]]:
        """The match at each place where one starts. A loop of `search` would scan the text for each."""
        engine, data, _, outward = self._prepare(text, 0)
        narrow = self.is_narrow(text)

        def step(_origin: int, start: int, _end: int) -> int:
            return start + 1 if narrow else next_character(data, start)

        for spans in engine.matches(data, 0, Anchoring.NONE, step):
            yield SpanMatch(text, outward.spans(spans) if outward else spans)

    def _prepare(self, text: str | bytes, position: int) -> tuple[Engine, str | bytes, int, OffsetMap | None]:
        """The engine for a text, the text and position as it wants them, and the way back for offsets."""
        narrow = self.is_narrow(text)
        engine = self._engine(text, narrow)
        position = min(position, len(text))
        if engine.reads_text == isinstance(text, str):
            return engine, text, position, None
        data = recode(text, not narrow)
        if narrow:
            return engine, data, position, None
        return engine, data, OffsetMap(text)(position), OffsetMap(data)

    def _first(self, text: AnyStr, position: int, anchoring: Anchoring) -> Match[AnyStr] | None:
        engine, data, position, outward = self._prepare(text, position)
        spans = engine.first(data, position, anchoring)
        return SpanMatch(text, outward.spans(spans) if outward else spans) if spans else None

    def _matches(self, text: AnyStr, position: int, abutting: bool) -> Iterator[Match[AnyStr]]:
        engine, data, position, outward = self._prepare(text, position)

        narrow = self.is_narrow(text)

        def step(origin: int, start: int, end: int) -> int:
            if end > start and end > origin:
                return end
            return max(end, origin) + 1 if narrow else next_character(data, max(end, origin))

        previous_end = -1
        for spans in engine.matches(data, position, Anchoring.NONE, step):
            start, end = spans[0]
            if abutting or start != end or start != previous_end:
                yield SpanMatch(text, outward.spans(spans) if outward else spans)
            previous_end = end


_cached = lru_cache(cache_size(256))(Pattern)


def compile_any(sources: Sequence[str], options: Options) -> Pattern:
    """One pattern that matches where any of the sources does."""
    size = sum(map(len, sources)) + len(sources)
    if size <= _MAX_CACHED_SOURCE:
        return _cached(tuple(sources), options)
    if size > _MAX_SOURCE:
        raise LimitExceeded(f"regular expression is longer than {_MAX_SOURCE} characters")
    require(size * 128)
    return Pattern(tuple(sources), options)


def compile_pattern(
    source: str | bytes,
    dialect: Dialect,
    *,
    ignore_case: bool = False,
    multiline: bool = False,
    dot_all: bool = False,
    verbose: bool = False,
    longest: bool = False,
) -> Pattern:
    """Compiles a pattern, or finds it in the cache. Raises `PatternError` if it is malformed.

    `dot_all`, `verbose` and `longest` are for the Perl family; POSIX always takes the longest match.
    """
    if isinstance(source, bytes):
        source = decode(source)
    return compile_any((source,), Options(dialect, ignore_case, multiline, dot_all, verbose, longest))
