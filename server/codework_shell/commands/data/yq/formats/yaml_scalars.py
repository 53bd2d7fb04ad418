"""Chooses how a scalar is written in YAML, and writes it."""

import re

from codework_shell.runtime import tick
from codework_shell.tuning import step

from ...jq.memory import transform
from ..nodes import Node
from ..scalars import MAP, MERGE, SEQ, STR, resolve
from .charsets import require_utf8

_UNPRINTABLE = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe-\U0010ffff"
_SPECIAL = re.compile(f"[{_UNPRINTABLE}]| \n")
_ESCAPED = re.compile(f'[{_UNPRINTABLE}\t\n"\\\\]')
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', '0abtnvfre"\\NLP', strict=True))
_NOT_PLAIN = re.compile(r"""\A(?:[#,\[\]{}&*!|>'"%@` ]|[-?:](?: |\Z)|---|\.\.\.)|:(?: |\Z)| #| \Z|\n""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,?\[\]{}:]")
_SLICE = step(64 * 1024)
_LONGEST_MATCH = 3


def _holds(value: str, pattern: re.Pattern[str]) -> bool:
    """Searches a long value a slice at a time, looking far enough past each to know that it goes on."""
    if len(value) <= _SLICE:
        return pattern.search(value) is not None
    for start in range(0, len(value), _SLICE):
        tick()
        found = pattern.search(value, start, start + _SLICE + _LONGEST_MATCH)
        if found and found.start() < start + _SLICE:
            return True
    return False


def tag_and_style(node: Node) -> tuple[str, str]:
    """The tag that must be written, if any, and the style that the node asks for."""
    tag, style = node.tag, "" if node.style in ("flow", "tagged") else node.style
    if not style and "\n" in node.value:
        style = "literal"
    if node.shows_tag or node.style == "tagged" or tag == MERGE:
        return tag, style
    if tag == STR:
        return "", style or ("" if resolve(node.value) == STR else "double")
    return "" if tag == resolve(node.value) else tag, style


def collection_tag(node: Node) -> str:
    return node.tag if node.shows_tag or node.style == "tagged" or node.tag not in (MAP, SEQ) else ""


def feasible_style(value: str, style: str, *, in_flow: bool, is_key: bool) -> str:
    """The wanted style, or else the nearest that can hold the value in its place."""
    if style == "double" or _holds(value, _SPECIAL) or (is_key and "\n" in value):
        return "double"
    if style in ("literal", "folded"):
        return "double" if in_flow or is_key or not value or value.endswith(" ") else style
    if "\t" in value or "\n " in value:
        return "double"
    if not value:
        return "single" if in_flow or is_key else style
    ambiguous = _holds(value, _NOT_PLAIN) or (in_flow and _holds(value, _NOT_PLAIN_IN_FLOW))
    return "single" if ambiguous else style


def _escape(match: re.Match[str]) -> str:
    if match[0] in _ESCAPES:
        return "\\" + _ESCAPES[match[0]]
    code = ord(match[0])
    return f"\\x{code:02X}" if code <= 0xFF else f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"


def double_quoted(value: str) -> str:
    require_utf8(value, "yaml: cannot marshal invalid UTF-8 data as !!str")
    return f'"{transform(value, lambda part: _ESCAPED.sub(_escape, part))}"'


def block_header(value: str, style: str, indent: int) -> str:
    hint = str(indent) if value[0] in " \t\n" else ""
    chomping = "-" if value[-1] != "\n" else "+" if value[-2:] in ("\n", "\n\n") else ""
    return ("|" if style == "literal" else ">") + hint + chomping


def unfold(value: str) -> str:
    """Adds the line breaks that reading a folded scalar will take away."""
    return re.sub(r"(?m)^([^ \t\n].*)\n(?!\n*[ \t])(?!\n+\Z)", r"\1\n\n", value)
