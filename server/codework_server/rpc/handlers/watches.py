from functools import partial

from codework_protocol import methods
from codework_protocol import searches as wire
from codework_protocol.base import Nothing

from ...sandboxes.finding.watches import Watches
from ..call import Call, handles


class WatchHandlers:
    def __init__(self, watches: Watches) -> None:
        self._watches = watches

    @handles(methods.FS_WATCH)
    async def start(self, call: Call, params: wire.WatchFiles) -> wire.Watching:
        if call.connection is None or not params.notify:
            return await self._watches.start(params, None)
        watching = await self._watches.start(params, partial(call.connection.notify, methods.FS_CHANGED))
        call.connection.on_close.append(partial(self._watches.end, params.sandbox_id, watching.watch_id))
        return watching

    @handles(methods.FS_CHANGES)
    async def changes(self, call: Call, params: wire.ReadChanges) -> wire.PathChanges:
        return await self._watches.changes(params)

    @handles(methods.FS_UNWATCH)
    async def end(self, call: Call, params: wire.WatchRef) -> Nothing:
        await self._watches.end(params.sandbox_id, params.watch_id)
        return Nothing()
