"""A TCP connection to a server in a sandbox. Bash makes it, so no port is published and no tool needed."""

from __future__ import annotations

from codework_protocol.errors import SandboxFailed

from ....deadlines import Deadline
from .shells import START_SECONDS, NoAnswer
from .transport import Channel, Transport

# Servers that listen on `localhost` often have only its IPv6 address.
# Closing a channel may kill its first process, so a subshell ends the connection.
_CONNECT = """
{ exec 3<>"/dev/tcp/127.0.0.1/$1" || exec 3<>"/dev/tcp/::1/$1"; } 2>/dev/null || exit
printf +
(cat <&0 >&3 & cat <&3 & wait -n; kill $(jobs -p))
exit
"""


class PortStream:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._first = b""

    @classmethod
    async def open(cls, transport: Transport, port: int) -> PortStream:
        async with Deadline(START_SECONDS, NoAnswer):
            stream = cls(await transport.open(["bash", "-c", _CONNECT, "port", str(port)]))
            try:
                if not (greeting := await stream.read()).startswith(b"+"):
                    raise SandboxFailed(f"Nothing in the sandbox listens on port {port}.")
            except BaseException:
                stream.close()
                raise
        stream._first = greeting[1:]
        return stream

    async def read(self) -> bytes:
        data, self._first = self._first, b""
        while not data and (output := await self._channel.read()):
            data = output.data if output.stream == "stdout" else b""
        return data

    async def write(self, data: bytes) -> None:
        self._channel.write(data)
        await self._channel.drain()

    def close(self) -> None:
        self._channel.end_input()
        self._channel.close()
