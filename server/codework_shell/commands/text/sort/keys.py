"""The keys of `sort`: which part of a line each one takes, and how it is compared."""

import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ....runtime import tick
from ....streams import CHUNK
from ....tuning import FAST_PATHS, step
from ...context import CommandError
from ...quoting import quote_value
from ..inputs import limit_length
from . import orders

_POSITION = re.compile(r"([0-9]*)(?:(\.)([0-9]*))?([bdfgiMhnRrV]*)")
_FAR = 2**31 - 2
_STEP = step(512, tiny=2)
_EVERY_BYTE = bytes(range(256))
_NOT_DICTIONARY = re.sub(rb"[A-Za-z0-9 \t\n]", b"", _EVERY_BYTE)
_NOT_PRINTING = re.sub(rb"[ -~]", b"", _EVERY_BYTE)
_ORDERS: dict[str, Callable[[bytes], Any]] = {
    "n": orders.numeric,
    "g": orders.general_numeric,
    "h": orders.human_numeric,
    "M": orders.month,
    "V": orders.version,
}
_SKIPPING_BLANKS = (orders.numeric, orders.human_numeric, orders.month)


@dataclass(frozen=True)
class Position:
    field: int
    """How many fields come before it."""
    offset: int
    """For the end of a key, 0 is the end of the field."""
    skips_blanks: bool = False


class Key:
    def __init__(
        self, start: Position, stop: Position | None, letters: str, tab: bytes | None, salt: bytes
    ) -> None:
        _check_compatible(letters)
        self.reverse = "r" in letters
        self._start, self._stop, self._letters, self._tab, self._salt = start, stop, letters, tab, salt
        self._order = next((_ORDERS[letter] for letter in letters if letter in _ORDERS), None)

    def values(self, lines: list[bytes]) -> list[Any]:
        """For each line, a value that compares as the key does, but for `reverse`."""
        values: list[Any] = []
        for fields in self._batches(lines):
            values += self._convert(fields)
        return values

    def column(self, lines: list[bytes]) -> list[Any]:
        """Like `values`, but quicker, and they compare only with each other."""
        if not (FAST_PATHS and self._order is orders.numeric):
            return self.values(lines)
        column: list[float] = []
        for fields in self._batches(lines):
            if (numbers := orders.short_numbers(fields)) is None:
                return self.values(lines)
            column += numbers
        return column

    def _batches(self, lines: list[bytes]) -> Iterator[list[bytes]]:
        for start in range(0, len(lines), _STEP):
            batch = lines[start : start + _STEP]
            for part in [batch] if sum(map(len, batch)) < 2 * CHUNK else ([line] for line in batch):
                yield self._fields(part)
                tick()

    def span(self, line: bytes) -> tuple[int, int]:
        """The part of a line that counts."""
        limit_length(len(line))
        start, stop = self._locator(self._start, False)(line).end(), self._stop
        end = max(start, self._locator(stop, not stop.offset)(line).end()) if stop else len(line)
        letter = next((letter for letter in self._letters if letter in "nghM"), None)
        if letter is None:
            return start, end
        field = line[start:end].lstrip(b" \t\n")
        return end - len(field), end - len(field) + orders.length_read(letter, field)

    def _fields(self, lines: list[bytes]) -> list[bytes]:
        start, stop = self._start, self._stop
        if not stop and start == Position(0, 0):
            return lines
        limit_length(len(lines[0]))
        if FAST_PATHS and (fields := self._split(lines)) is not None:
            return fields
        begin = self._locator(start, False)
        if not stop:
            return [line[begin(line).end() :] for line in lines]
        end = self._locator(stop, not stop.offset)
        return [line[begin(line).end() : end(line).end()] for line in lines]

    def _split(self, lines: list[bytes]) -> list[bytes] | None:
        """The keys, if `bytes.split` can find them: one whole field, or all from a field on."""
        start, stop, tab = self._start, self._stop, self._tab
        index = start.field
        if start.offset or (stop and (stop.offset or stop.field != index)) or (tab and start.skips_blanks):
            return None
        prefix = b""
        if not tab:
            text = b"\0".join(lines)
            if any(map(text.__contains__, b"\r\v\f")):
                return None
            # The blanks before a field are part of it. Most orders skip them; mostly there is just one.
            if not (start.skips_blanks or self._order in _SKIPPING_BLANKS):
                if any(map(text.__contains__, (b"\t", b"\n", b"  ", b"\0 "))) or text[:1] == b" ":
                    return None
                prefix = b" " * bool(index)
        splits = index + bool(stop)
        try:
            fields = [line.split(tab, splits)[index] for line in lines]
        except IndexError:
            return None
        return [prefix + field for field in fields] if prefix else fields

    def _locator(self, position: Position, to_field_end: bool) -> Callable[[bytes], Any]:
        """Matches every line, up to the position."""
        if self._tab:
            tab = re.escape(self._tab)
            field, separator = b"[^%s]*" % tab, tab + b"?"
        else:
            field, separator = rb"[ \t\n]*[^ \t\n]*", b""
        pattern = b"(?:%s%s){0,%d}" % (field, separator, position.field)
        if to_field_end:
            pattern += field
        else:
            pattern += rb"[ \t\n]*" * position.skips_blanks + b".{0,%d}" % position.offset
        return re.compile(pattern, re.DOTALL).match

    def _convert(self, fields: list[bytes]) -> list[Any]:
        letters = self._letters
        if "d" in letters or "i" in letters:
            ignored = _NOT_DICTIONARY if "d" in letters else _NOT_PRINTING
            fields = [field.translate(None, ignored) for field in fields]
        if "f" in letters:
            fields = [field.upper() for field in fields]
        if "R" in letters:
            return list(map(self._shuffled, fields))
        return list(map(self._order, fields)) if self._order else fields

    def _shuffled(self, field: bytes) -> bytes:
        digest = hashlib.md5(self._salt, usedforsecurity=False)
        for start in range(0, len(field), CHUNK):
            digest.update(field[start : start + CHUNK])
            tick()
        digest.update(b"\0")
        return digest.digest()


