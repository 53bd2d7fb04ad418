"""A container on an engine that cannot see this machine's files. Its own are in volumes."""

from __future__ import annotations

import socket
import tempfile
from pathlib import Path
from typing import Any

from codework_protocol.errors import Unsupported

from ....driver import Spec
from ...layout import KEY_LABEL, OWN, WORKDIR
from ...shell.shells import Shells
from ...workspaces.place import LOSS, RemotePlace, furnish
from ..interface import Site
from .connection import Engine, Refused
from .container import HOME_LABEL, NOT_FOUND, Container, container_config
from .options import ContainerOptions, Mount
from .runtime import ContainerPlace, Settled


async def sees_files(engine: Engine, key: str, image: str, home: Path) -> bool:
    """Whether it can mount a folder that was made just now. Its address does not tell: a socket may be
    forwarded from another machine, and the daemon may be in a container itself."""
    trial = Container(engine, key, "", lambda _: None)
    with tempfile.TemporaryDirectory(dir=home) as folder:
        Path(folder, key).touch()
        mounts = [Mount(host_path=folder, sandbox_path=OWN)]
        config = container_config(ContainerOptions(network="none"), image, "0", mounts, installs=False)
        config["Labels"] = {KEY_LABEL: key, HOME_LABEL: str(home)}
        try:
            await engine.call(lambda api: api.create_container_from_config(config, trial.name))
            # Docker refuses a source that it lacks, but Podman makes an empty one.
            await engine.call(lambda api: list(api.get_archive(trial.name, f"{OWN}/{key}")[0]))
        except Refused as error:
            if Path(folder).name in error.message or error.status == NOT_FOUND:
                return False
            raise
        finally:
            await trial.remove()
    return True


def check_remote(spec: Spec, url: str) -> None:
    given = {"copyToWorktree": spec.params.copy_to_worktree, "mounts": spec.options(ContainerOptions).mounts}
    for name, value in given.items():
        if value:
            raise Unsupported(
                f"The engine at {url} does not see this machine's files, so `{name}` cannot be used. Copy "
                "files in with `fs.import` (`codework cp`). If it does see them, set `options.sharedFiles`."
            )


class RemoteContainerPlace(ContainerPlace, RemotePlace):
    def __init__(self, engine: Engine, site: Site, settled: Settled) -> None:
        super().__init__(engine, site, settled)
        self.container.after_removal = LOSS

    def describe(self) -> str:
        return f"the container {self.container.name} at {self.settled.url}"

    def rescue_commands(self) -> tuple[str, str]:
        command, name = self._engine.kind.name, self.container.name
        return f"{command} cp {name}:{WORKDIR} FOLDER", f"{command} rm -fv {name}"

    async def revive(self) -> None:
        await self.container.ensure_running()

    @property
    def _lends_files(self) -> bool:
        return False

    async def _write_own_files(self) -> None:
        """There are none on the host."""

    def _own_mounts(self) -> list[Mount]:
        return []

    def _config(self) -> dict[str, Any]:
        config = super()._config()
        config["HostConfig"]["Mounts"] = [
            {"Type": "volume", "Target": path, "VolumeOptions": {"NoCopy": True}} for path in (WORKDIR, OWN)
        ]
        # Daemons on several machines may share the engine, and their homes the same path.
        config["Labels"][HOME_LABEL] = f"{socket.gethostname()}:{config['Labels'][HOME_LABEL]}"
        return config

    async def _look_around(self, shells: Shells) -> list[str]:
        root = Shells(self.container.as_user("0:0"), self._site.spec.key)
        try:
            await root.require("open the volumes to the user", f"chmod 777 {WORKDIR} {OWN}")
        finally:
            await root.close()
        await furnish(self._site, shells)
        return await super()._look_around(shells)
