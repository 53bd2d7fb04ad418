"""Hints of changes in a virtual tree, from comparing its frozen images. They share all that is the same."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from codework_protocol.errors import CodeworkError
from codework_shell.fs import Files, Image
from codework_shell.fs.nodes import ROOT, Folder, Node
from codework_shell.runtime import tick

if TYPE_CHECKING:
    from .sandbox import VirtualSandbox

LOOK_SECONDS = 0.1
"""A look at an unchanged tree compares one pointer for each page of nodes."""
MOST_HINTS = 10_000

Ask = Callable[..., Awaitable[Any]]
"""Calls the method of that name of a sandbox's `Marks`, wherever those are."""


class Marks:
    """By key, a watched folder and the tree as its watcher last saw it."""

    def __init__(self, sandbox: VirtualSandbox) -> None:
        self._sandbox = sandbox
        self._marks: dict[str, tuple[str, str, Image]] = {}

    async def mark(self, key: str, folder: str) -> None:
        real = await self._sandbox.call(lambda files: files.realpath(folder))
        self._marks[key] = folder, real, self._sandbox.tree.snapshot()

    async def unmark(self, key: str) -> None:
        self._marks.pop(key, None)

    async def changed(self, key: str) -> set[str]:
        """Waits for a change. A key is unknown to a worker that has replaced another."""
        tree = self._sandbox.tree
        while key in self._marks and self._marks[key][2].pages == tree.table.pages:
            await asyncio.sleep(LOOK_SECONDS)
        if key not in self._marks:
            return {""}
        (folder, real, old), new = self._marks[key], tree.snapshot()
        self._marks[key] = folder, real, new

        def compare(files: Files) -> set[str]:
            with suppress(OSError):
                if files.realpath(folder) == real:
                    return _differences(old, new, real.rstrip("/") + "/")
            return {""}

        return await self._sandbox.call(compare)


class TreeHints:
    def __init__(self, ask: Ask, key: str) -> None:
        self._ask, self._key = ask, key

    @classmethod
    async def open(cls, ask: Ask, folder: str) -> TreeHints:
        key = secrets.token_hex(6)
        await ask("mark", key, folder)
        return cls(ask, key)

    async def cover(self, folders: Sequence[str]) -> bool:
        return True

    async def next(self) -> set[str]:
        paths: set[str] = await self._ask("changed", self._key)
        return paths

    async def close(self) -> None:
        with suppress(CodeworkError):  # The mark has then gone with its sandbox or its worker.
            await self._ask("unmark", self._key)


def _differences(old: Image, new: Image, prefix: str) -> set[str]:
    paths = set()
    for number in old.pages.keys() | new.pages.keys():
        before, after = old.pages.get(number, {}), new.pages.get(number, {})
        for ino in () if before is after else before.keys() | after.keys():
            if _differs(was := before.get(ino), now := after.get(ino)):
                paths |= {_path(image, node) for image, node in ((old, was), (new, now)) if node}
            tick()
    if len(paths) > MOST_HINTS or any(prefix.startswith(f"{path}/") for path in paths):
        return {""}
    return {path.removeprefix(prefix) for path in paths if path.startswith(prefix)}


def _differs(was: Node | None, now: Node | None) -> bool:
    """A folder does not differ by its entries, since each of those does by itself."""
    if isinstance(was, Folder) and isinstance(now, Folder):
        return (was.parent, was.name, was.mode) != (now.parent, now.name, now.mode)
    return was is not now


def _path(image: Image, node: Node) -> str:
    names = []
    while node.ino != ROOT:
        names.append(f"/{node.name}")
        node = image.node(node.parent)
    return "".join(reversed(names))
