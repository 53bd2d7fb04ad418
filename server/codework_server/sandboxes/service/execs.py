"""Runs a caller's command in a sandbox: encodings, sessions, streaming and cancelling."""

from __future__ import annotations

import asyncio
import codecs
import itertools
from collections.abc import Awaitable, Callable
from typing import Any

from codework_protocol.errors import Forbidden, InvalidParams
from codework_protocol.events import Event
from codework_protocol.files import path_from_wire, path_to_wire
from codework_protocol.sandboxes import Exec, ExecOutput, ExecResult

from ..interface import ExecOutcome, ExecRequest, StreamName
from .admission import check_env
from .content import from_wire, to_base64, to_lossy_text
from .entry import Entry
from .registry import Registry
from .sessions import Sessions

Deliver = Callable[[ExecOutput], Awaitable[None]]

PIECE_BYTES = 256 * 1024
"""The most that one streamed piece of output holds."""


class Execs:
    def __init__(self, registry: Registry, sessions: Sessions, users: list[str] | None = None) -> None:
        self._users = users
        self._registry, self._sessions = registry, sessions
        self._numbers = itertools.count(1)

    async def run(self, params: Exec, deliver: Deliver | None = None) -> ExecResult:
        sandbox_id = params.sandbox_id
        if params.session_id is not None:
            sandbox_id = (await self._sessions.get(params.session_id, sandbox_id)).sandbox_id
        if sandbox_id is None:
            raise InvalidParams("Give `sandboxId` or `sessionId`.")
        if "\0" in params.command or "\0" in (params.cwd or ""):
            raise InvalidParams("`command` and `cwd` cannot hold NUL. Pass binary data in `stdin`.")
        check_env(params.env)
        self._check_user(params)
        stdin = await from_wire(params.stdin, params.encoding, "stdin")
        async with self._registry.use(sandbox_id) as entry:
            exec_id = params.exec_id or f"#{next(self._numbers)}"
            if exec_id in entry.execs:
                raise InvalidParams(f"An exec with the id {exec_id!r} is running. Choose another id.")
            relay = Relay(entry, exec_id, params.encoding, deliver) if params.stream else None
            request = ExecRequest(
                command=params.command,
                timeout=(params.timeout_ms or entry.limits.exec_timeout_ms) / 1000,
                session_id=params.session_id,
                cwd=None if params.cwd is None else path_from_wire(params.cwd),
                env=params.env,
                stdin=stdin,
                on_output=relay.send if relay else None,
                cancel=asyncio.get_running_loop().create_future(),
            )
            try:
                outcome = await self.execute(entry, request, exec_id, params.user)
            except asyncio.CancelledError:
                _report_end(entry, exec_id, 130)  # Others may be following its output.
                raise
            if relay:
                await relay.finish(outcome.exit_code)
            else:
                _report_end(entry, exec_id, outcome.exit_code)
            if outcome.cancelled and entry.phase == "closing":
                outcome.notices.append("the sandbox was closed while the command ran")
        return await _result(outcome, params.encoding)

    def _check_user(self, params: Exec) -> None:
        if params.user is None:
            return
        if params.session_id is not None:
            raise InvalidParams("`user` cannot go with `sessionId`: a session is the sandbox's own user's.")
        if self._users is not None and params.user not in self._users:
            raise Forbidden(f"{params.user!r} is not among `policy.exec_users` in the daemon's config.toml.")

    async def execute(
        self, entry: Entry, request: ExecRequest, exec_id: str | None = None, user: str | None = None
    ) -> ExecOutcome:
        """Runs it in its session's turn, where a close of the sandbox can cancel it."""
        exec_id = exec_id or f"#{next(self._numbers)}"
        request.cancel = entry.execs[exec_id] = request.cancel or asyncio.get_running_loop().create_future()
        try:
            if user is not None:
                return await entry.sandbox.exec_as(user, request)
            if request.session_id is None:
                return await entry.sandbox.exec(request)
            turn = self._sessions.turn(request.session_id)
            if refusal := await _acquire(turn, request):
                return refusal
            try:
                return await entry.sandbox.exec(request)
            finally:
                turn.release()
        finally:
            del entry.execs[exec_id]

    async def cancel(self, sandbox_id: str, exec_id: str) -> bool:
        cancel = (await self._registry.get(sandbox_id)).execs.get(exec_id)
        if cancel is None or cancel.done():
            return False
        cancel.set_result(None)
        return True


