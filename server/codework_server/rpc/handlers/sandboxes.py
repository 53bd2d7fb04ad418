from functools import partial

from codework_protocol import methods
from codework_protocol import sandboxes as wire

from ...paging import by_age, paginate
from ...sandboxes.service import upkeep
from ..call import Call, handles


@handles(methods.SANDBOX_CREATE)
async def create(call: Call, params: wire.CreateSandbox) -> wire.SandboxInfo:
    return (await call.services.registry.create(params)).info()


@handles(methods.SANDBOX_GET)
async def get(call: Call, params: wire.SandboxRef) -> wire.SandboxInfo:
    return await call.services.registry.describe(params.sandbox_id)


@handles(methods.SANDBOX_LIST)
async def page(call: Call, params: wire.ListSandboxes) -> wire.SandboxPage:
    found = await call.services.registry.matching(params.labels)
    sandboxes, cursor = paginate(found, lambda info: by_age(info.created_at, info.sandbox_id), params)
    return wire.SandboxPage(sandboxes=sandboxes, next_cursor=cursor)


@handles(methods.SANDBOX_EXEC)
async def execute(call: Call, params: wire.Exec) -> wire.ExecResult:
    deliver = partial(call.connection.notify, methods.SANDBOX_OUTPUT) if call.connection else None
    return await call.services.execs.run(params, deliver)


@handles(methods.SANDBOX_CANCEL)
async def cancel(call: Call, params: wire.CancelExec) -> wire.Cancelled:
    return wire.Cancelled(cancelled=await call.services.execs.cancel(params.sandbox_id, params.exec_id))


@handles(methods.SANDBOX_CLOSE)
async def close(call: Call, params: wire.SandboxRef) -> wire.Closed:
    return await call.services.registry.close(params.sandbox_id)


@handles(methods.SANDBOX_PRUNE)
async def prune(call: Call, params: wire.Prune) -> wire.Pruned:
    return await upkeep.prune(call.services.registry, params)


@handles(methods.IMAGE_BUILD)
async def build_image(call: Call, params: wire.BuildImage) -> wire.ImageBuilt:
    async def progress(text: str) -> None:
        if call.connection is not None:
            await call.connection.notify(methods.IMAGE_PROGRESS, wire.BuildProgress(text=text))

    driver = call.services.registry.catalog.allowed(params.driver)
    return wire.ImageBuilt(image=await driver.build_image(params, progress))
