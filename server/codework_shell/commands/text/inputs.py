"""How the text tools read their operands and write their results."""

import codecs
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ...errors import LimitExceeded
from ...linediff import lines_of
from ...runtime import charge, tick
from ...streams import CHUNK, Stream
from ...text import decode
from ...tuning import step
from ..context import CommandError, Context, UsageError
from ..options import Arguments
from ..quoting import quote, quote_if_needed, quote_value

LINE_OVERHEAD = 48
"""The memory that a line in a list takes beyond its bytes."""
MOST_AT_ONCE = 1 << 20
"""The longest line to take apart, or padding to make, in native calls that cannot be interrupted."""
_BATCH_LINES = step(2048, tiny=2)


def limit_length(size: int, what: str = "line length") -> None:
    if size > MOST_AT_ONCE:
        raise LimitExceeded(f"{what} limit exceeded ({MOST_AT_ONCE} bytes)")


def line_end(arguments: Arguments) -> bytes:
    return b"\0" if "zero-terminated" in arguments else b"\n"


def describe(operand: str, error: OSError) -> str:
    return f"{quote_if_needed(operand)}: {error.strerror}"


def open_or_stop(context: Context, operand: str, naming: bool = True) -> Stream:
    """Opens an input without which the command cannot go on. Some tools do not name a folder."""
    try:
        stream = context.open(operand)
    except OSError as error:
        raise CommandError(describe(operand, error)) from None
    if stream.stat().is_dir:
        raise CommandError(f"{quote_if_needed(operand) if naming else 'read error'}: Is a directory")
    return stream


def all_blocks(context: Context, operands: Sequence[str], end: bytes = b"\n") -> Iterator[bytes]:
    """Whole lines of every operand, or of stdin. The last block of each may lack its `end`.

    An operand that cannot be read is reported and passed over.
    """
    for operand in operands or ["-"]:
        try:
            with context.open(operand) as stream:
                yield from context.blocks(stream, end)
        except OSError as error:
            context.fail(describe(operand, error))


def split_lines(block: bytes, end: bytes = b"\n") -> list[bytes]:
    lines = block.split(end)
    if not lines[-1]:
        lines.pop()
    tick()
    return lines


