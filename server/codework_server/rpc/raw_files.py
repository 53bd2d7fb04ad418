"""`GET` and `PUT` of a sandbox's file as plain bytes, whatever its size, and `GET` of a folder as a tar."""

from __future__ import annotations

import asyncio
import os
import posixpath
import secrets
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from codework_protocol import errors, methods
from codework_protocol.base import Params
from codework_protocol.files import ABSENT, ExportArchive, Part, ReadFile, WriteFile, Written
from codework_protocol.method import Method

from ..sandboxes.service.files import Files
from ..sandboxes.service.versions import PIECE_BYTES, version_of
from . import envelope
from .access import PRINCIPAL
from .dispatch import Dispatcher

P = TypeVar("P", bound=Params)

ROUTE = "/sandboxes/{sandboxId}/files"
ARCHIVE_ROUTE = "/sandboxes/{sandboxId}/archive"
MOST_TRANSFERS = 32
"""Of one user. Each holds one piece in memory."""
PAUSE_SECONDS = 60
# The content is a sandbox's, and the origin is the console's.
_NEVER_RENDERED = {
    "Content-Type": "application/octet-stream",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cache-Control": "no-store",
    "Accept-Ranges": "bytes",
}
_STATUSES: dict[type[errors.CodeworkError], int] = {
    errors.InvalidParams: 400,
    errors.InvalidRequest: 400,
    errors.Unauthorized: 401,
    errors.Forbidden: 403,
    errors.SandboxNotFound: 404,
    errors.SnapshotNotFound: 404,
    errors.FileNotFound: 404,
    errors.TimedOut: 408,
    errors.FileError: 409,
    errors.FileChanged: 412,
    errors.LimitExceeded: 413,
    errors.Overloaded: 503,
    errors.StorageFailed: 507,
}
_SENDING = web.RequestKey("sending", bool)


class RawFiles:
    def __init__(self, dispatcher: Dispatcher, files: Files) -> None:
        self._dispatcher, self._files = dispatcher, files
        self._transfers: Counter[str] = Counter()

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get(ROUTE, partial(self._serve, methods.FS_READ, ("path", "snapshotId"), self._get)),
            web.put(ROUTE, partial(self._serve, methods.FS_WRITE, ("path", "mode"), self._put)),
            web.get(
                ARCHIVE_ROUTE,
                partial(self._serve, methods.FS_EXPORT, ("path",), self._get_archive),
                allow_head=False,
            ),
        ]

    async def _serve(
        self,
        method: Method[P, Any],
        allowed: tuple[str, ...],
        work: Callable[[web.Request, P], Awaitable[web.StreamResponse]],
        request: web.Request,
    ) -> web.StreamResponse:
        user = request[PRINCIPAL].user
        self._transfers[user] += 1
        try:
            if self._transfers[user] > MOST_TRANSFERS or not self._dispatcher.accepting:
                raise errors.Overloaded("The daemon takes no more transfers now. Retry soon.")
            params = _params(request, method.params, allowed)
            return await self._dispatcher.guard.call(
                request[PRINCIPAL], method, params, partial(work, request)
            )
        except (errors.CodeworkError, ConnectionError, TimeoutError) as error:
            if isinstance(error, errors.CodeworkError) and not request.get(_SENDING):
                status, body = _STATUSES.get(type(error), 502), envelope.failure(None, error)
                return web.Response(status=status, body=body, content_type="application/json")
            if request.transport is not None:
                request.transport.abort()  # The body is then shorter than its length, which a client notices.
            return web.Response(status=500)
        finally:
            self._transfers[user] -= 1

    async def _get(self, request: web.Request, params: ReadFile) -> web.StreamResponse:
        async with self._files.opened(params) as file:
            try:
                start, stop, _ = request.http_range.indices(file.size)
            except ValueError:
                raise errors.InvalidParams("`Range` must be one range of bytes.") from None
            response = web.StreamResponse(headers=_NEVER_RENDERED)
            name = quote(posixpath.basename(params.path), safe="")
            response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
            if "Range" in request.headers:
                if start >= stop:
                    return web.Response(status=416, headers={"Content-Range": f"bytes */{file.size}"})
                response.set_status(206)
                response.headers["Content-Range"] = f"bytes {start}-{stop - 1}/{file.size}"
            if file.whole is not None:
                response.etag = await version_of(file.whole)
            response.content_length = stop - start
            request[_SENDING] = True
            await response.prepare(request)
            async for piece in file.pieces(start, start if request.method == "HEAD" else stop):
                await asyncio.wait_for(response.write(piece), PAUSE_SECONDS)
            return response

    async def _get_archive(self, request: web.Request, params: ExportArchive) -> web.StreamResponse:
        """It is packed first, so that a failure is an error and never a short archive."""
        with tempfile.TemporaryFile() as archive:
            await self._files.pack_whole(params, archive)
            response = web.StreamResponse(headers={**_NEVER_RENDERED, "Accept-Ranges": "none"})
            response.headers["Content-Disposition"] = "attachment; filename=files.tar"
            response.content_length = archive.seek(0, os.SEEK_END)
            archive.seek(0)
            request[_SENDING] = True
            await response.prepare(request)
            while piece := await asyncio.to_thread(archive.read, PIECE_BYTES):
                await asyncio.wait_for(response.write(piece), PAUSE_SECONDS)
            return response

    async def _put(self, request: web.Request, params: WriteFile) -> web.StreamResponse:
        piece, written = await _next_piece(request), Written(size=0)
        if len(piece) < PIECE_BYTES:
            written = await self._files.write_bytes(params, piece)
        else:
            params.part = part = Part(upload_id=secrets.token_hex(8), offset=0)
            try:
                while True:
                    written = await self._files.write_bytes(params, piece)
                    if part.last:
                        break
                    piece = await _next_piece(request)
                    part.offset, part.last = written.size, len(piece) < PIECE_BYTES
            finally:
                await asyncio.shield(self._files.uploads.abandon(params.sandbox_id, part.upload_id))
        response = web.Response(body=msgspec.json.encode(written), content_type="application/json")
        response.etag = written.version
        return response


def _params(request: web.Request, shape: type[P], allowed: tuple[str, ...]) -> P:
    given: dict[str, Any] = dict(request.query)
    if "path" not in given or given.keys() - allowed:
        raise errors.InvalidParams(f"The query must have `path`, and can have only: {', '.join(allowed)}.")
    try:
        if shape is WriteFile:
            given |= {"content": "", "mode": int(given["mode"], 8) if "mode" in given else None}
            if "If-Match" in request.headers:
                given["ifVersion"] = request.headers["If-Match"].strip('"')
            elif request.headers.get("If-None-Match") == "*":
                given["ifVersion"] = ABSENT
        return msgspec.convert(given | request.match_info, shape)
    except (ValueError, msgspec.ValidationError) as error:
        raise errors.InvalidParams(f"The query or `If-Match` is not valid: {error}.") from None


async def _next_piece(request: web.Request) -> bytes:
    """Shorter than a whole one only at the end."""
    piece = bytearray()
    try:
        while len(piece) < PIECE_BYTES:
            more = await asyncio.wait_for(request.content.read(PIECE_BYTES - len(piece)), PAUSE_SECONDS)
            if not more:
                break
            piece += more
    except TimeoutError:
        raise errors.TimedOut(
            f"The body stopped coming for {PAUSE_SECONDS} s. Nothing was written."
        ) from None
    except (ConnectionError, web.RequestPayloadError, HttpProcessingError):
        raise errors.InvalidRequest("The body was cut short or badly encoded. Nothing was written.") from None
    return bytes(piece)
