"""Makes jails, and refuses what a jail could not keep."""

from __future__ import annotations

import asyncio
import os
from pathlib import Path
from typing import Any

import msgspec

from codework_protocol.drivers import JailOptions
from codework_protocol.errors import DriverUnavailable, InvalidParams, Unsupported
from codework_protocol.sandboxes import Reclaimed

from .....config import Policy
from ....driver import Spec
from ...records import HostSide, RealRecord
from ..callers_mounts import checked_mounts
from ..interface import Runtime, RuntimeProvider
from .runtime import JailRuntime, JailSettings
from .support import can_limit_pids, find_bubblewrap
from .toolchains import find_toolchains
from .view import private_folders

PIDS = 4096
CONTAINER = "Use the docker or podman driver."
REFUSALS = {
    "cpus": f"A jail has no control group, so it cannot enforce `cpus`. {CONTAINER}",
    "memoryBytes": f"A jail has no control group, so it cannot enforce `memoryBytes`. {CONTAINER}",
    "image": f"A jail runs the host's own programs, and takes no `image`. {CONTAINER}",
    "user": f"A jail runs as the daemon's user, and takes no `user`. {CONTAINER}",
    "ports": "A jail publishes no `ports`. Reach one with `codework forward`.",
}


class OptionsAndRefusals(JailOptions, kw_only=True):
    """These are known only so that the refusal can say why."""

    cpus: Any = None
    memory_bytes: Any = None
    image: Any = None
    user: Any = None
    ports: Any = None


class JailProvider(RuntimeProvider):
    options = OptionsAndRefusals

    def __init__(self, home: Path, policy: Policy) -> None:
        self._home = home
        self._policy = policy
        self._bubblewrap: list[str] | None = None

    def runtime(self, host: HostSide) -> Runtime:
        return JailRuntime(host, msgspec.convert(host.record.runtime, JailSettings))

    async def unavailable(self) -> str | None:
        try:
            await self._find_bubblewrap()
        except DriverUnavailable as error:
            return error.message
        return None

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        options = spec.options(OptionsAndRefusals)
        for name, refusal in REFUSALS.items():
            if spec.params.options.get(name) not in (None, []):
                raise Unsupported(refusal)
        # A fork's limits may be those of a virtual source.
        if not spec.origin and (limits := spec.params.limits) and (limits.memory_bytes or limits.tasks):
            raise Unsupported(f"A jail cannot enforce `limits.memoryBytes` or `limits.tasks`. {CONTAINER}")
        if needs_root:
            raise Unsupported(f"A jail's system is read-only, so no hook can have `sudo`. {CONTAINER}")
        if options.pids and not can_limit_pids():
            raise Unsupported(
                f"A jail can enforce `pids` only from Linux 5.14, and not for root. {CONTAINER}"
            )
        if options.network == "host" and spec.params.egress is not None:
            raise InvalidParams("With `egress` the gateway is the only way out. Leave out `options.network`.")
        private = private_folders(self._home, record.root, record.common)
        settings = JailSettings(
            mounts=checked_mounts(options.mounts, record.root, self._policy),
            bubblewrap=await self._find_bubblewrap(),
            toolchains=await asyncio.to_thread(find_toolchains, os.environ, private),
            networked=options.network == "host",
            pids=options.pids or (PIDS if can_limit_pids() else None),
        )
        record.runtime = msgspec.to_builtins(settings)

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return [Reclaimed(kind="jail", name=f"codework-jail-{spec.key}")]

    async def _find_bubblewrap(self) -> list[str]:
        self._bubblewrap = self._bubblewrap or await asyncio.to_thread(find_bubblewrap)
        return self._bubblewrap
