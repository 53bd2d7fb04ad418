"""split."""

import os
import string
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby, product
from operator import itemgetter

from ...runtime import charge, release, tick
from ...streams import Source, Stream
from ...text import encode
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_if_needed, quote_value
from ..sizes import parse_count, parse_size
from .inputs import check_operands, describe

Pieces = Iterator[tuple[int, bytes]]
"""The input in order, each piece with the index of the file that it goes in."""

_WAYS = ("lines", "NUM", "bytes", "line-bytes", "number")
_LONGEST_NAME = 255


def _by_bytes(chunks: Iterator[bytes], size: int, last: int | None = None) -> Pieces:
    offset = 0
    for data in chunks:
        while data:
            index = offset // size if last is None else min(offset // size, last)
            room = len(data) if index == last else size - offset % size
            yield index, data[:room]
            offset, data = offset + min(room, len(data)), data[room:]


def _by_lines(blocks: Iterator[bytes], most: int, end: bytes) -> Pieces:
    index, room = 0, most
    for block in blocks:
        found = block.count(end)
        while found >= room:
            rest = block.split(end, room)[-1]
            yield index, block[: len(block) - len(rest)]
            block, found, index, room = rest, found - room, index + 1, most
        if block:
            yield index, block
            room -= found


def _by_line_bytes(blocks: Iterator[bytes], size: int, end: bytes) -> Pieces:
    index = used = 0
    for block in blocks:
        while block:
            room = size - used
            cut = len(block) if len(block) < room else block.rfind(end, 0, room) + 1 or room * (not used)
            if cut:
                yield index, block[:cut]
            block = block[cut:]
            index, used = (index + 1, 0) if block else (index, used + cut)


