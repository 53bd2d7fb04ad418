"""The live sandboxes, by id: creating, using and closing them."""

from __future__ import annotations

import asyncio
import logging
import secrets
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

import msgspec

from codework_protocol.base import ADMIN
from codework_protocol.errors import (
    CodeworkError,
    LimitExceeded,
    Overloaded,
    SandboxBusy,
    SandboxExists,
    SandboxNotFound,
)
from codework_protocol.events import Event
from codework_protocol.sandboxes import Closed, CreateSandbox, SandboxInfo
from codework_shell.runtime.total import total

from ...config import Config
from ...machine import total_exceeded
from ...principal import Owned, Principal, acting_as, current
from ...store.events import DaemonEvents, RecentEvents
from ...store.holders import Holders
from ...store.sandboxes import SandboxRow, SandboxTable, StoredSandbox
from ...tasks import Tasks
from ..driver import VIRTUAL, Origin
from .admission import check_create, narrow_limits
from .catalog import Catalog
from .entry import Entry
from .holding import Holding
from .idle import IdleExpiry, Use

DRAIN_SECONDS = 5
"""How long a close waits for the calls that it has cancelled."""
ADOPTION_GRACE_SECONDS = 2
"""An adopted sandbox is not idle before its runs have had time to take it up again."""
CLOSED_KEPT = 1000
CLOSED_EVENT_BYTES = 64 * 1024

_SANDBOX_BYTES = 16 * 1024
"""About what an empty virtual sandbox takes."""

log = logging.getLogger(__name__)


