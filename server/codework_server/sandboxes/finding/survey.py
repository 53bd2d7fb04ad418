"""What a watched folder held when it was last seen, and how it differs now."""

from __future__ import annotations

import asyncio
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from codework_protocol.archives import parents
from codework_protocol.files import Entry, path_from_wire, path_to_wire
from codework_protocol.searches import PathChange, WatchFiles

from ..interface import ChangeHints, Sandbox
from .globs import Glob
from .walk import FOLDERS_AT_ONCE, Walk, absolute, is_ignore_file

EVERYTHING = ""
"""As a hint: the watched folder itself, so all that is in it."""


class _Seen(NamedTuple):
    type: str
    mode: int
    size: int = 0
    mtime: float = 0
    target: str | None = None


_Listing = dict[str, _Seen]


class Survey:
    """A hint only says where to look. What is reported is what the sandbox itself then lists."""

    def __init__(self, sandbox: Sandbox, params: WatchFiles) -> None:
        self._sandbox, self._ignore = sandbox, params.ignore
        self._root = absolute(sandbox, path_from_wire(params.path))
        self._glob = Glob(path_from_wire(params.pattern))
        self._walk = self._new_walk()
        self._known: dict[str, _Listing] = {}
        """By folder."""
        self.hints: ChangeHints | None = None
        """Without them, only a look at everything finds a change."""

    async def begin(self) -> None:
        await asyncio.to_thread(self._replace, [EVERYTHING], await self._list_everything())

    async def update(self, hinted: set[str]) -> tuple[list[PathChange], bool]:
        """The changes, and whether the ignore rules are among them. A failure forgets nothing."""
        earlier = self._walk
        places = await asyncio.to_thread(self._places, hinted)
        found: list[Entry] = []
        if places != [EVERYTHING]:
            found = await self._list(places)
        else:
            with suppress(FileNotFoundError, NotADirectoryError):
                found = await self._list_everything()
        old, new = await asyncio.to_thread(self._replace, places, found)
        return await asyncio.to_thread(self._compare, old, new, hinted, earlier)

    async def drop_hints(self) -> None:
        hints, self.hints = self.hints, None
        if hints is not None:
            await hints.close()

    def _new_walk(self) -> Walk:
        return Walk(self._sandbox, self._root, self._ignore, self._glob.reaches_into, self._cover)

    async def _cover(self, folders: Sequence[str]) -> None:
        if self.hints is not None and not await self.hints.cover(folders):
            await self.drop_hints()

    def _places(self, hinted: set[str]) -> list[str]:
        """Those that matter, without the ones that are below another."""
        seen = {path for path in hinted if posixpath.dirname(path) in self._known}
        if EVERYTHING in hinted or (self._ignore and any(map(is_ignore_file, seen))):
            return [EVERYTHING]
        return [
            path for path in seen if seen.isdisjoint(parents(path)) and not self._walk.ignores(path, False)
        ]

    async def _list_everything(self) -> list[Entry]:
        await self.drop_hints()
        self.hints = await self._sandbox.hint_changes(self._root)
        self._walk = self._new_walk()
        try:
            return [entry async for entries in self._walk.everything() for entry in entries]
        except BaseException:
            await self.drop_hints()
            raise

    async def _list(self, places: list[str]) -> list[Entry]:
        wanted, folders = set(places), [*{posixpath.dirname(path) for path in places}]
        found: list[Entry] = []
        for start in range(0, len(folders), FOLDERS_AT_ONCE):
            siblings = await self._walk.children(folders[start : start + FOLDERS_AT_ONCE])
            found += [each for each in siblings if each.path in wanted]
        async for entries in self._walk.below(self._walk.to_enter(found)):
            found += entries
        return found

    def _replace(self, places: list[str], found: list[Entry]) -> tuple[_Listing, _Listing]:
        """What was at those places, and what is there now."""
        known, old, new, pending = self._known, _Listing(), _Listing(), [*places]
        for path in places:
            if seen := known.get(posixpath.dirname(path), {}).pop(path, None):
                old[path] = seen
        while pending:
            below = known.pop(pending.pop(), {})
            old |= below
            pending += [path for path in below if path in known]
        known |= {folder: {} for folder in self._walk.to_enter(found)}
        known.setdefault(EVERYTHING, {})
        for each in found:
            content = () if each.type == "directory" else (each.size, each.mtime, each.target)
            new[each.path] = _Seen(each.type, each.mode, *content)
            known.setdefault(posixpath.dirname(each.path), {})[each.path] = new[each.path]
        return old, new

    def _compare(
        self, old: _Listing, new: _Listing, hinted: set[str], earlier: Walk
    ) -> tuple[list[PathChange], bool]:
        changes, new_rules = [], False
        for path, seen in (old | new).items():
            is_folder = seen.type == "directory"
            # A file can change and keep its size and its time.
            if old.get(path) == new.get(path) and (is_folder or path not in hinted):
                continue
            if earlier is not self._walk:
                new_rules |= self._ignore and is_ignore_file(path)
                if earlier.ignores(path, is_folder) or self._walk.ignores(path, is_folder):
                    continue
            if self._glob.matches(path):
                change = PathChange(path=path_to_wire(path), kind="modified", type=seen.type)
                if path not in old or path not in new:
                    change.kind = "created" if path in new else "deleted"
                changes.append(change)
        return changes, new_rules
