"""Runs the async client on a thread of its own, for callers that block."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterator
from typing import Any, Self, TypeVar

from .errors import ConnectionFailed

T = TypeVar("T")

_CLOSED = "The connection to the daemon is closed."


class Portal:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="codework-client", daemon=True)
        self._thread.start()

    def run(self, awaitable: Awaitable[T]) -> T:
        """An interrupt of the caller cancels it."""
        if refusal := self._refusal():
            if isinstance(awaitable, Coroutine):
                awaitable.close()
            raise refusal

        async def wait() -> T:
            return await awaitable

        future = asyncio.run_coroutine_threadsafe(wait(), self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    async def wait(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Like `run`, for a caller on another event loop."""
        if self.closed:
            coroutine.close()
            raise ConnectionFailed(_CLOSED)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, self._loop))

    def _refusal(self) -> Exception | None:
        if self.closed:
            return ConnectionFailed(_CLOSED)
        if threading.current_thread() is self._thread:
            return RuntimeError(
                "A callback cannot call its own blocking client, which is waiting for it. "
                "Loop over `events()` instead."
            )
        return None

    def iterate(self, iterator: AsyncIterator[T]) -> Iterator[T]:
        while True:
            try:
                yield self.run(anext(iterator))
            except StopAsyncIteration:
                return

    @property
    def closed(self) -> bool:
        return self._loop.is_closed()

    def close(self) -> None:
        self.run(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class Twin:
    """The blocking form of an async handle. Callbacks run on the portal's thread."""

    def __init__(self, handle: Any, portal: Portal) -> None:
        self._async = handle
        self._portal = portal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._portal.run(self._async.__aexit__(*failure))
