"""Takes things away: a share from a user, or a user with all their data."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from codework_protocol.base import ADMIN
from codework_protocol.errors import InvalidParams, StorageFailed
from codework_protocol.runs import ListRuns
from codework_protocol.sandboxes import Closed
from codework_protocol.users import DEFAULT_USER, UserDeleted

from ..git.disk import remove_trees
from ..mirrors.service import Mirrors
from ..runs.artifacts import Artifacts
from ..runs.supervisor import Supervisor
from ..sandboxes.real.setups.store import setup_folders
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..store.runs import RunTable
from .accounts import Accounts
from .guard import Guard
from .tokens import Tokens


async def take_back(entry: Entry, user: str, guard: Guard, runs: Supervisor) -> None:
    """Stops the calls, subscriptions and runs of one whose share has ended, or is now for viewing."""
    await guard.review(user)
    theirs = [run for run in runs.live.values() if run.info.user == user and run.is_in(entry)]
    for run in theirs:
        run.journal.warn("The sandbox's owner took its share back.")
    await asyncio.gather(*(runs.cancel(run.info.run_id) for run in theirs))


class Deletion:
    """The user's own row goes last, so a deletion that failed can be repeated."""

    def __init__(
        self,
        home: Path,
        accounts: Accounts,
        tokens: Tokens,
        registry: Registry,
        runs: Supervisor,
        run_table: RunTable,
        mirrors: Mirrors,
    ) -> None:
        self._mirrors = mirrors
        self._home, self._accounts, self._tokens, self._registry = home, accounts, tokens, registry
        self._runs, self._run_table, self._artifacts = runs, run_table, Artifacts(home)
        self.on_deleting: list[Callable[[str], Awaitable[None]]] = []
        """For what would start runs or sandboxes of the user's. Awaited once their tokens have ended."""

    async def delete(self, user: str) -> UserDeleted:
        if user in (ADMIN, DEFAULT_USER):
            raise InvalidParams(f"{user!r} cannot be deleted.")
        self._accounts.get(user)
        await self._tokens.revoke_all(user)
        for hook in self.on_deleting:
            await hook(user)
        running = await self._run_table.page(ListRuns(user=user, status="running", limit=100_000))
        await asyncio.gather(*(self._runs.cancel(each.run_id) for each in running.runs))
        deleted = UserDeleted(sandboxes=0, runs=0)
        await self._delete_sandboxes(user, deleted)
        while ended := (await self._run_table.page(ListRuns(user=user, limit=100))).runs:
            for info in ended:
                await asyncio.to_thread(self._artifacts.delete, info)
                await self._run_table.delete(info.run_id)
            deleted.runs += len(ended)
        await self._mirrors.delete_all(user)
        if complaint := await remove_trees(*setup_folders(self._home, user)):
            raise StorageFailed(f"Cannot delete the cached set-ups of {user}: {complaint}")
        self._registry.forget_user(user)
        await self._accounts.delete(user)
        return deleted

    async def _delete_sandboxes(self, user: str, deleted: UserDeleted) -> None:
        """Shares go too, or a later user of the same name would have them."""
        for row in await self._registry.table.concerning(user):
            if row.stored.info.user != user:
                if row.state != "ended" and row.stored.record is not None:
                    await self._registry.get(row.id)  # Adopts it, if no process holds it.
                continue
            deleted.sandboxes += row.state != "ended"
            closed = await self._registry.close(row.id, "its user was deleted")
            if not self._registry.principal_of(user).has_mirror(row.stored.info.repository):
                await self._dispose(closed, deleted)
        for entry in [each for each in self._registry.entries.values() if user in each.shares]:
            await entry.share(user, None)

    async def _dispose(self, closed: Closed, deleted: UserDeleted) -> None:
        """What a close keeps in a repository of the host is that repository's, and stays."""
        deleted.notices += [f"Commits are kept at {ref}." for ref in closed.saved_refs]
        if (kept := closed.preserved_worktree_path) is None:
            return
        if not Path(kept).is_relative_to(self._home.resolve() / "scratch"):
            deleted.notices.append(f"Uncommitted work is kept at {kept}.")
        elif complaint := await remove_trees(Path(kept)):
            raise StorageFailed(f"Cannot delete {kept}: {complaint}")
