"""The proxy in the tests' own process, with a client that goes through it."""

import asyncio
import socket
import ssl

import aiohttp

from codework_protocol.egress import Egress
from codework_server.gateway import proxy
from codework_server.gateway.grants import Folder, Grant, Key, Unstored
from codework_server.gateway.tenant import Tenant
from codework_server.tasks import Tasks

from .hosts import SECRET

PLACEHOLDER = "codework-placeholder-1"


class Gateway:
    def __init__(self, folder, trust):
        self.folder, self.trust, self.tasks = Folder(folder), trust, Tasks()
        self.folder.path.mkdir(parents=True)
        self.daemon_port = None
        self.tenant = Tenant(self.folder, Grant(version=1, sandbox_id="sb", egress=Egress()), self._port)

    def _port(self):
        return self.daemon_port

    async def __aenter__(self):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.setblocking(False)
        self.port = self.listener.getsockname()[1]
        self.tasks.start(self._accept())
        context = ssl.create_default_context(cadata=self.tenant.authority.pem + self.trust.path.read_text())
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        connector = aiohttp.TCPConnector(ssl=context)
        self.http = aiohttp.ClientSession(connector=connector, proxy=f"http://127.0.0.1:{self.port}")
        return self

    async def __aexit__(self, *_):
        await self.http.close()
        await self.tasks.cancel()
        self.listener.close()

    async def _accept(self):
        while True:
            connection, _ = await asyncio.get_running_loop().sock_accept(self.listener)
            self.tasks.start(proxy.serve(self.tenant, connection))

    async def grant(self, *allow, secret_for=(), value=SECRET, allowance=None, **unstored):
        grant = Grant(version=1, sandbox_id="sb", egress=Egress(allow=list(allow)))
        grant.keys = {PLACEHOLDER: Key(name="TOKEN", hosts=list(secret_for), value=value)}
        grant.allowances = {"run": allowance} if allowance else {}
        await self.tenant.load(grant, Unstored(**{"authorities": str(self.trust.path), **unstored}))

    async def get(self, url, method="GET", **more):
        try:
            async with self.http.request(method, url, **more) as response:
                return response.status, await response.text()
        except aiohttp.ClientHttpProxyError as error:
            return error.status, error.message

    async def raw(self, request):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(request.encode())
        status = await reader.readline()
        writer.close()
        return int(status.split()[1])
