"""A tree in memory, with an emulated bash."""

from codework_protocol.drivers import MemoryOptions as Options

from ..driver import Spec
from ..interface import Sandbox
from ..virtual.driver import VirtualDriver
from ..virtual.sandbox import VirtualSandbox, new_tree


class MemoryDriver(VirtualDriver):
    async def create(self, spec: Spec) -> Sandbox:
        spec.options(Options)
        if self.worker_pool is not None:
            return await self.worker_pool.open(spec)
        source, key = (spec.origin.sandbox, spec.origin.snapshot_key) if spec.origin else (None, "")
        image = source.snapshots.images[key] if type(source) is VirtualSandbox else None
        sandbox = VirtualSandbox(new_tree(spec.limits, image), spec.params.env)
        if image is None and isinstance(source, VirtualSandbox):
            await sandbox.copy_from(source, key)
        return sandbox
