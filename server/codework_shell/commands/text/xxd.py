"""xxd."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from ...runtime import tick
from ...streams import CHUNK, Stream
from ...text import encode
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from .inputs import check_operands, each_line, first_bytes, limit_length, rows_of, skip_bytes
from .old_forms import rewriting
from .printable import dotted

_WITH_VALUE = {"c": "cols", "g": "groupsize", "l": "len", "n": "name", "o": "offset", "s": "seek"}
_NUMBER = re.compile(r"\+?(-?)(0[xX][0-9a-fA-F]{1,16}|0[0-7]{0,22}|[0-9]{1,19})")
_DUMP_LINE = re.compile(rb"[^0-9a-fA-F]*([0-9a-fA-F]{1,16}+). *((?>[0-9a-fA-F]{2} ?)*+)")
_NOT_HEX = re.sub(rb"[0-9a-fA-F]", b"", bytes(range(256)))
_MOST_COLUMNS = 256


def _standard_form(words: list[str]) -> list[str]:
    """xxd reads only the first letter of an option, so that `-ps` is `-p` and `-len 4` is `-l 4`."""
    result, rest = list[str](), iter(words)
    for word in rest:
        if word[:1] != "-" or word in ("-", "--"):
            return [*result, "--", *[word] * (word != "--"), *rest]
        name = word[2:] if word[:2] == "--" else word[1:]
        if name.startswith("capitalize"):
            result.append("-C")
        elif name[0] in _WITH_VALUE:
            spelled_out = _WITH_VALUE[name[0]].startswith(name) or name in ("skip", "length")
            result += f"-{name[0]}", next(rest, "") if spelled_out else name[1:]
        else:
            result.append(f"-{name[0]}")
    return result


def _number(arguments: Arguments, option: str, default: int) -> int:
    if option not in arguments:
        return default
    found = _NUMBER.match(arguments.get(option, ""))
    if not found:
        raise CommandError(f"-{option} needs a number")
    digits = found[2].lower()
    return int(found[1] + digits, 16 if "x" in digits else 8 if digits[0] == "0" else 10)


def _row_formatter(arguments: Arguments, columns: int) -> Callable[[bytes], str]:
    bits, little = "b" in arguments, "e" in arguments
    group = _number(arguments, "g", 1 if bits else 4 if little else 2)
    group = group if 0 < group <= columns else columns
    if little and group & (group - 1):
        raise CommandError("number of octets per group must be a power of 2 with -e.")
    width = columns * (8 if bits else 2) + (columns - 1) // group

    def show(row: bytes) -> str:
        if bits or little:
            groups = [row[at : at + group] for at in range(0, len(row), group)]
            if bits:
                text = " ".join(f"{int.from_bytes(part):0{8 * len(part)}b}" for part in groups)
            else:
                text = " ".join(part[::-1].hex().rjust(2 * group) for part in groups)
        else:
            text = row.hex(" ", -group)
        return f"{text.upper() if 'u' in arguments else text:{width}}  {dotted(row)}\n"

    return show


def _dump(arguments: Arguments, chunks: Iterator[bytes], offset: int) -> Iterator[str]:
    columns = _number(arguments, "c", 0) or (6 if "b" in arguments else 16)
    if not 0 < columns <= _MOST_COLUMNS:
        raise CommandError(f"invalid number of columns (max. {_MOST_COLUMNS}).")
    show, zeros, run = _row_formatter(arguments, columns), bytes(columns), 0
    address = "{:08d}: " if "d" in arguments else "{:08x}: "

    def skipped(count: int) -> str:
        """What stands for the rows of zeros that follow the first."""
        return "*\n" if count > 1 else (address.format(offset - columns) + show(zeros)) * count

    for row in rows_of(chunks, columns):
        if "a" in arguments and row == zeros:
            run += 1
        elif run:
            yield skipped(run - 1)
            run = 0
        if run < 2:
            yield address.format(offset % 2**64) + show(row)
        offset += len(row)
    if run > 1:
        offset -= columns
        yield skipped(run - 2) + address.format(offset) + show(zeros)


def _plain(arguments: Arguments, chunks: Iterator[bytes]) -> Iterator[str]:
    columns = _number(arguments, "c", 30)
    limit_length(columns, "width")
    for row in rows_of(chunks, columns) if columns > 0 else chunks:
        yield (row.hex().upper() if "u" in arguments else row.hex()) + "\n" * (columns > 0)
    yield "\n" * (columns <= 0)


def _c_array(arguments: Arguments, chunks: Iterator[bytes], source: str) -> Iterator[str]:
    name = re.sub(
        rb"[^A-Za-z0-9]", b"_", encode(arguments.get("n", source if source != "-" else ""))
    ).decode()
    name = "__" * name[:1].isdigit() + name
    case, item, size = str.upper if "C" in arguments else str, "0X%02X" if "u" in arguments else "0x%02x", 0
    if name:
        yield f"unsigned char {case(name)}[] = {{\n"
    for row in rows_of(chunks, min(max(0, _number(arguments, "c", 0)), 1 << 16) or 12):
        yield ",\n" * bool(size) + "  " + ", ".join([item % byte for byte in row])
        size += len(row)
    yield "\n" * bool(size)
    if name:
        yield f"}};\nunsigned int {case(name + '_len')} = {size};\n"


def _undumped(context: Context, arguments: Arguments, stream: Stream) -> Iterator[tuple[int, bytes]]:
    """Pieces of the data, each with its offset."""
    if "p" in arguments:
        digits, offset = b"", 0
        for data in context.chunks(stream):
            digits += data.replace(b"0x", b"").translate(None, _NOT_HEX)
            even = len(digits) // 2 * 2
            yield offset, bytes.fromhex(digits[:even].decode())
            digits, offset = digits[even:], offset + even // 2
        return
    columns = _number(arguments, "c", 0) or 16
    for line in each_line(context, stream):
        limit_length(len(line))
        if found := _DUMP_LINE.match(line):
            yield int(found[1], 16), bytes.fromhex(found[2].decode())[:columns]


def _revert(context: Context, arguments: Arguments, stream: Stream, output: Stream) -> None:
    shift, position = _number(arguments, "s", 0), 0
    for offset, data in _undumped(context, arguments, stream):
        gap = offset + shift - position
        if gap and output.stat().is_file:
            output.seek(gap, os.SEEK_CUR)
        elif gap < 0:
            raise CommandError("Sorry, cannot seek backwards.", 5)
        else:
            for left in range(gap, 0, -CHUNK):
                output.write(bytes(min(left, CHUNK)))
                tick()
        output.write(data)
        position += gap + len(data)


def _seek(stream: Stream, offset: int) -> int:
    if offset >= 0:
        if skip_bytes(stream, offset) and not stream.stat().is_file:
            raise CommandError("Sorry, cannot seek.", 4)
        return offset
    try:
        return stream.seek(offset, os.SEEK_END)
    except OSError:
        raise CommandError("Sorry, cannot seek.", 4) from None


@rewriting(_standard_form)
@command(
    "xxd",
    "Make a hexadecimal dump, or turn one back into bytes.",
    usage="[OPTION]... [INFILE [OUTFILE]]",
    options="""
    -a         write * for repeated rows of zeros
    -b         write bits
    -c COLS    put COLS bytes in a row
    -C         with -i, write the names in capitals
    -d         write offsets in decimal
    -e         write groups as little-endian numbers
    -g BYTES   put BYTES bytes in a group
    -h, --help  print this
    -i         write a C array
    -l LEN     stop after LEN bytes
    -n NAME    with -i, the name of the array
    -o OFFSET  add OFFSET to the offsets shown
    -p         write only the digits
    -r         turn a dump into bytes, patching OUTFILE
    -s SEEK    start at byte SEEK; if negative, from the end
    -u         write digits in capitals
    -v, --version  print the version
    """,
)
def xxd(context: Context, arguments: Arguments) -> None:
    check_operands(arguments.operands, 0, 2)
    source, target = [*arguments.operands, "-", "-"][:2]
    if "r" in arguments and arguments.last_of("b", "e", "i"):
        raise CommandError("Sorry, cannot revert this type of hexdump", 255)
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(context.open(source))
        except OSError as error:
            raise CommandError(f"{source}: {error.strerror}", 2) from None
        how = "c" if "r" in arguments else "w"
        output = context.stdout if target == "-" else stack.enter_context(context.fs.open(target, how))
        if "r" in arguments:
            _revert(context, arguments, stream, output)
            return
        offset, limit = _seek(stream, _number(arguments, "s", 0)), _number(arguments, "l", -1)
        chunks = first_bytes(context, stream, limit if limit >= 0 else None)
        if "i" in arguments:
            lines = _c_array(arguments, chunks, source)
        elif "p" in arguments:
            lines = _plain(arguments, chunks)
        else:
            lines = _dump(arguments, chunks, offset + _number(arguments, "o", 0))
        write = context.write if target == "-" else output.write
        for line in lines:
            write(line.encode())
