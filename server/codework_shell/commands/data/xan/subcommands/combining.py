"""Subcommands that put several inputs together."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, zip_longest
from operator import itemgetter
from typing import Any

from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps
from codework_shell.streams import Collector, Source
from codework_shell.text import decode

from ....context import CommandError, UsageError
from ...jq.memory import paced
from ..call import Call, subcommand
from ..matching import Inside, UrlPrefix
from ..table import Row, Table, key_of
from .ordering import sort_key

_SIDES = ("left", "right")

Pair = tuple[Row | None, Row | None]
Finder = Callable[[Row], list[int]]
"""The numbers of the held rows that go with a streamed one."""


def _join_key(call: Call, columns: list[int]) -> Callable[[Row], Any]:
    """The key of a row, or None if it joins with nothing."""
    cells, numeric = key_of(columns), sort_key(columns, is_numeric=True)
    joins_empty, ignore_case, is_numeric = (
        "nulls" in call or "cross" in call,
        "ignore-case" in call,
        "numeric" in call,
    )

    def key(row: Row) -> Any:
        found = cells(row)
        if not joins_empty and not any(found):
            return None
        if is_numeric:
            return tuple(numeric(row))
        return tuple(map(str.lower, found)) if ignore_case else found

    return key


def _exact_finder(call: Call, held: list[Row], held_columns: list[int], columns: list[int]) -> Finder:
    held_key, key = _join_key(call, held_columns), _join_key(call, columns)
    index = call.holding(dict[Any, list[int]]())
    for number, row in enumerate(held):
        tick()
        index.setdefault(held_key(row), []).append(number)
    index.pop(None, None)
    return lambda row: index.get(key(row), [])


def _fuzzy_finder(call: Call, held: list[Row], held_columns: list[int], columns: list[int]) -> Finder:
    if len(held_columns) != 1:
        raise CommandError("the patterns of a fuzzy join must be in a single column")
    sources = [row[held_columns[0]] for row in held]
    if "url-prefix" in call:
        prefixes = UrlPrefix(sources, "ignore-case" in call)
        return lambda row: sorted({number for at in columns for number in prefixes.longest(row[at])})
    matcher = Inside(sources, "regex" in call, "ignore-case" in call)
    return lambda row: sorted(
        {hit.pattern for at in columns for hit in matcher.hits(row[at], overlapping=True)}
    )


def _pairs(streamed: Table, held: list[Row], find: Finder, kind: str) -> Iterator[Pair]:
    """Each pair has the streamed row first."""
    unmatched = dict(enumerate(held)) if kind == "full" else {}
    for row in streamed:
        found = find(row)
        if kind in ("semi", "anti"):
            if bool(found) == (kind == "semi"):
                yield row, None
            continue
        if not found and kind in ("left", "right", "full"):
            yield row, None
        for number in found:
            unmatched.pop(number, None)
            yield row, held[number]
    yield from ((None, row) for row in unmatched.values())


def _dropped_key(call: Call, kind: str, are_same: bool) -> str:
    """A key that both sides name alike is given once, where no information is lost by that."""
    if "drop-key" in call:
        return call.choice("drop-key", "none", "left", "right", "both")
    if not are_same or any(
        flag in call for flag in ("no-headers", "ignore-case", "contains", "regex", "url-prefix")
    ):
        return "none"
    return {"inner": "right", "left": "right", "right": "left"}.get(kind, "none")


def _join_operands(call: Call) -> list[str]:
    if "cross" in call:
        given = call.arguments.operands
        left, right = given[1::2] if len(given) == 4 else call.operands("FILE1", "FILE2", has_input=False)
        return ["!", left, "!", right]
    if len(call.arguments.operands) == 3:
        selection, left, right = call.arguments.operands
        return [selection, left, selection, right]
    return call.operands("COLUMNS1", "FILE1", "COLUMNS2", "FILE2", has_input=False)


@subcommand(
    "join",
    "Join the rows of two files whose keys are equal.",
    "COLUMNS1 FILE1 [COLUMNS2] FILE2",
    """
    --inner  only the rows that match (the default)
    --left  also the left rows without a match
    --right  also the right rows without a match
    --full  also the rows of both files without a match
    --semi  the left rows that have a match, alone
    --anti  the left rows that have none
    --cross  every left row with every right row; takes no columns
    -c, --contains  the right key is a substring of the left one
    --regex  the right key is a regular expression for the left one
    -u, --url-prefix  the left key is a URL under the right one
    --simplified-urls  accepted: the scheme and www never count
    -i, --ignore-case  ignore case
    --nulls  empty keys match each other
    -D, --drop-key SIDE  leave out the key of: left, right, both or none (default: a repeated one)
    -l, --prefix-left TEXT  put TEXT before the left column names
    -r, --prefix-right TEXT  put TEXT before the right column names
    -S, --sorted  both files are sorted by their keys, and so is the result
    -R, --reverse  with -S, in descending order
    -N, --numeric  with -S, keys are numbers
    """,
    common="ptond",
)
def _join(call: Call) -> None:
    kind = call.one_of("inner", "left", "right", "full", "semi", "anti", "cross") or "inner"
    is_fuzzy = call.one_of("contains", "regex", "url-prefix", "sorted") not in (None, "sorted")
    if is_fuzzy and kind not in ("inner", "left", "semi", "anti"):
        raise CommandError(f"a fuzzy join cannot be --{kind}")
    for flag in ("reverse", "numeric"):
        call.needs(flag, "sorted")
    operands = _join_operands(call)
    tables = [call.table(path) for path in operands[1::2]]
    keys = [table.select(selection) for table, selection in zip(tables, operands[::2], strict=True)]
    if len(keys[0]) != len(keys[1]) and not is_fuzzy:
        raise CommandError("not the same number of columns selected on left & right!")
    dropped = _dropped_key(call, kind, tables[0].names(keys[0]) == tables[1].names(keys[1]))
    shown = [
        tables[at].others(keys[at] if dropped in (side, "both") else []) for at, side in enumerate(_SIDES)
    ]
    if kind in ("semi", "anti"):
        shown[1] = []
    # The side that is streamed sets the order of the result.
    streamed = int(
        kind == "right" or not (is_fuzzy or "sorted" in call or kind in ("left", "semi", "anti", "cross"))
    )
    held = call.hold(tables[1 - streamed])
    find = (_fuzzy_finder if is_fuzzy else _exact_finder)(call, held, keys[1 - streamed], keys[streamed])
    pairs: Iterable[Pair] = _pairs(tables[streamed], held, find, kind)
    if streamed:
        pairs = ((left, right) for right, left in pairs)
    if "sorted" in call and kind == "full":
        pairs = _in_key_order(call, pairs, keys)
    headers = [
        call.get(f"prefix-{side}", "") + name
        for at, side in enumerate(_SIDES)
        for name in tables[at].names(shown[at])
    ]
    rows = (
        [row[at] if row else "" for row, columns in zip(pair, shown, strict=True) for at in columns]
        for pair in pairs
    )
    call.emit(tables[0], headers, rows)


def _in_key_order(call: Call, pairs: Iterable[Pair], keys: list[list[int]]) -> list[Pair]:
    left_key, right_key = (sort_key(columns, "numeric" in call) for columns in keys)
    keyed = call.hold(
        (left_key(left) if left else right_key(right or []), (left, right)) for left, right in paced(pairs)
    )
    return [pair for _, pair in sort_in_steps(keyed, itemgetter(0), "reverse" in call)]


def _glob(call: Call, pattern: str) -> list[str]:
    """The shell expands it. Only the wildcards are left unquoted."""
    word = "".join(
        char if char in "*?[]!-^" or char.isalnum() else "\\" + char for char in pattern.replace("\n", "?")
    )
    output = Collector()
    script = f'shopt -s nullglob globstar; for path in {word}; do printf "%s\\0" "$path"; done'
    call.context.run(["bash", "-c", script], stdin=Source(b""), stdout=output)
    if not output.value():
        raise CommandError(f"no file matches '{pattern}'")
    return decode(output.value()).split("\0")[:-1]


def input_paths(call: Call, given: list[str]) -> list[str]:
    call.needs("path-column", "paths")
    source = call.one_of("paths", "glob")
    if source is None:
        return given or ["-"]
    if given:
        raise UsageError(f"--{source} cannot be used with other inputs")
    if source == "glob":
        return _glob(call, call.get("glob", ""))
    if "path-column" not in call:
        return [line for line in call.lines(call.get("paths", "")) if line]
    table = call.table(call.get("paths", ""), has_headers=True)
    column = table.column(call.get("path-column", ""))
    return [row[column] for row in table]


def _numbered(headers: Row) -> list[tuple[str, int]]:
    """Tells namesakes apart."""
    seen: Counter[str] = Counter()
    columns = []
    for name in paced(headers):
        columns.append((name, seen[name]))
        seen[name] += 1
    return columns


def _common_columns(call: Call, tables: list[Table]) -> list[tuple[str, int]]:
    counts = Counter(column for table in tables for column in _numbered(table.headers))
    columns = [column for column, count in counts.items() if "union" in call or count == len(tables)]
    if not columns:
        raise CommandError("the inputs have no column in common")
    return columns


def _cat_rows(call: Call, paths: list[str]) -> None:
    mode = call.one_of("union", "intersection", "raw")
    call.one_of("no-headers", "union", "intersection")
    tables: Iterable[Table] = map(call.table, paths)
    columns = None
    if mode in ("union", "intersection"):
        tables = list(tables)
        columns = _common_columns(call, tables)
    added, headers = call.arguments.all("source-column")[-1:], None
    for path, table in zip(paths, tables, strict=True):
        if not table.width:
            continue
        if headers is None:
            headers = [name for name, _ in columns] if columns else table.headers
            call.emit(table, added + headers, ())
        rows: Iterable[Row] = chain.from_iterable(table.unchecked_batches) if mode == "raw" else table
        if columns:
            places = {column: at for at, column in enumerate(_numbered(table.headers))}
            rows = _rearranged(table, [places.get(column) for column in columns])
        elif table.headers != headers and mode != "raw":
            if table.width != len(headers):
                raise CommandError(
                    f"{path} has {table.width} columns, but the first input has {len(headers)}: use -U or -I"
                )
            call.context.notice(
                f"{path} has other headers than the first input,"
                " and its columns were taken by position: use -U to match them by name"
            )
        call.out.rows(([path, *row] for row in rows) if added else rows)


def _rearranged(table: Table, sources: list[int | None]) -> Iterator[Row]:
    return (["" if source is None else row[source] for source in sources] for row in table)


def _cat_columns(call: Call, paths: list[str]) -> None:
    tables = list(map(call.table, paths))
    groups = zip_longest(*tables) if "pad" in call else zip(*tables, strict=False)
    rows = (
        [cell for table, row in zip(tables, group, strict=True) for cell in row or [""] * table.width]
        for group in groups
    )
    call.emit(tables[0], [name for table in tables for name in table.headers], rows)


@subcommand(
    "cat",
    "Put files one under another (rows), or side by side (cols or columns).",
    "rows|cols [FILE]...",
    """
    -p, --pad  cols: go on to the end of the longest file, not the shortest
    -U, --union  rows: match columns by name, and keep all of them
    -I, --intersection  rows: match columns by name, and keep those that every file has
    -S, --source-column NAME  rows: put a column with each row's file first
    --raw  rows: do not check the number of cells
    --paths FILE  the inputs are named by the lines of FILE
    --path-column COLUMN  that file is CSV, with the paths in COLUMN
    --glob PATTERN  the inputs are the files that match PATTERN
    """,
)
def _cat(call: Call) -> None:
    direction, *given = call.arguments.operands or [""]
    if direction not in ("rows", "cols", "columns"):
        raise UsageError("the first argument must be rows or cols")
    for flag in ("pad",) if direction == "rows" else ("union", "intersection", "source-column", "raw"):
        if flag in call:
            raise UsageError(f"--{flag} does not apply to cat {direction}")
    if paths := input_paths(call, given):
        (_cat_rows if direction == "rows" else _cat_columns)(call, paths)
