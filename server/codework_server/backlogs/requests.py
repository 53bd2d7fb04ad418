"""What a backlog was started with. It may hold keys, so it is a private file and not a row."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Literal

import msgspec

from codework_protocol.backlogs import StartBacklog
from codework_protocol.errors import InvalidParams, StorageFailed

from ..agents.conversations import decode_stored
from ..writing import write_whole


class _Request(msgspec.Struct):
    params: StartBacklog
    version: Literal[1] = 1


class Requests:
    def __init__(self, home: Path) -> None:
        self._folder = home / "backlogs"
        self._retired: dict[str, StartBacklog] = {}

    def _path(self, backlog_id: str) -> Path:
        return self._folder / f"{backlog_id}.json"

    async def save(self, backlog_id: str, params: StartBacklog) -> None:
        path = self._path(backlog_id)
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            await asyncio.to_thread(write_whole, path, msgspec.json.encode(_Request(params)), mode=0o600)
        except OSError as error:
            raise StorageFailed(f"Cannot write {path}: {error.strerror}. The disk may be full.") from None

    async def load(self, backlog_id: str) -> StartBacklog:
        """One that was retired is on the disk again afterwards."""
        if params := self._retired.get(backlog_id):
            await self.save(backlog_id, params)
            return params
        try:
            body = await asyncio.to_thread(self._path(backlog_id).read_bytes)
        except FileNotFoundError:
            raise InvalidParams(
                f"The variables and secrets of the backlog {backlog_id} are no longer kept. Start a new one."
            ) from None
        return decode_stored(body, _Request, "backlog").params

    def retire(self, backlog_id: str, params: StartBacklog) -> None:
        """Takes keys off the disk, once no task is left to retry. This process can still add tasks."""
        sandbox, agents = params.sandbox, filter(None, [params.agent, params.review])
        if sandbox.env or sandbox.secrets or sandbox.options.get("env") or any(each.env for each in agents):
            self.delete(backlog_id)
            self._retired[backlog_id] = params

    def delete(self, backlog_id: str) -> None:
        self._retired.pop(backlog_id, None)
        self._path(backlog_id).unlink(missing_ok=True)
