"""A pod as a runtime."""

from __future__ import annotations

from msgspec import Struct

from codework_protocol.drivers import PodOptions

from ....driver import Spec
from ....interface import Status
from ...layout import FIND_TOOLS, WORKDIR, require_tools
from ...shell.scripts import decode
from ...shell.shells import Shells
from ..interface import Rescue, Runtime, Sharing
from .manifests import CONTAINER, pod_manifest
from .pod import Address, Pod
from .unplugging import FIND_NETWORK, ONLY_A_POLICY, unplugged


class PodSettings(Struct, kw_only=True):
    """What was decided at create, and holds for the sandbox's life."""

    address: Address
    installs: bool = False
    """A hook runs as root."""


class PodRuntime(Runtime):
    sharing = Sharing.NONE

    def __init__(self, pod: Pod, spec: Spec, settings: PodSettings) -> None:
        self.transport = self._pod = pod
        self._spec = spec
        self._settings = settings

    def status(self) -> Status:
        return self._pod.status

    async def check(self) -> None:
        await self._pod.check()

    async def start(self, shells: Shells) -> None:
        manifest = pod_manifest(self._spec, self._settings.installs)
        gated = self._spec.params.egress is not None
        await self._pod.create(
            manifest, self._spec.options(PodOptions), unplugged(manifest) if gated else None
        )
        found = decode(await shells.require("look around the pod", FIND_TOOLS + FIND_NETWORK)).splitlines()
        if gated and "plugged" in found:
            self._spec.tell(ONLY_A_POLICY)
        require_tools(found, manifest["spec"]["containers"][0]["image"])

    async def revive(self) -> None:
        await self._pod.ensure_running()

    async def remove(self) -> None:
        await self._pod.remove()

    def rescue(self) -> Rescue:
        kubectl, name = f"kubectl -n {self._pod.address.namespace}", self._pod.name
        copy = f"{kubectl} cp -c {CONTAINER} {name}:{WORKDIR} FOLDER"
        return Rescue(f"the pod {self._pod}", copy, f"{kubectl} delete pod {name}")
