"""A pod, as the place where a sandbox's programs run."""

from __future__ import annotations

from msgspec import Struct

from ....interface import Status
from ...layout import FIND_TOOLS, PRIVATE_GIT, WORKDIR, require_tools
from ...shell.scripts import decode
from ...shell.shells import Shells
from ...workspaces.place import RemotePlace, furnish
from ..interface import Site
from .manifests import CONTAINER, PodOptions, pod_manifest
from .pod import Address, Pod


class Settled(Struct, kw_only=True):
    """What was decided at create, and holds for the sandbox's life."""

    address: Address
    installs: bool = False
    """A hook runs as root."""


class PodPlace(RemotePlace):
    def __init__(self, pod: Pod, site: Site, settled: Settled) -> None:
        self.transport = self._pod = pod
        self.private_git = PRIVATE_GIT if site.worktree else None
        self._site, self._settled = site, settled

    def describe(self) -> str:
        return f"the pod {self._pod}"

    def rescue_commands(self) -> tuple[str, str]:
        kubectl, name = f"kubectl -n {self._pod.address.namespace}", self._pod.name
        return f"{kubectl} cp -c {CONTAINER} {name}:{WORKDIR} FOLDER", f"{kubectl} delete pod {name}"

    def status(self) -> Status:
        return self._pod.status

    async def check(self) -> None:
        await self._pod.check()

    async def start(self, shells: Shells) -> None:
        spec = self._site.spec
        manifest = pod_manifest(spec, self._settled.installs)
        await self._pod.create(manifest, spec.options(PodOptions))
        found = decode(await shells.require("look around the pod", FIND_TOOLS)).splitlines()
        require_tools(found, manifest["spec"]["containers"][0]["image"])
        await furnish(self._site, shells)

    async def revive(self) -> None:
        await self._pod.ensure_running()

    async def remove(self) -> None:
        await self._pod.remove()
