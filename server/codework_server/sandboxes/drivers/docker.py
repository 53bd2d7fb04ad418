"""The `docker` driver: a worktree in one long-lived container."""

from ..real.runtimes.engine.connection import Kind
from ..real.runtimes.engine.endpoints import docker_endpoints
from ..real.runtimes.engine.provider import EngineDriver


class DockerDriver(EngineDriver):
    name = "docker"
    kind = Kind(
        name,
        docker_endpoints,
        cure="Install Docker and start it, or set DOCKER_HOST.",
        # An image's check is for a program that does not run here. Podman would set a timer even for this.
        settings={"Healthcheck": {"Test": ["NONE"]}},
    )
