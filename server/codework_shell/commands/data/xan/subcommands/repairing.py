"""Subcommands that make rows regular, or fill in and blank out what is implied."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile, islice

from ....context import CommandError
from ...jq.memory import paced
from ..call import Call, delimiter_of, subcommand
from ..grouping import group_columns
from ..language.values import make_regex
from ..series import Series
from ..sizes import fit_items
from ..table import Key, Row, key_of


def _filled_length(row: Row) -> int:
    return next((at + 1 for at in paced(range(len(row) - 1, 0, -1)) if row[at]), 1)


@subcommand(
    "fixlengths",
    "Pad or cut the rows to one length: by default the longest, not counting empty cells at the end.",
    options="""
    -l, --length N  to this length
    -H, --trust-header  to the length of the first row
    """,
    common="od",
)
def _fix_lengths(call: Call) -> None:
    mode, table = call.one_of("length", "trust-header"), call.only_table(has_headers=False)
    rows: Iterable[Row] = paced(chain.from_iterable(table.unchecked_batches))
    length = call.integer("length", table.width, least=1)
    if mode is None:
        rows = call.hold(rows)
        length = max(map(_filled_length, paced(rows)), default=1)
    fit_items(length)
    call.out.rows(row[:length] + [""] * (length - len(row)) for row in rows)


def _data_lines(call: Call, path: str) -> Iterator[str]:
    lines = paced(call.lines(path))
    if "tolerant" in call:
        lines = (part for line in lines for part in paced(line.split("\r")))
    if (flag := call.one_of("skip-lines", "skip-until", "skip-while")) == "skip-lines":
        return islice(lines, call.integer(flag), None)
    if flag:
        pattern = make_regex(call.get(flag, "")).pattern
        return dropwhile(lambda line: pattern.test(line) == (flag == "skip-while"), lines)
    return lines


@subcommand(
    "input",
    "Read CSV with unusual quoting, comments or lines before its header, and write it as usual.",
    options="""
    --tabs  the delimiter is a tab
    --quote CHAR  the quote character
    --escape CHAR  what stands before a quote in a cell, if it is not another quote
    --no-quoting  quotes are text
    --comment CHAR  skip the rows that start with this
    --trim  strip the white space around each cell
    -T, --tolerant  a lone CR ends a row too
    -L, --skip-lines N  skip this many lines first
    -U, --skip-until REGEX  skip lines until one matches
    -W, --skip-while REGEX  skip lines while they match
    """,
    common="od",
)
def _input(call: Call) -> None:
    (path,) = call.operands()
    comment, is_between_rows = call.character("comment", "#") if "comment" in call else None, True

    def lines() -> Iterator[str]:
        nonlocal is_between_rows
        for line in _data_lines(call, path):
            if not (comment and is_between_rows and line.startswith(comment)):
                is_between_rows = False
                yield line + "\n"

    try:
        for row in csv.reader(
            lines(),
            delimiter="\t" if "tabs" in call else call.character("delimiter", delimiter_of(path)),
            quotechar=call.character("quote", '"'),
            escapechar=call.character("escape", "") if "escape" in call else None,
            quoting=csv.QUOTE_NONE if "no-quoting" in call else csv.QUOTE_MINIMAL,
        ):
            is_between_rows = True
            fit_items(len(row))
            if row:
                call.out.row([text.strip() for text in row] if "trim" in call else row)
    except (csv.Error, ValueError) as error:
        raise CommandError(
            f"CSV error: {str(error).partition(' - ')[0]} (-T reads a lone CR as a line end)"
        ) from None


@subcommand(
    "blank",
    "Empty the selected cells of each row that has the same ones as the row before.",
    options="""
    -s, --select COLUMNS  the cells to compare and to empty
    -r, --redact TEXT  write this instead
    """,
)
def _blank(call: Call) -> None:
    table = call.only_table()
    columns, mark = table.select(call.get("select")), call.get("redact", "")
    key = key_of(columns)

    def rows() -> Iterator[Row]:
        previous = None
        for row in table:
            is_repeat, previous = key(row) == previous, key(row)
            for column in columns if is_repeat else ():
                row[column] = mark
            yield row

    call.emit(table, table.headers, rows())


@subcommand(
    "complete",
    "Sort by a column of integers or dates, and add an empty row for each value that is missing.",
    "COLUMN [FILE]",
    """
    -D, --dates  the values are years, months or days: 2024, 2024-03 or 2024-03-31
    -m, --min VALUE  start here, and drop the rows below
    -M, --max VALUE  end here, and drop the rows above
    -g, --groupby COLUMNS  complete each group of these, over the range of the whole file
    -R, --reverse  in descending order
    -S, --sorted  accepted: all work is done in memory
    --check  only tell whether nothing is missing
    """,
)
def _complete(call: Call) -> None:
    selection, path = call.operands("COLUMN")
    table, series = call.table(path), Series("dates" in call)
    column, grouping = table.column(selection), group_columns(call, table)
    if column in grouping:
        raise CommandError("the column to complete cannot be one of --groupby")
    low, high = (series.place(call.get(flag, "")) if flag in call else None for flag in ("min", "max"))
    if low is not None and high is not None and low > high:
        raise CommandError("--min is greater than --max")
    key, groups = (
        key_of(grouping),
        call.holding(dict[Key, dict[int, list[Row]]]({} if grouping else {(): {}})),
    )
    for row in table:
        groups.setdefault(key(row), {}).setdefault(series.place(row[column]), []).append(row)
    seen = [place for group in groups.values() for place in paced(group)]
    low, high = (
        min(seen, default=None) if low is None else low,
        max(seen, default=None) if high is None else high,
    )
    places = range(0) if low is None or high is None else range(low, high + 1)

    def rows() -> Iterator[Row]:
        for cells, group in groups.items():
            for place in paced(reversed(places) if "reverse" in call else iter(places)):
                if place in group:
                    yield from group[place]
                    continue
                if "check" in call:
                    raise CommandError(f"file is not complete: missing value {series.text(place)}")
                known = {**dict(zip(grouping, cells, strict=True)), column: series.text(place)}
                yield [known.get(at, "") for at in range(table.width)]

    if "check" not in call:
        call.emit(table, table.headers, rows())
        return
    for _ in rows():
        pass
    call.context.print("file is complete!")
