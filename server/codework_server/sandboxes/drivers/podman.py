"""The `podman` driver: a worktree in one long-lived container, through Podman's Docker-compatible API."""

from ..real.runtimes.engine.connection import Kind
from ..real.runtimes.engine.endpoints import podman_endpoints
from ..real.runtimes.engine.provider import EngineDriver


class PodmanDriver(EngineDriver):
    name = "podman"
    kind = Kind(
        name,
        podman_endpoints,
        cure="Install Podman and run `systemctl --user enable --now podman.socket`, or set CONTAINER_HOST.",
        signature="Libpod-Api-Version",
    )