def _by_share(blocks: Iterator[bytes], size: int, last: int, end: bytes) -> Pieces:
    """A line goes in the file whose share of the bytes it starts in."""
    offset = 0
    for block in blocks:
        while block:
            index = min(offset // size, last)
            cut = (index < last and block.find(end, size - offset % size - 1) + 1) or len(block)
            yield index, block[:cut]
            offset, block = offset + cut, block[cut:]


def _in_turn(blocks: Iterator[bytes], parts: int, end: bytes) -> Pieces:
    shares: dict[int, bytearray] = defaultdict(bytearray)
    turn = 0
    for block in blocks:
        charge(len(block))
        *lines, rest = block.split(end)
        for at in range(min(parts, len(lines))):
            shares[(turn + at) % parts] += end.join(lines[at::parts]) + end
            tick()
        turn += len(lines)
        if rest:
            shares[turn % parts] += rest
    for index, share in shares.items():
        yield from ((index, data) for data in Source(bytes(share)).chunks())


def _in_parts(context: Context, stream: Stream, source: str, way: str, parts: int, end: bytes) -> Pieces:
    if way == "r":
        return _in_turn(context.blocks(stream, end), parts, end)
    found = stream.stat()
    if not found.is_file:
        raise CommandError(f"{quote_if_needed(source)}: cannot determine file size")
    size = max(1, (found.size - stream.seek(0, os.SEEK_CUR)) // parts)
    if way == "l":
        return _by_share(context.blocks(stream, end), size, parts - 1, end)
    return _by_bytes(context.chunks(stream), size, parts - 1)


def _chunking(text: str) -> tuple[str, int, int]:
    """How, which part alone (or 0), and of how many."""
    way, numbers = (text[0], text[2:]) if text[:2] in ("l/", "r/") else ("", text)
    chosen, _, total = numbers.rpartition("/")
    parts = parse_count(total, "invalid number of chunks", 1)
    only = parse_count(chosen, "invalid chunk number", 1) if chosen else 0
    if only > parts:
        raise CommandError(f"invalid chunk number: {quote_value(chosen)}: Numerical result out of range")
    return way, only, parts


def _suffixes(arguments: Arguments, parts: int) -> Iterator[str]:
    kind = arguments.last_of("d", "numeric-suffixes", "x", "hex-suffixes") or "letters"
    alphabet = {"l": string.ascii_lowercase, "d": string.digits, "n": string.digits}.get(
        kind[0], "0123456789abcdef"
    )
    start = arguments.get(kind, "")
    if start.strip(alphabet) or len(start) > 18:
        raise UsageError(f"{quote_value(start)}: invalid start value for numerical suffix")
    length = parse_count(arguments.get("suffix-length", "0"), "invalid suffix length")
    needed = next(digits for digits in count(1) if len(alphabet) ** digits >= parts)
    if 0 < length < needed:
        raise CommandError(f"the suffix length needs to be at least {needed}")
    widening, length = not (length or start or parts), min(length or max(2, needed), _LONGEST_NAME)
    if start:
        spec = f"0{length}{'d' if len(alphabet) == 10 else 'x'}"
        yield from (
            format(number, spec) for number in range(int(start, len(alphabet)), len(alphabet) ** length)
        )
    elif not widening:
        yield from map("".join, product(alphabet, repeat=length))
    for extra in count() if widening else ():
        # "yz" is followed by "zaaa", so that the names stay in order however many there are.
        for letters in product(alphabet[:-1], *[alphabet] * (length - 1 + extra)):
            yield alphabet[-1] * extra + "".join(letters)
    raise CommandError("output file suffixes exhausted")


def _deliver(
    context: Context, arguments: Arguments, name: str, data: Iterator[bytes], source: Stream
) -> None:
    if (script := arguments.get("filter")) is not None:
        if "verbose" in arguments:
            context.print(f"executing with FILE={quote_if_needed(name)}")
        whole = bytearray()
        for piece in data:
            charge(len(piece))
            whole += piece
        status = context.run(
            ["sh", "-c", script], stdin=Source(bytes(whole)), env={**context.env, "FILE": name}
        )
        release(len(whole))
        if status:
            raise CommandError(f"with FILE={name}, exit {status} from command: {script}", status)
        return
    if "verbose" in arguments:
        context.print(f"creating file {quote(name)}")
    if (found := context.fs.probe(name)) and found.is_file and found.ino == source.stat().ino:
        raise CommandError(f"{quote(name)} would overwrite input; aborting")
    try:
        with context.fs.open(name, "w") as stream:
            for piece in data:
                stream.write(piece)
    except OSError as error:
        raise CommandError(describe(name, error)) from None


def _separator(arguments: Arguments) -> bytes:
    text = arguments.get("separator", "\n")
    end = b"\0" if text == "\\0" else encode(text)
    if len(end) != 1:
        raise CommandError(
            f"multi-character separator {quote_value(text)}" if end else "empty record separator"
        )
    return end


def _pieces(context: Context, stream: Stream, way: str, text: str, end: bytes) -> Pieces:
    if way == "bytes":
        return _by_bytes(context.chunks(stream), parse_size(text, "invalid number of bytes", least=1))
    if way == "line-bytes":
        return _by_line_bytes(
            context.blocks(stream, end), parse_size(text, "invalid number of bytes", least=1), end
        )
    return _by_lines(context.blocks(stream, end), parse_count(text, "invalid number of lines", 1), end)


@command(
    "split",
    "Cut FILE into the files xaa, xab and so on, of 1000 lines each.",
    usage="[OPTION]... [FILE [PREFIX]]",
    options="""
    -l, --lines=NUM                 put NUM lines in each file
    -NUM                            the same as -l NUM
    -b, --bytes=SIZE                put SIZE bytes in each file
    -C, --line-bytes=SIZE           put as many lines in each file as fit in SIZE bytes
    -n, --number=CHUNKS             make N files: N by size, l/N of whole lines, r/N line by line in turn;
                                    with K/N, print only file K
    -e, --elide-empty-files         with -n, make no empty files
    -a, --suffix-length=N           make suffixes N long
    -d                              make suffixes of digits
        --numeric-suffixes[=FROM]   the same, starting at FROM
    -x                              make suffixes of hexadecimal digits
        --hex-suffixes[=FROM]       the same, starting at FROM
        --additional-suffix=SUFFIX  end each name with SUFFIX
        --filter=COMMAND            give each part to COMMAND, with its name in $FILE
    -t, --separator=SEP             lines end with SEP
    -u, --unbuffered                write each line at once (always so)
        --verbose                   name each file as it is made
    """,
)
def split(context: Context, arguments: Arguments) -> None:
    ways = [(name, value) for name, value in arguments.given if name in _WAYS] or [("lines", "1000")]
    if len(ways) > 1:
        raise UsageError("cannot split in more than one way")
    check_operands(arguments.operands, 0, 2)
    source, prefix = [*arguments.operands, *("-", "x")[len(arguments.operands) :]]
    (way, text), end, extra = ways[0], _separator(arguments), arguments.get("additional-suffix", "")
    if "/" in extra:
        raise UsageError(f"invalid suffix {quote_value(extra)}, contains directory separator")
    how, only, parts = _chunking(text) if way == "number" else ("", 0, 0)
    try:
        stream = context.open(source)
    except OSError as error:
        raise CommandError(f"cannot open {quote(source)} for reading: {error.strerror}") from None
    with stream:
        if stream.stat().is_dir:
            raise CommandError(f"{quote_if_needed(source)}: Is a directory")
        if parts:
            pieces = _in_parts(context, stream, source, how, parts, end)
        else:
            pieces = _pieces(context, stream, way, text, end)
        if only:
            for index, data in pieces:
                context.write(data * (index + 1 == only))
                tick()
            return
        names = (prefix + suffix + extra for suffix in _suffixes(arguments, parts))
        for data_of_file in _files(pieces, 0 if "elide-empty-files" in arguments else parts):
            _deliver(context, arguments, next(names), data_of_file, stream)
            tick()


def _files(pieces: Pieces, expected: int) -> Iterator[Iterator[bytes]]:
    """The content of each file. If some number is `expected`, those that get nothing are made too."""
    made = 0
    for index, group in groupby(pieces, itemgetter(0)):
        yield from (iter(()) for _ in range(made, min(index, expected)))
        yield map(itemgetter(1), group)
        made = index + 1
    yield from (iter(()) for _ in range(made, expected))
