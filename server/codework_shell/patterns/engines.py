"""The three engines, and the choice between them for one pattern over one alphabet."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from functools import cached_property, lru_cache, partial
from itertools import islice
from time import perf_counter
from typing import Any

import re2
import regex

from codework_shell.errors import LimitExceeded
from codework_shell.limits import MIB
from codework_shell.patterns.alphabet import Alphabet
from codework_shell.patterns.analysis import Analysis, Cost, analyse, may_recurse_forever, unrolled_size
from codework_shell.patterns.options import PERL_FAMILY, Dialect, Options
from codework_shell.patterns.render import Re2Writer, RegexWriter, ReWriter, Unsupported
from codework_shell.patterns.tree import (
    Assertion,
    Backreference,
    Call,
    Concat,
    Exotic,
    Group,
    Keep,
    Node,
    Place,
    Tree,
    sequence,
    walk,
)
from codework_shell.runtime import off_loop, tick
from codework_shell.tuning import step

Spans = Sequence[tuple[int, int]]
# From where a search began and the span that it found, where the next one begins.
Step = Callable[[int, int, int], int]

_MAX_STANDARD_NODES = 400
_MAX_STANDARD_SOURCE = 20_000
# Compiling holds the GIL for about a microsecond a node.
_MAX_RE2_NODES = 60_000
_RE2_MEMORY = 2 << 20
_RE2_MEMORY_PER_NODE = 128
# RE2 takes at worst one step for each byte and node; past this many it runs off the loop.
_RE2_STEPS_ON_LOOP = step(4_000_000, tiny=400)
# Nothing can stop it there, so a very large pattern is not run on a very long line.
_MAX_RE2_STEPS = 10_000_000_000
_MAX_BACKTRACKING_NODES = 100_000
_MAX_BACKTRACKING_SOURCE = 200_000
_MAX_BACKTRACKING_MIB = 8
_BATCH_SECONDS = 0.001
_BACKTRACKING_SECONDS = 2
_TOO_BIG = "regular expression too big"


class Anchoring(Enum):
    """Where a match must lie. The values are the names of the engines' methods."""

    NONE = "search"
    START = "match"


# The wrapper's own methods cost several times as much as the native call beneath them.
_Native = re2._re2.RE2
_RE2_ANYWHERE = _Native.Anchor.UNANCHORED
_RE2_AT_START = _Native.Anchor.ANCHOR_START


class Engine:
    """Finds matches, and gives the span of each group."""

    # Whether it reads str and counts in characters; otherwise it reads UTF-8 bytes.
    reads_text = True
    # The index of the empty group that stands for \K.
    marker: int | None = None

    def _find(self, data: Any, position: int, anchoring: Anchoring) -> list[tuple[int, int]] | None:
        raise NotImplementedError

    def _admit(self, size: int) -> bool:
        """Whether a search of so much text may run on the loop."""
        return True

    def _search_from(
        self, data: Any, position: int, anchoring: Anchoring, step: Step, found: list[Spans]
    ) -> int:
        """Adds matches to `found` for about one slice of time, and returns where to go on from."""
        deadline = perf_counter() + _BATCH_SECONDS
        while position <= len(data) and (spans := self._find(data, position, anchoring)):
            if self.marker is not None:
                spans[0] = spans.pop(self.marker)[0], spans[0][1]
            found.append(spans)
            position = step(position, *spans[0])
            if perf_counter() > deadline:
                return position
        return len(data) + 1

    def matches(self, data: Any, position: int, anchoring: Anchoring, step: Step) -> Iterator[Spans]:
        """Each match in turn. They are found in batches, as a trip off the loop costs more than a search."""
        while position <= len(data):
            found: list[Spans] = []
            if self._admit(len(data) - position):
                position = self._search_from(data, position, anchoring, step, found)
                tick()
            else:
                position = off_loop(partial(self._search_from, data, position, anchoring, step, found))
            yield from found

    def first(self, data: Any, position: int, anchoring: Anchoring) -> Spans | None:
        if self.marker is None and self._admit(len(data) - position):
            return self._find(data, position, anchoring)
        return next(self.matches(data, position, anchoring, lambda *_: len(data) + 1), None)


