"""Follows and expands aliases and `<<` merge keys."""

from codework_shell.errors import LimitExceeded

from ..jq.values import descend
from .errors import YqError
from .nodes import ALIAS, MAPPING, SEQUENCE, Node, walk
from .scalars import MERGE

MAX_EXPANSION = 500_000


def resolved(node: Node) -> Node:
    depth = 0
    while node.kind is ALIAS and node.target:
        node, depth = node.target, descend(depth)
    return node


def is_merge(child: Node) -> bool:
    return child.key is not None and child.key.tag == MERGE


def _merged_in(merge: Node) -> list[Node]:
    source = resolved(merge)
    return list(map(resolved, source.children)) if source.kind is SEQUENCE else [source]


def visible_children(node: Node, to_spec: bool) -> list[Node]:
    """The values of a mapping, and those that it merges in.

    By the specification, its own keys win and then those of the earlier sources. By default, the last wins.
    """
    known: dict[int, dict[str, Node]] = {}

    def gather(mapping: Node, depth: int) -> dict[str, Node]:
        depth = descend(depth)
        if id(mapping) not in known:
            found: dict[str, Node] = {}
            children = mapping.children
            for child in sorted(children, key=lambda child: not is_merge(child)) if to_spec else children:
                if not is_merge(child):
                    found[child.name] = child
                    continue
                for source in _merged_in(child)[:: -1 if to_spec else 1]:
                    found |= gather(source, depth) if source.kind is MAPPING else {}
            known[id(mapping)] = found
        return known[id(mapping)]

    return list(gather(node, 0).values()) if any(map(is_merge, node.children)) else node.children


def _growth(node: Node) -> int:
    """How many nodes the aliases beneath a node stand for, without making them."""
    sizes: dict[int, int] = {}

    def size(node: Node, depth: int) -> int:
        node = resolved(node)
        if id(node) not in sizes:
            depth = descend(depth)
            keys = (child.key for child in node.children if child.key)
            sizes[id(node)] = 1 + sum(size(part, depth) for part in (*node.children, *keys))
        return sizes[id(node)]

    return sum(size(part, 0) for part in walk(node, keys=True) if part.kind is ALIAS)


def explode(node: Node, to_spec: bool) -> None:
    """Replaces each alias by a copy of what it refers to, applies merge keys, and drops anchors."""
    if _growth(node) > MAX_EXPANSION:
        raise LimitExceeded(f"alias expansion limit ({MAX_EXPANSION} nodes) exceeded")
    _explode(node, to_spec, 0)


def _explode(node: Node, to_spec: bool, depth: int) -> None:
    depth = descend(depth)
    node.anchor = ""
    if node.kind is ALIAS and (source := resolved(node)) is not node:
        node.kind, node.tag, node.style = source.kind, source.tag, source.style
        node.set_value(source.value)
        node.target = None
        node.filled(source.children)
    if any(map(is_merge, node.children)):
        children, node.children = _with_merges(node, to_spec), []
        node.filled(children)
    for child in node.children:
        _explode(child, to_spec, depth)
        if child.key:
            _explode(child.key, to_spec, depth)


def _with_merges(node: Node, to_spec: bool) -> list[Node]:
    own = {child.name: at for at, child in enumerate(node.children)}
    found: dict[str, Node] = {}
    for at, child in enumerate(node.children):
        if not is_merge(child):
            found[child.name] = child
            continue
        for number, source in list(enumerate(_merged_in(child)))[:: 1 if to_spec else -1]:
            for merged in visible_children(_mergeable(source), to_spec):
                if to_spec:
                    is_hidden = merged.name in own or merged.name in found
                else:
                    # In the real yq, every second source fixes the place of a key that is later overridden.
                    is_hidden = own.get(merged.name, at) > at and number % 2 == 0
                if not is_hidden:
                    found[merged.name] = merged
    return list(found.values())


def _mergeable(source: Node) -> Node:
    if source.kind is not MAPPING:
        raise YqError(
            "can only use merge anchors with maps (!!map) or sequences (!!seq) of maps, "
            f"but got sequence containing {source.tag}"
        )
    return source
