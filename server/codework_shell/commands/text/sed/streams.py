"""sed's input and outputs, which both remember a missing last newline."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack

from ....runtime import charge, release
from ....streams import CHUNK, Stream
from ...context import CommandError, Context
from ..inputs import split_lines

FATAL = 4
"""The exit status after a failure that is neither a syntax error nor a missing input."""


def _single_lines(context: Context, stream: Stream, end: bytes) -> Iterator[bytes]:
    """Blocks of one line each. Whatever follows the line goes back to the stream."""
    parts = []
    for data in context.chunks(stream):
        cut = data.find(end) + 1 or len(data)
        stream.unread(data[cut:])
        charge(cut)
        parts.append(data[:cut])
        if parts[-1].endswith(end):
            line, parts = b"".join(parts), []
            release(len(line))
            yield line
    if parts:
        yield b"".join(parts)


def read_blocks(
    context: Context, operands: Iterable[str], end: bytes, unbuffered: bool
) -> Generator[tuple[str, bytes], None, None]:
    """The blocks of each file that can be read, with its name."""
    for operand in operands:
        try:
            stream = context.open(operand)
        except OSError as error:
            context.fail(f"can't read {operand}: {error.strerror}", 2)
            continue
        with stream:
            try:
                for block in (
                    _single_lines(context, stream, end) if unbuffered else context.blocks(stream, end)
                ):
                    yield operand, block
            except OSError as error:
                raise CommandError(f"read error on {operand}: {error.strerror}", FATAL) from None


class Input:
    """Lines from a series of blocks. It reads ahead only when asked whether a line is the last."""

    def __init__(self, blocks: Iterable[tuple[str, bytes]], end: bytes) -> None:
        self._blocks = iter(blocks)
        self._end = end
        self._ahead: tuple[str, bytes] | None = None
        self._taken = 0
        self.name = "-"
        self.block = b""
        self.lines: list[bytes] = []
        self.index = 0
        """Of the next line in `lines`."""
        self.number = 0
        self.terminated = True
        """Whether the line last read had its end."""

    def _look_ahead(self) -> bool:
        self._ahead = self._ahead or next(self._blocks, None)
        return self._ahead is not None

    def next_block(self) -> bool:
        """Moves to the next block, which `split` or the caller then uses up."""
        self._look_ahead()
        if self._ahead is None:
            return False
        (self.name, self.block), self._ahead = self._ahead, None
        self.lines, self.index = [], 0
        self._taken += len(self.block)
        return True

    def split(self) -> None:
        self.lines = split_lines(self.block, self._end)

    def consumed(self) -> int:
        """How many bytes the lines read so far took up."""
        rest = self.lines[self.index :]
        return self._taken - (len(self._end.join(rest)) + self.block.endswith(self._end) if rest else 0)

    def at_last_line(self) -> bool:
        return self.index == len(self.lines) and not self._look_ahead()

    def read(self) -> bytes | None:
        if self.index == len(self.lines):
            if not self.next_block():
                return None
            self.split()
        line = self.lines[self.index]
        self.index += 1
        self.number += 1
        self.terminated = self.index < len(self.lines) or self.block.endswith(self._end)
        return line


class Output:
    def __init__(self, write: Callable[[bytes], None], end: bytes) -> None:
        self._write = write
        self.end = end
        self._owed = False

    def text(self, data: bytes) -> None:
        """Writes bytes as they are, after the line end that an earlier line lacked."""
        if self._owed:
            self._owed = False
            self._write(self.end)
        self._write(data)

    def line(self, data: bytes | bytearray, terminated: bool = True) -> None:
        self.text(bytes(data) + self.end if terminated else bytes(data))
        self._owed = not terminated


class FileWriter:
    """Buffers writes to a file, and words a failure as GNU sed does."""

    def __init__(self, stream: Stream, name: str) -> None:
        self._stream = stream
        self._name = name
        self._buffer = bytearray()

    def write(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) >= CHUNK:
            self.flush()

    def write_through(self, data: bytes) -> None:
        self._buffer += data
        self.flush()

    def flush(self) -> None:
        data, self._buffer = bytes(self._buffer), bytearray()
        try:
            self._stream.write(data)
        except OSError as error:
            raise CommandError(f"couldn't write to {self._name}: {error.strerror}", FATAL) from None


class SideFiles:
    """The files that `w` and `R` name. Each is opened once, however often it is named."""

    def __init__(self, context: Context, stack: ExitStack, end: bytes) -> None:
        self._context = context
        self._stack = stack
        self._end = end
        self._outputs = {"/dev/stdout": Output(context.write, end)}
        self._inputs: dict[str, Input] = {}

    def output(self, name: str) -> Output:
        if name not in self._outputs:
            try:
                stream = self._stack.enter_context(self._context.open_output(name))
            except OSError as error:
                raise CommandError(f"couldn't open file {name}: {error.strerror}", FATAL) from None
            self._outputs[name] = Output(FileWriter(stream, name).write_through, self._end)
        return self._outputs[name]

    def blocks(self, name: str) -> Generator[tuple[str, bytes], None, None]:
        """To `r` and `R`, a file that cannot be read is empty."""
        try:
            with self._context.fs.open(name) as stream:
                for block in self._context.blocks(stream, self._end):
                    yield name, block
        except OSError:
            return

    def next_line(self, name: str) -> bytes:
        if name not in self._inputs:
            blocks = self.blocks(name)
            self._stack.callback(blocks.close)
            self._inputs[name] = Input(blocks, self._end)
        source = self._inputs[name]
        line = source.read()
        return b"" if line is None else line + self._end * source.terminated

    def rewind(self) -> None:
        self._inputs.clear()
