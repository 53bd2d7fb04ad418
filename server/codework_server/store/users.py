"""The rows of users and of their tokens."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct, field, json

from codework_protocol.users import Quota, TokenInfo, UserPolicy

from .database import Database


class StoredUser(Struct):
    """Only what was set for this user."""

    user: str
    name: str | None = None
    email: str | None = None
    quota: Quota = field(default_factory=Quota)
    policy: UserPolicy = field(default_factory=UserPolicy)


class StoredToken(Struct):
    digest: str
    info: TokenInfo
    sandbox_key: str | None = None
    seal: str | None = None
    """Of a console's key that the home's token made: a hash of that token."""


class UserTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def version(self) -> int:
        """Changes when another process writes to the database."""
        [(version,)] = await self._database.execute("PRAGMA data_version")
        return int(version)

    async def users(self) -> list[StoredUser]:
        rows = await self._database.execute("SELECT body FROM users")
        return [json.decode(body, type=StoredUser) for (body,) in rows]

    async def put_user(self, stored: StoredUser) -> None:
        sql = "INSERT OR REPLACE INTO users (user, body) VALUES (?, ?)"
        await self._database.execute(sql, stored.user, json.encode(stored))

    async def delete_user(self, user: str) -> None:
        """With the rows that are left once their runs and sandboxes are gone. Costs stay, with no name."""
        statements = (
            "DELETE FROM conversations WHERE session_id IN (SELECT id FROM sessions WHERE user = ?)",
            "DELETE FROM sessions WHERE user = ?",
            "DELETE FROM sandboxes WHERE state = 'ended'"
            " AND json_extract(CAST(body AS TEXT), '$.info.user') = ?",
            "UPDATE usage SET user = NULL, labels = '{}', repository = NULL WHERE user = ?",
            "DELETE FROM branches WHERE json_extract(CAST(body AS TEXT), '$.user') = ?",
            "DELETE FROM users WHERE user = ?",
        )
        await self._database.transact([(sql, [(user,)]) for sql in statements])
        await self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def tokens(self) -> list[StoredToken]:
        """Oldest first, so a token comes after the one that made it."""
        rows = await self._database.execute("SELECT body FROM tokens ORDER BY rowid")
        return [json.decode(body, type=StoredToken) for (body,) in rows]

    async def add_token(self, stored: StoredToken) -> None:
        sql = "INSERT INTO tokens (id, body) VALUES (?, ?)"
        await self._database.execute(sql, stored.info.token_id, json.encode(stored))

    async def delete_tokens(self, ids: Iterable[str]) -> None:
        await self._database.transact([("DELETE FROM tokens WHERE id = ?", [(each,) for each in ids])])
