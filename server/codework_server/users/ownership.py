"""Checks the things that a call names against what its method needs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from codework_protocol.base import ADMIN
from codework_protocol.errors import CodeworkError, Forbidden
from codework_protocol.method import Need

from ..principal import Owned, Principal

SANDBOX = "sandbox_id"
Lookup = Callable[[str], Awaitable[Owned | None]]

_ENOUGH = {Need.OWN: ("own",), Need.USE: ("own", "use"), Need.CREATE: ("own", "use")}


@dataclass(frozen=True, slots=True)
class _Kind:
    noun: str
    missing: type[CodeworkError]
    lookup: Lookup


class Ownership:
    def __init__(self) -> None:
        self.kinds: dict[str, _Kind] = {}
        """By the name of the param that holds an id."""

    def declare(self, param: str, noun: str, missing: type[CodeworkError], lookup: Lookup) -> None:
        """Every param of that name, in any method, is checked from now on. `lookup` may raise `missing`."""
        self.kinds[param] = _Kind(noun, missing, lookup)

    async def find(self, param: str, name: str) -> Owned | None:
        kind = self.kinds[param]
        try:
            return await kind.lookup(name)
        except kind.missing:
            return None

    async def check(
        self, principal: Principal, need: Need, param: str, name: str, may_be_new: bool = False
    ) -> None:
        """What is another's gives the very error that a missing thing does."""
        owned = await self.find(param, name)
        if owned is None and may_be_new:
            return
        if owned is None or not await self._exists_for(principal, need, param, owned):
            kind = self.kinds[param]
            raise kind.missing(f"There is no {kind.noun} {name!r}.")

    async def _exists_for(self, principal: Principal, need: Need, param: str, owned: Owned) -> bool:
        if param == SANDBOX:
            return _opens(principal, need, owned)
        if owned.user is not None and principal.user not in (owned.user, ADMIN):
            return False
        if principal.held_to not in (None, owned.sandbox_id):
            return False
        if owned.user is not None and principal.held_to is None and need not in (Need.USE, Need.CREATE):
            return True
        # The sandbox's share may have been taken back, or its id taken by another user since it closed.
        sandbox = await self.find(SANDBOX, owned.sandbox_id) if owned.sandbox_id else None
        if sandbox is None:
            return owned.user is not None and principal.held_to is None
        return _opens(principal, need, sandbox)


def _opens(principal: Principal, need: Need, sandbox: Owned) -> bool:
    access = principal.access(sandbox)
    if access is None:
        return False
    if access not in _ENOUGH.get(need, (access,)):
        raise Forbidden(f"You may only {access} the sandbox {sandbox.sandbox_id!r}. Ask its owner.")
    return True
