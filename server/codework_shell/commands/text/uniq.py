"""uniq."""

import re
from collections.abc import Callable, Iterator
from itertools import compress, groupby
from operator import ne, sub

from ...runtime import tick
from ...tuning import step
from ..choices import choose
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote
from ..sizes import read_size
from .inputs import MOST_AT_ONCE, check_operands, describe, limit_length, line_end

Key = Callable[[bytes], bytes] | None
_STEP = step(4096, tiny=2)


def _count(text: str, what: str) -> int:
    count = read_size(text, "")
    if count is None:
        raise CommandError(f"{text}: invalid number of {what}")
    return min(count, 2**31 - 2)


def _key(arguments: Arguments) -> Key:
    """The part of a line that is compared, or None for all of it."""
    if not arguments.last_of("skip-fields", "NUM", "skip-chars", "check-chars", "ignore-case"):
        return None
    fields = _count(arguments.get("skip-fields", arguments.get("NUM", "0")), "fields to skip")
    skipped = _count(arguments.get("skip-chars", "0"), "bytes to skip")
    width = _count(arguments.get("check-chars", "9999999999"), "bytes to compare")
    skip_fields = re.compile(rb"(?:[ \t\n]*+[^ \t\n]*+){0,%d}+" % fields).match
    fold = "ignore-case" in arguments

    def key(line: bytes) -> bytes:
        start = skipped
        if fields and (found := skip_fields(line, 0, MOST_AT_ONCE + 1)):
            limit_length(found.end())
            start += found.end()
        part = line[start : start + width]
        if len(part) > MOST_AT_ONCE:
            tick()
        return part.upper() if fold else part

    return key


def _runs(batches: Iterator[list[bytes]], key: Key) -> Iterator[list[tuple[bytes, int]]]:
    """Lists of finished runs of equal lines, each run as its first line and its length."""
    last: tuple[bytes, int] | None = None
    for batch in batches:
        for start in range(0, len(batch), _STEP):
            lines = batch[start : start + _STEP]
            keys = list(map(key, lines)) if key else lines
            firsts = list(compress(range(len(lines)), map(ne, keys, [None, *keys])))
            lengths = map(sub, [*firsts[1:], len(lines)], firsts)
            runs = list(zip(map(lines.__getitem__, firsts), lengths, strict=True))
            if last and (key(last[0]) == key(runs[0][0]) if key else last[0] == runs[0][0]):
                runs[0] = last[0], last[1] + runs[0][1]
            elif last:
                runs.insert(0, last)
            last = runs.pop()
            yield runs
            tick()
    if last:
        yield [last]


def _one_of_each(batches: Iterator[list[bytes]], arguments: Arguments) -> Iterator[bytes]:
    end = line_end(arguments)
    for runs in _runs(batches, _key(arguments)):
        if "repeated" in arguments:
            runs = [run for run in runs if run[1] > 1]
        if "unique" in arguments:
            runs = [run for run in runs if run[1] == 1]
        if "count" in arguments:
            yield b"".join([b"%7d %b%b" % (count, line, end) for line, count in runs])
        elif runs:
            yield end.join([line for line, _ in runs]) + end


def _whole_runs(batches: Iterator[list[bytes]], arguments: Arguments, method: str) -> Iterator[bytes]:
    """The output of `--group`, and of `--all-repeated`, which leaves out runs of one line."""
    end, printed = line_end(arguments), False
    lines = (line for batch in batches for line in batch)
    for _, group in groupby(lines, _key(arguments)):
        tick()
        gap = end if method in ("prepend", "both") or (printed and method != "none") else b""
        held, length = b"", 0
        for length, line in enumerate(group, 1):
            if length > 1:
                yield gap + held + end
                gap, printed = b"", True
            held = line
        if "group" in arguments or (length > 1 and "unique" not in arguments):
            yield gap + held + end
            printed = True
    if printed and method in ("append", "both"):
        yield end


def _method(arguments: Arguments) -> str | None:
    if "group" in arguments:
        methods = ["prepend", "append", "separate", "both"]
        method = choose("--group", arguments.get("group") or "separate", methods)
        if arguments.last_of("count", "repeated", "all-repeated", "unique"):
            raise UsageError("--group is mutually exclusive with -c/-d/-D/-u")
        return method
    if "all-repeated" in arguments:
        if "count" in arguments:
            raise UsageError("printing all duplicated lines and repeat counts is meaningless")
        methods = ["none", "prepend", "separate"]
        return choose("--all-repeated", arguments.get("all-repeated") or "none", methods)
    return None


@command(
    "uniq",
    "Merge adjacent lines that are equal.",
    usage="[OPTION]... [INPUT [OUTPUT]]",
    options="""
    -c, --count                  put the length of each run before its line
    -d, --repeated               print only repeated lines, once each
    -D, --all-repeated[=METHOD]  print all repeated lines; METHOD is none, prepend or separate
    -f, --skip-fields=N          do not compare the first N fields
    -NUM                         the same as -f NUM
        --group[=METHOD]         print all lines, in groups: separate, prepend, append or both
    -i, --ignore-case            ignore case
    -s, --skip-chars=N           do not compare the first N bytes
    -u, --unique                 print only lines that are not repeated
    -w, --check-chars=N          compare at most N bytes
    -z, --zero-terminated        lines end with NUL
    """,
)
def uniq(context: Context, arguments: Arguments) -> None:
    check_operands(arguments.operands, 0, 2)
    source, target = [*arguments.operands, "-", "-"][:2]
    method = _method(arguments)
    try:
        stream = context.open(source)
    except OSError as error:
        raise CommandError(describe(source, error)) from None
    with stream:
        if stream.stat().is_dir:
            raise CommandError(f"error reading {quote(source)}")
        batches = context.line_batches(stream, line_end(arguments))
        output = _whole_runs(batches, arguments, method) if method else _one_of_each(batches, arguments)
        if target == "-":
            for data in output:
                context.write(data)
            return
        try:
            with context.fs.open(target, "w") as saved:
                for data in output:
                    saved.write(data)
        except OSError as error:
            raise CommandError(describe(target, error)) from None
