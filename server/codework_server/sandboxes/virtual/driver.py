"""What the two virtual drivers have in common: their sandboxes run in the daemon, or in its workers."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from ..driver import ISOLATED, SNAPSHOTS, VIRTUAL, Driver
from ..interface import Sandbox
from .sandbox import VirtualSandbox

if TYPE_CHECKING:
    from .workers.pool import Pool


class VirtualDriver(Driver):
    capabilities = frozenset({VIRTUAL, ISOLATED, SNAPSHOTS})

    in_workers: ClassVar[bool] = True
    """A subclass that reaches into a sandbox's tree or shell sets it to False, to keep them in the daemon."""
    worker_pool: Pool | None = None

    def use_workers(self, pool: Pool) -> None:
        if self.in_workers:
            self.worker_pool = pool

    def forks(self, source: Sandbox) -> bool:
        if self.worker_pool is None:
            return isinstance(source, VirtualSandbox)
        return self.worker_pool.holds(source)
