"""SQLite's values as text, and as SQL."""

import math
import re

import apsw

from ....text import decode, encode
from .reals import exact_text, real_text

Value = int | float | str | bytes | None
Row = tuple[Value, ...]

_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_LINE_ENDS = {"\r": ("\\r", 13), "\n": ("\\n", 10)}


def as_text(value: Value, null: str = "") -> str:
    """The shell shows a blob up to its first NUL."""
    if isinstance(value, str):
        return value
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float):
        return real_text(value)
    return null if value is None else decode(value.partition(b"\0")[0])


def exact_number(number: int | float) -> str:
    """With enough digits to be read back as it is."""
    if isinstance(number, int):
        return str(number)
    return ("1e999" if number > 0 else "-1e999") if math.isinf(number) else exact_text(number)


def literal(value: Value) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    return "NULL" if value is None else exact_number(value)


def one_line_literal(value: Value) -> str:
    """For INSERT. Line ends are spelt so that no tool that converts them can change the value."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        return f"{int(value)}.0"
    if isinstance(value, str) and "\0" in value:
        return f"CAST({literal(encode(value))} AS TEXT)"
    text = literal(value)
    for end, (mark, code) in _LINE_ENDS.items():
        if end in text and mark not in text:
            text = f"replace({text.replace(end, mark)},'{mark}',char({code}))"
    return text


def quoted_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def identifier(name: str) -> str:
    """Quoted only if it has to be."""
    return name if _IDENTIFIER.fullmatch(name) and name.upper() not in apsw.keywords else quoted_name(name)
