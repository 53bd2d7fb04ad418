from codework_protocol import methods
from codework_protocol import ports as wire
from codework_protocol.base import Nothing

from ...sandboxes.service.ports import Ports
from ..call import Call, handles


class PortHandlers:
    def __init__(self, ports: Ports) -> None:
        self._ports = ports

    @handles(methods.PORT_CONNECT)
    async def connect(self, call: Call, params: wire.ConnectPort) -> wire.PortConnection:
        return wire.PortConnection(connection_id=await self._ports.connect(params))

    @handles(methods.PORT_READ)
    async def read(self, call: Call, params: wire.PortRef) -> wire.PortData:
        return await self._ports.read(params)

    @handles(methods.PORT_WRITE)
    async def write(self, call: Call, params: wire.WritePort) -> Nothing:
        await self._ports.write(params)
        return Nothing()

    @handles(methods.PORT_CLOSE)
    async def close(self, call: Call, params: wire.PortRef) -> Nothing:
        await self._ports.close(params)
        return Nothing()
