"""The largest row, text and list. They keep every native call on one short."""

from collections.abc import Mapping, Sequence

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import require, tick
from codework_shell.tuning import step

MAX_TEXT = 8 * 1024 * 1024
MAX_ITEMS = 200_000
_WORTH_CHECKING = step(4096)


def fit_text(length: int) -> None:
    """Call it before making a text or a row of that many characters."""
    if length > _WORTH_CHECKING:
        if length > MAX_TEXT:
            raise LimitExceeded(f"row and text size limit exceeded ({MAX_TEXT >> 20} MiB)")
        require(length)


def fit_items(count: int) -> None:
    """Call it before making a list or a row of that many items."""
    if count > _WORTH_CHECKING:
        if count > MAX_ITEMS:
            raise LimitExceeded(f"list length and column count limit exceeded ({MAX_ITEMS} items)")
        require(count * 8)


def join(separator: str, texts: Sequence[str]) -> str:
    fit_text(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def translate(text: str, table: Mapping[int, str | None]) -> str:
    """`str.translate` in steps, as it is slow on a long text."""
    if len(text) <= _WORTH_CHECKING:
        return text.translate(table)
    parts = []
    for start in range(0, len(text), _WORTH_CHECKING):
        tick()
        parts.append(text[start : start + _WORTH_CHECKING].translate(table))
    return join("", parts)


def split(text: str, separator: str, most: int = -1) -> list[str]:
    """As Rust splits: an empty separator is found at both ends too."""
    if len(text) > _WORTH_CHECKING:
        fit_items(text.count(separator) if most < 0 else min(most, len(text)))
    if separator:
        return text.split(separator, most)
    if most == 0:
        return [text]
    return ["", *text, ""] if most < 0 or most > len(text) else ["", *text[: most - 1], text[most - 1 :]]
