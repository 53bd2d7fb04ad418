"""cut."""

import re
import sys
from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter

from ...errors import LimitExceeded
from ...runtime import charge, release, tick
from ...streams import CHUNK
from ...text import encode
from ...tuning import cache_size, fast_from
from ..context import Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from .inputs import MOST_AT_ONCE, all_blocks, line_end, split_lines

Cutter = Callable[[list[bytes]], list[bytes]]
_OPEN = sys.maxsize
_TABLE_BYTES = fast_from(8192)
_MOST_IN_PATTERN = 64
_LONGEST_JOINER = 256
"""One native call can put it between all the fields of a chunk."""


def _range(item: str, rest: str, fields: bool) -> tuple[int, int]:
    """Indexes as for a slice. `rest` is the list from this item on, which an error shows."""
    if stray := re.search(r"[^0-9-]", item):
        what = "field value" if fields else "byte/character position"
        raise UsageError(f"invalid {what} {quote_value(rest[stray.start() :])}")
    low, dash, high = item.partition("-")
    if "-" in high:
        raise UsageError("invalid field range" if fields else "invalid byte or character range")
    if item == "-":
        raise UsageError("invalid range with no endpoint: -")
    for number in (low, high):
        if len(number) > 19:
            what = "field number" if fields else "byte/character offset"
            raise UsageError(f"{what} {quote_value(number)} is too large")
    if not low.strip("0") and (low or not dash):
        raise UsageError(f"{'fields' if fields else 'byte/character positions'} are numbered from 1")
    start = int(low or 1)
    stop = int(high or _OPEN) if dash else start
    if stop < start:
        raise UsageError("invalid decreasing range")
    return min(start, _OPEN) - 1, min(stop, _OPEN)


def parse_list(text: str, fields: bool, complement: bool) -> list[slice]:
    ranges, offset = [], 0
    for item in re.split("[, \t]", text):
        ranges.append(_range(item, text[offset : offset + 200], fields))
        offset += len(item) + 1
        tick()
    merged: list[int] = []
    for start, stop in sorted(ranges):
        if merged and start < merged[-1]:
            merged[-1] = max(merged[-1], stop)
        else:
            merged += start, stop
    if complement:
        merged = [0, *merged, _OPEN]
    return [slice(a, b) for a, b in zip(merged[::2], merged[1::2], strict=True) if a < b]


def _byte_cutter(spans: list[slice], joiner: bytes) -> Cutter:
    if len(spans) == 1:
        return lambda lines: list(map(itemgetter(spans[0]), lines))
    return lambda lines: [joiner.join(filter(None, map(line.__getitem__, spans))) for line in lines]


def _after_delimiters(line: bytes, start: int, count: int, delimiter: bytes) -> int | None:
    """Where the field begins that is `count` fields after the one at `start`."""
    while count:
        piece = line[start : start + CHUNK]
        if not piece:
            return None
        found = piece.count(delimiter)
        start += len(piece) - (len(piece.split(delimiter, count)[-1]) if found >= count else 0)
        count -= min(found, count)
        tick()
    return start


def _cut_long_line(line: bytes, spans: list[slice], delimiter: bytes, joiner: bytes) -> bytes:
    """Does not split the line, as making millions of fields would hold the loop."""
    parts, field = list[bytes](), 0
    stop: int | None = 0
    for span in spans:
        start = None if stop is None else _after_delimiters(line, stop, span.start - field, delimiter)
        if start is None:
            break
        stop, field = _after_delimiters(line, start, span.stop - span.start, delimiter), span.stop
        parts.append(joiner if parts else b"")
        end = len(line) if stop is None else stop - 1
        for at in range(start, end, CHUNK):
            parts.append(line[at : min(at + CHUNK, end)].replace(delimiter, joiner))
            charge(len(parts[-1]))
            tick()
    release(sum(map(len, parts)))
    return b"".join(parts) if delimiter in line else line


def _field_cutter(spans: list[slice], delimiter: bytes, joiner: bytes) -> Cutter:
    """A line without the delimiter comes out whole."""
    first = spans[0].start if spans else 0
    single = spans == [slice(first, first + 1)]
    if single and not first:
        return lambda lines: [line.partition(delimiter)[0] for line in lines]
    if single and first < CHUNK:
        return lambda lines: [
            row[first] if len(row := line.split(delimiter, first + 1)) > first else b"" if row[1:] else line
            for line in lines
        ]
    needed = spans[-1].stop if spans else 1

    def cut_line(line: bytes) -> bytes:
        if len(line) > CHUNK:
            return _cut_long_line(line, spans, delimiter, joiner)
        row = line.split(delimiter, needed)
        if len(row) == 1:
            return line
        chosen: list[bytes] = []
        for span in spans:
            chosen += row[span]
        return joiner.join(chosen)

    return lambda lines: list(map(cut_line, lines))


