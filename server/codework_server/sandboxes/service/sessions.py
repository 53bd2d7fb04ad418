"""Sessions. The sandbox holds a session's shell state; its conversation is stored, and outlives that."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections import deque
from weakref import WeakValueDictionary

from codework_protocol.errors import InvalidParams, SessionExists, SessionNotFound
from codework_protocol.sandboxes import ListSessions, SessionInfo, SessionPage

from ...principal import Owned, current
from ...store.sessions import SessionTable
from .entry import Entry
from .registry import CLOSED_KEPT, Registry


class Sessions:
    def __init__(self, registry: Registry, table: SessionTable) -> None:
        self._registry, self.table = registry, table
        self._live: dict[str, SessionInfo] = {}
        """The sessions of this process's sandboxes, so that an exec needs no query."""
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._gone: deque[SessionInfo] = deque(maxlen=CLOSED_KEPT)
        """So that their users can repeat a close."""
        registry.on_closed.append(self._sandbox_closed)

    async def create(self, sandbox_id: str, session_id: str | None = None) -> SessionInfo:
        session_id = session_id or f"se-{secrets.token_hex(6)}"
        info = SessionInfo(
            session_id=session_id, sandbox_id=sandbox_id, created_at=time.time(), user=current().user
        )
        async with self._registry.use(sandbox_id) as entry:
            entry.has_sessions = True
            inserted = await self.table.insert(info)
        if not inserted:
            raise SessionExists(f"A session with the id {session_id!r} exists. Choose another id.")
        return info

    async def get(self, session_id: str, sandbox_id: str | None = None) -> SessionInfo:
        info = self._live.get(session_id) or await self._load(session_id)
        if sandbox_id is not None and sandbox_id != info.sandbox_id:
            raise InvalidParams(
                f"The session {session_id!r} belongs to the sandbox {info.sandbox_id!r}, not {sandbox_id!r}."
            )
        return info

    async def _load(self, session_id: str) -> SessionInfo:
        info = await self.table.get(session_id)
        if info is None:
            raise SessionNotFound(f"There is no session {session_id!r}. `session.create` makes one.")
        if info.sandbox_id in self._registry.entries:
            self._live[session_id] = info
        return info

    async def owner(self, session_id: str) -> Owned | None:
        try:
            info = await self.get(session_id)
        except SessionNotFound:
            caller = current()
            closed = any((each.session_id, each.user) == (session_id, caller.user) for each in self._gone)
            return Owned(caller.user, caller.held_to) if closed else None
        return Owned(info.user, info.sandbox_id)

    async def page(self, params: ListSessions) -> SessionPage:
        return await self.table.page(params)

    def turn(self, session_id: str) -> asyncio.Lock:
        """One shell runs one command at a time."""
        lock = self._turns.get(session_id)
        if lock is None:
            lock = self._turns[session_id] = asyncio.Lock()
        return lock

    async def attach(self, session_id: str, sandbox_id: str) -> None:
        """Puts a session on a sandbox, such as a new one after its own has gone, and marks it as used."""
        async with self._registry.use(sandbox_id) as entry:
            entry.has_sessions = True
            await self.table.attach(session_id, sandbox_id, time.time())
        self._live.pop(session_id, None)

    async def copy(self, session_id: str, sandbox_id: str) -> SessionInfo:
        """A new session on another sandbox that goes on from the same conversation."""
        twin = await self.create(sandbox_id)
        await self.table.copy_conversation(session_id, twin.session_id)
        return twin

    async def close(self, session_id: str, sandbox_id: str | None = None) -> None:
        try:
            info = await self.get(session_id, sandbox_id)
        except SessionNotFound:
            return
        await self.table.delete(session_id)
        self._gone.append(info)
        self._live.pop(session_id, None)
        entry = self._registry.entries.get(info.sandbox_id)
        if entry is not None and entry.phase == "running":
            await entry.sandbox.end_session(session_id)

    async def expire(self, before: float) -> None:
        await self.table.delete_unused(before)

    async def _sandbox_closed(self, entry: Entry) -> None:
        """A session with no conversation has nothing left to keep."""
        if entry.has_sessions:
            self._live = {key: info for key, info in self._live.items() if info.sandbox_id != entry.id}
            self._gone += await self.table.delete_without_conversation(entry.id)
