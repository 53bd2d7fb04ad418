"""Messages that carry a TCP connection to a server in a sandbox."""

from typing import Annotated

from msgspec import Meta

from .base import Params, Result


class ConnectPort(Params, kw_only=True):
    sandbox_id: str
    port: Annotated[int, Meta(ge=1, le=65535)]


class PortConnection(Result, kw_only=True):
    connection_id: str


class PortRef(Params, kw_only=True):
    sandbox_id: str
    connection_id: str


class WritePort(PortRef, kw_only=True):
    data: str
    """In base64."""


class PortData(Result, kw_only=True):
    data: str = ""
    """In base64."""
    ended: bool = False
    """The server has closed the connection."""
