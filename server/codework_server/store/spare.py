"""Room that is set aside beside a database, since deleting rows on a full disk takes room too."""

from __future__ import annotations

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from ..writing import write_whole

SUFFIX = "-spare"
SPARE_BYTES = 128 * 1024


class Spare:
    def __init__(self, database: Path) -> None:
        self._path = Path(f"{database}{SUFFIX}")
        self._is_there = False

    async def renew(self) -> None:
        """If there is room."""
        if not self._is_there:
            with suppress(OSError):
                if not self._path.exists() and shutil.disk_usage(self._path.parent).free > 2 * SPARE_BYTES:
                    # A filesystem that compresses would give zeros no room.
                    await asyncio.to_thread(write_whole, self._path, os.urandom(SPARE_BYTES), mode=0o600)
                self._is_there = self._path.exists()

    def give_up(self) -> None:
        self._is_there = False
        with suppress(OSError):
            self._path.unlink()
