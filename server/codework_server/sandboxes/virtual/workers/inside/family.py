"""A sandbox and the forks that share its content: they save to one log, and take turns at it."""

from __future__ import annotations

import asyncio
import logging
import pickle
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from codework_protocol.errors import StorageFailed
from codework_shell.fs import Tree
from codework_shell.fs.nodes import File, Node
from codework_shell.fs.table import Table
from codework_shell.limits import Limits
from codework_shell.shell import Shell

from ..journal import changes, records
from ..journal.changes import Originals
from ..journal.extents import Log
from ..journal.records import Kept, Record
from ..messages import FamilyState

if TYPE_CHECKING:
    from .host import Host
    from .hosted import Hosted

T = TypeVar("T")
Write = Callable[[], Awaitable[None]]

SLACK_BYTES = 256 * 1024
SLACK_RECORDS = 1000
"""A log is compacted once it is twice what it needs to be, and these more."""
_BYTES_PER_NODE = 80
_BYTES_PER_RECORD = 8192
"""Replaying this much content takes as long as replaying one small record."""
_NODES_AT_ONCE = 64
_CHUNKS_AT_ONCE = 16
_REST_AFTER_COMPACTING = 4
"""Times as long as it took."""
_LEAST_REST = 0.02
_REST_AFTER_FAILING = 2.0
_FEW_MEMBERS = 16
_UNLIMITED = Limits(memory_bytes=sys.maxsize)

log = logging.getLogger(__name__)


