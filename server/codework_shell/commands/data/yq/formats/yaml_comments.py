"""Finds the comments between the tokens of a YAML document, and gives each to a node as the real yq does.

A comment after something on its line is a line comment. One on a line of its own is the head comment
of what follows, unless it directly follows something and is set off from the rest, by a blank line or
by its indentation: then it is a foot comment.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from codework_shell.runtime import tick

from ...jq.memory import paced
from ..nodes import SCALAR, SEQUENCE, Node

_COMMENT = re.compile(r"""(?<![^\s,\[\]{}"'])#[^\r\n]*""")
_DASH = re.compile(r"#.*|(?<!\S)(-)(?!\S)")
#: What can precede a scalar's text within its span: an anchor, a tag, and a block scalar's header.
_PREAMBLE = re.compile(r"(?>[&!]\S*+\s*+(?>#.*+\s*+)*+)*+(?:[|>][-+0-9]*+[ \t]*+(?:#.*+)?)?")


class Piece(NamedTuple):
    """A scalar, an alias, or a bracket of a flow collection."""

    node: Node
    start: int
    end: int
    opens: bool = False
    closes: bool = False


@dataclass(slots=True)
class Layout:
    """Where the parts of one document lie in the source."""

    start: int
    pieces: list[Piece] = field(default_factory=list)
    #: The column of the keys or dashes of each block collection.
    indents: dict[Node, int] = field(default_factory=dict)


class _Comment(NamedTuple):
    text: str
    start: int
    column: int


@dataclass(slots=True)
class _Remark:
    """Comments on lines of their own that belong together."""

    lines: list[str]
    column: int
    start: int
    is_foot: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def _joined(first: str, second: str) -> str:
    return f"{first}\n{second}" if first else second


def _is_empty(node: Node) -> bool:
    return node.kind is SCALAR and not node.value and not node.style


def _foot_holder(node: Node) -> Node:
    """A foot comment under a mapping's value belongs to its key."""
    return node.key or node


class _Gap:
    """The text between two pieces. There is none before the first, and none after the last."""

    def __init__(
        self, source: str, layout: Layout, root: Node, before: Piece | None, after: Piece | None
    ) -> None:
        self._source = source
        self._indents = layout.indents
        self._root = root
        self._before = before
        self._after = after
        self._blocks = [node for node in before.node.lineage() if node in layout.indents] if before else []

    def attach(self, start: int, end: int) -> None:
        own_line = []
        for match in _COMMENT.finditer(self._source, start, end):
            tick()
            line_start = self._source.rfind("\n", 0, match.start()) + 1
            if self._before and line_start < start and self._before.node.style not in ("literal", "folded"):
                self._attach_to_line(self._before, match[0], self._source[start : match.start()])
            else:
                own_line.append(_Comment(match[0], match.start(), match.start() - line_start))
        for remark in self._group(own_line, start, end) if own_line else ():
            if remark.is_foot and self._before:
                holder = self._holder_at(self._before, remark.column)
                holder.foot_comment = _joined(holder.foot_comment, remark.text)
            else:
                self._attach_ahead(remark, end)

    def _attach_to_line(self, before: Piece, comment: str, between: str) -> None:
        node = before.node
        if self._after and re.search("[&!]", between):
            node = self._after.node
        elif _is_empty(node) and node.key:
            node = node.key
        node.line_comment = _joined(node.line_comment, comment)

    def _group(self, comments: list[_Comment], start: int, end: int) -> Iterator[_Remark]:
        """Splits the comments into remarks."""
        before, after = self._before, self._after
        indent = self._indents[self._blocks[0]] if self._blocks else 0
        adjoins = before is not None and self._adjoins(before, start, comments[0].start)
        remark, last_foot = None, None
        for comment, following in zip_longest(paced(comments), comments[1:]):
            remark = remark or _Remark([], comment.column, comment.start)
            remark.lines.append(comment.text)
            space = self._source[comment.start + len(comment.text) : following.start if following else end]
            *breaks, next_indent = space[: len(space) - len(space.lstrip())].split("\n")
            blank_follows = len(breaks) > 1
            at_end = not following and (after.closes if after else end == len(self._source))
            is_set_off = (
                adjoins and (blank_follows or at_end) and (remark.column < indent or self._ends_entry())
            )
            if blank_follows and not is_set_off and (after or following):
                remark.lines.append("")
            if is_set_off or (at_end and after) or remark.column != len(next_indent) < indent:
                # A foot comment ends its block, so a second one can belong only to an outer block.
                if last_foot and remark.column >= last_foot.column:
                    remark.column = len(next_indent)
                remark.is_foot, last_foot = True, remark
                yield remark
                remark = None
            adjoins = adjoins and not blank_follows
        if remark:
            yield remark

    def _adjoins(self, before: Piece, start: int, comment: int) -> bool:
        """Whether a comment is on the line right after the piece, with nothing else between."""
        between = _COMMENT.sub("", self._source[start:comment])
        if before.node.style in ("literal", "folded"):
            content = self._source[before.start : before.end]
            between = content[len(content.rstrip()) :] + between
        return between.count("\n") == 1 and "-" not in between

    def _ends_entry(self) -> bool:
        """Whether the piece before the gap is a whole value, and not a key or a bracket that awaits one."""
        if self._before is None or self._before.opens:
            return False
        node = self._before.node
        return not (node.is_key or (_is_empty(node) and node.key))

    def _holder_at(self, before: Piece, column: int) -> Node:
        """The last entry of the block at whose indentation a foot comment stands."""
        if not self._blocks or column >= self._indents[self._blocks[0]]:
            return _foot_holder(before.node)
        lineage = before.node.lineage()
        fitting = [block for block in self._blocks if self._indents[block] <= column] or self._blocks[-1:]
        return _foot_holder(lineage[lineage.index(fitting[0]) - 1])

    def _attach_ahead(self, remark: _Remark, end: int) -> None:
        if not self._after:
            self._root.foot_comment = _joined(self._root.foot_comment, remark.text)
            return
        # If dashes follow the comment, it belongs to the item that the first of them starts.
        dashes = sum(map(bool, _DASH.findall(self._source, remark.start, end)))
        items = [node for node in self._after.node.lineage() if _is_block_item(node)][:dashes]
        node = items[-1] if items else self._after.node
        node.head_comment = _joined(node.head_comment, remark.text)


def _is_block_item(node: Node) -> bool:
    return node.parent is not None and node.parent.kind is SEQUENCE and node.parent.style != "flow"


def attach_comments(source: str, root: Node, layout: Layout, end: int) -> None:
    """Puts the comments of the source, from the start of the layout up to `end`, on the document's nodes."""
    if source.find("#", layout.start, end) < 0:
        return
    before, start = None, layout.start
    for piece in (*layout.pieces, None):
        tick()
        stop = piece.start if piece else end
        if source.find("#", start, stop) >= 0:
            _Gap(source, layout, root, before, piece).attach(start, stop)
        if piece:
            before, start = piece, piece.end
            _attach_inner(source, piece)


def _attach_inner(source: str, piece: Piece) -> None:
    if source[piece.start : piece.start + 1] in "&!|>" and (preamble := _PREAMBLE.match(source, *piece[1:3])):
        for comment in _COMMENT.findall(preamble[0]):
            piece.node.line_comment = _joined(piece.node.line_comment, comment)
