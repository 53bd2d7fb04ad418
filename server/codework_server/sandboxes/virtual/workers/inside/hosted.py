"""One sandbox in a worker: it does what the daemon asks, and saves before it answers."""

from __future__ import annotations

import asyncio
import io
import shlex
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, TypeVar, cast

from codework_protocol.errors import SandboxNotFound, StorageFailed
from codework_protocol.files import Imported
from codework_shell.fs.table import Table

from ....interface import Allotment, ExecRequest
from ...sandbox import VirtualSandbox, new_tree
from ..journal import changes, records
from ..journal.records import Kept, Record
from ..messages import JOBS_ENDED, Opening
from .calls import ArchiveSink, ArchiveSource, Call
from .family import Family, in_steps

if TYPE_CHECKING:
    from .host import Host

T = TypeVar("T")

_PIECE_BYTES = 256 * 1024
_SAVE_SECONDS = 1
_UNDONE = (
    "the disk of the daemon's home was full, so the sandbox's unsaved changes were undone, "
    "and its commands stopped"
)


class Hosted:
    """Each method that takes a `Call` is an operation that the daemon can ask for."""

    __slots__ = (
        *("_closed", "_family", "_host", "_journalled", "_notice", "_opening", "_undoings", "_waits"),
        *("_allotment", "_made", "_unattended", "being_saved", "growth", "number", "sandbox", "weight"),
    )

    sandbox: VirtualSandbox

    def __init__(self, host: Host, number: int, family: Family, opening: Opening) -> None:
        self._host, self.number, self._family = host, number, family
        self._opening: Opening | None = opening
        self._journalled = opening.path is None
        self._waits = True
        """Whether a call must wait: until the sandbox is open, and while changes are being undone."""
        self._made = self._closed = False
        self._undoings = 0
        self._allotment: Allotment | None = None
        self._notice: str | None = None
        self._unattended = False
        """Whether jobs or processes run, whose changes no answer is about to save."""
        self.being_saved = False
        """Whether some of its changes are being written. Any call may have made them, so each must wait."""
        self.weight = self.growth = 0
        """What its tree takes in the log, and how much of that it has added itself."""

    def size(self) -> int:
        return 0 if self._opening else self.sandbox.tree.used_bytes()

    # Opening and closing

    async def ready(self) -> VirtualSandbox:
        if self._waits:
            async with self._family.turn:
                self._require_open()
                if self._opening is not None:
                    await self._open(self._opening)
                    self._opening, self._waits = None, False
        return self.sandbox

    def _require_open(self) -> None:
        if self._closed:
            raise SandboxNotFound("The sandbox was closed.")

    async def _open(self, opening: Opening) -> None:
        family = self._family
        kept = await family.recall(self.number)
        if opening.origin is None or self.number in family.dormant:
            await self._make(opening, kept)
            return
        number, key = opening.origin
        source = self._host.sandboxes.get(number)
        if source is None or source._closed:
            raise SandboxNotFound("The source of the fork was closed.")
        try:
            if source._family is family:
                if source._opening is not None:
                    await source._open(source._opening)
                    source._opening, source._waits = None, False
                await self._make(opening, Kept.starting_as(source.sandbox.snapshots.images[key]))
                await family.save(self, (records.FORKED, self.number, opening.origin))
            else:
                original = await source.ready()
                await self._make(opening, kept)
                await self.sandbox.copy_from(original, key)
                if self._journalled:
                    await family.checkpoint()
        except BaseException:
            await self._discard()
            raise

    async def _make(self, opening: Opening, kept: Kept) -> None:
        if opening.sqldb:
            from ...sqldb import open_sqldb

            self.sandbox = await open_sqldb(
                opening.limits, opening.env, opening.path, new=opening.new, live=kept.live
            )
        else:
            self.sandbox = VirtualSandbox(new_tree(opening.limits, kept.live), opening.env)
        self._made = True
        self.sandbox.shell.on_late_change = self._jobs_ended
        if self._allotment is not None:
            self.sandbox.allot(self._allotment)
        if self._journalled:
            self.sandbox.snapshots.images.update(kept.snapshots)
            self.sandbox.snapshots.imported = kept.imported
            self._family.admit(self)

    async def _discard(self) -> None:
        self._family.dismiss(self.number)
        if self._made:
            self._made = False
            await self.sandbox.close()
            del self.sandbox

    async def open(self, call: Call) -> None:
        await self.ready()

    async def allot(self, call: Call, allotment: Allotment) -> None:
        self._allotment = allotment
        if self._made:
            self.sandbox.allot(allotment)

    async def close(self, call: Call) -> None:
        if await self._leave():
            await self.sandbox.close()

    async def release(self, call: Call) -> None:
        if await self._leave():
            await self.sandbox.release()

    async def _leave(self) -> bool:
        """True if it was open."""
        async with self._family.turn:
            self._closed = self._waits = True
            del self._host.sandboxes[self.number]
            self._family.dismiss(self.number)
        if self._opening is None:
            self.sandbox.shell.on_late_change = None
        return self._opening is None

    # Saving

    async def _changing(self, work: Callable[[VirtualSandbox], Awaitable[T]]) -> T:
        """Saves even if the work fails, since it may have changed something first."""
        sandbox = await self.ready()
        undoings = self._undoings
        try:
            return await work(sandbox)
        finally:
            if self._undoings == undoings:
                await self._save()
            if self._undoings != undoings:
                raise StorageFailed(f"The call failed: {_UNDONE}. Free some space, and try again.")

    async def _save(self, *then: Record) -> None:
        family = self._family
        if self._journalled and (then or self.sandbox.tree.table.originals or self.being_saved):
            async with family.turn:
                if not self._closed:
                    await family.save(self, *then)

    async def undo(self) -> None:
        """Goes back to what was last saved. Whatever runs may have built on the rest, so it is stopped."""
        self._undoings += 1
        self._waits = True
        await self.sandbox.shell.stop()
        tree = self.sandbox.tree
        originals, tree.table.originals = tree.table.originals or {}, {}
        earlier = Table(tree.snapshot())
        await in_steps(lambda: changes.undo(earlier, originals))
        tree.restore(earlier.freeze())
        self._waits = False

    def _jobs_ended(self) -> None:
        if not self._closed:
            self._host.tasks.start(self._save_late())

    def _attend(self) -> None:
        if not self._unattended:
            self._unattended = True
            self._host.tasks.start(self._keep_saving())

    async def _keep_saving(self) -> None:
        while self._unattended:
            await asyncio.sleep(_SAVE_SECONDS)
            self._unattended = not self._closed and self.sandbox.shell.busy
            if self._unattended:
                await self._save_late()

    async def _for_reading(self, call: Call) -> VirtualSandbox:
        """Saves what jobs have written first, since whoever sees a file will count on it."""
        sandbox = await self.ready()
        if self._unattended:
            await self._save_late()
        call.stop_if_abandoned()
        return sandbox

    async def _save_late(self) -> None:
        try:
            await self.sandbox.commit()
            await self._save()
        except StorageFailed as error:
            self._notice = _UNDONE if self._journalled else error.message
        if not self.sandbox.shell.busy:
            self._host.link.hold(JOBS_ENDED, self.number, self.size())
        self._host.link.flush()

    # Commands

    async def exec(
        self,
        call: Call,
        command: str,
        timeout: float,
        session_id: str | None,
        cwd: str | None,
        env: Mapping[str, str],
        stdin: bytes | None,
        streams: bool,
        resume_in: str | None,
    ) -> tuple[Any, ...]:
        """`resume_in` is the folder of a session that another process had. A `stdin` of None is fed."""
        request = ExecRequest(
            command=command,
            timeout=timeout,
            session_id=session_id,
            cwd=cwd,
            env=env,
            stdin=stdin or b"",
            feed=call.more if stdin is None else None,
            on_output=call.output if streams else None,
            cancel=call.cancel,
        )

        async def run(sandbox: VirtualSandbox) -> Any:
            if resume_in not in (None, "/"):
                script = f"cd -- {shlex.quote(resume_in or '')}"
                entered = await sandbox.exec(ExecRequest(command=script, timeout=60, session_id=session_id))
                if entered.exit_code:
                    entered.notices.append(
                        f"the command did not run: the session's folder, {resume_in}, is gone, so it is in /"
                    )
                    return entered
            if stdin is None:
                self._attend()
            return await sandbox.exec(request)

        try:
            result = await self._changing(run)
        finally:
            call.end_input()
        if self.sandbox.shell.busy:
            self._attend()
        if self._notice is not None:
            result.notices.append(self._notice)
            self._notice = None
        return (
            *(result.exit_code, result.stdout, result.stderr),
            *(result.timed_out, result.cancelled, result.truncated, result.notices),
            session_id and self.sandbox.directory_of(session_id),
            self.sandbox.shell.busy,
        )

    async def end_session(self, call: Call, session_id: str) -> None:
        await (await self.ready()).end_session(session_id)

    # Files

    async def read_files(self, call: Call, method: str, *arguments: Any) -> Any:
        files = (await self._for_reading(call)).files
        return await getattr(files, method)(*arguments)

    async def ask_marks(self, call: Call, method: str, *arguments: str) -> Any:
        return await (await self._for_reading(call)).ask_marks(method, *arguments)

    async def change_files(self, call: Call, method: str, *arguments: Any) -> None:
        await self._changing(lambda sandbox: getattr(sandbox.files, method)(*arguments))

    async def pack(self, call: Call, path: str, members: Sequence[str] | None) -> None:
        files, sink = (await self._for_reading(call)).files, ArchiveSink(call)
        await files.pack(path, members, cast(IO[bytes], sink))
        await sink.finish()

    async def unpack(self, call: Call, path: str, size: int) -> Imported:
        async def unpack(sandbox: VirtualSandbox) -> Imported:
            known = set(sandbox.snapshots.imported)
            try:
                with io.BufferedReader(ArchiveSource(call, size), _PIECE_BYTES) as archive:
                    return await sandbox.files.unpack(path, archive)
            finally:
                if new := sandbox.snapshots.imported - known:
                    await self._save((records.IMPORTED, self.number, new))

        return await self._changing(unpack)

    # Snapshots

    async def take(self, call: Call, key: str, restoring: str | None) -> None:
        snapshots = (await self.ready()).snapshots
        if not self._journalled:
            # It is there already if the worker before this one died just before its answer.
            if key not in snapshots.images:
                await snapshots.take(key, restoring)
            return
        async with self._family.turn:
            self._require_open()
            await snapshots.take(key, restoring)
            try:
                await self._family.save(self, (records.TAKEN, self.number, key))
            except BaseException:
                await snapshots.delete(key)
                raise

    async def restore(self, call: Call, key: str) -> None:
        sandbox = await self.ready()
        async with self._family.turn:
            self._require_open()
            if self._journalled:
                assert key in sandbox.snapshots.images, "its record could not be replayed"
                await self._family.save(self, (records.RESTORED, self.number, key))
                sandbox.tree.table.originals = {}
            await sandbox.snapshots.restore(key)

    async def delete(self, call: Call, key: str) -> None:
        snapshots = (await self.ready()).snapshots
        async with self._family.turn:
            self._require_open()
            await snapshots.delete(key)
            if self._journalled:
                await self._family.note_deletion(self, key)

    async def read_snapshots(self, call: Call, method: str, *arguments: Any) -> Any:
        snapshots = (await self._for_reading(call)).snapshots
        return await getattr(snapshots, method)(*arguments)

    async def pack_snapshot(self, call: Call, key: str) -> None:
        snapshots, sink = (await self._for_reading(call)).snapshots, ArchiveSink(call)
        await snapshots.pack(key, cast(IO[bytes], sink))
        await sink.finish()
