"""Lets a terminal continue the conversation that a CLI agent had unattended."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from codework_protocol.errors import InvalidParams, SandboxBusy, SandboxFailed
from codework_protocol.runs import StartRun

from ...sandboxes.service.handle import SandboxHandle
from ...store.sessions import SessionTable
from ..conversations import Conversation
from ..failures import RunFailure
from . import transcripts
from .adapters import Adapter


class Takeovers:
    def __init__(self, sessions: SessionTable) -> None:
        self._sessions = sessions
        self._held: set[str] = set()

    def admit_run(self, params: StartRun) -> None:
        if params.session_id and not params.fork:
            self._refuse_if_held(params.session_id)

    def _refuse_if_held(self, session_id: str) -> None:
        if session_id in self._held:
            raise SandboxBusy(f"The session {session_id!r} is open on a terminal. Close that, or `fork`.")

    @asynccontextmanager
    async def hold(
        self, session_id: str, adapter: Adapter, handle: SandboxHandle, folder: str
    ) -> AsyncIterator[dict[str, str | None]]:
        """Gives the details for `Launch`. Afterwards the session has what was said, unless it was a copy."""
        self._refuse_if_held(session_id)
        self._held.add(session_id)
        try:
            if await self._sessions.has_run_under_way(session_id):
                raise SandboxBusy(f"The session {session_id!r} has a run under way. Cancel it first.")
            conversation, kind = await Conversation.load(self._sessions, session_id), adapter.spec.kind
            if (native := conversation.header.natives.get(kind)) is None:
                raise InvalidParams(f"The session {session_id!r} has no conversation of {kind}.")
            try:
                copy = await transcripts.bring_in(adapter, handle, native, session_id, folder)
            except RunFailure as failure:
                raise SandboxFailed(failure.error.message) from None
            yield {"resume": native.id, "transcript": copy}
            if copy is None and (transcript := await transcripts.export(adapter, handle, native.id, folder)):
                conversation.header.natives[kind] = replace(
                    native, transcript=transcript, total_is_behind=True
                )
                await conversation.save_header(handle.entry.key)
        finally:
            self._held.discard(session_id)
