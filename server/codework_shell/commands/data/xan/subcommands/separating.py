"""`xan separate`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from codework_shell.patterns import Pattern
from codework_shell.text import decode, encode

from ....context import CommandError
from ...jq.memory import paced
from ..call import Call, parse_integer, subcommand
from ..language.values import make_regex
from ..sizes import MAX_ITEMS, fit_items
from ..table import Row, parse_row


class _Splitter(NamedTuple):
    parts: Callable[[str, int], Iterable[str]]
    """Takes a cell and a count. Where it can, the part with that number has all the rest."""
    least: int
    """A cell that gives fewer parts was not separated."""
    fixed: int | None = None
    """How many parts there are, if the separator says so."""
    names: dict[int, str] | None = None


def _between(pattern: Pattern, text: str, most: int) -> Iterator[str]:
    at = 0
    for found in islice(pattern.finditer(text), most - 1):
        yield text[at : found.start()]
        at = found.end()
    yield text[at:]


def _by_regex(call: Call, source: str) -> _Splitter:
    pattern, mode = make_regex(source).pattern, call.one_of("match", "captures", "all-captures")
    if mode is None:
        return _Splitter(lambda text, most: _between(pattern, text, most), 2)
    if mode == "match":
        return _Splitter(lambda text, _: (found[0] for found in pattern.finditer(text)), 1)
    if not pattern.group_count:
        raise CommandError(f"--{mode} needs a pattern with a group in parentheses")

    def groups(text: str, _: int) -> Iterator[str]:
        matches = islice(pattern.finditer(text), 1 if mode == "captures" else None)
        return (group or "" for found in matches for group in found.groups())

    if mode == "all-captures":
        return _Splitter(groups, 1)
    return _Splitter(
        groups, 1, pattern.group_count, {at - 1: name for name, at in pattern.group_names.items()}
    )


def _by_width(width: int) -> _Splitter:
    def parts(text: str, most: int) -> Iterator[str]:
        data = encode(text)
        for number, start in enumerate(range(0, len(data), width)[:most], 1):
            yield decode(data[start : None if number == most else start + width])

    return _Splitter(parts, 1)


def _by_offsets(mode: str, text: str) -> _Splitter:
    given = [parse_integer(part.strip(), f"each of --{mode}") for part in paced(text.split(","))]
    offsets = given if mode == "offsets" else [0, *(accumulate(given) if mode == "widths" else given)]
    if len(offsets) < 2 or any(start >= end for start, end in pairwise(offsets)):
        raise CommandError(f"--{mode} must give at least two offsets, each greater than the last")
    spans = [*pairwise(offsets), *([(offsets[-1], None)] if mode == "cuts" else [])]

    def parts(cell: str, _: int) -> Iterator[str]:
        data = encode(cell)
        return (decode(data[start:end]) for start, end in spans if start < len(data))

    return _Splitter(parts, len(spans), len(spans))


def _splitter(call: Call, separator: str) -> _Splitter:
    mode = call.one_of("regex", "fixed-width", "widths", "cuts", "offsets")
    for flag in ("match", "captures", "all-captures"):
        call.needs(flag, "regex")
    if mode == "regex":
        return _by_regex(call, separator)
    if mode == "fixed-width":
        return _by_width(parse_integer(separator, "the width", 1))
    if mode:
        return _by_offsets(mode, separator)
    if not separator:
        raise CommandError("the separator is empty: use --fixed-width 1 for single bytes")
    return _Splitter(lambda text, most: text.split(separator, most - 1), 2)


def _given_names(call: Call, splitter: _Splitter) -> Row:
    call.one_of("into", "prefix")
    names = parse_row(call.get("into", "")) if "into" in call else []
    if len(names) > min(call.integer("max", MAX_ITEMS, least=1), splitter.fixed or MAX_ITEMS):
        raise CommandError("--into has more names than there can be parts")
    return names


@subcommand(
    "separate",
    "Split one column into several.",
    "COLUMN SEPARATOR [FILE]",
    """
    -r, --regex  SEPARATOR is a regex
    -m, --match  with -r, the parts are its matches
    -c, --captures  with -r, the parts are the groups of its first match, whose names they take
    -C, --all-captures  with -r, the parts are the groups of every match
    --fixed-width  SEPARATOR is the width of each part, in bytes
    --widths  SEPARATOR lists the widths of the parts: 2,4,3
    --cuts  SEPARATOR lists where to cut: 2,6
    --offsets  SEPARATOR lists where the parts start, and where the last ends: 0,2,6,9
    -L, --lines  the input is lines of text, and no COLUMN is given
    -M, --max N  make this many columns
    --into NAMES  the names of the new columns; an empty one drops its part
    --prefix TEXT  name them TEXT1, TEXT2 and so on, not after COLUMN
    --too-many WHAT  error (the default), drop, or merge the extra parts into the last
    -k, --keep  keep COLUMN too
    --trim  strip the white space around each part
    -F, --filter  drop the rows that could not be separated
    """,
)
def _separate(call: Call) -> None:
    rows: Iterable[Row]
    if "lines" in call:
        separator, path = call.operands("SEPARATOR")
        headers, column, rows = ["line"], 0, ([line] for line in paced(call.lines(path)) if line)
    else:
        selection, separator, path = call.operands("COLUMN", "SEPARATOR")
        rows = table = call.table(path)
        headers, column = table.headers, table.column(selection)
    splitter, extras = _splitter(call, separator), call.choice("too-many", "error", "drop", "merge")
    names = _given_names(call, splitter)
    if extras != "error":
        call.needs("too-many", "max", "into")
    if extras == "merge" and (splitter.fixed or "match" in call or "all-captures" in call):
        raise CommandError("--too-many merge needs a separator or --fixed-width")
    count = call.integer("max") or len(names) or splitter.fixed
    if count is None:
        rows = call.hold(rows)
        count = max(
            (sum(1 for _ in paced(splitter.parts(row[column], MAX_ITEMS + 1))) for row in paced(rows)),
            default=0,
        )
    fit_items(count)
    prefix, named = call.get("prefix", headers[column]), splitter.names or {}
    names += [named.get(at, f"{prefix}{at + 1}") for at in range(len(names), count)]
    start, kept = column + ("keep" in call), [at for at, name in enumerate(names) if name]
    if "no-headers" not in call:
        call.out.row([*headers[:start], *filter(None, names), *headers[column + 1 :]])
    for row in paced(rows):
        parts = list(islice(paced(splitter.parts(row[column], count + (extras != "merge"))), count + 1))
        if len(parts) > count and extras == "error":
            raise CommandError(f"'{row[column][:80]}' has more than {count} parts: see --too-many")
        if len(parts) >= splitter.least or "filter" not in call:
            parts = [part.strip() for part in parts] if "trim" in call else parts
            cells = [parts[at] if at < len(parts) else "" for at in kept]
            call.out.row([*row[:start], *cells, *row[column + 1 :]])
