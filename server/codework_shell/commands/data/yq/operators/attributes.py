"""Operators that read and set what a node knows of itself: its place, its style and its comments."""

import re
from collections.abc import Callable, Iterator

from ...jq.code import Env
from ...jq.memory import paced
from ..aliases import explode
from ..errors import YqError
from ..evaluation import Filter, settings_of, text_of
from ..formats.yaml_writer import verbatim
from ..nodes import ALIAS, SCALAR, Node, boolean, integer, sequence, text, walk
from ..scalars import INT, STR, parse_integer
from .registry import on_all, on_each, replacing

_STYLES = ("", "tagged", "double", "single", "literal", "folded", "flow")


def set_attribute(node: Node, attribute: str, value: str) -> None:
    if attribute == "style":
        if value not in _STYLES:
            raise YqError(f"unknown style {value}")
        node.style, node.shows_tag = value, False
    elif attribute in ("tag", "type"):
        node.tag = value
    elif attribute == "anchor":
        node.anchor = value
    elif attribute == "alias":
        if value:
            _make_alias(node, value)
    else:
        _set_comments(node, attribute, value)


def _make_alias(node: Node, name: str) -> None:
    node.target = next((other for other in walk(node.lineage()[-1]) if other.anchor == name), None)
    node.kind, node.children = ALIAS, []
    node.set_value(name)


def _set_comments(node: Node, attribute: str, comment: str) -> None:
    if attribute in ("head_comment", "comments"):
        node.head_comment, node.leading = comment, ""
    if attribute in ("line_comment", "comments"):
        node.line_comment = comment
    if attribute in ("foot_comment", "comments"):
        node.foot_comment = comment


def _uncommented(comment: str) -> Node:
    return text(re.sub("(?m)^# ", "", comment))


def _getter(names: str, read: Callable[[Node], Node]) -> None:
    replacing(names)(lambda node, env: read(node))


_getter("tag type", lambda node: text(node.tag))
_getter("kind", lambda node: text(node.kind.value))
_getter("style", lambda node: text(node.style or ("tagged" if node.shows_tag else "")))
_getter("anchor", lambda node: text(node.anchor))
_getter("alias", lambda node: text(node.value))
_getter("line_comment", lambda node: _uncommented(node.line_comment))
_getter("foot_comment", lambda node: _uncommented(node.foot_comment))
_getter(
    "head_comment",
    lambda node: _uncommented(verbatim(node.leading, False).removesuffix("\n") or node.head_comment),
)
_getter("line", lambda node: integer(node.line))
_getter("column", lambda node: integer(node.column))
_getter("is_key", lambda node: boolean(node.is_key))
_getter("file_name", lambda node: text(node.origin.filename))
_getter("file_index fi", lambda node: integer(node.origin.file_index))
_getter("document_index di", lambda node: integer(node.origin.document))
_getter(
    "path",
    lambda node: sequence(Node(SCALAR, INT if key.tag == INT else STR, key.value) for key in node.path()),
)
on_each("key")(lambda node, env: filter(None, [node.key_node()]))
on_each("parents")(lambda node, env: [sequence(node.lineage()[1:])])
on_each("root")(lambda node, env: node.lineage()[-1:])


@on_each("parent")
def _parent(node: Node, env: Env, levels: Filter | None = None) -> Iterator[Node]:
    lineage = node.lineage()
    level = parse_integer(text_of(levels, [node], env)) if levels else 1
    if level < len(lineage):
        yield lineage[max(level, -len(lineage))]


@on_all("split_doc")
def _split_documents(nodes: list[Node], env: Env) -> list[Node]:
    for number, node in enumerate(paced(nodes)):
        node.own_origin, node.parent = node.origin._replace(document=number), None
    return nodes


@on_all("explode")
def _explode(nodes: list[Node], env: Env, targets: Filter) -> list[Node]:
    for target in targets(nodes, env):
        explode(target, settings_of(env).yaml_fix_merge_anchor_to_spec)
    return nodes
