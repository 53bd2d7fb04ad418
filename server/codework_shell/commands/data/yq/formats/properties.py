"""Formats with one line for each leaf: Java properties, and shell variables."""

import re
import unicodedata
from collections.abc import Iterator

from codework_shell.runtime import tick

from ....text.inputs import limit_length
from ...jq.memory import concatenate, paced
from ...jq.operators import split
from ...jq.writer import to_json
from ..nodes import MAPPING, SCALAR, SEPARATOR, SEQUENCE, Node, mapping, null, text, walk
from ..scalars import INT
from ..settings import Settings
from ..traversal import child_at

_ENTRY = re.compile(r"((?>[^\\\s=:]|\\.)*+)\s*[=:]?\s*(.*)", re.DOTALL)
_ESCAPE = re.compile(r"((?:\\u[0-9a-fA-F]{4})+)|\\(.)")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f"}
_VALUE_ESCAPES = str.maketrans({"\\": "\\\\", **{char: f"\\{letter}" for letter, char in _CONTROLS.items()}})
_KEY_ESCAPES = _VALUE_ESCAPES | str.maketrans({" ": "\\ ", ":": "\\:", "=": "\\="})


def _character(escape: re.Match[str]) -> str:
    tick()
    if escape[1]:
        return bytes.fromhex(escape[1].replace("\\u", "")).decode("utf-16-be", "replace")
    return _CONTROLS.get(escape[2], escape[2])


def _unescape(source: str) -> str:
    return _ESCAPE.sub(_character, source)


def _logical_lines(source: str) -> Iterator[str]:
    parts: list[str] = []
    for line in paced([*split(source, "\n"), ""]):
        line = line.lstrip().removesuffix("\r")
        is_continued = (len(line) - len(line.rstrip("\\"))) % 2 and (parts or line[0] not in "#!")
        parts.append(line[:-1] if is_continued else line)
        if not is_continued:
            yield "".join(parts)
            parts.clear()


def _place(root: Node, name: str) -> Node:
    """The node that a dotted name stands for. A number in it is an index."""
    node = root
    for step in paced(name.split(".")):
        is_index = step.isascii() and step.isdigit() and len(step) < 10
        if node.kind is SCALAR:
            node.become(SEQUENCE if is_index else MAPPING)
        if node.kind is SEQUENCE:
            node = child_at(node, step)
        else:
            node = node.get(step) or node.adopt(null(), text(step))
    return node


def decode(source: str, settings: Settings) -> Iterator[Node]:
    root = mapping()
    comments: list[str] = []
    for line in filter(None, _logical_lines(source)):
        limit_length(len(line))
        if line[0] in "#!":
            comments.append("# " + line[1:].lstrip())
        elif entry := _ENTRY.fullmatch(line):
            node = _place(root, _unescape(entry[1]))
            node.assign(text(_unescape(entry[2])))
            (node.key or node).head_comment = "\n".join(comments)
            comments.clear()
    if source:
        yield root


def _leaves(root: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each scalar, and its path from `root`."""
    depth = len(root.path())
    return ((node, node.path()[depth:]) for node in walk(root) if node.kind is SCALAR)


def _property_name(path: list[Node], brackets: bool) -> str:
    steps = (
        f"[{key.value}]" if brackets and at and key.tag == INT else f".{key.value}"
        for at, key in enumerate(path)
    )
    return "".join(steps).removeprefix(".").translate(_KEY_ESCAPES)


def encode(node: Node, settings: Settings) -> str:
    lines = [node.leading.replace(f"{SEPARATOR}\n", "")]
    if node.kind is SCALAR:
        return f"{lines[0]}{node.value}\n"
    for leaf, path in _leaves(node):
        remarks = (remark for part in (path[-1], leaf) for remark in (part.head_comment, part.line_comment))
        comments = [line.lstrip("# ") for remark in remarks for line in remark.splitlines() if line]
        if comments and len(lines) > 1:
            lines.append("\n")
        lines += [f"# {comment}\n" for comment in comments]
        value = leaf.value if settings.unwrap_scalar or " " not in leaf.value else to_json(leaf.value)
        name = _property_name(path, settings.properties_array_brackets)
        lines.append(f"{name}{settings.properties_separator}{value.translate(_VALUE_ESCAPES)}\n")
    return concatenate(lines)


def _variable_name(path: list[Node], separator: str) -> str:
    words = (re.sub("[^ -~]", "", unicodedata.normalize("NFKD", key.value)) for key in path)
    name = separator.join(re.sub(r"\W", "_", word) for word in words) if path else "value"
    return name if name[:1].isidentifier() else f"_{name}"


def encode_shell_variables(node: Node, settings: Settings) -> str:
    lines = []
    for leaf, path in _leaves(node):
        value = leaf.value
        if not settings.unwrap_scalar and re.search(r"\W", value, re.ASCII):
            value = "'" + value.replace("'", "'\"'\"'") + "'"
        lines.append(f"{_variable_name(path, settings.shell_key_separator)}={value}\n")
    return concatenate(lines)
