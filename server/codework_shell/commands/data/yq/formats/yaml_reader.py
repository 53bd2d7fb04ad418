"""Reads YAML. libyaml parses it; the comments, which libyaml drops, are found by `yaml_comments`."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from codework_shell.runtime import tick
from codework_shell.text import encode

from ...jq.values import descend
from ..errors import YqError
from ..nodes import ALIAS, MAPPING, SCALAR, SEPARATOR, SEQUENCE, Node, null, text
from ..scalars import MAP, SEQ, STR, resolve
from ..settings import Settings
from .yaml_comments import Layout, Piece, attach_comments

_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STYLES = {'"': "double", "'": "single", "|": "literal", ">": "folded"}
_STANDARD_TAGS = "tag:yaml.org,2002:"
_LEADING_LINE = re.compile(
    r"(?P<separator>---(?:[ \t]*(?:\r?\n|\Z)|[ \t]+(?=#)))|[ \t]*(?:#.*|%YAML.*)?\r?(?:\n|\Z)"
)


class _Feeder:
    """Hands the parser its input a little at a time, so that a huge scalar does not hold the loop."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._at = 0

    def read(self, size: int) -> bytes:
        tick()
        self._at += size
        return encode(self._source[self._at - size : self._at])


def _split_leading(source: str) -> tuple[str, str]:
    """The comments, blank lines and separators at the start, which are printed as they are, and the rest."""
    lines, at = [], 0
    while (match := _LEADING_LINE.match(source, at)) and match[0]:
        tick()
        lines.append(SEPARATOR + ("\r\n" if "\r" in match[0] else "\n") if match["separator"] else match[0])
        at = match.end()
    return "".join(lines), source[at:]


def _tag(event: Any) -> str:
    tag = event.tag or ""
    return (
        ""
        if tag == "!"
        else "!!" + tag.removeprefix(_STANDARD_TAGS)
        if tag.startswith(_STANDARD_TAGS)
        else tag
    )


def _ends_collection(event: object) -> bool:
    return isinstance(event, yaml.CollectionEndEvent)


def _explain(error: yaml.YAMLError, lines_before: int) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or not error.problem_mark:
        return str(getattr(error, "reason", error))
    place = f"line {error.problem_mark.line + lines_before + 1}, column {error.problem_mark.column + 1}"
    return f"{error.context + ': ' if error.context else ''}{place}: {error.problem}"


class _Composer:
    """Builds nodes from the parser's events, and notes where each lies in the source."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._loader = _LOADER(_Feeder(source))
        self._anchors: dict[str, Node] = {}
        self._layout = Layout(0)

    def _next(self) -> Any:
        tick()
        return self._loader.get_event()

    def documents(self) -> Iterator[Node]:
        self._next()
        while isinstance(self._next(), yaml.DocumentStartEvent):
            root = self._node(self._next(), 0)
            end = self._next()
            is_last = isinstance(self._loader.peek_event(), yaml.StreamEndEvent)
            stop = len(self._source) if is_last else end.start_mark.index
            attach_comments(self._source, root, self._layout, stop)
            self._layout = Layout(stop)
            yield root

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            node = self._alias(event)
        else:
            node = self._scalar(event) if isinstance(event, yaml.ScalarEvent) else self._collection(event)
            node.shows_tag = bool(_tag(event))
            if event.anchor:
                node.anchor, self._anchors[event.anchor] = event.anchor, node
        start, end = event.start_mark, event.end_mark
        node.line, node.column = start.line + 1, start.column + 1
        if node.kind in (SCALAR, ALIAS) or node.style == "flow":
            self._layout.pieces.append(Piece(node, start.index, end.index, opens=node.style == "flow"))
        else:
            # The event of a sequence that is not indented ends after its first dash.
            past_dash = node.kind is SEQUENCE and self._source[end.index : end.index + 1] != "-"
            self._layout.indents[node] = end.column - past_dash
        if node.kind in (SEQUENCE, MAPPING):
            self._fill(node, descend(depth))
        return node

    def _alias(self, event: Any) -> Node:
        if event.anchor not in self._anchors:
            problem = f"unknown anchor '{event.anchor}' referenced"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)
        return Node(ALIAS, "", event.anchor, target=self._anchors[event.anchor])

    @staticmethod
    def _scalar(event: Any) -> Node:
        style = _STYLES.get(event.style, "")
        return Node(SCALAR, _tag(event) or (STR if style else resolve(event.value)), event.value, style)

    @staticmethod
    def _collection(event: Any) -> Node:
        kind, tag = (SEQUENCE, SEQ) if isinstance(event, yaml.SequenceStartEvent) else (MAPPING, MAP)
        return Node(kind, _tag(event) or tag, style="flow" if event.flow_style else "")

    def _fill(self, node: Node, depth: int) -> None:
        while not _ends_collection(event := self._next()):
            first = self._node(event, depth)
            if node.kind is MAPPING:
                node.adopt(self._node(self._next(), depth), first)
            else:
                node.adopt(first)
        if node.style == "flow":
            self._layout.pieces.append(Piece(node, event.start_mark.index, event.end_mark.index, closes=True))


def decode(source: str, settings: Settings) -> Iterator[Node]:
    leading, body = _split_leading(source)
    if body and not settings.header_preprocess:
        leading, body = "", source
    lines_before = source.count("\n", 0, len(source) - len(body))
    try:
        for root in _Composer(body).documents():
            root.leading, leading = leading, ""
            yield root
    except yaml.YAMLError as error:
        raise YqError(f"yaml: {_explain(error, lines_before)}") from None
    if leading:
        blank = null("")
        blank.leading = leading
        yield blank


def parse_snippet(source: str, settings: Settings) -> Node:
    """What a piece of text from another format would be in YAML. If it is a string, it stays as it is."""
    if not source or resolve(source) != STR:
        return Node(SCALAR, resolve(source), source)
    if (bare := source.strip(" ")) != source and resolve(bare) != STR:
        return Node(SCALAR, resolve(bare), bare)
    if not re.search(r"[\[{]|: |^ *- |:$", source):
        return text(source)
    try:
        node = next(decode(source, settings), None)
    except YqError:
        node = None
    return node if node and node.kind in (MAPPING, SEQUENCE) else text(source)
