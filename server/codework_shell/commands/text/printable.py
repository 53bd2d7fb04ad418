"""What the tools that show binary data share."""

import re
from collections.abc import Iterator
from itertools import chain

from ...runtime import require, tick

_DOTS = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_NAMES = "nul soh stx etx eot enq ack bel bs ht nl vt ff cr so si dle dc1 dc2 dc3 dc4 nak syn etb"
_NAMES += " can em sub esc fs gs rs us sp"
NAMED = [*_NAMES.split(), *map(chr, range(33, 127)), "del"] * 2
_ESCAPES = {byte: "\\" + letter for byte, letter in zip(b"\0\a\b\f\n\r\t\v", "0abfnrtv", strict=True)}
CHARACTERS = [chr(byte) if 32 <= byte < 127 else _ESCAPES.get(byte, f"{byte:03o}") for byte in range(256)]
SPELLINGS = [
    "\\\\" if text == "\\" else f"\\{byte:03o}" if not byte or len(text) == 3 else text
    for byte, text in enumerate(CHARACTERS)
]
"""How the `l` command of sed and ed shows each byte."""


def squeezed(rows: Iterator[bytes], offset: int, keep_all: bool) -> Iterator[tuple[int, bytes]]:
    """Each row with its offset. One empty row stands for all the repeats of the row before it."""
    previous, repeats = b"", 0
    for row in rows:
        repeats = 0 if keep_all or row != previous else repeats + 1
        if repeats < 2:
            yield offset, b"" if repeats else row
        previous, offset = row, offset + len(row)


def dotted(data: bytes) -> str:
    """The text column of a dump."""
    return data.translate(_DOTS).decode()


def printable_runs(chunks: Iterator[bytes], members: bytes, least: int) -> Iterator[tuple[int, bytes, bytes]]:
    """Each run of `least` or more bytes of a regex class: its offset, itself, and the byte after it."""
    pattern, allowed = re.compile(b"[%b]+" % members), re.sub(b"[^%b]" % members, b"", bytes(range(256)))
    held, offset = bytearray(), 0
    for data in chunks:
        cut = len(data.rstrip(allowed))
        if cut:
            # The run that is held may be huge, and so is not searched again.
            first = len(data) - len(data.lstrip(allowed))
            offset += len(held)
            if (size := len(held) + first) >= max(least, 1):
                held += data[:first]
                yield offset + first - size, bytes(held), data[first : first + 1]
            for found in pattern.finditer(data, first, cut):
                start, stop = found.span()
                if stop - start >= least:
                    yield offset + start, found[0], data[stop : stop + 1]
                tick()
            held, offset = bytearray(), offset + cut
        held += data[cut:]
        require(len(held))
    if len(held) >= max(least, 1):
        yield offset, bytes(held), b""


def wide_runs(
    chunks: Iterator[bytes], members: bytes, least: int, size: int, big_endian: bool
) -> Iterator[tuple[int, bytes]]:
    """Like `printable_runs`, for characters that are padded with NULs to `size` bytes."""
    padding = rb"\x00" * (size - 1)
    pattern = re.compile(b"(?>%b[%b]%b)++" % (padding * big_endian, members, padding * (not big_endian)))
    held, offset = b"", 0
    for data in chain(chunks, [b""]):
        held += data
        require(len(held))
        done = max(0, len(held) - size + 1)
        for found in pattern.finditer(held):
            if data and found.end() + size > len(held):
                done = found.start()
                break
            if len(found[0]) >= least * size:
                yield offset + found.start(), found[0].replace(b"\0", b"")
            tick()
        held, offset = held[done:], offset + done
