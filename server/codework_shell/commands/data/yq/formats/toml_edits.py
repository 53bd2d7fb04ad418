"""For `yq -i` on TOML: makes a change in the file's own text, so that all other lines stay as they are."""

import re

from codework_shell.runtime import tick

from ...jq.memory import concatenate, paced
from ..errors import YqError
from ..nodes import MAPPING, SCALAR, SEQUENCE, Node
from ..scalars import STR
from ..settings import Settings
from .toml_reader import Statement, read_layout
from .toml_writer import encode, inline_text, is_table, is_table_array, key_text, section_text

_AFTER_ITEM = re.compile(r"[ \t]*(,?)[ \t]*(?:#[^\n]*)?\r?\n")


def keep_layout(source: str, written: str, settings: Settings) -> str:
    """`source`, edited to hold the data of `written`, which is the writer's text for the result."""
    body = source.removeprefix("\ufeff")
    try:
        new = read_layout(written).root
    except YqError:
        return written
    editor = _Editor(body)
    # The writer moves keys and comments by itself, so only what differs from its own text was asked for.
    if not _is_rearranged(read_layout(encode(editor.root, settings)).root, new):
        editor.table(editor.root, new)
        edited = editor.result()
        if _holds(edited, new):
            return source[: len(source) - len(body)] + edited
    settings.notice("this change could not be made line by line, so the whole TOML file was laid out anew")
    return written


def _holds(source: str, wanted: Node) -> bool:
    try:
        return _equal(read_layout(source).root, wanted)
    except YqError:
        return False


def _members(table: Node) -> dict[str, Node]:
    return {child.name: child for child in paced(table.children)}


def _equal(old: Node, new: Node) -> bool:
    tick()
    if (old.tag, old.value, len(old.children)) != (new.tag, new.value, len(new.children)):
        return False
    if old.kind is not MAPPING:
        return all(map(_equal, old.children, new.children))
    members = _members(new)
    return all(child.name in members and _equal(child, members[child.name]) for child in old.children)


def _is_rearranged(old: Node, new: Node) -> bool:
    """Whether keys have changed their order, or something has changed only its comments."""
    tick()
    comments = [(node.head_comment, node.line_comment) for node in (old, new)]
    if comments[0] != comments[1] and _equal(old, new):
        return True
    if old.kind is not new.kind or old.kind is not MAPPING:
        pairs = zip(old.children, new.children, strict=False)
        return len(old.children) == len(new.children) and any(_is_rearranged(*pair) for pair in pairs)
    before, after = _members(old), _members(new)
    kept = [name for name in before if name in after and _shape(before[name]) == _shape(after[name])]
    staying = set(kept)
    return kept != [name for name in after if name in staying] or any(
        _is_rearranged(before[name], after[name]) for name in kept
    )


def _shape(node: Node) -> tuple[bool, bool]:
    return is_table(node), is_table_array(node)


def _changed_run(old: list[Node], new: list[Node]) -> tuple[int, list[Node], list[Node]]:
    """Where two lists start to differ, and what each has before their common end."""
    start = end = 0
    most = min(len(old), len(new))
    while start < most and _equal(old[start], new[start]):
        start += 1
    while start + end < most and _equal(old[-1 - end], new[-1 - end]):
        end += 1
    return start, old[start : len(old) - end], new[start : len(new) - end]


def _has_moved_items(old: Node, new: Node) -> bool:
    _, removed, added = _changed_run(old.children, new.children)
    return len(removed) != len(added) or not set(map(inline_text, removed)).isdisjoint(
        map(inline_text, added)
    )


def _path(node: Node, below: Node | None = None) -> list[str]:
    lineage = node.lineage()
    return [
        key_text(part.name)
        for part in reversed(lineage[: lineage.index(below) if below else None])
        if part.key
    ]


