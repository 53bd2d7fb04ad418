"""Compiles find's expression to one function."""

import re

from ....dates import NANOS, civil_seconds
from ....errors import LimitExceeded
from ....patterns import Dialect
from ....runtime import tick
from ...context import CommandError, Unsupported
from ...quoting import quote_value
from ...walk import Entry
from ..describe import local_zone
from . import actions, tests
from .search import Predicate, Search

_AND, _OR = ("-a", "-and"), ("-o", "-or")
_BINARY = (*_AND, *_OR, ",")
_NEWER = re.compile(r"-newer([acm])([acmt])")
# These bear on other filesystems, races and warnings, of which there are none here.
_IDLE_OPTIONS = (
    "-xdev",
    "-mount",
    "-noleaf",
    "-ignore_readdir_race",
    "-noignore_readdir_race",
    "-warn",
    "-nowarn",
)
_DIALECTS = {
    **dict.fromkeys(("findutils-default", "emacs"), Dialect.EMACS),
    **dict.fromkeys(("ed", "sed", "grep", "posix-basic", "posix-minimal-basic"), Dialect.BASIC),
    **dict.fromkeys(("egrep", "posix-egrep", "posix-extended"), Dialect.EXTENDED),
    **dict.fromkeys(("awk", "gnu-awk", "posix-awk"), Dialect.AWK),
}


def _always(_: Entry) -> bool:
    return True


def _chain(parts: list[Predicate], stop_at: bool | None) -> Predicate:
    """Evaluates the parts in turn until one gives `stop_at`."""
    if len(parts) == 1:
        return parts[0]

    def evaluate(entry: Entry) -> bool:
        result = True
        for part in parts:
            result = part(entry)
            if result is stop_at:
                break
        return result

    return evaluate


class _Parser:
    def __init__(self, search: Search, words: list[str]) -> None:
        self._search = search
        self._words = words
        """What is left, last word first."""
        self._previous = ""
        self._depth = 0
        self.used: set[str] = set()

    def _peek(self) -> str | None:
        return self._words[-1] if self._words else None

    def _next(self) -> str:
        self._previous = self._words.pop()
        return self._previous

    def whole(self) -> Predicate:
        predicate = self._list() if self._words else _always
        if self._words:
            raise CommandError("you have too many ')'")
        return predicate

    def _list(self) -> Predicate:
        parts = [self._alternatives()]
        while self._peek() == ",":
            self._next()
            parts.append(self._alternatives())
        return _chain(parts, None)

    def _alternatives(self) -> Predicate:
        parts = [self._conjunction()]
        while self._peek() in _OR:
            self._next()
            parts.append(self._conjunction())
        return _chain(parts, True)

    def _conjunction(self) -> Predicate:
        parts = [self._negation()]
        while self._peek() not in (None, ")", ",", *_OR):
            if self._peek() in _AND:
                self._next()
            parts.append(self._negation())
        return _chain([part for part in parts if part is not _always] or [_always], False)

    def _negation(self) -> Predicate:
        negated = False
        while self._peek() in ("!", "-not"):
            self._next()
            negated = not negated
        operand = self._operand()
        return (lambda entry: not operand(entry)) if negated else operand

    def _operand(self) -> Predicate:
        tick()
        word, previous = self._peek(), self._previous
        if word is None and previous == "(":
            raise CommandError(
                "invalid expression; expected to find a ')' but didn't see one. "
                "Perhaps you need an extra predicate after '('"
            )
        if word is None:
            raise CommandError(f"expected an expression after '{previous}'")
        if word == ")" and previous == "(":
            raise CommandError("invalid expression; empty parentheses are not allowed.")
        if word == ")":
            raise CommandError(f"expected an expression between '{previous}' and ')'")
        if word in _BINARY:
            raise CommandError(
                f"invalid expression; you have used a binary operator '{word}' with nothing before it."
            )
        self._next()
        return self._group() if word == "(" else self._primary(word, previous)

    def _group(self) -> Predicate:
        limit = self._search.context.fs.tree.limits.call_depth
        self._depth += 1
        if self._depth > limit:
            raise LimitExceeded(f"nesting depth limit exceeded (callDepth: {limit})")
        inner = self._list()
        if not self._words:
            raise CommandError(
                "invalid expression; I was expecting to find a ')' somewhere but did not see one."
            )
        self._next()
        self._depth -= 1
        return inner

    def _argument(self, name: str) -> str:
        if not self._words:
            raise CommandError(f"missing argument to `{name}'")
        return self._words.pop()

    def _primary(self, name: str, previous: str) -> Predicate:
        search = self._search
        self.used.add(name)
        if name in tests.WITH_ARGUMENT:
            return tests.WITH_ARGUMENT[name](search, name, self._argument(name))
        if name in tests.PLAIN:
            return tests.PLAIN[name](search)
        if newer := _NEWER.fullmatch(name):
            return tests.newer(search, newer[1], newer[2], self._argument(name))
        if name in actions.NAMES:
            return actions.parse_action(search, name, lambda: self._argument(name))
        if self._option(name):
            return _always
        if name.startswith("-"):
            raise Unsupported(f"unknown predicate `{name}'")
        message = f"paths must precede expression: `{name}'"
        if search.context.fs.probe(name):
            message += f"\nfind: possible unquoted pattern after predicate `{previous}'?"
        raise CommandError(message)

    def _option(self, name: str) -> bool:
        search = self._search
        match name:
            case "-maxdepth":
                search.max_depth = self._levels(name)
            case "-mindepth":
                search.min_depth = self._levels(name)
            case "-depth" | "-d":
                search.children_first = True
            case "-follow":
                search.links = "-L"
            case "-files0-from":
                search.roots_file = self._argument(name)
            case "-daystart":
                zone = local_zone(search.context)
                today = zone.moment(search.now // NANOS)
                search.now = (
                    zone.seconds(civil_seconds(today.year, today.month, today.day)) + 86_400
                ) * NANOS
            case "-regextype":
                kind = self._argument(name)
                if kind not in _DIALECTS:
                    valid = ", ".join(map(quote_value, _DIALECTS))
                    raise CommandError(
                        f"Unknown regular expression type {quote_value(kind)}; valid types are {valid}."
                    )
                search.dialect = _DIALECTS[kind]
            case _:
                return name in _IDLE_OPTIONS
        return True

    def _levels(self, name: str) -> int:
        text = self._argument(name)
        if not re.fullmatch("[0-9]{1,18}", text):
            raise CommandError(
                f"Expected a positive decimal integer argument to {name}, but got {quote_value(text)}"
            )
        return int(text)


def parse_expression(search: Search, words: list[str]) -> Predicate:
    """`words` come last first. An expression without an action prints what it is true of."""
    parser = _Parser(search, words)
    predicate = parser.whole()
    if "-delete" in parser.used:
        if "-prune" in parser.used and not search.children_first:
            raise CommandError(
                "The -delete action automatically turns on -depth, but -prune does nothing when -depth is in "
                "effect.  If you want to carry on anyway, just explicitly use the -depth option."
            )
        search.children_first = True
    if parser.used.intersection(actions.NAMES) - {"-prune", "-quit"}:
        return predicate
    return _chain([predicate, actions.parse_action(search, "-print", str)], False)
