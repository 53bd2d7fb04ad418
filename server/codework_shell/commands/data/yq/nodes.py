"""The tree of a document. Unlike a jq value, a node knows its place, its comments and how it was written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from codework_shell.runtime import tick
from codework_shell.tuning import fast_from

from ..jq.values import descend
from .scalars import BOOL, INT, MAP, MERGE, NULL, SEQ, STR, resolve

#: Stands for `---` in the text that leads a document.
SEPARATOR = "\0"
_INDEXED_FROM = fast_from(16)


class Kind(Enum):
    SCALAR = "scalar"
    SEQUENCE = "seq"
    MAPPING = "map"
    ALIAS = "alias"


SCALAR, SEQUENCE, MAPPING, ALIAS = Kind


class Origin(NamedTuple):
    """Where a document came from."""

    filename: str = ""
    file_index: int = 0
    document: int = 0


@dataclass(slots=True)
class _KeyIndex:
    """It holds while a mapping has the same list of children, which only grows, and no key is renamed."""

    children: list[Node]
    places: dict[str, int] = field(default_factory=dict)
    covered: int = 0
    renames: int = 0
    merges: bool = False


_renames = 0
"""How often any key has changed its text."""


@dataclass(slots=True, eq=False, repr=False)
class Node:
    kind: Kind
    tag: str
    #: The text of a scalar, or the name of an alias.
    value: str = ""
    #: "", "double", "single", "literal", "folded", "flow" or "tagged".
    style: str = ""
    #: The items of a sequence, or the values of a mapping, each of which has its `key`.
    children: list[Node] = field(default_factory=list)
    parent: Node | None = None
    key: Node | None = None
    #: The index in a sequence, or -1.
    position: int = -1
    is_key: bool = False
    anchor: str = ""
    #: What an alias refers to.
    target: Node | None = None
    head_comment: str = ""
    line_comment: str = ""
    foot_comment: str = ""
    #: The comments and separators before the first document of a file, as they were written.
    leading: str = ""
    #: Whether the tag was written out, though it may be the default one.
    shows_tag: bool = False
    #: Whether it is a table that TOML wrote inline.
    inline: bool = False
    line: int = 0
    column: int = 0
    own_origin: Origin = Origin()  # noqa: RUF009 (it is immutable)
    #: Set by `eval-all` on the documents, which operators then take as one group.
    together: bool = False
    #: Whether it was decoded from a string without a final newline, and so is encoded without one.
    from_one_line: bool = False
    _index: _KeyIndex | None = None

    @property
    def name(self) -> str:
        """The text of the key."""
        return self.key.value if self.key else ""

    @property
    def type(self) -> str:
        """The tag, or for a custom tag on a scalar the one that its text would have."""
        return (
            resolve(self.value) if self.value and self.kind is SCALAR and self.tag[:2] != "!!" else self.tag
        )

    @property
    def truthy(self) -> bool:
        if self.tag == BOOL and self.kind is SCALAR:
            return self.value.lower() in ("y", "yes", "on", "true")
        return self.tag != NULL

    @property
    def origin(self) -> Origin:
        return self.lineage()[-1].own_origin

    def lineage(self) -> list[Node]:
        """This node, its parent, and so on up to the root."""
        nodes = [self]
        while parent := nodes[-1].parent:
            descend(len(nodes))
            nodes.append(parent)
        return nodes

    def key_node(self) -> Node | None:
        if self.position < 0:
            return self.key
        return Node(SCALAR, INT, str(self.position), parent=self.parent, is_key=True)

    def path(self) -> list[Node]:
        keys = (node if node.is_key else node.key_node() for node in reversed(self.lineage()))
        return [key for key in keys if key]

    def describe(self) -> str:
        """The tag and the path, for an error message."""
        return f"{self.tag} ({self.nice_path()})"

    def nice_path(self) -> str:
        steps = (
            f"[{key.value}]" if key.tag == INT or "." in key.value else f".{key.value}" for key in self.path()
        )
        return "".join(steps).removeprefix(".")

    def entries(self) -> Iterator[tuple[Node, Node]]:
        """The key and value of each child."""
        for child in self.children:
            tick()
            key = child.key_node()
            assert key
            yield key, child

    def places(self) -> dict[str, int]:
        """Where the last child of each name is. A large mapping keeps it, so that look-ups stay cheap."""
        return self._indexed().places

    def own_places(self) -> dict[str, int] | None:
        """`places`, unless a merge key brings in children from elsewhere."""
        index = self._indexed()
        return None if index.merges else index.places

    def _indexed(self) -> _KeyIndex:
        children, index = self.children, self._index
        if index is None or index.children is not children or index.renames != _renames:
            index = _KeyIndex(children, renames=_renames)
            self._index = index if len(children) >= _INDEXED_FROM else None
        for at in range(index.covered, len(children)):
            tick()
            key = children[at].key
            index.places[key.value if key else ""] = at
            index.merges |= key is not None and key.tag == MERGE
        index.covered = len(children)
        return index

    def get(self, name: str) -> Node | None:
        tick()
        at = self.places().get(name)
        return None if at is None else self.children[at]

    def set_value(self, value: str) -> None:
        global _renames
        _renames += self.is_key and value != self.value
        self.value = value

    def adopt(self, child: Node, key: Node | None = None) -> Node:
        """Appends a node that is in no other tree. A mapping needs its `key`."""
        child.parent, child.key, child.is_key = self, key, False
        child.position = -1 if key else len(self.children)
        if key:
            key.parent, key.key, key.position, key.is_key = self, None, -1, True
        self.children.append(child)
        return child

    def add(self, child: Node, key: Node | None = None) -> Node:
        """Appends a copy of a node."""
        return self.adopt(child.copy(), key.copy() if key else None)

    def filled(self, children: Iterable[Node], depth: int = 0) -> Node:
        """Appends copies of nodes, with their keys if this is a mapping, and returns this node."""
        depth, keyed = descend(depth), self.kind is MAPPING
        for child in children:
            self.adopt(child.copy(depth), child.key.copy(depth) if keyed and child.key else None)
        return self

    def keep_only(self, children: list[Node]) -> None:
        """Makes some of the children, in any order, all of them."""
        self.children, self._index = children, None
        if self.kind is SEQUENCE:
            for position, child in enumerate(children):
                child.position = position

    def hollow(self) -> Node:
        """A copy without the children."""
        tick()
        return Node(
            *(self.kind, self.tag, self.value, self.style, [], self.parent, self.key, self.position),
            *(self.is_key, self.anchor, self.target, self.head_comment, self.line_comment, self.foot_comment),
            *(self.leading, self.shows_tag, self.inline, self.line, self.column, self.own_origin),
            *(self.together, self.from_one_line),
        )

    def copy(self, depth: int = 0) -> Node:
        return self.hollow().filled(self.children, depth) if self.children else self.hollow()

    def replaced_by(self, other: Node) -> Node:
        """Gives a new node this one's path, as the result of an operator on it has, and returns it."""
        other.parent, other.position = self.parent, self.position
        other.key = self if self.is_key else self.key
        return other

    def assign(self, other: Node, *, clobber_tag: bool = False, keep_anchor: bool = True) -> None:
        """Takes another node's value. Comments and style stay unless they no longer fit."""
        if other is self:
            return
        if (self.kind is not SCALAR and not self.children) or self.type != other.type:
            self.style = other.style
            self.shows_tag = other.shows_tag or (self.shows_tag and self.tag[:2] != "!!")
        source = other.copy()
        self.take_attributes(source, clobber_tag=clobber_tag, keep_anchor=keep_anchor)
        self.set_value(source.value)
        self.children = source.children
        for child in self.children:
            child.parent = self
            if child.key:
                child.key.parent = self

    def take_attributes(self, other: Node, *, clobber_tag: bool = False, keep_anchor: bool = True) -> None:
        if self.kind is not other.kind:
            self.kind, self.children = other.kind, []
            self.set_value("")
        if clobber_tag or self.tag[:2] in ("!!", ""):
            self.tag = other.tag
        if not keep_anchor:
            self.anchor = other.anchor
        self.target, self.inline = other.target, other.inline
        self.style = self.style or other.style
        self.head_comment = other.head_comment or self.head_comment
        self.line_comment = other.line_comment or self.line_comment
        self.foot_comment = other.foot_comment or self.foot_comment

    def become(self, kind: Kind) -> None:
        """Turns a null into an empty collection."""
        self.kind, self.tag = kind, MAP if kind is MAPPING else SEQ
        self.set_value("")


