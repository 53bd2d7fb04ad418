from msgspec import to_builtins
from msgspec.structs import replace

from codework_protocol import methods
from codework_protocol import sandboxes as wire
from codework_protocol.base import Nothing

from ...agents.continuing import kept_agent
from ...sandboxes.service.sessions import Sessions
from ..call import Call, handles


class SessionHandlers:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions

    @handles(methods.SESSION_CREATE)
    async def create(self, call: Call, params: wire.CreateSession) -> wire.SessionInfo:
        return await self._sessions.create(params.sandbox_id, params.session_id)

    @handles(methods.SESSION_GET)
    async def get(self, call: Call, params: wire.SessionRef) -> wire.SessionInfo:
        session = await self._sessions.get(params.session_id, params.sandbox_id)
        if agent := await kept_agent(self._sessions.table, session):
            return replace(session, agent={"kind": agent.kind, **to_builtins(agent)})
        return session

    @handles(methods.SESSION_LIST)
    async def page(self, call: Call, params: wire.ListSessions) -> wire.SessionPage:
        return await self._sessions.page(params)

    @handles(methods.SESSION_CLOSE)
    async def close(self, call: Call, params: wire.SessionRef) -> Nothing:
        await self._sessions.close(params.session_id, params.sandbox_id)
        return Nothing()
