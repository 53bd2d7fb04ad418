"""The watches of all sandboxes, and when each one ends."""

from __future__ import annotations

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from codework_protocol import searches as wire
from codework_protocol.errors import LimitExceeded, WatchNotFound
from codework_protocol.racing import first_of

from ...principal import current
from ...tasks import Tasks
from ..service.entry import Entry
from ..service.files import checked_path, explained
from ..service.registry import Registry

if TYPE_CHECKING:
    from .watch import Watch

Deliver = Callable[[wire.PathChanges], Awaitable[None]]

MOST_WATCHES = 16
"""Of one sandbox."""
UNREAD_SECONDS = 300


@dataclass(slots=True)
class _Running:
    watch: Watch
    task: asyncio.Task[None] | None = None
    asked: asyncio.Event = field(default_factory=asyncio.Event)


class Watches:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._running: dict[str, dict[str, _Running]] = {}
        """By the id of the sandbox, and then of the watch."""
        self._tasks = Tasks()
        registry.on_closing.append(self._end_all)

    async def start(self, params: wire.WatchFiles, deliver: Deliver | None) -> wire.Watching:
        from .survey import Survey  # Here, because its matchers are slow to load.
        from .watch import Watch

        checked_path(params.path)
        async with self._registry.use(params.sandbox_id) as entry:
            if len(self._running.get(entry.id, ())) >= MOST_WATCHES:
                raise LimitExceeded(f"A sandbox can have {MOST_WATCHES} watches. End one.", limit="watches")
            watch_id = f"wa-{secrets.token_hex(6)}"
            running = _Running(Watch(entry.id, watch_id, Survey(entry.sandbox, params)))
            self._running.setdefault(entry.id, {})[watch_id] = running
            try:
                with explained(params.path):
                    await running.watch.begin()
            except BaseException:
                self._forget(entry.id, watch_id)
                raise
            reading = (
                _keep_delivering(running.watch, deliver, entry) if deliver else _until_unread(running.asked)
            )
            running.task = self._tasks.start(first_of(running.watch.keep_looking(), reading))
            running.task.add_done_callback(lambda _: self._forget(entry.id, watch_id))
            if entry.phase == "closing":
                await self._end_all(entry)
        return wire.Watching(watch_id=watch_id)

    async def changes(self, params: wire.ReadChanges) -> wire.PathChanges:
        await self._registry.get(params.sandbox_id)
        running = self._running.get(params.sandbox_id, {}).get(params.watch_id)
        if running and running.task:
            running.asked.set()
            taking = asyncio.ensure_future(running.watch.take(params.timeout_ms / 1000))
            await first_of(taking, asyncio.wait([running.task]))
            if not taking.cancelled():
                return taking.result()
        raise WatchNotFound(
            f"There is no watch {params.watch_id!r}. One ends with its sandbox or the daemon, and when "
            f"unread for {UNREAD_SECONDS} s. Start another, and list the folder again."
        )

    async def end(self, sandbox_id: str, watch_id: str) -> None:
        running = self._running.get(sandbox_id, {}).get(watch_id)
        if running and running.task:
            running.task.cancel()
            await asyncio.wait([running.task])

    async def shut_down(self) -> None:
        await self._tasks.cancel()

    async def _end_all(self, entry: Entry) -> None:
        await asyncio.gather(*(self.end(entry.id, each) for each in [*self._running.get(entry.id, ())]))

    def _forget(self, sandbox_id: str, watch_id: str) -> None:
        del self._running[sandbox_id][watch_id]
        if not self._running[sandbox_id]:
            del self._running[sandbox_id]


async def _keep_delivering(watch: Watch, deliver: Deliver, entry: Entry) -> None:
    while True:
        changes = await watch.take(None)
        if current().access(entry.owned) is None:  # The share was taken back.
            return
        await deliver(changes)


async def _until_unread(asked: asyncio.Event) -> None:
    while True:
        asked.clear()
        try:
            await asyncio.wait_for(asked.wait(), UNREAD_SECONDS)
        except TimeoutError:
            return
