"""The threads for native calls. A sandbox has a share of them, and none delays the process's exit."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from threading import Semaphore, Thread
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from .scheduler import Share

T = TypeVar("T")

MOST_THREADS = 1024
"""Enough that no few sandboxes can take them all."""
THREADS_PER_SANDBOX = 2
THREADS_PER_PARTY = 8
"""Of a party that has a name. Threads compete for the cores, where no rota reaches."""
_IDLE_SECONDS = 30


class _Pool:
    """`ThreadPoolExecutor` would not do: at exit it waits for calls whose answer nobody wants."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._idle = Semaphore(0)
        self._unstarted = Semaphore(MOST_THREADS)

    def submit(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            Thread(target=self._serve, name="codework-shell", daemon=True).start()
        self._calls.put((function, future))
        return future

    def _serve(self) -> None:
        while True:
            try:
                self._run(*self._calls.get(timeout=_IDLE_SECONDS))
            except Empty:
                if self._idle.acquire(blocking=False):  # Otherwise a call is on its way.
                    self._unstarted.release()
                    return

    def _run(self, function: Callable[[], T], future: Future[T]) -> None:
        if not future.set_running_or_notify_cancel():
            self._idle.release()
            return
        try:
            result = function()
        except BaseException as error:
            self._idle.release()
            future.set_exception(error)
        else:
            self._idle.release()
            future.set_result(result)


submit = _Pool().submit
_party_turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()


async def submit_in_turn(share: Share, function: Callable[[], T]) -> Future[T]:
    """Starts a call once the sandbox has a thread to spare. A call that was given up keeps its turn."""
    turns = share.turns = share.turns or asyncio.Semaphore(THREADS_PER_SANDBOX)
    loop = asyncio.get_running_loop()
    with ExitStack() as waiting:
        await turns.acquire()
        waiting.callback(turns.release)
        if share.party:
            shared = _party_turns.setdefault(share.party, asyncio.Semaphore(THREADS_PER_PARTY))
            await shared.acquire()
            waiting.callback(shared.release)
        running, held = submit(function), waiting.pop_all()

    def pass_turn(_: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(held.close)

    running.add_done_callback(pass_turn)
    return running
