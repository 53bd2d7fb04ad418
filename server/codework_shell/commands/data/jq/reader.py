"""Parses a stream of JSON texts, a bounded chunk at a time.

Whatever lies whole inside a chunk is handed to the C scanner. The loop here takes the rest: the
containers that span chunks, what jq accepts beyond the standard, and errors, which it words as jq does.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from codework_shell.runtime import tick
from codework_shell.tuning import FAST_PATHS, shortcut_up_to, step

from .assembly import Assembly
from .errors import JqError, JsonError
from .memory import concatenate, paced, slices
from .numbers import integer_literal, json_decimal
from .spelling import unescape, word_value
from .values import Value

#: The longest text that is parsed in one call, if it is a single array or object.
DOCUMENT = step(768 * 1024)


# Each failed try costs a scan of the chunk, so the C scanner is not tried at every level of a deep value.
_MAX_SCAN_DEPTH = shortcut_up_to(32)
_RUNS_PER_CHUNK = 12
# jq reads a line in pieces of this size.
_LINE_BUFFER = 4096
_NOTHING: Any = object()
_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER_COMMA = re.compile(r'\s{0,200}(?:\{\s{0,200}"[^"]{0,40}"|[\["])?')
_WORD = re.compile(r'[^ \t\r\n"\[\]{},:\x1e]*')
_STRING_BODY = re.compile(r'(?>[^"\\]++|\\.)*+', re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_NEGATIVE_ZERO = re.compile(r"-0(?![0-9.eE])")

_REFUSALS = (msgspec.MsgspecError, ValueError, RecursionError)
_decode = msgspec.json.Decoder(float_hook=json_decimal).decode
_scan = json.JSONDecoder(parse_float=json_decimal).raw_decode
_scan_signed_zeros = json.JSONDecoder(parse_float=json_decimal, parse_int=integer_literal).raw_decode


def _decode_whole(text: str) -> Value:
    """The array or object that is all of a text, by the quickest decoder, or None if that cannot take it."""
    try:
        return _decode(text) if FAST_PATHS and not _NEGATIVE_ZERO.search(text) else None
    except _REFUSALS:
        return None


class JsonReader:
    """Reads the values in a sequence of chunks.

    With `events`, it gives the path and leaf events of `--stream` instead, and keeps no values.
    With `sequence`, a record separator abandons the text before it.
    """

    def __init__(self, source: Iterable[str], *, events: bool = False, sequence: bool = False) -> None:
        self._source = self._chunks(source)
        self._ahead: list[str] = []
        self._events = events
        self._sequence = sequence
        self._text = ""
        self._at = 0
        self._ended = False
        self._lines_before = 0
        self._column_before = 0
        self._scan = _scan
        self._scannable = False
        self._by_lines = False
        self._runs_to_try = 0
        self._assembly = Assembly(events)

    def lines_read(self) -> int:
        """How many lines have been read, if the reading is by whole lines."""
        at = max(0, self._at - 1)
        finished = self._text.find("\n", at) >= 0 or self._newline_ahead()
        return self._lines_before + self._text.count("\n", 0, at) + finished

    def _newline_ahead(self) -> bool:
        """Whether the line that this chunk ends in is finished by the next few."""
        ahead = self._ahead
        while not any("\n" in text for text in ahead):
            if sum(map(len, ahead)) > _LINE_BUFFER or (following := next(self._source, None)) is None:
                return False
            ahead.append(following)
        return True

    @property
    def path(self) -> list[Value]:
        return self._assembly.path

    def __iter__(self) -> Iterator[Value]:
        ready = self._assembly.ready
        try:
            while True:
                while ready:
                    yield ready.popleft()
                    if self._by_lines:
                        yield from self._lines()
                tick()
                self._step()
        except JsonError as error:
            raise JsonError(f"{error} {self._place()}") from None
        except EOFError:
            return

    def _lines(self) -> Iterator[Value]:
        """JSON Lines: the rest of the chunk, for as long as each line is an object."""
        text = self._text
        while text.startswith("\n{", self._at) and (end := text.find("\n", self._at + 1)) >= 0:
            try:
                value = _decode(text[self._at : end])
            except _REFUSALS:
                self._by_lines = False
                return
            self._at = end
            tick()
            yield value

    def resynchronize(self) -> None:
        """Skips to the next record separator, after an error."""
        self._assembly.abandon()
        while (found := self._text.find("\x1e", max(0, self._at - 1))) < 0:
            if not self._refill():
                return
        self._at = found + 1

    def _position(self, end: int) -> tuple[int, int]:
        newline = self._text.rfind("\n", 0, end)
        column = len(self._text[newline + 1 : end].encode("utf-8", "replace"))
        if newline < 0:
            return self._lines_before, self._column_before + column
        return self._lines_before + self._text.count("\n", 0, end), column

    def _place(self) -> str:
        lines, column = self._position(self._at)
        return f"{'at EOF ' if self._ended else ''}at line {lines + 1}, column {column}"

    def _chunks(self, source: Iterable[str]) -> Iterator[str]:
        for number, text in enumerate(source):
            text = text if number else text.removeprefix("\ufeff")
            if not number and self._decode_document(text):
                yield text
            else:
                yield from slices(text)

    def _decode_document(self, text: str) -> bool:
        """The usual input is one small document, which the quickest decoder can take at once."""
        if self._events or len(text) > DOCUMENT or text[:1] not in "[{":
            return False
        if (document := _decode_whole(text)) is not None:
            self._assembly.ready.append(document)
        return document is not None

    def _refill(self) -> bool:
        tick()
        following = self._ahead.pop(0) if self._ahead else next(self._source, None)
        self._lines_before, self._column_before = self._position(len(self._text))
        self._text, self._at, self._ended = following or "", 0, following is None
        if self._assembly.ready:  # The chunk was a whole document.
            self._at = len(self._text.rstrip())
            return True
        # The C scanner would let half a surrogate pair through, and lose the sign of -0.
        self._scannable = FAST_PATHS and not self._events and not _SURROGATE_ESCAPE.search(self._text)
        self._scan = _scan_signed_zeros if _NEGATIVE_ZERO.search(self._text) else _scan
        self._by_lines = self._scannable and self._scan is _scan
        self._runs_to_try = 0 if self._events else _RUNS_PER_CHUNK
        return not self._ended

    def _step(self) -> None:
        at = self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
        if at == len(self._text):
            if self._refill():
                return
            if self._assembly.stack:
                self._assembly.abandon()
                raise JsonError("Unfinished JSON term")
            raise EOFError
        char = self._text[at]
        if char in '[{"' and self._scan_whole(at):
            return
        self._at += 1
        if char == '"':
            self._assembly.accept(self._string())
        elif char == ",":
            self._assembly.comma()
            self._decode_run()
        elif char == ":":
            self._assembly.colon()
        elif char in "[{":
            self._assembly.open([] if char == "[" else {})
        elif char in "]}":
            self._assembly.close(char)
        elif char != "\x1e" or not self._sequence:
            self._word(char)
        elif self._assembly.stack:
            raise JsonError("Truncated value")

    def _scan_whole(self, at: int) -> bool:
        assembly = self._assembly
        if not self._scannable or not assembly.expects_value or len(assembly.stack) > _MAX_SCAN_DEPTH:
            return False
        try:
            value, self._at = self._scan(self._text, at)
        except (ValueError, RecursionError):
            return False
        assembly.accept(value)
        return True

    def _string(self) -> str:
        parts = []
        while True:
            end = _STRING_BODY.match(self._text, self._at).end()  # type: ignore[union-attr]
            parts.append(self._text[self._at : end])
            stopper = self._text[end : end + 1]
            if stopper == '"':
                break
            if not self._refill():
                self._assembly.abandon()
                raise JsonError("Unfinished string")
            if stopper:  # The chunk ended inside an escape.
                parts.append(stopper + self._text[:1])
                self._at = len(self._text[:1])
        self._at = end + 1
        if any(_CONTROL.search(part) for part in paced(parts)):
            raise JsonError("Invalid string: control characters from U+0000 through U+001F must be escaped")
        return unescape(concatenate(parts))

    def _word(self, first: str) -> None:
        parts = [first]
        while True:
            end = _WORD.match(self._text, self._at).end()  # type: ignore[union-attr]
            parts.append(self._text[self._at : end])
            if end < len(self._text) or not self._refill():
                break
        # An error is noticed at the character that ends the word.
        self._at = 0 if self._ended else end + 1
        value = word_value(concatenate(parts))
        if self._assembly.stack or self._text[end : end + 1] not in (",", ":", "]", "}"):
            self._assembly.accept(value)
        self._at = 0 if self._ended else end

    def _decode_run(self) -> None:
        """Takes the members between this comma and the chunk's last comma that looks like it, all at once.

        If that comma belongs to another container, what lies between is not JSON, and nothing is taken.
        """
        if not self._runs_to_try:
            return
        self._runs_to_try -= 1
        text, at, container = self._text, self._at, self._assembly.stack[-1]
        context = _AFTER_COMMA.match(text, at) if type(container) is list else _SPACE.match(text, at)
        end = text.rfind("," + context[0], at) if context else -1
        opener, closer = ("[", "]") if type(container) is list else ("{", "}")
        if end < 0 or not (members := _decode_whole(opener + text[at:end] + closer)):
            return
        if type(container) is list:
            container += members
        else:
            container |= members
        self._at, self._runs_to_try = end + 1, 0


def from_json(text: str) -> Value:
    """The one value in a text."""
    values = iter(JsonReader([text]))
    try:
        value = next(values, _NOTHING)
        if value is _NOTHING:
            raise JsonError("Expected JSON value")
        if next(values, _NOTHING) is not _NOTHING:
            raise JsonError("Unexpected extra JSON values")
    except JsonError as error:
        raise JqError(f"{error} (while parsing '{text}')") from None
    return value
