"""The users and their settings."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import TypeVar

from msgspec.structs import asdict, fields, replace

from codework_protocol.base import ADMIN
from codework_protocol.errors import InvalidParams, UserNotFound
from codework_protocol.users import DEFAULT_USER, Quota, SetUser, UserPolicy

from ..mirrors.service import mirrors_folder
from ..principal import HOME, Account, Principal
from ..store.users import StoredUser, UserTable

S = TypeVar("S", Quota, UserPolicy)

_BUILT_IN = UserPolicy(drivers=["memory", "sqldb"])


class Accounts:
    def __init__(self, table: UserTable, home: Path) -> None:
        self._table, self._home = table, home
        self._stored: dict[str, StoredUser] = {}
        self._accounts: dict[str, Account] = {}
        self._turn = asyncio.Lock()

    async def load(self) -> None:
        async with self._turn:
            self._stored = {each.user: each for each in await self._table.users()}
            self._apply()

    def _apply(self) -> None:
        default = self._stored.get(DEFAULT_USER) or StoredUser(DEFAULT_USER)
        for user in {ADMIN, DEFAULT_USER, *self._stored}:
            own = self._stored.get(user) or StoredUser(user)
            account = self._accounts.setdefault(user, Account(user))
            account.policy = _merged(_merged(_BUILT_IN, default.policy), own.policy)
            if user != ADMIN:
                account.mirrors = mirrors_folder(self._home, user)
                account.quota = _merged(default.quota, own.quota)
                account.name, account.email = own.name or user, own.email or _email_of(user)
        for user in self._accounts.keys() - {ADMIN, DEFAULT_USER, *self._stored}:
            self._accounts.pop(user).policy = UserPolicy()

    def users(self) -> list[str]:
        return sorted(self._accounts.keys() - {DEFAULT_USER})

    def get(self, user: str) -> Account:
        if user not in self._accounts:
            raise UserNotFound(f"There is no user {user!r}. The admin makes one with `token.create`.")
        return self._accounts[user]

    def principal(self, user: str) -> Principal:
        """For work that goes on without its call, such as after a restart. A deleted user has no grants."""
        return HOME if user == ADMIN else Principal(self._accounts.get(user) or Account(user))

    async def ensure(self, user: str) -> Account:
        return self._accounts.get(user) or await self.set(SetUser(user=user))

    async def set(self, params: SetUser) -> Account:
        if params.user == ADMIN:
            raise InvalidParams("The admin has no settings here. config.toml limits the whole daemon.")
        if params.user == DEFAULT_USER and (params.name or params.email):
            raise InvalidParams("`name` and `email` have no default. Set them for each user.")
        async with self._turn:
            old = self._stored.get(params.user) or StoredUser(params.user)
            for path in params.reset:
                old = _reset(old, path)
            new = replace(
                old,
                name=params.name or old.name,
                email=params.email or old.email,
                quota=_merged(old.quota, params.quota),
                policy=_merged(old.policy, params.policy),
            )
            await self._table.put_user(new)
            self._stored[new.user] = new
            self._apply()
        return self._accounts[new.user]

    async def delete(self, user: str) -> None:
        await self._table.delete_user(user)
        await self.load()


def _email_of(user: str) -> str:
    return user if "@" in user else f"{user}@codework.invalid"


def _merged(base: S, over: S | None) -> S:
    given = {} if over is None else {name: value for name, value in asdict(over).items() if value is not None}
    return replace(base, **given)


def _reset(stored: StoredUser, path: str) -> StoredUser:
    part, _, name = path.partition(".")
    if path in ("name", "email"):
        return replace(stored, **{path: None})
    if part in ("quota", "policy"):
        for each in fields(settings := getattr(stored, part)):
            if each.encode_name == name:
                return replace(stored, **{part: replace(settings, **{each.name: None})})
    raise InvalidParams(f"`reset` takes `name`, `email`, `quota.NAME` or `policy.NAME`, not {path!r}.")
