"""The Perl family of dialects: PCRE2, Oniguruma and Rust's regex crate."""

from __future__ import annotations

import re

from codework_shell.patterns.alphabet import NEWLINE
from codework_shell.patterns.options import Dialect
from codework_shell.patterns.perl_faults import Fault
from codework_shell.patterns.perl_sets import VERTICAL, SetParser
from codework_shell.patterns.tree import (
    Assertion,
    Atomic,
    Backreference,
    Call,
    Choice,
    Exotic,
    Group,
    Keep,
    Look,
    Node,
    Place,
    Repeat,
    choice,
    concat,
)
from codework_shell.runtime import tick

_MAX_COUNT = 65535
_NAME = r"[^\W\d]\w{0,127}"
_REFERENCE = rf"({_NAME}|[+-]?[0-9]{{1,5}})"
_PLACES = {
    "A": Place.TEXT_START,
    "z": Place.TEXT_END,
    "Z": Place.LAST_LINE_END,
    "b": Place.BOUNDARY,
    "B": Place.NOT_BOUNDARY,
}
_RUST_PLACES = {
    "b{start}": Place.WORD_START,
    "b{end}": Place.WORD_END,
    "b{start-half}": Place.NOT_AFTER_WORD,
    "b{end-half}": Place.NOT_BEFORE_WORD,
    "<": Place.WORD_START,
    ">": Place.WORD_END,
}
_NO_LOOKAROUND = "look-around, including look-ahead and look-behind, is not supported"


