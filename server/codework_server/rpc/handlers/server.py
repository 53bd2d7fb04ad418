import asyncio
import os
from functools import cache
from pathlib import Path
from typing import Any

from codework_protocol import PROTOCOL_VERSION, VERSION, methods
from codework_protocol.base import NoParams, Nothing
from codework_protocol.errors import Forbidden
from codework_protocol.server import CancelRequest, DescribeServer, ServerInfo, ServerLimits

from ...agents.catalog import AgentCatalog
from ...principal import Principal
from ...sandboxes.service.catalog import Catalog
from ...users import rules
from ..call import Call, handles


@cache
def _document() -> dict[str, Any]:
    from codework_protocol.generate.openrpc import document

    return document()


def _may_run(principal: Principal, kind: str) -> bool:
    try:
        rules.agent(kind, principal, "agent.kind")
    except Forbidden:
        return False
    return True


class ServerHandlers:
    def __init__(
        self, home: Path, embedded: bool, limits: ServerLimits, catalog: Catalog, agents: AgentCatalog
    ) -> None:
        self._agents = agents
        self._home, self._embedded, self._limits, self._catalog = home, embedded, limits, catalog

    @handles(methods.DISCOVER)
    async def discover(self, call: Call, params: NoParams) -> dict[str, Any]:
        return await asyncio.to_thread(_document)

    @handles(methods.SERVER_INFO)
    async def info(self, call: Call, params: DescribeServer) -> ServerInfo:
        admin, drivers = call.principal.admin, await self._catalog.describe() if params.drivers else []
        return ServerInfo(
            version=VERSION,
            protocol_version=PROTOCOL_VERSION,
            pid=os.getpid() if admin else 0,
            home=str(self._home) if admin else "",
            embedded=self._embedded,
            drivers=drivers,
            limits=self._limits,
            workers=self._catalog.pool.describe() if admin and self._catalog.pool else [],
            agents=[kind for kind in self._agents.kinds() if _may_run(call.principal, kind)],
        )

    @handles(methods.CANCEL_REQUEST)
    async def cancel_request(self, call: Call, params: CancelRequest) -> Nothing:
        if call.connection is not None:
            call.connection.cancel(params.id)
        return Nothing()
