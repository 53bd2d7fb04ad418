"""Parses words: quotes, expansions and subscripts."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod

from codework_shell.errors import LimitExceeded
from codework_shell.formats.escapes import decode_ansi_c
from codework_shell.slices import SLICE, substitute
from codework_shell.syntax import nodes
from codework_shell.syntax.nodes import Literal, Parameter, Part, Quoted, Word
from codework_shell.syntax.scanner import ParseError, Scanner
from codework_shell.tuning import step


class Mode:
    """How one kind of text is read: where it stops, and what a backslash escapes if it is quoted."""

    def __init__(self, stops: str, escapes: str | None = None, quotes: str = "'\"") -> None:
        self.stops = stops
        self.escapes = escapes
        self.quotes = quotes
        self.plain = re.compile(f"[^{re.escape(stops + quotes)}$`\\\\]{{1,{SLICE}}}")


_COMMAND = Mode(" \t\n;&|()<>")
_PARENTHESES = Mode("()")
_BRACKETS = Mode("[]")
_OPERAND = Mode("}<>")
_SEARCH = Mode("/}<>")
_WHOLE = Mode("")
_DOUBLE_QUOTES = Mode('"', '$`"\\', quotes="")
_DOCUMENT = Mode("", "$`\\", quotes="")
_QUOTED_OPERAND = Mode("}'", '$`"\\}', quotes='"')
_QUOTED_APOSTROPHES = Mode("'\"", '$`"\\}', quotes="")
_OPERAND_QUOTES = Mode('"', '$`"\\}', quotes="")
_ARITHMETIC = Mode("()[];", '$`"\\', quotes='"')
_OFFSET = Mode("?:}", '$`"\\', quotes='"')

_LONGEST_NAME = 4096
# Past this, text starts a new literal, as each addition copies the last one.
_LONGEST_JOINED = step(4096, tiny=32)
NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_PLAIN_WORD = re.compile(r"""[^ \t\n;&|()<>'"\\$`]{1,4096}+(?=[ \t\n;&|)]|\Z)""")
_BARE_PARAMETER = re.compile(r"([A-Za-z_])|[0-9@*#?$!-]")
_REST_OF_NAME = re.compile(r"(?>[A-Za-z0-9_]+|\\\n)*+")
_BRACED_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,4096}|[0-9]{1,4096}|[@*#?$!-]"
_BRACED_HEAD = re.compile(
    rf"(#)(?=[A-Za-z_0-9]|[@*#?$!-]\}})({_BRACED_NAME})|(!)(?=[A-Za-z_0-9@*#?])({_BRACED_NAME})"
    rf"|()({_BRACED_NAME})"
)
_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|~~?|@[A-Za-z](?=\})|[@*](?=\})|:(?!\})")
_UP_TO = {quote: re.compile(rf"(?>[^{quote}\\]+|\\.)*+", re.S) for quote in "'`"}
_BACKQUOTE_ESCAPE = re.compile(r"\\(?:([$`\\])|\n)")
_QUOTED_BACKQUOTE_ESCAPE = re.compile(r'\\(?:([$`\\"])|\n)')
_CONTINUATIONS = re.compile(r"(?>\\\n)++")


def is_name(text: str) -> bool:
    return text.isidentifier() and text.isascii()


def _add_literal(parts: list[Part], text: str) -> None:
    if parts and isinstance(last := parts[-1], Literal) and len(last.text) < _LONGEST_JOINED:
        last.text += text
    else:
        parts.append(Literal(text))


