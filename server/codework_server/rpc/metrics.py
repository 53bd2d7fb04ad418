"""The Prometheus page."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from codework_shell.runtime.total import total

from ..in_flight import Budget
from ..runs.budget import Accounts
from ..runs.supervisor import Supervisor
from ..sandboxes.service.registry import Registry
from ..sandboxes.virtual.workers.pool import Pool
from .counters import BUCKETS, Counters


class Metrics(Collector):
    def __init__(self, counters: Counters, budget: Budget, sandboxes: Registry, runs: Supervisor) -> None:
        self._counters, self._sandboxes, self._runs = counters, sandboxes, runs
        self._budget = budget
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        counters = self._counters
        calls = CounterMetricFamily("codework_calls", "Calls answered.", labels=["method", "outcome"])
        for labels, count in counters.calls.items():
            calls.add_metric(labels, count)
        yield calls
        seconds = HistogramMetricFamily("codework_call_seconds", "How long calls took.", labels=["method"])
        bounds = [*map(str, BUCKETS), "+Inf"]
        for method, counts in counters.buckets.items():
            seconds.add_metric(
                [method], [*zip(bounds, accumulate(counts), strict=True)], counters.seconds[method]
            )
        yield seconds
        sandboxes = GaugeMetricFamily("codework_sandboxes", "Live sandboxes.", labels=["driver"])
        registry = self._sandboxes
        live = Counter(entry.params.driver for entry in registry.entries.values())
        for driver in registry.catalog.names():
            sandboxes.add_metric([driver], live[driver])
        yield sandboxes
        yield from _of_workers(registry.catalog.pool)
        yield GaugeMetricFamily("codework_runs", "Runs going on.", len(self._runs.live))
        yield from _of_models(self._runs.accounts)
        yield GaugeMetricFamily("codework_calls_in_flight", "Calls being served.", counters.in_flight)
        yield GaugeMetricFamily("codework_bytes_in_flight", "Held of `inFlightBytes`.", self._budget.used)
        yield GaugeMetricFamily("codework_memory_bytes", "Held of `totalMemoryBytes`.", total.used())
        yield GaugeMetricFamily("codework_memory_limit_bytes", "`totalMemoryBytes`.", total.limit)
        yield GaugeMetricFamily("codework_connections", "Open WebSocket connections.", counters.connections)
        yield GaugeMetricFamily("codework_tasks", "Tasks on the event loop.", len(asyncio.all_tasks()))


def _of_models(accounts: Accounts) -> Iterator[Metric]:
    tokens = CounterMetricFamily("codework_tokens", "Tokens that runs used.", labels=["model", "kind"])
    cost = CounterMetricFamily("codework_cost_usd", "What those with a price cost.", labels=["model"])
    unpriced = CounterMetricFamily("codework_unpriced_tokens", "Those with no price.", labels=["model"])
    for model, totals in accounts.totals.items():
        for kind in ("input", "output", "cache_read", "cache_write"):
            tokens.add_metric([model, kind], totals[f"{kind}_tokens"])
        if totals["cost_usd"] or not totals["unpriced_tokens"]:
            cost.add_metric([model], totals["cost_usd"])
        unpriced.add_metric([model], totals["unpriced_tokens"])
    yield from (tokens, cost, unpriced)


def _of_workers(pool: Pool | None) -> Iterator[Metric]:
    workers = pool.describe() if pool else []
    yield GaugeMetricFamily("codework_workers", "Worker processes.", len(workers))
    for name, text in (
        ("sandboxes", "Sandboxes placed on a worker."),
        ("memory_bytes", "A worker's resident memory."),
        ("journal_bytes", "The disk that a worker's journal takes."),
    ):
        gauge = GaugeMetricFamily(f"codework_worker_{name}", text, labels=["worker"])
        for index, worker in enumerate(workers):
            gauge.add_metric([str(index)], getattr(worker, name))
        yield gauge
    replaced = CounterMetricFamily("codework_workers_replaced", "Workers replaced.", labels=["cause"])
    for cause in ("stuck", "crashed", "stopped", "killed"):
        replaced.add_metric([cause], pool.replaced()[cause] if pool else 0)
    yield replaced
