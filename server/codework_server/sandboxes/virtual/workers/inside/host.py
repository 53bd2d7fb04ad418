"""A worker's side of the link: it takes the daemon's messages, answers its calls, and shows that it lives."""

from __future__ import annotations

import asyncio
import gc
import logging
import socket
import time
from collections.abc import Callable, Sequence
from typing import Any

from codework_protocol.errors import CodeworkError, InternalError, SandboxNotFound
from codework_shell.commands.registry import plugins
from codework_shell.runtime import blame
from codework_shell.runtime.resident import resident_bytes
from codework_shell.runtime.total import total

from .....tasks import Tasks
from .. import messages
from ..journal.extents import Space
from ..link import Link, Message
from ..messages import BEAT_SECONDS, COLLECTING, LAST_BEGUN, Opening, Setup
from .calls import Call
from .eager import start_eagerly
from .family import Family
from .hosted import Hosted

_TRIM_SECONDS = 1

log = logging.getLogger(__name__)


class Host:
    space: Space

    def __init__(self, marks: memoryview, on_set_up: Callable[[Setup], None]) -> None:
        self._marks, self._on_set_up = marks, on_set_up
        blame.write_to(marks)
        gc.callbacks.append(lambda phase, _: marks.__setitem__(COLLECTING, phase == "start"))
        self._ended = asyncio.Event()
        self.link = Link(self._receive, self._ended.set)
        self.tasks = Tasks()
        self.sandboxes: dict[int, Hosted] = {}
        self._families: dict[int, Family] = {}
        self._calls: dict[int, Call] = {}

    async def serve(self, peer: socket.socket) -> None:
        """Until the daemon hangs up."""
        await asyncio.get_running_loop().create_unix_connection(lambda: self.link, sock=peer)
        await self._ended.wait()

    def is_idle(self) -> bool:
        return not self._calls

    def saved(self, family: int, extents: list[int], length: int, anew: bool, members: Sequence[int]) -> None:
        """It is held to go out with the answer, so the daemon seldom learns of one without the other."""
        self.link.hold(messages.SAVED, family, extents, length, anew, members, self._marks[LAST_BEGUN])

    def _receive(self, message: Message) -> None:
        kind = message[0]
        if kind == messages.CALL:
            self._begin(*message[1:])
        elif kind == messages.FREE:
            self.space.free(message[1])
        elif kind == messages.FORGET:
            self._families.pop(message[1], None)
        elif kind == messages.OTHERS:
            total.watch(message[1])
        elif kind == messages.SET_UP:
            self._set_up(message[1])
        elif call := self._calls.get(message[1]):
            if kind == messages.TAKEN:
                call.taken(message[2])
            elif kind == messages.INPUT:
                call.received(message[2])
            elif kind == messages.CANCEL:
                call.stop()
            else:
                call.abandon()

    def _set_up(self, setup: Setup) -> None:
        self._on_set_up(setup)
        self.space = Space(setup.journal, setup.gaps, setup.end)
        self.link.send(messages.READY, bool(plugins()))
        self.tasks.start(self._keep_beating())
        self.tasks.start(self._keep_trimming())

    def _begin(
        self,
        number: int,
        sandbox: int,
        family: int,
        opening: Opening | None,
        operation: str,
        arguments: Message,
    ) -> None:
        if opening is not None:
            if opening.family is not None:
                self._families[family] = Family(self, family, opening.family)
            self.sandboxes[sandbox] = Hosted(self, sandbox, self._families[family], opening)
        call = self._calls[number] = Call(number, self.link)
        self._marks[LAST_BEGUN] = number
        outer = blame.caller.set((sandbox, number))
        call.task = start_eagerly(self._serve(call, sandbox, family, operation, arguments))
        blame.caller.reset(outer)

    async def _serve(self, call: Call, sandbox: int, family: int, operation: str, arguments: Message) -> None:
        hosted = self.sandboxes.get(sandbox)
        kind, answer = messages.FAILURE, None
        try:
            if hosted is not None:
                answer = await getattr(hosted, operation)(call, *arguments)
            elif operation == "close":
                await self._dismiss(family, sandbox)
            else:
                raise SandboxNotFound("The sandbox was closed.")
            kind = messages.RESULT
        except (Exception, asyncio.CancelledError) as error:
            answer = _portable(operation, error)
        del self._calls[call.number]
        call.task = None
        self.link.send(kind, call.number, answer, hosted.size() if hosted else 0)

    async def _dismiss(self, number: int, sandbox: int) -> None:
        """Closes a sandbox that this process has at most replayed."""
        if family := self._families.get(number):
            async with family.turn:
                family.dismiss(sandbox)

    async def _keep_beating(self) -> None:
        while True:
            began, used = time.monotonic(), time.process_time()
            await asyncio.sleep(BEAT_SECONDS)
            load = (time.process_time() - used) / (time.monotonic() - began)
            self.link.send(messages.BEAT, load, resident_bytes())

    async def _keep_trimming(self) -> None:
        while True:
            await self.space.trim()
            self.space.hold_reserve()
            if self.space.ran_out:
                self.space.ran_out = False
                for family in self._families.values():
                    family.squeeze()
            await asyncio.sleep(_TRIM_SECONDS)


def _portable(operation: str, error: BaseException) -> Any:
    """The failure as an exception that the daemon can unpickle."""
    if isinstance(error, CodeworkError):
        return error
    if isinstance(error, OSError):
        return OSError(error.errno, error.strerror, error.filename) if error.errno else OSError(str(error))
    if not isinstance(error, asyncio.CancelledError):
        log.error("a worker failed at %s", operation, exc_info=error)
    return InternalError("Internal error. The daemon's log has the details.")
