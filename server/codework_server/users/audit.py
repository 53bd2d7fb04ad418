"""Who made which change. An entry holds ids and an outcome, and never another param."""

from __future__ import annotations

import asyncio
import logging
import time
from functools import cache

from msgspec import Struct

from codework_protocol.errors import StorageFailed
from codework_protocol.users import AuditEntry, AuditPage, ListAudit

from ..principal import Principal
from ..store.audit import AuditTable

BATCH_SECONDS = 0.5
_MOST_UNSAVED = 100_000
_LONGEST_ID = 128

log = logging.getLogger(__name__)


@cache
def _id_fields(shape: type) -> list[tuple[str, str]]:
    """An exec's id is left out, so that repeats of an exec are one entry."""
    if not issubclass(shape, Struct):
        return []
    names = zip(shape.__struct_fields__, shape.__struct_encode_fields__, strict=True)
    return [
        (name, wire) for name, wire in names if name == "user" or (name[-3:] == "_id" and name != "exec_id")
    ]


class Audit:
    def __init__(self, table: AuditTable, days: float) -> None:
        self._table, self._days = table, days
        self._unsaved: dict[tuple[object, ...], AuditEntry] = {}
        self._wanted = asyncio.Event()

    def record(self, principal: Principal, method: str, outcome: str, params: object, result: object) -> None:
        subjects: dict[str, str] = {}
        for message in (params, result):
            shape: type = type(message)
            for name, wire in _id_fields(shape):
                value = getattr(message, name)
                if (
                    type(value) is str
                    and subjects.setdefault(wire, value[:_LONGEST_ID]) != value[:_LONGEST_ID]
                ):
                    subjects[f"result.{wire}"] = value
        key = (principal, method, outcome, *subjects.values())
        if entry := self._unsaved.get(key):
            entry.count += 1
        elif len(self._unsaved) < _MOST_UNSAVED:
            self._unsaved[key] = AuditEntry(
                time=time.time(),
                user=principal.user,
                token_id=principal.token.token_id if principal.token else None,
                method=method,
                outcome=outcome,
                subjects=subjects,
            )
            self._wanted.set()

    async def keep_saving(self) -> None:
        while await self._wanted.wait():
            await asyncio.sleep(BATCH_SECONDS)
            await self.save()

    async def save(self) -> None:
        """On a full disk the entries wait in memory, and go with the next batch."""
        batch, self._unsaved = self._unsaved, {}
        self._wanted.clear()
        try:
            if batch:
                await asyncio.shield(self._table.append(batch.values()))
        except StorageFailed as error:
            log.warning("%d entries of the audit log are not saved yet: %s", len(batch), error)
            for key, later in self._unsaved.items():
                if batch.setdefault(key, later) is not later:
                    batch[key].count += later.count
            self._unsaved = batch

    async def expire(self) -> None:
        await self._table.forget(time.time() - self._days * 24 * 3600)

    async def page(self, params: ListAudit) -> AuditPage:
        await self.save()
        return await self._table.page(params)
