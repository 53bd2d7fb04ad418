"""The cache's files on the host: for each key a tar of what the hooks made in the workspace and in HOME.

setups/DRIVER/        the admin's
setups/DRIVER/USER/   a user's
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import IO

from codework_protocol.base import ADMIN
from codework_protocol.sandboxes import Reclaimed

from ....git.disk import locked
from ....git.repository import safe_name
from ....principal import current
from ....writing import writing_whole

FORMAT_VERSION = 1
"""Part of each key, so that an entry of another format is never found."""
KEPT_FOR_A_USER = 4
"""With each driver. Only the admin can prune, so no quota counts them."""


def setup_folders(home: Path, user: str) -> list[Path]:
    return list(home.glob(f"setups/*/{safe_name(user)}"))


class SetupStore:
    """Of the user for whom the task works."""

    def __init__(self, home: Path, driver: str) -> None:
        self._top = home / "setups" / driver

    @property
    def _folder(self) -> Path:
        return self._top if current().user == ADMIN else self._top / safe_name(current().user)

    def lock(self, key: str) -> AbstractAsyncContextManager[int]:
        self._top.parent.mkdir(mode=0o700, exist_ok=True)
        self._top.mkdir(exist_ok=True)
        return locked(self._folder / f"{key}.lock")

    def open(self, key: str) -> IO[bytes] | None:
        try:
            return (self._folder / f"{key}.tar").open("rb")
        except FileNotFoundError:
            return None

    def write(self, key: str, archive: IO[bytes]) -> None:
        archive.seek(0)
        with writing_whole(self._folder / f"{key}.tar", mode=0o600) as file:
            shutil.copyfileobj(archive, file)
        (self._folder / f"{key}.refused").unlink(missing_ok=True)
        if current().user != ADMIN:
            for path in sorted(self._folder.glob("*.tar"), key=os.path.getmtime)[:-KEPT_FOR_A_USER]:
                path.unlink(missing_ok=True)

    def refuse(self, key: str) -> None:
        (self._folder / f"{key}.refused").touch()

    def was_refused(self, key: str) -> bool:
        return (self._folder / f"{key}.refused").exists()

    def prune(self, in_use: Collection[str], dry_run: bool) -> list[Reclaimed]:
        """The locks stay: they are empty, and a create may hold one."""
        unused = [
            path
            for path in sorted(self._top.rglob("*"))
            if path.suffix in (".tar", ".refused") and path.stem not in in_use
        ]
        if not dry_run:
            for path in unused:
                path.unlink(missing_ok=True)
        return [Reclaimed(kind="setup", name=path.stem) for path in unused if path.suffix == ".tar"]
