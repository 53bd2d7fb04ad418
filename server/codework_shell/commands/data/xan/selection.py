"""Selects columns: `name`, `2`, `-1`, `a:c`, `pre*`, `name[1]`, `"a:b"`, and `!` before all."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codework_shell.runtime import tick

from ...context import CommandError
from .sizes import fit_items

_TERM = re.compile(r'(?:"((?>[^"]|"")*+)"|([^",:\[][^,:\[]*+|))(?:\[([-+]?[0-9]{1,18})\])?')
_POSITION = re.compile(r"[-+]?[0-9]{1,18}")


class _Term(NamedTuple):
    name: str
    quoted: bool
    nth: int | None

    @property
    def is_blank(self) -> bool:
        return self == ("", False, None)

    @property
    def is_wildcard(self) -> bool:
        return "*" in self.name and not self.quoted


def _term(text: str, at: int) -> tuple[_Term, int]:
    match = _TERM.match(text, at)
    assert match is not None
    quoted, plain, nth = match.groups()
    name = plain if quoted is None else quoted.replace('""', '"')
    return _Term(name, quoted is not None, int(nth) if nth else None), match.end()


def split_selection(text: str) -> Iterator[tuple[str, _Term, _Term | None]]:
    """Each selector between commas: its text, its first term, and its last if it is a range."""
    at = 0
    while at < len(text):
        tick()
        start, last = at, None
        first, at = _term(text, at)
        if text.startswith(":", at):
            last, at = _term(text, at + 1)
        if at < len(text) and text[at] != ",":
            problem = {'"': "an unclosed quote", "[": "a malformed [index]"}.get(text[at], f"'{text[at]}'")
            raise CommandError(f"invalid selection '{text}': {problem} at character {at + 1}")
        yield text[start:at], first, last
        at += 1


def _need_names(term: _Term, has_names: bool) -> None:
    if not has_names:
        raise CommandError(f"Cannot use names ('{term.name}') in selection with --no-headers set.")


def _one(term: _Term, headers: list[str], has_names: bool) -> int:
    if term.is_wildcard:
        raise CommandError(f"a range cannot have an unquoted wildcard at an end: '{term.name}'")
    is_name = term.nth is not None or (term.quoted and has_names and term.name in headers)
    if not is_name and _POSITION.fullmatch(term.name):
        position = int(term.name)
        if not -len(headers) <= position < len(headers):
            raise CommandError(f"Column index {position} is out of bounds: there are {len(headers)} columns.")
        return position % len(headers)
    _need_names(term, has_names)
    found = [at for at, name in enumerate(headers) if name == term.name]
    if not found:
        names = ", ".join(repr(name[:40]) for name in headers[:20]) + ", ..." * (len(headers) > 20)
        raise CommandError(
            f"'{term.name}' does not exist as a named header. The headers are: {names or 'none'}"
        )
    if not -len(found) <= (term.nth or 0) < len(found):
        raise CommandError(f"index '{term.nth}' for name '{term.name}' is out of bounds.")
    return found[term.nth or 0]


def _matching(term: _Term, headers: list[str], has_names: bool) -> list[int]:
    if term == ("*", False, None):
        return list(range(len(headers)))
    _need_names(term, has_names)
    prefix, _, suffix = term.name.partition("*")
    if "*" in suffix:
        raise CommandError(f"'{term.name}' contains more than one \"*\" wildcard")
    found = [at for at, name in enumerate(headers) if name.startswith(prefix) and name.endswith(suffix)]
    if term.nth is not None:
        namesakes: dict[str, list[int]] = {}
        for at in found:
            namesakes.setdefault(headers[at], []).append(at)
        found = [group[term.nth] for group in namesakes.values() if -len(group) <= term.nth < len(group)]
    if not found:
        raise CommandError(f"'{term.name}' selected nothing.")
    return found


def select(text: str, headers: list[str], has_names: bool = True) -> list[int]:
    """The positions of the selected columns. An empty selection is all of them."""
    body = text.removeprefix("!")
    columns = [] if body else list(range(len(headers)))
    for _, first, last in split_selection(body):
        if last is not None:
            start = 0 if first.is_blank else _one(first, headers, has_names)
            end = len(headers) - 1 if last.is_blank else _one(last, headers, has_names)
            if headers:
                columns += range(start, end + 1) if start <= end else range(start, end - 1, -1)
        elif first.is_wildcard:
            columns += _matching(first, headers, has_names)
        else:
            columns.append(_one(first, headers, has_names))
        fit_items(len(columns))
    return columns if body == text else sorted(set(range(len(headers))) - set(columns))
