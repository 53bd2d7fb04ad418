"""Deletes the runs that the retention settings no longer keep."""

import asyncio

from ..store.runs import RunTable
from .artifacts import Artifacts


async def expire_runs(table: RunTable, artifacts: Artifacts, before: float, most_bytes: int) -> None:
    for info in await table.expired(before, most_bytes):
        await asyncio.to_thread(artifacts.delete, info)
        await table.delete(info.run_id)
