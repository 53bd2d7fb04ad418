"""Prints values as JSON."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any

import msgspec

from codework_shell.runtime import tick
from codework_shell.tuning import shortcut_up_to, step

from .errors import JqError
from .memory import concatenate
from .numbers import NUMBER_TYPES, format_number
from .values import Value, kind, sorted_keys

MAX_PRINT_DEPTH = 10_000
#: In the order of `JQ_COLORS`: null, false, true, numbers, strings, arrays, objects, keys.
DEFAULT_COLORS = ("0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34")

_PIECES_PER_CHUNK = step(2048)
_LONG_TEXT = step(4096)
_TEXT_SLICE = step(256 * 1024)
_EXCERPT_BYTES = 29
_FEW_PARTS = shortcut_up_to(256)
_SHALLOW = 32

_encode = msgspec.json.Encoder(enc_hook=lambda literal: msgspec.Raw(literal.text)).encode


@dataclass(frozen=True, slots=True)
class Style:
    """How JSON is laid out. With no `indent` it is all on one line."""

    indent: str | None = None
    sort_keys: bool = False
    ascii: bool = False
    colors: tuple[str, ...] | None = None


COMPACT = Style()


def _quote(text: str) -> str:
    return encode_basestring(text).replace("\x7f", "\\u007f")


def _paint(text: str, color: str) -> str:
    return f"\x1b[{color}m{text}\x1b[0m"


def _scalar(value: Value) -> str:
    """The text of anything but a string or a container with something in it."""
    if value is None:
        return "null"
    if type(value) is bool:
        return "true" if value else "false"
    if type(value) is list:
        return "[]"
    return "{}" if type(value) is dict else format_number(value)


def _color_of(value: Value, colors: tuple[str, ...]) -> str:
    if type(value) is bool:
        return colors[1 + value]
    return colors[{"null": 0, "number": 3, "string": 4, "array": 5, "object": 6}[kind(value)]]


def _long_string(text: str, quote: Callable[[str], str]) -> Iterator[str]:
    yield '"'
    for start in range(0, len(text), _TEXT_SLICE):
        tick()
        yield quote(text[start : start + _TEXT_SLICE])[1:-1]
    yield '"'


def _punctuation(container: Value, depth: int, style: Style) -> tuple[str, str, str]:
    """What goes before, between and after the members of a container."""
    opening, comma, closing = ("[", ",", "]") if type(container) is list else ("{", ",", "}")
    if style.colors:
        color = _color_of(container, style.colors)
        opening, comma, closing = _paint(opening, color), _paint(comma, color), _paint(closing, color)
    if style.indent is None:
        return opening, comma, closing
    outer = "\n" + style.indent * depth
    return opening + outer + style.indent, comma + outer + style.indent, outer + closing


def _members(container: Value, style: Style) -> Iterator[Any]:
    if isinstance(container, list):
        return iter(container)
    keys = sorted_keys(container) if style.sort_keys else container
    return zip(keys, map(container.__getitem__, keys), strict=True)


def _suits_encoder(root: Value) -> bool:
    """Whether a value is small, and has no number that the C encoder spells otherwise than jq."""
    parts, characters = [root], 0
    for part in parts:
        part_type = type(part)
        if part_type is str:
            characters += len(part)
        elif part_type is dict or part_type is list:
            if len(parts) + len(part) > _FEW_PARTS:
                return False
            parts += part
            if part_type is dict:
                parts += part.values()
        elif part_type is float and (part.is_integer() or not 1e-4 <= abs(part) < 1e15):
            return False
    return characters <= _LONG_TEXT


def _at_once(value: Value, style: Style, depth: int) -> str | None:
    """The JSON for a value, if the C encoder can write it."""
    indent = style.indent
    if style.colors or style.ascii or style.sort_keys or indent in ("", "\t") or depth > _SHALLOW:
        return None
    tick()
    if not _suits_encoder(value):
        return None
    try:
        data = _encode(value)
    except UnicodeEncodeError:
        return None
    if indent:
        data = msgspec.json.format(data, indent=len(indent)).replace(b"\n", f"\n{indent * depth}".encode())
    return data.decode().replace("\x7f", "\\u007f")


def chunks(root: Value, style: Style = COMPACT) -> Iterable[str]:
    """The JSON for a value, a bounded piece at a time: a small value with shared parts can print huge."""
    text = _at_once(root, style, 0)
    return _chunks(root, style) if text is None else (text,)


def _chunks(root: Value, style: Style) -> Iterator[str]:
    """This is one flat loop because it runs once for every value printed, and to any depth."""
    quote = encode_basestring_ascii if style.ascii else _quote
    colors = style.colors
    colon = (_paint(":", colors[6]) if colors else ":") + ("" if style.indent is None else " ")
    pieces: list[str] = []
    add = pieces.append
    stack: list[tuple[Iterator[Any], bool, str, str]] = []
    members, keyed, lead, comma, closing = iter((root,)), False, "", "", ""
    while True:
        for value in members:
            if len(pieces) > _PIECES_PER_CHUNK:
                tick()
                yield "".join(pieces)
                pieces.clear()
            if keyed:
                key, value = value
                lead += (_paint(quote(key), colors[7]) if colors else quote(key)) + colon
            if len(lead) > _LONG_TEXT:
                tick()
                yield "".join(pieces) + lead
                pieces.clear()
            else:
                add(lead)
            lead = comma
            value_type = type(value)
            if value_type is str:
                if len(value) > _LONG_TEXT and not colors:
                    yield "".join(pieces)
                    pieces.clear()
                    yield from _long_string(value, quote)
                    continue
                text = quote(value)
            elif value_type is int:
                text = str(value)
            elif value_type is float:
                text = format_number(value)
            elif len(stack) > MAX_PRINT_DEPTH:
                text = "<skipped: too deep>"
            elif (value_type is list or value_type is dict) and value:
                if stack and (whole := _at_once(value, style, len(stack))):
                    add(whole)
                    continue
                stack.append((members, keyed, comma, closing))
                members, keyed = _members(value, style), value_type is dict
                lead, comma, closing = _punctuation(value, len(stack) - 1, style)
                break
            else:
                text = _scalar(value)
            add(_paint(text, _color_of(value, colors)) if colors else text)
        else:
            add(closing)
            if not stack:
                yield "".join(pieces)
                return
            members, keyed, comma, closing = stack.pop()
            lead = comma


def to_json(value: Value, style: Style = COMPACT) -> str:
    if type(value) in NUMBER_TYPES and not style.colors:
        return format_number(value)
    parts = list(chunks(value, style))
    return parts[0] if len(parts) == 1 else concatenate(parts)


def to_text(value: Value) -> str:
    """A string as it is, and anything else as JSON."""
    return value if type(value) is str else to_json(value)


def excerpt(value: Value) -> str:
    """The start of a value's JSON, for an error message."""
    data = b""
    for chunk in chunks(value[: _EXCERPT_BYTES + 1] if type(value) is str else value):
        data += chunk[: _EXCERPT_BYTES + 1].encode("utf-8", "replace")
        if len(data) > _EXCERPT_BYTES:
            ending = "..." + {"string": '"', "array": "]", "object": "}"}.get(kind(value), "")
            return data[: _EXCERPT_BYTES - len(ending)].decode("utf-8", "ignore") + ending
    return data.decode()


def describe(value: Value) -> str:
    return f"{kind(value)} ({excerpt(value)})"


def type_error(value: Value, complaint: str) -> JqError:
    return JqError(f"{describe(value)} {complaint}")


def pair_error(left: Value, right: Value, complaint: str) -> JqError:
    return JqError(f"{describe(left)} and {describe(right)} {complaint}")
