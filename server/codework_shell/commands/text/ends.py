"""head and tail."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from ...errors import SIGPIPE, Signalled
from ...runtime import charge, release, sleep, tick
from ...streams import CHUNK, Stream
from ..choices import choose
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_if_needed, quote_value
from ..sizes import parse_size
from .inputs import first_bytes, line_end, skip_bytes
from .old_forms import rewriting

_POLL_SECONDS = 0.02
_OLD_HEAD = re.compile(r"-([0-9]+)([bkm]?)([clqvz]*)")
_OLD_TAIL = re.compile(r"([-+])([0-9]+)([bcl]?)(f?)")


class Headers:
    """Names the input whenever the output moves on to another."""

    def __init__(self, context: Context, arguments: Arguments) -> None:
        choice = arguments.last_of("quiet", "verbose")
        self._wanted = choice == "verbose" if choice else len(arguments.operands) > 1
        self._context = context
        self.last: str | None = None

    def show(self, operand: str) -> None:
        if self._wanted:
            self._context.print("\n" * (self.last is not None) + f"==> {_title(operand)} <==")
        self.last = operand


def _title(operand: str) -> str:
    return "standard input" if operand == "-" else operand


def _amount(arguments: Arguments) -> tuple[str, int, bytes | None]:
    """The sign, the number, and the line end, which is None if bytes are counted."""
    unit = arguments.last_of("bytes", "lines") or "lines"
    text = arguments.get(unit, "10")
    count = parse_size(text.removeprefix("-"), f"invalid number of {unit}")
    return text[:1], count, line_end(arguments) if unit == "lines" else None


def _open(context: Context, operand: str) -> Stream | None:
    try:
        return context.open(operand)
    except OSError as error:
        context.fail(f"cannot open {quote(operand)} for reading: {error.strerror}")
        return None


def _copy(context: Context, operand: str, chunks: Iterator[bytes]) -> None:
    try:
        for data in chunks:
            context.write(data)
    except OSError as error:
        context.fail(f"error reading {quote(_title(operand))}: {error.strerror}")


def _split_after_lines(
    context: Context, stream: Stream, count: int, end: bytes
) -> Iterator[tuple[bytes, bytes]]:
    """The chunks that hold the first lines, each cut into those lines and what follows them."""
    if not count:
        return
    for data in context.chunks(stream):
        # For a few lines, finding them is less work than counting all that the chunk has.
        if count < 100 or data.count(end) >= count:
            pieces = data.split(end, count)
            if len(pieces) > count:
                yield data[: len(data) - len(pieces[-1])], pieces[-1]
                return
        count -= data.count(end)
        yield data, b""


def _first_lines(context: Context, stream: Stream, count: int, end: bytes) -> Iterator[bytes]:
    for data, rest in _split_after_lines(context, stream, count, end):
        # Like the real tool, this can give back what it read too much only to a file.
        if rest and stream.stat().is_file:
            stream.unread(rest)
        yield data


def _hold_back(
    context: Context, stream: Stream, count: int, end: bytes | None
) -> Iterator[tuple[bytes, bool]]:
    """The whole stream in pieces, each with whether it is within the last `count` lines or bytes."""
    held: deque[tuple[bytes, int]] = deque()
    total = 0
    for data in context.blocks(stream, end) if end else context.chunks(stream):
        units = data.count(end) + (not data.endswith(end)) if end else len(data)
        charge(len(data))
        held.append((data, units))
        total += units
        while held and total - held[0][1] >= count:
            data, units = held.popleft()
            total -= units
            release(len(data))
            yield data, False
    if total > count:
        data = held.popleft()[0]
        kept = data.split(end, total - count)[-1] if end else data[total - count :]
        yield data[: len(data) - len(kept)], False
        yield kept, True
    for data, _ in held:
        yield data, True


def _seek_last(stream: Stream, count: int, end: bytes | None) -> None:
    """Moves back from the end of a file, so that its size does not matter."""
    start, stop = stream.seek(0, os.SEEK_CUR), stream.seek(0, os.SEEK_END)
    if end is None or not count:
        stream.seek(max(start, stop - count))
        return
    stop -= 1  # The last byte ends the last line, whatever it is.
    while stop > start:
        offset = stream.seek(max(start, (stop - 1) // CHUNK * CHUNK))
        data = stream.read_fully(stop - offset)
        found = data.count(end)
        if found >= count:
            start = offset + len(data.rsplit(end, count)[0]) + 1
            break
        count, stop = count - found, offset
        tick()
    stream.seek(start)


def _tail_of(context: Context, stream: Stream, sign: str, count: int, end: bytes | None) -> Iterator[bytes]:
    if sign == "+" and end:
        yield from (rest for _, rest in _split_after_lines(context, stream, max(count - 1, 0), end))
    elif sign == "+":
        skip_bytes(stream, max(count - 1, 0))
    elif stream.stat().is_file:
        _seek_last(stream, count, end)
    else:
        yield from (data for data, last in _hold_back(context, stream, count, end) if last)
        return
    yield from context.chunks(stream)


@dataclass
class Followed:
    operand: str
    stream: Stream | None

    def close(self) -> None:
        if self.stream:
            self.stream.close()
            self.stream = None

    def reopen(self, context: Context, retry: bool) -> None:
        """Keeps up with what the name stands for now."""
        found, name = context.fs.probe(self.operand), quote(self.operand)
        if self.stream and not found:
            subject = f"{name} has become inaccessible" if retry else quote_if_needed(self.operand)
            context.warn(f"{subject}: No such file or directory")
            self.close()
        elif found and found.is_file and not (self.stream and self.stream.stat().ino == found.ino):
            context.warn(f"{name} has {'been replaced' if self.stream else 'appeared'};  following new file")
            self.close()
            self.stream = context.open(self.operand)

    def copy_new(self, context: Context, headers: Headers) -> None:
        if not self.stream:
            return
        if self.stream.stat().size < self.stream.seek(0, os.SEEK_CUR):
            context.warn(f"{quote_if_needed(self.operand)}: file truncated")
            self.stream.seek(0)
        for data in context.chunks(self.stream):
            if headers.last != self.operand:
                headers.show(self.operand)
            context.write(data)


def _follow(context: Context, arguments: Arguments, inputs: list[Followed], headers: Headers) -> None:
    retry = "retry" in arguments or "F" in arguments
    mode = choose("--follow", arguments.get("follow") or "descriptor", ["descriptor", "name"])
    alive = _watcher(context, arguments.get("pid"))
    while True:
        last_round = not alive()
        if not retry and not any(followed.stream for followed in inputs):
            raise CommandError("no files remaining")
        for followed in inputs:
            followed.copy_new(context, headers)
            by_name = mode == "name" or "F" in arguments
            if followed.operand != "-" and (by_name if followed.stream else retry):
                followed.reopen(context, retry)
        if last_round:
            return
        context.flush()
        if context.stdout.broken():
            raise Signalled(SIGPIPE)
        sleep(_POLL_SECONDS)


def _watcher(context: Context, pid: str | None) -> Callable[[], bool]:
    """Tells whether the process of `--pid` still runs."""
    if pid is None:
        return lambda: True
    if not (pid.isascii() and pid.isdigit()):
        raise CommandError(f"invalid PID: {quote_value(pid)}")
    return lambda: context.run(["sh", "-c", f"kill -0 {pid} 2>/dev/null"]) == 0


_COMMON = """
    -NUM                   as the first argument, the same as -n NUM
    -q, --quiet, --silent  never print the names of the inputs
    -v, --verbose          always print the names of the inputs
    -z, --zero-terminated  lines end with NUL
    NUM may have a multiplier: b, kB, K, MB, M, GB, G and so on.
