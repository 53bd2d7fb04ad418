from codework_protocol import methods
from codework_protocol import users as wire
from codework_protocol.base import NoParams, Nothing

from ...sandboxes.service.registry import Registry
from ...users.tokens import Tokens
from ..call import Call, handles


class TokenHandlers:
    def __init__(self, tokens: Tokens, registry: Registry) -> None:
        self._tokens, self._registry = tokens, registry

    @handles(methods.TOKEN_CREATE)
    async def create(self, call: Call, params: wire.CreateToken) -> wire.NewToken:
        if params.sandbox_id is None:
            return await self._tokens.create(call.principal, params)
        entry = await self._registry.get(params.sandbox_id)
        made = await self._tokens.create(call.principal, params, entry.key)
        if made.user not in (entry.user, call.principal.user, *entry.shares):
            await entry.share(made.user, "view" if params.read_only else "use")
        return made

    @handles(methods.TOKEN_LIST)
    async def page(self, call: Call, params: wire.ListTokens) -> wire.TokenList:
        visible = self._tokens.visible(call.principal)
        return wire.TokenList(tokens=[each for each in visible if params.user in (None, each.user)])

    @handles(methods.TOKEN_REVOKE)
    async def revoke(self, call: Call, params: wire.TokenRef) -> Nothing:
        await self._tokens.revoke(call.principal, params.token_id)
        return Nothing()

    @handles(methods.TOKEN_SELF)
    async def describe(self, call: Call, params: NoParams) -> wire.Caller:
        principal = call.principal
        return wire.Caller(
            user=principal.user,
            admin=principal.admin,
            token=principal.token,
            methods=[name for name, row in methods.METHODS.items() if principal.may_call(row.need)],
            policy=None if principal.admin else principal.account.policy,
            quota=principal.account.quota,
        )
