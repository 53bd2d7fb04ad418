"""`python -m codework_server.daemon.gateway HOME`: the gateway, given the drivers to reach sandboxes with."""

from __future__ import annotations

import asyncio
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

from ..gateway import keeper


def _load(home: Path) -> keeper.Serve:
    """These are loaded once the socket listens, so that the daemon does not wait for them."""
    from codework_protocol.errors import SandboxFailed

    from ..config import Config
    from ..gateway.frames import Channel
    from ..gateway.service import Gateway
    from ..git.disk import read_record
    from ..sandboxes.real.driver import RealDriver
    from ..sandboxes.real.orphans import spec_of
    from ..sandboxes.real.records import COPY_NAME, RecordCopy, sandbox_folders
    from ..sandboxes.service.catalog import Catalog
    from . import logs

    logs.configure("warning")
    config, folders = Config(), sandbox_folders(home)

    async def run(listener: socket.socket, memory: keeper.SharedMemory) -> None:
        catalog = Catalog(home, config)

        async def open_channel(key: str, argv: Sequence[str]) -> Channel:
            if (copy := read_record(folders / key / COPY_NAME, RecordCopy)) is None:
                raise SandboxFailed("The sandbox has no record on the host.")
            driver = catalog.get(copy.driver)
            assert isinstance(driver, RealDriver)
            return await driver.reach(spec_of(copy, key, config.limits), copy.record, argv)

        try:
            await Gateway(home, folders, memory, open_channel).run(listener)
        finally:
            await catalog.shut_down()

    return lambda listener, memory: asyncio.run(run(listener, memory))


if __name__ == "__main__":
    keeper.start(Path(sys.argv[1]), lambda: _load(Path(sys.argv[1])))
