"""Each sandbox's list of snapshots, and forks. The driver keeps the files."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import IO

from msgspec.structs import asdict

from codework_protocol.errors import (
    CodeworkError,
    GitFailed,
    InvalidParams,
    SnapshotExists,
    StorageFailed,
    Unsupported,
)
from codework_protocol.files import path_from_wire
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.snapshots import (
    ChangedFile,
    Diff,
    DiffSandbox,
    Forked,
    ForkSandbox,
    ListSnapshots,
    Restored,
    SnapshotInfo,
    SnapshotPage,
)
from codework_protocol.tools import without_saved_output

from ...config import Retention
from ...paging import by_age, paginate
from ...principal import current
from ...store.sandboxes import StoredSnapshot
from .. import interface
from ..driver import BRANCH, VIRTUAL, Origin
from ..gate.keyring import without_secrets
from .entry import Entry
from .files import explained
from .registry import Registry
from .sessions import Sessions

_PIECE = 1024 * 1024


class SnapshotService:
    """A method that takes an entry must be called inside the `Registry.use` block that gave it."""

    def __init__(self, registry: Registry, sessions: Sessions, retention: Retention) -> None:
        self._registry, self._sessions, self._retention = registry, sessions, retention
        self.on_restored: list[Callable[[Entry, str, str], Awaitable[list[str]]]] = []
        """Each gets the restored snapshot's title and the replaced one's id, and returns notices."""

    async def take(
        self, entry: Entry, snapshot_id: str | None = None, label: str | None = None, automatic: bool = False
    ) -> SnapshotInfo:
        async with entry.edit_turn:
            info = await self._take(entry, snapshot_id, label, automatic)
            await self._thin_out(entry)
        return info

    async def _take(
        self,
        entry: Entry,
        snapshot_id: str | None,
        label: str | None,
        automatic: bool,
        restoring: str | None = None,
    ) -> SnapshotInfo:
        key = secrets.token_hex(6)
        if any(each.info.snapshot_id == snapshot_id for each in entry.snapshots):
            raise SnapshotExists(
                f"The sandbox {entry.id!r} has a snapshot {snapshot_id!r}. Choose another id."
            )
        await entry.snapshot_store().take(key, restoring)
        info = SnapshotInfo(
            snapshot_id=snapshot_id or f"sn-{key}",
            sandbox_id=entry.id,
            created_at=time.time(),
            label=label,
            automatic=automatic,
        )
        await _save_list(entry, [*entry.snapshots, StoredSnapshot(info, key)])
        return info

    async def _thin_out(self, entry: Entry) -> None:
        automatic = [each for each in entry.snapshots if each.info.automatic]
        for snapshot in automatic[: -max(1, self._retention.automatic_snapshots)]:
            if snapshot.expired or snapshot.info.snapshot_id in entry.needed_snapshots:
                continue
            with suppress(StorageFailed, GitFailed):  # The call's own work is done, and the next tries again.
                if snapshot is automatic[0]:  # Without it, the default diff would lack the oldest runs.
                    snapshot.expired = True
                    await entry.save()
                else:
                    await _drop(entry, snapshot)

    async def restore(
        self, entry: Entry, snapshot_id: str, around: AbstractAsyncContextManager[None] | None = None
    ) -> Restored:
        """`around` is entered for the restore itself, once there is a snapshot of what will be replaced."""
        async with entry.edit_turn:
            snapshot = entry.find_snapshot(snapshot_id)
            title = snapshot.info.label or snapshot_id
            replaced = await self._take(entry, None, f"before restoring {title}", True, snapshot.key)
            try:
                async with around or nullcontext():
                    await entry.snapshot_store().restore(snapshot.key)
            except GitFailed as error:
                raise await _take_back(entry, replaced, error) from None
            await self._thin_out(entry)
        restored = Restored(replaced_snapshot_id=replaced.snapshot_id)
        for hook in self.on_restored:
            restored.notices += await hook(entry, title, replaced.snapshot_id)
        return restored

    async def delete(self, entry: Entry, snapshot_id: str) -> None:
        async with entry.edit_turn:
            await _drop(entry, entry.find_snapshot(snapshot_id))

    def page(self, entry: Entry, params: ListSnapshots) -> SnapshotPage:
        infos = (each.info for each in entry.snapshots if not each.expired)
        page, cursor = paginate(infos, lambda info: by_age(info.created_at, info.snapshot_id), params)
        base = _default_base(entry)
        return SnapshotPage(snapshots=page, next_cursor=cursor, diff_base=base.info if base else None)

    async def write_changes(self, entry: Entry, snapshot_id: str, sink: IO[bytes]) -> list[ChangedFile]:
        """Writes the patch since a snapshot to an empty file, without the output that tools saved."""
        snapshots, key = entry.snapshot_store(), entry.find_snapshot(snapshot_id).key
        if isinstance(snapshots, interface.StreamsDiffs):
            return await snapshots.write_diff(key, None, None, sink)
        with explained("."):
            diff = without_saved_output(await snapshots.diff(key, None, None))
        pieces = (diff.patch[at : at + _PIECE].encode() for at in range(0, len(diff.patch), _PIECE))
        await asyncio.to_thread(sink.writelines, pieces)
        return diff.files

    async def fork(self, source: Entry, params: ForkSandbox) -> Forked:
        if params.session_id is not None:
            await self._sessions.get(params.session_id, source.id)
        create = self._fork_params(source, params)
        snapshots, temporary = source.snapshot_store(), params.snapshot_id is None
        key = (
            secrets.token_hex(6)
            if params.snapshot_id is None
            else source.find_snapshot(params.snapshot_id).key
        )
        if temporary:
            await snapshots.take(key)
        try:
            fork = await self._create_fork(source, key, create, params.keep_installed)
        finally:
            if temporary:
                await snapshots.delete(key)
        session = await self._sessions.copy(params.session_id, fork.id) if params.session_id else None
        return Forked(**asdict(fork.info()), session_id=session.session_id if session else None)

    def _fork_params(self, source: Entry, params: ForkSandbox) -> CreateSandbox:
        original = without_secrets(source.params)
        driver = params.driver or original.driver
        on_branch = BRANCH in self._registry.catalog.allowed(driver).capabilities
        inherited = original.options if driver == original.driver else {}
        # A virtual sandbox has no network to restrict. Any other must be as closed as its source.
        gate = None if VIRTUAL in self._registry.catalog.get(driver).capabilities else source.sandbox.gate
        egress, secrets = gate.for_a_fork() if gate else (None, {})
        if current().access(source.owned) != "own":  # They would outlast the share.
            secrets = {}
        return CreateSandbox(
            egress=egress,
            secrets={name: secret for name, secret in secrets.items() if name not in params.env},
            driver=driver,
            sandbox_id=params.new_sandbox_id,
            options=inherited if params.options is None else params.options,
            env={**original.env, **params.env},
            labels=original.labels if params.labels is None else params.labels,
            limits=params.limits or original.limits,
            idle_timeout_seconds=params.idle_timeout_seconds or original.idle_timeout_seconds,
            idle_stop_seconds=original.idle_stop_seconds if on_branch else None,
            branch=params.branch,
            base_branch=params.base_branch,
            cwd=params.cwd or (original.cwd if on_branch else None),
            hooks=params.hooks,
            timeouts=params.timeouts or (original.timeouts if on_branch else None),
        )

    async def _create_fork(
        self, source: Entry, key: str, create: CreateSandbox, keep_installed: bool
    ) -> Entry:
        origin = Origin(source.sandbox, key, keep_installed)
        if self._registry.catalog.allowed(create.driver).forks(source.sandbox):
            return await self._registry.create(create, origin)
        if keep_installed and source.sandbox.processes is not None:
            raise Unsupported(f"`keepInstalled` cannot go from {source.params.driver} to {create.driver}.")

        async def fill(fork: Entry) -> None:
            from ..archives import spool

            with spool() as archive, explained("the fork"):
                await source.snapshot_store().pack(key, archive)
                archive.seek(0)
                await fork.sandbox.files.unpack(".", archive)
            if fork.sandbox.snapshots is not None:
                await self.take(fork, label=f"forked from {source.id}", automatic=True)

        return await self._registry.create(create, origin, fill)


async def _take_back(entry: Entry, replaced: SnapshotInfo, cause: GitFailed) -> GitFailed:
    """Git changes one file after another, so a restore that fails, as on a full disk, has done a part."""
    try:
        await entry.snapshot_store().restore(entry.find_snapshot(replaced.snapshot_id).key)
    except CodeworkError:
        return GitFailed(
            f"The restore failed, perhaps half way. Repeat it, or restore the snapshot "
            f"{replaced.snapshot_id}, which has the files as they were. {cause.message}",
            replacedSnapshotId=replaced.snapshot_id,
        )
    return GitFailed(f"The restore failed, and the files are as they were. {cause.message}")


async def diff_sandbox(entry: Entry, params: DiffSandbox) -> Diff:
    since: str | None
    if params.from_start:
        if params.snapshot_id is not None:
            raise InvalidParams("Give `snapshotId` or `fromStart`, not both.")
        since = None
    elif params.snapshot_id is not None:
        since = entry.find_snapshot(params.snapshot_id).key
    elif params.to_snapshot_id is not None:
        raise InvalidParams("`toSnapshotId` needs `snapshotId` or `fromStart`.")
    else:
        since = base.key if (base := _default_base(entry)) else None
    until = None if params.to_snapshot_id is None else entry.find_snapshot(params.to_snapshot_id).key
    with explained(params.path or "."):
        return await entry.snapshot_store().diff(since, until, params.path and path_from_wire(params.path))


def _default_base(entry: Entry) -> StoredSnapshot | None:
    """Never just the last run's snapshot: a patch from there would silently lack the runs before it."""
    chosen = [each for each in entry.snapshots if not each.info.automatic] or entry.snapshots[:1]
    return chosen[-1] if chosen else None


async def _save_list(entry: Entry, snapshots: list[StoredSnapshot]) -> None:
    before, entry.snapshots = entry.snapshots, snapshots
    try:
        await entry.save()
    except StorageFailed:
        entry.snapshots = before
        raise


async def _drop(entry: Entry, snapshot: StoredSnapshot) -> None:
    await _save_list(entry, [each for each in entry.snapshots if each is not snapshot])
    await entry.snapshot_store().delete(snapshot.key)
