"""A container as a runtime. It mounts the host's files or, on an engine that cannot see them, volumes."""

from __future__ import annotations

import os
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from msgspec import Struct, field

from codework_protocol.drivers import ContainerOptions, Mount
from codework_protocol.errors import DriverUnavailable, InvalidParams, SandboxFailed, Unsupported

from .....git.disk import run_tool
from ....interface import Status
from ...layout import (
    FIND_TOOLS,
    GIT_CONFIG,
    KEY_LABEL,
    OWN,
    PRIVATE_GIT,
    SPARE_HOME,
    STATE,
    WORKDIR,
    require_tools,
)
from ...mounts import own_mounts, writable_folders
from ...proxies import proxies_for
from ...records import HostSide
from ...sandbox import RealSandbox
from ...shell.scripts import decode, quote, words
from ...shell.shells import Shells
from ...shell.transport import Channel
from ..interface import LOSS, Rescue, Runtime, Sharing, end_or_restart
from ..spare_home import copy_spare_home
from .connection import Engine, Refused
from .container import HOME_LABEL, Container, container_config
from .images import remove_if_unused
from .layers import ContainerLayers
from .streams import ExecChannel, start_exec
from .user_settings import container_proxies

FORK_IMAGES = "localhost/codework-fork"
PROBE = f"""
echo "$EUID $GROUPS"
{FIND_TOOLS}
[[ -e {GIT_CONFIG} && -d {SPARE_HOME} ]] || echo unshared
[[ -w {WORKDIR} && -w {STATE} ]] || echo unwritable
name='\\u'; [[ ${{name@P}} == *' '* ]] && echo nameless; :
"""
"""It starts no program. For a user who is not in /etc/passwd, bash expands `\\u` to "I have no name!"."""


class ContainerSettings(Struct, kw_only=True):
    """What was decided at create, and holds for the sandbox's life."""

    url: str
    image: str
    user: str
    mounts: list[Mount] = field(default_factory=list)
    installs: bool = False
    """A hook runs as root."""
    selinux: bool = False
    rootless: bool = False
    """The container's root is the host's user."""
    from_container: str | None = None
    """The container whose installed state a fork starts from."""
    remote: bool = False
    """The engine does not see this machine's files."""
    gated: bool = False
    """It has `egress`, and so no network."""


