"""Copies files and folders into and out of a sandbox, in parts that fit in one request."""

from __future__ import annotations

import asyncio
import base64
import io
import os
import posixpath
import secrets
import shlex
import stat
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from codework_protocol.errors import CodeworkError
from codework_protocol.files import Entry, path_from_wire, path_to_wire
from codework_protocol.server import MIB

from .host_folder import HostFolder
from .ignores import IGNORE_FILE, Ignores
from .progress import Copied, OnProgress
from .tracked import TRACKED_THOUGH_IGNORED, ignored_in, tracked_though_ignored

if TYPE_CHECKING:
    from .client import Client
    from .sandbox import Sandbox

PART_BYTES = 8 * MIB
_MEMBER_BYTES = 2560
"""Room in an archive for one member's headers and padding."""


class _Item(NamedTuple):
    path: str
    """Relative to the folder."""
    size: int
    is_folder: bool


class _Transfer:
    def __init__(
        self, client: Client, sandbox: Sandbox, part_bytes: int, on_progress: OnProgress | None
    ) -> None:
        self.client, self.sandbox, self.part_bytes = client, sandbox, part_bytes
        self.copied = Copied()
        self._on_progress = on_progress

    @classmethod
    async def begin(cls, client: Client, sandbox: Sandbox, on_progress: OnProgress | None) -> _Transfer:
        limits = (await client.server_info(drivers=False)).limits
        return cls(client, sandbox, min(PART_BYTES, limits.request_bytes // 2), on_progress)

    def advance(self, files: int, size: int) -> None:
        self.copied.files += files
        self.copied.size += size
        if self._on_progress:
            self._on_progress(self.copied)

    def is_large(self, item: _Item) -> bool:
        return item.size > self.part_bytes

    def batches(self, items: list[_Item]) -> Iterator[list[_Item]]:
        """Of all but the large files. Folders come last, so that their modes and times hold."""
        self.copied.total_size = sum(item.size for item in items)
        files = [item for item in items if not item.is_folder and not self.is_large(item)]
        folders = sorted((item for item in items if item.is_folder), reverse=True)
        batch: list[_Item] = []
        size = 0
        for item in files + folders:
            weight = item.size + _MEMBER_BYTES + len(item.path)
            if batch and size + weight > self.part_bytes:
                yield sorted(batch)
                batch, size = [], 0
            batch.append(item)
            size += weight
        yield sorted(batch)

    def sent(self, batch: list[_Item]) -> None:
        self.advance(sum(not item.is_folder for item in batch), sum(item.size for item in batch))


async def upload(
    client: Client, sandbox: Sandbox, source: str, target: str, ignore: bool, on_progress: OnProgress | None
) -> Copied:
    transfer = await _Transfer.begin(client, sandbox, on_progress)
    root, target = Path(source).resolve(strict=True), path_to_wire(target)
    if not root.is_dir():
        transfer.copied.total_size = root.stat().st_size
        into_folder = posixpath.basename(target) in ("", ".")
        await _upload_file(
            transfer, root, posixpath.join(target, path_to_wire(Path(source).name)) if into_folder else target
        )
        return transfer.copied
    items = await asyncio.to_thread(_scan, root, ignore, transfer.copied)
    batches = list(transfer.batches(items))
    for item in filter(transfer.is_large, items):
        await _upload_file(transfer, root / item.path, posixpath.join(target, path_to_wire(item.path)))
    for batch in batches:
        archive = await asyncio.to_thread(_pack, root, batch)
        await client.fs_import(sandbox_id=sandbox.id, path=target, archive=archive)
        transfer.sent(batch)
    return transfer.copied


def _scan(root: Path, ignore: bool, copied: Copied) -> list[_Item]:
    ignores, items = Ignores(), []
    if ignore:
        ignores.add_from_above(root)
    # Each folder goes with what git ignores there. Where git has no answer, the rules are read here.
    pending: list[tuple[str, set[str] | None]] = [("", None)]
    while pending:
        folder, by_git = pending.pop()
        names = os.listdir(root / folder)
        if ignore and (not folder or ".git" in names):
            found_by_git = ignored_in(root / folder)
            by_git = None if found_by_git is None else {posixpath.join(folder, each) for each in found_by_git}
        if ignore and by_git is None and (rules := root / folder / IGNORE_FILE).is_file():
            ignores.add(folder, rules.read_bytes())
        for name in names:
            path = posixpath.join(folder, name)
            found = os.lstat(root / path)
            is_folder, is_file = stat.S_ISDIR(found.st_mode), stat.S_ISREG(found.st_mode)
            if ignore and (
                ignores.covers(path, is_folder)
                if by_git is None
                else path in by_git or name.lower() == ".git"
            ):
                copied.ignored += 1
            elif is_folder or is_file or stat.S_ISLNK(found.st_mode):
                items.append(_Item(path, found.st_size if is_file else 0, is_folder))
                pending += [(path, by_git)] * is_folder
            else:
                copied.skipped.append(path)
    return items


def _pack(root: Path, batch: list[_Item]) -> str:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", encoding="utf-8") as archive:
        for item in batch:
            archive.add(root / item.path, item.path, recursive=False, filter=_without_owner)
    return base64.b64encode(buffer.getvalue()).decode()


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


async def _upload_file(transfer: _Transfer, source: Path, target: str) -> None:
    """Under another name until it is whole, so that a copy that fails replaces nothing."""
    client, sandbox_id = transfer.client, transfer.sandbox.id
    draft = posixpath.join(posixpath.dirname(target), f".codework-{secrets.token_hex(6)}")
    found = source.stat()
    with source.open("rb") as file:
        await client.fs_write(sandbox_id=sandbox_id, path=draft, content="")
        try:
            while part := await asyncio.to_thread(file.read, transfer.part_bytes):
                content = base64.b64encode(part).decode()
                await client.fs_write(
                    sandbox_id=sandbox_id, path=draft, content=content, encoding="base64", append=True
                )
                transfer.advance(0, len(part))
            await transfer.sandbox.exec(_stamp_command(draft, found))
            await client.fs_move(sandbox_id=sandbox_id, path=draft, to=target, overwrite=True)
        except CodeworkError:
            await client.fs_remove(sandbox_id=sandbox_id, path=draft)
            raise
    transfer.advance(1, 0)


def _stamp_command(path: str, found: os.stat_result) -> str:
    quoted = "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(path_from_wire(path))) + "'"
    return f"touch -d @{found.st_mtime:.6f} -- {quoted}; chmod {stat.S_IMODE(found.st_mode):o} -- {quoted}"


async def download(
    client: Client, sandbox: Sandbox, source: str, target: str, ignore: bool, on_progress: OnProgress | None
) -> Copied:
    transfer, source = await _Transfer.begin(client, sandbox, on_progress), path_to_wire(source)
    found = await client.fs_stat(sandbox_id=sandbox.id, path=source, follow=True)
    if found.type != "directory":
        path = Path(target)
        if path.is_dir() or target.endswith("/"):
            path /= path_from_wire(posixpath.basename(source))
        transfer.copied.total_size = found.size
        await _download_file(transfer, source, found, HostFolder(path.parent), path.name)
        return transfer.copied
    entries = await _chosen(transfer, source, Path(target), ignore)
    items = [
        _Item(e.path, e.size if e.type == "file" else 0, e.type == "directory") for e in entries.values()
    ]
    folder, batches = HostFolder(Path(target)), list(transfer.batches(items))
    for item in filter(transfer.is_large, items):
        await _download_file(
            transfer, posixpath.join(source, item.path), entries[item.path], folder, path_from_wire(item.path)
        )
    for batch in filter(None, batches):
        exported = await client.fs_export(
            sandbox_id=sandbox.id, path=source, paths=[item.path for item in batch]
        )
        await asyncio.to_thread(folder.unpack, base64.b64decode(exported.archive))
        transfer.sent(batch)
    folder.finish()
    return transfer.copied


async def _chosen(transfer: _Transfer, source: str, target: Path, ignore: bool) -> dict[str, Entry]:
    listed = await transfer.sandbox.entries(source, recursive=True)
    files = {entry.path for entry in listed if entry.type == "file"}
    ignores, open_folders, chosen = Ignores(), set(), {}
    from_root = not posixpath.normpath(posixpath.join(transfer.sandbox.info.workdir, source)).strip("/")

    async def enter(folder: str) -> None:
        open_folders.add(folder)
        if ignore and (rules := posixpath.join(folder, IGNORE_FILE)) in files:
            ignores.add(folder, await transfer.sandbox.read_bytes(posixpath.join(source, rules)))

    await enter("")
    tracked = await _tracked(transfer.sandbox, source, target) if ignore else set()
    for entry in listed:
        is_open = posixpath.dirname(entry.path) in open_folders
        is_scratch = from_root and entry.path == "tmp" and bool(entry.mode & stat.S_ISVTX)
        is_ignored = ignore and (
            not is_open or is_scratch or ignores.covers(entry.path, entry.type == "directory")
        )
        if is_ignored and entry.path not in tracked:
            transfer.copied.ignored += is_open
        elif entry.type == "other":
            transfer.copied.skipped.append(entry.path)
        else:
            chosen[entry.path] = entry
            if entry.type == "directory" and not is_ignored:
                await enter(entry.path)
    return chosen


async def _tracked(sandbox: Sandbox, source: str, target: Path) -> set[str]:
    """The files that a rule names, and that git tracks all the same on either side."""
    paths = set(map(path_to_wire, await asyncio.to_thread(tracked_though_ignored, target)))
    if "virtual" not in sandbox.info.capabilities:
        with suppress(CodeworkError):  # The caller may only be allowed to read.
            listed = await sandbox.exec(shlex.join(["git", *TRACKED_THOUGH_IGNORED]), cwd=source)
            paths.update(listed.stdout.split("\0")[:-1])
    return paths


async def _download_file(
    transfer: _Transfer, source: str, entry: Entry, folder: HostFolder, path: str
) -> None:
    with folder.writing(path, entry.mode, entry.mtime) as file:
        while file.tell() < entry.size:
            part = await transfer.client.fs_read(
                sandbox_id=transfer.sandbox.id,
                path=source,
                encoding="base64",
                offset=file.tell(),
                length=transfer.part_bytes,
            )
            if not part.content:
                break
            transfer.advance(0, await asyncio.to_thread(file.write, base64.b64decode(part.content)))
    transfer.advance(1, 0)
