"""Makes one matcher of grep's patterns and the options that bear on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, compress

from ....patterns import Dialect, Extent, LineMatcher, Options, Pattern, PatternError, compile_any
from ....patterns.match import next_character
from ....runtime import charge, tick
from ....text import encode
from ....tuning import cache_size, fast_from, shortcut_up_to, step
from ...context import CommandError, Context
from ...options import Arguments
from ..inputs import read_names
from ..line_search import Finder, record_finder

_DIALECTS = {
    "basic-regexp": Dialect.GREP_BASIC,
    "extended-regexp": Dialect.GREP_EXTENDED,
    "fixed-strings": Dialect.FIXED,
    "perl-regexp": Dialect.PERL,
}
# From this many plain strings that must be whole lines, a set is quicker than any engine.
_MANY_STRINGS = fast_from(16, least=1)
_MANY_BYTES = fast_from(1024)
_LONGEST_CACHED = shortcut_up_to(500)
_WHOLE_STRINGS = Options(Dialect.FIXED, extent=Extent.LINE, by_line=True)
# A long list of patterns is compiled in groups of this many characters, each in one short step.
_GROUP_SIZE = step(16_000)
_BYTES_PER_CHARACTER = 64


def read_lines(context: Context, operand: str) -> list[str]:
    """The lines of a file of patterns."""
    try:
        return read_names(context, operand)
    except OSError as error:
        raise CommandError(f"{operand}: {error.strerror}") from None


def _read_patterns(context: Context, arguments: Arguments) -> dict[str, str]:
    """Each pattern, and where it came from as an error would put it."""
    origins: dict[str, str] = {}
    for key, value in arguments.given:
        if key == "regexp":
            origins.update(dict.fromkeys(value.split("\n"), ""))
        elif key == "file":
            for number, line in enumerate(read_lines(context, value), 1):
                tick()
                origins.setdefault(line, f"{value}:{number}: ")
    return origins


def _groups(sources: Iterable[str]) -> list[list[str]]:
    groups: list[list[str]] = [[]]
    size = 0
    for source in sources:
        tick()
        charge(len(source) * _BYTES_PER_CHARACTER)
        if size > _GROUP_SIZE:
            groups.append([])
            size = 0
        groups[-1].append(source)
        size += len(source) + 1
    return groups


def find_matcher(context: Context, arguments: Arguments, bytewise: bool) -> Matcher:
    """A loop runs the same `grep` on file after file, so one with short patterns is kept."""
    given = tuple(arguments.given)
    if "file" in arguments or sum([len(value) + 1 for _, value in given]) > _LONGEST_CACHED:
        matcher = Matcher(arguments, _read_patterns(context, arguments), bytewise)
    else:
        matcher = _cached_matcher(given, bytewise)
    for warning in matcher.warnings:
        context.warn(f"warning: {warning}")
    return matcher


@lru_cache(cache_size(64))
def _cached_matcher(given: tuple[tuple[str, str], ...], bytewise: bool) -> Matcher:
    arguments = Arguments(list(given), [])
    return Matcher(arguments, dict.fromkeys("\n".join(arguments.all("regexp")).split("\n"), ""), bytewise)


class Matcher:
    def __init__(self, arguments: Arguments, origins: dict[str, str], bytewise: bool) -> None:
        end = b"\0" if "null-data" in arguments else b"\n"
        dialects = {_DIALECTS[key] for key in arguments if key in _DIALECTS} or {Dialect.GREP_BASIC}
        if len(dialects) > 1:
            raise CommandError("conflicting matchers specified")
        if Dialect.PERL in dialects and len(origins) > 1:
            raise CommandError("the -P option only supports a single pattern")
        extent = Extent.WORD if "word-regexp" in arguments else Extent.ANY
        self.is_empty = not origins
        self.warnings: list[str] = []
        self._origins = origins
        self._options = options = Options(
            dialects.pop(),
            ignore_case=arguments.last_of("ignore-case", "no-ignore-case") == "ignore-case",
            extent=Extent.LINE if "line-regexp" in arguments else extent,
            by_line=end == b"\n",
            bytewise=bytewise,
        )
        self.required = b""
        """Every match holds these bytes."""
        self.find: Finder
        if len(origins) >= _MANY_STRINGS and options == _WHOLE_STRINGS._replace(bytewise=bytewise):
            self._strings = set(map(encode, origins))
            self.find = self._find_strings
            return
        self._patterns = [
            self._compile(group) for group in (_groups(origins) if len(origins) > 1 else [[*origins]])
        ]
        self._finders = [
            LineMatcher(part).ends if options.by_line else record_finder(part, end) for part in self._patterns
        ]
        self.find = self._find_any
        if len(self._patterns) == 1:
            self.find, self.required = self._finders[0], self._patterns[0].required

    def _compile(self, sources: list[str]) -> Pattern:
        try:
            pattern = compile_any(sources, self._options)
        except PatternError as error:
            raise CommandError(self._origins.get(error.source, "") + error.message) from None
        self.warnings += pattern.warnings
        return pattern

    def matches(self, line: bytes) -> Iterator[tuple[int, int]]:
        """The spans of the matches in a line that is known to match."""
        if self.find == self._find_strings:
            yield 0, len(line)
        elif len(self._patterns) == 1:
            yield from (found.span() for found in self._patterns[0].finditer(line))
        else:
            end = 0
            while end < len(line):
                tick()
                spans = [found.span() for part in self._patterns if (found := part.search(line, end))]
                if not spans:
                    return
                start, stop = min(spans, key=lambda span: (span[0], -span[1]))
                yield start, stop
                end = max(stop, next_character(line, start))

    def all_matches(self, lines: bytes) -> list[bytes] | None:
        """The text of every match in many lines. None if they must be taken one by one."""
        if len(lines) < _MANY_BYTES or self.find == self._find_strings or len(self._patterns) > 1:
            return None
        return LineMatcher(self._patterns[0]).matches(lines) if self._options.by_line else None

    def _find_any(self, block: bytes) -> list[int]:
        return sorted({end for find in self._finders for end in find(block)})

    def _find_strings(self, block: bytes) -> list[int]:
        lines = block.split(b"\n")[:-1]
        ends = accumulate([len(line) + 1 for line in lines])
        return list(compress(ends, map(self._strings.__contains__, lines)))
