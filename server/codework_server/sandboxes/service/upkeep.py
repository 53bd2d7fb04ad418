"""Looks after sandboxes between calls: adopts those of ended processes, and notices dead ones."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Iterator

from codework_protocol.errors import CodeworkError, DriverUnavailable
from codework_protocol.sandboxes import Prune, Pruned

from .entry import Entry
from .registry import Registry

log = logging.getLogger(__name__)


async def recover_orphans(registry: Registry) -> None:
    rows = await registry.holding.orphans()
    if ended := [row for row in rows if row.stored.record is None]:
        await registry.table.mark_ended(ended)
    recoverable = [row.id for row in rows if row.stored.record is not None]
    await asyncio.gather(*(_logged(each, registry.recover(each)) for each in recoverable))


async def check_durable(registry: Registry) -> None:
    durable = [each for each in registry.entries.values() if each.phase == "running" and each.sandbox.durable]
    await asyncio.gather(*(_logged(entry.id, _check(registry, entry)) for entry in durable))


async def _check(registry: Registry, entry: Entry) -> None:
    before = entry.sandbox.status().state
    await entry.sandbox.check()
    if entry.phase != "running":
        return
    if entry.sandbox.status().state != before:
        registry.changed(entry)
    if entry.uses and entry.params.idle_timeout_seconds:
        entry.last_used_at = time.time()
        await entry.save()


async def _logged(sandbox_id: str, step: Awaitable[None]) -> None:
    try:
        await step
    except CodeworkError as error:
        log.warning("the sandbox %s needs attention: %s", sandbox_id, error)
    except Exception:
        log.exception("the upkeep of the sandbox %s failed", sandbox_id)


class _LiveKeys:
    """Asks the registry each time, so that a sandbox created during the prune is spared too."""

    def __init__(self, registry: Registry, stored: set[str]) -> None:
        self._registry, self._stored = registry, stored

    def _now(self) -> set[str]:
        return self._stored | {entry.key for entry in [*self._registry.entries.values()]}

    def __contains__(self, key: object) -> bool:
        return key in self._now()

    def __iter__(self) -> Iterator[str]:
        return iter(self._now())

    def __len__(self) -> int:
        return len(self._now())


async def prune(registry: Registry, params: Prune) -> Pruned:
    total = Pruned()
    for name in registry.catalog.names():
        live = _LiveKeys(registry, {row.stored.key for row in await registry.table.of_others()})
        try:
            part = await registry.catalog.get(name).prune(params, live)
        except DriverUnavailable:
            continue
        total.reclaimed += [each for each in part.reclaimed if each not in total.reclaimed]
        total.notices += [each for each in part.notices if each not in total.notices]
    return total
