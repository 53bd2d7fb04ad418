"""Who may call over TCP: whoever has a token, unless a foreign web page is behind the request."""

from __future__ import annotations

import hmac
import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from aiohttp import web

from codework_protocol.discovery import is_loopback
from codework_protocol.errors import Unauthorized
from codework_protocol.users import CreateToken, NewToken

from ..principal import HOME, Principal
from ..users.tokens import KEY_LABEL, Tokens
from .sign_in import KEY_SECONDS

LOOPBACK_NAMES = ("localhost",)
SUBPROTOCOL = "codework"
PRINCIPAL = web.RequestKey("principal", Principal)
"""Set on each request to a route that is not open."""


def bearer(request: web.BaseRequest) -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else ""


def _offered(request: web.BaseRequest) -> str:
    """A browser can set no header on a WebSocket, so it offers its token as a second subprotocol."""
    first, _, key = request.headers.get("Sec-WebSocket-Protocol", "").partition(",")
    return key.strip() if first == SUBPROTOCOL and key else bearer(request)


class Access:
    def __init__(
        self,
        token: str,
        tokens: Tokens,
        bound_hosts: Iterable[str],
        hosts: Iterable[str],
        origins: Iterable[str],
    ) -> None:
        self._token, self._tokens = token, tokens
        self._names = {name.lower() for name in (*LOOPBACK_NAMES, *bound_hosts, *hosts)}
        self._beyond_loopback = not all(map(is_loopback, bound_hosts))
        if self._beyond_loopback:
            self._names.add(socket.gethostname().lower())
        self._origins = {origin.rstrip("/").lower() for origin in origins}

    def check_site(self, request: web.BaseRequest) -> None:
        """A foreign Host is how DNS rebinding looks, and a foreign Origin how a hostile page does."""
        host = request.headers.get("Host", "")
        if not self._is_ours(host):
            raise Unauthorized(
                f"The Host {host[:100]!r} is foreign. Add it to `server.allowed_hosts` in config.toml."
            )
        origin = request.headers.get("Origin")
        own = (f"http://{host.lower()}", f"https://{host.lower()}")
        if origin is not None and origin.lower() not in own and not self.is_from_allowed_origin(request):
            raise Unauthorized(
                f"The Origin {origin[:100]!r} is foreign. Add it to `server.allowed_origins` in config.toml."
            )

    def is_from_allowed_origin(self, request: web.BaseRequest) -> bool:
        return "Origin" in request.headers and request.headers["Origin"].lower() in self._origins

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        try:
            # An address, unlike a name, cannot be made to point somewhere else.
            return ipaddress.ip_address(name).is_loopback or self._beyond_loopback or name in self._names
        except ValueError:
            return name in self._names

    async def find(self, given: str) -> Principal | None:
        if hmac.compare_digest(given.encode("utf-8", "surrogateescape"), self._token.encode()):
            return HOME
        return await self._tokens.find(given)

    async def identify(self, request: web.BaseRequest) -> Principal:
        if (principal := await self.find(_offered(request))) is None:
            raise Unauthorized(
                "The token is missing, wrong, expired or revoked. Send `Authorization: Bearer TOKEN`, with "
                "your own token, the daemon's CODEWORK_TOKEN or the content of `token` in its home."
            )
        return principal

    async def new_key(self, principal: Principal) -> NewToken:
        """A token for a browser. It ends with the one that it was made from, also if that is the home's."""
        params = CreateToken(
            label=KEY_LABEL,
            sandbox_id=principal.held_to,
            read_only=principal.read_only,
            expires_seconds=KEY_SECONDS,
        )
        return await self._tokens.create(
            principal, params, home_token=self._token if principal is HOME else None
        )
