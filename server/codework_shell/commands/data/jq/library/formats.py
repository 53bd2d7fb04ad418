"""`@csv`, `@base64` and the other formats."""

import base64
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, unquote_to_bytes

from .....tuning import step
from ..errors import JqError
from ..memory import concatenate, fresh, gather, paced, reserve, slices, transform
from ..values import Value
from ..writer import to_json, to_text, type_error
from .registry import builtin

_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;", "\0": "\\0"})
_CSV = str.maketrans({'"': '""', "\0": "\\0"})
_TSV = str.maketrans({"\t": "\\t", "\r": "\\r", "\n": "\\n", "\\": "\\\\", "\0": "\\0"})
_SHELL = str.maketrans({"'": "'\\''", "\0": "\\0"})
_URI_SLICE = step(16 * 1024)
_BASE64 = re.compile(r"[A-Za-z0-9+/]*")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")


def _escape(text: str, table: dict[int, str]) -> str:
    return transform(text, lambda part: part.translate(table))


def _row(name: str, separator: str, quote_mark: str, table: dict[int, str]) -> Callable[[Value], str]:
    def cell(value: Value) -> str:
        if type(value) is str:
            return f"{quote_mark}{_escape(value, table)}{quote_mark}"
        if type(value) in (list, dict):
            raise type_error(value, "is not valid in a csv row")
        return "" if value is None or value != value else to_json(value)

    def row(values: Value) -> str:
        if type(values) is not list:
            raise type_error(values, f"cannot be {name}-formatted, only array")
        return concatenate(gather(map(cell, values)), separator)

    return row


def _shell_word(value: Value) -> str:
    if type(value) in (list, dict):
        raise type_error(value, "can not be escaped for shell")
    return f"'{_escape(value, _SHELL)}'" if type(value) is str else to_json(value)


def _shell_words(value: Value) -> str:
    return concatenate(gather(map(_shell_word, value if type(value) is list else [value])), " ")


def _encode_base64(value: Value) -> str:
    data = to_text(value).encode()
    step = 3 * 64 * 1024
    blocks = (data[start : start + step] for start in paced(range(0, len(data), step)))
    return concatenate([base64.b64encode(block).decode() for block in blocks])


def _decode_base64(value: Value) -> str:
    text = to_text(value)
    digits = text.partition("=")[0]
    if not all(_BASE64.fullmatch(part) for part in paced(slices(digits))):
        raise type_error(text, "is not valid base64 data")
    if len(digits) % 4 == 1:
        raise type_error(text, "trailing base64 byte found")
    reserve(len(digits))
    data = b"".join(base64.b64decode(part + "==") for part in paced(slices(digits)))
    return fresh(data.decode("utf-8", "replace"))


def _decode_uri(value: Value) -> str:
    text = to_text(value)
    try:
        if not _STRAY_PERCENT.search(text):
            return fresh(b"".join(map(unquote_to_bytes, paced(_between_escapes(text)))).decode())
    except UnicodeDecodeError:
        pass
    raise type_error(text, "is not a valid uri encoding")


def _between_escapes(text: str) -> Iterator[str]:
    """Slices of the text that do not cut an escape in two."""
    start = 0
    while (end := text.find("%", start + _URI_SLICE)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


_FORMATS: dict[str, Callable[[Value], str]] = {
    "text": to_text,
    "json": to_json,
    "html": lambda value: _escape(to_text(value), _HTML),
    "uri": lambda value: transform(to_text(value), lambda part: quote(part, safe="")),
    "urid": _decode_uri,
    "csv": _row("csv", ",", '"', _CSV),
    "tsv": _row("tsv", "\t", "", _TSV),
    "sh": _shell_words,
    "base64": _encode_base64,
    "base64d": _decode_base64,
}


@builtin("format")
def apply_format(value: Value, name: Value) -> str:
    if type(name) is not str:
        raise type_error(name, "is not a valid format")
    if name not in _FORMATS:
        raise JqError(f"{name} is not a valid format")
    return _FORMATS[name](value)
