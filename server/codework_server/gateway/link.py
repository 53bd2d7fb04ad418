"""Keeps a forwarder running in one sandbox, and takes the connections that programs make to it."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from importlib.resources import files

from codework_protocol.errors import CodeworkError, SandboxFailed
from codework_protocol.racing import first_of

from ..tasks import Tasks
from . import proxy
from .frames import Channel, Frames
from .grants import PROXY_PORT
from .handover import Handover
from .tenant import Tenant

Open = Callable[[Sequence[str]], Awaitable[Channel]]
"""Starts a program in the sandbox, if that is running."""

MOST_CONNECTIONS = 512
START_SECONDS = 20
LONGEST_PAUSE = 3

_LAUNCH = """
python=$1 node=$2 perl=$3; shift 3
type -P python3 >/dev/null && exec python3 -ISc "$python" "$@"
type -P perl >/dev/null && exec perl -e "$perl" "$@"
type -P node >/dev/null && NODE_OPTIONS= exec node -e "$node" "$@"
echo 'For `egress`, the image needs python3, perl or node.' >&2
"""
_SOURCES = [
    files(__package__).joinpath(f"forwarders/forward.{end}").read_text() for end in ("py", "js", "pl")
]


class Link:
    def __init__(self, tenant: Tenant, open_channel: Open) -> None:
        self._tenant, self._open = tenant, open_channel
        self._connections, self._tasks = Tasks(), Tasks()
        self._starting = asyncio.Lock()
        self._running: asyncio.Task[None] | None = None
        self._keeping: asyncio.Task[None] | None = None

    def keep(self) -> None:
        """From now on the forwarder is started again whenever it ends."""
        self._keeping = self._keeping or self._tasks.start(self._keep())

    async def ensure(self) -> asyncio.Task[None]:
        """Returns once programs can connect, with the task that ends when the forwarder does."""
        async with self._starting:
            if self._running is None or self._running.done():
                self._running = await self._start()
            return self._running

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._connections.cancel()

    async def _keep(self) -> None:
        pause = 0.05
        while True:
            with suppress(CodeworkError):  # The daemon's next `Connect` is told why.
                await asyncio.wait([await self.ensure()])
                pause = 0.05
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)

    async def _start(self) -> asyncio.Task[None]:
        with ExitStack() as held:
            handover = Handover(self._tenant.folder.state, self._tenant.grant.shared_state)
            held.callback(handover.close)
            try:
                async with asyncio.timeout(START_SECONDS):
                    argv = ["bash", "-c", _LAUNCH, "forwarder", *_SOURCES, str(PROXY_PORT), handover.offer()]
                    channel = await self._open(argv)
                    held.callback(channel.close)
                    frames = Frames(channel, self._take)
                    await frames.ready()
            except TimeoutError:
                raise SandboxFailed("The gateway's forwarder did not start in time.") from None
            handover.accept(self._take)
            running = self._tasks.start(first_of(frames.serve(), frames.keep_alive()))
            release = held.pop_all().close
            running.add_done_callback(lambda _: release())
            return running

    def _take(self, connection: socket.socket) -> None:
        if len(self._connections) < MOST_CONNECTIONS:
            self._connections.start(proxy.serve(self._tenant, connection))
        else:
            connection.close()
