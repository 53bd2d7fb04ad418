"""A handle for the changes in a folder."""

from __future__ import annotations

from collections.abc import AsyncIterator

from codework_protocol import methods
from codework_protocol.errors import SandboxNotFound, WatchNotFound
from codework_protocol.searches import PathChanges, WatchFiles

from .errors import ConnectionFailed, ConnectionLost
from .generated_methods import Methods

_POLL_MS = 30_000


class Watch:
    """If the daemon or the connection goes, it watches anew and reports an overflow."""

    def __init__(self, client: Methods, params: WatchFiles, watch_id: str) -> None:
        self._client, self._params, self._id = client, params, watch_id
        self._is_closed = False

    async def next(self, timeout_ms: int = _POLL_MS) -> PathChanges:
        """The changes since the last call. If there are none yet, it waits that long for some."""
        sandbox_id = self._params.sandbox_id
        try:
            return await self._client.fs_changes(
                sandbox_id=sandbox_id, watch_id=self._id, timeout_ms=timeout_ms
            )
        except (WatchNotFound, ConnectionFailed, ConnectionLost):
            if self._is_closed:
                raise
        await self._client.fs_unwatch(sandbox_id=sandbox_id, watch_id=self._id)
        self._id = (await self._client.call(methods.FS_WATCH, self._params)).watch_id
        return PathChanges(sandbox_id=sandbox_id, watch_id=self._id, changes=[], overflow=True)

    async def changes(self) -> AsyncIterator[PathChanges]:
        """Until the watch or its sandbox is closed."""
        while not self._is_closed:
            try:
                found = await self.next()
            except (SandboxNotFound, WatchNotFound):
                return
            if found.changes or found.overflow:
                yield found

    async def close(self) -> None:
        self._is_closed = True
        await self._client.fs_unwatch(sandbox_id=self._params.sandbox_id, watch_id=self._id)

    async def __aenter__(self) -> Watch:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
