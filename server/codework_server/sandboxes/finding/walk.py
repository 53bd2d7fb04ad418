"""Goes through a folder a level at a time, so that it takes few trips and enters no ignored folder."""

from __future__ import annotations

import asyncio
import errno
import os
import posixpath
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

from codework_client.ignores import Ignores
from codework_protocol.errors import LimitExceeded
from codework_protocol.files import Entry

from ..interface import Sandbox
from .bulk import in_bulk

IGNORE_FILES = (".gitignore", ".ignore", ".rgignore")
"""The weakest first."""
MOST_ENTRIES = 1_000_000
_EXCLUDE = ".git/info/exclude"
FOLDERS_AT_ONCE = 500
_RULE_BYTES = 4 * 1024 * 1024


def absolute(sandbox: Sandbox, path: str) -> str:
    """With `..` left as it is, since only the sandbox knows where that leads after a link."""
    parts = posixpath.join(sandbox.workdir, path).split("/")
    return "/" + "/".join(part for part in parts if part not in ("", "."))


class Walk:
    """Paths are relative to `root`, whose own is empty."""

    def __init__(
        self,
        sandbox: Sandbox,
        path: str,
        ignore: bool,
        enters: Callable[[str], bool],
        before_listing: Callable[[Sequence[str]], Awaitable[None]] | None = None,
    ) -> None:
        self.root = absolute(sandbox, path)
        self._enters = enters
        self._sandbox, self._bulk = sandbox, in_bulk(sandbox.files)
        self._ignore, self._ignores = ignore, Ignores()
        self._before_listing = before_listing

    async def everything(self) -> AsyncIterator[list[Entry]]:
        if (await self._sandbox.files.stat(self.root, True)).type != "directory":
            raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
        if self._ignore:
            await self._read_rules_above()
        async for entries in self.below([""]):
            yield entries

    async def below(self, folders: Sequence[str]) -> AsyncIterator[list[Entry]]:
        pending, count = list(folders), 0
        while pending:
            entries = await self.children(pending[:FOLDERS_AT_ONCE])
            del pending[:FOLDERS_AT_ONCE]
            if (count := count + len(entries)) > MOST_ENTRIES:
                raise LimitExceeded(
                    f"The folder holds more than {MOST_ENTRIES} entries. Give a narrower `path`.",
                    limit="walkedEntries",
                )
            pending += self.to_enter(entries)
            yield entries

    def to_enter(self, entries: list[Entry]) -> list[str]:
        return [each.path for each in entries if each.type == "directory" and self._enters(each.path)]

    def ignores(self, path: str, is_folder: bool) -> bool:
        """By the rules that have been met so far."""
        return self._ignore and self._ignores.covers(path, is_folder)

    async def children(self, folders: Sequence[str]) -> list[Entry]:
        if self._before_listing is not None:
            await self._before_listing(folders)
        entries = await self._bulk.entries_of(self.root, folders)
        if not self._ignore:
            return entries
        names = [each.path for each in entries if each.type == "file" and is_ignore_file(each.path)]
        rules = await self._bulk.contents_of(self.root, names, _RULE_BYTES) if names else {}
        return await asyncio.to_thread(self._not_ignored, folders, entries, rules)

    def _not_ignored(
        self, folders: Sequence[str], entries: list[Entry], rules: dict[str, bytes]
    ) -> list[Entry]:
        for folder in folders:
            self._ignores.add(folder, _rules_of(folder, rules))
        return [each for each in entries if not self._ignores.covers(each.path, each.type == "directory")]

    async def _read_rules_above(self) -> None:
        """Those of the folders from the workdir down."""
        top = self._sandbox.workdir
        parts = [part for part in posixpath.relpath(self.root, top).split("/") if part != "."]
        if ".." in parts:
            return
        folders = ["/".join(parts[:depth]) for depth in range(len(parts))]
        names = [posixpath.join(folder, name) for folder in folders for name in IGNORE_FILES]
        rules = await self._bulk.contents_of(top, [*names, _EXCLUDE], _RULE_BYTES)
        nearest_first = [(depth, _rules_of(folder, rules)) for depth, folder in enumerate(folders)][::-1]
        for depth, content in [*nearest_first, (0, rules.get(_EXCLUDE, b""))]:
            if content:
                await asyncio.to_thread(self._ignores.add_above, "/".join(parts[depth:]), content)


def is_ignore_file(path: str) -> bool:
    return path.rpartition("/")[2] in IGNORE_FILES


def _rules_of(folder: str, contents: dict[str, bytes]) -> bytes:
    found = (contents.get(posixpath.join(folder, name)) for name in IGNORE_FILES)
    return b"\n".join(content.removeprefix(b"\xef\xbb\xbf") for content in found if content)
