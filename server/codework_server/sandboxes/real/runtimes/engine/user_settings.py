"""What the engines' own commands would take from the user's files: registry logins and proxies."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...proxies import NAMES, host_proxies


def registry_login(engine_name: str, image: str) -> dict[str, Any]:
    """Read anew each time. Only this registry's credential helper is asked, which may block or raise."""
    from docker import auth

    registry, _ = auth.resolve_repository_name(image)
    return _login(_settings(engine_name), registry)


def podman_logins(folder: Path) -> dict[str, str]:
    """Writes the logins that can be had, and returns the variables with which Podman reads no others.

    Its build asks every credential helper, and fails if one does.
    """
    from docker.errors import DockerException

    settings, logins = _settings("podman"), {}
    for registry in {name for each in settings for name in (*each.auths, *each.cred_helpers)}:
        with suppress(DockerException, OSError, ValueError):
            login = {key.lower(): value for key, value in _login(settings, registry).items()}
            if token := login.get("identitytoken"):
                logins[registry] = {"identitytoken": token}
            elif login.get("username"):
                pair = f"{login['username']}:{login['password']}"
                logins[registry] = {"auth": base64.b64encode(pair.encode()).decode()}
    (folder / "auth.json").write_text(json.dumps({"auths": logins}))
    return {
        "REGISTRY_AUTH_FILE": str(folder / "auth.json"),
        **dict.fromkeys(("DOCKER_CONFIG", "XDG_CONFIG_HOME"), str(folder)),
    }


def _settings(engine_name: str) -> list[Any]:
    from docker import auth

    own = filter(os.path.exists, _podman_files()) if engine_name == "podman" else []
    return [auth.load_config(path) for path in [*own, None]]


def _login(settings: list[Any], registry: str) -> dict[str, Any]:
    return dict(next(filter(None, (each.resolve_authconfig(registry) for each in settings)), {}))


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