class PerlParser(SetParser):
    _highest_reference = 0

    def _parse(self) -> Node:
        options = self.options
        unicode = bool(self.scan(r"(\(\*(UCP|UTF8?)\))*\(\*UCP\)")) or options.dialect is not Dialect.PERL
        self.scan(r"\(\*UTF8?\)")
        wanted = options.ignore_case, options.multiline, options.dot_all, options.verbose, unicode
        self._set_flags("".join(flag for flag, on in zip("imsxu", wanted, strict=True) if on))
        root = choice(self._branches())
        if self.peek():
            raise self._fail(Fault.UNOPENED_GROUP)
        if self._highest_reference > self.tree.group_count:
            raise self._fail(Fault.BAD_REFERENCE)
        return root

    def _branches(self, renumber: bool = False) -> list[Node]:
        """With `renumber`, each branch numbers its groups from the same start."""
        tree, first = self.tree, self.tree.group_count
        branches = [self._branch()]
        while self.accept("|"):
            highest = tree.group_count
            tree.group_count = first if renumber else highest
            branches.append(self._branch())
            tree.group_count = max(tree.group_count, highest)
        return branches

    def _skip_blanks(self) -> None:
        if "x" in self._flags:
            self.scan(r"(?>\s+|#[^\n]*)*+")

    def _branch(self) -> Node:
        items: list[Node] = []
        while True:
            tick()
            self._skip_blanks()
            if self.peek() in ("", "|", ")"):
                return concat(items)
            if not self._rust and (quoted := self.scan(r"(?s)\\Q(.*?)(?:\\E|\Z)|\\E()")):
                items.extend(self.literal(ord(char)) for char in quoted[1] or "")
                if items:
                    items.append(self._repeats(items.pop()))
            elif atom := self._atom():
                # PCRE2 lets no anchor be repeated: the next round refuses that.
                fixed = self._pcre and isinstance(atom, Assertion | Keep) and self.source[self.at - 1] != ")"
                items.append(atom if fixed else self._repeats(atom))

    def _repeats(self, atom: Node) -> Node:
        stacked = 0
        while bounds := self._bounds():
            stacked += 1
            self.check_depth(stacked * stacked)
            lazy = self.accept("?")
            atom = Repeat(atom, *bounds, lazy=lazy != ("U" in self._flags))
            if not lazy and not self._rust and self.accept("+"):
                atom = Atomic(atom)
            if self._pcre:
                break
        return atom

    def _bounds(self) -> tuple[int, int | None] | None:
        self._skip_blanks()
        char = self.peek()
        if char and char in "*+?":
            self.at += 1
            return int(char == "+"), 1 if char == "?" else None
        if char != "{":
            return None
        found = self.scan(r"\{([0-9]{1,9})(,?)([0-9]{0,9})\}")
        if not found:
            if self._rust:
                start = self.at
                self.at += 1
                if self.scan("[0-9]+,?[0-9]*") or not self.peek():
                    raise self.error("unclosed counted repetition", start, self.at - start)
                raise self.error("repetition quantifier expects a valid decimal")
            return None
        least = int(found[1])
        most = (int(found[3]) if found[3] else None) if found[2] else least
        if most is not None and most < least:
            self.at -= len(found[0]) * self._rust
            raise self._fail(Fault.BAD_COUNT, len(found[0]))
        if max(least, most or 0) > _MAX_COUNT:
            raise self._fail(Fault.BIG_COUNT)
        return least, most

    def _atom(self) -> Node | None:
        """The next item; None for one that only sets flags or is a comment."""
        start = self.at
        if (self._rust and self.peek() == "{") or self._bounds():
            self.at = start
            raise self._fail(Fault.NOTHING_TO_REPEAT)
        char = self.advance()
        if char == "(":
            with self.nested():
                return self._parenthesis()
        if char == "[":
            if self._pcre and self.scan(r":\^?[a-z]+:\]"):
                raise self.error("POSIX named classes are supported only within a class", start)
            return self.chars(self._class())
        if char == ".":
            return self.chars(self.alphabet.complement(0 if "s" in self._flags else NEWLINE))
        if char == "^":
            return self.assertion(Place.LINE_START if "m" in self._flags else Place.TEXT_START)
        if char == "$":
            end = Place.LAST_LINE_END if self._oniguruma else Place.TEXT_END
            return self.assertion(Place.LINE_END if "m" in self._flags else end)
        return self._escape() if char == "\\" else self.literal(ord(char))

    def _enclosed(self, flags: str | None = None, renumber: bool = False) -> list[Node]:
        """The branches up to the closing parenthesis. Flags set among them end there."""
        start, outer = self.at, self._flags
        if flags is not None:
            self._set_flags(flags)
        branches = self._branches(renumber)
        self._set_flags(outer)
        if not self.accept(")"):
            if self._rust:
                self.at = self.source.rfind("(", 0, start)
            raise self._fail(Fault.UNCLOSED_GROUP)
        return branches

    def _parenthesis(self) -> Node | None:
        if not self._rust and (verb := self.scan(r"\*(SKIP|FAIL|F|PRUNE)\)")):
            return Exotic(f"(*{verb[1]})")
        if not self.accept("?"):
            index = self.new_group()
            return Group(choice(self._enclosed()), index)
        if named := self.scan(rf"P?<({_NAME})>|'({_NAME})'"):
            name, index = named[1] or named[2], self.new_group()
            if name in self.tree.group_names and not self._oniguruma:
                raise self._fail(Fault.DUPLICATE_NAME)
            self.tree.group_names[name] = index
            return Group(choice(self._enclosed()), index)
        if look := self.scan(r"(<?)([=!])"):
            if self._rust:
                raise self.error(_NO_LOOKAROUND, look.start() - 2, len(look[0]) + 2)
            return Look(choice(self._enclosed()), behind=bool(look[1]), negated=look[2] == "!")
        if change := self.scan(r"([imsxuU]*)(?:-([imsxuU]*))?([:)])"):
            flags = "".join(set(self._flags + change[1]) - set(change[2] or ""))
            if change[3] == ":":
                return choice(self._enclosed(flags))
            self._set_flags(flags)
            return None
        if self._rust:
            raise self._fail(Fault.BAD_GROUP)
        return self._extension()

    def _extension(self) -> Node | None:
        if self.scan(r"#[^)]*\)"):
            return None
        if self.accept(">"):
            return Atomic(choice(self._enclosed()))
        if found := self.scan(rf"P=({_NAME})\)"):
            return Backreference(self._resolve(found[1]), self.ignore_case)
        if self.scan(r"[R0]\)"):
            return Call(0)
        if found := self.scan(rf"(?:&|P>|(?=[-+0-9])){_REFERENCE}\)"):
            return Call(self._resolve(found[1]))
        if found := self.scan(rf"\([<']?{_REFERENCE}[>']?\)"):
            condition = "DEFINE" if found[1] == "DEFINE" else self._resolve(found[1])
            branches = self._enclosed()
            if len(branches) > 2:
                raise self.error("conditional subpattern contains more than two branches")
            return Exotic(f"(?({condition})", tuple(branches), ")")
        if self.accept("|"):
            return Exotic("(?|", tuple(self._enclosed(renumber=True)), ")")
        raise self._fail(Fault.BAD_GROUP)

    def _resolve(self, reference: str) -> int:
        """The index of the group that a name, a number or a relative number refers to."""
        count = self.tree.group_count
        if reference[0] in "+-":
            index = count + int(reference) + (reference[0] == "-")
        elif reference[0].isdecimal():
            index = self.group_base + int(reference)
        else:
            index = self.tree.group_names.get(reference, 0)
        if index <= self.group_base:
            raise self._fail(Fault.BAD_REFERENCE)
        self._highest_reference = max(self._highest_reference, index)
        return index

    def _escape(self) -> Node:
        if self._rust:
            for spelling, place in _RUST_PLACES.items():
                if self.accept(spelling):
                    return self.assertion(place)
            if self.peek().isdecimal():
                raise self.error(Fault.BAD_REFERENCE.value[2], self.at - 1, 2)
        elif node := self._perl_escape():
            return node
        if self.peek() in _PLACES and not (self._rust and self.peek() == "Z"):
            return self.assertion(_PLACES[self.advance()])
        if (mask := self._class_escape()) is not None:
            return self.chars(mask)
        return self.literal(self._character_escape())

    def _perl_escape(self) -> Node | None:
        if self.accept("K"):
            return Keep()
        if self.accept("X"):
            return Exotic(r"\X")
        if self.accept("G"):
            return Exotic(r"\G")
        if self.accept("N"):
            return self.chars(self.alphabet.complement(NEWLINE))
        if self.accept("R"):
            return Choice((concat([self.literal(13), self.literal(10)]), self.chars(VERTICAL)))
        if found := self.scan(rf"g[<']{_REFERENCE}[>']"):
            return Call(0 if found[1] == "0" else self._resolve(found[1]))
        if found := self.scan(rf"[gk][{{<']{_REFERENCE}[}}>']|g(-?[0-9]{{1,5}})|([1-9])(?![0-9])"):
            return Backreference(self._resolve(found[1] or found[2] or found[3]), self.ignore_case)
        number = re.match("[1-9][0-9]", self.source[self.at : self.at + 2])
        if number and int(number[0]) <= self.tree.group_count:
            self.at += 2
            return Backreference(self._resolve(number[0]), self.ignore_case)
        return None
