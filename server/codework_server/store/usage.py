"""The ledger: what each run used, by day and model. Its rows stay when their run is deleted."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import Any

import msgspec

from codework_protocol.events import Event, Usage
from codework_protocol.runs import RunInfo
from codework_protocol.usage import GetUsage, UsageGroup, UsageReport

from .database import Database, Statement

_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "unpriced_tokens")
_ADD = (
    f"INSERT INTO usage (run_id, day, model, repository, user, labels, cost_usd, {', '.join(_COUNTS)})"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
    " cost_usd = coalesce(cost_usd + excluded.cost_usd, cost_usd, excluded.cost_usd), "
    + ", ".join(f"{name} = {name} + excluded.{name}" for name in _COUNTS)
)
_SUMS = "count(DISTINCT run_id), sum(cost_usd), " + ", ".join(f"max(total({name}), 0)" for name in _COUNTS)
_WANTED = """
    (?1 IS NULL OR day >= ?1) AND (?2 IS NULL OR day <= ?2) AND (?3 IS NULL OR user = ?3)
    AND NOT EXISTS (SELECT key, value FROM json_each(?4) EXCEPT SELECT key, value FROM json_each(labels))
"""


def ledger_entries(info: RunInfo, repository: str | None, events: Iterable[Event]) -> Statement:
    """To store in one transaction with those events, so that each counts exactly once."""
    rows = [
        (
            *(info.run_id, _today(), event.model or "", repository, info.user, _json(info.labels)),
            *(event.usage.cost_usd, *(getattr(event.usage, name) for name in _COUNTS)),
        )
        for event in events
        if event.usage is not None
    ]
    return _ADD, rows


class UsageTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def report(self, params: GetUsage) -> UsageReport:
        values = (params.since, params.until, params.user, _json(params.labels))
        key, source = f"nullif({params.by}, '')", "usage"
        if params.by == "label":
            key, source = "label.key || '=' || label.value", "usage LEFT JOIN json_each(labels) AS label"
        *groups, total = await self._database.execute(
            f"SELECT {key} AS name, {_SUMS}, 0 AS last FROM {source} WHERE {_WANTED} GROUP BY 1"
            f" UNION ALL SELECT NULL, {_SUMS}, 1 FROM usage WHERE {_WANTED} ORDER BY last, name",
            *values,
        )
        whole = _group(*total[:-1])
        return UsageReport(groups=[_group(*row[:-1]) for row in groups], runs=whole.runs, total=whole.usage)

    async def cost_today(self, user: str) -> float:
        """Of the tokens that have a price, since midnight in UTC."""
        sql = "SELECT total(cost_usd) FROM usage WHERE day = ? AND user = ?"
        [(cost,)] = await self._database.execute(sql, _today(), user)
        return float(cost)


def _group(key: str | None, runs: int, cost: float | None, *counts: Any) -> UsageGroup:
    usage = Usage(cost_usd=cost, **dict(zip(_COUNTS, map(int, counts), strict=True)))
    return UsageGroup(key=key, runs=runs, usage=usage)


def _json(labels: dict[str, str]) -> str:
    return msgspec.json.encode(labels).decode()


def _today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime())
