"""Conversion between bytes and text: UTF-8, where each invalid byte stands for itself."""

from codecs import utf_8_decode
from collections.abc import Mapping

from .runtime import tick
from .tuning import step

_AT_ONCE = step(256 * 1024, tiny=4)
"""A longer text is converted in steps, unless it is ASCII, which is only copied."""


def is_byte_locale(env: Mapping[str, object]) -> bool:
    """Whether the variables choose the C locale, in which each byte is a character."""
    return (env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG")) in ("C", "POSIX")


def decode(data: bytes | bytearray) -> str:
    if len(data) <= _AT_ONCE or data.isascii():
        return data.decode("utf-8", "surrogateescape")
    pieces, position = [], 0
    while position < len(data):
        tick()
        end = position + _AT_ONCE
        piece, used = utf_8_decode(data[position:end], "surrogateescape", end >= len(data))
        pieces.append(piece)
        position += used
    return "".join(pieces)


def encode(text: str) -> bytes:
    if len(text) <= _AT_ONCE or text.isascii():
        return text.encode("utf-8", "surrogateescape")
    pieces = []
    for start in range(0, len(text), _AT_ONCE):
        tick()
        pieces.append(encode(text[start : start + _AT_ONCE]))
    return b"".join(pieces)


def join_bytes(text: str) -> str:
    """Turns stray bytes that together spell a character into that character."""
    return text if text.isascii() else decode(encode(text))
