"""One session as the editor has it open. Each prompt is one run, or the answer to its question."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import acp

from codework_client import CodeworkError, Run
from codework_protocol.errors import InvalidParams, SandboxBusy
from codework_protocol.runs import RunInfo

from ..project import Project
from ..settings import BridgeSettings
from . import messages
from .following import Following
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
        self._asking: Following | None = None
        """The run whose question the next prompt answers."""
        self.remarks: list[str] = []
        """For the next prompt: an editor takes no update for a session until it has been given its id."""

    async def _send(self, update: messages.Update) -> None:
        await self._editor.session_update(session_id=self.id, update=update)

    async def say(self, remark: str) -> None:
        await self._send(messages.remark(remark))

    async def say_remarks(self) -> None:
        while self.remarks:
            await self.say(self.remarks.pop(0))

    async def prompt(self, options: dict[str, Any], blocks: list[Any]) -> StopReason:
        if self._idle.locked():
            raise SandboxBusy("A prompt is under way in this session. Wait for it, or cancel it.")
        text = messages.prompt_text(blocks, self._paths)
        async with self._idle:
            stop = self._stop = asyncio.Event()
            await self.say_remarks()
            following = await self._answer(text) or self._following(
                await self.project.sandbox.start_run(text, session_id=self.id, **options)
            )
            info = await self._follow(following, stop)
            await self.project.save()
            if info is None:
                return "end_turn"
            await self._report(info)
        if stop.is_set() or info.status == "cancelled":
            return "cancelled"
        if info.error is not None and info.error.kind not in _LIMITS:
            raise acp.RequestError(_INTERNAL_ERROR, info.error.message, {"kind": info.error.kind})
        return _LIMITS[info.error.kind] if info.error else "end_turn"

    def _following(self, run: Run) -> Following:
        return Following(run, self._editor, self.id, messages.Updates(run.id, self._paths))

    async def _answer(self, text: str) -> Following | None:
        """None if no run is left to take it."""
        following, self._asking = self._asking, None
        if following is not None:
            try:
                await following.run.send(text)
            except InvalidParams:
                if (await following.run.refresh()).waiting_for:  # The fault is the text's.
                    self._asking = following
                    raise
                await self._stream(following)
                return None
        return following

    async def abandon_question(self) -> None:
        if self._asking is not None:
            with suppress(CodeworkError):
                await self._asking.run.cancel()

    def cancel(self) -> None:
        if self._stop is not None:
            self._stop.set()

    async def finish(self) -> None:
        """Returns once no prompt is under way."""
        self.cancel()
        async with self._idle:
            await self.abandon_question()

    async def _follow(self, following: Following, stop: asyncio.Event) -> RunInfo | None:
        """None if it waits for an answer. A run would go on by itself, so it is cancelled if this fails."""
        run = following.run

        async def cancel_when_told() -> None:
            await stop.wait()
            with suppress(CodeworkError):  # The stream of events then fails too, and says why.
                await run.cancel()

        cancelling = asyncio.create_task(cancel_when_told())
        try:
            await self._stream(following)
            return None if self._asking and not stop.is_set() else await run.wait()
        except BaseException:
            stop.set()
            await asyncio.wait([cancelling])
            await self.project.save()
            raise
        finally:
            cancelling.cancel()

    async def _stream(self, following: Following, replaying: bool = False) -> None:
        async for event in following.events():
            if replaying and event.type in ("run.started", "message.sent"):
                await self._send(messages.asked(event.text or following.run.info.prompt_preview))
            elif not replaying and event.type == "tool.result":
                await self.project.save(patience=0)
            for update in following.updates.of(event):
                await self._send(update)
        self._asking = None if following.has_ended else following

    async def replay(self, runs: list[Run]) -> None:
        """Shows the conversation so far. A run that is under way is shown to its end, or its question."""
        for run in runs:
            await self._stream(self._following(run), replaying=True)
            if not self._asking and (error := (await run.wait()).error) is not None:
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
