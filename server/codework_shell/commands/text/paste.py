"""paste."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle, zip_longest

from ...formats.escapes import Escapes, drop_backslash
from ...runtime import tick
from ...text import decode, encode
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from .inputs import describe, line_end, open_or_stop

_ESCAPES = Escapes("bfnrtv", special={"0": ""}, unknown=drop_backslash)


def _delimiters(text: str) -> list[bytes]:
    pieces = re.findall(rb"\\?.", encode(text), re.DOTALL)
    if pieces[-1:] == [b"\\"]:
        raise CommandError(f"delimiter list ends with an unescaped backslash: {text}")
    return [encode(_ESCAPES.decode(decode(piece))) for piece in pieces] or [b""]


def _serial(context: Context, operand: str, delimiters: list[bytes], end: bytes) -> None:
    gaps, started = cycle(delimiters), False
    with context.open(operand) as stream:
        for lines in context.line_batches(stream, end):
            if not started:
                context.write(lines.pop(0))
                started = True
            context.write(b"".join([gap + line for line, gap in zip(lines, gaps, strict=False)]))
    context.write(end)


def _parallel(context: Context, operands: list[str], delimiters: list[bytes], end: bytes) -> None:
    gaps = [delimiters[at % len(delimiters)] for at in range(len(operands) - 1)]
    template = b"".join(b"%b" + gap.replace(b"%", b"%%") for gap in gaps) + b"%b" + end
    with ExitStack() as stack:

        def lines(operand: str) -> Iterator[bytes]:
            stream = stack.enter_context(open_or_stop(context, operand))
            return (line for batch in context.line_batches(stream, end) for line in batch)

        # Each "-" takes the next line of the one stdin.
        stdin = lines("-") if "-" in operands else iter(())
        for row in zip_longest(*(stdin if name == "-" else lines(name) for name in operands), fillvalue=b""):
            context.write(template % row)
            tick()


@command(
    "paste",
    "Put the corresponding lines of the FILEs side by side.",
    options="""
    -d, --delimiters=LIST  put the bytes of LIST between them in turn, not tabs
    -s, --serial           make one line of each file instead
    -z, --zero-terminated  lines end with NUL
    """,
)
def paste(context: Context, arguments: Arguments) -> None:
    delimiters, end = _delimiters(arguments.get("delimiters", "\t")), line_end(arguments)
    operands = arguments.operands or ["-"]
    if "serial" not in arguments:
        _parallel(context, operands, delimiters, end)
        return
    for operand in operands:
        try:
            _serial(context, operand, delimiters, end)
        except OSError as error:
            context.fail(describe(operand, error))
