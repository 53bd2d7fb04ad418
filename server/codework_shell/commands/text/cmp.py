"""cmp."""

import os
from collections.abc import Iterator
from contextlib import ExitStack

from ...runtime import tick
from ...streams import CHUNK, Stream
from ...tuning import step
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..sizes import read_size
from .diff.settings import named_hint
from .inputs import skip_bytes

_STEP = step(512)


def _size(text: str, option: str) -> int:
    size = read_size(text, "kKMGTPEZY")
    if size is None:
        raise UsageError(f"invalid {option} value '{text}'")
    return size


def _shown(byte: int) -> str:
    low = byte % 128
    return "M-" * (byte >= 128) + (chr(low) if 32 <= low < 127 else "^" + chr(low ^ 64))


def _differences(one: bytes, other: bytes) -> Iterator[tuple[int, int, int]]:
    for start in range(0, len(one), _STEP):
        left, right = one[start : start + _STEP], other[start : start + _STEP]
        if left != right:
            yield from (
                (at, a, b) for at, (a, b) in enumerate(zip(left, right, strict=True), start) if a != b
            )
            tick()


def _compare(context: Context, arguments: Arguments, names: list[str], streams: list[Stream]) -> int:
    limit = min((_size(text, "--bytes") for text in arguments.all("bytes")), default=2**63 - 1)
    listing, quiet, printing = (name in arguments for name in ("verbose", "quiet", "print-bytes"))
    sizes = [stream.stat().size - stream.seek(0, os.SEEK_CUR) for stream in streams if stream.stat().is_file]
    width = len(str(min([limit, *sizes])))
    offset, lines, status, ended_line = 0, 0, 0, True
    held = [b"", b""]
    while offset < limit:
        held = [
            data or stream.read(min(CHUNK, limit - offset))
            for data, stream in zip(held, streams, strict=True)
        ]
        size = min(map(len, held))
        if not size:
            break
        one, other = (data[:size] for data in held)
        for at, a, b in _differences(one, other) if one != other else ():
            if listing:
                pair = f"{a:3o} {_shown(a):4} {b:3o} {_shown(b)}" if printing else f"{a:3o} {b:3o}"
                context.print(f"{offset + at + 1:{width}} {pair}")
                status = 1
                continue
            if not quiet:
                line = lines + one.count(b"\n", 0, at) + 1
                pair = f" is {a:3o} {_shown(a)} {b:3o} {_shown(b)}" * printing
                context.print(f"{names[0]} {names[1]} differ: byte {offset + at + 1}, line {line}{pair}")
            return 1
        offset, lines, ended_line = offset + size, lines + one.count(b"\n"), one.endswith(b"\n")
        held = [data[size:] for data in held]
        tick()
    if offset == limit or not any(held):
        return status
    if not quiet:
        line_text = "" if listing else f", line {lines}" if ended_line else f", in line {lines + 1}"
        where = f"after byte {offset}{line_text}" if offset else "which is empty"
        context.warn(f"EOF on {names[held.index(b'')]} {where}")
    return 1


@command(
    "cmp",
    "Compare two files byte by byte. The status is 0 if they are the same, and 1 if not.",
    usage="[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
    error_status=2,
    hint=named_hint("cmp"),
    options="""
    -b, --print-bytes          show the bytes that differ
    -i, --ignore-initial=SKIP  skip SKIP bytes of both files; SKIP1:SKIP2 gives each its own
    -l, --verbose              list every byte that differs
    -n, --bytes=LIMIT          compare at most LIMIT bytes
    -s, --quiet, --silent      print nothing
    -v, --version              print the version
    """,
)
def cmp(context: Context, arguments: Arguments) -> int:
    operands = arguments.operands
    if "verbose" in arguments and "quiet" in arguments:
        raise UsageError("options -l and -s are incompatible")
    if not operands:
        raise UsageError(f"missing operand after '{[context.name, *context.args][-1]}'")
    if len(operands) > 4:
        raise UsageError(f"extra operand '{operands[4]}'")
    names = [*operands, "-"][:2]
    texts = [*operands[2:], "0"] if operands[2:] else arguments.get("ignore-initial", "0").split(":") * 2
    skips = [_size(text, "--ignore-initial") for text in texts[:2]]
    with ExitStack() as stack:
        streams = []
        for name in names:
            try:
                streams.append(stack.enter_context(context.open(name)))
            except OSError as error:
                if "quiet" in arguments:
                    return 2
                raise CommandError(f"{name}: {error.strerror}") from None
        if names[0] == names[1] and skips[0] == skips[1]:
            return 0
        for name, stream, skip in zip(names, streams, skips, strict=True):
            if stream.stat().is_dir:
                raise CommandError(f"{name}: Is a directory")
            skip_bytes(stream, skip)
        return _compare(context, arguments, names, streams)
