"""Puts the daemon together on a home, and takes it apart again. It knows nothing of transports."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from codework_protocol.errors import CodeworkError

from ..config import Config
from ..rpc.dispatch import Dispatcher
from ..rpc.handlers import HANDLERS
from ..rpc.services import Services
from ..runs.facilities import Facilities
from ..runs.service import Agents
from ..sandboxes.service import upkeep
from ..sandboxes.service.catalog import Catalog
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.files import Files
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..sandboxes.service.snapshots import SnapshotService
from ..store.database import Database
from ..store.events import RunEvents
from ..store.holders import Holders
from ..store.schema import MIGRATIONS
from ..store.sessions import SessionTable
from ..tasks import Tasks
from .garbage import keep_collecting

RECOVERY_SECONDS = 20
"""How long the start waits for recovery. An engine that hangs must not keep the daemon down."""
_DAY = 24 * 3600

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Daemon:
    services: Services
    dispatcher: Dispatcher

    async def drain(self) -> None:
        """Refuses new calls, and gives the commands that are running time to end."""
        self.dispatcher.accepting = False
        deadline = time.monotonic() + self.services.config.server.shutdown_seconds
        entries = self.services.registry.entries
        while time.monotonic() < deadline and any(
            each.execs or each.phase != "running" for each in entries.values()
        ):
            await asyncio.sleep(0.02)


@asynccontextmanager
async def open_daemon(home: Path, config: Config, *, embedded: bool) -> AsyncIterator[Daemon]:
    """An embedded daemon adopts a sandbox only when it is asked for, and does no upkeep for others."""
    async with AsyncExitStack() as stack:
        holders = Holders(home)
        stack.callback(holders.close)
        database = await Database.open(home / "state.db", MIGRATIONS)
        stack.push_async_callback(database.close)
        catalog = Catalog(home, config)
        stack.push_async_callback(catalog.shut_down)
        registry = Registry(config, catalog, database, holders, embedded)
        stack.push_async_callback(registry.shut_down)
        sessions = Sessions(registry, SessionTable(database))
        execs, run_events = Execs(registry, sessions), RunEvents(database)
        snapshots = SnapshotService(registry, sessions, config.retention)
        facilities = Facilities(
            home=home,
            config=config,
            embedded=embedded,
            database=database,
            holders=holders,
            events=run_events,
            registry=registry,
            sessions=sessions,
            execs=execs,
            snapshots=snapshots,
        )
        agents = Agents(facilities)
        stack.push_async_callback(agents.shut_down)
        services = Services(
            home=home,
            config=config,
            embedded=embedded,
            registry=registry,
            sessions=sessions,
            execs=execs,
            files=Files(registry),
            snapshots=snapshots,
            run_events=run_events,
            agents=agents,
        )
        dispatcher = Dispatcher(config.limits)
        for method, handler in HANDLERS.values():
            dispatcher.add(method, handler)
        tasks = Tasks()
        stack.push_async_callback(tasks.cancel)
        if not embedded:
            await asyncio.wait([tasks.start(_recover(services))], timeout=RECOVERY_SECONDS)
        tasks.start(_keep_sweeping(services))
        tasks.start(keep_collecting(lambda: not any(entry.execs for entry in registry.entries.values())))
        yield Daemon(services, dispatcher)


async def _recover(services: Services) -> None:
    """Takes over what processes that have ended left behind."""
    try:
        await upkeep.recover_orphans(services.registry)
        await services.agents.recover()
    except CodeworkError as error:
        log.warning("the recovery failed, and will be tried again: %s", error)


async def _expire(services: Services) -> None:
    before = time.time() - services.config.retention.run_days * _DAY
    await services.registry.table.forget_ended(before)
    await services.sessions.expire(before)
    await services.agents.expire(before)


async def _keep_sweeping(services: Services) -> None:
    while True:
        await asyncio.sleep(services.config.server.sweep_seconds)
        try:
            if not services.embedded:
                await _recover(services)
            await upkeep.check_durable(services.registry)
            await _expire(services)
        except (CodeworkError, OSError) as error:
            log.warning("the sweep failed, and will be tried again: %s", error)
