"""Subcommands for rows that are sorted already."""

import heapq
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from ....context import CommandError
from ...jq.memory import paced
from ..call import Call, subcommand
from ..language.values import parse_number
from ..table import Row, Table
from .combining import input_paths
from .ordering import sort_key


def _keyed(call: Call, path: str, table: Table, key: Callable[[Row], Any]) -> Iterator[tuple[Any, str, Row]]:
    """Rows that are out of order would give a wrong result without a word, so they draw a notice."""
    previous, is_reversed = None, "reverse" in call
    for row in table:
        found = key(row)
        if previous is not None and (previous < found if is_reversed else found < previous):
            call.context.notice(f"{path} is not sorted that way, so the result is not to be trusted")
        previous = found
        yield found, path, row


@subcommand(
    "merge",
    "Merge files that have the same columns and are sorted the same way.",
    "[FILE]...",
    """
    -s, --select COLUMNS  they are sorted by these
    -N, --numeric  as numbers
    -R, --reverse  in descending order
    -u, --uniq  keep one row for each value
    -S, --source-column NAME  put a column with each row's file first
    --paths FILE  the inputs are named by the lines of FILE
    --path-column COLUMN  that file is CSV, with the paths in COLUMN
    --glob PATTERN  the inputs are the files that match PATTERN
    """,
)
def _merge(call: Call) -> None:
    opened = ((path, call.table(path)) for path in paced(input_paths(call, call.arguments.operands)))
    tables = [(path, table) for path, table in opened if table.width]
    if not tables:
        return
    first = tables[0][1]
    for path, table in tables:
        if table.headers != first.headers:
            raise CommandError(f"{path} has other columns than {tables[0][0]}")
    key = sort_key(first.select(call.get("select")), "numeric" in call)
    inputs = [_keyed(call, path, table, key) for path, table in tables]
    merged = heapq.merge(*inputs, key=itemgetter(0), reverse="reverse" in call)
    kept = (next(run) for _, run in groupby(merged, itemgetter(0))) if "uniq" in call else merged
    added = call.arguments.all("source-column")[-1:]
    call.emit(first, added + first.headers, ([path, *row] if added else row for _, path, row in kept))


@subcommand(
    "bisect",
    "Print the rows of a sorted file from a value on.",
    "COLUMN VALUE FILE",
    """
    -S, --search  only the rows that have the value
    -E, --exclude  only the rows after those
    -N, --numeric  the column is sorted as numbers
    -R, --reverse  in descending order
    """,
)
def _bisect(call: Call) -> None:
    selection, value, path = call.operands("COLUMN", "VALUE")
    mode, table = call.one_of("search", "exclude"), call.table(path)
    if "numeric" in call and parse_number(value) is None:
        raise CommandError(f"'{value}' is not a number")
    key = sort_key([table.column(selection)], "numeric" in call)
    wanted = key([value] * table.width)

    def is_kept(found: Any) -> bool:
        if found == wanted:
            return mode != "exclude"
        return mode != "search" and (found < wanted) == ("reverse" in call)

    call.emit(
        table, table.headers, (row for found, _, row in _keyed(call, path, table, key) if is_kept(found))
    )
