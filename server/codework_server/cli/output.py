"""Tables for people, JSON for scripts. Text from a sandbox never reaches a terminal as control codes."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

_UNSEEN = re.compile(
    r"[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060\u2066-\u2069\ufeff"
    r"\ud800-\udfff\uef80-\uefff]"
)
"""Control codes, marks that hide or reorder text, and the stand-ins for bytes that are not UTF-8."""


def printable(text: str) -> str:
    return _UNSEEN.sub(lambda found: ascii(found[0])[1:-1], text)


def warn(message: str) -> None:
    sys.stdout.flush()
    print(f"codework: {printable(message)}", file=sys.stderr)


def print_json(value: Any, one_line: bool = False) -> None:
    """In UTF-8, whatever the locale."""
    encoded = msgspec.json.encode(value)
    sys.stdout.flush()
    sys.stdout.buffer.write((encoded if one_line else msgspec.json.format(encoded)) + b"\n")
    sys.stdout.buffer.flush()


def print_table(headings: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    for line in table_lines(headings, rows):
        print(line)


def table_lines(headings: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Never cuts a cell short: an id is of no use unless it can be copied whole."""
    from rich.cells import cell_len

    lines = [[_cell(value) for value in row] for row in ([headings, *rows] if headings else rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        yield "  ".join(cells).rstrip()


def _cell(value: object) -> str:
    return "-" if value is None or value == "" else printable(str(value)).replace("\n", " ")


def size_text(size: int | None) -> str | None:
    if size is None:
        return None
    amount, units = float(size), ["B", "KiB", "MiB", "GiB"]
    while amount >= 1024 and len(units) > 1:
        amount, units = amount / 1024, units[1:]
    return f"{size} B" if units[0] == "B" else f"{amount:.1f} {units[0]}"


def age_text(moment: float) -> str:
    seconds = max(0, time.time() - moment)
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f}{unit}"
    return f"{seconds:.0f}s"


def moment_text(moment: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(moment))
