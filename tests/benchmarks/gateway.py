"""A container behind the gateway, beside one that connects directly, in the same run and turn about.

    python -m tests.benchmarks.gateway

As root, since it starts a private Docker engine. Both containers ask one server, which has a socket on this
machine's loopback and one on the engine's own.
"""

import asyncio
import socket
import statistics
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from codework_client import DriverChoice
from tests.gateway.hosts import SECRET, Trust, tool_options
from tests.gateway.processes import gateway_pids
from tests.rigs.engines import shared_engine
from tests.rigs.repositories import make_repository

from .measure import held, milliseconds, running

REQUESTS, MEGABYTES, ROUNDS, CREATES = 300, 500, 3, 9


class Way(NamedTuple):
    secure: bool = True
    has_secret: bool = False
    download: str = "sized"
    shared: bool = True


WAYS = {
    "TLS, tunnelled": Way(),
    "plain HTTP": Way(secure=False),
    "plain HTTP, chunked": Way(secure=False, download="chunked"),
    "TLS, with a secret": Way(has_secret=True),
    "TLS, by exec": Way(shared=False),
}


async def answer(request):
    if request.path == "/small":
        return web.Response(text="hello\n")
    response, piece = web.StreamResponse(), bytes(1_000_000)
    if request.path == "/sized":
        response.content_length = MEGABYTES * len(piece)
    await response.prepare(request)
    if request.path != "/stream":
        for _ in range(MEGABYTES):
            await response.write(piece)
    else:
        await response.write(b"data: first\n\n")
        await asyncio.sleep(0.2)
    return response


async def measure(sandbox, url, download):
    """On a kept connection: ms for a request and to a stream's first line, MB/s, and the best request."""
    curl = 'curl -sSf --cacert /tmp/trusted -H "Authorization: $TOKEN"'

    async def numbers(command):
        result = await sandbox.exec(command)
        assert result.exit_code == 0, result
        return [float(each) for each in result.stdout.split()]

    times = await numbers(f"{curl} -o /dev/null -w '%{{time_total}}\\n' '{url}/small?[1-{REQUESTS}]'")
    stamp = "while read -r line; do [[ $line == data:* || $line == hello* ]] && echo $EPOCHREALTIME; done"
    stamps = await numbers(f"{curl} -N {url}/small {url}/stream | {stamp}; :")
    (speed,) = await numbers(f"{curl} -o /dev/null -w '%{{speed_download}}' {url}/{download}")
    return statistics.median(times) * 1000, (stamps[1] - stamps[0]) * 1000, speed / 1e6, min(times) * 1000


async def compare(client, engine, trust, runner, name):
    secure, has_secret, download, shared = WAYS[name]
    near, far = engine.listen(), socket.create_server(("127.0.0.1", 0))
    for listener in (near, far):
        await web.SockSite(runner, listener, ssl_context=trust.server() if secure else None).start()
    hosts = [f"127.0.0.1:{each.getsockname()[1]}" for each in (near, far)]
    options = tool_options(engine, scratch=True, mounts=[])
    secrets = {"TOKEN": {"value": SECRET, "hosts": hosts[1:]}} if has_secret else {}
    async with (
        await client.create_sandbox(sandbox=DriverChoice("docker", {**options, "network": "host"})) as direct,
        await client.create_sandbox(
            sandbox=DriverChoice("docker", {**options, "sharedFiles": shared}),
            egress={"allow": hosts[1:]},
            secrets=secrets,
        ) as gated,
    ):
        await direct.exec("cat >/tmp/trusted", stdin=trust.path.read_text())
        await gated.exec("cp $NODE_EXTRA_CA_CERTS /tmp/trusted")
        urls = [f"{'https' if secure else 'http'}://{host}" for host in hosts]
        rounds = [
            [await measure(direct, urls[0], download), await measure(gated, urls[1], download)]
            for _ in range(ROUNDS)
        ]
    before, after = (
        [statistics.median(each[side][at] for each in rounds) for at in range(4)] for side in (0, 1)
    )
    print(
        f"{name:22} request {before[0]:5.2f} -> {after[0]:5.2f} ms   "
        f"at best {before[3]:4.2f} -> {after[3]:4.2f} ms   "
        f"first line {before[1]:5.1f} -> {after[1]:5.1f} ms   "
        f"download {before[2]:5.0f} -> {after[2]:5.0f} MB/s ({after[2] / before[2]:.2f})"
    )


async def creates(client, engine, repository):
    choice, times = DriverChoice("docker", tool_options(engine, network="none", mounts=[])), ([], [])
    for number in range(CREATES + 1):
        for side, egress in enumerate((None, {"allow": []})):
            async with AsyncExitStack() as stack:

                async def create(branch=f"b{number}-{side}", egress=egress):
                    made = await client.create_sandbox(
                        sandbox=choice, cwd=repository, branch=branch, egress=egress
                    )
                    await stack.enter_async_context(made)

                times[side].append(await milliseconds(create))
    plain, gated = (statistics.median(each[1:]) for each in times)
    print(f"create {plain:.0f} -> {gated:.0f} ms ({gated / plain:.2f}); the first {times[1][0]:.0f} ms")


async def main(engine, folder):
    trust, runner = Trust(folder), web.ServerRunner(web.Server(answer, access_log=None))
    await runner.setup()
    with running(env={**engine.env, "SSL_CERT_FILE": str(trust.path)}) as daemon:
        async with daemon.connect() as client:
            await creates(client, engine, make_repository(folder / "repository"))
            pid = gateway_pids(daemon.home)[1]
            before = held(pid).peak
            for name in WAYS:
                await compare(client, engine, trust, runner, name)
            print(f"the gateway's peak memory {before >> 20} -> {held(pid).peak >> 20} MiB")
    await runner.cleanup()


if __name__ == "__main__":
    with shared_engine("docker") as docker, tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(docker, Path(scratch)))
