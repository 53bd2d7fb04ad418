"""Runs `announce.command` of config.toml when a run asks something or ends."""

from __future__ import annotations

import asyncio
import logging
import os
from asyncio.subprocess import DEVNULL, PIPE
from pathlib import Path

import msgspec

from codework_protocol.events import Event
from codework_protocol.runs import RunInfo

from ..config import Announce
from ..host_processes import end_processes
from ..tasks import Tasks

_AT_ONCE = 4
_LONGEST_TEXT = 2000
_PARTING_SECONDS = 3

log = logging.getLogger(__name__)


class Announcer:
    """No run waits for the command, or fails with it."""

    def __init__(self, settings: Announce, home: Path) -> None:
        self._settings, self._home = settings, home
        self._tasks, self._room = Tasks(), asyncio.Semaphore(_AT_ONCE)

    def announce(self, run: RunInfo, event: Event) -> None:
        if not (self._settings.command and event.type in self._settings.events):
            return
        if run.waiting_for is not None:
            text = f"{run.name or run.run_id} asks: {run.waiting_for.text}"
        else:
            text = f"{run.name or run.run_id} {run.status}" + (f": {run.error.message}" if run.error else "")
        variables = {
            "CODEWORK_EVENT": event.type,
            "CODEWORK_RUN_ID": run.run_id,
            "CODEWORK_TEXT": text[:_LONGEST_TEXT].replace("\0", ""),
        }
        # The structured answer is never redacted.
        shown = {"event": event.type, "text": text, "run": msgspec.structs.replace(run, output=None)}
        self._tasks.start(self._call(self._settings.command, variables, msgspec.json.encode(shown) + b"\n"))

    async def _call(self, command: str, variables: dict[str, str], stdin: bytes) -> None:
        async with self._room:
            process = await asyncio.create_subprocess_shell(
                command,
                stdin=PIPE,
                stdout=DEVNULL,
                stderr=DEVNULL,  # It may quote an address that holds a token.
                cwd=self._home,
                env=os.environ | variables,
                start_new_session=True,
            )
            try:
                await asyncio.wait_for(process.communicate(stdin), self._settings.timeout_seconds)
            except TimeoutError:
                log.warning("announce.command took over %g s, and was killed", self._settings.timeout_seconds)
            else:
                if process.returncode:
                    log.warning("announce.command failed with status %s", process.returncode)
            finally:
                if process.returncode is None:
                    await end_processes(process.pid)
                    await process.wait()

    async def shut_down(self) -> None:
        await self._tasks.finish(_PARTING_SECONDS)
        await self._tasks.cancel()
