"""The right-hand side of the `s` command."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ....patterns import Match
from ....runtime import tick
from ....text import decode, encode
from ....tuning import FAST_PATHS, step
from ..inputs import decoded_slices
from .escapes import ESCAPES
from .state import make_room

_LARGE = step(1 << 16)


def translate(data: bytes | bytearray, table_for: Callable[[str], Mapping[int, int | str]]) -> bytes:
    """Replaces characters, one slice of the text at a time."""
    return b"".join([encode(text.translate(table_for(text))) for text in decoded_slices(data)])


def _recase(data: bytes, mode: str) -> bytes:
    if len(data) <= _LARGE and data.isascii():
        return data.upper() if mode in "Uu" else data.lower()
    convert = str.upper if mode in "Uu" else str.lower
    # Like towupper, it leaves alone a letter such as ß that would become two.
    return translate(data, lambda text: {ord(c): other for c in set(text) if len(other := convert(c)) == 1})


class Replacement:
    def __init__(self, source: str) -> None:
        self._parts: list[bytes | int | str] = []
        """Text, the number of a group, or a letter that changes case."""
        self.constant = None if "\\" in source or "&" in source or not FAST_PATHS else encode(source)
        """The whole text, if it is seen at a glance to be always the same."""
        self.highest_group = self._references = 0
        self.template: list[bytes | int] | None = [self.constant or b""]
        """The parts, if none of them changes case."""
        if self.constant is None:
            self._parse(source)

    def _parse(self, source: str) -> None:
        at = 0
        while at < len(source):
            tick()
            char, following = source[at], source[at + 1 : at + 2]
            part: bytes | int | str
            if char != "\\" or not following:
                part, at = 0 if char == "&" else encode(char), at + 1
            elif following in "0123456789":
                part, at = int(following), at + 2
            elif following in "LUluE":
                part, at = following, at + 2
            else:
                value, at = ESCAPES.read(source, at)
                part = encode(following if value is None else value)
            if isinstance(part, bytes) and self._parts and isinstance(self._parts[-1], bytes):
                self._parts[-1] += part
            else:
                self._parts.append(part)
        self.highest_group = max((part for part in self._parts if isinstance(part, int)), default=0)
        self._references = sum(isinstance(part, int) for part in self._parts)
        template = [part for part in self._parts if not isinstance(part, str)]
        self.template = template if len(template) == len(self._parts) else None

    def expand(self, found: Match[bytes]) -> bytes:
        if self.constant is not None:
            return self.constant
        if (size := (found.end() - found.start()) * self._references) > _LARGE:
            make_room(size)
        if self.template is not None:
            return b"".join(
                [part if isinstance(part, bytes) else found[part] or b"" for part in self.template]
            )
        pieces, mode, once = [], "E", ""
        for part in self._parts:
            if isinstance(part, str):
                mode, once = (mode, part) if part.islower() else (part, once)
            elif piece := part if isinstance(part, bytes) else found[part]:
                if mode != "E":
                    piece = _recase(piece, mode)
                if once:
                    first = encode(decode(piece[:4])[0])
                    piece, once = _recase(first, once) + piece[len(first) :], ""
                pieces.append(piece)
        return b"".join(pieces)
