"""Writes grep's lines, counts and file names."""

from __future__ import annotations

from itertools import repeat

from ....runtime import require, tick
from ....text import encode
from ...context import CommandError, Context
from ...options import Arguments
from ..inputs import is_text
from ..line_search import Excerpt, line_spans
from .matching import Matcher

_DEFAULT_COLOURS = {"ms": "01;31", "mc": "01;31", "fn": "35", "ln": "32", "bn": "32", "se": "36"}
_MARKS = {True: b":", False: b"-"}


def _colours(context: Context, arguments: Arguments) -> dict[str, str]:
    when = arguments.get("color", "never").lower()
    # The output is never a terminal, so `auto` means no colour.
    if when in ("", "never", "no", "none", "auto", "tty", "if-tty"):
        return {}
    if when not in ("always", "yes", "force"):
        raise CommandError(f"invalid argument '{when}' for '--color'")
    colours = dict(_DEFAULT_COLOURS)
    settings = context.env.get("GREP_COLORS", "")
    if old := context.env.get("GREP_COLOR"):
        settings = f"mt={old}:{settings}"
    for setting in settings.split(":"):
        name, _, value = setting.partition("=")
        colours.update(dict.fromkeys(("ms", "mc") if name == "mt" else (name,), value))
    return colours


class Printer:
    def __init__(self, context: Context, arguments: Arguments, matcher: Matcher, end: bytes) -> None:
        self._write = context.write
        self._matcher = matcher
        self._end = end
        self._colours = _colours(context, arguments)
        self._numbers = "line-number" in arguments
        self._offsets = "byte-offset" in arguments
        self._only_matching = "only-matching" in arguments
        self._invert = "invert-match" in arguments
        self._tab = "initial-tab" in arguments
        self._null = "null" in arguments
        self._separator: bytes | None = None
        has_context = arguments.last_of("context", "after-context", "before-context", "NUM")
        if has_context and arguments.last_of("group-separator", "no-group-separator") != "no-group-separator":
            self._separator = self._paint("se", encode(arguments.get("group-separator", "--"))) + b"\n"
        self._marks = (
            {True: self._paint("se", b":"), False: self._paint("se", b"-")} if self._colours else _MARKS
        )
        decorated = has_context or self._offsets or self._colours or self._tab
        self.plain = not (decorated or self._only_matching)
        """Whether it prints whole lines, with at most a name and a number."""
        self._bare_matches = self._only_matching and not (decorated or self._numbers or self._invert)
        self.started = False
        """Whether anything was selected yet, so that the next group needs a separator."""
        self._labels = {True: b"", False: b""}
        self._width = 0
        self._shown_to = -1
        self.withheld = False
        """Whether a line of this input was left out because it is not UTF-8."""

    def _paint(self, role: str, text: bytes) -> bytes:
        if not (colour := self._colours.get(role)):
            return text
        clear = b"" if "ne" in self._colours else b"\x1b[K"
        return b"\x1b[%sm%s%s\x1b[m%s" % (encode(colour), clear, text, clear)

    def _label(self, name: str | None, mark: bytes) -> bytes:
        return b"" if name is None else self._paint("fn", encode(name)) + (b"\0" if self._null else mark)

    def name(self, name: str) -> None:
        self._write(self._label(name, b"\n"))

    def count(self, name: str | None, count: int) -> None:
        self._write(b"%s%d\n" % (self._label(name, self._marks[True]), count))

    def lines(self, name: str | None, block: bytes, ends: list[int]) -> None:
        """All that a `plain` printer shows of an input of text, from where its selected lines end."""
        label, mark, end = self._label(name, b":"), b":" if self._numbers else None, self._end
        if mark:
            runs = list(zip(*line_spans(block, ends, end, False), repeat(True)))
            self._write(Excerpt(block, 0, 0, runs).labelled(end, label, mark))
        else:
            require(len(label) * len(ends))
            rfind = block.rfind
            self._write(label + label.join([block[rfind(end, 0, stop - 1) + 1 : stop] for stop in ends]))

    def begin(self, name: str | None, size: int) -> None:
        self._labels = {
            True: self._label(name, self._marks[True]),
            False: self._label(name, self._marks[False]),
        }
        self._width = len(str(size + self._numbers)) if self._tab else 0
        self._shown_to = -1
        self.withheld = False

    def excerpt(self, excerpt: Excerpt, check_encoding: bool) -> None:
        block, end = excerpt.block, self._end
        check_encoding = check_encoding and not is_text(block)
        if self.plain and not check_encoding:
            self._write(excerpt.labelled(end, self._labels[True], b":" if self._numbers else None))
            return
        if self._bare_matches and (matches := self._matcher.all_matches(excerpt.labelled(end, b"", None))):
            label = self._labels[True]
            require(len(label) * len(matches))
            self._write(label + (end + label).join(matches) + end)
            return
        for line, number, offset, selected in excerpt.lines(end):
            if self._separator is not None:
                if self.started and offset != self._shown_to:
                    self._write(self._separator)
                self.started, self._shown_to = True, offset + len(line) + 1
            if not self._only_matching:
                self._line(line, number, offset, selected, check_encoding)
            elif selected != self._invert:
                self._matches(line, number, offset, selected)

    def _head(self, number: int, offset: int, selected: bool, aligned: bool) -> bytes:
        head = self._labels[selected]
        if self._numbers:
            head += self._paint("ln", b"%*d" % (self._width, number)) + self._marks[selected]
        if self._offsets:
            head += self._paint("bn", b"%*d" % (self._width, offset)) + self._marks[selected]
        return head + b"\t" if self._tab and head and aligned else head

    def _line(self, line: bytes, number: int, offset: int, selected: bool, check_encoding: bool) -> None:
        if check_encoding and not is_text(line):
            self.withheld = True
            return
        head = self._head(number, offset, selected, bool(line))
        self._write(head + (self._highlighted(line, selected) if self._colours else line) + self._end)

    def _matches(self, line: bytes, number: int, offset: int, selected: bool) -> None:
        for start, end in self._matcher.matches(line):
            tick()
            if text := line[start:end]:
                head = self._head(number, offset + start, selected, True)
                self._write(head + self._paint("ms" if selected else "mc", text) + self._end)

    def _highlighted(self, line: bytes, selected: bool) -> bytes:
        rest = "sl" if selected != (self._invert and "rv" in self._colours) else "cx"
        parts, done = [], 0
        for start, end in self._matcher.matches(line) if selected != self._invert else ():
            tick()
            if start < end:
                between = line[done:start]
                parts += [
                    between and self._paint(rest, between),
                    self._paint("ms" if selected else "mc", line[start:end]),
                ]
                done = end
        return b"".join([*parts, line[done:] and self._paint(rest, line[done:])])
