"""One session as the editor has it open. Each prompt is one run."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import acp

from codework_client import CodeworkError, Run
from codework_protocol.errors import SandboxBusy
from codework_protocol.runs import AgentSpec, RunInfo

from ..project import Project
from ..settings import BridgeSettings
from . import messages
from .paths import Paths

StopReason = Literal["end_turn", "max_tokens", "max_turn_requests", "cancelled"]

_LIMITS: dict[str, StopReason] = {"token_limit": "max_tokens", "turn_limit": "max_turn_requests"}
_INTERNAL_ERROR = -32603


class Thread:
    def __init__(
        self, settings: BridgeSettings, editor: acp.Client, project: Project, cwd: Path, session_id: str
    ) -> None:
        self._settings, self._editor = settings, editor
        self.project, self.cwd, self.id = project, cwd, session_id
        self._paths = Paths(project, cwd)
        self._stop: asyncio.Event | None = None
        """While a prompt is under way."""
        self._idle = asyncio.Lock()
        self.remarks: list[str] = []
        """For the next prompt: an editor takes no update for a session until it has been given its id."""

    async def _send(self, update: messages.Update) -> None:
        await self._editor.session_update(session_id=self.id, update=update)

    async def say(self, remark: str) -> None:
        await self._send(messages.remark(remark))

    async def say_remarks(self) -> None:
        while self.remarks:
            await self.say(self.remarks.pop(0))

    async def prompt(self, agent: AgentSpec, blocks: list[Any]) -> StopReason:
        if self._idle.locked():
            raise SandboxBusy("A prompt is under way in this session. Wait for it, or cancel it.")
        text = messages.prompt_text(blocks, self._paths)
        async with self._idle:
            stop = self._stop = asyncio.Event()
            await self.say_remarks()
            run = await self.project.sandbox.start_run(text, agent=agent, session_id=self.id)
            info = await self._follow(run, stop)
            await self.project.save()
            await self._report(info)
        if stop.is_set() or info.status == "cancelled":
            return "cancelled"
        if info.error is not None and info.error.kind not in _LIMITS:
            raise acp.RequestError(_INTERNAL_ERROR, info.error.message, {"kind": info.error.kind})
        return _LIMITS[info.error.kind] if info.error else "end_turn"

    def cancel(self) -> None:
        if self._stop is not None:
            self._stop.set()

    async def finish(self) -> None:
        """Returns once no prompt is under way."""
        self.cancel()
        async with self._idle:
            pass

    async def _follow(self, run: Run, stop: asyncio.Event) -> RunInfo:
        """A run would go on by itself, so it is cancelled however this ends."""

        async def cancel_when_told() -> None:
            await stop.wait()
            with suppress(CodeworkError):  # The stream of events then fails too, and says why.
                await run.cancel()

        cancelling = asyncio.create_task(cancel_when_told())
        try:
            await self._stream(run)
            return await run.wait()
        except BaseException:
            stop.set()
            await asyncio.wait([cancelling])
            await self.project.save()
            raise
        finally:
            cancelling.cancel()

    async def _stream(self, run: Run, replaying: bool = False) -> None:
        updates = messages.Updates(run.id, self._paths)
        async for event in run.events():
            if replaying and event.type == "run.started":
                await self._send(messages.asked(event.text or run.info.prompt_preview))
            elif not replaying and event.type == "tool.result":
                await self.project.save(patience=0)
            for update in updates.of(event):
                await self._send(update)

    async def replay(self, runs: list[Run]) -> None:
        """Shows the conversation so far. A run that is still under way is shown to its end."""
        for run in runs:
            await self._stream(run, replaying=True)
            if (error := (await run.wait()).error) is not None:
                await self.say(f"The run failed: {error.message}")

    async def _report(self, info: RunInfo) -> None:
        if failure := self.project.save_failure():
            await self.say(failure)
        if info.files_changed == 0 and not info.commits:
            return
        lines = [self.project.whereabouts()]
        if info.files_changed and (self.project.isolated or info.branch):
            apply = self._settings.command("apply", "--run", info.run_id, "--into", self._paths.root)
            count = f"{info.files_changed} file{'s' * (info.files_changed > 1)}"
            lines.append(f"For only this turn's changes, to {count}: `{apply}`.")
        await self.say("\n\n".join(lines))
