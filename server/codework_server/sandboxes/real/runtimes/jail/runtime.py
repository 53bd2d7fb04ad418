"""A jail as a runtime. It mounts the host's files as a container does."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from codework_protocol.drivers import Mount
from codework_protocol.errors import SandboxFailed

from ....interface import Status
from ...layout import GIT_CONFIG, SPARE_HOME
from ...proxies import host_proxies, proxies_for
from ...records import HostSide
from ...sandbox import RealSandbox
from ...shell.shells import Shells
from ...shell.transport import Channel
from ..interface import Layers, Runtime, Sharing, end_or_restart
from ..spare_home import copy_spare_home
from .process import JailProcess
from .toolchains import Toolchains, last_installs
from .transport import STOPPED, JailTransport
from .view import sandbox_view, system_view


class JailSettings(Struct, kw_only=True):
    """What was decided at create, and holds for the sandbox's life."""

    bubblewrap: list[str]
    toolchains: Toolchains
    mounts: list[Mount]
    networked: bool
    pids: int | None


class ReadOnlySystem(Layers):
    """Hooks can install only into the workspace and HOME, which the cache keeps itself."""

    def __init__(self, settings: JailSettings) -> None:
        self._settings = settings

    async def identity(self) -> object:
        toolchains = self._settings.toolchains
        return [toolchains, await asyncio.to_thread(last_installs, toolchains), self._settings.mounts]

    async def start_from(self, key: str) -> bool:
        return True

    async def changed_paths(self) -> list[str]:
        return []

    async def save(self, key: str) -> None:
        pass


class JailRuntime(Runtime):
    sharing = Sharing.MOUNTS
    transport: JailTransport

    def __init__(self, host: HostSide, settings: JailSettings) -> None:
        self._host = host
        self._settings = settings
        self._process = JailProcess(host.folder / "jail", host.spec.key)
        self._status = Status()
        self.callers_mounts = settings.mounts
        self.transport = JailTransport(self._process, self._start_again)
        self.layers = ReadOnlySystem(settings)

    def variables(self) -> dict[str, str]:
        return proxies_for(self._host, host_proxies(), "host" if self._settings.networked else "none")

    def status(self) -> Status:
        return self._status

    async def check(self) -> None:
        self._status = Status() if self._process.is_running() else Status("stopped", STOPPED)

    async def start(self, shells: Shells) -> None:
        for name, text in self._settings.toolchains.home_files.items():
            file = self._host.folder / "state/home" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        self._process.allow_start()
        await self._launch()
        await shells.require("start a shell", "true")
        origin = self._host.spec.origin
        source = origin.sandbox if origin and origin.keep_installed else None
        if isinstance(source, RealSandbox) and isinstance(source.runtime, JailRuntime):
            await copy_spare_home(source.context.shells, shells)

    async def open_if_running(self, argv: Sequence[str]) -> Channel:
        return await self.transport.open_if_running(argv)

    async def revive(self) -> None:
        self._process.allow_start()
        await self._launch(closing=True)

    async def end_programs(self, shells: Shells) -> None:
        await end_or_restart(shells, self._restart)

    async def remove(self) -> None:
        await asyncio.to_thread(self._process.remove)

    async def _restart(self) -> None:
        await asyncio.to_thread(self._process.kill)
        await self._launch(closing=True)

    async def _start_again(self) -> None:
        if await self._launch():
            self._host.notices.add(
                f"{STOPPED} It was started again. Its files are intact, and its processes have ended."
            )

    async def _launch(self, closing: bool = False) -> bool:
        try:
            is_new = await asyncio.to_thread(
                self._process.start, partial(self._command, closing), self._settings.pids
            )
        except OSError as error:
            raise SandboxFailed(f"The jail could not start: {error}.") from None
        self._status = Status()
        return is_new

    def _command(self, closing: bool) -> list[str]:
        settings, paths = self._settings, self._settings.toolchains.paths
        variables = {**settings.toolchains.variables, "HOME": SPARE_HOME, "GIT_CONFIG_SYSTEM": GIT_CONFIG}
        return [
            *settings.bubblewrap,
            *(["--share-net"] if settings.networked else []),
            *(word for pair in variables.items() for word in ("--setenv", *pair)),
            *system_view(),
            *sandbox_view(self._host, paths, settings.mounts, settings.networked, closing),
        ]