"""


def _modern_head(words: list[str]) -> list[str]:
    """`head -5` and `head -5cq` in today's options."""
    old = _OLD_HEAD.fullmatch(words[0]) if words else None
    if not old:
        return words
    digits, multiplier, letters = old.groups()
    unit = "-c" if (multiplier or "c" in letters) and "l" not in letters else "-n"
    return [unit, digits + multiplier, *(f"-{c}" for c in letters if c in "qvz"), *words[1:]]


@rewriting(_modern_head)
@command(
    "head",
    "Print the first 10 lines of each FILE.",
    options="""
    -c, --bytes=[-]NUM     print the first NUM bytes; with '-', all but the last NUM
    -n, --lines=[-]NUM     print the first NUM lines; with '-', all but the last NUM"""
    + _COMMON,
)
def head(context: Context, arguments: Arguments) -> None:
    if "NUM" in arguments:
        raise UsageError(f"invalid trailing option -- {arguments.all('NUM')[0][0]}")
    sign, count, end = _amount(arguments)
    headers = Headers(context, arguments)
    for operand in arguments.operands or ["-"]:
        if stream := _open(context, operand):
            with stream:
                headers.show(operand)
                chunks: Iterator[bytes]
                if sign == "-":
                    chunks = (data for data, last in _hold_back(context, stream, count, end) if not last)
                elif end:
                    chunks = _first_lines(context, stream, count, end)
                else:
                    chunks = first_bytes(context, stream, count)
                _copy(context, operand, chunks)


def _modern_tail(words: list[str]) -> list[str]:
    """`tail -5f FILE` and `tail +5 FILE`, which take at most one operand, in today's options."""
    old = _OLD_TAIL.fullmatch(words[0]) if words else None
    rest = words[2:] if words[1:2] == ["--"] else words[1:]
    if not old or len(rest) > 1 or (len(words) == 2 and rest and rest[0][:1] == "-" and rest[0] != "-"):
        return words
    sign, digits, unit, follow = old.groups()
    count = sign + digits + "b" * (unit == "b")
    return ["-c" if unit in ("b", "c") else "-n", count, *["-f"] * len(follow), *words[1:]]


@rewriting(_modern_tail)
@command(
    "tail",
    "Print the last 10 lines of each FILE.",
    options="""
    -c, --bytes=[+]NUM     print the last NUM bytes; with '+', all from byte NUM on
    -n, --lines=[+]NUM     print the last NUM lines; with '+', all from line NUM on
    -f, --follow[=HOW]     go on printing what is appended; HOW is descriptor or name
    -F                     the same as --follow=name --retry
        --pid=PID          with -f, end when that job has ended
        --retry            with -f, wait for a file that is missing
    -s, --sleep-interval=N  look for changes at least this often; they are always seen promptly"""
    + _COMMON,
)
def tail(context: Context, arguments: Arguments) -> None:
    if "NUM" in arguments:
        raise CommandError(f"option used in invalid context -- {arguments.all('NUM')[0][0]}")
    sign, count, end = _amount(arguments)
    following = "follow" in arguments or "F" in arguments
    if not count and sign != "+" and not following:
        return
    headers, inputs = Headers(context, arguments), []
    with ExitStack() as stack:
        for operand in arguments.operands or ["-"]:
            followed = Followed(operand, _open(context, operand))
            stack.callback(followed.close)
            if followed.stream:
                headers.show(operand)
                _copy(context, operand, _tail_of(context, followed.stream, sign, count, end))
            if following and (not followed.stream or followed.stream.stat().is_file):
                inputs.append(followed)
            else:
                followed.close()
        if inputs:
            _follow(context, arguments, inputs, headers)
