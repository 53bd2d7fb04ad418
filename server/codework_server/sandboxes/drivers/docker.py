"""The `docker` driver: a worktree in one long-lived container."""

from __future__ import annotations

from pathlib import Path

from ...config import Config
from ..driver import BRANCH, EGRESS, ISOLATED, PROCESSES, SNAPSHOTS, WORKTREE
from ..real.driver import RealDriver
from ..real.runtimes.engine.connection import EngineKind
from ..real.runtimes.engine.endpoints import docker_endpoints
from ..real.runtimes.engine.provider import EngineProvider

DOCKER = EngineKind(
    "docker",
    docker_endpoints,
    cure="Install Docker and start it, or set DOCKER_HOST.",
    # An image's check is for a program that does not run here. Podman would set a timer even for this.
    settings={"Healthcheck": {"Test": ["NONE"]}},
)


class DockerDriver(RealDriver):
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, WORKTREE, SNAPSHOTS, EGRESS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, "docker", EngineProvider(DOCKER, home, config.policy))