class ContainerRuntime(Runtime):
    can_stop = True

    def __init__(self, engine: Engine, host: HostSide, settings: ContainerSettings) -> None:
        self.settings = settings
        self.sharing = Sharing.NONE if settings.remote else Sharing.MOUNTS
        self.callers_mounts = settings.mounts
        self.transport = self.container = Container(engine, host.spec.key, settings.user, host.notices.add)
        if settings.remote:
            self.container.after_removal = LOSS
        self._engine = engine
        self._host = host
        self._options = host.spec.options(ContainerOptions)
        self.image = f"{FORK_IMAGES}:{host.spec.key}" if settings.from_container else settings.image
        self.layers = ContainerLayers(self, host.folder.parent.parent)

    def status(self) -> Status:
        return self.container.status

    def variables(self) -> dict[str, str]:
        return proxies_for(self._host, container_proxies(self.settings.url), self._options.network)

    async def check(self) -> None:
        try:
            await self.container.refresh()
        except DriverUnavailable:
            pass  # The status says so.

    async def start(self, shells: Shells) -> None:
        if source := self.settings.from_container:
            await self.container.commit(FORK_IMAGES, self._host.spec.key, source)
        try:
            await self.container.create(self._config())
        except Refused as error:
            if "bind source path does not exist" in error.message:
                raise self._unshared() from None
            raise self._unfit(error) if "bash" in error.message else error from None
        try:
            if self.settings.remote:
                async with self._shells_of("0:0") as root:
                    await root.require("open the volumes to the user", f"chmod 777 {WORKDIR} {OWN}")
            found = decode(await shells.require("look around the container", PROBE)).splitlines()
        except SandboxFailed as error:
            raise self._unfit(error) from None
        await self._fit_user(found)
        await self._open_new_volumes()
        origin = self._host.spec.origin
        if source and origin and isinstance(origin.sandbox, RealSandbox):
            await copy_spare_home(origin.sandbox.context.shells, shells)

    async def open_if_running(self, argv: Sequence[str]) -> Channel:
        """With no check first, which a container that is just stopping would pass."""
        return ExecChannel(
            await start_exec(self._engine, self.container.name, list(argv), self.settings.user, False)
        )

    async def revive(self) -> None:
        if self.settings.remote:
            await self.container.ensure_running()
            return
        state = await self.container.refresh()
        # One whose worktree was deleted cannot start again, but a new one can still read its git folder.
        if state is None or not (state.running or self._host.path.exists()):
            await self.container.remove()
            await self.container.create(self._config(closing=True))

    async def end_programs(self, shells: Shells) -> None:
        await end_or_restart(shells, self.container.restart)

    async def stop(self, shells: Shells) -> None:
        await self.container.stop(shells.drop_idle)

    async def remove(self) -> None:
        await self.container.remove()
        if self.settings.from_container:
            await remove_if_unused(self._engine, self.image)

    async def hand_back(self) -> None:
        if self._lends_files:
            await run_tool("chown", "-Rh", f"0:{os.getegid()}", "--", *writable_folders(self._host))

    @asynccontextmanager
    async def as_root(self, shells: Shells) -> AsyncIterator[Shells]:
        async with self._shells_of("0:0") as root:
            try:
                yield root
            finally:
                user = decode(await shells.require("find the user", 'echo -n "$(id -u):$(id -g)"'))
                # Not through a mount of the caller's, which would give away other files of the host.
                if not any(each.sandbox_path.startswith(f"{WORKDIR}/") for each in self.settings.mounts):
                    await root.call(
                        f"shopt -s dotglob; chown -Rh --from=0 {quote(user)} {WORKDIR}/* {PRIVATE_GIT}"
                    )

    def as_user(self, user: str, shells: Shells) -> AbstractAsyncContextManager[Shells]:
        # Only a root that was left its capabilities can make files in the worktree, or give them back.
        if self.settings.installs and user.partition(":")[0] in ("root", "0"):
            return self.as_root(shells)
        return self._shells_of(user)

    def rescue(self) -> Rescue:
        command, name = self._engine.kind.name, self.container.name
        return Rescue(
            f"the container {name} at {self.settings.url}",
            f"{command} cp {name}:{WORKDIR} FOLDER",
            f"{command} rm -fv {name}",
        )

    @asynccontextmanager
    async def _shells_of(self, user: str) -> AsyncIterator[Shells]:
        shells = Shells(self.container.as_user(user), self._host.spec.key)
        try:
            yield shells
        except SandboxFailed as error:
            if "no matching entries in" in error.message:
                message = (
                    f"The sandbox's image has no user or group {user!r}. Give one that it has, or a UID."
                )
                raise InvalidParams(message, user=user) from None
            raise
        finally:
            await shells.close()

    @property
    def _lends_files(self) -> bool:
        """Only root can give the host's files to a user of the caller's choice, and take them back."""
        settings = self.settings
        is_rootful = os.geteuid() == 0 and not settings.rootless
        return is_rootful and self._options.user is not None and not settings.remote

    def _config(self, closing: bool = False) -> dict[str, Any]:
        host, settings = self._host, self.settings
        own = [] if settings.remote else own_mounts(host, closing)
        for mount in own:
            mount.selinux = "z" if settings.selinux else None
        mounts = own + settings.mounts
        config = container_config(self._options, self.image, settings.user, mounts, settings.installs)
        if settings.gated:
            config["HostConfig"]["NetworkMode"] = "none"
        uses_spare_home = any(each.sandbox_path.startswith(SPARE_HOME) for each in settings.mounts)
        config["Env"] = [
            f"GIT_CONFIG_SYSTEM={GIT_CONFIG}",
            *([f"HOME={SPARE_HOME}"] if uses_spare_home else []),
        ]
        home = str(host.folder.parent.parent)
        if settings.remote:
            config["HostConfig"]["Mounts"] += [
                {"Type": "volume", "Target": path, "VolumeOptions": {"NoCopy": True}}
                for path in (WORKDIR, OWN)
            ]
            # Daemons on several machines may share the engine, and their homes the same path.
            home = f"{socket.gethostname()}:{home}"
        config["Labels"] = {
            KEY_LABEL: host.spec.key,
            HOME_LABEL: home,
            "codework.sandbox": host.spec.sandbox_id,
        }
        return config

    async def _fit_user(self, found: list[str]) -> None:
        """Acts on the lines that `PROBE` wrote."""
        require_tools(found, self.settings.image)
        user, group = (int(each) for each in found[0].split())
        if self.sharing is Sharing.MOUNTS and "unshared" in found:
            raise self._unshared()
        if self._lends_files and user != 0:
            await self._lend(user, group)
        elif self.sharing is Sharing.MOUNTS and "unwritable" in found:
            raise self._unwritable()
        if "nameless" in found:
            # Without an entry, whoami, ssh and Node's os.userInfo fail.
            async with self._shells_of("0:0") as root:
                await root.call(f"echo 'codework:x:{user}:{group}::{SPARE_HOME}:/bin/bash' >>/etc/passwd")

    async def _open_new_volumes(self) -> None:
        """An engine makes them root's."""
        if targets := [each.sandbox_path for each in self.settings.mounts if each.is_volume]:
            script = f'for each in {words(targets)}; do [[ $(ls -A "$each") ]] || chmod 777 "$each"; done'
            async with self._shells_of("0:0") as root:
                await root.call(script)

    async def _lend(self, user: int, group: int) -> None:
        await run_tool("chown", "-Rh", f"{user}:{group}", "--", *writable_folders(self._host))
        if self._host.worktree:
            # Git on the host refuses a worktree whose top is another user's.
            for path in (self._host.path, self._host.path / ".git"):
                os.lchown(path, 0, group)
            self._host.path.chmod(0o775)

    def _unfit(self, error: SandboxFailed) -> SandboxFailed:
        cause = error.message.removesuffix(" It starts again on next use.")
        return SandboxFailed(
            f"The container could not start. Its image, {self.settings.image}, needs bash, coreutils, git "
            f"and tar, and the user {self.settings.user}. {cause}"
        )

    def _unshared(self) -> Unsupported:
        return Unsupported(
            f"The engine at {self.settings.url} does not see this machine's files, so a worktree cannot be "
            "mounted. Set `options.sharedFiles` to false, and the work is transferred instead."
        )

    def _unwritable(self) -> SandboxFailed:
        cure = "Leave out `options.user` to run as that one."
        if self._options.user is None:
            cure = "If the engine maps users to others, set `options.sharedFiles` to false."
        user, path = self.settings.user, self._host.path
        return SandboxFailed(f"The user {user} cannot write to {path}, which is the host user's. {cure}")
