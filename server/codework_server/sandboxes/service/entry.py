"""The daemon's bookkeeping for one live sandbox."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from codework_protocol.errors import CodeworkError, SnapshotNotFound, Unsupported
from codework_protocol.events import Event
from codework_protocol.sandboxes import Closed, CreateSandbox, SandboxInfo
from codework_protocol.server import ServerLimits

from ...principal import Owned, current
from ...store.events import RecentEvents
from ...store.sandboxes import Phase, SandboxTable, StoredSandbox, StoredSnapshot
from ..driver import Driver, Origin, Record, Spec
from ..gate.keyring import without_secrets
from ..interface import Sandbox, Snapshots, Status


class Entry:
    def __init__(
        self,
        sandbox_id: str,
        key: str,
        params: CreateSandbox,
        driver: Driver,
        limits: ServerLimits,
        events: RecentEvents,
        table: SandboxTable,
    ) -> None:
        self.id, self.key, self.params, self.driver, self.limits = sandbox_id, key, params, driver, limits
        self.events = events
        self.user = current().user
        self.shares: dict[str, str] = {}
        self._table = table
        self.made: Sandbox | None = None
        """None until the driver has created or adopted it."""
        self.phase: Phase = "creating"
        self.created_at = self.last_used_at = self.saved_at = time.time()
        self.record: Record | None = None
        self.snapshots: list[StoredSnapshot] = []
        self.needed_snapshots: set[str] = set()
        """The ids of those that runs under way will make their patches from. Retention spares them."""
        self.notices: tuple[str, ...] = ()
        """The notices that the driver gave during the create."""
        self.uses = 0
        self.execs: dict[str, asyncio.Future[None]] = {}
        """By the id of each running exec, the future that cancels it."""
        self.created: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done when the create has ended, well or badly."""
        self.closing: asyncio.Task[Closed] | None = None
        self.run_stoppers: list[Callable[[CodeworkError], None]] = []
        """One for each run that is in it."""
        self.adopted = False
        self.has_sessions = False
        self.branch_turn = asyncio.Lock()
        """Runs, updates and checks on one branch take turns, or nobody could tell whose commit is whose."""
        self.reserved: asyncio.Event | None = None
        """While a merge is checked, other calls wait for this."""
        self.edit_turn = asyncio.Lock()
        """Makes a read, change and write of a file, or of the list of snapshots, one step."""

    @property
    def sandbox(self) -> Sandbox:
        assert self.made is not None, "the registry gives out no entry before its sandbox is made"
        return self.made

    @property
    def owned(self) -> Owned:
        return Owned(self.user, self.id, self.key, self.shares)

    async def share(self, user: str, access: str | None) -> None:
        """None takes it back."""
        self.shares.pop(user, None)
        if access is not None:
            self.shares[user] = access
        await self.save()

    def snapshot_store(self) -> Snapshots:
        if self.sandbox.snapshots is None:
            raise Unsupported(f"The {self.params.driver} driver takes no snapshots.")
        return self.sandbox.snapshots

    def find_snapshot(self, snapshot_id: str) -> StoredSnapshot:
        for snapshot in self.snapshots:
            if snapshot.info.snapshot_id == snapshot_id and not snapshot.expired:
                return snapshot
        raise SnapshotNotFound(
            f"The sandbox {self.id!r} has no snapshot {snapshot_id!r}; `snapshot.list` shows them."
        )

    def spec(self, origin: Origin | None = None) -> Spec:
        return Spec(
            self.id,
            self.key,
            self.params,
            self.limits,
            self._save_record,
            self.emit,
            origin,
            stop_runs=self._stop_runs,
        )

    def _stop_runs(self, error: CodeworkError) -> None:
        for stop in self.run_stoppers:
            stop(error)

    def emit(self, event: Event) -> None:
        event.sandbox_id = self.id
        self.events.add(event)
        if self.phase == "creating" and event.type == "notice" and event.text:
            self.notices += (event.text,)

    def tell(self, text: str) -> None:
        self.emit(Event(type="notice", text=text))

    def info(self) -> SandboxInfo:
        made = self.made
        status = made.status() if made else Status()
        return SandboxInfo(
            sandbox_id=self.id,
            user=self.user,
            shares=dict(self.shares),
            driver=self.params.driver,
            state=status.state if self.phase == "running" else self.phase,
            branch=(made.branch if made else None) or self.params.branch,
            repository=made.repository.root if made and made.repository else None,
            worktree_path=made.worktree_path if made else None,
            workdir=made.workdir if made else Sandbox.workdir,
            labels=self.params.labels,
            capabilities=sorted(self.driver.capabilities),
            created_at=self.created_at,
            last_used_at=self.last_used_at,
            idle_timeout_seconds=self.params.idle_timeout_seconds,
            size_bytes=status.size_bytes,
            ports=dict(status.ports),
            reason=status.reason,
            notices=list(self.notices),
            gated=self.params.egress is not None,
            last_seq=self.events.last_seq,
        )

    def stored(self) -> StoredSandbox:
        if self.record is None:
            return StoredSandbox(self.key, self.info())
        return StoredSandbox(self.key, self.info(), without_secrets(self.params), self.record, self.snapshots)

    async def save(self) -> None:
        """Does nothing for a sandbox that ends with the process."""
        if self.record is not None:
            self.saved_at = time.time()
            await self._table.update(self.phase, self.stored())

    async def _save_record(self, record: Record) -> None:
        self.record = record
        await self.save()
