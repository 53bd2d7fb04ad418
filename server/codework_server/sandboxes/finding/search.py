"""`fs.glob` and `fs.search`. The sandbox need only list and read, and the daemon matches."""

from __future__ import annotations

import asyncio
import posixpath
from collections.abc import AsyncIterator, Callable, Iterator
from operator import attrgetter

from codework_protocol.files import Entry, path_from_wire, path_to_wire
from codework_protocol.searches import GlobFiles, GlobPage, Match, MatchPage, SearchFiles

from ...paging import paginate, read_cursor
from ..interface import Sandbox, SiftsFiles
from .bulk import in_bulk
from .globs import Glob
from .lines import LONGEST_LINE, FileSearch, LinePattern, LineTooLong
from .walk import Walk, absolute

BATCH_BYTES = 4 * 1024 * 1024
PAGE_CHARACTERS = 4 * 1024 * 1024
_BATCH_FILES = 1000
_SIFTED_FILES = 5000
_MOST_NOTICES = 20


async def glob(sandbox: Sandbox, params: GlobFiles) -> GlobPage:
    pattern, after = Glob(path_from_wire(params.pattern)), params.cursor or ""

    def enters(folder: str) -> bool:
        return pattern.reaches_into(folder) and _reaches(folder, after)

    def wanted(entry: Entry) -> bool:
        return (params.directories or entry.type != "directory") and pattern.matches(entry.path)

    found = await _select(Walk(sandbox, path_from_wire(params.path), params.ignore, enters), wanted)
    entries, cursor = await asyncio.to_thread(paginate, found, attrgetter("path"), params)
    return GlobPage(entries=entries, next_cursor=cursor)


async def search(sandbox: Sandbox, params: SearchFiles) -> MatchPage:
    return await _Search(sandbox, params, await asyncio.to_thread(LinePattern, params)).page()


class _Search:
    """One page. Its cursor is the line and the path of its last match."""

    def __init__(self, sandbox: Sandbox, params: SearchFiles, pattern: LinePattern) -> None:
        self._sandbox, self._params, self._pattern = sandbox, params, pattern
        self._root = absolute(sandbox, path_from_wire(params.path))
        self._after_line, self._after_path = read_cursor(params.cursor, _place) or (0, "")
        self._page = MatchPage(matches=[])
        self._characters = 0

    async def page(self) -> MatchPage:
        bulk = in_bulk(self._sandbox.files)
        async for batch in self._sifted_batches(await self._candidates()):
            small = [path_from_wire(each.path) for each in batch if each.size <= BATCH_BYTES]
            contents = await bulk.contents_of(self._root, small, 2 * BATCH_BYTES) if small else {}
            pending = iter(batch)
            while missing := await asyncio.to_thread(self._search_whole, pending, contents):
                await self._search_in_pieces(missing.path)
            if self._page.next_cursor:
                break
        return self._page

    async def _sifted_batches(self, entries: list[Entry]) -> AsyncIterator[list[Entry]]:
        files, clues = self._sandbox.files, self._pattern.clues
        for start in range(0, len(entries), _SIFTED_FILES):
            some = entries[start : start + _SIFTED_FILES]
            if clues and isinstance(files, SiftsFiles):
                # A sifter may hold a whole line in memory.
                names = [path_from_wire(each.path) for each in some if each.size <= LONGEST_LINE]
                lacking = await files.lacking(self._root, names, clues, self._params.ignore_case)
                some = [each for each in some if path_from_wire(each.path) not in lacking]
            for batch in _batches(some):
                yield batch

    async def _candidates(self) -> list[Entry]:
        params, after = self._params, self._after_path
        chosen = _file_filter(params.glob)
        top = await self._sandbox.files.stat(self._root, True)
        if top.type == "file":
            self._root, name = posixpath.split(self._root)
            top.path = path_to_wire(name)
            found = [top]
        else:
            walk = Walk(self._sandbox, self._root, params.ignore, lambda folder: _reaches(folder, after))
            found = await _select(
                walk, lambda each: each.type == "file" and each.size > 0 and chosen(each.path)
            )
        later = (
            each for each in found if each.path > after or (each.path == after and not params.files_only)
        )
        return await asyncio.to_thread(sorted, later, key=attrgetter("path"))

    def _search_whole(self, pending: Iterator[Entry], contents: dict[str, bytes]) -> Entry | None:
        """Stops at a file whose content is not at hand, and returns it."""
        for entry in pending:
            if self._page.next_cursor:
                break
            if (content := contents.get(path_from_wire(entry.path))) is None:
                return entry
            self._collect(self._file_search(entry.path).feed(content, True))
        return None

    async def _search_in_pieces(self, path: str) -> None:
        file, offset = self._file_search(path), 0
        inside = posixpath.join(self._root, path_from_wire(path))
        try:
            while not file.is_binary:
                data, _ = await self._sandbox.files.read(inside, offset, BATCH_BYTES)
                offset, is_last = offset + len(data), len(data) < BATCH_BYTES
                if await asyncio.to_thread(self._collect, file.feed(data, is_last)) or is_last:
                    return
        except FileNotFoundError:
            pass  # It went after it was listed.
        except OSError as error:
            self._remark(f"{path} was not searched: {error.strerror}.")
        except LineTooLong:
            self._remark(f"{path} was searched only up to a line of more than {LONGEST_LINE} bytes.")

    def _file_search(self, path: str) -> FileSearch:
        return FileSearch(self._pattern, path, self._after_line if path == self._after_path else 0)

    def _collect(self, matches: Iterator[Match]) -> bool:
        """Whether the rest of the file is not needed."""
        page = self._page
        for match in matches:
            if len(page.matches) == self._params.limit or self._characters > PAGE_CHARACTERS:
                page.next_cursor = f"{page.matches[-1].line}:{page.matches[-1].path}"
                return True
            page.matches.append(match)
            self._characters += sum(map(len, [match.path, match.text, *match.before, *match.after]))
            if self._params.files_only:
                return True
        return False

    def _remark(self, notice: str) -> None:
        notices = self._page.notices
        if len(notices) <= _MOST_NOTICES:
            notices.append(notice if len(notices) < _MOST_NOTICES else "More files were not searched.")


async def _select(walk: Walk, wanted: Callable[[Entry], bool]) -> list[Entry]:
    """With their paths as on the wire, which is the order of pages."""

    def select(entries: list[Entry]) -> None:
        for entry in filter(wanted, entries):
            entry.path, entry.target = path_to_wire(entry.path), entry.target and path_to_wire(entry.target)
            found.append(entry)

    found: list[Entry] = []
    async for entries in walk.everything():
        await asyncio.to_thread(select, entries)
    return found


def _reaches(folder: str, path: str) -> bool:
    """Whether something in the folder can sort at or after the path. `0` is what follows `/`."""
    return path_to_wire(folder) + "0" > path


def _place(cursor: str) -> tuple[int, str]:
    line, path = cursor.split(":", 1)
    return int(line), path


def _file_filter(pattern: str | None) -> Callable[[str], bool]:
    if pattern is None:
        return lambda _: True
    negated, pattern = pattern.startswith("!"), path_from_wire(pattern.removeprefix("!"))
    matches = Glob(pattern if "/" in pattern else f"**/{pattern}").matches
    return lambda path: matches(path) != negated


def _batches(entries: list[Entry]) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    size = 0
    for entry in entries:
        if batch and (size + entry.size > BATCH_BYTES or len(batch) == _BATCH_FILES):
            yield batch
            batch, size = [], 0
        batch.append(entry)
        size += entry.size
    if batch:
        yield batch
