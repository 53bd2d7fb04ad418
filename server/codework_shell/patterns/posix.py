"""Basic and extended regular expressions, with the extensions and the errors of GNU's tools."""

from __future__ import annotations

import re
from dataclasses import dataclass

from codework_shell.formats.escapes import Code, Escapes
from codework_shell.patterns.alphabet import NEWLINE, Alphabet, span
from codework_shell.patterns.options import Dialect, Options
from codework_shell.patterns.parser import Parser
from codework_shell.patterns.tree import (
    EMPTY,
    Assertion,
    Backreference,
    Group,
    Node,
    Place,
    Repeat,
    choice,
    concat,
)
from codework_shell.runtime import tick
from codework_shell.text import decode, encode

_MAX_COUNT = 32767
_UNMATCHED_BRACKET = "Unmatched [, [^, [:, [., or [="
_BAD_RANGE = "Invalid range end"
_PLAIN = re.compile(r"[^][\\(){}|^$.*+?]{1,256}(?![\\{*+?])")
"""Characters that stand for themselves in every dialect, and to which no repeat applies."""
_AWK_ESCAPES = Escapes("abfnrtv", Code.OCTAL | Code.HEX)
_PLACES = {
    "<": Place.WORD_START,
    ">": Place.WORD_END,
    "b": Place.BOUNDARY,
    "B": Place.NOT_BOUNDARY,
    "`": Place.TEXT_START,
    "'": Place.TEXT_END,
}


@dataclass(frozen=True)
class _Syntax:
    # Which of the characters ( ) | { } + ? are operators only after a backslash.
    escaped: str = ""
    intervals: bool = True
    # A repeat with nothing before it, or a malformed interval, is not an error.
    lenient: bool = False
    # [:space:] outside a second pair of brackets is an error.
    confusing_brackets: bool = False


_BASIC = "()|{}+?"
_SYNTAXES = {
    Dialect.BASIC: _Syntax(_BASIC),
    Dialect.EXTENDED: _Syntax(),
    Dialect.GREP_BASIC: _Syntax(_BASIC, lenient=True, confusing_brackets=True),
    Dialect.GREP_EXTENDED: _Syntax(lenient=True, confusing_brackets=True),
    Dialect.SED_BASIC: _Syntax(_BASIC, confusing_brackets=True),
    Dialect.SED_EXTENDED: _Syntax(confusing_brackets=True),
    Dialect.AWK: _Syntax(lenient=True),
    Dialect.EMACS: _Syntax("()|", intervals=False, lenient=True),
}


def _awk_escape(source: str, at: int) -> tuple[int, int] | None:
    value, end = _AWK_ESCAPES.read(source, at - 1)
    return None if value is None else (encode(value)[0], end)