class _Standard(Engine):
    def __init__(self, compiled: re.Pattern[str], marker: int | None) -> None:
        self._compiled = compiled
        self.marker = marker

    def _find(self, data: str, position: int, anchoring: Anchoring) -> list[tuple[int, int]] | None:
        found = getattr(self._compiled, anchoring.value)(data, position)
        return list(found.regs) if found else None


@lru_cache(maxsize=64)
def _compile_re2(source: bytes, nodes: int, wide: bool, longest: bool, captures: bool) -> Any:
    """Only this cache keeps compiled patterns, because each may grow to megabytes as it is used."""
    options = re2.Options()
    options.longest_match = longest
    options.never_capture = not captures
    options.encoding = re2.Options.Encoding.UTF8 if wide else re2.Options.Encoding.LATIN1
    options.log_errors = False
    options.max_mem = _RE2_MEMORY + _RE2_MEMORY_PER_NODE * nodes
    return _Native(source, options)


class _Linear(Engine):
    reads_text = False

    def __init__(self, compiled: Callable[[], Any], size: int, marker: int | None) -> None:
        self._compiled = compiled
        self._longest_on_loop = _RE2_STEPS_ON_LOOP // size
        self._longest = max(MIB, _MAX_RE2_STEPS // size)
        self.marker = marker

    def _admit(self, size: int) -> bool:
        if size > self._longest:
            raise LimitExceeded(
                f"a regular expression of this size is limited to {self._longest} bytes of text"
            )
        return size <= self._longest_on_loop

    def _find(self, data: bytes, position: int, anchoring: Anchoring) -> list[tuple[int, int]] | None:
        anchor = _RE2_ANYWHERE if anchoring is Anchoring.NONE else _RE2_AT_START
        spans: list[tuple[int, int]] = self._compiled().Match(anchor, data, position, len(data))
        return spans if spans[0][0] >= 0 else None


class _Backtracking(Engine):
    def __init__(self, source: str, wide: bool, longest: bool) -> None:
        if len(source) > _MAX_BACKTRACKING_SOURCE:
            raise LimitExceeded(_TOO_BIG)
        flags = (regex.POSIX if longest else 0) | (0 if wide else regex.ASCII)
        self._compiled = off_loop(partial(regex.compile, source, flags, cache_pattern=False))

    def _admit(self, size: int) -> bool:
        if size > _MAX_BACKTRACKING_MIB << 20:
            raise LimitExceeded(
                f"regular expression backtracking is limited to {_MAX_BACKTRACKING_MIB} MiB of text"
            )
        return False

    def _find(self, data: str, position: int, anchoring: Anchoring) -> list[tuple[int, int]] | None:
        method = getattr(self._compiled, anchoring.value)
        try:
            found = method(data, position, concurrent=True, timeout=_BACKTRACKING_SECONDS)
        except (TimeoutError, MemoryError):
            raise LimitExceeded(
                f"regular expression exceeded the backtracking limit of {_BACKTRACKING_SECONDS} seconds"
            ) from None
        return list(found.regs) if found else None


class Program:
    """A pattern over one alphabet. Each engine is compiled when it is first needed."""

    def __init__(self, tree: Tree, alphabet: Alphabet, options: Options) -> None:
        self.tree = tree
        self._alphabet = alphabet
        self._options = options
        self._longest = options.longest or options.dialect not in PERL_FAMILY
        self._root, self._marker = _mark_keep(tree.root)

    def _write(self, writer: Callable[[Alphabet, bool], Re2Writer | ReWriter], root: Node) -> str:
        return writer(self._alphabet, self._options.dialect is not Dialect.PERL).write(root)

    @cached_property
    def analysis(self) -> Analysis:
        if next(islice(walk(self._root), _MAX_STANDARD_NODES, None), None):
            return Analysis(Cost(float("inf"), 1), first_is_longest=False)
        return analyse(self._root, self._alphabet.everything, self._options.by_line)

    @cached_property
    def standard(self) -> re.Pattern[str] | None:
        """The pattern for `re`. It is safe only on text within `deciding_limit`."""
        if self.analysis.cost.longest_text() < 0:
            return None
        try:
            source = self._write(ReWriter, self._root)
            flags = 0 if self._alphabet.wide else re.ASCII
            return re.compile(source, flags) if len(source) <= _MAX_STANDARD_SOURCE else None
        except (Unsupported, re.error):
            return None

    @cached_property
    def standard_bytes(self) -> re.Pattern[bytes] | None:
        return re.compile(self.standard.pattern.encode()) if self.standard else None

    @cached_property
    def deciding_limit(self) -> int:
        """The longest text of which `re` may say whether it matches."""
        return self.analysis.cost.longest_text() if self.standard else -1

    @cached_property
    def _locating_limit(self) -> int:
        return self.deciding_limit if self.analysis.first_is_longest or not self._longest else -1

    @property
    def native_limit(self) -> int:
        """The longest text on which the match objects of `re` are right as they are."""
        return self._locating_limit if self._marker is None else -1

    @cached_property
    def _standard(self) -> Engine | None:
        return _Standard(self.standard, self._marker) if self.standard else None

    def _compile_linear(self, locating: bool) -> Engine | None:
        nodes = unrolled_size(self._root, self._alphabet.everything)
        if nodes > _MAX_RE2_NODES:
            return None
        try:
            source = self._write(Re2Writer, self._root).encode()
        except Unsupported:
            return None
        compiled = partial(
            _compile_re2, source, nodes, self._alphabet.wide, locating and self._longest, locating
        )
        if not compiled().ok():
            return None
        return _Linear(compiled, unrolled_size(self._root), self._marker if locating else None)

    @cached_property
    def linear(self) -> Engine | None:
        return self._compile_linear(locating=True)

    @cached_property
    def linear_decider(self) -> Engine | None:
        """RE2, set only to find some match, which is quicker."""
        return self._compile_linear(locating=False)

    @cached_property
    def _backtracking(self) -> Engine:
        if unrolled_size(self.tree.root) > _MAX_BACKTRACKING_NODES:
            raise LimitExceeded(_TOO_BIG)
        if may_recurse_forever(self.tree.root):
            raise LimitExceeded(
                "regular expression could exceed the recursion limit without matching anything"
            )
        longest = self._longest and not self.analysis.first_is_longest
        return _Backtracking(self._write(RegexWriter, self.tree.root), self._alphabet.wide, longest)

    @cached_property
    def _minds_final_newline(self) -> bool:
        return Assertion(Place.LAST_LINE_END) in walk(self._root)

    def engine(self, text: str | bytes, locating: bool = True) -> Engine:
        """The best engine for a text. Unless `locating`, it need only say whether there is a match."""
        if len(text) <= (self._locating_limit if locating else self.deciding_limit) and self._standard:
            return self._standard
        linear = self.linear if locating else self.linear_decider
        if linear and not (self._minds_final_newline and text[-1:] in ("\n", b"\n")):
            return linear
        return self._backtracking


def _mark_keep(root: Node) -> tuple[Node, int | None]:
    r"""Turns a lone \K at the top level into an empty group, and gives that group's index."""
    items = sequence(root)
    if Keep() not in items:
        return root, None
    nodes = list(walk(root))
    index = items.index(Keep())
    # A new group would renumber those that backreferences name.
    if nodes.count(Keep()) > 1 or any(isinstance(node, Backreference | Call | Exotic) for node in nodes):
        return root, None
    marker = 1 + sum(isinstance(node, Group) for node in walk(Concat(items[:index])))
    return Concat((*items[:index], Group(Concat(()), marker), *items[index + 1 :])), marker
