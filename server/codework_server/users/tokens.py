"""Tokens: making, finding and ending them. A token is 256 random bits, so a plain hash of it is safe."""

from __future__ import annotations

import asyncio
import hashlib
import secrets
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress

from msgspec.structs import asdict

from codework_protocol.errors import Forbidden, LimitExceeded, StorageFailed, TokenNotFound, Unauthorized
from codework_protocol.users import TOKEN_PREFIX, CreateToken, NewToken, TokenInfo

from ..principal import Principal
from ..store.users import StoredToken, UserTable
from .accounts import Accounts

KEY_LABEL = "console"
"""Of the token that signs a browser in."""
MOST_PER_USER = 10_000
REFRESH_SECONDS = 1
"""How soon a change that another process made on this home takes effect."""


class Tokens:
    def __init__(
        self, table: UserTable, accounts: Accounts, review: Callable[[str], Awaitable[None]]
    ) -> None:
        """`review` is given each user who has lost a token."""
        self._table, self._accounts, self._review = table, accounts, review
        self._live: dict[str, tuple[TokenInfo, Principal]] = {}
        """By digest, oldest first."""
        self._version: int | None = None
        self._turn = asyncio.Lock()

    async def refresh(self) -> None:
        async with self._turn:
            if (version := await self._table.version()) == self._version:
                return
            stored = {each.digest: each for each in await self._table.tokens()}
            await self._accounts.load()
            for digest, each in stored.items():
                if digest not in self._live and each.info.user in self._accounts.users():
                    self._add(each)
            await self._cut_off(self._live.keys() - stored.keys())
            self._version = version

    async def keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            with suppress(StorageFailed):  # Calls report it.
                await self.refresh()

    def _add(self, stored: StoredToken) -> None:
        account = self._accounts.get(stored.info.user)
        self._live[stored.digest] = stored.info, Principal(account, stored.info, stored.sandbox_key)

    async def _cut_off(self, digests: Collection[str]) -> None:
        ended = [self._live[digest][1] for digest in digests]
        for principal in ended:
            principal.revoked = True
        for user in {principal.user for principal in ended}:
            await self._review(user)

    async def find(self, token: str) -> Principal | None:
        if not token.startswith(TOKEN_PREFIX):
            return None
        if (digest := _digest(token)) not in self._live:
            await self.refresh()
        found = self._live.get(digest)
        return None if found is None or found[1].ended else found[1]

    async def create(
        self,
        maker: Principal,
        params: CreateToken,
        sandbox_key: str | None = None,
        home_token: str | None = None,
    ) -> NewToken:
        """`sandbox_key` is of `params.sandbox_id`. With `home_token`, it ends when that changes."""
        info = _narrowed(maker, params, self._parent(maker, params))
        token = TOKEN_PREFIX + secrets.token_urlsafe(32)
        stored = StoredToken(_digest(token), info, sandbox_key or maker.sandbox_key)
        stored.seal = home_token and _digest(info.token_id + home_token)
        async with self._turn:
            if maker.ended:
                raise Unauthorized("The token has expired or was revoked.")
            if (
                not maker.admin
                and sum(each.user == info.user and not each.ended for _, each in self._live.values())
                >= MOST_PER_USER
            ):
                raise LimitExceeded(f"A user can have {MOST_PER_USER} tokens. Revoke some.", limit="tokens")
            await self._accounts.ensure(info.user)
            await self._table.add_token(stored)
            self._add(stored)
        return NewToken(**asdict(info), token=token)

    def _parent(self, maker: Principal, params: CreateToken) -> TokenInfo | None:
        """What the admin hands to a user from the console must outlast the browser's sign-in."""
        own = maker.token
        if own is None or own.label != KEY_LABEL or params.user in (None, maker.user):
            return own
        return next((info for info, _ in self._live.values() if info.token_id == own.parent_id), None)

    def visible(self, caller: Principal) -> list[TokenInfo]:
        """A token sees itself and its offspring. A full one from the admin sees all of its user's."""
        own, live = caller.token, [info for info, principal in self._live.values() if not principal.ended]
        if own is None or caller.admin:
            return live
        if own.parent_id is None and not (own.read_only or own.sandbox_id):
            return [info for info in live if info.user == own.user]
        family = self._with_offspring({own.token_id})
        return [info for info in live if info.token_id in family]

    def _with_offspring(self, ids: set[str]) -> set[str]:
        for info, _ in self._live.values():
            if info.parent_id in ids:
                ids.add(info.token_id)
        return ids

    async def revoke(self, caller: Principal, token_id: str) -> None:
        if not any(info.token_id == token_id for info in self.visible(caller)):
            raise TokenNotFound(f"There is no token {token_id!r}. `token.list` shows the ids.")
        if (
            caller.token
            and caller.read_only
            and token_id not in self._with_offspring({caller.token.token_id})
        ):
            raise Forbidden("This token is read-only, so it can revoke only itself and those that it made.")
        await self._end(lambda info, _: info.token_id == token_id)

    async def revoke_stale_keys(self, home_token: str) -> None:
        sealed = {each.info.token_id: each.seal for each in await self._table.tokens() if each.seal}
        stale = {token_id for token_id, seal in sealed.items() if seal != _digest(token_id + home_token)}
        await self._end(lambda info, _: info.token_id in stale)

    async def revoke_all(self, user: str) -> None:
        await self._end(lambda info, _: info.user == user)

    async def delete_ended(self) -> None:
        await self._end(lambda _, principal: principal.ended)

    async def _end(self, chosen: Callable[[TokenInfo, Principal], bool]) -> None:
        """On a full disk they stop working all the same, and `delete_ended` stores that later."""
        async with self._turn:
            ids = self._with_offspring({each[0].token_id for each in self._live.values() if chosen(*each)})
            digests = [digest for digest, (info, _) in self._live.items() if info.token_id in ids]
            await self._cut_off(digests)
            if ids:
                await self._table.delete_tokens(ids)
            for digest in digests:
                del self._live[digest]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode("utf-8", "surrogateescape")).hexdigest()


def _narrowed(maker: Principal, params: CreateToken, parent: TokenInfo | None) -> TokenInfo:
    """The new token has every restriction of its maker."""
    now, user = time.time(), params.user or maker.user
    if user != maker.user and not maker.admin:
        raise Forbidden("Only the admin can make a token for another user.")
    if maker.read_only and not (params.read_only and user == maker.user):
        raise Forbidden("This token is read-only, so it can only make one for its own user, with `readOnly`.")
    if maker.held_to not in (None, params.sandbox_id):
        raise Forbidden(
            f"This token is held to {maker.held_to!r}, so it can only make one with that `sandboxId`."
        )
    ends = [params.expires_seconds and now + params.expires_seconds, parent and parent.expires_at]
    return TokenInfo(
        token_id=f"tk-{secrets.token_hex(6)}",
        user=user,
        label=params.label,
        sandbox_id=params.sandbox_id,
        read_only=params.read_only,
        created_at=now,
        expires_at=min((end for end in ends if isinstance(end, float)), default=None),
        parent_id=parent.token_id if parent else None,
    )
