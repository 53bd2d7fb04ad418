"""The `podman` driver: a worktree in one long-lived container, through Podman's Docker-compatible API."""

from __future__ import annotations

from pathlib import Path

from ...config import Config
from ..driver import BRANCH, EGRESS, ISOLATED, PROCESSES, SNAPSHOTS, WORKTREE
from ..real.driver import RealDriver
from ..real.runtimes.engine.connection import EngineKind
from ..real.runtimes.engine.endpoints import podman_endpoints
from ..real.runtimes.engine.provider import EngineProvider

PODMAN = EngineKind(
    "podman",
    podman_endpoints,
    cure="Install Podman and run `systemctl --user enable --now podman.socket`, or set CONTAINER_HOST.",
    signature="Libpod-Api-Version",
)


class PodmanDriver(RealDriver):
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, WORKTREE, SNAPSHOTS, EGRESS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, "podman", EngineProvider(PODMAN, home, config.policy))
