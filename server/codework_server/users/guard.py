"""The one place where a call is authorised: when it begins, and again whenever rights are taken away."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from codework_protocol.base import Params
from codework_protocol.errors import CodeworkError, Forbidden, SandboxNotFound, Unauthorized
from codework_protocol.events import ReadEvents
from codework_protocol.method import READING, Method, Need

from ..principal import HOME, Principal, acting_as
from .audit import Audit
from .ownership import SANDBOX, Ownership
from .vetting import named_ids, vet

P = TypeVar("P", bound=Params)
R = TypeVar("R")

_POLL_SECONDS = 0.05


@dataclass(slots=True, eq=False)
class _Lease:
    principal: Principal
    need: Need
    params: Params | None
    deadline: asyncio.Timeout
    refusal: CodeworkError | None = None


class Guard:
    def __init__(self, ownership: Ownership, audit: Audit) -> None:
        self.ownership, self._audit = ownership, audit
        self._leases: set[_Lease] = set()
        self.calls: Counter[str] = Counter()
        """In flight, by user."""

    async def call(
        self, principal: Principal, method: Method[P, Any], params: P, handler: Callable[[P], Awaitable[R]]
    ) -> R:
        """An HTTP route that does a method's work also comes through here, with that method's params."""
        outcome, result = "cancelled", None
        self.calls[principal.user] += 1
        try:
            with acting_as(principal):
                if principal is HOME and method.need is not None:
                    result = await handler(params)
                else:
                    result = await self._call_checked(principal, method, params, handler)
            outcome = "ok"
            return result
        except Exception as error:
            outcome = error.kind if isinstance(error, CodeworkError) else "internal_error"
            raise
        finally:
            self.calls[principal.user] -= 1
            if method.need not in READING:
                self._audit.record(principal, method.name, outcome, params, result)

    async def _call_checked(
        self, principal: Principal, method: Method[P, Any], params: P, handler: Callable[[P], Awaitable[R]]
    ) -> R:
        need = method.need
        if need is None or not principal.may_call(need):
            raise _refusal(principal, method)
        if not method.relieving:
            principal.account.check("calls", self.calls[principal.user])
        if need is Need.LIST:
            params = _own_only(principal, method, params)
        if isinstance(params, ReadEvents) and params.sandbox_id is not None:
            await self._await_create(principal, params.sandbox_id, params.wait_ms / 1000)
        async with self.lease(principal, need, params):
            if not principal.admin:
                vet(params, principal, self.ownership.kinds)
            return await handler(params)

    async def _await_create(self, principal: Principal, sandbox_id: str, seconds: float) -> None:
        """A reader of events may come before the create that it wants to watch."""
        while seconds > 0 and not principal.ended:
            try:
                return await self.ownership.check(principal, Need.VIEW, SANDBOX, sandbox_id)
            except SandboxNotFound:
                await asyncio.sleep(_POLL_SECONDS)
                seconds -= _POLL_SECONDS
        return None

    @asynccontextmanager
    async def lease(
        self, principal: Principal, need: Need = Need.ANY, params: Params | None = None
    ) -> AsyncIterator[None]:
        """The block is cut short, with the reason, when the token ends or loses what `params` name."""
        lease = _Lease(principal, need, params, asyncio.timeout(principal.seconds_left))
        try:
            async with lease.deadline:
                if need is not Need.SELF:  # A call that revokes its own token is still answered.
                    self._leases.add(lease)
                await self._check(lease)
                yield
        except TimeoutError:
            if not lease.deadline.expired():
                raise
            raise lease.refusal or _ended() from None
        finally:
            self._leases.discard(lease)

    async def _check(self, lease: _Lease) -> None:
        if lease.principal.ended:
            raise _ended()
        if lease.params is not None and not lease.principal.admin:
            for param, name, may_be_new in named_ids(lease.params, self.ownership.kinds):
                await self.ownership.check(lease.principal, lease.need, param, name, may_be_new)

    async def review(self, user: str) -> None:
        """Cuts short all that a user has under way and may no longer do."""
        for lease in [each for each in self._leases if each.principal.user == user]:
            try:
                await self._check(lease)
            except CodeworkError as refusal:
                if lease in self._leases and not lease.deadline.expired():
                    lease.refusal = refusal
                    lease.deadline.reschedule(0)


def _own_only(principal: Principal, method: Method[P, Any], params: P) -> P:
    if principal.admin:
        return params
    wanted = {"user": principal.user} | ({SANDBOX: principal.held_to} if principal.held_to else {})
    for name, value in wanted.items():
        if getattr(params, name, "") not in (None, value):
            raise Forbidden(f"With this token, `{method.name}` can only be for {value!r}.")
    return replace(params, **wanted)


def _refusal(principal: Principal, method: Method[Any, Any]) -> Forbidden:
    if method.need is None:
        return Forbidden(f"`{method.name}` declares no need, so nobody may call it.")
    if principal.read_only and method.need not in READING:
        return Forbidden(f"This token is read-only, so it cannot call `{method.name}`.")
    if principal.held_to is not None:
        return Forbidden(f"This token is held to one sandbox, so it cannot call `{method.name}`.")
    return Forbidden(f"Only the admin can call `{method.name}`.")


def _ended() -> Unauthorized:
    return Unauthorized("The token has expired or was revoked. Ask the daemon's admin for a new one.")