def _check_compatible(letters: str) -> None:
    if sum(any(letter in letters for letter in rivals) for rivals in ("n", "g", "h", "M", "VRdi")) > 1:
        shown = "".join(letter for letter in "dfghiMnRV" if letter in letters)
        raise CommandError(f"options '-{shown.replace('i', '') if 'd' in shown else shown}' are incompatible")


def parse_key(text: str, defaults: str, tab: bytes | None, salt: bytes) -> Key:
    """A key without letters of its own takes the `defaults`."""
    field, offset, first, rest = _position(text, text, "invalid number at field start")
    if offset == 0:
        raise _invalid("character offset is zero", text)
    stop_field, stop_offset, second = None, None, ""
    if rest[:1] == ",":
        stop_field, stop_offset, second, rest = _position(rest[1:], text, "invalid number after ','")
    if rest:
        raise _invalid("stray character in field spec", text)
    if not first and not second:
        first = second = defaults
    start = Position(field, (offset or 1) - 1, "b" in first)
    stop = None if stop_field is None else Position(stop_field, stop_offset or 0, "b" in second)
    return Key(start, stop, first + second, tab, salt)


def _position(text: str, whole: str, problem: str) -> tuple[int, int | None, str, str]:
    found = _POSITION.match(text)
    assert found
    field, dot, offset, letters = found.groups()
    if not field:
        raise CommandError(f"{problem}: invalid count at start of {quote_value(text)}")
    if not field.strip("0"):
        raise _invalid("field number is zero", whole)
    if dot and not offset:
        after = quote_value(text[found.end(2) :])
        raise CommandError(f"invalid number after '.': invalid count at start of {after}")
    return _bounded(field) - 1, _bounded(offset) if dot else None, letters, text[found.end() :]


def _bounded(digits: str) -> int:
    return min(int(digits.lstrip("0")[:12] or 0), _FAR)


def _invalid(problem: str, text: str) -> CommandError:
    return CommandError(f"{problem}: invalid field specification {quote_value(text)}")
