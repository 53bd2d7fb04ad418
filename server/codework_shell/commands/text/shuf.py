"""shuf."""

import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from ...runtime import charge, tick
from ...streams import Stream
from ...text import encode
from ...tuning import step
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_value
from ..sizes import parse_count, read_size
from .inputs import LINE_OVERHEAD, check_operands, deliver, each_line, hold_lines, line_end, open_or_stop

Chooser = Callable[[int], int]
"""Picks a number below its argument."""

_STEP = step(65536)


class FileChooser:
    """Spends the bytes of `--random-source` as GNU shuf does, so that one source gives one order."""

    def __init__(self, stream: Stream, name: str) -> None:
        self._stream, self._name = stream, name
        self._value, self._range = 0, 1

    def __call__(self, choices: int) -> int:
        while True:
            while self._range < choices:
                if not (byte := self._stream.read(1)):
                    raise CommandError(f"{quote_value(self._name)}: end of file")
                self._value, self._range = self._value * 256 + byte[0], self._range * 256
            whole, spare = divmod(self._range, choices)
            rest, choice = divmod(self._value, choices)
            if rest < whole:
                self._value, self._range = rest, whole
                return choice
            self._value, self._range = choice, spare
            tick()


def _permutation(size: int, count: int, choose: Chooser) -> Iterator[int]:
    """The start of a Fisher-Yates shuffle. For a few out of many, it stores only what has moved."""
    moved: dict[int, int] | list[int] = {}
    if count * 8 > size:
        charge(size * 40)
        moved = []
        for start in range(0, size, _STEP):
            moved += range(start, min(start + _STEP, size))
            tick()
    for at in range(count):
        other = at + choose(size - at)
        if isinstance(moved, dict):
            moved.setdefault(at, at)
            moved.setdefault(other, other)
        yield moved[other]
        moved[other] = moved[at]
        tick()


def _sample(lines: Iterator[bytes], count: int, choose: Chooser) -> list[bytes]:
    """Reservoir sampling: only the chosen lines are held."""
    kept: list[bytes] = []
    seen = 0
    for seen, line in enumerate(lines, 1):
        if seen <= count:
            charge(len(line) + LINE_OVERHEAD)
            kept.append(line)
        elif (at := choose(seen)) < count:
            kept[at] = line
    if seen >= count:
        choose(seen + 1)  # GNU draws before it finds that there is no next line.
    return kept


def _population(
    context: Context, arguments: Arguments, count: int | None, choose: Chooser
) -> tuple[int, Callable[[int], bytes]]:
    """How many lines there are to choose from, and how to get one."""
    operands, end = arguments.operands, line_end(arguments)
    if (text := arguments.get("input-range")) is not None:
        if "echo" in arguments:
            raise UsageError("cannot combine -e and -i options")
        check_operands(operands, 0, 0)
        low, high = (read_size(part, "") for part in text.partition("-")[::2])
        if low is None or high is None or high + 1 < low:
            raise CommandError(f"invalid input range: {quote_value(text)}")
        return high + 1 - low, lambda at: b"%d" % (low + at)
    if "echo" in arguments:
        return len(operands), lambda at: encode(operands[at])
    check_operands(operands, 0, 1)
    with open_or_stop(context, operands[0] if operands else "-", naming=False) as stream:
        small = stream.stat().is_file and stream.stat().size <= 8 << 20
        if count is None or small or "repeat" in arguments:
            lines = hold_lines(context, stream, end)
        else:
            lines = _sample(each_line(context, stream, end), count, choose) if count else []
    return len(lines), lines.__getitem__


@command(
    "shuf",
    "Print the lines of FILE in random order.",
    usage="[OPTION]... [FILE]",
    options="""
    -e, --echo                take the operands for the lines
    -i, --input-range=LO-HI   take the numbers from LO to HI for the lines
    -n, --head-count=COUNT    print at most COUNT lines
    -o, --output=FILE         write to FILE, which may be the input
        --random-source=FILE  take the randomness from FILE
    -r, --repeat              choose each line anew; for ever, without -n
    -z, --zero-terminated     lines end with NUL
    """,
)
def shuf(context: Context, arguments: Arguments) -> None:
    count = min(
        (parse_count(text, "invalid line count") for text in arguments.all("head-count")), default=None
    )
    end = line_end(arguments)
    with ExitStack() as stack:
        choose: Chooser = random.Random().randrange
        if (source := arguments.get("random-source")) is not None:
            choose = FileChooser(stack.enter_context(open_or_stop(context, source)), source)
        size, line = _population(context, arguments, count, choose)
        if "repeat" not in arguments:
            order = _permutation(size, size if count is None else min(count, size), choose)
        elif size or count == 0:
            order = (choose(size) for _ in range(2**64 if count is None else count))
        else:
            raise CommandError("no lines to repeat")
        deliver(context, arguments.get("output"), (line(at) + end for at in order))
