"""sort."""

import heapq
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cmp_to_key

from ....runtime import charge
from ....streams import CHUNK, Stream
from ....text import decode, encode
from ....tuning import shortcut_up_to, step
from ...choices import choose
from ...context import CommandError, Context
from ...declare import command
from ...options import Arguments
from ...quoting import quote, quote_if_needed, quote_value
from ..inputs import (
    LINE_OVERHEAD,
    MOST_AT_ONCE,
    batches,
    deliver,
    describe,
    line_end,
    listed_operands,
    split_lines,
)
from .explain import explained
from .keys import parse_key
from .ordering import Ordering, in_steps

_LETTERS = {
    "ignore-leading-blanks": "b",
    "dictionary-order": "d",
    "ignore-case": "f",
    "general-numeric-sort": "g",
    "human-numeric-sort": "h",
    "ignore-nonprinting": "i",
    "month-sort": "M",
    "numeric-sort": "n",
    "random-sort": "R",
    "version-sort": "V",
    "reverse": "r",
}
_WORDS = [name.removesuffix("-sort") for name in _LETTERS if name.endswith("-sort")]
_MOST_TALLIED = shortcut_up_to(20_000)
_STEP = step(1024)


def _ordering(context: Context, arguments: Arguments) -> Ordering:
    letters = "".join([_LETTERS[name] for name, _ in arguments.given if name in _LETTERS])
    for word in arguments.all("sort"):
        letters += _LETTERS[choose("--sort", word, _WORDS) + "-sort"]
    tab = _separator(arguments) if "field-separator" in arguments else None
    specifications = arguments.all("key") or (["1"] if letters.strip("r") else [])
    shuffles = "R" in letters + "".join(specifications)
    salt = _salt(context, arguments) if shuffles or "random-source" in arguments else b""
    keys = [parse_key(text, letters, tab, salt) for text in specifications]
    return Ordering(keys, "r" in letters, "unique" in arguments, "stable" in arguments)


def _separator(arguments: Arguments) -> bytes:
    tabs = {b"\0" if text == "\\0" else encode(text) for text in arguments.all("field-separator")}
    for tab in tabs:
        if len(tab) != 1:
            raise CommandError(f"multi-character tab {quote_value(decode(tab))}" if tab else "empty tab")
    if len(tabs) > 1:
        raise CommandError("incompatible tabs")
    return tabs.pop()


def _salt(context: Context, arguments: Arguments) -> bytes:
    source = arguments.get("random-source")
    if source is None:
        return os.urandom(16)
    with _open(context, source, "open failed") as stream:
        salt = stream.read_fully(16)
    if len(salt) < 16:
        raise CommandError(f"{quote_value(source)}: end of file")
    return salt


def _open(context: Context, operand: str, problem: str = "cannot read") -> Stream:
    try:
        stream = context.open(operand)
    except OSError as error:
        raise CommandError(f"{problem}: {describe(operand, error)}") from None
    if stream.stat().is_dir:
        raise CommandError(f"read failed: {quote_if_needed(operand)}: Is a directory")
    return stream


def _read(
    context: Context, operands: list[str], end: bytes, tallying: bool
) -> tuple[list[bytes], Counter[bytes]]:
    """The lines to sort, and how often each stands for itself.

    Input with few different lines, as in `cut | sort | uniq -c`, is only counted. Once that stops
    paying, the lines are kept one by one and the tally is empty.
    """
    tally: Counter[bytes] = Counter()
    held: list[bytes] = []
    for operand in operands:
        with _open(context, operand) as stream:
            for block in context.blocks(stream, end):
                lines = split_lines(block, end)
                charge(len(block) + LINE_OVERHEAD * len(lines))
                if not tallying:
                    held += lines
                    continue
                tally.update(lines)
                if len(tally) > _MOST_TALLIED:
                    held, tallying = in_steps(tally.elements()), False
                    tally.clear()
    return held or list(tally), tally


def _sorted(context: Context, operands: list[str], ordering: Ordering, end: bytes) -> Iterator[bytes]:
    lines, tally = _read(context, operands, end, ordering.by_line or ordering.unique)
    parts = ordering.sort(lines)
    if ordering.unique or tally.total() <= len(lines):
        return (data for part in parts for data in _joined(part, end))
    return (data for part in parts for data in _repeated(part, tally, end))