def batches(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Lists of lines that are each quick to join or to go over, however long the lines are."""
    iterator = iter(lines)
    while batch := list(islice(iterator, _BATCH_LINES)):
        for part in [batch] if sum(map(len, batch)) <= MOST_AT_ONCE else ([line] for line in batch):
            yield part
            tick()


def decoded_slices(data: bytes | bytearray, errors: str = "surrogateescape") -> Iterator[str]:
    """The text of a line that may be too long to decode in one step."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors)
    for start in range(0, len(data), CHUNK):
        yield decoder.decode(data[start : start + CHUNK], final=start + CHUNK >= len(data))
        tick()


def is_text(data: bytes) -> bool:
    """Whether it is all UTF-8."""
    if data.isascii():
        return True
    try:
        for _ in decoded_slices(data, "strict"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def each_line(context: Context, stream: Stream, end: bytes = b"\n") -> Iterator[bytes]:
    """One line at a time, without its end, for work that is slow enough to tick at every line."""
    for lines in context.line_batches(stream, end):
        for line in lines:
            yield line
            tick()


def short_lines(context: Context, stream: Stream, end: bytes = b"\n") -> Iterator[str]:
    """The lines of a list of names, dates or the like, in which a huge one can only be a mistake."""
    for line in each_line(context, stream, end):
        limit_length(len(line))
        yield decode(line)


def read_names(context: Context, operand: str, end: bytes = b"\n") -> list[str]:
    """The names or patterns that a file lists, charged to the shell's memory."""
    names = []
    with context.open(operand) as stream:
        for name in short_lines(context, stream, end):
            charge(len(name) + LINE_OVERHEAD)
            names.append(name)
    return names


def hold_lines(context: Context, stream: Stream, end: bytes = b"\n") -> list[bytes]:
    """All the lines, without their ends, charged to the shell's memory."""
    held: list[bytes] = []
    for block in context.blocks(stream, end):
        lines = split_lines(block, end)
        charge(len(block) + LINE_OVERHEAD * len(lines))
        held += lines
    return held


def hold_whole_lines(blocks: Iterable[bytes]) -> tuple[list[bytes], int]:
    """All the lines with their newlines, and how much memory was charged for them."""
    held: list[bytes] = []
    charged = 0
    for block in blocks:
        lines = lines_of(block)
        tick()
        size = len(block) + LINE_OVERHEAD * len(lines)
        charge(size)
        charged += size
        held += lines
    return held, charged


def deliver(context: Context, path: str | None, output: Iterable[bytes]) -> None:
    """Writes to stdout, or to a file that may be an input, and so is replaced only by a whole result."""
    held = []
    for data in output:
        if path is None:
            context.write(data)
        else:
            charge(len(data))
            held.append(data)
        tick()
    if path is not None and not context.status:
        context.fs.write_bytes(path, b"".join(held))


def check_operands(operands: Sequence[str], least: int, most: int) -> None:
    if len(operands) > most:
        raise UsageError(f"extra operand {quote_value(operands[most])}")
    if len(operands) < least:
        raise UsageError("missing operand" + (f" after {quote_value(operands[-1])}" if operands else ""))


def listed_operands(context: Context, arguments: Arguments) -> list[str]:
    """The operands, or the names in the file of `--files0-from`."""
    source = arguments.get("files0-from")
    if source is None:
        return arguments.operands or ["-"]
    if arguments.operands:
        raise UsageError(
            f"extra operand {quote(arguments.operands[0])}\n"
            "file operands cannot be combined with --files0-from"
        )
    try:
        return read_names(context, source, b"\0")
    except OSError as error:
        raise CommandError(f"cannot open {quote(source)} for reading: {error.strerror}") from None


def skip_bytes(stream: Stream, count: int) -> int:
    """Passes over the start of an input, and returns how many bytes it was short."""
    found = stream.stat()
    if found.is_file:
        step = max(0, min(count, found.size - stream.seek(0, 1)))
        stream.seek(step, 1)
        return count - step
    while count and (data := stream.read(min(count, CHUNK))):
        count -= len(data)
        tick()
    return count


def first_bytes(context: Context, stream: Stream, count: int | None) -> Iterator[bytes]:
    """At most `count` bytes, if that is given. The rest stays for the next reader."""
    if count == 0:
        return
    for data in context.chunks(stream):
        if count is not None:
            if len(data) >= count:
                stream.unread(data[count:])
                yield data[:count]
                return
            count -= len(data)
        yield data


class Excerpt:
    """A stretch of the operands, read as one input."""

    def __init__(self, context: Context, operands: Sequence[str], skip: int, limit: int | None) -> None:
        self._context, self._operands, self._limit = context, operands or ["-"], limit
        self.skip = skip
        self.position = 0
        self.opened = False

    def chunks(self) -> Iterator[bytes]:
        for operand in self._operands:
            try:
                with self._context.open(operand) as stream:
                    self.opened = True
                    if self.position < self.skip:
                        self.position = self.skip - skip_bytes(stream, self.skip - self.position)
                    left = None if self._limit is None else self.skip + self._limit - self.position
                    for data in first_bytes(self._context, stream, left):
                        self.position += len(data)
                        yield data
            except OSError as error:
                self._context.fail(describe(operand, error))


def in_multiples(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Regroups chunks so that the length of all but the last is a multiple of `size`."""
    held = bytearray()
    for data in chunks:
        held += data
        if cut := len(held) - len(held) % size:
            yield bytes(held[:cut])
            del held[:cut]
    if held:
        yield bytes(held)


def rows_of(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Pieces of `size` bytes, of which the last may be short."""
    for data in in_multiples(chunks, size):
        for start in range(0, len(data), size):
            yield data[start : start + size]
            tick()
