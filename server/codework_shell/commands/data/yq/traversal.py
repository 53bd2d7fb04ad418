"""Finds the children of a node. As in the real yq, a step to one that is missing makes it."""

import re

from codework_shell.patterns import Dialect, compile_pattern
from codework_shell.tuning import FAST_PATHS

from ..jq.memory import paced, reserve
from .aliases import resolved, visible_children
from .errors import YqError
from .nodes import MAPPING, SEQUENCE, Node, null
from .scalars import INT, MERGE, NULL, parse_integer, resolve

_NODE_BYTES = 300


def matches(value: str, wanted: str) -> bool:
    """Whether a text is `wanted`, in which `*` and `?` are wildcards."""
    if "*" not in wanted and "?" not in wanted:
        return value == wanted
    pattern = re.sub(r"[\\.+()|\[\]{}^$]", r"\\\g<0>", wanted).replace("?", ".").replace("*", ".*")
    return compile_pattern(pattern, Dialect.RUST, dot_all=True).fullmatch(value) is not None


def child_at(node: Node, index: str) -> Node:
    """An item of a sequence, which grows if it is too short."""
    try:
        at = parse_integer(index)
    except YqError as error:
        raise YqError(f"cannot index array with '{index}' ({error})") from None
    size = len(node.children)
    if at < -size:
        raise YqError(f"index [{at}] out of range, array size is {size}")
    if at >= size:
        reserve(_NODE_BYTES * (at - size))
        node.style = node.style if size else ""
        for _ in paced(range(size, at + 1)):
            node.adopt(null())
    return node.children[at]


def members(node: Node, to_spec: bool = False) -> list[Node]:
    """`node[]`"""
    node = resolved(node)
    return visible_children(node, to_spec) if node.kind is MAPPING else node.children


def _named(node: Node, name: str, to_spec: bool) -> list[Node]:
    if FAST_PATHS and "*" not in name and "?" not in name and (places := node.own_places()) is not None:
        return [node.children[places[name]]] if name in places else []
    candidates = node.children if resolve(name) == MERGE else visible_children(node, to_spec)
    return list({child.name: child for child in paced(candidates) if matches(child.name, name)}.values())


def look_up(
    node: Node, key: Node, *, create: bool, optional: bool = False, to_spec: bool = False
) -> list[Node]:
    """`node[key]`. Without `create`, a missing key gives nothing."""
    node = resolved(node)
    if node.tag == NULL and create:
        node.become(SEQUENCE if key.tag == INT else MAPPING)
    if node.kind is SEQUENCE:
        if optional and resolve(key.value) != INT:
            return []
        if not create and resolve(key.value) == INT and parse_integer(key.value) >= len(node.children):
            return [null()]
        return [child_at(node, key.value)]
    if node.kind is not MAPPING:
        return []
    found = _named(node, key.value, to_spec)
    if found or not create:
        return found
    node.style = node.style if node.children else ""
    return [node.add(null(), key)]
