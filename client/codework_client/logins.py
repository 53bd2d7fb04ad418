"""The servers that `codework login` remembers, in `logins.json` in the home."""

from __future__ import annotations

import os
from pathlib import Path

import msgspec

from .errors import ConnectionFailed

FILE = "logins.json"
VERSION = 1


class Login(msgspec.Struct):
    token: str
    cert: str | None = None
    """The file of the very certificate that the daemon must present."""


class Logins(msgspec.Struct):
    version: int = VERSION
    current: str | None = None
    """Where a command goes that names no server."""
    servers: dict[str, Login] = msgspec.field(default_factory=dict)


def read_logins(home: Path) -> Logins:
    path = home / FILE
    try:
        logins = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=Logins)
    except (FileNotFoundError, NotADirectoryError):
        return Logins()
    except (OSError, ValueError) as error:
        if not os.path.exists(path):  # The home itself is closed, which whoever needs it will report.
            return Logins()
        raise ConnectionFailed(f"Cannot read {path}: {error}. Delete it, and log in again.") from None
    if logins.version > VERSION:
        raise ConnectionFailed(f"{path} is from a newer codework. Upgrade codework.")
    return logins
