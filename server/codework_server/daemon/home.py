"""The files by which a listening daemon claims its home and can be found there."""

from __future__ import annotations

import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from codework_protocol.discovery import (
    LOCK_FILE,
    SERVER_FILE,
    SERVER_FILE_VERSION,
    TOKEN_FILE,
    read_token,
    running_daemon,
)

from ..store.holders import try_lock
from ..writing import write_whole


class StartFailed(Exception):
    """The message names the cause and the cure."""


def make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StartFailed(
            f"Cannot use {home} as home: {error.strerror}. Choose another with --home."
        ) from None


@contextmanager
def claim(home: Path) -> Iterator[None]:
    # A client that asks whether a daemon is running holds the lock for an instant.
    for _ in range(10):
        if (lock := try_lock(home / LOCK_FILE)) is not None:
            break
        time.sleep(0.02)
    else:
        other = running_daemon(home)
        where = f" (pid {other.pid}, at {other.url})" if other else ""
        raise StartFailed(f"A daemon is already running on {home}{where}. Stop it, or choose another --home.")
    try:
        (home / SERVER_FILE).unlink(missing_ok=True)
        yield
    finally:
        (home / SERVER_FILE).unlink(missing_ok=True)
        os.close(lock)


def ensure_token(home: Path) -> str:
    if not (token := read_token(home)):
        token = secrets.token_urlsafe(32)
        _write_private(home / TOKEN_FILE, token + "\n")
    return token


def announce(home: Path, url: str, socket: str | None, tls_cert: str | None) -> None:
    content = {
        "version": SERVER_FILE_VERSION,
        "url": url,
        "pid": os.getpid(),
        "socket": socket,
        "tlsCert": tls_cert,
    }
    _write_private(home / SERVER_FILE, json.dumps(content) + "\n")


def _write_private(path: Path, text: str) -> None:
    try:
        write_whole(path, text.encode(), mode=0o600, follow_links=False)
    except OSError as error:
        raise StartFailed(f"Cannot write {path}: {error.strerror}. Put that right and start again.") from None