class _Editor:
    def __init__(self, source: str) -> None:
        self._source = source
        self._newline = "\r\n" if "\r\n" in source else "\n"
        self.root, statements, self._values = read_layout(source)
        self._within: dict[Node, list[Statement]] = {self.root: []}
        """The statements of each node and of all beneath it."""
        for statement in paced(statements):
            for node in statement.node.lineage():
                self._within.setdefault(node, []).append(statement)
        self._edits: list[tuple[int, int, int, str]] = []

    def result(self) -> str:
        pieces: list[str] = []
        at = 0
        for start, _, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += self._source[at:start], text.replace("\n", self._newline)
            at = max(at, end)
        return concatenate([*pieces, self._source[at:]])

    def _replace(self, start: int, end: int, text: str) -> None:
        self._edits.append((start, 0, end, text))

    def _add_lines(self, at: int, lines: str, is_section: bool = False) -> None:
        """Where an entry and a section are added at one place, the entry comes first."""
        if at and self._source[at - 1] != "\n":
            lines = "\n" + lines.removesuffix("\n")
        self._edits.append((at, is_section, at, lines))

    def _line_start(self, at: int) -> int:
        return self._source.rfind("\n", 0, at) + 1

    def _with_comments(self, start: int) -> int:
        """Where the comment lines right above a line start. Those at the top are about the whole file."""
        first = start
        while first and self._source[(above := self._line_start(first - 1)) : first].lstrip().startswith("#"):
            tick()
            first = above
        return first or start

    def _remove(self, node: Node) -> None:
        previous: Statement | None = None
        for statement in paced(self._within[node]):
            start = self._with_comments(statement.start) if statement.node.head_comment else statement.start
            if previous and previous.section is statement.section and node in statement.section.lineage():
                start = previous.end
            elif statement.node is statement.section:
                start = self._with_blank_line(start)
            self._replace(start, statement.end, "")
            previous = statement

    def _with_blank_line(self, start: int) -> int:
        above = self._line_start(max(start - 1, 0))
        return start if self._source[above:start].strip() else above

    # Tables that are written as headers or dotted keys

    def table(self, old: Node, new: Node) -> None:
        before, after = _members(old), _members(new)
        for name, child in before.items():
            if name not in after:
                self._remove(child)
        for name, child in after.items():
            kept = before.get(name)
            if kept is None:
                self._add(old, child)
            elif kept in self._values:
                self._value(kept, child)
            elif kept.kind is child.kind is MAPPING:
                self.table(kept, child)
            elif kept.kind is SEQUENCE and is_table_array(child):
                self._tables(kept, child)
            else:
                self._remove(kept)
                self._add(old, child)

    def _add(self, table: Node, child: Node) -> None:
        statements, lineage = self._within[table], table.lineage()
        # Its own header and entries, or the dotted keys that spell it.
        own = [statement for statement in paced(statements) if statement.section in lineage]
        section = own[-1].section if own else table
        if section is table and (is_table(child) or is_table_array(child)):
            path = ".".join([*_path(table), key_text(child.name)])
            for item in [child] if is_table(child) else child.children:
                self._add_section(table, section_text(item, path, item is not child))
            return
        line = f"{'.'.join([*_path(table, section), key_text(child.name)])} = {inline_text(child)}\n"
        if own:
            indent = re.match(r"[ \t]*", self._source[own[-1].start : own[-1].end])
            self._add_lines(own[-1].end, indent[0] + line if indent else line)
        elif table is self.root:
            first = self._with_blank_line(self._with_comments(statements[0].start)) if statements else None
            self._add_lines(len(self._source) if first is None else first, line)
        else:
            self._add_section(table, f"[{'.'.join(_path(table))}]\n{line}")

    def _add_section(self, after: Node, text: str) -> None:
        end = len(self._source) if after is self.root else self._within[after][-1].end
        self._add_lines(end, "\n" * bool(end) + text, is_section=True)

    def _tables(self, old: Node, new: Node) -> None:
        start, removed, added = _changed_run(old.children, new.children)
        for pair in zip(removed, added, strict=False):
            self.table(*pair)
        for item in removed[len(added) :]:
            self._remove(item)
        place = start + len(removed)
        for item in added[len(removed) :]:
            text = section_text(item, ".".join(_path(old)), True)
            if place:
                self._add_section(old.children[place - 1], text)
            else:
                self._add_lines(self._with_comments(self._within[old][0].start), text + "\n", is_section=True)

    # Values

    def _value(self, old: Node, new: Node) -> None:
        if _equal(old, new):
            return
        alike = old.kind is new.kind is not SCALAR and all(child in self._values for child in old.children)
        if alike and old.kind is SEQUENCE and _has_moved_items(old, new) and self._items_on_lines(old, new):
            return
        if alike and [child.name for child in old.children] == [child.name for child in new.children]:
            for pair in zip(old.children, new.children, strict=True):
                self._value(*pair)
        else:
            self._replace(*self._values[old], self._spelled_like(old, new))

    def _spelled_like(self, old: Node, new: Node) -> str:
        is_literal = self._source.startswith("'", self._values[old][0])
        if is_literal and new.tag == STR and "'" not in new.value and new.value.isprintable():
            return f"'{new.value}'"
        return inline_text(new)

    def _items_on_lines(self, old: Node, new: Node) -> bool:
        """Edits an array that has each item on lines of its own. False for any other."""
        lines: list[tuple[int, re.Match[str]]] = []
        for item in paced(old.children):
            first, last = self._values[item]
            start, after = self._line_start(first), _AFTER_ITEM.match(self._source, last)
            if not after or self._source[start:first].strip():
                return False
            lines.append((start, after))
        if not lines:
            return False
        indent = self._source[lines[0][0] : self._values[old.children[0]][0]]
        start, removed, added = _changed_run(old.children, new.children)
        # Within the run that changed, an item that stays keeps its line and its comment.
        waiting = added[::-1]
        staying = {inline_text(item) for item in removed} & {inline_text(item) for item in added}

        def add_before(place: int, item: Node) -> None:
            at = lines[place - 1][1].end() if place else lines[0][0]
            self._replace(at, at, f"{indent}{self._spelled_like(old.children[0], item)},\n")

        last_stays = start + len(removed) < len(lines) or not removed
        for place, item in enumerate(removed, start):
            text = inline_text(item)
            while text in staying and waiting and inline_text(waiting[-1]) not in staying:
                add_before(place, waiting.pop())
            if waiting and _equal(item, waiting[-1]):
                waiting.pop()
                last_stays |= place == len(lines) - 1
            else:
                self._replace(lines[place][0], lines[place][1].end(), "")
        end = start + len(removed)
        if waiting and end == len(lines) and last_stays and not lines[-1][1][1]:
            self._replace(lines[-1][1].start(), lines[-1][1].start(), ",")
        while waiting:
            add_before(end, waiting.pop())
        return True