def _joined(lines: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    return (end.join(batch) + end for batch in batches(lines))


def _repeated(lines: list[bytes], tally: Counter[bytes], end: bytes) -> Iterator[bytes]:
    for start in range(0, len(lines), _STEP):
        few = lines[start : start + _STEP]
        counts = list(map(tally.__getitem__, few))
        if sum(counts) * (max(map(len, few)) + 1) <= MOST_AT_ONCE:
            yield b"".join([(line + end) * count for line, count in zip(few, counts, strict=True)])
            continue
        for line, count in zip(few, counts, strict=True):
            most = CHUNK // (len(line) + 1) + 1
            for left in range(count, 0, -most):
                yield (line + end) * min(left, most)


def _merged(context: Context, operands: list[str], ordering: Ordering, end: bytes) -> Iterator[bytes]:
    with ExitStack() as stack:
        streams = [stack.enter_context(_open(context, operand)) for operand in operands]
        inputs = [ordering.rows(context.line_batches(stream, end)) for stream in streams]
        rows = heapq.merge(*inputs, key=cmp_to_key(ordering.compare))
        yield from _joined(ordering.distinct(rows) if ordering.unique else (row[-1] for row in rows), end)


def _check(context: Context, arguments: Arguments, operands: list[str], ordering: Ordering) -> int:
    mode = choose("--check", arguments.get("check") or "d", ["quiet silent", "diagnose-first"])
    letter = "C" if "C" in arguments or mode == "quiet" else "c"
    if letter == "C" and "c" in arguments:
        raise CommandError("options '-cC' are incompatible")
    if len(operands) > 1:
        raise CommandError(f"extra operand {quote(operands[1])} not allowed with -{letter}")
    if "output" in arguments:
        raise CommandError(f"options '-{letter}o' are incompatible")
    end, previous = line_end(arguments), None
    with _open(context, operands[0], "open failed") as stream:
        for number, row in enumerate(ordering.rows(context.line_batches(stream, end)), 1):
            if previous and ordering.compare(previous, row) + ordering.unique > 0:
                if letter == "c":
                    context.write_error(f"sort: {operands[0]}:{number}: disorder: {decode(row[-1] + end)}")
                return 1
            previous = row
    return 0


@command(
    "sort",
    "Write the sorted lines of all FILEs.",
    error_status=2,
    options="""
    -b, --ignore-leading-blanks  skip blanks at the start of a key
    -d, --dictionary-order       compare only blanks, letters and digits
    -f, --ignore-case            compare lower case as upper case
    -g, --general-numeric-sort   compare as floating-point numbers
    -i, --ignore-nonprinting     compare only printable characters
    -M, --month-sort             compare as months, JAN to DEC
    -h, --human-numeric-sort     compare as sizes such as 2K and 1G
    -n, --numeric-sort           compare as decimal numbers
    -R, --random-sort            shuffle, keeping equal keys together
        --random-source=FILE     take the randomness from FILE
    -r, --reverse                reverse the order
        --sort=WORD              general-numeric, human-numeric, month, numeric, random or version
    -V, --version-sort           compare numbers within text by their value
    -c                           only check that the input is sorted
        --check[=quiet]          the same as -c, or with 'quiet' as -C
    -C                           like -c, without a message
        --debug                  underline what each key takes of each line
        --files0-from=F          read NUL-terminated names of inputs from F
    -k, --key=KEYDEF             sort by F[.C][OPTS][,F[.C][OPTS]]: field, character, ordering letters
    -m, --merge                  merge inputs that are sorted already
    -o, --output=FILE            write to FILE, which may be an input
    -s, --stable                 keep lines with equal keys in their order
    -t, --field-separator=SEP    fields end at SEP, not where blanks start
    -u, --unique                 keep the first of each run of equal keys
    -z, --zero-terminated        lines end with NUL
    These only tune the real tool, and change no result:
    -S, --buffer-size=SIZE
    -T, --temporary-directory=DIR
        --batch-size=NMERGE
        --compress-program=PROG
        --parallel=N
    """,
)
def sort(context: Context, arguments: Arguments) -> int:
    ordering, operands = _ordering(context, arguments), listed_operands(context, arguments)
    if not operands:
        raise CommandError(f"no input from {quote(arguments.get('files0-from', ''))}")
    if "debug" in arguments and (rival := arguments.last_of("check", "c", "C", "output")):
        raise CommandError(f"options '-{rival[0]} --debug' are incompatible")
    if arguments.last_of("check", "c", "C"):
        return _check(context, arguments, operands, ordering)
    produce = _merged if "merge" in arguments else _sorted
    output = produce(context, operands, ordering, line_end(arguments))
    if "debug" in arguments:
        output = explained(output, ordering.keys, ordering.by_line, line_end(arguments))
    path = arguments.get("output")
    try:
        deliver(context, path, output)
    except OSError as error:
        raise CommandError(f"open failed: {describe(path or '', error)}") from None
    return 0
