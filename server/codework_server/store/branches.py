"""The rows of the branches that sandboxes have worked on."""

from __future__ import annotations

from typing import Literal

import msgspec
from msgspec import Struct

from codework_protocol.base import ADMIN
from codework_protocol.merges import CheckResult
from codework_protocol.sandboxes import CreateSandbox

from .database import Database


class StoredBranch(Struct, kw_only=True):
    version: Literal[1] = 1
    root: str
    common: str
    """The git folder that all checkouts of the repository share."""
    branch: str
    base: str | None = None
    user: str = ADMIN
    run_id: str | None = None
    sandbox_id: str | None = None
    sandbox: CreateSandbox | None = None
    """How that sandbox was made, without its variables and secrets."""
    check: CheckResult | None = None
    merge_status: str | None = None


class BranchTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, stored: StoredBranch) -> None:
        await self._database.execute(
            "INSERT OR REPLACE INTO branches (repository, name, sandbox_id, body) VALUES (?, ?, ?, ?)",
            *(stored.common, stored.branch, stored.sandbox_id, msgspec.json.encode(stored)),
        )

    async def get(self, common: str, branch: str) -> StoredBranch | None:
        return next(iter(await self._select("repository = ? AND name = ?", common, branch)), None)

    async def left_by(self, sandbox_id: str) -> StoredBranch | None:
        return next(iter(await self._select("sandbox_id = ?", sandbox_id)), None)

    async def all(self) -> list[StoredBranch]:
        return await self._select("true")

    async def delete(self, stored: StoredBranch) -> None:
        sql = "DELETE FROM branches WHERE repository = ? AND name = ?"
        await self._database.execute(sql, stored.common, stored.branch)

    async def _select(self, condition: str, *values: str) -> list[StoredBranch]:
        """The last written first."""
        sql = f"SELECT body FROM branches WHERE {condition} ORDER BY rowid DESC"
        rows = await self._database.execute(sql, *values)
        return [msgspec.json.decode(body, type=StoredBranch) for (body,) in rows]
