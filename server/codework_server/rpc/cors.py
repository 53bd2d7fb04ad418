"""Lets the web pages of `server.allowed_origins` call over HTTP. They need a token like anyone else."""

from __future__ import annotations

from aiohttp import web

from .access import Access

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, If-Match, If-None-Match, Range",
    "Access-Control-Max-Age": "600",
}


def answer_preflight(access: Access, request: web.Request) -> web.Response | None:
    """A browser asks this without the token."""
    if request.method == "OPTIONS" and access.is_from_allowed_origin(request):
        return web.Response(status=204, headers=_PREFLIGHT)
    return None


async def share_response(access: Access, request: web.Request, response: web.StreamResponse) -> None:
    if access.is_from_allowed_origin(request):
        response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
        response.headers["Access-Control-Expose-Headers"] = "ETag, Content-Range"
        response.headers.add("Vary", "Origin")
