"""`codework send`, the options that let an agent ask, and answering at the keyboard."""

from __future__ import annotations

import asyncio
import os
import sys
import termios
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from codework_client import Client, CodeworkError, Run
from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event
from codework_protocol.steering import Approvals

from .frame import calls_daemon, in_daemon_thread
from .options import JsonOption, RunArgument, flag, option
from .output import print_json, warn

_SECTION = "Asking"


@dataclass
class AskChoice:
    ask: Annotated[bool, flag("--ask", "Let the agent put questions to you.", section=_SECTION)] = False
    approve_tool: Annotated[
        list[str] | None, option("NAME", "This tool waits for your approval.", section=_SECTION)
    ] = None
    approve_command: Annotated[
        list[str] | None, option("WORDS", "So does a command with these words.", section=_SECTION)
    ] = None
    ask_timeout: Annotated[
        float | None,
        option("SECONDS", "How long to wait for you. Default: 3600.", section=_SECTION, min=0.001),
    ] = None

    def params(self) -> dict[str, Any]:
        """Those of `run.start` that were chosen."""
        tools, commands = self.approve_tool or [], self.approve_command or []
        chosen = {
            "ask": self.ask,
            "require_approval": (tools or commands) and Approvals(tools=tools, commands=commands),
            "ask_timeout_seconds": self.ask_timeout,
        }
        return {name: value for name, value in chosen.items() if value}


@calls_daemon
async def send(
    client: Client,
    run_id: RunArgument,
    text: Annotated[str, typer.Argument(help="Taken as it is; - reads stdin.")] = "",
    approve: Annotated[
        bool | None, typer.Option("--approve/--refuse", help="Decide the approval that it waits for.")
    ] = None,
    question: Annotated[str | None, option("ID", "Only if it still waits for this question.")] = None,
    wait: Annotated[bool, flag("--wait", "Until the agent has it. Exit with 1 if it never does.")] = False,
    as_json: JsonOption = False,
) -> int:
    """Give a message to a run that is under way, or answer its question."""
    run = await client.attach_run(run_id)
    text = await read_stdin("message") if text == "-" else text
    message = await run.send(text, approve=approve, question_id=question)
    if wait:
        async for event in run.events():
            if event.type == "message.ended" and event.message_id == message.message_id:
                message.status = event.status or message.status
                break
    if as_json:
        print_json(message)
    else:
        what = f"The answer to {message.question_id}" if message.question_id else "The message"
        print(f"{what} is {'stored' if message.status == 'pending' else message.status}.")
    return int(message.status == "undelivered")


async def read_stdin(what: str) -> str:
    try:
        return (await in_daemon_thread(sys.stdin.buffer.read)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InvalidParams(f"The {what} on stdin is not UTF-8 text.") from None


async def typed_line() -> str | None:
    """None at the end of the input. Stdin is a terminal, so one read gives one line."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(0, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(0)
    line = os.read(0, 65536)
    return line.decode(errors="replace").strip() if line else None


class Answering:
    """Says how to answer each question of a run, and takes the answer from the terminal if there is one."""

    def __init__(self, run: Run) -> None:
        self._run, self._open = run, asyncio.Queue[Event]()

    def hear(self, event: Event) -> None:
        if event.type == "question.asked":
            self._open.put_nowait(event)

    async def serve(self) -> None:
        """Until it is cancelled. A line that is typed too late is refused, and answers no later question."""
        question = await self._open.get()
        while True:
            answering = asyncio.create_task(self._answer(question))
            try:
                question = await self._open.get()
            finally:
                answering.cancel()
                await asyncio.wait([answering])

    async def _answer(self, question: Event) -> None:
        command = f"codework send {self._run.id} {'--approve (or --refuse)' if question.name else 'TEXT'}"
        if not _has_keyboard():
            warn(f"answer with: {command}")
            return
        termios.tcflush(0, termios.TCIFLUSH)  # What was typed before must not approve anything.
        warn(f"type {'yes, or why not' if question.name else 'the answer'}, or run: {command}")
        while (line := await typed_line()) == "":
            pass
        try:
            if line is not None:
                await self._run.send(line, question_id=question.question_id)
        except CodeworkError as error:
            warn(error.message)


def _has_keyboard() -> bool:
    """A job in the background would be stopped if it read."""
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # It is not the controlling terminal.
        return os.isatty(0)
