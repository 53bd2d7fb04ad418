"""One long-lived container, as a transport. It knows nothing of what is mounted in it."""

from __future__ import annotations

import asyncio
import copy
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from codework_protocol.drivers import ContainerOptions, Mount
from codework_protocol.errors import DriverUnavailable, ImageUnavailable, SandboxFailed

from ....interface import Status, Terminal
from ...layout import IDLE, INSTALLING
from ...shell.held import ARGV
from ...shell.scripts import words
from ...shell.transport import Channel, SandboxGone, Transport
from .connection import Engine, Refused
from .options import device_mappings, port_bindings
from .streams import Exec, ExecChannel, ExecTerminal, attach, start_exec

HOME_LABEL = "codework.home"
NOT_FOUND, CONFLICT = 404, 409
RESTING = Status("stopped", "The container was idle, and was stopped.")


class ContainerState(msgspec.Struct, rename="pascal"):
    """The part of the engine's description that matters here."""

    running: bool
    paused: bool = False
    exit_code: int | None = None
    out_of_memory: bool = msgspec.field(default=False, name="OOMKilled")


def container_config(
    options: ContainerOptions, image: str, user: str, mounts: Sequence[Mount], installs: bool
) -> dict[str, Any]:
    """The body of the engine's create call. It holds no variable of the caller's, so no secret."""
    ports = port_bindings(options)
    labelled = [each for each in mounts if each.selinux]
    host: dict[str, Any] = {
        "Init": True,
        "CapDrop": ["ALL"],
        "CapAdd": INSTALLING if installs else [],
        "SecurityOpt": ["no-new-privileges"],
        "PidsLimit": options.pids,
        "PortBindings": ports,
        "Binds": [
            f"{each.host_path}:{each.sandbox_path}:{'ro' if each.read_only else 'rw'},{each.selinux}"
            for each in labelled
        ],
        "Mounts": [
            {
                "Type": "volume" if each.is_volume else "bind",
                "Source": each.host_path,
                "Target": each.sandbox_path,
                "ReadOnly": each.read_only,
            }
            for each in mounts
            if not each.selinux
        ],
    }
    host |= {"GroupAdd": list(map(str, options.groups)), "Devices": device_mappings(options)}
    if options.shm_size:
        from docker.utils import parse_bytes

        host["ShmSize"] = parse_bytes(str(options.shm_size).lower())
    if options.runtime:
        host["Runtime"] = options.runtime
    if options.network:
        host["NetworkMode"] = options.network
    if options.cpus:
        host |= {"CpuPeriod": 100_000, "CpuQuota": round(options.cpus * 100_000)}
    if options.memory_bytes:
        host |= {"Memory": options.memory_bytes, "MemorySwap": options.memory_bytes}
    return {
        "Image": image,
        # Added capabilities go to root's execs only if the container is root's, and then to no other's.
        "User": "0:0" if installs else user,
        "Entrypoint": IDLE[:1],
        "Cmd": IDLE[1:],
        "WorkingDir": "/",
        "StopTimeout": 1,
        "ExposedPorts": {port: {} for port in ports},
        "HostConfig": host,
    }