@lru_cache(maxsize=cache_size(64))
def _row_pattern(given: tuple[tuple[str, str], ...]) -> re.Pattern[bytes] | None:
    """Matches a line that has all the fields, with a group for each stretch of them; or else all the rest."""
    options = dict(given)
    delimiter = encode(options.get("delimiter", "\t")) or b"\0"
    if options.keys() - {"delimiter"} != {"fields"} or delimiter == b"\n":
        return None
    # Only a last field is kept from running into the next line, as that is slower. It shows in the count.
    mark, parts, done = re.escape(delimiter), [], 0
    field = b"[^%s]*+%s" % (mark, mark)
    for span in parse_list(options["fields"], True, False):
        last = span.start if span.stop == _OPEN else span.stop - 1
        if last > _MOST_IN_PATTERN:
            return None
        ending = b".*+" if span.stop == _OPEN else b"[^%s\n]*+" % mark
        parts.append(b"%s(%s%s)" % (field * (span.start - done), field * (last - span.start), ending))
        done = span.stop
    return re.compile(mark.join(parts) + b".*+\n|(?s:.+)")


def _cut_table(block: bytes, arguments: Arguments) -> bytes | None:
    """Cuts all the lines in one call, if none lacks a field."""
    pattern = _row_pattern(tuple(arguments.given))
    if pattern is None or not block.endswith(b"\n"):
        return None
    # The extra byte is one more match, but only if every line was a match of its own.
    rows = pattern.findall(block + b".")[:-1]
    if len(rows) != block.count(b"\n"):
        return None
    delimiter = encode(arguments.get("delimiter", "\t")) or b"\0"
    return b"\n".join(map(delimiter.join, rows) if pattern.groups > 1 else rows) + b"\n"


@lru_cache(maxsize=64)
def _cutter(given: tuple[tuple[str, str], ...]) -> tuple[Cutter, int]:
    """Also how many lines to give it at once. Cached, as loops run the same `cut` line after line."""
    options = dict(given)
    lists = [value for name, value in given if name in ("bytes", "characters", "fields")]
    delimiter = encode(options.get("delimiter", "\t")) or b"\0"
    if len(lists) > 1:
        raise UsageError("only one list may be specified")
    if len(delimiter) > 1:
        raise UsageError("the delimiter must be a single character")
    if not lists:
        raise UsageError("you must specify a list of bytes, characters, or fields")
    fields = "fields" in options
    if "delimiter" in options and not fields:
        raise UsageError("an input delimiter may be specified only when operating on fields")
    if "only-delimited" in options and not fields:
        raise UsageError("suppressing non-delimited lines makes sense\n\tonly when operating on fields")
    spans = parse_list(lists[0], fields, "complement" in options)
    joiner = encode(options["output-delimiter"]) or b"\0" if "output-delimiter" in options else b""
    if len(joiner) > _LONGEST_JOINER:
        raise LimitExceeded(f"output delimiter length limit exceeded ({_LONGEST_JOINER} bytes)")
    step = 4096 // (len(spans) + 1) + 1
    if not fields:
        return _byte_cutter(spans, joiner), step
    cutter = _field_cutter(spans, delimiter, joiner or delimiter)
    if "only-delimited" in options:
        return lambda lines: cutter([line for line in lines if delimiter in line]), step
    return cutter, step


@command(
    "cut",
    "Print chosen parts of each line.",
    usage="OPTION... [FILE]...",
    options="""
    -b, --bytes=LIST               choose these bytes
    -c, --characters=LIST          the same as -b, as in GNU cut
    -d, --delimiter=DELIM          fields end at DELIM, not at a tab
    -f, --fields=LIST              choose these fields
    -n                             no effect, as in GNU cut
        --complement               choose all but those in LIST
    -s, --only-delimited           leave out lines that have no delimiter
        --output-delimiter=STRING  put STRING between the parts
    -z, --zero-terminated          lines end with NUL
    LIST is made of N, N-, N-M and -M, counted from 1 and joined by commas.
    """,
)
def cut(context: Context, arguments: Arguments) -> None:
    (cutter, step), end = _cutter(tuple(arguments.given)), line_end(arguments)
    if arguments.get("delimiter") == "\n" and end == b"\n":
        # With the newline as the delimiter, a whole input is one row of fields.
        for block in all_blocks(context, arguments.operands, b"\0"):
            context.write(b"".join(row + end for row in cutter([block.removesuffix(end)])))
        return
    for block in all_blocks(context, arguments.operands, end):
        if _TABLE_BYTES <= len(block) <= MOST_AT_ONCE and (table := _cut_table(block, arguments)):
            context.write(table)
            continue
        lines = split_lines(block, end)
        for start in range(0, len(lines), step):
            if parts := cutter(lines[start : start + step]):
                context.write(end.join(parts) + end)
            tick()
