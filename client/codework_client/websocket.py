"""A WebSocket to the daemon, over TCP or its unix socket."""

from __future__ import annotations

from typing import Literal

import aiohttp

from codework_protocol.errors import CodeworkError, LimitExceeded, Overloaded, Unauthorized

from .address import Address
from .errors import ConnectionFailed, ConnectionLost
from .http import open_session, unreachable

HEARTBEAT_SECONDS = 30


class WebSocketChannel:
    def __init__(
        self, session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse[Literal[False]]
    ) -> None:
        self._session, self._socket = session, socket

    @classmethod
    async def open(cls, address: Address) -> WebSocketChannel:
        address = address.refreshed()
        session = open_session(address)
        try:
            socket: aiohttp.ClientWebSocketResponse[Literal[False]] = await session.ws_connect(
                f"{address.url}/rpc", max_msg_size=0, heartbeat=HEARTBEAT_SECONDS, decode_text=False
            )
        except BaseException as error:
            await session.close()
            if isinstance(error, aiohttp.WSServerHandshakeError):
                raise _refused(address, error.status) from None
            if isinstance(error, aiohttp.ClientError | OSError):
                raise unreachable(address, error) from None
            raise
        return cls(session, socket)

    async def send(self, message: bytes) -> None:
        try:
            await self._socket.send_frame(message, aiohttp.WSMsgType.TEXT)
        except (aiohttp.ClientError, OSError):
            raise ConnectionLost from None

    async def receive(self) -> bytes | None:
        message = await self._socket.receive()
        if message.type in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
            return bytes(message.data)
        if self._socket.close_code == aiohttp.WSCloseCode.MESSAGE_TOO_BIG:
            raise LimitExceeded(
                "A request was far larger than the limit `requestBytes`.", limit="requestBytes"
            )
        return None

    async def close(self) -> None:
        await self._socket.close()
        await self._session.close()


def _refused(address: Address, status: int) -> CodeworkError:
    if status == 401:
        return Unauthorized(
            f"{address} refused the token, which is wrong or has ended. Use `codework login`, or set "
            "CODEWORK_TOKEN to your own or to the content of `token` in its home."
        )
    if status == 503:
        return Overloaded(f"{address} has no room for another connection. Retry soon.", retryAfterMs=1000)
    if status == 403:
        return Unauthorized(
            f"{address} refused that host name. Add it to `server.allowed_hosts` in its config.toml."
        )
    return ConnectionFailed(f"{address} answered with HTTP {status}, and not as a codework daemon.")
