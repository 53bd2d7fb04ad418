"""The end of what an agent has said, exactly as it said it.

Events are redacted and capped, so a structured answer cannot be taken from them. This file can hold
secrets, as the run's request does, and is deleted when the run ends.
"""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from codework_protocol.errors import StorageFailed

KEPT_BYTES = 16 * 1024 * 1024


class SpeechFile:
    """A ring: the byte at offset n of the speech is at n modulo `KEPT_BYTES`. Its methods block."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, data: bytes, end: int) -> None:
        """`end` is the offset that follows `data`."""
        data = data[-KEPT_BYTES:]
        at = (end - len(data)) % KEPT_BYTES
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                file.seek(at)
                file.write(data[: KEPT_BYTES - at])
                file.seek(0)
                file.write(data[KEPT_BYTES - at :])
        except OSError as error:
            raise StorageFailed(
                f"Cannot write {self._path}: {error.strerror}. The disk may be full."
            ) from None

    def read(self, start: int, end: int) -> str:
        """As much from `start` on as is still kept."""
        length = min(end - start, KEPT_BYTES)
        if not length:
            return ""
        try:
            with self._path.open("rb") as file:
                file.seek((end - length) % KEPT_BYTES)
                data = file.read(length)
                file.seek(0)
                data += file.read(length - len(data))
        except OSError as error:
            raise StorageFailed(f"Cannot read {self._path}: {error.strerror}.") from None
        return data.decode(errors="ignore")  # It may begin within a character.

    def delete(self) -> None:
        with contextlib.suppress(OSError):
            self._path.unlink()
