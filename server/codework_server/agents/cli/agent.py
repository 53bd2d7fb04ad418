"""Runs a CLI agent as a process that does not need the daemon, and follows its spooled output."""

from __future__ import annotations

import asyncio
import zlib
from collections.abc import Iterable
from contextlib import aclosing, suppress

from msgspec.structs import replace

from codework_protocol.errors import CodeworkError, StorageFailed
from codework_protocol.events import Event
from codework_protocol.racing import first_of

from ...sandboxes.driver import PROCESSES
from ...sandboxes.gate.gate import Gate
from ...sandboxes.interface import Exit, Output, TrimsSpools
from ..conversations import Native
from ..failures import RunFailure, diagnose
from ..interface import Agent, Attempt
from . import delivery, keys, setup, transcripts
from .adapters import Adapter
from .emulated import run_emulated
from .mailbox import Mailbox
from .spool import SpoolReader, checked, in_batches, records_in

_NOT_RUNNABLE = (126, 127)
_TRIM_BYTES = 4 * 1024 * 1024


class CliAgent(Agent):
    durable = True
    calls_from_sandbox = True

    def __init__(self, adapter: Adapter, spool_bytes: int) -> None:
        super().__init__(adapter.spec)
        self.adapter, self._spool_bytes = adapter, spool_bytes
        self.remembers = adapter.export_script is not None
        self.counts_tokens = adapter.json_lines
        self.counts_late = adapter.counts_late
        self.awaits_approval = adapter.takes_approvals
        self._kind = adapter.spec.kind

    async def secrets(self) -> Iterable[str]:
        return await asyncio.to_thread(setup.login_secrets, self.adapter)

    def hide_keys(self, gate: Gate, run_id: str) -> list[str]:
        return keys.hide_keys(self.adapter, gate, run_id)

    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        if self.adapter.needs_programs:
            setup.require_processes(f"The {self._kind} agent", driver, capabilities)
        self.asks = PROCESSES in capabilities
        return []

    async def work(self, attempt: Attempt) -> None:
        if not (attempt.state.launched or attempt.handle.virtual):
            with attempt.unhurried():
                await self._start(attempt)
        try:
            if not attempt.state.paused:
                await self._attend(attempt)
        except RunFailure as failure:
            if failure.error.kind == "authentication" and self.adapter.keys:
                failure.error.message += (
                    f"\nGive {self.adapter.program} a valid {' or '.join(self.adapter.keys)} with `env` "
                    "or in .codework/.env, or carry in the host's login with `login`. "
                    f"{self.adapter.login_advice}"
                ).rstrip()
            raise

    async def _attend(self, attempt: Attempt) -> None:
        """Follows the agent until it ends or is paused, and passes on what it and the person say."""
        mailbox, steps = Mailbox(attempt), [self._follow_and_judge(attempt)]
        if mailbox.is_needed:
            steps.append(mailbox.serve())
        if attempt.state.streams:
            steps.append(delivery.stream_messages(self.adapter, attempt))
        elif self.remembers:
            steps.append(delivery.until_safe_to_stop(self.adapter, attempt))
        await first_of(*steps)

    async def _follow_and_judge(self, attempt: Attempt) -> None:
        ending = await self._follow(attempt)
        if attempt.person.open_key:  # It may have picked up its answer at the last moment.
            with suppress(OSError, CodeworkError):
                await Mailbox(attempt).waiting()
        self._judge(attempt, ending)

    async def _start(self, attempt: Attempt) -> None:
        state, handle = attempt.state, attempt.handle
        processes, folder = setup.processes_of(handle), setup.private_folder(state.key)
        native = attempt.conversation.header.natives.get(self._kind) if state.continuing else None
        session_id = attempt.conversation.session_id
        transcript = native and await transcripts.bring_in(self.adapter, handle, native, session_id, folder)
        resume = native.id if native else None
        mailbox = Mailbox(attempt)
        command = await setup.prepare(
            self.adapter, handle, folder, resume=resume, transcript=transcript, **mailbox.launch_details()
        )
        if mailbox.is_needed:
            await mailbox.install()
        if attempt.person.can_be_asked:
            command.env["CODEWORK_ASK"] = mailbox.program
            if self.adapter.json_lines and not self.adapter.takes_mcp:
                attempt.prompt += f"\n\n{mailbox.advice()}"
        prompt = await self._deliverable(attempt, folder)
        if command.streams_input:
            await setup.make_private_folder(handle, folder)
            argv = delivery.with_open_input(command.argv, folder)
            stdin = self.adapter.input_line(prompt, delivery.receipt(attempt, ""))
        else:
            argv, stdin = command.argv, prompt.encode()
        await processes.start(state.key, argv, command.env, stdin)
        state.launched, state.streams = True, command.streams_input or command.reads_messages
        if native:
            state.reading.total, state.reading.total_is_behind = native.total, native.total_is_behind
        await attempt.record()

    async def _deliverable(self, attempt: Attempt, folder: str) -> str:
        longest = self.adapter.longest_prompt
        if longest is None or len(attempt.prompt) <= longest:
            return attempt.prompt
        path = await setup.put(attempt.handle, folder, "prompt.md", attempt.prompt.encode())
        await attempt.remark(f"{self.adapter.program} takes at most {longest} characters, so it got a file.")
        return f"Your task is too long for one message. Read all of it in {path}, and carry it out."

    async def _follow(self, attempt: Attempt) -> Exit | None:
        """Records its output until it exits. None if the adapter gave up on it before that."""
        state, reader = attempt.state, SpoolReader(self.adapter, attempt.state)
        if attempt.handle.virtual:
            pieces = run_emulated(self.adapter, attempt)
        else:
            processes = setup.processes_of(attempt.handle)
            pieces = processes.follow(state.key, state.stdout_offset, state.stderr_offset)
        trimmed = 0
        async with aclosing(in_batches(pieces)) as batches:
            async for batch in batches:
                events = [
                    event for piece in batch if isinstance(piece, Output) for event in reader.feed(piece)
                ]
                delivery.note_receipts(attempt)
                if isinstance(ending := batch[-1], Exit):
                    state.exit_code = None if ending.lost else ending.code
                    await attempt.record(*events, *reader.end())
                    return ending
                await attempt.record(*events)
                if state.reading.hopeless:
                    break
                if (read := state.stdout_offset + state.stderr_offset) - trimmed >= _TRIM_BYTES:
                    trimmed = read
                    await self._trim(attempt)
        return None

    async def _trim(self, attempt: Attempt) -> None:
        """Frees the part of the spool that has been stored, and stops an agent that outruns its reader."""
        state, processes = attempt.state, attempt.handle.entry.sandbox.processes
        if not isinstance(processes, TrimsSpools):
            return
        try:
            size = await processes.trim(state.key, state.stdout_offset, state.stderr_offset)
        except CodeworkError:  # If the sandbox is gone, following it says so.
            return
        if size > self._spool_bytes:
            raise RunFailure(
                "output_limit",
                f"{self.adapter.program} was stopped: its output took {size} bytes in the sandbox, and "
                f"`retention.run_spool_bytes` is {self._spool_bytes}.",
            )

    def _judge(self, attempt: Attempt, ending: Exit | None) -> None:
        adapter, reading, noise = self.adapter, attempt.state.reading, attempt.state.stderr_tail.strip()
        program = adapter.program
        if ending is not None and ending.out_of_memory:
            raise RunFailure(
                "out_of_memory", f"{program} ran out of memory. Raise the sandbox's `memoryBytes`."
            )
        if error := reading.error:
            # Some give the HTTP status only on stderr.
            kind = error.kind if error.kind != "agent_failed" else diagnose(noise[-200:]).kind
            raise RunFailure(kind, f"{program}: {error.message}", reading.retry_at)
        if ending is None or ending.lost:
            raise RunFailure(
                "agent_failed",
                f"{program} vanished with no exit status: its sandbox was stopped, or the disk was full.",
            )
        if ending.code in _NOT_RUNNABLE and not (adapter.json_lines and attempt.state.acted):
            cure = (
                f" Install it, or add it to the image: `npm install -g {adapter.package}`."
                if adapter.package
                else ""
            )
            raise RunFailure(
                "agent_not_installed", f"{program} is not installed in the sandbox.{cure}\n{noise}".strip()
            )
        if ending.code:
            message = f"{program} exited with {ending.code}.\n{noise}".strip()
            raise RunFailure(diagnose(noise[-1000:]).kind, message)
        if adapter.json_lines and not (reading.finished or attempt.state.acted):
            raise RunFailure(diagnose(noise).kind, f"{program} exited without an answer.\n{noise}".strip())

    async def finish(self, attempt: Attempt) -> None:
        state, handle = attempt.state, attempt.handle
        if handle.virtual:
            return
        processes, folder = setup.processes_of(handle), setup.private_folder(state.key)
        if state.exit_code is None:
            await processes.kill(state.key)
        if self.remembers and (conversation_id := state.reading.conversation_id):
            await self._save(attempt, conversation_id, folder)
        await processes.forget(state.key)
        if self.adapter.json_lines or Mailbox(attempt).is_needed:
            await setup.remove_private_folder(handle, folder)

    async def _save(self, attempt: Attempt, conversation_id: str, folder: str) -> None:
        """Keeps the agent's transcript with the session, which outlives the sandbox."""
        conversation, key = attempt.conversation, attempt.handle.entry.key
        transcript = await transcripts.export(self.adapter, attempt.handle, conversation_id, folder)
        if self.counts_late:
            await self._count_the_rest(attempt, transcript)
        if not transcript and not attempt.state.acted:
            return  # It failed before there was a conversation to resume.
        reading = attempt.state.reading
        conversation.header.natives[self._kind] = Native(
            conversation_id, conversation.session_id, key, transcript, reading.total, not reading.finished
        )
        await conversation.save_header(key)

    async def _count_the_rest(self, attempt: Attempt, packed: bytes) -> None:
        """An agent that was stopped has not reported its tokens, but its transcript has them."""
        reading = replace(attempt.state.reading)

        def read() -> list[Event]:
            lines = zlib.decompress(packed).splitlines() if packed else []
            return checked(self.adapter.unreported(records_in(lines), reading))

        try:
            events = await asyncio.to_thread(read)
        except Exception as error:
            await attempt.remark(f"The tokens in {self._kind}'s transcript could not be counted: {error!r}.")
            return
        attempt.state.reading = reading
        with suppress(StorageFailed):  # They go with the next batch.
            await attempt.record(*events)
