"""tac and rev."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from ...linediff import lines_of
from ...patterns import Dialect, PatternError, compile_pattern
from ...runtime import charge, release, tick
from ...streams import CHUNK, Stream
from ...text import encode
from ...tuning import shortcut_up_to
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_if_needed
from .inputs import decoded_slices, is_text

_SHORT_SEPARATOR = shortcut_up_to(16)


def _split_from_end(data: bytes, separator: bytes) -> list[bytes]:
    """As `rsplit`, whose time can be the product of the two lengths. That of `split` is their sum."""
    if len(separator) <= _SHORT_SEPARATOR:
        return data.rsplit(separator)
    return [record[::-1] for record in reversed(data[::-1].split(separator[::-1]))]


def _by_string(context: Context, stream: Stream, separator: bytes, before: bool) -> Iterator[bytes]:
    chunks, size = [], 0
    for data in context.chunks(stream):
        charge(len(data))
        size += len(data)
        chunks.append(data)
    # The start of the text that is not yet written, and what follows it, in reverse.
    start, later, at_end = b"", list[bytes](), True
    while chunks:
        first, *records = _split_from_end(chunks.pop() + start, separator)
        if records:
            records[-1] += b"".join(reversed(later))
            later.clear()
            joined = separator.join(reversed(records))
            if before:
                yield separator + joined
            elif at_end:
                yield records[-1] + (joined[len(records[-1]) + len(separator) :] + separator) * (
                    len(records) > 1
                )
            else:
                yield joined + separator
            at_end = False
        start = first[: len(separator) - 1]
        later.append(first[len(start) :])
        tick()
    yield start + b"".join(reversed(later)) + separator * (not before and not at_end)
    release(size)


def _by_pattern(stream: Stream, source: str, before: bool) -> Iterator[bytes]:
    """Like GNU's, this takes the match that starts last, and then looks only before it."""
    try:
        pattern = compile_pattern(source, Dialect.EMACS, multiline=True)
    except PatternError as error:
        raise CommandError(error.message) from None
    data = stream.read_all()
    starts = [found.span(0) for found in pattern.overlapping(data) if found.start() < len(data)]
    limit = written = len(data)
    for start, stop in reversed(starts):
        tick()
        if stop > limit:
            if not (found := pattern.match(data[start:limit])):
                continue
            stop = start + found.span(0)[1]
        cut = start if before else stop
        yield data[cut:written]
        limit, written = start, cut
    yield data[:written]


@command(
    "tac",
    "Print the lines of each FILE, the last one first.",
    options="""
    -b, --before            the separator starts a record, and does not end it
    -r, --regex             the separator is a regular expression
    -s, --separator=STRING  records end at STRING, not at a newline
    """,
)
def tac(context: Context, arguments: Arguments) -> None:
    separator, before = arguments.get("separator", "\n"), "before" in arguments
    if not separator and "regex" in arguments:
        raise CommandError("separator cannot be empty")
    for operand in arguments.operands or ["-"]:
        try:
            with context.open(operand) as stream:
                if "regex" in arguments:
                    output = _by_pattern(stream, separator, before)
                else:
                    output = _by_string(context, stream, encode(separator) or b"\0", before)
                for data in output:
                    context.write(data)
        except IsADirectoryError:
            context.fail(f"{quote_if_needed(operand)}: read error: Is a directory")
        except OSError as error:
            context.fail(f"failed to open {quote(operand)} for reading: {error.strerror}")


def _reversed_lines(block: bytes) -> bytes:
    if len(block) <= 2 * CHUNK:
        return "\n".join(block.decode()[::-1].split("\n")[::-1]).encode()
    # Only the first line of a block can be long.
    first, newline, rest = block.partition(b"\n")
    slices = [text[::-1].encode() for text in decoded_slices(first, "strict")]
    return b"".join([*reversed(slices), newline, _reversed_lines(rest)])


@command("rev", "Reverse the characters of each line.", usage="[FILE]...")
def rev(context: Context, arguments: Arguments) -> None:
    for operand in arguments.operands or ["-"]:
        name, lines = operand if arguments.operands else "stdin", 0
        try:
            with context.fs.open(operand) if arguments.operands else context.stdin.retain() as stream:
                for block in context.blocks(stream):
                    valid: Iterable[bytes] = (
                        [block] if is_text(block) else takewhile(is_text, lines_of(block))
                    )
                    good = b"".join(valid)
                    context.write(_reversed_lines(good))
                    lines += good.count(b"\n")
                    if len(good) < len(block):
                        context.fail(f"{name}: {lines}: Invalid or incomplete multibyte or wide character")
                        break
        except IsADirectoryError as error:
            context.fail(f"{name}: 0: {error.strerror}")
        except OSError as error:
            context.fail(f"cannot open {name}: {error.strerror}")
