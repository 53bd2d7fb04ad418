"""Files on their way to or from a caller, a piece for each call. Each user has a folder of them."""

from __future__ import annotations

import asyncio
import base64
import os
import secrets
import shutil
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from codework_protocol.errors import FileNotFound, InvalidParams, LimitExceeded, StorageFailed
from codework_protocol.mirrors import ReadTransfer, TransferPiece, WriteTransfer
from codework_protocol.server import MIB, ServerLimits

from ..git.disk import remove_trees
from ..git.repository import safe_name
from ..principal import current, not_granted

PIECE_BYTES = 2 * MIB
KEPT_SECONDS = 3600
"""Since the last use."""
MOST_BUNDLES = 64
_BUNDLE = "bundle"


@contextmanager
def storing(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageFailed(f"{what} could not be stored on the daemon's host: {error}") from None


class Transfers:
    def __init__(self, home: Path, limits: ServerLimits) -> None:
        self._top, self._limits = home.resolve() / "transfers", limits
        self.on_growing: list[Callable[[int], Awaitable[None]]] = []
        """Each may refuse the caller so many more bytes."""

    def folder(self, user: str) -> Path:
        return self._top / safe_name(user)

    def place(self, name: str) -> Path:
        """A path in the caller's folder. What is left there is deleted in time."""
        folder = self.folder(current().user)
        self._top.mkdir(0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        return folder / name

    async def admit(self, more_bytes: int) -> None:
        """For anything that a caller adds to a mirror."""
        if not current().admin and set(current().account.policy.drivers or ()) <= {"memory", "sqldb"}:
            raise not_granted("A driver that works on a repository", "drivers")
        disk = shutil.disk_usage(self._top.parent)
        if disk.free - more_bytes < min(self._limits.free_disk_bytes, disk.total // 10):
            raise LimitExceeded("The daemon's disk is too full to take a repository.", limit="freeDiskBytes")
        for hook in self.on_growing:
            await hook(more_bytes)

    def new_bundle(self) -> Path:
        """No quota keeps a user from their own work, so only the number of unread bundles is limited."""
        if len(list(self.folder(current().user).glob(f"{_BUNDLE}*"))) >= MOST_BUNDLES:
            raise LimitExceeded(f"You have {MOST_BUNDLES} bundles that wait to be read.", limit="bundles")
        return self.place(_BUNDLE + secrets.token_hex(16))

    async def write(self, params: WriteTransfer) -> None:
        try:
            data = await asyncio.to_thread(base64.b64decode, params.content, validate=True)
        except ValueError:
            raise InvalidParams("`content` is not base64.") from None
        try:
            if params.offset + len(data) > (most := self._limits.workspace_bytes):
                raise LimitExceeded(f"A transfer can have at most {most} bytes.", limit="workspaceBytes")
            await self.admit(len(data))
            with storing("The transfer"):
                await asyncio.to_thread(_write_at, self.place(params.transfer_id), params.offset, data)
        except (LimitExceeded, StorageFailed):  # Its first pieces would hold the last of the room.
            await remove_trees(self.folder(current().user) / params.transfer_id)
            raise

    async def read(self, params: ReadTransfer) -> TransferPiece:
        def read() -> TransferPiece:
            with self._open(params.transfer_id) as file:
                data = os.pread(file.fileno(), PIECE_BYTES, params.offset)
                size = os.fstat(file.fileno()).st_size
                os.utime(file.name, follow_symlinks=False)
                if params.offset >= size and params.transfer_id.startswith(_BUNDLE):
                    os.unlink(file.name)
                return TransferPiece(content=base64.b64encode(data).decode(), size=size)

        return await asyncio.to_thread(read)

    def _open(self, transfer_id: str) -> IO[bytes]:
        try:
            return (self.folder(current().user) / transfer_id).open("rb", buffering=0)
        except FileNotFoundError:
            raise FileNotFound(f"There is no transfer {transfer_id!r}. One is kept for an hour.") from None

    @contextmanager
    def taking(self, transfer_id: str) -> Iterator[IO[bytes]]:
        """Unbuffered. The transfer is gone afterwards."""
        with self._open(transfer_id) as file:
            try:
                yield file
            finally:
                Path(file.name).unlink(missing_ok=True)

    def offer(self, transfer_id: str, source: Path) -> None:
        """Lets the caller read a file that stays where it is."""
        link = self.place(transfer_id)
        link.unlink(missing_ok=True)
        link.symlink_to(source)

    async def sweep(self) -> None:
        await remove_unused(self._top, "*/*", KEPT_SECONDS)


async def remove_unused(folder: Path, pattern: str, seconds: float) -> None:
    before = time.time() - seconds
    for path in list(folder.glob(pattern)):
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime < before:
                await remove_trees(path)


def _write_at(path: Path, offset: int, data: bytes) -> None:
    if path.is_symlink():  # It was offered, and its file is not the caller's to change.
        path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600), "wb") as file:
        if offset > (size := file.seek(0, os.SEEK_END)):
            raise InvalidParams(f"The transfer has {size} bytes, so no piece can begin at {offset}.")
        file.seek(offset)
        file.write(data)
