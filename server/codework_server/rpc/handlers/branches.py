from codework_protocol import merges as wire
from codework_protocol import methods

from ...merges.pushes import Pushes
from ...merges.queue import MergeQueue
from ...merges.review import Review
from ...merges.updates import Updates
from ..call import Call, handles


class BranchHandlers:
    def __init__(self, queue: MergeQueue, updates: Updates, pushes: Pushes, review: Review) -> None:
        self._queue, self._updates, self._pushes, self._review = queue, updates, pushes, review

    @handles(methods.SANDBOX_MERGE)
    async def merge(self, call: Call, params: wire.MergeBranch) -> wire.MergeResult:
        return await self._queue.merge(params)

    @handles(methods.SANDBOX_UPDATE)
    async def update(self, call: Call, params: wire.UpdateSandbox) -> wire.UpdateResult:
        return await self._updates.update(params)

    @handles(methods.SANDBOX_PUSH)
    async def push(self, call: Call, params: wire.PushBranch) -> wire.PushResult:
        return await self._pushes.push(params)

    @handles(methods.BRANCH_LIST)
    async def page(self, call: Call, params: wire.ListBranches) -> wire.BranchPage:
        return await self._review.unmerged(params)

    @handles(methods.BRANCH_GET)
    async def get(self, call: Call, params: wire.CompareBranch) -> wire.BranchDetails:
        return await self._review.describe(params)

    @handles(methods.BRANCH_DIFF)
    async def diff(self, call: Call, params: wire.DiffBranch) -> wire.BranchDiff:
        return await self._review.diff(params)

    @handles(methods.BRANCH_DISCARD)
    async def discard(self, call: Call, params: wire.BranchRef) -> wire.Discarded:
        return await self._review.discard(params)
