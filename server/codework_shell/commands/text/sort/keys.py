"""The keys of `sort`: which part of a line each one takes, and how it is compared."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ....runtime import tick
from ....streams import CHUNK
from ....tuning import step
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
        for start in range(0, len(lines), _STEP):
            batch = lines[start : start + _STEP]
            for part in [batch] if sum(map(len, batch)) < CHUNK else ([line] for line in batch):
                values += self._convert(self._fields(part))
                tick()
        return values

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
        start, stop, tab = self._start, self._stop, self._tab
        if not stop and start == Position(0, 0):
            return lines
        limit_length(len(lines[0]))
        if tab and start == stop == Position(start.field, 0):
            index = start.field
            rows = [line.split(tab, index + 1) for line in lines]
            return [row[index] if len(row) > index else b"" for row in rows]
        begin = self._locator(start, False)
        if not stop:
            return [line[begin(line).end() :] for line in lines]
        end = self._locator(stop, not stop.offset)
        return [line[begin(line).end() : end(line).end()] for line in lines]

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
