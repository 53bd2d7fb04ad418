"""Finds the lines of a file that match, in time that is linear in its size whatever the pattern."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator

import re2

from codework_protocol.errors import InvalidParams
from codework_protocol.searches import Match, SearchFiles
from codework_shell.errors import LimitExceeded
from codework_shell.patterns import Dialect, Options, PatternError, compile_any

LINE_CHARACTERS = 2000
LONGEST_LINE = 32 * 1024 * 1024
_UNLIKE_PERL = re.compile(r"\(\?[^:]|\\[0-9CQvx]|\{[^0-9]")
"""What RE2 and the reader of Perl's patterns might understand differently."""


class LineTooLong(Exception):
    pass


class LinePattern:
    def __init__(self, params: SearchFiles) -> None:
        options = re2.Options()
        options.log_errors, options.never_nl, options.never_capture = False, True, True
        options.case_sensitive = not params.ignore_case
        if "\n" in params.pattern:
            raise InvalidParams("The pattern cannot hold a newline: each line is matched by itself.")
        source = params.pattern.encode()
        try:
            self.search = re2.compile(
                b"(?m)" + (re2.escape(source) if params.literal else source), options
            ).search
        except re2.error as error:
            reason = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
            raise InvalidParams(
                f"The pattern is not valid: {reason}. The syntax is RE2's, with no look-around and no "
                "backreferences. For plain text, set `literal`."
            ) from None
        self.context = params.context
        self.clues = _clues(params)
        """A file that matches holds one of these, in some ASCII case. Empty if none is known."""


def _clues(params: SearchFiles) -> list[bytes]:
    try:
        dialect = Dialect.FIXED if params.literal else Dialect.PERL
        required = compile_any([params.pattern], Options(dialect)).required
    except (PatternError, LimitExceeded):
        return []
    if not required or not required.isascii() or b"\0" in required or _UNLIKE_PERL.search(params.pattern):
        return []
    # The Kelvin sign is a k, and the long s is an s.
    folded = ["\u212a".encode(), "\u017f".encode()] if params.ignore_case else []
    return [required, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, *folded]


class FileSearch:
    """Takes one file in pieces. A byte-order mark and the CR of a CRLF are no part of the text."""

    def __init__(self, pattern: LinePattern, path: str, after_line: int) -> None:
        self._pattern, self._path, self._after_line = pattern, path, after_line
        self.is_binary = False
        self._utf16: codecs.IncrementalDecoder | None = None
        self._began = False
        self._held = b""
        """Lines that were searched and may be context, then from `_start` what was not searched yet."""
        self._start, self._line = 0, 1

    def feed(self, data: bytes, is_last: bool) -> Iterator[Match]:
        data = self._as_utf8(data, is_last)
        if b"\0" in data:
            self.is_binary = True
            return
        text, start = self._joined(data), self._start
        # The last lines wait for the lines that are their context.
        end = len(text) if is_last else _back(text, text.rfind(b"\n") + 1, self._pattern.context)
        while start < end and (found := self._pattern.search(text, start)):
            at = found.start()
            begin = text.rfind(b"\n", 0, at) + 1
            if begin >= end:
                break
            self._line += text.count(b"\n", start, begin)
            start = _forward(text, at, 1)
            if self._line > self._after_line:
                yield self._match(text, begin, at, start)
            self._line += 1
        if not is_last:
            self._line += text.count(b"\n", start, end)
            end = max(start, end)
            kept = _back(text, end, self._pattern.context)
            self._held, self._start = text[kept:], end - kept
            if len(self._held) > LONGEST_LINE:
                raise LineTooLong

    def _as_utf8(self, data: bytes, is_last: bool) -> bytes:
        if not self._began:
            self._began, data = True, data.removeprefix(codecs.BOM_UTF8)
            if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                self._utf16 = codecs.getincrementaldecoder("utf-16")("replace")
        return self._utf16.decode(data, is_last).encode() if self._utf16 else data

    def _joined(self, data: bytes) -> bytes:
        held = self._held
        if held.endswith(b"\r"):
            held, data = held[:-1], b"\r" + data
        return held + (data.replace(b"\r\n", b"\n") if b"\r" in data else data)

    def _match(self, text: bytes, begin: int, at: int, end: int) -> Match:
        line = text[begin:end].removesuffix(b"\n").decode(errors="replace")
        column = len(text[begin:at].decode(errors="replace"))
        first = max(0, min(column - LINE_CHARACTERS // 4, len(line) - LINE_CHARACTERS))
        context = self._pattern.context
        return Match(
            path=self._path,
            line=self._line,
            column=column + 1,
            text=line[first : first + LINE_CHARACTERS],
            truncated=len(line) > LINE_CHARACTERS,
            before=_lines(text[_back(text, begin, context) : begin]),
            after=_lines(text[end : _forward(text, end, context)]),
        )


def _back(text: bytes, start: int, lines: int) -> int:
    for _ in range(lines):
        start = text.rfind(b"\n", 0, max(start - 1, 0)) + 1
    return start


def _forward(text: bytes, start: int, lines: int) -> int:
    for _ in range(lines):
        start = text.find(b"\n", start) + 1 or len(text)
    return start


def _lines(text: bytes) -> list[str]:
    lines = text.removesuffix(b"\n").split(b"\n") if text else []
    return [line[: 4 * LINE_CHARACTERS].decode(errors="replace")[:LINE_CHARACTERS] for line in lines]
