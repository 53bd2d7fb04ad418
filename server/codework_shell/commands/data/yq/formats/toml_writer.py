"""Writes TOML."""

import re

from codework_shell.runtime import tick

from ...jq.memory import concatenate
from ...jq.writer import to_json
from ..errors import YqError
from ..nodes import MAPPING, SCALAR, SEQUENCE, Node
from ..scalars import BOOL, FLOAT, INT, NULL, TIMESTAMP
from ..settings import Settings


def key_text(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else to_json(name)


def _comment_lines(comment: str, indent: str = "") -> list[str]:
    lines = filter(None, map(str.strip, comment.splitlines()))
    return [f"{indent}{line}\n" if line[0] == "#" else f"{indent}# {line}\n" for line in lines]


def _line_end(node: Node) -> str:
    return "".join(_comment_lines(node.line_comment, "  ")) or "\n"


def inline_text(node: Node) -> str:
    tick()
    if node.kind is SEQUENCE:
        return f"[{concatenate(list(map(inline_text, node.children)), ', ')}]"
    if node.kind is MAPPING:
        fields = [f"{key_text(child.name)} = {inline_text(child)}" for child in node.children]
        return f"{{ {concatenate(fields, ', ')} }}"
    if node.type in (BOOL, INT, FLOAT, TIMESTAMP):
        return node.value
    return to_json("" if node.tag == NULL else node.value)


def is_table(node: Node) -> bool:
    return node.kind is MAPPING and not node.inline and node.style != "flow"


def is_table_array(node: Node) -> bool:
    return (
        node.kind is SEQUENCE and bool(node.children) and all(item.kind is MAPPING for item in node.children)
    )


class _Writer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._needs_blank_line = False

    def body(self, table: Node, path: str) -> None:
        """A table's own entries must come before any header, or they would belong to it."""
        nested = [child for child in table.children if is_table(child) or is_table_array(child)]
        for child in table.children:
            if not (is_table(child) or is_table_array(child)):
                self._entry(child)
        for child in sorted(nested, key=is_table) if path else nested:
            tick()
            inner = f"{path}.{key_text(child.name)}" if path else key_text(child.name)
            if is_table(child):
                self.table(child, inner)
                continue
            for item in child.children:
                self.item(item, inner)

    def item(self, table: Node, path: str) -> None:
        self.lines += [*_comment_lines(table.head_comment), f"[[{path}]]{_line_end(table)}"]
        self.body(table, path)

    def table(self, table: Node, path: str) -> None:
        if not table.children or not all(
            is_table(child) or is_table_array(child) for child in table.children
        ):
            self.lines += ["\n" * self._needs_blank_line, *_comment_lines(table.head_comment)]
            self.lines.append(f"[{path}]{_line_end(table)}")
            self._needs_blank_line = False
        self.body(table, path)

    def _entry(self, node: Node) -> None:
        self._needs_blank_line = True
        value = inline_text(node)
        if node.kind is SEQUENCE and (node.foot_comment or any(item.head_comment for item in node.children)):
            items = [
                "".join(_comment_lines(item.head_comment, "  ")) + f"  {inline_text(item)},\n"
                for item in node.children
            ]
            value = "[\n" + concatenate(items, "\n") + "".join(_comment_lines(node.foot_comment, "  ")) + "]"
        self.lines += [
            *_comment_lines(node.head_comment),
            f"{key_text(node.name)} = {value}{_line_end(node)}",
        ]


def section_text(table: Node, path: str, in_array: bool) -> str:
    """A table under its header, with all that it holds."""
    writer = _Writer()
    if in_array:
        writer.item(table, path)
    else:
        writer.table(table, path)
    return concatenate(writer.lines)


def encode(node: Node, settings: Settings) -> str:
    if node.kind is SCALAR:
        return node.value + "\n"
    if node.kind is not MAPPING:
        raise YqError("TOML encoder expects a mapping at the root level")
    writer = _Writer()
    writer.body(node, "")
    return concatenate(
        [*_comment_lines(node.head_comment), *writer.lines, *_comment_lines(node.foot_comment)]
    )
