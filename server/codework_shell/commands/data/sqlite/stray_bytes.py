"""Text that is not UTF-8. SQLite keeps it as it is, but its Python binding can pass it only as a blob."""

import re
from collections.abc import Sequence

from ....text import decode, encode
from .values import Row, Value

_STRAY = re.compile("[\udc80-\udcff]")
_STRING_OR_OTHER = re.compile(
    r"""'((?>[^']++|'')*+)'|("[^"]*+"|`[^`]*+`|\[[^\]]*+\])|--[^\n]*+|/\*.*?(?:\*/|\Z)""", re.DOTALL
)
_LONGEST_STATEMENT = 1 << 20


def has_stray_bytes(text: str) -> bool:
    return not text.isascii() and _STRAY.search(text) is not None


def as_blobs(fields: Sequence[str | None]) -> list[Value]:
    """For parameters that the statement casts back to text."""
    return [encode(field) if field and has_stray_bytes(field) else field for field in fields]


def without_stray_bytes(sql: str) -> str:
    """Spells such strings in hexadecimal, and drops such comments. A name stays, and is an error."""

    def respell(token: re.Match[str]) -> str:
        if token[2] or not has_stray_bytes(token[0]):
            return token[0]
        if not token[1]:
            return " "
        digits = encode(token[1].replace("''", "'")).hex()
        return f"(CAST(X'{digits}' AS TEXT))"

    return (
        _STRING_OR_OTHER.sub(respell, sql) if len(sql) <= _LONGEST_STATEMENT and has_stray_bytes(sql) else sql
    )


def query_of_blobs(query: str, width: int) -> str:
    """The same rows, with two columns for each: whether it is text, and then its bytes or else its value."""
    names = [f"c{number}" for number in range(width)]
    pairs = [f"typeof({c}) = 'text', iif(typeof({c}) = 'text', CAST({c} AS BLOB), {c})" for c in names]
    body = query.rstrip().rstrip(";")
    return f"WITH original({', '.join(names)}) AS ({body}\n) SELECT {', '.join(pairs)} FROM original"


def from_blobs(row: Row) -> Row:
    pairs = zip(row[::2], row[1::2], strict=True)
    return tuple(decode(value) if is_text and isinstance(value, bytes) else value for is_text, value in pairs)