async def _acquire(turn: asyncio.Lock, request: ExecRequest) -> ExecOutcome | None:
    """Takes the session's turn, or returns the outcome of a command that gave up waiting for it."""
    assert request.cancel is not None
    if not turn.locked():
        await turn.acquire()
        return None
    acquiring = asyncio.ensure_future(turn.acquire())
    acquired = False
    try:
        waits: list[asyncio.Future[Any]] = [acquiring, request.cancel]
        await asyncio.wait(waits, timeout=request.timeout, return_when=asyncio.FIRST_COMPLETED)
        acquired = acquiring.done() and not request.cancel.done()
    finally:
        if not acquired and not acquiring.cancel():
            turn.release()
    if acquired:
        return None
    cancelled = request.cancel.done()
    return ExecOutcome(
        exit_code=130 if cancelled else 124,
        stdout=b"",
        stderr=b"",
        timed_out=not cancelled,
        cancelled=cancelled,
        notices=["the command never started: another one was running in its session"],
    )


class Relay:
    """Passes output on as it comes, and never splits a character between two pieces."""

    def __init__(self, entry: Entry, exec_id: str, encoding: str, deliver: Deliver | None) -> None:
        self._entry, self._exec_id, self._deliver = entry, exec_id, deliver
        self._binary = encoding == "base64"
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders = {"stdout": decoder("replace"), "stderr": decoder("replace")}

    async def send(self, stream: StreamName, data: bytes) -> None:
        for start in range(0, len(data), PIECE_BYTES):
            piece = data[start : start + PIECE_BYTES]
            await self._pass(
                stream, await to_base64(piece) if self._binary else self._decoders[stream].decode(piece)
            )

    async def finish(self, exit_code: int) -> None:
        for stream, decoder in self._decoders.items():
            await self._pass(stream, decoder.decode(b"", final=True))
        _report_end(self._entry, self._exec_id, exit_code)

    async def _pass(self, stream: str, text: str) -> None:
        if not text:
            return
        self._entry.emit(Event(type="exec.output", exec_id=self._exec_id, stream=stream, text=text))
        if self._deliver:
            output = ExecOutput(sandbox_id=self._entry.id, exec_id=self._exec_id, stream=stream, text=text)
            await self._deliver(output)


def _report_end(entry: Entry, exec_id: str, exit_code: int) -> None:
    entry.emit(Event(type="exec.ended", exec_id=exec_id, exit_code=exit_code))


async def _result(outcome: ExecOutcome, encoding: str) -> ExecResult:
    notices = [path_to_wire(notice) for notice in outcome.notices]

    async def text(name: str, data: bytes) -> str:
        if encoding == "base64":
            return await to_base64(data)
        try:
            # The limit may have cut a character in two, which is no fault of the output.
            return codecs.utf_8_decode(data, "strict", not outcome.truncated)[0]
        except UnicodeDecodeError:
            notices.append(f'{name} is not UTF-8, so some bytes show as U+FFFD; use encoding "base64"')
        return await to_lossy_text(data)

    return ExecResult(
        exit_code=outcome.exit_code,
        stdout=await text("stdout", outcome.stdout),
        stderr=await text("stderr", outcome.stderr),
        timed_out=outcome.timed_out,
        cancelled=outcome.cancelled,
        truncated=outcome.truncated,
        notices=notices,
    )
