"""Reads TOML. `tomllib` would lose the comments and the spelling of numbers, so it decodes only scalars."""

import re
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

from codework_shell.errors import LimitExceeded
from codework_shell.runtime import tick

from ...jq.values import descend
from ..errors import YqError
from ..nodes import MAPPING, SCALAR, SEQUENCE, Node, mapping, sequence, text
from ..scalars import BOOL, FLOAT, INT, TIMESTAMP
from ..settings import Settings
from .charsets import require_utf8

MAX_ESCAPED_STRING = 64 * 1024

_STRING = r""""(?>[^"\\\n]++|\\.)*+"|'[^'\n]*+\'"""
_LONG_STRING = r'"""(?>[^"\\]++|\\[\s\S]|"(?!""))*+"{3,5}' + r"|'''(?>[^']++|'(?!''))*+'{3,5}"
_KEY = re.compile(rf"[A-Za-z0-9_-]+|{_STRING}")
_SCALAR = re.compile(rf"{_LONG_STRING}|{_STRING}|[\w.:+-]{{1,400}}(?: [0-9]{{2}}:[\w.:+-]{{1,40}})?")
_SPACE = re.compile(r"[ \t]*")
_COMMENT = re.compile(r"#[^\r\n]*")
_BLANK = re.compile(r"\s*")
_LINE_END = re.compile(r"\r?\n|\Z")
_TAGS: dict[type, str] = {bool: BOOL, int: INT, float: FLOAT}


class Statement(NamedTuple):
    """An entry or a header, from the start of its first line to the end of its last."""

    node: Node
    start: int
    end: int
    section: Node
    """The table of the header above an entry. For a header, its own."""


class Layout(NamedTuple):
    """Where the parts of a document stand in its text."""

    root: Node
    statements: list[Statement]
    values: dict[Node, tuple[int, int]]


class _Reader:
    def __init__(self, source: str) -> None:
        self._source = source
        self._at = 0
        self._root = mapping()
        self._members: dict[tuple[Node, str], Node] = {}
        self.layout = Layout(self._root, [], {})

    def _error(self, problem: str) -> YqError:
        line = self._source.count("\n", 0, self._at) + 1
        return YqError(f"toml: line {line}: {problem}")

    def _take(self, pattern: re.Pattern[str], expected: str = "") -> str:
        tick()
        match = pattern.match(self._source, self._at)
        if match:
            self._at = match.end()
        elif expected:
            raise self._error(f"expected {expected}")
        return match[0] if match else ""

    def _accept(self, symbol: str) -> bool:
        self._take(_SPACE)
        found = self._source.startswith(symbol, self._at)
        self._at += len(symbol) * found
        self._take(_SPACE)
        return found

    def _expect(self, symbol: str) -> None:
        if not self._accept(symbol):
            raise self._error(f"expected '{symbol}'")

    def _comments(self) -> str:
        """Skips blank lines, and returns the comments among them."""
        lines = []
        self._take(_BLANK)
        while comment := self._take(_COMMENT):
            lines.append(comment)
            self._take(_BLANK)
        return "\n".join(lines)

    def document(self) -> Node:
        table = self._root
        table.head_comment = self._comments()
        comments = ""
        while self._at < len(self._source):
            start = self._source.rfind("\n", 0, self._at) + 1
            if self._source[self._at] == "[":
                node = table = self._header()
            else:
                node = self._entry(table, 0)
            node.head_comment = comments or node.head_comment
            self._take(_SPACE)
            node.line_comment = self._take(_COMMENT)
            self._take(_LINE_END, "the end of the line")
            self.layout.statements.append(Statement(node, start, self._at, table))
            comments = self._comments()
        self._root.foot_comment = comments
        return self._root

    def _key(self) -> list[str]:
        names: list[str] = []
        while not names or self._accept("."):
            descend(len(names))
            name = self._take(_KEY, "a key")
            names.append(self._scalar(name).value if name[0] in "\"'" else name)
        return names

    def _add(self, table: Node, name: str, node: Node) -> Node:
        if (table, name) in self._members:
            raise self._error(f"key {name} is already defined")
        self._members[table, name] = node
        return table.adopt(node, text(name))

    def _table(self, table: Node, names: list[str]) -> Node:
        for name in names:
            table = self._members.get((table, name)) or self._add(table, name, mapping())
            if table.kind is SEQUENCE and table.children:
                table = table.children[-1]
            if table.kind is not MAPPING:
                raise self._error(f"key {name} is not a table")
        return table

    def _header(self) -> Node:
        if not self._accept("[["):
            self._expect("[")
            table = self._table(self._root, self._key())
            self._expect("]")
            return table
        *outer, name = self._key()
        self._expect("]]")
        table = self._table(self._root, outer)
        tables = self._members.get((table, name)) or self._add(table, name, sequence())
        if tables.kind is not SEQUENCE:
            raise self._error(f"key {name} is not an array of tables")
        return tables.adopt(mapping())

    def _entry(self, table: Node, depth: int) -> Node:
        *outer, name = self._key()
        self._expect("=")
        return self._add(self._table(table, outer), name, self._value(descend(depth)))

    def _value(self, depth: int) -> Node:
        start = self._at
        node = self._any_value(depth)
        end = self._at
        while self._source[end - 1] in " \t":
            end -= 1
        self.layout.values[node] = start, end
        return node

    def _any_value(self, depth: int) -> Node:
        if self._accept("["):
            node, closer = sequence(), "]"
        elif self._accept("{"):
            node, closer = mapping(), "}"
            node.inline = True
        else:
            return self._scalar(self._take(_SCALAR, "a value"))
        while True:
            comments = self._comments()
            if self._accept(closer):
                node.foot_comment = comments
                return node
            child = self._entry(node, depth) if node.inline else node.adopt(self._value(descend(depth)))
            child.head_comment = comments
            comments = self._comments()
            if not self._accept(","):
                node.foot_comment = comments
                self._expect(closer)
                return node

    def _scalar(self, token: str) -> Node:
        quotes = 3 if token[:3] in ('"""', "'''") else 1
        if token[0] == "'" or (token[0] == '"' and "\\" not in token):
            return text(token[quotes:-quotes].replace("\r\n", "\n").removeprefix("\n"))
        if len(token) > MAX_ESCAPED_STRING:
            raise LimitExceeded(
                f"limit for a TOML string with escapes ({MAX_ESCAPED_STRING} characters) exceeded"
            )
        try:
            value = tomllib.loads(f"value = {token}")["value"]
        except ValueError:
            raise self._error(f"invalid value {token}") from None
        return text(value) if type(value) is str else Node(SCALAR, _TAGS.get(type(value), TIMESTAMP), token)


def read_layout(source: str) -> Layout:
    reader = _Reader(source)
    reader.document()
    return reader.layout


def decode(source: str, settings: Settings) -> Iterator[Node]:
    require_utf8(source, "invalid UTF-8")
    root = _Reader(source).document()
    if root.children:
        yield root
