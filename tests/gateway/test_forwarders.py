"""Each forwarder, as a process on this machine, against the gateway's end of its frames."""

import asyncio
import os
import socket
from importlib.resources import files

import pytest

from codework_server.gateway.frames import Frames
from codework_server.sandboxes.real.shell.host import HostTransport
from codework_server.tasks import Tasks

pytestmark = pytest.mark.toolchain
PROGRAMS = {"py": ["python3", "-ISc"], "js": ["node", "-e"], "pl": ["perl", "-e"]}


async def echo(connection):
    reader, writer = await asyncio.open_connection(sock=connection)
    try:
        while data := await reader.read(1 << 18):
            writer.write(data)
            await writer.drain()
        writer.write(b"bye")
    except OSError:
        pass
    finally:
        writer.close()


@pytest.mark.parametrize("ending", PROGRAMS)
async def test_connections_are_whole_and_a_stuck_one_holds_up_no_other(ending):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    source = files("codework_server.gateway").joinpath(f"forwarders/forward.{ending}").read_text()
    channel = await HostTransport({"PATH": "/usr/local/bin:/usr/bin"}).open(
        [*PROGRAMS[ending], source, str(port), ""]
    )
    tasks, echoes = Tasks(), Tasks()
    frames = Frames(channel, lambda connection: echoes.start(echo(connection)))

    async def round_trip(size):
        data = os.urandom(size)
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(data)
        writer.write_eof()
        assert await reader.read() == data + b"bye"
        writer.close()

    try:
        await frames.ready()
        serving = tasks.start(frames.serve())
        _, stuck = await asyncio.open_connection("127.0.0.1", port)
        stuck.write(bytes(48 << 20))
        await asyncio.gather(*map(round_trip, [0, 1, 3 << 20] * 5))
        assert stuck.transport.get_write_buffer_size() > 0
        stuck.transport.abort()
        await echoes.finish()
        channel.end_input()
        await serving
    finally:
        channel.close()
        await tasks.cancel()
