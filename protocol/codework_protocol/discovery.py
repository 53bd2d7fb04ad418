"""How a program finds the daemon that is running on a home, and its token."""

from __future__ import annotations

import ipaddress
import os
import sys
from pathlib import Path

import msgspec

from .base import Result

SERVER_FILE = "server.json"
SERVER_FILE_VERSION = 1
TOKEN_FILE = "token"
LOCK_FILE = "daemon.lock"
"""The listening daemon holds a lock on it, which tells a live `server.json` from a stale one."""


class RunningDaemon(Result, kw_only=True):
    url: str
    pid: int
    socket: str | None = None
    tls_cert: str | None = None


def find_home(given: str | os.PathLike[str] | None = None) -> Path:
    return Path(given or os.environ.get("CODEWORK_HOME") or "~/.codework").expanduser().absolute()


def read_token(home: Path) -> str | None:
    if token := os.environ.get("CODEWORK_TOKEN", "").strip():
        return token
    try:
        return (home / TOKEN_FILE).read_text(encoding="utf-8-sig").strip() or None
    except (OSError, UnicodeDecodeError):
        return None


def is_claimed(home: Path) -> bool:
    """Whether a listening daemon is starting, running or stopping there."""
    if sys.platform == "win32":  # It has no `fcntl`, and runs no daemon.
        return False
    import fcntl

    try:
        with (home / LOCK_FILE).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def running_daemon(home: Path) -> RunningDaemon | None:
    try:
        found = msgspec.json.decode((home / SERVER_FILE).read_bytes(), type=RunningDaemon)
    except (OSError, ValueError):
        return None
    return found if is_claimed(home) else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
