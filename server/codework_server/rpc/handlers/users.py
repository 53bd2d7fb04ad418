from codework_protocol import methods
from codework_protocol import users as wire
from codework_protocol.base import ADMIN, NoParams
from codework_protocol.errors import InvalidParams
from codework_protocol.sandboxes import SandboxInfo

from ...runs.supervisor import Supervisor
from ...sandboxes.service.registry import Registry
from ...users.accounts import Accounts
from ...users.audit import Audit
from ...users.guard import Guard
from ...users.quotas import Quotas
from ...users.withdrawing import Deletion, take_back
from ..call import Call, handles


class UserHandlers:
    def __init__(
        self, accounts: Accounts, quotas: Quotas, deletion: Deletion, guard: Guard, audit: Audit
    ) -> None:
        self._accounts, self._quotas, self._deletion = accounts, quotas, deletion
        self._guard, self._audit = guard, audit

    async def _describe(self, user: str, whole: bool = False) -> wire.UserInfo:
        account = self._accounts.get(user)
        used, sandboxes = await self._quotas.measure(user)
        used.calls = self._guard.calls[user]
        return wire.UserInfo(
            user=user,
            name=account.name,
            email=account.email,
            quota=account.quota,
            policy=None if user == ADMIN else account.policy,
            used=used,
            sandboxes=sandboxes if whole else [],
        )

    @handles(methods.USER_SET)
    async def set(self, call: Call, params: wire.SetUser) -> wire.UserInfo:
        return await self._describe((await self._accounts.set(params)).user)

    @handles(methods.USER_GET)
    async def get(self, call: Call, params: wire.GetUser) -> wire.UserInfo:
        return await self._describe(params.user or call.principal.user, whole=True)

    @handles(methods.USER_LIST)
    async def page(self, call: Call, params: NoParams) -> wire.UserList:
        return wire.UserList(users=[await self._describe(user) for user in self._accounts.users()])

    @handles(methods.USER_DELETE)
    async def delete(self, call: Call, params: wire.UserRef) -> wire.UserDeleted:
        deleted = await self._deletion.delete(params.user)
        self._quotas.forget(params.user)
        return deleted

    @handles(methods.AUDIT_LIST)
    async def audit(self, call: Call, params: wire.ListAudit) -> wire.AuditPage:
        return await self._audit.page(params)


class ShareHandlers:
    def __init__(self, accounts: Accounts, registry: Registry, guard: Guard, runs: Supervisor) -> None:
        self._accounts, self._registry, self._guard, self._runs = accounts, registry, guard, runs

    @handles(methods.SANDBOX_SHARE)
    async def share(self, call: Call, params: wire.ShareSandbox) -> SandboxInfo:
        entry, user = await self._registry.get(params.sandbox_id), self._accounts.get(params.user).user
        if user in (entry.user, ADMIN):
            raise InvalidParams(f"{user} has every right to that sandbox already.")
        try:
            await entry.share(user, None if params.access == "none" else params.access)
        finally:  # It holds even if the disk is too full to store it.
            self._registry.changed(entry, also_to=user)
            if params.access != "use":
                await take_back(entry, user, self._guard, self._runs)
        return entry.info()
