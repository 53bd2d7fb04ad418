from codework_protocol import methods
from codework_protocol import snapshots as wire
from codework_protocol.base import Nothing

from ...sandboxes.service.registry import Registry
from ...sandboxes.service.snapshots import SnapshotService, diff_sandbox
from ..call import Call, handles


class SnapshotHandlers:
    def __init__(self, registry: Registry, snapshots: SnapshotService) -> None:
        self._registry, self._snapshots = registry, snapshots

    @handles(methods.SANDBOX_SNAPSHOT)
    async def take(self, call: Call, params: wire.TakeSnapshot) -> wire.SnapshotInfo:
        async with self._registry.use(params.sandbox_id) as entry:
            return await self._snapshots.take(entry, params.snapshot_id, params.label)

    @handles(methods.SANDBOX_RESTORE)
    async def restore(self, call: Call, params: wire.SnapshotRef) -> wire.Restored:
        async with self._registry.use(params.sandbox_id) as entry:
            return await self._snapshots.restore(entry, params.snapshot_id)

    @handles(methods.SANDBOX_DIFF)
    async def diff(self, call: Call, params: wire.DiffSandbox) -> wire.Diff:
        async with self._registry.use(params.sandbox_id) as entry:
            return await diff_sandbox(entry, params)

    @handles(methods.SANDBOX_FORK)
    async def fork(self, call: Call, params: wire.ForkSandbox) -> wire.Forked:
        async with self._registry.use(params.sandbox_id) as entry:
            return await self._snapshots.fork(entry, params)

    @handles(methods.SNAPSHOT_LIST)
    async def page(self, call: Call, params: wire.ListSnapshots) -> wire.SnapshotPage:
        return self._snapshots.page(await self._registry.get(params.sandbox_id), params)

    @handles(methods.SNAPSHOT_DELETE)
    async def delete(self, call: Call, params: wire.SnapshotRef) -> Nothing:
        async with self._registry.use(params.sandbox_id) as entry:
            await self._snapshots.delete(entry, params.snapshot_id)
        return Nothing()
