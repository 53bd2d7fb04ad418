"""Where a daemon is, and the token for it."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

from codework_protocol.discovery import is_loopback, read_token, running_daemon

from .errors import ConnectionFailed
from .logins import read_logins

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
        if sys.platform == "win32":  # A daemon on its loopback is in a virtual machine, with other paths.
            return False
        return self.home is not None or self.socket is not None or _is_loopback(self.url)

    def is_own(self, home: Path) -> bool:
        """Whether it is this user's daemon on that home. Any other port or socket may be a tunnel."""
        daemon = running_daemon(home)
        return bool(daemon and str(self) in (daemon.socket, daemon.url) and home.stat().st_uid == os.getuid())

    def refreshed(self) -> Address:
        return (self.home and _discover(self.home, self.token)) or self


def find_address(server: str | os.PathLike[str] | None, token: str | None, home: Path) -> Address | None:
    """The one given, else CODEWORK_SERVER, else the last login, else the daemon running on the home."""
    logins, token = read_logins(home), token or os.environ.get("CODEWORK_TOKEN", "").strip() or None
    given = os.fspath(server or os.environ.get("CODEWORK_SERVER", ""))
    if not (given or logins.current):
        return _discover(home, token)
    address = parse_address(given or logins.current or "")
    if login := logins.servers.get(address.url):
        duplex = address.duplex or not given
        return replace(address, duplex=duplex, token=token or login.token, pinned_cert=login.cert)
    # The token in this machine's home is for this machine's daemon: no other host gets to see it.
    own = address.socket is None and _is_loopback(address.url)
    return replace(address, token=token or (read_token(home) if own else None))


def parse_address(given: str) -> Address:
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
    return Address(url, parts.scheme.startswith("ws"))


def _discover(home: Path, token: str | None) -> Address | None:
    daemon = running_daemon(home)
    if daemon is None:
        return None
    if daemon.socket:
        return Address("http://localhost", True, token, socket=daemon.socket, home=home)
    return Address(daemon.url, True, token or read_token(home), pinned_cert=daemon.tls_cert, home=home)


def _is_loopback(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")