def text(value: str, style: str = "") -> Node:
    return Node(SCALAR, STR, value, style)


def integer(value: int) -> Node:
    return Node(SCALAR, INT, str(value))


def boolean(value: bool) -> Node:
    return Node(SCALAR, BOOL, "true" if value else "false")


def null(spelling: str = "null") -> Node:
    return Node(SCALAR, NULL, spelling)


def sequence(items: Iterable[Node] = (), style: str = "") -> Node:
    """A sequence of copies of the items."""
    return Node(SEQUENCE, SEQ, style=style).filled(items)


def mapping(fields: Iterable[tuple[str, Node]] = ()) -> Node:
    """A mapping with copies of the values."""
    node = Node(MAPPING, MAP)
    for name, value in fields:
        node.adopt(value.copy(), text(name))
    return node


def walk(root: Node, *, keys: bool = False) -> Iterator[Node]:
    """A node and all beneath it, in the order of the document. Aliases are not followed."""
    pending = [root]
    while pending:
        tick()
        node = pending.pop()
        yield node
        for child in reversed(node.children):
            pending.append(child)
            if keys and child.key:
                pending.append(child.key)


def dismantle(root: Node) -> None:
    """Breaks a tree's cycles, or the garbage collector would free it late and in one long pause."""
    for node in walk(root, keys=True):
        node.parent = None


def same(left: Node, right: Node) -> bool:
    """Whether two nodes hold the same data."""
    tick()
    if left.kind is not right.kind or len(left.children) != len(right.children):
        return False
    if left.kind is MAPPING:
        return all((other := right.get(child.name)) and same(child, other) for child in left.children)
    if left.kind is SEQUENCE:
        return all(map(same, left.children, right.children))
    return left.type == right.type and (left.tag == NULL or left.value == right.value)
