"""hexdump and hd, as util-linux has them. Each display is a program in the format language of `-e`."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from ...formats.directives import Directive, Directives, Layout
from ...formats.escapes import Escapes, drop_backslash
from ...runtime import tick
from ...text import decode, encode
from ...tuning import cache_size
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..sizes import read_size
from .inputs import Excerpt, limit_length, rows_of
from .printable import CHARACTERS, NAMED, dotted, squeezed

_UNIT = re.compile(r'\s*([0-9]{1,9})?\s*(?:/\s*([0-9]{1,9}))?\s*"((?>[^"\\]|\\.)*+)"\s*', re.DOTALL)
_DIRECTIVES = Directives("-+# 0", conversions="_[aA][dox]|_[cpu]|.?")
_ESCAPES = Escapes("abfnrtv", unknown=drop_backslash)
_SIZES: dict[str, tuple[int, ...]] = dict.fromkeys("diouxX", (4, 1, 2, 8)) | dict.fromkeys("eEfgG", (8, 4))
_SIZES |= dict.fromkeys(("c", "_c", "_p", "_u"), (1,))
_END = r'"%07.7_Ax\n"'
_DISPLAYS = {
    "one-byte-octal": [_END, r'"%07.7_ax " 16/1 "%03o " "\n"'],
    "one-byte-char": [_END, r'"%07.7_ax " 16/1 "%3_c " "\n"'],
    "two-bytes-decimal": [_END, r'"%07.7_ax " 8/2 "  %05u " "\n"'],
    "two-bytes-octal": [_END, r'"%07.7_ax " 8/2 " %06o " "\n"'],
    "two-bytes-hex": [_END, r'"%07.7_ax " 8/2 "   %04x " "\n"'],
    "canonical": [r'"%08.8_Ax\n"', r'"%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x "', r'"  |" 16/1 "%_p" "|\n"'],
    "": [_END, r'"%07.7_ax " 8/2 "%04x " "\n"'],
}


def _as_text(kind: str, data: bytes) -> bytes:
    byte = data[0]
    if kind == "_u":
        return {10: "lf", 32: " "}.get(byte, NAMED[byte] if byte < 128 else f"{byte:x}").encode()
    if kind in ("_c", "_p"):
        return (CHARACTERS[byte] if kind == "_c" else dotted(data)).encode()
    return data if kind == "c" else data.partition(b"\0")[0]


class Piece(NamedTuple):
    """Some text, and then at most one conversion."""

    text: bytes
    layout: Layout
    kind: str
    size: int

    def show(self, data: bytes, offset: int) -> bytes:
        kind, layout, value = self.kind, self.layout, data.ljust(self.size, b"\0")
        if kind[:2] in ("_a", "_A"):
            shown = layout.integer(offset, kind[2])
        elif kind[0] in "_cs":
            shown = layout.text(decode(_as_text(kind, data)))
        elif kind in "eEfgG":
            shown = layout.for_python(kind) % struct.unpack("<f" if self.size == 4 else "<d", value)[0]
        else:
            shown = layout.integer(int.from_bytes(value, "little", signed=kind in "di"), kind)
        return encode(shown)

    def blank(self) -> bytes:
        return b" " * self.layout.width


@dataclass
class Unit:
    times: int | None
    pieces: list[Piece]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    @property
    def is_final(self) -> bool:
        return any(piece.kind.startswith("_A") for piece in self.pieces)


def _pieces(form: str, size: int | None) -> Iterator[Piece]:
    text = b""
    for item in _DIRECTIVES.parse(_ESCAPES.decode(form)):
        if isinstance(item, str):
            text += encode(item)
        else:
            yield _piece(text, item, size)
            text = b""
    if text:
        yield Piece(text, Layout(), "", 0)


def _piece(text: bytes, directive: Directive, size: int | None) -> Piece:
    layout, kind = directive.layout, directive.letter
    limit_length(layout.width + (layout.precision or 0), "width")
    if kind[:2] in ("_a", "_A"):
        return Piece(text, layout, kind, 0)
    if kind == "s":
        if not (size := size or layout.precision):
            raise CommandError("%s requires a precision or a byte count")
    elif kind not in _SIZES:
        raise CommandError(f"bad conversion character %{kind}")
    elif (size := size or _SIZES[kind][0]) not in _SIZES[kind]:
        raise CommandError(f"bad byte count for conversion character {kind}")
    return Piece(text, layout, kind, size)


def _parse(text: str) -> list[Unit]:
    units, at = [], 0
    while at < len(text):
        if not (found := _UNIT.match(text, at)):
            raise CommandError(f"bad format {{{text}}}")
        size = int(found[2]) if found[2] else None
        pieces = list(_pieces(found[3], size))
        units.append(Unit(int(found[1]) if found[1] else None, pieces))
        at = found.end()
    return units


def _length(units: list[Unit]) -> int:
    return sum(unit.size * (unit.times or 1) for unit in units)


def _flattened(units: list[Unit], block: int) -> Iterator[Piece]:
    """The pieces for one block. A last unit without a count repeats to fill it."""
    for unit in units:
        if unit.is_final:
            return
        times = unit.times or 1
        if unit is units[-1] and unit.times is None and unit.size:
            times += (block - _length(units)) // unit.size
        limit_length(times * len(unit.pieces), "row width")
        for left in reversed(range(times)):
            yield from unit.pieces[:-1]
            for last in unit.pieces[-1:]:
                trimmed = times > 1 and not left and not last.kind and last.text[-1:].isspace()
                yield last._replace(text=last.text[:-1]) if trimmed else last
            tick()


_show_byte = lru_cache(cache_size(4096))(Piece.show)


def _shown(pieces: list[Piece], row: bytes, offset: int) -> Iterator[bytes]:
    at = 0
    for piece in pieces:
        yield piece.text
        if not piece.kind:
            continue
        if at >= len(row):
            yield piece.blank()
        elif piece.size == 1:
            yield _show_byte(piece, row[at : at + 1], 0)
        else:
            yield piece.show(row[at : at + piece.size], offset + at)
        at += piece.size
        tick()


def _size(text: str, what: str) -> int:
    size = int(text, 16) if re.fullmatch(r"0[xX][0-9a-fA-F]+", text) else read_size(text, "kKmMgGTPEZY")
    if size is None:
        raise CommandError(f"failed to parse {what}: '{text}': Invalid argument")
    return size


def _programs(context: Context, arguments: Arguments) -> list[list[Unit]]:
    texts = _DISPLAYS["canonical"].copy() if context.name == "hd" else []
    for name, value in arguments.given:
        texts += [value] if name == "format" else _DISPLAYS.get(name, [])
    return [_parse(text) for text in texts or _DISPLAYS[""]]


@command(
    "hexdump",
    "Dump files in hexadecimal and other formats.",
    options="""
    -b, --one-byte-octal     bytes in octal
    -c, --one-byte-char      bytes as characters
    -C, --canonical          bytes in hexadecimal, beside their text
    -d, --two-bytes-decimal  pairs of bytes in decimal
    -o, --two-bytes-octal    pairs of bytes in octal
    -x, --two-bytes-hex      pairs of bytes in hexadecimal
    -e, --format=FORMAT      units such as 16/1 "%02x ": a count, a size and a printf format
    -n, --length=LENGTH      stop after LENGTH bytes
    -s, --skip=OFFSET        start after OFFSET bytes
    -v, --no-squeezing       do not write * for repeated rows
    """,
)
def hexdump(context: Context, arguments: Arguments) -> None:
    programs = _programs(context, arguments)
    block = max(map(_length, programs))
    limit_length(block, "row width")
    layouts = [list(_flattened(units, block)) for units in programs]
    skip = _size(arguments.get("skip", "0"), "offset")
    limit = _size(arguments.get("length", ""), "length") if "length" in arguments else None
    source = Excerpt(context, arguments.operands, skip, limit)
    for offset, row in squeezed(rows_of(source.chunks(), block or 1), skip, "no-squeezing" in arguments):
        context.write(
            b"".join(part for pieces in layouts for part in _shown(pieces, row, offset)) if row else b"*\n"
        )
    if not source.opened and limit != 0:
        raise CommandError("all input file arguments failed")
    for unit in (
        [unit for units in programs for unit in units if unit.is_final][-1:] if source.position else ()
    ):
        context.write(
            b"".join(_shown([piece for piece in unit.pieces if not piece.size], b"\0", source.position))
        )


hd = replace(hexdump, name="hd", summary="Dump files as hexdump -C does.")
