"""A container that works on a folder of the host, and can change nothing else there."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from codework_protocol.errors import DriverUnavailable, SandboxFailed, Unsupported

from .....git.disk import is_plainly_below, run_tool
from .....git.private import object_folders, write_private_git
from .....git.worktrees import Worktree
from ....archives import spool
from ....interface import Status
from ...layout import (
    BORROWED_OBJECTS,
    FIND_TOOLS,
    GIT_CONFIG,
    HOME_SETUP,
    KEY_LABEL,
    PRIVATE_GIT,
    SPARE_HOME,
    STATE,
    WORKDIR,
    git_config,
    require_tools,
)
from ...orphans import save
from ...sandbox import RealSandbox
from ...shell.scripts import decode, quote
from ...shell.shells import Shells
from ..interface import Place, Site
from .connection import Engine, Refused
from .container import HOME_LABEL, Container, container_config
from .images import remove_if_unused
from .options import ContainerOptions, Mount

FORK_IMAGES = "localhost/codework-fork"
PROBE = f"""
echo "$EUID $GROUPS"
{FIND_TOOLS}
[[ -e {GIT_CONFIG} && -d {SPARE_HOME} ]] || echo unshared
[[ -w {WORKDIR} && -w {STATE} ]] || echo unwritable
name='\\u'; [[ ${{name@P}} == *' '* ]] && echo nameless; :
"""
"""It starts no program. As a prompt, the name of a user that has none is a sentence."""


class Settled(Struct, kw_only=True):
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


class ContainerPlace(Place):
    workdir = WORKDIR
    state_folder = STATE
    shell_setup = HOME_SETUP

    def __init__(self, engine: Engine, site: Site, settled: Settled) -> None:
        self.settled = settled
        self.transport = self.container = Container(engine, site.spec.key, settled.user, site.notices.add)
        self.private_git = PRIVATE_GIT if site.worktree else None
        self._engine = engine
        self._site = site
        self._options = site.spec.options(ContainerOptions)
        self._image = f"{FORK_IMAGES}:{site.spec.key}" if settled.from_container else settled.image
        self._path = Path(site.saved.path)

    def status(self) -> Status:
        return self.container.status

    async def check(self) -> None:
        try:
            await self.container.refresh()
        except DriverUnavailable:
            pass  # The status says so.

    async def start(self, shells: Shells) -> None:
        await self._write_own_files()
        if source := self.settled.from_container:
            tag, pause = self._site.spec.key, (await self._engine.facts()).has_cgroups
            await self._engine.call(lambda api: api.commit(source, FORK_IMAGES, tag, pause=pause))
        try:
            await self._create()
        except Refused as error:
            if "bind source path does not exist" in error.message:
                raise self._unshared() from None
            raise self._unfit(error) if "bash" in error.message else error from None
        try:
            found = await self._look_around(shells)
        except SandboxFailed as error:
            raise self._unfit(error) from None
        await self._settle_in(found)
        origin = self._site.spec.origin
        if source and origin and isinstance(origin.sandbox, RealSandbox):
            await _copy_spare_home(origin.sandbox.context.shells, shells)

    async def revive(self) -> None:
        state = await self.container.refresh()
        if not self._path.exists() and not (state and state["Running"]):
            # It cannot start without its worktree, but a container without one can still read its git folder.
            await self.container.remove()
            self._path = self._site.folder / "vacant"
            self._path.mkdir(exist_ok=True)
            await self._create()
        elif state is None:
            await self._create()

    async def remove(self) -> None:
        await self.container.remove()
        if self.settled.from_container:
            await remove_if_unused(self._engine, self._image)

    async def hand_back(self) -> None:
        if self._lends_files:
            await run_tool("chown", "-Rh", f"0:{os.getegid()}", "--", *self._writable_folders())

    @asynccontextmanager
    async def as_root(self, shells: Shells) -> AsyncIterator[Shells]:
        root = Shells(self.container.as_user("0:0"), self._site.spec.key)
        try:
            yield root
        finally:
            owner = decode(await shells.require("find the user", 'echo -n "$(id -u):$(id -g)"'))
            # Not through a mount of the caller's, which would change the owners of other files of the host.
            if not any(each.sandbox_path.startswith(f"{WORKDIR}/") for each in self.settled.mounts):
                await root.call(
                    f"shopt -s dotglob; chown -Rh --from=0 {quote(owner)} {WORKDIR}/* {PRIVATE_GIT}"
                )
            await root.close()

    @property
    def _lends_files(self) -> bool:
        """Only root can give the files to a user of the caller's choice, and take them back."""
        return os.geteuid() == 0 and self._options.user is not None and not self.settled.rootless

    def _writable_folders(self) -> list[Path]:
        worktree = self._site.worktree
        folders = [self._path, self._site.folder / "state", *([worktree.private_git] if worktree else [])]
        return [folder for folder in folders if folder.exists()]

    async def _write_own_files(self) -> None:
        site = self._site
        (site.folder / "state/home").mkdir()
        for mount in self.settled.mounts:
            self._make_mount_point(mount)
        (site.folder / "gitconfig").write_bytes(os.fsencode(await git_config(site)))
        (site.folder / "gitfile").write_text(f"gitdir: {PRIVATE_GIT}\n")
        (site.folder / "empty").touch()
        for readable in ("gitconfig", "gitfile", "empty"):
            (site.folder / readable).chmod(0o644)
        if site.worktree:
            await self._write_private_git(site.worktree)

    async def _write_private_git(self, worktree: Worktree) -> None:
        site = self._site
        site.saved.new_private_git = not worktree.private_git.exists()
        if site.saved.new_private_git and not site.saved.new_worktree:
            await save(site)
        note = worktree.note()
        note.collected = False
        worktree.write_note(note)
        if site.saved.new_private_git:
            targets = [each.sandbox_path for each in self.settled.mounts]
            mounted = [each.removeprefix(WORKDIR) for each in targets if each.startswith(f"{WORKDIR}/")]
            await write_private_git(
                worktree, [each.sandbox_path for each in _object_mounts(worktree)], mounted
            )

    def _make_mount_point(self, mount: Mount) -> None:
        """The engine would make it as root, whose folders the host's user cannot remove."""
        for inside, outside in ((WORKDIR, self._path), (SPARE_HOME, self._site.folder / "state/home")):
            relative = mount.sandbox_path.removeprefix(f"{inside}/")
            if relative != mount.sandbox_path and is_plainly_below(outside, relative):
                point = outside / relative
                point.parent.mkdir(parents=True, exist_ok=True)
                if not os.path.lexists(point):
                    point.mkdir() if os.path.isdir(mount.host_path) else point.touch()

    async def _create(self) -> None:
        await self.container.create(self._config())

    def _own_mounts(self) -> list[Mount]:
        site, settled = self._site, self.settled
        own = [
            Mount(host_path=str(self._path), sandbox_path=WORKDIR),
            Mount(host_path=str(site.folder / "state"), sandbox_path=self.state_folder),
            Mount(host_path=str(site.folder / "gitconfig"), sandbox_path=GIT_CONFIG, read_only=True),
        ]
        if site.worktree:
            own += [
                Mount(host_path=str(site.worktree.private_git), sandbox_path=PRIVATE_GIT),
                Mount(host_path=str(site.folder / "gitfile"), sandbox_path=f"{WORKDIR}/.git", read_only=True),
            ]
            for objects in _object_mounts(site.worktree):
                own.append(objects)
                # Git would complain of the host's paths in it. What they name is mounted beside it.
                if os.path.isfile(f"{objects.host_path}/info/alternates"):
                    target = f"{objects.sandbox_path}/info/alternates"
                    own.append(
                        Mount(host_path=str(site.folder / "empty"), sandbox_path=target, read_only=True)
                    )
        for mount in own:
            mount.selinux = "z" if settled.selinux else None
            if not os.path.exists(mount.host_path):
                raise SandboxFailed(f"{mount.host_path} has been deleted.")
        return own

    def _config(self) -> dict[str, Any]:
        site, settled = self._site, self.settled
        mounts = self._own_mounts() + settled.mounts
        config = container_config(self._options, self._image, settled.user, mounts, settled.installs)
        uses_spare_home = any(each.sandbox_path.startswith(SPARE_HOME) for each in settled.mounts)
        config["Env"] = [
            f"GIT_CONFIG_SYSTEM={GIT_CONFIG}",
            *([f"HOME={SPARE_HOME}"] if uses_spare_home else []),
        ]
        config["Labels"] = {
            KEY_LABEL: site.spec.key,
            HOME_LABEL: str(site.folder.parent.parent),
            "codework.sandbox": site.spec.sandbox_id,
        }
        return config

    async def _look_around(self, shells: Shells) -> list[str]:
        return decode(await shells.require("look around the container", PROBE)).splitlines()

    async def _settle_in(self, found: list[str]) -> None:
        require_tools(found, self.settled.image)
        if "unshared" in found:
            raise self._unshared()
        user, group = (int(each) for each in found[0].split())
        if self._lends_files and user != 0:
            await self._lend(user, group)
        elif "unwritable" in found:
            cure = "Leave out `options.user` to run as that one."
            if self._options.user is None:
                cure = "If the engine maps users to others, set `options.sharedFiles` to false."
            raise SandboxFailed(
                f"The user {self.settled.user} cannot write to {self._path}, which is the host user's. {cure}"
            )
        if "nameless" in found:
            # Without an entry, whoami, ssh and Node's os.userInfo fail.
            root = Shells(self.container.as_user("0:0"), self._site.spec.key)
            await root.call(f"echo 'codework:x:{user}:{group}::{SPARE_HOME}:/bin/bash' >>/etc/passwd")
            await root.close()

    def _unfit(self, error: SandboxFailed) -> SandboxFailed:
        cause = error.message.removesuffix(" It starts again on next use.")
        return SandboxFailed(
            f"The container could not start. Its image, {self.settled.image}, needs bash, coreutils, git and "
            f"tar, and the user {self.settled.user}. {cause}"
        )

    def _unshared(self) -> Unsupported:
        return Unsupported(
            f"The engine at {self.settled.url} does not see this machine's files, so a worktree cannot be "
            "mounted. Set `options.sharedFiles` to false, and the work is transferred instead."
        )

    async def _lend(self, user: int, group: int) -> None:
        await run_tool("chown", "-Rh", f"{user}:{group}", "--", *self._writable_folders())
        if self._site.worktree:
            # Git on the host refuses a worktree whose top is another user's.
            for path in (self._path, self._path / ".git"):
                os.lchown(path, 0, group)
            self._path.chmod(0o775)


def _object_mounts(worktree: Worktree) -> list[Mount]:
    folders = enumerate(object_folders(worktree.repository))
    return [
        Mount(host_path=str(path), sandbox_path=f"{BORROWED_OBJECTS}/{number}", read_only=True)
        for number, path in folders
    ]


async def _copy_spare_home(source: Shells, target: Shells) -> None:
    """It is a mount, so no image of the container has it."""
    with spool() as archive:
        await source.call(f"tar -C {SPARE_HOME} --one-file-system -cf - .", sink=archive)
        await target.call(f"tar -C {SPARE_HOME} --skip-old-files --no-same-owner -xpf -", archive)
