"""Where a daemon is, and the token for it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from codework_protocol.discovery import is_loopback, read_token, running_daemon

from .errors import ConnectionFailed

_SCHEMES = {"http": "http", "https": "https", "ws": "http", "wss": "https"}


@dataclass(frozen=True)
class Address:
    url: str
    """The base address, always with http or https."""
    duplex: bool
    """Whether to hold a WebSocket open, as opposed to one POST for each call."""
    token: str | None = field(default=None, repr=False)
    socket: str | None = None
    pinned_cert: str | None = None
    """The file of the very certificate that the daemon must present."""
    home: Path | None = None
    """Set if it was found there, so that it can be found again after a restart."""

    def __str__(self) -> str:
        return self.socket or self.url

    @property
    def is_local(self) -> bool:
        return self.home is not None or self.socket is not None or _is_loopback(self.url)

    def is_own(self, home: Path) -> bool:
        """Whether it is this user's daemon on that home. Any other port or socket may be a tunnel."""
        daemon = running_daemon(home)
        return bool(daemon and str(self) in (daemon.socket, daemon.url) and home.stat().st_uid == os.getuid())

    def refreshed(self) -> Address:
        return (self.home and _discover(self.home, self.token)) or self


def find_address(server: str | os.PathLike[str] | None, token: str | None, home: Path) -> Address | None:
    """The one given, else CODEWORK_SERVER, else the daemon that is running on the home."""
    given = os.fspath(server or os.environ.get("CODEWORK_SERVER", ""))
    if not given:
        return _discover(home, token)
    if given.startswith("unix:") or "://" not in given:
        path = given.removeprefix("unix://").removeprefix("unix:")
        if "/" in path or ":" not in path:
            return Address("http://localhost", True, socket=path)
        given = f"http://{given}"
    try:
        parts = urlsplit(given)
        valid = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        valid = False
    if not valid:
        raise ConnectionFailed(
            "The server must be a URL such as http://HOST:7433 or ws://HOST:7433, or a socket's path."
        )
    url = f"{_SCHEMES[parts.scheme]}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/rpc')}"
    # The token in this machine's home is for this machine's daemon: no other host gets to see it.
    known = read_token(home) if _is_loopback(url) else os.environ.get("CODEWORK_TOKEN", "").strip()
    return Address(url, parts.scheme.startswith("ws"), token or known)


def _discover(home: Path, token: str | None) -> Address | None:
    daemon = running_daemon(home)
    if daemon is None:
        return None
    if daemon.socket:
        return Address("http://localhost", True, socket=daemon.socket, home=home)
    return Address(daemon.url, True, token or read_token(home), pinned_cert=daemon.tls_cert, home=home)


def _is_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")
