"""What the engines' own commands would take from the user's files: registry logins and proxies."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from ...proxies import NAMES, host_proxies


def registry_login(engine_name: str, image: str) -> dict[str, Any]:
    """Read anew each time. Only this registry's credential helper is asked, which may block or raise."""
    from docker import auth

    registry, _ = auth.resolve_repository_name(image)
    own = filter(os.path.exists, _podman_files()) if engine_name == "podman" else []
    for path in [*own, None]:
        if login := auth.load_config(path).resolve_authconfig(registry):
            return dict(login)
    return {}


def _podman_files() -> Iterator[str]:
    if named := os.environ.get("REGISTRY_AUTH_FILE"):
        yield named
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        yield f"{runtime}/containers/auth.json"
    yield f"/run/containers/{os.geteuid()}/auth.json"
    yield f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/containers/auth.json"


def container_proxies(url: str) -> dict[str, str]:
    """Those that `docker run` would give a container on this engine, else the daemon's own."""
    from docker.utils.config import load_general_config

    listed = load_general_config().get("proxies") or {}
    chosen = listed.get(url) or listed.get("default") or {}
    found = {name: chosen.get(name.lower().replace("_proxy", "Proxy")) for name in NAMES}
    variables = {each: value for name, value in found.items() if value for each in (name, name.lower())}
    return variables or host_proxies()
