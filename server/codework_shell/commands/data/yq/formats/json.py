"""JSON, by way of jq's values."""

import math
import re
from collections.abc import Iterator
from itertools import islice

from .....slices import substitute
from ...jq.errors import JsonError
from ...jq.numbers import Literal, to_double
from ...jq.reader import JsonReader
from ...jq.values import Value, descend
from ...jq.writer import Style, to_json
from ..errors import YqError
from ..nodes import MAPPING, SCALAR, SEQUENCE, Node, boolean, integer, mapping, null, sequence, text
from ..scalars import BOOL, FLOAT, INT, NULL, format_float, parse_float, parse_integer
from ..settings import Settings
from .charsets import escape_for_json

_STRING_OR_LAST_COMMA = re.compile(r'"(?>[^"\\]++|\\.)*+"?|,\s{0,200}+\}', re.DOTALL)
_CONTROLS = {code: f"\\u{code:04x}" for code in range(1, 32)}


def from_value(value: Value, depth: int = 0) -> Node:
    depth = descend(depth)
    if type(value) is dict:
        node = mapping()
        for name, item in value.items():
            node.adopt(from_value(item, depth), text(name))
        return node
    if type(value) is list:
        node = sequence()
        for item in value:
            node.adopt(from_value(item, depth))
        return node
    if type(value) is str:
        return text(value)
    if value is None or type(value) is bool:
        return null() if value is None else boolean(value)
    if abs(value) < 2**63 and value == int(value):
        return integer(int(value))
    return Node(SCALAR, FLOAT, format_float(to_double(value)))


def _float(spelling: str) -> float:
    number = Literal(parse_float(spelling))
    if not math.isfinite(number):
        raise YqError(f"json: unsupported value: {spelling}")
    number.text = format_float(float(number), smallest_plain=1e-6)
    return number


def to_value(node: Node, depth: int = 0) -> Value:
    depth = descend(depth)
    if node.kind is MAPPING:
        return {child.name: to_value(child, depth) for child in node.children}
    if node.kind is SEQUENCE:
        return [to_value(child, depth) for child in node.children]
    tag = node.type
    if tag in (INT, FLOAT):
        return parse_integer(node.value) if tag == INT else _float(node.value)
    return node.truthy if tag == BOOL else None if tag == NULL else node.value


def _repaired(token: re.Match[str]) -> str:
    return token[0].translate(_CONTROLS) if token[0][0] == '"' else token[0][1:]


def decode(source: str, settings: Settings) -> Iterator[Node]:
    """Like the real yq, it takes a comma before `}`, and tabs and line ends inside a string."""
    count = 0
    try:
        for value in JsonReader([source]):
            yield from_value(value)
            count += 1
    except JsonError as error:
        try:
            repaired = substitute(_STRING_OR_LAST_COMMA, _repaired, source)
            yield from map(from_value, islice(JsonReader([repaired]), count, None))
        except JsonError:
            raise YqError(f"json: {error}") from None


def encode(node: Node, settings: Settings) -> str:
    if node.kind is SCALAR and settings.unwrap_scalar:
        return node.value + "\n"
    return escape_for_json(to_json(to_value(node), Style(" " * settings.indent or None))) + "\n"
