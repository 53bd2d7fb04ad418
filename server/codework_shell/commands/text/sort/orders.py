"""The orders of `sort`, each as a function from a field to a value that Python compares alike."""

import math
import re
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from ....errors import LimitExceeded
from ..inputs import MOST_AT_ONCE, limit_length

_LONGEST_VERSION = 65536
_NUMBER = re.compile(rb"[ \t\n]*(-?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))?(.?)")
_NUMBER_ON_LINE = re.compile(rb"[ \t]*(-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)|).*\n")
_FLOAT_DIGITS = 15
_FLOAT = re.compile(
    rb"\s*([-+]?(?:(0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?[0-9]{1,4})?)"
    rb"|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|nan))",
    re.IGNORECASE,
)
_UNITS = {b"k": 1} | {unit: rank for rank, unit in enumerate(b"K M G T P E Z Y".split(), 1)}
_MONTHS = {name: n for n, name in enumerate(b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(), 1)}

_VERSION_SUFFIX = re.compile(rb"[A-Za-z~][A-Za-z0-9~]*")
_VERSION_PART = re.compile(rb"([^0-9]*)0*([0-9]*)")
_LETTERS = bytes(byte for byte in range(128) if chr(byte).isalpha())
# "~" sorts before the end of a part, for which "0" stands, and letters before all else.
_VERSION_ORDER = b"~0" + _LETTERS + bytes(range(256)).translate(None, b"~0" + _LETTERS)
_VERSION_RANKS = bytes.maketrans(_VERSION_ORDER, bytes(range(256)))


def _read(number: re.Pattern[bytes], field: bytes) -> re.Match[bytes] | None:
    found = number.match(field, 0, MOST_AT_ONCE + 1)
    if len(field) > MOST_AT_ONCE:
        limit_length(found.end() if found else len(field) - len(field.lstrip()), "number length")
    return found


def _number_and_unit(field: bytes) -> tuple[int | Decimal, bytes]:
    found = _read(_NUMBER, field)
    assert found
    digits, unit = found.groups(b"0")
    return Decimal(digits.decode()) if b"." in digits or len(digits) > 100 else int(digits), unit


def numeric(field: bytes) -> int | Decimal:
    plain = field.lstrip(b" \t")
    if len(plain) < 100 and plain.isdigit():
        return int(plain)
    return _number_and_unit(field)[0]


def short_numbers(fields: list[bytes]) -> list[float] | None:
    """The fields as `numeric` reads them, unless a number has more digits than a float tells apart."""
    text = b"\n".join(fields)
    if not text.translate(None, b"0123456789.- \t\n") and max(map(len, fields)) <= _FLOAT_DIGITS:
        with suppress(ValueError):
            return list(map(float, fields))
    if len(text) > MOST_AT_ONCE:
        return None
    numbers = _NUMBER_ON_LINE.findall(text + b"\n")
    if len(numbers) != len(fields) or max(map(len, numbers)) > _FLOAT_DIGITS:
        return None
    return [float(number or 0) for number in numbers]


def human_numeric(field: bytes) -> tuple[int, int | Decimal]:
    number, unit = _number_and_unit(field)
    return _UNITS.get(unit, 0) * ((number > 0) - (number < 0)), number


def general_numeric(field: bytes) -> tuple[int, Decimal | int]:
    """What is no number comes first, then NaN, then the numbers."""
    found = _read(_FLOAT, field)
    if not found:
        return 0, 0
    text = found[1].decode()
    try:
        number = Decimal.from_float(float.fromhex(text)) if found[2] else Decimal(text)
    except OverflowError:
        number = Decimal.from_float(-math.inf if text[0] == "-" else math.inf)
    except InvalidOperation:
        number = Decimal.from_float(float(text))
    return (1, 0) if number.is_nan() else (2, number)


def month(field: bytes) -> int:
    return _MONTHS.get(field.lstrip(b" \t\n")[:3].upper(), 0)


def length_read(letter: str, field: bytes) -> int:
    """How much of a field the order n, g, h or M takes for its value."""
    if letter == "M":
        return 3 * bool(month(field))
    found = (_FLOAT if letter == "g" else _NUMBER).match(field)
    if not found or not found[1]:
        return 0
    return found.end(1) + (letter == "h" and found[2] in _UNITS)


def version(name: bytes) -> bytes:
    """Hidden names come first, and extensions count only between names that are otherwise equal."""
    rank = {b"": 0, b".": 1, b"..": 2}.get(name, 3 if name[:1] == b"." else 4)
    if len(name) > _LONGEST_VERSION:
        raise LimitExceeded(f"version length limit exceeded ({_LONGEST_VERSION} bytes)")
    pieces = name.split(b".")
    while len(pieces) > 1 and _VERSION_SUFFIX.fullmatch(pieces[-1]):
        pieces.pop()
    stem, whole = b".".join(pieces), _version_parts(name)
    return b"%c%b%b" % (rank, whole if stem == name else _version_parts(stem), whole)


def _version_parts(text: bytes) -> bytes:
    """Each run of other bytes, then its number with the length first. The last of them is empty."""
    parts = [
        b"%b\1%b%b" % (letters.translate(_VERSION_RANKS), len(digits).to_bytes(3), digits)
        for letters, digits in _VERSION_PART.findall(text)
    ]
    return b"".join(parts if text else parts * 2)
