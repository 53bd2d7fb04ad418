"""Where to look for an engine. Each function yields the arguments of a client, best first, and may block."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from codework_protocol.errors import DriverUnavailable

Endpoint = dict[str, Any]


def docker_endpoints() -> Iterator[Endpoint]:
    from docker.utils import kwargs_from_env

    if os.environ.get("DOCKER_HOST"):
        yield dict(kwargs_from_env())
    elif context := _docker_context():
        yield context
    else:
        yield from _sockets(
            "/var/run/docker.sock", f"{_runtime_folder()}/docker.sock", "~/.docker/run/docker.sock"
        )


def _docker_context() -> Endpoint | None:
    from docker.context import ContextAPI
    from docker.utils.config import load_general_config

    name = os.environ.get("DOCKER_CONTEXT") or load_general_config().get("currentContext") or "default"
    if name == "default":
        return None
    context: Any = ContextAPI.get_context(name)
    if context is None:
        raise DriverUnavailable(f"The Docker context {name!r} does not exist. See `docker context ls`.")
    return {"base_url": context.Host, "tls": context.TLSConfig or False}


def podman_endpoints() -> Iterator[Endpoint]:
    if url := os.environ.get("CONTAINER_HOST"):
        yield {"base_url": url}
        return
    if os.environ.get("DOCKER_HOST"):
        yield from docker_endpoints()
    machine = f"{os.environ.get('TMPDIR', '/tmp')}/podman/podman-machine-default-api.sock"
    rootless, rootful = f"{_runtime_folder()}/podman/podman.sock", "/run/podman/podman.sock"
    yield from _sockets(*((rootful, rootless) if os.geteuid() == 0 else (rootless, rootful)), machine)


def _runtime_folder() -> str:
    return os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.geteuid()}"


def _sockets(*paths: str) -> Iterator[Endpoint]:
    """Those that exist; or else the first, for an error to name."""
    expanded = [os.path.expanduser(path) for path in paths]
    for path in [path for path in expanded if os.path.exists(path)] or expanded[:1]:
        yield {"base_url": f"unix://{Path(path)}"}
