"""The hosts that a sandbox reaches in these tests. All are on this machine's loopback."""

import asyncio
import gzip
import shutil
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import pip
from aiohttp import web

from codework_server.gateway.authority import Authority
from codework_server.gateway.peers import LONG_BODY

SECRET = "real-secret/0123456789+abcdef"
FROM_ENV = "daemons-own-0123456789"


class Trust:
    """The authority of the tests' own servers, as a company would have one."""

    def __init__(self, folder):
        self._authority = Authority(folder / "authority.pem")
        self.path = folder / "trusted.pem"
        self.path.write_text(self._authority.pem)

    def server(self, host="127.0.0.1"):
        return self._authority.context_for(host)


class Host:
    def __init__(self, name, port, tls):
        self.port = port
        self.entry = f"{name}:{port}"
        self.url = f"{'https' if tls else 'http'}://{self.entry}"
        self.seen = []
        """The headers of each request."""
        self.go_on = asyncio.Event()
        self.left = asyncio.Event()

    async def handle(self, request):
        self.seen.append(request.headers)
        return await getattr(self, f"_{request.match_info['name'] or 'hello'}")(request)

    async def _hello(self, request):
        return web.Response(text="hello")

    async def _body(self, request):
        return web.Response(body=await request.read())

    async def _long(self, request):
        """With the secret at its end. It may promise more than it has."""
        body = bytes(LONG_BODY) + SECRET.encode()
        response = web.StreamResponse()
        if "chunked" not in request.query:
            response.content_length = len(body) + ("missing" in request.query)
        await response.prepare(request)
        if request.method != "HEAD":
            for piece in (body[:LONG_BODY], body[LONG_BODY:-9], body[-9:]):
                await response.write(piece)
        if "missing" in request.query:
            request.transport.close()
        return response

    async def _redirect(self, request):
        return web.Response(status=307, headers={"Location": request.query["to"]})

    async def _echo(self, request):
        """A byte at a time, and in a header too."""
        text = request.headers["Authorization"]
        packed = "gzip" in request.query
        response = web.StreamResponse(
            headers={"X-Echo": text} | ({"Content-Encoding": "gzip"} if packed else {})
        )
        await response.prepare(request)
        for byte in gzip.compress(text.encode()) if packed else text.encode():
            await response.write(bytes([byte]))
            await asyncio.sleep(0)
        return response

    async def _stream(self, request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"data: first\n\n")
        try:
            await self.go_on.wait()
        finally:
            self.left.set()
        await response.write(b"data: last\n\n")
        return response

    async def _socket(self, request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        async for message in connection:
            await connection.send_str(f"{message.data} {request.headers.get('Authorization')}")
        return connection


@asynccontextmanager
async def serve(tls=None, files=None, name="127.0.0.1"):
    """`files` is a folder to serve under /files."""
    listener = socket.create_server(("127.0.0.1", 0))
    host, app = Host(name, listener.getsockname()[1], tls), web.Application(client_max_size=1 << 26)
    if files:
        app.router.add_static("/files", files)
    app.router.add_route("*", "/{name:[a-z]*}", host.handle)
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
    await runner.setup()
    await web.SockSite(runner, listener, ssl_context=tls).start()
    try:
        yield host
    finally:
        await runner.cleanup()


def tool_options(engine, **more):
    """For a container with real curl, git, Python, pip, Node and npm."""
    python = Path("/usr/bin/python3").resolve().name
    programs = ["curl", "python3", "node", "/usr/lib/git-core/git-remote-http"]
    image = engine.image("gateway", programs, {f"/usr/lib/{python}": f"/usr/lib/{python}"})
    folders = {"npm": Path(shutil.which("npm")).resolve().parents[1], "python/pip": Path(pip.__file__).parent}
    mounts = [f"{folder}:/opt/{name}:ro" for name, folder in folders.items()]
    return {"image": image, "mounts": mounts, **more}
