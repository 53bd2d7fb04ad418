"""Serves the console's files, and the two requests that sign a browser in."""

from __future__ import annotations

from pathlib import Path

from aiohttp import web

from ..principal import Principal
from ..users.tokens import KEY_LABEL
from .access import PRINCIPAL, Access, bearer
from .sign_in import TICKET_SECONDS, Tickets

FOLDER = Path(__file__).parent.parent / "console"
TICKET_PATH = "/console/ticket"
KEY_PATH = "/console/key"

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    # With these two, the browser refuses to parse any string as markup or as a script.
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_FILE_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_SECRET_HEADERS = {"Cache-Control": "no-store"}


class Console:
    def __init__(self, access: Access) -> None:
        self._access, self._tickets = access, Tickets()
        self._files = {"/": FOLDER / "index.html"} | {
            f"/console/{path.relative_to(FOLDER).as_posix()}": path
            for path in FOLDER.glob("*/**/*")
            if path.suffix in _TYPES
        }
        self.open_paths = {*self._files, KEY_PATH}
        """The files hold nothing secret, and a request for a key is checked here."""

    def routes(self) -> list[web.RouteDef]:
        files = [web.get(path, self._file) for path in self._files]
        return [*files, web.post(TICKET_PATH, self._ticket), web.post(KEY_PATH, self._key)]

    async def _file(self, request: web.Request) -> web.FileResponse:
        path = self._files[request.path]
        content_type = f"{_TYPES[path.suffix]}; charset=utf-8"
        return web.FileResponse(path, headers={**_FILE_HEADERS, "Content-Type": content_type})

    async def _ticket(self, request: web.Request) -> web.Response:
        answer = {"ticket": self._tickets.new(_no_key(request[PRINCIPAL])), "seconds": TICKET_SECONDS}
        return web.json_response(answer, headers=_SECRET_HEADERS)

    async def _key(self, request: web.Request) -> web.Response:
        """For a ticket, or for a token that someone pasted."""
        principal = self._tickets.spend(bearer(request)) or await self._access.find(bearer(request))
        key = await self._access.new_key(_no_key(principal))
        return web.json_response({"key": key.token}, headers=_SECRET_HEADERS)


def _no_key(principal: Principal | None) -> Principal:
    """A console's key cannot sign another browser in."""
    if principal is None or (principal.token and principal.token.label == KEY_LABEL):
        raise web.HTTPUnauthorized(headers={"WWW-Authenticate": "Bearer"})
    return principal
