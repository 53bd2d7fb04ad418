"""The user's proxy settings, as variables for a sandbox."""

from __future__ import annotations

import os
from collections.abc import Mapping
from urllib.parse import urlsplit

from codework_protocol.discovery import is_loopback

NAMES = ("HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY")


def host_proxies() -> dict[str, str]:
    """The daemon's own."""
    return {name: value for name, value in os.environ.items() if name.upper() in NAMES and value}


def on_loopback(proxies: Mapping[str, str]) -> list[str]:
    """The names of those that cannot be reached from a network of a sandbox's own."""
    return [name for name, url in proxies.items() if name.upper() != "NO_PROXY" and is_loopback(_host(url))]


def _host(url: str) -> str:
    try:
        return urlsplit(url if "//" in url else f"//{url}").hostname or ""
    except ValueError:
        return ""