class WordParser(Scanner, ABC):
    @abstractmethod
    def substitution_body(self) -> nodes.Command:
        """Parse commands up to and including the `)` that ends a substitution."""

    @abstractmethod
    def skip_newlines(self) -> None:
        """Pass blanks, comments, newlines and the here-documents after them."""

    @abstractmethod
    def inner(self, source: str) -> WordParser:
        """A parser for text that was taken from this place in the source."""

    def word(self, extglob: bool = False) -> Word | None:
        """The word of a command that starts here, if one does."""
        if plain := self.take(_PLAIN_WORD):
            self.count_node()
            return Word([Literal(plain[0])], plain[0])
        start = self.position
        parts: list[Part] = []
        while True:
            self._scan(parts, _COMMAND)
            if self.sees(("<(", ">(")):
                parts.append(self._process_substitution())
            elif (extglob or self.extglob) and self.sees("(") and _ends_in_pattern_operator(parts):
                self._bracketed(parts, _PARENTHESES)
            else:
                return self._since(start, parts) if parts else None

    def regex_word(self) -> Word | None:
        """The right side of `=~`, where `|` and anything in parentheses belong to the word."""
        start = self.position
        parts: list[Part] = []
        while True:
            self._scan(parts, _COMMAND)
            if self.accept("|"):
                _add_literal(parts, "|")
            elif self.sees("("):
                self._bracketed(parts, _PARENTHESES)
            else:
                return self._since(start, parts) if parts else None

    def whole_word(self) -> Word:
        """All of the source as one word, blanks and operators included."""
        return self._until(_WHOLE)

    def pass_part(self) -> int:
        """Passes the quotes, escape or substitution that start here, and returns the new position."""
        if self.sees(("<(", ">(")):
            self._process_substitution()
        else:
            self._special([], _WHOLE)
        return self.position

    def document(self) -> Word:
        """All of the source as the body of a here-document."""
        try:
            return Word([nodes.DoubleQuoted(self._until(_DOCUMENT).parts)], self.source)
        except ParseError as error:
            return Word([nodes.Malformed(error.message)], self.source)

    def subscript(self) -> Word:
        """From `[` to its `]`."""
        start = self.position = self.position + 1
        parts: list[Part] = []
        self._balance(parts, _BRACKETS, start)
        word = self._since(start, parts)
        self.position += 1
        return word

    def arithmetic(self, ends: str) -> Word:
        """Arithmetic text, up to one of `ends` outside brackets. That character is left unread."""
        start = self.position
        parts: list[Part] = []
        opener, closer = "[]" if ends == "]" else "()"
        level = 0
        self.descend()
        while True:
            self._scan(parts, _ARITHMETIC)
            char = self.peek()
            if not char:
                raise self.unterminated(closer, start)
            if char in ends and not level:
                self.depth -= 1
                return self._since(start, parts)
            level += (char == opener) - (char == closer)
            self.check_depth(level)
            _add_literal(parts, char)
            self.position += 1

    def double_parentheses(self) -> Word | None:
        """`((...))` from here, or None if these parentheses turn out to be subshells."""
        start = self.position
        self.position += 2
        expression = self.arithmetic(")")
        if self.accept("))"):
            return expression
        self.position = start
        return None

    def _since(self, start: int, parts: list[Part]) -> Word:
        return Word(parts, self.source[start : self.position])

    def _until(self, mode: Mode) -> Word:
        start = self.position
        parts: list[Part] = []
        self._scan(parts, mode)
        return self._since(start, parts)

    def _process_substitution(self) -> nodes.ProcessSubstitution:
        writes = self.peek() == ">"
        self.position += 2
        return nodes.ProcessSubstitution(self.substitution_body(), writes)

    def _operand(self, mode: Mode, quoted: bool, slash: bool = False) -> Word:
        """A word inside `${ }`, which can hold a process substitution unless it is quoted."""
        start = self.position
        parts: list[Part] = [Literal("/")] if slash and self.accept("/") else []
        while True:
            self._scan(parts, mode)
            if not self.sees(("<", ">")):
                return self._since(start, parts)
            if self.sees(("<(", ">(")) and not quoted:
                parts.append(self._process_substitution())
            else:
                _add_literal(parts, self.peek())
                self.position += 1

    def _bracketed(self, parts: list[Part], mode: Mode) -> None:
        _add_literal(parts, mode.stops[0])
        self.position += 1
        self._balance(parts, mode, self.position)
        _add_literal(parts, mode.stops[1])
        self.position += 1

    def _balance(self, parts: list[Part], mode: Mode, start: int) -> None:
        """Read up to the closing bracket of `mode` that matches one already passed."""
        opener, closer = mode.stops[0], mode.stops[1]
        level = 0
        while True:
            self._scan(parts, mode)
            char = self.peek()
            if not char:
                raise self.unterminated(closer, start)
            if char == closer and not level:
                return
            level += 1 if char == opener else -1
            _add_literal(parts, char)
            self.position += 1

    def _scan(self, parts: list[Part], mode: Mode) -> None:
        """Add parts until the source ends or reaches one of the mode's stops."""
        while True:
            self.count_node()
            if plain := self.take(mode.plain):
                _add_literal(parts, plain[0])
                if len(plain[0]) == SLICE:
                    continue
            char = self.peek()
            if not char or char in mode.stops:
                return
            self._special(parts, mode)

    def _special(self, parts: list[Part], mode: Mode) -> None:
        char = self.peek()
        if char == "$":
            self._dollar(parts, mode)
        elif char == '"':
            parts.append(self._double_quoted(mode))
        elif char == "'":
            parts.append(self._single_quoted())
        elif char == "`":
            parts.append(self._backquoted(mode))
        else:
            self._backslash(parts, mode)

    def _backslash(self, parts: list[Part], mode: Mode) -> None:
        escaped = self.source[self.position + 1 : self.position + 2]
        self.position += 1 + len(escaped)
        if escaped == "\n":
            return
        if mode.escapes is None:
            parts.append(Quoted(escaped or "\\"))
        else:
            _add_literal(parts, escaped if escaped and escaped in mode.escapes else "\\" + escaped)

    def _single_quoted(self) -> Quoted:
        start = self.position
        end = self.source.find("'", start + 1)
        if end < 0:
            raise self.unterminated("'", start)
        self.position = end + 1
        return Quoted(self.source[start + 1 : end])

    def _double_quoted(self, outer: Mode) -> nodes.DoubleQuoted:
        start = self.position
        self.position += 1
        parts: list[Part] = []
        self._scan(parts, _OPERAND_QUOTES if outer is _QUOTED_OPERAND else _DOUBLE_QUOTES)
        if not self.accept('"'):
            raise self.unterminated('"', start)
        return nodes.DoubleQuoted(parts)

    def _escaped_text(self, quote: str) -> str:
        """From a quote to the next that has no backslash before it."""
        start = self.position
        self.position += 1
        text = self.take_run(_UP_TO[quote])
        if not self.accept(quote):
            raise self.unterminated(quote, start)
        return text

    def _backquoted(self, mode: Mode) -> nodes.Backquoted:
        text = self._escaped_text("`")
        escape = _QUOTED_BACKQUOTE_ESCAPE if '"' in mode.stops else _BACKQUOTE_ESCAPE
        return nodes.Backquoted(substitute(escape, lambda escaped: escaped[1] or "", text))

    def _dollar(self, parts: list[Part], mode: Mode) -> None:
        start = self.position
        self.position += 1
        self.take_run(_CONTINUATIONS)
        if first := self.take(_BARE_PARAMETER):
            rest = self.take_run(_REST_OF_NAME).replace("\\\n", "") if first[1] else ""
            if len(rest) > _LONGEST_NAME:
                raise LimitExceeded(f"name length limit exceeded ({_LONGEST_NAME} characters)")
            parts.append(Parameter(first[0] + rest))
        elif self.accept("{"):
            self.descend()
            parts.append(self._braced(start, quoted=mode.escapes is not None))
            self.depth -= 1
        elif self.sees("((") and (expression := self.double_parentheses()) is not None:
            parts.append(nodes.ArithmeticExpansion(expression))
        elif self.accept("("):
            parts.append(nodes.CommandSubstitution(self.substitution_body()))
        elif self.accept("["):
            parts.append(nodes.ArithmeticExpansion(self.arithmetic("]")))
            self.position += 1
        elif mode.quotes and self.sees("'"):
            text = decode_ansi_c(self._escaped_text("'"))
            parts.append(Quoted(f"'{text}'" if mode is _ARITHMETIC else text))
        elif not (mode.quotes and self.sees('"')):
            _add_literal(parts, "$")

    def _braced(self, start: int, quoted: bool) -> Part:
        """After `${`, up to and including its `}`."""
        inside = self.position
        parameter = self._parameter(quoted)
        if parameter is None or not self.sees("}"):
            parameter, self.position = None, inside
            self._operand(_OPERAND, quoted)
        if not self.accept("}"):
            raise self.unterminated("}", start)
        text = self.source[start : self.position]
        if parameter is None:
            return nodes.Malformed(f"{text}: bad substitution")
        parameter.text = text
        return parameter

    def _parameter(self, quoted: bool) -> Parameter | None:
        head = self.take(_BRACED_HEAD)
        if not head:
            return None
        prefix, name = (group for group in head.groups() if group is not None)
        parameter = Parameter(name, prefix=prefix)
        if self.sees("[") and is_name(name):
            try:
                parameter.subscript = self.subscript()
            except ParseError:
                return None
            if not parameter.subscript.parts:
                return None
        if prefix == "#" or not (found := self.take(_OPERATOR)):
            return parameter
        operator = parameter.operator = found[0]
        if operator in ("@", "*"):
            parameter.operator = "*" if operator == "*" else "@*"
            return parameter if prefix == "!" and is_name(name) and not parameter.subscript else None
        if operator == ":":
            parameter.operand = self._offset(":}")
            parameter.second = self._offset("}") if self.accept(":") else None
        elif operator[0] == "/":
            parameter.operand = self._operand(_SEARCH, quoted, slash=operator == "//")
            parameter.second = self._operand(_OPERAND, quoted) if self.accept("/") else None
        elif quoted and operator[-1] in "-=?+":
            parameter.operand = self._quoted_operand()
        elif operator[0] != "@":
            parameter.operand = self._operand(_OPERAND, quoted)
        if parameter.operand is not None and not self.sees("}"):
            raise self.unterminated("}", head.start())
        return parameter

    def _offset(self, ends: str) -> Word:
        """One number of `${name:offset:length}`; the colon of a `? :` does not end it."""
        start = self.position
        parts: list[Part] = []
        questions = 0
        while True:
            self._scan(parts, _OFFSET)
            char = self.peek()
            if char in "}" or (char in ends and not questions):
                return self._since(start, parts)
            questions += 1 if char == "?" else -1
            _add_literal(parts, char)
            self.position += 1

    def _quoted_operand(self) -> Word:
        """The word of `"${name:-word}"`. Its single quotes are kept, yet they hide a `}`."""
        start = self.position
        parts: list[Part] = []
        mode = _QUOTED_OPERAND
        while True:
            self._scan(parts, mode)
            if self.accept('"'):
                continue
            if not self.accept("'"):
                return self._since(start, parts)
            _add_literal(parts, "'")
            mode = _QUOTED_APOSTROPHES if mode is _QUOTED_OPERAND else _QUOTED_OPERAND


def _ends_in_pattern_operator(parts: list[Part]) -> bool:
    last = parts[-1] if parts else None
    if isinstance(last, Parameter):
        return not last.text and last.name in "?*@!"
    return isinstance(last, Literal) and last.text[-1] in "?*+@!"
