from codework_protocol import methods
from codework_protocol import usage as wire

from ...store.usage import UsageTable
from ..call import Call, handles


class UsageHandlers:
    def __init__(self, table: UsageTable) -> None:
        self._table = table

    @handles(methods.USAGE_GET)
    async def get(self, call: Call, params: wire.GetUsage) -> wire.UsageReport:
        return await self._table.report(params)
