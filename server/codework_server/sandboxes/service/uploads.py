"""A file that comes in parts. They gather beside it, and take its place only when all have come."""

from __future__ import annotations

import asyncio
import errno
import hashlib
import os
import posixpath
import secrets
from contextlib import suppress

from codework_protocol.errors import CodeworkError, InvalidParams, LimitExceeded
from codework_protocol.files import WriteFile, Written

from ...slices import in_slices
from ...tasks import Tasks
from ..interface import FileAccess
from .entry import Entry
from .versions import Turns

PAUSE_SECONDS = 120
MOST_UPLOADS = 64
"""Of one sandbox at a time."""
_MOST_LINKS = 40


class _Upload:
    def __init__(self, files: FileAccess, path: str) -> None:
        self._files, self.path = files, path
        self._target, self._staged = path, ""
        self._mode: int | None = None
        self.size, self.digest = 0, hashlib.sha256()
        self.expiry: asyncio.TimerHandle | None = None
        """None while a part is being written."""

    async def begin(self, mode: int | None) -> None:
        for _ in range(_MOST_LINKS):
            try:
                found = await self._files.stat(self._target, False)
            except FileNotFoundError:
                break
            if found.target is None:
                # An empty append fails just as a write would: on a folder, or without permission.
                await self._files.write(self._target, b"", None, True)
                if found.type != "file":
                    raise OSError(errno.EINVAL, "Is not a regular file")
                mode = found.mode if mode is None else mode
                break
            self._target = posixpath.join(posixpath.dirname(self._target), found.target)
        else:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        self._mode = mode
        self._staged = posixpath.join(
            posixpath.dirname(self._target), f".codework-upload-{secrets.token_hex(6)}"
        )
        await self._files.write(self._staged, b"", None if mode is None else 0o600)

    async def add(self, data: bytes) -> None:
        await self._files.write(self._staged, data, None, True)
        await in_slices(self.digest.update, data)
        self.size += len(data)

    async def finish(self) -> None:
        if (await self._files.stat(self._staged, False)).size != self.size:
            raise OSError(errno.EIO, "Something in the sandbox removed or changed the parts so far")
        if self._mode is not None:
            await self._files.write(self._staged, b"", self._mode, True)
        await self._files.move(self._staged, self._target, True)

    async def discard(self) -> None:
        if self._staged:
            with suppress(OSError, CodeworkError):
                await self._files.remove(self._staged, False)


class Uploads:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._open: dict[tuple[Entry, str], _Upload] = {}
        self._tasks = Tasks()

    async def write(self, entry: Entry, path: str, data: bytes, params: WriteFile) -> Written:
        """A part that fails, or is cancelled, ends the upload."""
        part = params.part
        assert part is not None
        if params.append:
            raise InvalidParams("`part` cannot go with `append`.")
        key = entry, part.upload_id
        is_new = key not in self._open and part.offset == 0
        upload = self._admit(key, path) if is_new else self._resume(key, path, part.offset)
        try:
            if is_new:
                await upload.begin(params.mode)
            await upload.add(data)
            if part.last:
                async with self._turns.at(entry, path, params.if_version):
                    await upload.finish()
        except BaseException:
            await asyncio.shield(self._drop(key, upload))
            raise
        if part.last:
            self._open.pop(key, None)
            return Written(size=upload.size, version=upload.digest.hexdigest())
        upload.expiry = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._drop, key, upload)
        return Written(size=upload.size)

    async def abandon(self, sandbox_id: str, upload_id: str | None = None) -> None:
        """That upload, or all of the sandbox's."""
        keys = [key for key in self._open if key[0].id == sandbox_id and upload_id in (None, key[1])]
        await asyncio.gather(*(self._drop(key, self._open[key]) for key in keys))

    async def shut_down(self) -> None:
        await asyncio.gather(*map(self.abandon, {entry.id for entry, _ in self._open}))
        await self._tasks.finish()

    def _admit(self, key: tuple[Entry, str], path: str) -> _Upload:
        if sum(entry is key[0] for entry, _ in self._open) >= MOST_UPLOADS:
            raise LimitExceeded(f"The sandbox has {MOST_UPLOADS} uploads under way.", limit="uploads")
        upload = self._open[key] = _Upload(key[0].sandbox.files, path)
        return upload

    def _resume(self, key: tuple[Entry, str], path: str, offset: int) -> _Upload:
        upload = self._open.get(key)
        if upload is None or upload.expiry is None or (upload.path, upload.size) != (path, offset):
            raise InvalidParams(
                f"No upload {key[1]!r} to that path waits at the offset {offset}. Parts must come in order, "
                f"at most {PAUSE_SECONDS} s apart. The file is unchanged: start again."
            )
        upload.expiry.cancel()
        upload.expiry = None
        return upload

    def _drop(self, key: tuple[Entry, str], upload: _Upload) -> asyncio.Task[None]:
        if self._open.get(key) is upload:
            del self._open[key]
        if upload.expiry is not None:
            upload.expiry.cancel()
        return self._tasks.start(upload.discard())
