"""Finds where SQL statements end, and points at a fault in one."""

import re
from collections.abc import Iterator

import apsw

from ....runtime import tick
from ....text import decode, encode

_TOKEN = re.compile(r"""'[^']*'?|"[^"]*"?|`[^`]*`?|\[[^\]]*\]?|--.*|/\*(?s:.*?)(?:\*/|\Z)|;""")
_BLANK = re.compile(r"(?>[\s;]+|--.*|/\*(?s:.*?)\*/)*+")
_TRIGGER = re.compile(r"(?:explain\s.{0,40}?)?create\s+(?:temp\w*\s+)?trigger\b", re.IGNORECASE | re.DOTALL)
_CONTEXT_BEFORE, _CONTEXT_LENGTH, _ARROW_ROOM = 50, 78, 25


def skip_blank(sql: str, start: int = 0) -> int:
    """The position after any spaces, comments and semicolons."""
    blank = _BLANK.match(sql, start)
    return blank.end() if blank else start


def split(sql: str) -> Iterator[tuple[int, int]]:
    """The start and end of each statement. The last may lack its semicolon."""
    start = skip_blank(sql)
    for token in _TOKEN.finditer(sql):
        tick()
        end = token.end()
        if token[0] != ";" or end <= start:
            continue
        may_end = sql[max(start, end - 80) : end - 1].rstrip()[-3:].lower() == "end"
        if not _TRIGGER.match(sql, start) or (may_end and is_complete(sql[start:end])):
            yield start, end
            start = skip_blank(sql, end)
    if start < len(sql):
        yield start, len(sql)


def is_complete(sql: str) -> bool:
    return apsw.complete(sql.encode("utf-8", "replace").decode().replace("\0", " "))


def error_context(sql: str, offset: int) -> str:
    """Two more lines for a message: the SQL around a byte offset, and an arrow."""
    if offset < 0:
        return ""
    skipped = max(0, offset - _CONTEXT_BEFORE)
    shown = re.sub(r"\s", " ", decode(encode(sql)[skipped : skipped + _CONTEXT_LENGTH]))
    offset -= skipped
    arrow = (
        " " * offset + "^--- error here" if offset < _ARROW_ROOM else " " * (offset - 14) + "error here ---^"
    )
    return f"\n  {shown}\n  {arrow}"