class Family:
    __slots__ = (
        *("_compaction", "_created", "_host", "_log", "_needed", "_nodes", "_number", "_records"),
        *("_rested_at", "_squeezed", "_state", "_unsaved", "dormant", "members", "turn"),
    )

    def __init__(self, host: Host, number: int, state: FamilyState) -> None:
        self._host, self._number, self._created = host, number, state.created
        self._state: FamilyState | None = state if state.log or state.moved_from else None
        """Until it has been replayed."""
        self._log = Log(host.space, state.log)
        self.turn = asyncio.Lock()
        """Whoever calls a method holds it."""
        self.members: dict[int, Hosted] = {}
        self.dormant: dict[int, Kept] = {}
        """Members that were replayed, and have not been called since."""
        self._unsaved: tuple[Record, ...] = ()
        self._needed = self._nodes = self._records = 0
        self._rested_at = 0.0
        self._squeezed = False
        self._compaction: asyncio.TimerHandle | None = None

    # Joining and leaving

    async def recall(self, number: int) -> Kept:
        """What a member was when it last saved. Call `admit` with the sandbox that is made from it."""
        if (state := self._state) is not None:
            place = state.log or state.moved_from
            assert place is not None
            found = await in_steps(lambda: records.replay(place, self._created))
            self.dormant = {each: found[each] for each in state.members if each in found}
            self._needed = min(place.length, self._at_most())
            if state.log is None:
                await self.checkpoint()
            self._state = None
        return self.dormant.get(number) or Kept.starting_as(records.empty_image(self._created))

    def admit(self, member: Hosted) -> None:
        member.sandbox.tree.table.originals = {}
        member.weight = _weight(member.sandbox.tree.table)
        self.dormant.pop(member.number, None)
        self.members[member.number] = member

    def dismiss(self, number: int) -> None:
        """It needs no record: the daemon knows who the members are."""
        self.dormant.pop(number, None)
        if self._state is not None and number in self._state.members:
            self._state.members.remove(number)
        if member := self.members.pop(number, None):
            member.sandbox.tree.table.originals = None
            self._needed -= max(0, member.growth)
        self._reconsider()

    # Saving

    async def save(self, member: Hosted, *then: Record) -> None:
        """Appends the member's changes, and then other records. If that fails, its changes are undone."""
        table = member.sandbox.tree.table
        originals, table.originals = table.originals or {}, {}
        if not (originals or then):
            return
        growth = _weight(table) - member.weight
        write = self._writer(member.number, originals, table, then)
        member.being_saved = True
        try:
            await self._append(write, relieves=growth < 0, members=(member.number,))
        except BaseException:
            table.originals = {**table.originals, **originals}
            if originals:
                await member.undo()
            raise
        finally:
            member.being_saved = False
        member.weight += growth
        member.growth += growth
        self._needed += growth
        self._nodes = max(self._nodes, table.entries)
        self._compact_if_due()

    async def note_deletion(self, member: Hosted, key: str) -> None:
        """A deletion is never refused. On a full disk, its record waits for the next that fits."""
        self._unsaved += ((records.DELETED, member.number, key),)
        with suppress(StorageFailed):
            write = self._writer(member.number, {}, member.sandbox.tree.table, ())
            await self._append(write, relieves=True, members=())
        self._reconsider()

    def _writer(self, number: int, originals: Originals, table: Table, then: Sequence[Record]) -> Write:
        """Takes the change as it is at this moment, however long the writing then takes."""
        if _is_small(originals, table):
            change = [(records.CHANGED, number, changes.describe(originals, table.get))] if originals else []
            data = b"".join(map(pickle.dumps, (*self._unsaved, *change, *then)))

            async def at_once() -> None:
                self._log.write(data)

            return at_once
        image = table.freeze()

        def work() -> None:
            change = records.CHANGED, number, changes.describe(originals, image.get)
            records.write_in_steps(self._log, [*self._unsaved, change, *then])

        return lambda: in_steps(work)

    async def _append(self, write: Write, relieves: bool, members: Sequence[int]) -> None:
        known = len(self._log.extents)
        await self._write(self._log, write, relieves)
        self._unsaved = ()
        self._records += 1
        self._host.saved(self._number, self._log.extents[known:], self._log.length, False, members)

    async def _write(self, target: Log, write: Write, relieves: bool) -> None:
        """All or nothing. It tries again once the disk of what is free has been given back."""
        space, before = self._host.space, (target.length, len(target.extents))
        for last in (False, True):
            try:
                await write()
                return
            except BaseException as error:
                target.cut(*before)
                if not isinstance(error, OSError):
                    raise
                if relieves:
                    space.spend_reserve()
                await space.trim()
                if last:
                    space.ran_out = space.ran_out or target is self._log
                    raise StorageFailed(
                        f"The disk of the daemon's home is full or failing ({error.strerror}), so the change "
                        "could not be kept, and was undone. Free some space, or remove files or close "
                        "sandboxes, and try again."
                    ) from None

    # Compacting

    async def checkpoint(self) -> None:
        """Starts a new log with all members as they are now. The daemon frees the old one."""
        state = dict(self.dormant)
        taken: dict[Hosted, dict[int, Node | None]] = {}
        for number, member in self.members.items():
            table, snapshots = member.sandbox.tree.table, member.sandbox.snapshots
            state[number] = Kept(table.freeze(), dict(snapshots.images), set(snapshots.imported))
            if table.originals:
                taken[member], table.originals = table.originals, {}
                member.being_saved = True
        weights = {member: _weight(member.sandbox.tree.table) for member in taken}
        fresh = Log(self._host.space)

        def write() -> Awaitable[None]:
            return in_steps(lambda: records.write_in_steps(fresh, [(records.CHECKPOINT, 0, state)]))

        try:
            await self._write(fresh, write, relieves=self._needed < SLACK_BYTES < self._log.length)
        except BaseException:
            for member, originals in taken.items():
                table = member.sandbox.tree.table
                table.originals = {**(table.originals or {}), **originals}
            raise
        finally:
            for member in taken:
                member.being_saved = False
        for member, weight in weights.items():
            member.weight = weight
        self._log, self._unsaved, self._needed, self._records = fresh, (), fresh.length, 0
        self._host.saved(self._number, fresh.extents, fresh.length, True, [each.number for each in taken])

    def _at_most(self) -> int:
        """What a checkpoint would take if nothing were shared."""
        images = [image for kept in self.dormant.values() for image in (kept.live, *kept.snapshots.values())]
        images += [
            image for each in self.members.values() for image in each.sandbox.snapshots.images.values()
        ]
        return sum(_weight(each.sandbox.tree.table) for each in self.members.values()) + sum(
            image.size + image.entries * _BYTES_PER_NODE for image in images
        )

    def _reconsider(self) -> None:
        """After a snapshot or a member has gone, which may have been all that held some content."""
        if len(self.members) + len(self.dormant) <= _FEW_MEMBERS:
            self._needed = min(self._needed, self._at_most())
        self._compact_if_due()

    def squeeze(self) -> None:
        """The disk is full, so less waste than usual is worth a compaction."""
        if self._log.length > self._needed + self._needed // 8 + SLACK_BYTES // 4:
            self._squeezed = True
            self._compact_if_due()

    def _is_due(self) -> bool:
        needed = max(0, self._needed)
        most_records = SLACK_RECORDS + needed // _BYTES_PER_RECORD + 2 * self._nodes + 10 * len(self.members)
        long = self._log.length > 2 * needed + SLACK_BYTES or self._records > most_records
        return (long or self._squeezed) and self._state is None and bool(self.members or self.dormant)

    def _compact_if_due(self) -> None:
        if self._compaction is None and self._is_due():
            self._compaction = asyncio.get_running_loop().call_later(
                self._rested_at - time.monotonic(), lambda: self._host.tasks.start(self._compact())
            )

    async def _compact(self) -> None:
        async with self.turn:
            began = time.monotonic()
            try:
                if self._is_due():
                    await self.checkpoint()
                rest = _LEAST_REST + (time.monotonic() - began) * _REST_AFTER_COMPACTING
            except StorageFailed:
                log.debug("a log could not be compacted, because its disk is full")
                rest = _REST_AFTER_FAILING + (time.monotonic() - began) * _REST_AFTER_COMPACTING
            finally:
                self._compaction, self._squeezed = None, False
            self._rested_at = time.monotonic() + rest
            self._host.link.flush()
            self._compact_if_due()


def _weight(table: Table) -> int:
    """About what a tree takes in a checkpoint."""
    return table.size + table.entries * _BYTES_PER_NODE


def _is_small(originals: Originals, table: Table) -> bool:
    """Whether the change can be written in one step, without a wait and without holding the loop."""
    if len(originals) > _NODES_AT_ONCE:
        return False
    chunks = 0
    for ino, old in originals.items():
        if isinstance(node := table.get(ino), File):
            for _, chunk in changes.differing(node, old):
                chunks += 1
                if chunks > _CHUNKS_AT_ONCE or not isinstance(chunk, bytes | bytearray):
                    return False
    return True


async def in_steps(work: Callable[[], T]) -> T:
    """Runs it as a task that takes turns with the sandboxes, and that none of their limits stops."""
    return await Shell(Tree(_UNLIMITED), {}).call(lambda _: work())