class Registry:
    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        table: SandboxTable,
        holders: Holders,
        embedded: bool,
        principal_of: Callable[[str], Principal],
    ) -> None:
        self.catalog = catalog
        self.table = table
        self.principal_of = principal_of
        """By user, for work that is taken over from a process that has ended."""
        self.holding = Holding(config, catalog, self.table, holders)
        self.entries: dict[str, Entry] = {}
        self.events = DaemonEvents(config.retention.event_bytes)
        self.on_creating: list[Callable[[CreateSandbox], CreateSandbox]] = []
        """Each may refuse or narrow any create: a call's, a fork's or a run's."""
        self.on_building: list[
            Callable[[CreateSandbox, Callable[[str], None]], Awaitable[CreateSandbox]]
        ] = []
        """Each may complete the params of a create that was admitted, and give notices."""
        self.on_used: list[Callable[[Entry], None]] = []
        """Called when a sandbox comes, before and after each use, and when it has gone."""
        self.on_closing: list[Callable[[Entry], Awaitable[None]]] = []
        """Awaited in order before a sandbox closes, while its runs and terminals can still use it."""
        self.on_closed: list[Callable[[Entry], Awaitable[None]]] = []
        self._config, self.embedded = config, embedded
        self._closed: OrderedDict[str, tuple[RecentEvents, Closed, Owned]] = OrderedDict()
        self._recovering: dict[str, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self.idle = IdleExpiry(self.close, self.changed, self._tasks, config.server.sweep_seconds)
        self._stopping = False

    # Creating

    async def create(
        self,
        params: CreateSandbox,
        origin: Origin | None = None,
        fill: Callable[[Entry], Awaitable[None]] | None = None,
    ) -> Entry:
        """`fill` finishes the new sandbox before anybody else can use it."""
        entry = self._admit(params)
        try:
            if not await self.holding.claim(entry):
                raise _exists(entry.id)
            try:
                await self._build(entry, origin, fill)
            except BaseException:
                await asyncio.shield(self._tasks.start(self._undo(entry)))
                raise
        except BaseException:
            del self.entries[entry.id]
            self._retire(entry, Closed())
            raise
        finally:
            entry.created.set_result(None)
        self._note(entry)
        self._announce(entry, Event(type="sandbox.created"))
        self.idle.watch(entry)
        return entry

    def _admit(self, params: CreateSandbox) -> Entry:
        if self._stopping:
            raise Overloaded("The daemon is shutting down. Retry when it is back.")
        driver = self.catalog.allowed(params.driver)
        for hook in self.on_creating:
            params = hook(params)
        check_create(params, driver.capabilities)
        limits = narrow_limits(self._config.limits, params.limits)
        key = secrets.token_hex(8)
        sandbox_id = params.sandbox_id or f"sb-{key[:12]}"
        if sandbox_id in self.entries or sandbox_id in self._recovering:
            raise _exists(sandbox_id)
        if len(self.entries) >= limits.sandboxes:
            raise LimitExceeded(
                f"The daemon holds its limit of {limits.sandboxes} sandboxes. "
                "Close one and retry, or raise `limits.sandboxes` in config.toml.",
                limit="sandboxes",
            )
        if VIRTUAL in driver.capabilities and not total.can_store_now(_SANDBOX_BYTES):
            raise total_exceeded()
        if params.idle_timeout_seconds is None and (idle := self._config.server.idle_timeout_seconds):
            params = msgspec.structs.replace(params, idle_timeout_seconds=idle)
        events = RecentEvents(self._config.retention.event_bytes)
        entry = self.entries[sandbox_id] = Entry(sandbox_id, key, params, driver, limits, events, self.table)
        self._note(entry)
        return entry

    async def _build(
        self, entry: Entry, origin: Origin | None, fill: Callable[[Entry], Awaitable[None]] | None
    ) -> None:
        for hook in self.on_building:
            entry.params = await hook(entry.params, entry.tell)
        entry.made = await entry.driver.create(entry.spec(origin))
        self._note(entry)
        if fill is not None:
            await fill(entry)
        entry.phase, entry.last_used_at = "running", time.time()
        await entry.save()

    async def _undo(self, entry: Entry) -> None:
        try:
            if entry.made is not None:
                await entry.sandbox.undo()
            await self.table.delete(entry.id)
        except CodeworkError as error:
            log.warning("the create of %s is left for the next sweep to undo: %s", entry.id, error)
            await self.table.release(entry.id)

    # Finding

    async def get(self, sandbox_id: str) -> Entry:
        """A sandbox that is ready for use. One whose process has ended is adopted first."""
        entry = await self._after_create(sandbox_id)
        if entry is None:
            raise self._not_found(sandbox_id, await self.table.get(sandbox_id))
        if entry.phase == "closing":
            raise SandboxNotFound(f"The sandbox {sandbox_id!r} is closing.")
        return entry

    def use(self, sandbox_id: str) -> Use:
        return Use(self._when_free(sandbox_id), self._note)

    def _note(self, entry: Entry) -> None:
        for hook in self.on_used:
            hook(entry)

    async def _when_free(self, sandbox_id: str) -> Entry:
        while reserved := (entry := await self.get(sandbox_id)).reserved:
            await reserved.wait()
        return entry

    async def describe(self, sandbox_id: str) -> SandboxInfo:
        return (self.entries.get(sandbox_id) or await self.get(sandbox_id)).info()

    async def owner(self, sandbox_id: str) -> Owned | None:
        """Also of one that waits to be adopted, or that was closed a while ago."""
        row = None if sandbox_id in self.entries else await self.table.get(sandbox_id)
        if entry := self.entries.get(sandbox_id):
            return entry.owned
        if row is not None:
            return row.stored.owned
        return self._closed[sandbox_id][2] if sandbox_id in self._closed else None

    async def matching(self, labels: Mapping[str, str]) -> list[SandboxInfo]:
        """The caller's, with those that wait to be adopted, and without those that other processes hold."""
        sees, orphans = (
            current().access,
            [row for row in await self.holding.orphans() if row.state != "creating"],
        )
        waiting = [row for row in orphans if row.stored.record is not None and sees(row.stored.owned)]
        wanted = [row for row in waiting if labels.items() <= row.stored.info.labels.items()]
        found = {info.sandbox_id: info for info in await asyncio.gather(*map(self.holding.describe, wanted))}
        for entry in self.entries.values():
            if labels.items() <= entry.params.labels.items() and sees(entry.owned):
                found[entry.id] = entry.info()
        return list(found.values())

    async def feed(self, sandbox_id: str, wait: float) -> RecentEvents:
        """A sandbox's events, from the start of its create until a while after its close."""
        deadline = time.monotonic() + wait
        while sandbox_id not in self.entries:
            if sandbox_id in self._closed:
                return self._closed[sandbox_id][0]
            if time.monotonic() >= deadline or await self.table.get(sandbox_id):
                return (await self.get(sandbox_id)).events
            await asyncio.sleep(0.02)
        return self.entries[sandbox_id].events

    async def _after_create(self, sandbox_id: str) -> Entry | None:
        if sandbox_id not in self.entries:
            await self.recover(sandbox_id)
        while (entry := self.entries.get(sandbox_id)) and not entry.created.done():
            await asyncio.shield(entry.created)
        return entry

    def _not_found(self, sandbox_id: str, row: SandboxRow | None) -> SandboxNotFound:
        if row is not None and row.stored.closed is not None:
            places = filter(None, [row.stored.closed.preserved_worktree_path, *row.stored.closed.saved_refs])
            return SandboxNotFound(
                f"The sandbox {sandbox_id!r} was closed, and its work was kept at {', '.join(places)}."
            )
        if row is not None:
            return SandboxNotFound(
                f"The {row.stored.info.driver} sandbox {sandbox_id!r} ended with its process, and its files "
                "with it. For files that outlive the daemon, use the sqldb driver with `options.persist`.",
                ended=True,
            )
        if self.embedded:
            return SandboxNotFound(
                f"There is no sandbox {sandbox_id!r}. No daemon is running, so each sandbox ends with the "
                "command that made it; start `codework serve` to share them."
            )
        return SandboxNotFound(f"There is no sandbox {sandbox_id!r}. `sandbox.list` shows the live ones.")

    # Adopting

    async def recover(self, sandbox_id: str) -> None:
        """Takes over from a process that has ended: adopts its sandbox, or finishes undoing it."""
        if sandbox_id not in self._recovering:
            task = self._recovering[sandbox_id] = self._tasks.start(self._recover(sandbox_id), awaited=True)
            task.add_done_callback(lambda _: self._recovering.pop(sandbox_id))
        await asyncio.shield(self._recovering[sandbox_id])

    async def _recover(self, sandbox_id: str) -> None:
        async with self.holding.taken_over(sandbox_id) as entry:
            if entry is not None:
                await (self._adopt(entry) if entry.phase == "running" else self._discard(entry))

    async def _adopt(self, entry: Entry) -> None:
        with acting_as(self.principal_of(entry.user)):
            entry.made = await entry.driver.adopt(entry.spec(), entry.record or {})
        await entry.save()
        self.entries[entry.id] = entry
        self._note(entry)
        self.changed(entry)
        self.idle.watch(entry, ADOPTION_GRACE_SECONDS)

    async def _discard(self, entry: Entry) -> None:
        spec = replace(entry.spec(), half_made=entry.phase == "creating")
        closed = await entry.driver.discard(spec, entry.record or {})
        await self._forget(entry, closed, f"its interrupted {entry.phase} was cleaned up")

    # Closing

    async def close(self, sandbox_id: str, why: str | None = None, discard: bool = False) -> Closed:
        """The close goes on if its caller is cancelled. A repeat gets the same answer."""
        try:
            entry = await self._after_create(sandbox_id)
        except SandboxBusy:
            raise
        except CodeworkError:
            # A sandbox that cannot be adopted may still be discarded. If not, the discard raises why.
            async with self.holding.taken_over(sandbox_id) as orphan:
                if orphan is not None:
                    await self._discard(orphan)
            entry = None
        if entry is None:
            if discard:
                return await self._drop_kept(sandbox_id)
            if sandbox_id in self._closed:
                return self._closed[sandbox_id][1]
            row = await self.table.get(sandbox_id)
            return (row and row.stored.closed) or Closed()
        if entry.closing is None:
            entry.phase = "closing"
            entry.closing = self._tasks.start(self._close(entry, why, discard), awaited=True)
        return await asyncio.shield(entry.closing)

    async def _drop_kept(self, sandbox_id: str) -> Closed:
        row = await self.table.get(sandbox_id)
        if row is None or row.stored.closed is None:
            return Closed()
        closed = await self.catalog.get(row.stored.info.driver).drop_kept(row.stored.key, row.stored.closed)
        if closed == Closed():
            self._closed.pop(sandbox_id, None)
            await self.table.delete(sandbox_id)
        return closed

    async def _close(self, entry: Entry, why: str | None, discard: bool) -> Closed:
        try:
            await entry.save()
            for hook in self.on_closing:
                await hook(entry)
            await _drain(entry)
            closed = await (entry.sandbox.abandon() if discard else entry.sandbox.close())
        except BaseException:
            entry.phase, entry.closing = "running", None
            await entry.save()
            raise
        await self._forget(entry, closed, why)
        return closed

    async def _forget(self, entry: Entry, closed: Closed, why: str | None) -> None:
        try:
            if closed.preserved_worktree_path or closed.saved_refs:
                entry.last_used_at = time.time()
                await self.table.update("ended", StoredSandbox(entry.key, entry.info(), closed=closed))
            else:
                await self.table.delete(entry.id)
            for hook in self.on_closed:
                await hook(entry)
        except CodeworkError as error:
            log.warning("the record of the closed sandbox %s remains: %s", entry.id, error)
            await self.table.release(entry.id)
        if closed.preserved_worktree_path:
            log.info("uncommitted work of %s is kept at %s", entry.id, closed.preserved_worktree_path)
        self.entries.pop(entry.id, None)
        self._announce(entry, Event(type="sandbox.closed", text=why))
        self._retire(entry, closed)

    def _retire(self, entry: Entry, closed: Closed) -> None:
        self.idle.forget(entry)
        entry.events.end()
        self._note(entry)
        entry.events.shrink(CLOSED_EVENT_BYTES)
        self._closed.pop(entry.id, None)
        self._closed[entry.id] = (entry.events, closed, entry.owned)
        if len(self._closed) > CLOSED_KEPT:
            self._closed.popitem(last=False)

    def forget_user(self, user: str) -> None:
        """Drops the events that are kept of a deleted user's sandboxes."""
        self.events.forget(user)
        for sandbox_id, (_, _, owned) in list(self._closed.items()):
            if user == owned.user or user in owned.shares:
                del self._closed[sandbox_id]

    async def shut_down(self) -> None:
        """Leaves durable sandboxes to the next process. An embedded daemon first closes its own."""
        self._stopping = True
        await self._tasks.finish()
        for failure in await asyncio.gather(
            *map(self._shut_down_one, [*self.entries]), return_exceptions=True
        ):
            if failure is not None:
                log.error("a sandbox could not be shut down: %s", failure)
        self.events.end()

    async def _shut_down_one(self, sandbox_id: str) -> None:
        entry = await self.get(sandbox_id)
        sandbox = entry.sandbox
        if self.embedded and not (entry.adopted or sandbox.persistent):
            await self.close(entry.id, "its process ended")
            return
        self.idle.forget(entry)
        await _drain(entry)
        await (sandbox.release() if sandbox.durable else sandbox.close())
        await entry.save()

    # Events

    def changed(self, entry: Entry, also_to: str = ADMIN) -> None:
        info = entry.info()
        self._announce(entry, Event(type="sandbox.changed", status=info.state, text=info.reason), also_to)

    def _announce(self, entry: Entry, event: Event, also_to: str = ADMIN) -> None:
        entry.emit(event)
        self.events.add(event, entry.user, also_to, *entry.shares)


async def _drain(entry: Entry) -> None:
    for cancel in entry.execs.values():
        if not cancel.done():
            cancel.set_result(None)
    deadline = time.monotonic() + DRAIN_SECONDS
    while entry.uses and time.monotonic() < deadline:
        await asyncio.sleep(0.005)


def _exists(sandbox_id: str) -> SandboxExists:
    return SandboxExists(f"A sandbox with the id {sandbox_id!r} exists. Attach to it, or choose another id.")
