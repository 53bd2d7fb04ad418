"""Starts a coroutine at once, as Python 3.12's eager tasks do. Most calls then need no task at all."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Generator
from typing import Any


def start_eagerly(coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None] | None:
    """Runs it up to its first wait, with no current task. Returns the task that runs the rest, if any."""
    try:
        awaited = coroutine.send(None)
    except StopIteration:
        return None
    _mark_awaited(awaited, False)
    return asyncio.create_task(_Rest(coroutine, awaited))


def _mark_awaited(awaited: object, blocking: bool) -> None:
    """A future is marked from when it is awaited until a task takes it. Nobody else may see the mark."""
    if asyncio.isfuture(awaited):
        awaited._asyncio_future_blocking = blocking


class _Rest(Coroutine[Any, Any, None]):
    def __init__(self, coroutine: Coroutine[Any, Any, None], awaited: object) -> None:
        self._coroutine, self._awaited = coroutine, awaited

    def send(self, value: Any, /) -> Any:
        awaited, self._awaited = self._awaited, None
        if awaited is None or (asyncio.isfuture(awaited) and awaited.done()):
            return self._coroutine.send(value)
        _mark_awaited(awaited, True)
        return awaited

    def throw(self, error: Any, *_: Any) -> Any:
        awaited, self._awaited = self._awaited, None
        if asyncio.isfuture(awaited):
            awaited.cancel()
        return self._coroutine.throw(error)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, None]:
        raise TypeError("only a task runs it")
