"""The `fs.*` calls, the same on every driver: encodings, edits, paging and errors."""

from __future__ import annotations

import asyncio
import errno
import io
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import IO, TYPE_CHECKING

from codework_protocol import files as wire
from codework_protocol.errors import FileError, FileNotFound, InvalidParams, LimitExceeded
from codework_protocol.files import path_from_wire, path_to_wire
from codework_protocol.searches import GlobFiles, GlobPage, MatchPage, SearchFiles

from ...in_flight import make_room
from ...paging import paginate
from ..interface import ListsInOrder
from .content import from_wire, to_base64
from .edits import count_occurrences
from .entry import Entry
from .reading import OpenFile, reader
from .registry import Registry
from .uploads import Uploads
from .versions import Read, Turns, read_version, version_of

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_UNANNOUNCED_BYTES = 256 * 1024
"""So much is read before the call asks for room among the answers in flight."""


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Turns the failure of a path into an error of the protocol."""
    try:
        yield
    except OSError as error:
        message = f"{path_to_wire(path)}: {error.strerror or error}"
        if error.errno == errno.ENOENT:
            raise FileNotFound(message) from None
        raise FileError(message, errno=errno.errorcode.get(error.errno or 0)) from None


class Files:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._turns = Turns()
        self.uploads = Uploads(self._turns)
        registry.on_closing.append(lambda entry: self.uploads.abandon(entry.id))

    @asynccontextmanager
    async def _at(self, sandbox_id: str, path: str) -> AsyncIterator[tuple[Entry, str]]:
        async with self._registry.use(sandbox_id) as entry:
            with explained(path):
                yield entry, checked_path(path)

    async def write(self, params: wire.WriteFile) -> wire.Written:
        return await self.write_bytes(params, await from_wire(params.content, params.encoding, "content"))

    async def write_bytes(self, params: wire.WriteFile, data: bytes) -> wire.Written:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await _refuse_tilde(entry, params.path)
            if params.part is not None:
                return await self.uploads.write(entry, path, data, params)
            async with self._turns.at(entry, path, params.if_version):
                await entry.sandbox.files.write(path, data, params.mode, params.append)
        return wire.Written(size=len(data), version=None if params.append else await version_of(data))

    @asynccontextmanager
    async def opened(self, params: wire.ReadFile) -> AsyncIterator[OpenFile]:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            yield await OpenFile.open(entry, path, params.snapshot_id)

    async def read(self, params: wire.ReadFile) -> wire.FileContent:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            read = reader(entry, path, params.snapshot_id)
            # First, so that a change between the two reads fails a later write, and is not lost to it.
            version = await read_version(read) if params.with_version else None
            data, size = await _read(entry, read, path, params.offset, params.length)
        if params.offset == 0 and len(data) >= size:
            version = await version_of(data)
        if params.encoding != "base64":
            try:
                return wire.FileContent(content=data.decode(), encoding="utf-8", size=size, version=version)
            except UnicodeDecodeError as error:
                if params.encoding is not None:
                    raise FileError(
                        f"{params.path} is not UTF-8 at byte {params.offset + error.start}. "
                        'Read it with encoding "base64".',
                        errno="EILSEQ",
                    ) from None
        return wire.FileContent(content=await to_base64(data), encoding="base64", size=size, version=version)

    async def edit(self, params: wire.EditFile) -> wire.Edited:
        old, new = params.old_text.encode(), params.new_text.encode()
        async with (
            self._at(params.sandbox_id, params.path) as (entry, path),
            self._turns.at(entry, path),
            entry.edit_turn,
        ):
            data, _ = await _read(entry, reader(entry, path, None), path, 0, None)
            count = count_occurrences(data, old, new, params.path, params.replace_all)
            if len(data) + count * (len(new) - len(old)) > 2 * entry.limits.request_bytes:
                raise _too_large("The edited file", entry, "Edit it with a command.")
            await entry.sandbox.files.write(path, data.replace(old, new))
        return wire.Edited(replacements=count)

    async def stat(self, params: wire.StatFile) -> wire.Entry:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            found = await entry.sandbox.files.stat(path, params.follow)
        found.path = path
        return _to_wire(found)

    async def page(self, params: wire.ListFiles) -> wire.EntryPage:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            if isinstance(files := entry.sandbox.files, ListsInOrder):
                found = await files.first_entries(
                    path, params.recursive, params.cursor or "", params.limit + 1
                )
            else:
                found = await files.entries(path, params.recursive)
        entries, cursor = paginate(map(_to_wire, found), lambda each: each.path, params)
        return wire.EntryPage(entries=entries, next_cursor=cursor)

    async def glob(self, params: GlobFiles) -> GlobPage:
        from ..finding.search import glob  # Here, because its matchers are slow to load.

        async with self._at(params.sandbox_id, params.path) as (entry, _):
            return await glob(entry.sandbox, params)

    async def search(self, params: SearchFiles) -> MatchPage:
        from ..finding.search import BATCH_BYTES, search

        async with self._at(params.sandbox_id, params.path) as (entry, _):
            await make_room(2 * BATCH_BYTES)
            return await search(entry.sandbox, params)

    async def mkdir(self, params: wire.PathRef) -> None:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await _refuse_tilde(entry, params.path)
            await entry.sandbox.files.mkdir(path)

    async def remove(self, params: wire.RemovePath) -> None:
        if params.path.rstrip("/").rpartition("/")[2] in ("", ".", ".."):
            raise InvalidParams(f"Refusing to remove {params.path!r}. Name what is in it instead.")
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await entry.sandbox.files.remove(path, params.recursive)

    async def move(self, params: wire.MovePath) -> None:
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await _refuse_tilde(entry, params.to)
            with explained(f"{params.path} -> {params.to}"):
                await entry.sandbox.files.move(path, checked_path(params.to), params.overwrite)

    async def unpack(self, params: wire.ImportArchive) -> wire.Imported:
        from .. import archives  # Here, because tarfile is slow to load and few calls need it.

        data = await from_wire(params.archive, "base64", "archive")
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await _refuse_tilde(entry, params.path)
            with await asyncio.to_thread(archives.check, data, entry.limits) as archive:
                return await entry.sandbox.files.unpack(path, archive)

    async def pack(self, params: wire.ExportArchive) -> wire.Exported:
        members = None if params.paths is None else [_member(each) for each in params.paths]
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            # Its size is not known before it is made, so this only bounds how many are made at once.
            await make_room(entry.limits.request_bytes // 3)
            sink = _BoundedSink(entry)
            await entry.sandbox.files.pack(path, members, sink)
        return wire.Exported(archive=await to_base64(sink.getvalue()))

    async def pack_whole(self, params: wire.ExportArchive, sink: IO[bytes]) -> None:
        """A folder of any size, as a tar."""
        async with self._at(params.sandbox_id, params.path) as (entry, path):
            await entry.sandbox.files.pack(path, None, sink)


class _BoundedSink(io.BytesIO):
    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self._entry = entry

    def write(self, data: ReadableBuffer, /) -> int:
        if self.tell() + len(memoryview(data)) > self._entry.limits.request_bytes:
            raise _too_large(
                "The archive", self._entry, "Export it in parts with `paths`, as `codework cp` does."
            )
        return super().write(data)


def checked_path(path: str) -> str:
    if not path or "\0" in path:
        raise InvalidParams("A path cannot be empty or hold NUL.")
    return path_from_wire(path)


def _member(path: str) -> str:
    if path.startswith("/") or ".." in path.split("/"):
        raise InvalidParams(f"{path!r} in `paths` is not inside the folder.")
    return checked_path(path)


def _to_wire(entry: wire.Entry) -> wire.Entry:
    entry.path = path_to_wire(entry.path)
    entry.target = entry.target and path_to_wire(entry.target)
    return entry


async def _read(entry: Entry, read: Read, path: str, offset: int, length: int | None) -> tuple[bytes, int]:
    most = entry.limits.request_bytes
    wanted = most + 1 if length is None else min(length, most + 1)
    data, size = await read(offset, min(wanted, _UNANNOUNCED_BYTES))
    if len(data) == _UNANNOUNCED_BYTES < wanted:
        await make_room(min(wanted, max(size - offset, len(data))))
        data, size = await read(offset, wanted)
    if len(data) > most:
        raise _too_large(path_to_wire(path), entry, "Read it in parts with `offset` and `length`.")
    return data, size


async def _refuse_tilde(entry: Entry, path: str) -> None:
    """Whoever writes to `~/x` means the home, and would later delete the folder `~` at great risk."""
    if path.partition("/")[0] == "~":
        try:
            await entry.sandbox.files.stat("~", False)
        except FileNotFoundError:
            raise InvalidParams(
                f"{path!r}: `~` is not expanded here. Give an absolute path, or `./~` for that very name."
            ) from None


def _too_large(what: str, entry: Entry, cure: str) -> LimitExceeded:
    most = entry.limits.request_bytes
    return LimitExceeded(
        f"{what} is larger than the limit `requestBytes`, {most}. {cure}", limit="requestBytes"
    )
