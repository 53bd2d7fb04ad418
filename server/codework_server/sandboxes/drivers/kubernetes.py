"""The `kubernetes` driver: one pod for each sandbox."""

from __future__ import annotations

from pathlib import Path

from ...config import Config
from ..driver import BRANCH, EGRESS, ISOLATED, PROCESSES, SNAPSHOTS
from ..real.driver import RealDriver
from ..real.runtimes.kubernetes.provider import PodProvider


class KubernetesDriver(RealDriver):
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, SNAPSHOTS, EGRESS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, "kubernetes", PodProvider())
