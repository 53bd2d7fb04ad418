"""The processes that share a home, each the holder of some sandboxes and runs, and which are alive.

Each holds a lock on a file of its own, which the system drops however the process ends.
"""

import fcntl
import os
import secrets
from pathlib import Path


def try_lock(path: Path) -> int | None:
    """Returns the descriptor that holds the lock, or None if another holds it."""
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_CLOEXEC, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


class Holders:
    def __init__(self, home: Path) -> None:
        # Its name is from version 0.1, whose processes may still be holding sandboxes.
        self._folder = home / "owners"
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self.me = f"{os.getpid()}-{secrets.token_hex(6)}"
        # Locked before it gets its name, so that nobody ever finds it unlocked.
        draft = self._folder / f".{self.me}"
        self._lock = try_lock(draft)
        draft.rename(self._folder / self.me)

    def alive(self, holder: str) -> bool:
        if holder == self.me:
            return True
        path = self._folder / holder
        try:
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        path.unlink(missing_ok=True)
        return False

    @staticmethod
    def pid(holder: str) -> str:
        return holder.partition("-")[0]

    def close(self) -> None:
        if self._lock is not None:
            (self._folder / self.me).unlink(missing_ok=True)
            os.close(self._lock)
            self._lock = None
