from functools import partial

from codework_protocol import methods
from codework_protocol import sandboxes as wire

from ...paging import by_age, paginate
from ...sandboxes.service import upkeep
from ...sandboxes.service.execs import Execs
from ...sandboxes.service.registry import Registry
from ..call import Call, handles


class SandboxHandlers:
    def __init__(self, registry: Registry, execs: Execs) -> None:
        self._registry, self._execs = registry, execs

    @handles(methods.SANDBOX_CREATE)
    async def create(self, call: Call, params: wire.CreateSandbox) -> wire.SandboxInfo:
        return (await self._registry.create(params)).info()

    @handles(methods.SANDBOX_GET)
    async def get(self, call: Call, params: wire.SandboxRef) -> wire.SandboxInfo:
        return await self._registry.describe(params.sandbox_id)

    @handles(methods.SANDBOX_LIST)
    async def page(self, call: Call, params: wire.ListSandboxes) -> wire.SandboxPage:
        found = [
            info for info in await self._registry.matching(params.labels) if params.user in (None, info.user)
        ]
        sandboxes, cursor = paginate(found, lambda info: by_age(info.created_at, info.sandbox_id), params)
        return wire.SandboxPage(sandboxes=sandboxes, next_cursor=cursor)

    @handles(methods.SANDBOX_EXEC)
    async def execute(self, call: Call, params: wire.Exec) -> wire.ExecResult:
        deliver = partial(call.connection.notify, methods.SANDBOX_OUTPUT) if call.connection else None
        return await self._execs.run(params, deliver)

    @handles(methods.SANDBOX_CANCEL)
    async def cancel(self, call: Call, params: wire.CancelExec) -> wire.Cancelled:
        return wire.Cancelled(cancelled=await self._execs.cancel(params.sandbox_id, params.exec_id))

    @handles(methods.SANDBOX_CLOSE)
    async def close(self, call: Call, params: wire.CloseSandbox) -> wire.Closed:
        return await self._registry.close(params.sandbox_id, discard=params.discard)

    @handles(methods.SANDBOX_PRUNE)
    async def prune(self, call: Call, params: wire.Prune) -> wire.Pruned:
        return await upkeep.prune(self._registry, params)

    @handles(methods.IMAGE_BUILD)
    async def build_image(self, call: Call, params: wire.BuildImage) -> wire.ImageBuilt:
        async def progress(text: str) -> None:
            if call.connection is not None:
                await call.connection.notify(methods.IMAGE_PROGRESS, wire.BuildProgress(text=text))

        driver = self._registry.catalog.allowed(params.driver)
        return wire.ImageBuilt(image=await driver.build_image(params, progress))
