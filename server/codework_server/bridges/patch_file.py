"""A sandbox's changes as a file on the user's machine.

Editors kill a bridge moments after asking it to stop, or without asking. So the file is brought up to date
as the work goes on, and not only at the end.
"""

from __future__ import annotations

import asyncio
import os
import shlex
from pathlib import Path

from codework_client import CodeworkError, Sandbox
from codework_protocol.errors import SandboxNotFound
from codework_protocol.tools import without_saved_output

from ..writing import write_whole


class PatchFile:
    def __init__(self, sandbox: Sandbox, since: str, folder: Path) -> None:
        self._sandbox, self._since = sandbox, since
        self.path = folder / f"{sandbox.id}.patch"
        self.files_changed = 0
        """As of the last save that worked. With none, there is no file."""
        self.failure: str | None = None
        """Why the last save did not work."""
        self.sandbox_gone = False
        self._written = ""
        self._stale = False
        self._saving: asyncio.Task[None] | None = None

    def apply_command(self, project: Path | None) -> str:
        # Within a repository, git passes over the paths outside the current folder without a word.
        git = "git" if project and (project / ".git").exists() else f"GIT_DIR={os.devnull} git"
        return f"{git} {shlex.join([*(['-C', str(project)] if project else []), 'apply', str(self.path)])}"

    def save(self) -> asyncio.Task[None]:
        """Ends when the file holds every change so far. It is shared: wait for it with `asyncio.wait`."""
        self._stale = True
        if self._saving is None or self._saving.done():
            self._saving = asyncio.create_task(self._catch_up())
        return self._saving

    async def _catch_up(self) -> None:
        while self._stale:
            self._stale = False
            try:
                diff = without_saved_output(await self._sandbox.diff(self._since))
                if diff.patch != self._written:
                    await asyncio.to_thread(_replace, self.path, diff.patch)
                self._written, self.files_changed, self.failure = diff.patch, len(diff.files), None
            except (CodeworkError, OSError) as error:
                self.failure, self.sandbox_gone = str(error), isinstance(error, SandboxNotFound)


def _replace(path: Path, patch: str) -> None:
    """The file is the old patch or the new, and never a part of one."""
    if not patch:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(path, patch.encode(), follow_links=False)
