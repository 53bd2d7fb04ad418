from codework_protocol import methods
from codework_protocol import runs as wire
from codework_protocol.snapshots import Diff
from codework_protocol.steering import MessageInfo, SendMessage

from ...runs.patches import Patches
from ...runs.supervisor import Supervisor
from ...runs.undo import Undo
from ..call import Call, handles


class RunHandlers:
    def __init__(self, runs: Supervisor, patches: Patches, undo: Undo) -> None:
        self._runs, self._patches, self._undo = runs, patches, undo

    @handles(methods.RUN_START)
    async def start(self, call: Call, params: wire.StartRun) -> wire.RunInfo:
        return await self._runs.start(params)

    @handles(methods.RUN_WAIT)
    async def wait(self, call: Call, params: wire.WaitRun) -> wire.RunInfo:
        seconds = None if params.timeout_ms is None else params.timeout_ms / 1000
        return await self._runs.wait(params.run_id, seconds)

    @handles(methods.RUN_GET)
    async def get(self, call: Call, params: wire.GetRun) -> wire.RunInfo:
        return await self._runs.get(params.run_id, params.with_stdout)

    @handles(methods.RUN_CANCEL)
    async def cancel(self, call: Call, params: wire.RunRef) -> wire.RunInfo:
        return await self._runs.cancel(params.run_id)

    @handles(methods.RUN_SEND)
    async def send(self, call: Call, params: SendMessage) -> MessageInfo:
        return await self._runs.send(params)

    @handles(methods.RUN_LIST)
    async def page(self, call: Call, params: wire.ListRuns) -> wire.RunPage:
        return await self._runs.page(params)

    @handles(methods.RUN_DIFF)
    async def diff(self, call: Call, params: wire.RunRef) -> Diff:
        return await self._patches.whole(await self._runs.describe(params.run_id))

    @handles(methods.RUN_PATCH)
    async def patch(self, call: Call, params: wire.ReadPatch) -> wire.PatchPiece:
        return await self._patches.piece(
            await self._runs.describe(params.run_id), params.offset, params.length
        )

    @handles(methods.RUN_UNDO)
    async def undo(self, call: Call, params: wire.RunRef) -> wire.Undone:
        return await self._undo.undo(params.run_id)
