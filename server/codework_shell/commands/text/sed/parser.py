"""Parses a sed script, with GNU sed's errors and their positions."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ....formats.escapes import keep_backslash
from ....patterns import Dialect, Options, Pattern, PatternError, compile_any
from ....runtime import tick
from ....text import encode
from ....tuning import FAST_PATHS, cache_size, shortcut_up_to
from ...context import CommandError
from .escapes import ESCAPES
from .replacement import Replacement
from .streams import FATAL
from .syntax import Address, Every, Following, Instruction, Last, Line, Matching, Script, Substitution

_PLAIN = "=dDFgGhHnNpPxz"
_GNU_ONLY = "eFQRTvWz"
_BRACKETS = re.compile(r"\[\^?+\]?+(?>\[(?::[^\n\]]*?:|\.[^\n\]]*?\.|=[^\n\]]*?=)\]|[^\]\n])*+\]")
_SIMPLE = re.compile(
    r"""[ \n;]* (?: ([1-9][0-9]{0,8}) (?: ,([1-9][0-9]{0,8}) )? )?
    (?: ([pd]) | s ([/|#,:@]) ((?:(?!\4)[^\\\[\n]){1,500}) \4 ((?:(?!\4)[^\\\n]){0,500}) \4 (g?) )
    (?: [;\n] | \Z )""",
    re.VERBOSE,
)
_LONGEST_CACHED = shortcut_up_to(1024)
_LATEST_VERSION = [4, 9]


class Fragment(NamedTuple):
    """One `-e` expression, or one `-f` file."""

    text: str
    file: str | None = None


class Mode(NamedTuple):
    extended: bool = False
    posix: bool = False
    sandbox: bool = False
    bytewise: bool = False
    newline_ends_lines: bool = True


def parse(fragments: Sequence[Fragment], mode: Mode) -> Script:
    """Short scripts are cached, as a loop runs the same one for line after line."""
    short = sum([len(fragment.text) for fragment in fragments]) <= _LONGEST_CACHED
    return (_cached if short else _parse)(tuple(fragments), mode)


def _parse(fragments: tuple[Fragment, ...], mode: Mode) -> Script:
    return _Parser(fragments, mode).script()


_cached = lru_cache(cache_size(64))(_parse)
_expression: Callable[[str], re.Pattern[str]] = cache(re.compile)
"""The parser's own few, which the patterns of scripts would push out of the cache of `re`."""


class _Parser:
    def __init__(self, fragments: Sequence[Fragment], mode: Mode) -> None:
        self._fragments = fragments
        self._mode = mode
        self._source = "\n".join([fragment.text for fragment in fragments])
        self._at = 0
        self._instructions: list[Instruction] = []
        self._labels: dict[str, int] = {}
        self._blocks: list[tuple[Instruction, int]] = []

    def _error(self, message: str, column: int | None = None) -> CommandError:
        at, expression = self._at, 0
        for text, file in self._fragments:
            expression += file is None
            if at <= len(text):
                break
            at -= len(text) + 1
        if file is not None:
            line = text.count("\n", 0, at) + 1
            return CommandError(f"file {file} line {line}: {message}")
        column = len(encode(text[:at])) if column is None else column
        return CommandError(f"-e expression #{expression}, char {column}: {message}")

    def _peek(self) -> str:
        return self._source[self._at : self._at + 1]

    def _next(self) -> str:
        char = self._peek()
        self._at += len(char)
        return char

    def _take(self, expression: str) -> str:
        found = _expression(expression).match(self._source, self._at)
        if not found:
            return ""
        self._at = found.end()
        return found[0]

    def _blanks(self) -> None:
        self._take(r"[ \t]*")

    def _number(self) -> int | None:
        digits = self._take("[0-9]+")
        return int(digits.lstrip("0")[:18] or 0) if digits else None

    def script(self) -> Script:
        while self._at < len(self._source):
            tick()
            if FAST_PATHS and self._simple_instruction():
                continue
            self._take(r"[\s;]*")
            if not self._peek():
                break
            self._instruction()
        if self._blocks:
            self._at = self._blocks[-1][1]
            raise self._error("unmatched `{'", 0)
        for instruction in self._instructions:
            if instruction.name in "btT":
                if instruction.text and instruction.text not in self._labels:
                    raise CommandError(f"can't find label for jump to `{instruction.text}'", FATAL)
                instruction.target = self._labels.get(instruction.text, len(self._instructions))
        return Script(self._instructions, self._source[:3] in ("#n", "#n\n"))

    def _simple_instruction(self) -> bool:
        """Reads the commonest commands in one step, for scripts that a loop makes anew each time."""
        found = _SIMPLE.match(self._source, self._at)
        if not found:
            return False
        self._at = found.end()
        first, last, name, _, source, replacement, every = found.groups()
        instruction = Instruction(name or "s", Line(int(first)) if first else None)
        instruction.stop = Line(int(last)) if last else None
        if not name:
            rule = Substitution(self._pattern(source, ""), Replacement(replacement), bool(every))
            instruction.substitution = rule
        self._instructions.append(instruction)
        return True

    def _instruction(self) -> None:
        instruction = self._addressed()
        name = instruction.name
        if self._mode.posix and name in _GNU_ONLY:
            raise self._error(f"unknown command: `{name}'")
        if self._mode.sandbox and name in "erRwW":
            raise self._error("e/r/w commands disabled in sandbox mode")
        if name in "#:}v":
            self._directive(instruction)
            return
        self._instructions.append(instruction)
        if name == "{":
            self._blocks.append((instruction, self._at))
        elif name in "aic":
            instruction.text = self._text()
        elif name in "btT":
            instruction.text = self._label()
        elif name in "rRwW":
            instruction.text = self._file_name()
        elif name == "e":
            self._blanks()
            instruction.text = self._text() if self._peek() not in ("", "\n") else ""
        elif name == "s":
            instruction.substitution = self._substitution()
        else:
            self._arguments(instruction)
            self._end_of_command()

    def _addressed(self) -> Instruction:
        start, stop = self._address(), None
        if isinstance(start, Following) and start.count:
            raise self._error("invalid usage of +N or ~N as first address")
        if start and self._take(r"[ \t]*,[ \t]*") and not (stop := self._address()):
            self._next()
            raise self._error("unexpected `,'")
        self._blanks()
        name = self._next()
        if start == Line(0) and not isinstance(stop, Matching) and (stop or name != "r"):
            raise self._error("invalid usage of line address 0")
        negated = name == "!"
        if negated:
            self._blanks()
            if (name := self._next()) == "!":
                raise self._error("multiple `!'s")
        if not name:
            raise self._error("missing command")
        return Instruction(name, start, stop, negated)

    def _directive(self, instruction: Instruction) -> None:
        """What takes no place in the program."""
        name = instruction.name
        if instruction.start and name in "#:":
            raise self._error(
                "comments don't accept any addresses" if name == "#" else ": doesn't want any addresses"
            )
        if name == "#":
            self._take(r"[^\n]*")
        elif name == ":":
            if not (label := self._label()):
                raise self._error('":" lacks a label')
            self._labels[label] = len(self._instructions)
        elif name == "v":
            if [int(part) for part in re.findall("[0-9]{1,9}", self._label())] > _LATEST_VERSION:
                raise self._error("expected newer version of sed")
        elif not self._blocks:
            raise self._error("unexpected `}'")
        elif instruction.start:
            raise self._error("`}' doesn't want any addresses")
        else:
            self._blocks.pop()[0].target = len(self._instructions)
            self._end_of_command()

    def _arguments(self, instruction: Instruction) -> None:
        name = instruction.name
        if name in "qQl":
            if instruction.stop and name != "l":
                raise self._error("command only uses one address")
            self._blanks()
            instruction.number = self._number()
        elif name == "y":
            instruction.translation = self._translation()
        elif name not in _PLAIN:
            raise self._error(f"unknown command: `{name}'")

    def _end_of_command(self) -> None:
        self._blanks()
        if self._peek() not in ("}", "#") and self._next() not in ("", "\n", ";"):
            raise self._error("extra characters after command")

    def _label(self) -> str:
        self._blanks()
        return self._take(r"[^\s;}#]*")

    def _file_name(self) -> str:
        self._blanks()
        if not (name := self._take(r"[^\n]*")):
            raise self._error("missing filename in r/R/w/W commands")
        return name

    def _text(self) -> str:
        """The text of `a`, `i` or `c`, with its newline. `a\\` at the end of a script has none."""
        self._blanks()
        if not self._peek() or (self._mode.posix and self._peek() != "\\"):
            raise self._error("expected \\ after `a', `c' or `i'")
        if self._take(r"\\\n?") == "\\" and not self._peek():
            return ""
        return ESCAPES.decode(self._take(r"(?s)(?>[^\\\n]|\\.?)*+")) + "\n"

    def _address(self) -> Address | None:
        if (number := self._number()) is not None:
            if not self._mode.posix and self._take(r"[ \t]*~[ \t]*") and (step := self._number()):
                return Every(number, step)
            return Line(number)
        if not self._mode.posix and (sign := self._take(r"[+~][ \t]*")):
            return Following(self._number() or 0, sign[0] == "~")
        if self._take(r"\$"):
            return Last()
        if not (opening := self._take(r"/|\\.?")):
            return None
        source = self._delimited(opening[-1], "address regex", regex=True)
        return Matching(self._pattern(source, self._take(r"[ \tIM]*")))

    def _delimited(self, delimiter: str, what: str, regex: bool = False) -> str:
        """The text up to the next delimiter, where an escaped one stands for itself."""
        parts = []
        while self._peek() not in ("", "\n"):
            tick()
            if regex and delimiter != "[" and self._peek() == "[":
                if not (brackets := _BRACKETS.match(self._source, self._at)):
                    self._take(r"[^\n]*")
                    break
                parts.append(brackets[0])
                self._at = brackets.end()
            elif (char := self._next()) == delimiter:
                return "".join(parts)
            else:
                parts.append(self._escaped(delimiter, regex) if char == "\\" else char)
        raise self._error(f"unterminated {what}")

    def _escaped(self, delimiter: str, regex: bool) -> str:
        char = self._next()
        if char == "\n" or (char == delimiter and (regex or char != "&")):
            return char
        extensions = "wWsSbB<>`'" + ("" if self._mode.extended else "+?|")
        return char if regex and self._mode.posix and char in extensions else "\\" + char

    def _pattern(self, source: str, flags: str) -> Pattern | None:
        ignore_case, multiline = "I" in flags.upper(), "M" in flags.upper()
        if not source:
            if ignore_case or multiline:
                raise self._error("cannot specify modifiers on empty regexp")
            return None
        dialect = Dialect.SED_EXTENDED if self._mode.extended else Dialect.SED_BASIC
        anchors = multiline and self._mode.newline_ends_lines
        options = Options(
            dialect, ignore_case, anchors, bytewise=self._mode.bytewise, stops_at_newline=multiline
        )
        source = ESCAPES.decode(source, keep_backslash)
        try:
            return compile_any([source], options)
        except PatternError as error:
            if error.message.startswith("character class syntax"):
                raise CommandError(error.message, FATAL) from None
            raise self._error(error.message) from None

    def _delimiter(self) -> str:
        delimiter = self._next()
        if not delimiter.isascii():
            raise self._error("delimiter character is not a single-byte character")
        return delimiter

    def _substitution(self) -> Substitution:
        delimiter = self._delimiter()
        source = self._delimited(delimiter, "`s' command", regex=True)
        result = Substitution(None, Replacement(self._delimited(delimiter, "`s' command")))
        flags = self._flags(result)
        result.pattern = self._pattern(source, flags)
        result.every, result.prints, result.evaluates = "g" in flags, "p" in flags, "e" in flags
        if result.pattern and (group := result.replacement.highest_group) > result.pattern.group_count:
            raise self._error(f"invalid reference \\{group} on `s' command's RHS")
        if self._mode.sandbox and (result.evaluates or result.file):
            raise self._error("e/r/w commands disabled in sandbox mode")
        return result

    def _flags(self, result: Substitution) -> str:
        flags = ""
        while True:
            tick()
            self._take(r"[ \t]*(\r(?=\n))?")
            if (number := self._number()) is not None:
                if "0" in flags:
                    raise self._error("multiple number options to `s' command")
                if not number:
                    raise self._error("number option to `s' command may not be zero")
                result.occurrence, flag = number, "0"
            elif self._peek() in ("}", "#") or (flag := self._next()) in ("", "\n", ";"):
                return flags
            elif flag == "w":
                result.file = self._file_name()
                return flags
            elif flag not in ("gp" if self._mode.posix else "gpeiImM"):
                raise self._error("unknown option to `s'")
            elif flag in "gp" and flag in flags:
                raise self._error(f"multiple `{flag}' options to `s' command")
            flags += flag

    def _translation(self) -> dict[int, int]:
        delimiter = self._delimiter()
        sources, targets = (ESCAPES.decode(self._delimited(delimiter, "`y' command")) for _ in range(2))
        if len(sources) != len(targets):
            raise self._error("strings for `y' command are different lengths")
        return str.maketrans(sources, targets)
