from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from codework_protocol import egress as wire
from codework_protocol import methods
from codework_protocol.base import Nothing
from codework_protocol.errors import Unsupported
from codework_protocol.sandboxes import SandboxRef

from ...sandboxes.service.registry import Registry
from ..call import Call, handles

if TYPE_CHECKING:
    from ...sandboxes.gate.gate import Gate


class EgressHandlers:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    @asynccontextmanager
    async def _gate(self, sandbox_id: str) -> AsyncIterator[Gate]:
        async with self._registry.use(sandbox_id) as entry:
            if entry.sandbox.gate is None:
                raise Unsupported(f"The sandbox {sandbox_id!r} was not created with `egress`.")
            yield entry.sandbox.gate

    @handles(methods.EGRESS_GET)
    async def get(self, call: Call, params: SandboxRef) -> wire.EgressInfo:
        async with self._gate(params.sandbox_id) as gate:
            return await gate.describe()

    @handles(methods.EGRESS_SET)
    async def change(self, call: Call, params: wire.ChangeEgress) -> wire.EgressInfo:
        async with self._gate(params.sandbox_id) as gate:
            await gate.change(params)
            return await gate.describe()

    @handles(methods.SECRET_SET)
    async def set_secret(self, call: Call, params: wire.SetSecret) -> Nothing:
        async with self._gate(params.sandbox_id) as gate:
            await gate.set_secret(params.name, params)
        return Nothing()

    @handles(methods.SECRET_REMOVE)
    async def remove_secret(self, call: Call, params: wire.SecretRef) -> Nothing:
        async with self._gate(params.sandbox_id) as gate:
            await gate.remove_secret(params.name)
        return Nothing()
