"""`mapfile`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.records import count_option, delimiter, indexed_name, input_stream
from codework_shell.builtins.registry import builtin
from codework_shell.expand import access, compound
from codework_shell.expand.arrays import Indexed
from codework_shell.expand.sizes import read_record
from codework_shell.expand.variables import INDEXED
from codework_shell.process import scripts
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.streams import Stream
from codework_shell.syntax.quoting import single_quote
from codework_shell.text import decode
from codework_shell.tuning import step

_USAGE = "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]"
_BLOCK_BYTES = step(8192)


@builtin("mapfile", _USAGE, "Read lines into an array.")
@builtin("readarray", _USAGE, "Read lines into an array.")
def mapfile(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "d:n:O:s:tu:C:c:")
    stream = input_stream(sh, count_option(options, "u", "invalid file descriptor specification") or 0)
    most, skipped = (count_option(options, letter, "invalid line count") or 0 for letter in "ns")
    origin = count_option(options, "O", "invalid array origin")
    quantum = count_option(options, "c", "invalid callback quantum") or 5000
    name = indexed_name(sh, operands[0] if operands else "MAPFILE")
    compound.assign_array(sh, name, [], append=origin is not None)
    name = access.resolve_for_writing(sh, name).name
    takes_all = options.keys().isdisjoint("nOsC") and sh.vars.flags.get(name) == INDEXED
    count = -skipped
    for lines in _lines(stream, delimiter(options), "t" in options, _BLOCK_BYTES if takes_all else 0):
        if takes_all and isinstance(array := access.writable_array(sh, name), Indexed):
            array.extend(lines)
            continue
        index, count = (origin or 0) + count, count + 1
        if count > 0:
            if "C" in options and not count % quantum:
                callback = f"{options['C']} {index} {single_quote(lines[0])}"
                scripts.evaluate(sh, callback, "mapfile", sh.command.line)
            access.assign_element(sh, name, index, lines[0])
            if count == most:
                break
    return 0


def _lines(stream: Stream, end: bytes, trim: bool, ahead: int) -> Iterator[list[str]]:
    """Each list has the lines that start in the next `ahead` bytes, and one more."""
    separator = decode(end)
    with suppress(OSError):
        while True:
            tick()
            data = bytearray(stream.read(ahead) if ahead else b"")
            read_record(stream, end, data)
            if not data:
                return
            *lines, rest = decode(data).split(separator) if end.isascii() else map(decode, data.split(end))
            if not trim:
                lines = [line + separator for line in lines]
            lines += [rest] * bool(rest)
            yield [line.partition("\0")[0] for line in lines] if b"\0" in data else lines