class Container(Transport):
    after_removal = "Close the sandbox, which keeps its work."

    def __init__(self, engine: Engine, key: str, user: str, notify: Callable[[str], None]) -> None:
        self.engine = engine
        self.name = f"codework-{key}"
        self.user = user
        self._notify = notify
        self._starting = asyncio.Lock()
        self._first_shell: Channel | None = None
        self._is_resting = False
        self.status = Status()

    def as_user(self, user: str) -> Container:
        other = copy.copy(self)
        other.user, other._first_shell = user, None
        return other

    async def create(self, config: Mapping[str, Any]) -> None:
        """And starts it. Where it can, its own process runs the first shell, which saves an exec."""
        farewell = secrets.token_hex(12)
        runs_shell = config["User"] == self.user and (await self.engine.facts()).url.startswith("unix:")
        body = {
            **(_with_first_shell(config, farewell) if runs_shell else config),
            **self.engine.kind.settings,
        }
        try:
            made = await self.engine.call(
                lambda api: api.create_container_from_config(body, self.name), creates=True
            )
        except Refused as error:
            if error.status == NOT_FOUND and "image" in error.message.lower():
                raise ImageUnavailable(
                    f"The image {config['Image']} has been removed. Pull or build it again."
                ) from None
            raise
        for warning in made.get("Warnings") or []:
            self._notify(f"{self.engine.kind.name} warns: {warning}")
        if runs_shell:
            self._first_shell = await attach(self.engine, self.name, farewell)
        await self.engine.call(lambda api: api.start(self.name))
        if config["ExposedPorts"]:
            await self.refresh()
        else:
            self.status = Status()

    async def remove(self) -> None:
        if self._first_shell:
            self._first_shell.close()
        await remove_container(self.engine, self.name)

    async def restart(self) -> None:
        with suppress(Refused):  # It is not running.
            await self.engine.call(lambda api: api.stop(self.name, timeout=0))
        await self.ensure_running()

    async def commit(self, repository: str, tag: str, other: str | None = None) -> None:
        """Makes an image of it, or of the container named `other`."""
        pause = (await self.engine.facts()).has_cgroups
        await self.engine.call(
            lambda api: api.commit(other or self.name, repository, tag, pause=pause), creates=True
        )

    async def stop(self, let_go: Callable[[], Awaitable[None]]) -> None:
        """Whoever needs it meanwhile waits, and then starts it again."""
        async with self._starting:
            self.status, self._is_resting = RESTING, True
            await let_go()
            await self.engine.call(lambda api: api.stop(self.name, timeout=1))

    async def refresh(self) -> ContainerState | None:
        """Brings `status` up to date, and returns the engine's state of the container if it exists."""
        try:
            found = await self.engine.call(lambda api: api.inspect_container(self.name))
        except DriverUnavailable as error:
            self.status = Status("stopped", error.message)
            raise
        except Refused as error:
            if error.status != NOT_FOUND:
                raise
            reason = f"The container {self.name} was removed. {self.after_removal}"
            self.status = Status("failed", reason)
            return None
        state = msgspec.convert(found["State"], ContainerState)
        if state.paused:
            self.status = Status("stopped", "The container was paused.")
        elif self._is_resting:
            self.status = RESTING
        elif state.running:
            self.status = Status(ports=_published(found))
        elif state.out_of_memory:
            self.status = Status("stopped", "The container ran out of memory; raise `memoryBytes`.")
        else:
            self.status = Status("stopped", f"The container stopped with status {state.exit_code}.")
        return state

    async def ensure_running(self) -> None:
        async with self._starting:
            state = await self.refresh()
            self._is_resting = False
            if state is None:
                raise SandboxGone(self.status.reason or "")
            if self.status.state == "running":
                return
            reason = self.status.reason
            await self.engine.call(lambda api: (api.unpause if state.paused else api.start)(self.name))
            await self.refresh()
            ended = "" if state.paused else " Its files are intact, and its processes have ended."
            self._notify(f"{reason} It was started again.{ended}")

    async def open(self, argv: Sequence[str]) -> Channel:
        if self._first_shell and tuple(argv) == ARGV:
            channel, self._first_shell = self._first_shell, None
            return channel
        return ExecChannel(await self._start(argv, tty=False))

    async def open_terminal(self, argv: Sequence[str], rows: int, columns: int) -> Terminal:
        return ExecTerminal(await self._start(argv, tty=True))

    async def explain_loss(self) -> None:
        # An exec's streams end a moment before the engine records that the container has.
        for delay in (0, 0.1, 0.4):
            await asyncio.sleep(delay)
            state = await self.refresh()
            if self.status.state != "running":
                death = f"The container died. {self.status.reason}"
                if state is None:
                    raise SandboxGone(death)
                raise SandboxFailed(f"{death} It starts again on next use.", gone=False)

    async def _start(self, argv: Sequence[str], tty: bool) -> Exec:
        if self.status.state == "running":
            try:
                return await start_exec(self.engine, self.name, list(argv), self.user, tty)
            except Refused:
                pass  # It may have stopped since it was last seen.
        await self.ensure_running()
        return await start_exec(self.engine, self.name, list(argv), self.user, tty)


def _with_first_shell(config: Mapping[str, Any], farewell: str) -> dict[str, Any]:
    # The farewell is in two halves, so that a listing of processes does not show it whole.
    script = f"{words(ARGV)}; printf %s {farewell[:9]} {farewell[9:]} >&2; {config['Cmd'][-1]}"
    streams = dict.fromkeys(("OpenStdin", "StdinOnce", "AttachStdin", "AttachStdout", "AttachStderr"), True)
    # The engine must not log the container's output, which is now that of commands.
    host = {**config["HostConfig"], "LogConfig": {"Type": "none"}}
    return {**config, **streams, "Cmd": ["-c", script], "HostConfig": host}


async def remove_container(engine: Engine, name: str) -> None:
    for attempts_left in reversed(range(100)):
        try:
            await engine.call(lambda api: api.remove_container(name, v=True, force=True))
        except Refused as error:
            # A conflict means that a removal is under way, as after a crash of the daemon.
            if error.status == CONFLICT and attempts_left:
                await asyncio.sleep(0.1)
                continue
            if error.status != NOT_FOUND:
                raise
        return


def _published(container: Mapping[str, Any]) -> dict[str, str]:
    ports = container["NetworkSettings"].get("Ports") or {}
    return {
        port.removesuffix("/tcp"): f"{bindings[0]['HostIp'] or '0.0.0.0'}:{bindings[0]['HostPort']}"
        for port, bindings in ports.items()
        if bindings
    }
