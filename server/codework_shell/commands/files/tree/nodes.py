"""What tree shows: the files that pass its filters, in its order."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import attrgetter
from stat import S_IFDIR, S_IFREG
from typing import Any

from ....expand.pattern import Pattern, compile_pattern
from ....runtime import charge, tick
from ....sorting import sort_in_steps
from ....stat import Stat
from ....text import encode
from ...context import CommandError, Context
from ...options import Arguments
from ...paths import join
from ...text.inputs import read_names
from ...text.rg.globs import RuleList

UNREADABLE = 2
_NODE_BYTES = 300
_DIGITS = re.compile(b"[0-9]+")
_ORDERS: dict[str, Callable[["Node"], Any]] = {
    "name": lambda node: encode(node.name),
    "version": lambda node: _DIGITS.sub(lambda run: run[0].rjust(40, b"0"), encode(node.name)),
    "size": lambda node: -node.size,
    "mtime": attrgetter("stat.mtime_ns"),
    "ctime": attrgetter("stat.ctime_ns"),
}


@dataclass(slots=True)
class Node:
    name: str
    path: str
    stat: Stat
    size: int
    is_dir: bool
    """A link to a folder counts as one."""
    depth: int = 0
    target: str | None = None
    problem: str = ""
    matched: bool = False
    """Whether it is a folder that matches -P under --matchdirs."""
    rules: tuple[RuleList, ...] = ()
    children: list["Node"] = field(default_factory=list)


def _count(text: str | None, problem: str) -> int | None:
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 19 and int(text)):
        raise CommandError(problem)
    return None if text is None else int(text)


class Builder:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context, self._fs, self._arguments = context, context.fs, arguments
        self._levels = _count(arguments.get("L"), "Invalid level, must be greater than 0.")
        self._limit = _count(arguments.get("filelimit"), "Invalid file limit, must be greater than 0.")
        self._wanted, self._ignored = (
            [
                (
                    choice.endswith("/"),
                    compile_pattern(choice.removesuffix("/"), False, "ignore-case" in arguments),
                )
                for text in arguments.all(key)
                for choice in text.split("|")
            ]
            for key in "PI"
        )
        self._order = {
            "v": "version",
            "t": "mtime",
            "c": "ctime",
            "U": "none",
            "sort": arguments.get("sort"),
        }.get(arguments.last_of("v", "t", "c", "U", "sort") or "", "name")
        if self._order not in (*_ORDERS, "none"):
            raise CommandError(f"Sort type '{self._order}' not valid, should be one of: {','.join(_ORDERS)}")

    def _read_listing(self, path: str, like: Stat) -> dict[str, list[tuple[str, Stat]]]:
        """For --fromfile, the entries of each folder. The name "." stands for stdin."""
        folders: dict[str, dict[str, Stat]] = {path: {}}
        for line in read_names(self._context, "-" if path == "." else path):
            above = path
            for name, slash in re.findall("([^/]+)(/?)", line):
                tick()
                below = join(above, name)
                charge(len(below))
                if slash:
                    folders.setdefault(below, {})
                folders[above][name] = like._replace(mode=S_IFDIR if below in folders else S_IFREG, size=0)
                above = below
        return {folder: list(entries.items()) for folder, entries in folders.items()}

    def build(self, path: str, found: Stat) -> Node:
        self._listed = self._read_listing(path, found) if "fromfile" in self._arguments else None
        top = Node(path, path, found, found.size, found.is_dir or self._listed is not None)
        pending, folders, seen = [top], [], set()
        while pending:
            folder = pending.pop()
            ino = (folder.stat if folder.target is None else self._fs.stat(folder.path)).ino
            if folder.target is not None and ino in seen:
                folder.problem = "recursive, not followed"
                continue
            seen.add(ino)
            self._fill(folder)
            folders.append(folder)
            if folder.depth + 1 != self._levels:
                follows = "l" in self._arguments
                pending += [
                    node for node in folder.children[::-1] if node.is_dir and (follows or node.target is None)
                ]
        for folder in reversed(folders):
            self._complete(folder)
        return top

    def _fill(self, folder: Node) -> None:
        try:
            entries = self._fs.scandir(folder.path) if self._listed is None else self._listed[folder.path]
        except OSError:
            folder.problem = "error opening dir"
            self._context.status = UNREADABLE if folder.is_dir else self._context.status
            return
        rules = self._rules(folder)
        for name, found in entries:
            tick()
            path = join(folder.path, name)
            node = Node(name, path, found, found.size, found.is_dir, folder.depth + 1, rules=rules)
            if found.is_link:
                node.target, node.is_dir = self._fs.readlink(path), self._fs.is_dir(path)
            node.matched = node.is_dir and "matchdirs" in self._arguments and _matches(self._wanted, node)
            if self._is_shown(node, folder):
                charge(_NODE_BYTES + len(path))
                folder.children.append(node)
        if self._limit and len(folder.children) > self._limit:
            folder.problem = f"{len(folder.children)} entries exceeds filelimit, not opening dir"
            folder.children = []
            self._context.status = UNREADABLE if folder.depth else self._context.status

    def _rules(self, folder: Node) -> tuple[RuleList, ...]:
        path = join(folder.path, ".gitignore")
        if "gitignore" not in self._arguments or not ((found := self._fs.probe(path)) and found.is_file):
            return folder.rules
        rules = RuleList(join(folder.path, ""))
        for line in read_names(self._context, path):
            rules.add(line, False)
        return (rules, *folder.rules)

    def _is_shown(self, node: Node, folder: Node) -> bool:
        is_hidden = node.name[0] == "." and "a" not in self._arguments and self._listed is None
        if is_hidden or ("d" in self._arguments and not node.is_dir):
            return False
        verdicts = (rules.verdict(node.path, node.is_dir) for rules in node.rules)
        if _matches(self._ignored, node) or next((found for found in verdicts if found is not None), False):
            return False
        return node.stat.is_dir or folder.matched or not self._wanted or _matches(self._wanted, node)

    def _complete(self, folder: Node) -> None:
        """Prunes, sums and sorts a folder, once those below it are complete."""
        arguments, nodes = self._arguments, folder.children
        if "prune" in arguments and "d" not in arguments:
            nodes = [node for node in nodes if node.children or node.matched or not node.is_dir]
        if "du" in arguments:
            folder.size += sum(node.size for node in nodes)
        if self._order != "none":
            for order in dict.fromkeys(("name", self._order or "name")):
                nodes = sort_in_steps(nodes, _ORDERS[order])
            if "r" in arguments:
                nodes.reverse()
            if first := arguments.last_of("dirsfirst", "filesfirst"):
                nodes = sort_in_steps(nodes, attrgetter("is_dir"), reverse=first == "dirsfirst")
        folder.children = nodes
        tick()


def _matches(patterns: list[tuple[bool, Pattern]], node: Node) -> bool:
    return any(
        pattern.matches(node.name) for folders_only, pattern in patterns if node.is_dir or not folders_only
    )
