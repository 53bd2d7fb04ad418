"""The user's proxy settings, as variables for a sandbox."""

from __future__ import annotations

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from codework_protocol.discovery import is_loopback

from .records import HostSide, Phase

NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")


def host_proxies() -> dict[str, str]:
    """The daemon's own."""
    return {name: value for name, value in os.environ.items() if name.upper() in NAMES and value}


def proxies_for(host: HostSide, proxies: dict[str, str], network: str | None) -> dict[str, str]:
    """All of them for a sandbox on that network, or none, and then its create says why."""
    if network != "host" and (local := on_loopback(proxies)):
        why = (
            f"The proxy in {local[0]} is on the host's loopback, which the sandbox cannot reach, so "
            "it has no proxy. Set `options.network` to `host`, or give another address in `env`."
        )
    elif network == "none" and any("@" in url for url in proxies.values()):
        why = "The sandbox has no network, so it is not given the proxy, whose address holds a login."
    else:
        return proxies
    if host.record.phase is Phase.CREATING:
        host.spec.tell(why)
    return {}


def on_loopback(proxies: Mapping[str, str]) -> list[str]:
    """The names of those that cannot be reached from a network of a sandbox's own."""
    return [name for name, url in proxies.items() if name.upper() != "NO_PROXY" and is_loopback(_host(url))]


def _host(url: str) -> str:
    try:
        return urlsplit(url if "//" in url else f"//{url}").hostname or ""
    except ValueError:
        return ""
