"""The user's project in a sandbox: how it gets there, where the changes are, and how they get back."""

from __future__ import annotations

import asyncio
import shlex
from contextlib import AsyncExitStack
from pathlib import Path

from codework_client import CodeworkError, Sandbox

from .patch_file import PatchFile
from .settings import BridgeSettings

START = "start"
"""The snapshot that a bridge takes of a sandbox that it made, before any work."""
_LABEL = "before an editor's work"


class Project:
    def __init__(
        self, settings: BridgeSettings, sandbox: Sandbox, folder: Path | None, owned: bool = False
    ) -> None:
        self._settings, self._owned, self.client = settings, owned, settings.client
        self.sandbox = sandbox
        self.folder = folder
        """Where the user has it."""
        self.start: str | None = None
        self.patch: PatchFile | None = None
        """For a sandbox whose files would go when it is closed."""

    @classmethod
    async def create(
        cls,
        settings: BridgeSettings,
        folder: Path | None,
        *,
        copying: bool = False,
        branch: str | None = None,
    ) -> Project:
        """In a new sandbox. With `copying`, or if it has no files of its own, `folder` is copied in."""
        async with AsyncExitStack() as undo:
            sandbox = await settings.create(folder, copying=copying, branch=branch)
            await undo.enter_async_context(sandbox)
            project = cls(settings, sandbox, folder, owned=True)
            if folder is not None and project.is_copy:
                settings.report_copy(await sandbox.copy_in(folder))
            if "snapshots" in sandbox.info.capabilities:
                await sandbox.snapshot(START, label=_LABEL)
                project.keep_patch()
            undo.pop_all()
        return project

    @classmethod
    async def visit(cls, settings: BridgeSettings, sandbox: Sandbox) -> Project:
        """In someone else's sandbox, with a snapshot that tells this work from theirs."""
        project = cls(settings, sandbox, None)
        if "snapshots" in sandbox.info.capabilities:
            project.start = await sandbox.snapshot(label=_LABEL)
        return project

    def keep_patch(self) -> None:
        """For a sandbox that a bridge made."""
        self.start = START
        if self.is_copy:
            self.patch = PatchFile(self.sandbox, START, self._settings.patches)

    @property
    def is_copy(self) -> bool:
        """Whether its files are on no branch, and in no folder of the user's."""
        scratch = self._owned and self._settings.driver.options.get("scratch")
        return not self.sandbox.branch and bool(self.isolated or scratch)

    @property
    def isolated(self) -> bool:
        return "isolated" in self.sandbox.info.capabilities

    async def save(self, patience: float | None = None) -> None:
        """After `patience` seconds, or if this is cancelled, the save goes on by itself."""
        if self.patch is not None:
            await asyncio.wait([self.patch.save()], timeout=patience)

    def whereabouts(self) -> str:
        """For the user: where the changes are, and how to take them."""
        sandbox, patch = self.sandbox, self.patch
        if patch is not None:
            return (
                f"The changes are in the sandbox {sandbox.id}, not in your own files. They are saved in "
                f"{patch.path}. Apply them with `{patch.apply_command(self.folder)}`."
            )
        if sandbox.branch:
            worktree = f", checked out at {sandbox.worktree_path}" if sandbox.worktree_path else ""
            return (
                f"The changes are on the branch {sandbox.branch}{worktree}, not in your own files. "
                f"Once they are committed, take them with `git merge {shlex.quote(sandbox.branch)}`."
            )
        if not self.isolated:
            return f"The changes are made directly in {sandbox.info.workdir}. There is nothing to apply."
        return f"The changes are in the sandbox {sandbox.id}, not in your own files. {self._from_sandbox()}"

    def _from_sandbox(self) -> str:
        if self.start is None:
            return f"Copy them out with `{self._settings.command('cp', f'{self.sandbox.id}:.', 'FOLDER')}`."
        into = ["--into", str(self.folder)] if self.folder else []
        return f"Apply them with `{self._settings.command('apply', self.sandbox.id, self.start, *into)}`."

    def save_failure(self) -> str | None:
        if self.patch is None or self.patch.failure is None:
            return None
        if self.patch.sandbox_gone:
            return f"The sandbox {self.sandbox.id} is gone. {self._saved()}".strip()
        older = f" {self.patch.path} has the earlier ones." * bool(self.patch.files_changed)
        return f"The newest changes could not be saved outside the sandbox: {self.patch.failure}{older}"

    def _saved(self) -> str:
        if self.patch is None or not self.patch.files_changed:
            return ""
        command = self.patch.apply_command(self.folder)
        return f"The changes are saved in {self.patch.path}. Apply them with `{command}`."

    async def leave(self) -> None:
        """Closes a sandbox that the bridge made, unless it holds the only copy of some work."""
        warn = self._settings.warn
        await self.save()
        if self.patch is not None and self.patch.sandbox_gone:
            warn(self.save_failure() or "")
        elif not self._owned:
            warn(f"The sandbox {self.sandbox.id} stays open. {self.whereabouts()}")
        elif self.is_copy and (self.patch is None or self.patch.failure):
            warn(self.save_failure() or "The driver takes no snapshots, so the changes are not saved.")
            await self._rescue()
        else:
            if saved := self._saved():
                warn(saved)
            await self._close()

    async def _rescue(self) -> None:
        """An embedded daemon takes its virtual sandboxes with it, unless they are stored."""
        warn = self._settings.warn
        try:
            info = await self.sandbox.refresh()
            if self._settings.client.embedded and "virtual" in info.capabilities:
                self.sandbox = await self.sandbox.fork(driver="sqldb", options={"persist": True})
                self.start = None
        except CodeworkError as error:
            warn(f"The sandbox {self.sandbox.id} cannot be kept either: {error}")
        else:
            warn(f"The sandbox {self.sandbox.id} stays open. {self._from_sandbox()}")

    async def _close(self) -> None:
        try:
            self._settings.report_close(await self.sandbox.close())
        except CodeworkError as error:
            self._settings.warn(f"The sandbox {self.sandbox.id} could not be closed: {error}")
        if self.sandbox.branch:
            self._settings.warn(f"Any commits are on the branch {self.sandbox.branch}.")