class PosixParser(Parser):
    def __init__(self, options: Options, alphabet: Alphabet) -> None:
        super().__init__(options, alphabet)
        self._syntax = syntax = _SYNTAXES[options.dialect]
        self._spelling = {char: "\\" + char if char in syntax.escaped else char for char in _BASIC + "*"}
        self._extended = not syntax.escaped
        self._awk = options.dialect is Dialect.AWK
        self._open_groups = 0
        self._closed_groups: set[int] = set()

    def _parse(self) -> Node:
        return self._alternatives()

    def _sees(self, operator: str) -> bool:
        return self.source.startswith(self._spelling[operator], self.at)

    def _takes(self, operator: str) -> bool:
        return self.accept(self._spelling[operator])

    def _alternatives(self) -> Node:
        branches = [self._branch()]
        while self._takes("|"):
            branches.append(self._branch())
        return choice(branches)

    def _branch(self) -> Node:
        items: list[Node] = []
        while self.peek() and not self._sees("|") and not (self._open_groups and self._sees(")")):
            tick()
            if plain := _PLAIN.match(self.source, self.at):
                items += [self.literal(ord(char)) for char in plain[0]]
                self.at = plain.end()
                continue
            atom = self._atom(first=not items)
            if isinstance(atom, Assertion) and self.options.dialect is not Dialect.GREP_EXTENDED:
                # A repeat after an anchor has nothing to repeat: the next round deals with it.
                items.append(atom)
                continue
            if isinstance(atom, Assertion) and not items and self.peek() in ("*", "+", "?"):
                self.tree.warnings.append(f"{self.peek()} at start of expression")
            items.append(self._repeats(atom))
        return concat(items)

    def _repeats(self, atom: Node) -> Node:
        stacked = 0
        while bounds := self._bounds():
            stacked += 1
            self.check_depth(stacked * stacked)
            atom = Repeat(atom, *bounds)
        return atom

    def _bounds(self) -> tuple[int, int | None] | None:
        if self._takes("*"):
            return 0, None
        if self._takes("+"):
            return 1, None
        if self._takes("?"):
            return 0, 1
        return self._interval() if self._syntax.intervals and self._sees("{") else None

    def _interval(self) -> tuple[int, int | None] | None:
        start = self.at
        self._takes("{")
        found = self.scan(r"([0-9]{0,9})(,?)([0-9]{0,9})")
        if not found or not self._takes("}"):
            if self._syntax.lenient and self._extended:
                self.at = start
                return None
            closed = self._spelling["}"] in self.source[self.at :]
            raise self.error("Invalid content of \\{\\}" if closed else "Unmatched \\{")
        least = int(found[1] or 0)
        most = (int(found[3]) if found[3] else None) if found[2] else least
        if not found[0] or (most is not None and most < least):
            raise self.error("Invalid content of \\{\\}")
        if max(least, most or 0) > _MAX_COUNT:
            raise self.error("Regular expression too big")
        return least, most

    def _atom(self, first: bool) -> Node:
        if self._takes("("):
            return self._group()
        if self._sees(")") and (self.options.dialect is Dialect.SED_EXTENDED or not self._extended):
            raise self.error("Unmatched ) or \\)")
        if self._stray_repeat():
            return EMPTY
        char = self.advance()
        multiline = self.options.multiline
        if char == "\\":
            return self._escape()
        if char == "[":
            return self._bracket()
        if char == ".":
            return self._all_but(NEWLINE if self.options.dialect is Dialect.EMACS else 0)
        if char == "^" and (self._extended or first):
            return self.assertion(Place.LINE_START if multiline else Place.TEXT_START)
        if char == "$" and (self._extended or not self.peek() or self._sees(")") or self._sees("|")):
            return self.assertion(Place.LINE_END if multiline else Place.TEXT_END)
        return self.literal(ord(char))

    def _stray_repeat(self) -> bool:
        """Deals with a repeat that has nothing before it. False if what comes next is plain text."""
        if not self._syntax.lenient:
            if self._sees("{") or (self._extended and self.peek() in "*+?"):
                raise self.error("Invalid preceding regular expression")
            return False
        operator = self.peek()
        if self.options.dialect is not Dialect.GREP_EXTENDED or not self._bounds():
            return False
        self.tree.warnings.append(f"{'{...}' if operator == '{' else operator} at start of expression")
        return True

    def _all_but(self, mask: int) -> Node:
        stops = self.options.multiline or self.options.stops_at_newline
        return self.chars(self.alphabet.complement(mask | (NEWLINE if stops else 0)))

    def _group(self) -> Node:
        index = self.new_group()
        self._open_groups += 1
        with self.nested():
            body = self._alternatives()
        if not self._takes(")"):
            raise self.error("Unmatched ( or \\(")
        self._open_groups -= 1
        self._closed_groups.add(index)
        return Group(body, index)

    def _coded_character(self) -> int | None:
        r"""After a backslash in awk, a character given by its code. Several may spell one: \xc3\xa9."""
        found = _awk_escape(self.source, self.at) if self._awk else None
        if found is None:
            return None
        codes = [found]
        while found[0] > 127 and len(codes) < 4 and self.source.startswith("\\", found[1]):
            if not (found := _awk_escape(self.source, found[1] + 1)):
                break
            codes.append(found)
        char = decode(bytes(byte for byte, _ in codes))[0]
        self.at = codes[len(encode(char)) - 1][1]
        return ord(char)

    def _escape(self) -> Node:
        if (code := self._coded_character()) is not None:
            return self.literal(code)
        char = self.advance()
        if not char:
            raise self.error("Trailing backslash")
        if char in "123456789":
            index = self.group_base + int(char)
            if index not in self._closed_groups:
                raise self.error("Invalid back reference")
            return Backreference(index, self.ignore_case)
        if char in _PLACES or (self._awk and char == "y"):
            return self.assertion(_PLACES.get(char, Place.BOUNDARY))
        if char in "wWsS":
            mask = self.alphabet.word() if char in "wW" else self.alphabet.space()
            return self.chars(mask if char.islower() else self.alphabet.complement(mask))
        return self.literal(ord(char))

    def _bracket(self) -> Node:
        negated = self.accept("^")
        start, mask = self.at, 0
        if not self.peek():
            raise self.error("Invalid regular expression")
        while self.at == start or not self.accept("]"):
            tick()
            mask |= self._bracket_item()
        if self._syntax.confusing_brackets and re.fullmatch(r":[^-\[]+:\]", self.source[start : self.at]):
            raise self.error("character class syntax is [[:space:]], not [:space:]")
        mask = self.folded(mask)
        return self._all_but(mask) if negated else self.chars(mask)

    def _bracket_item(self) -> int:
        if self.options.dialect is not Dialect.EMACS and self.accept("[:"):
            name = self._until(":]")
            mask = None if name in ("word", "ascii") else self.alphabet.named(name)
            if mask is None:
                raise self.error("Invalid character class name")
        else:
            low = high = self._bracket_character()
            if not self._sees_range():
                return 1 << low
            self.at += 1
            if self.source.startswith("[:", self.at):
                raise self.error(_BAD_RANGE)
            high = self._bracket_character()
            if high < low and self.options.dialect is not Dialect.EMACS:
                raise self.error(_BAD_RANGE)
            mask = span(low, high) if low <= high else 0
        if self._sees_range() and not self._awk:
            raise self.error(_BAD_RANGE)
        return mask

    def _sees_range(self) -> bool:
        return self.peek() == "-" and self.source[self.at + 1 : self.at + 2] not in ("]", "")

    def _bracket_character(self) -> int:
        for mark in ".=":
            if self.accept("[" + mark):
                name = self._until(mark + "]")
                if len(name) != 1:
                    raise self.error("Invalid collation character")
                return ord(name)
        char = self.advance()
        if char == "\\" and self._awk:
            if (code := self._coded_character()) is not None:
                return code
            char = self.advance()
        if not char:
            raise self.error(_UNMATCHED_BRACKET)
        return ord(char)

    def _until(self, closing: str) -> str:
        end = self.source.find(closing, self.at)
        if end < 0:
            raise self.error(_UNMATCHED_BRACKET)
        text, self.at = self.source[self.at : end], end + len(closing)
        return text
