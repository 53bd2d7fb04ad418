"""Answers a CLI agent's questions and requests for approval, which it leaves as files in its sandbox.

Files need no network, work on every driver, and wait while no daemon runs.
"""

from __future__ import annotations

import asyncio
import contextlib
import shlex
from typing import Any

import msgspec

from codework_protocol import VERSION
from codework_protocol.errors import CodeworkError

from ...sandboxes.service.files import explained
from ..interface import Attempt
from ..person import ASK, NO_QUESTION, question_in
from . import setup

_POLL_SECONDS = 0.2
_PICKUP_POLLS = 25

# The asker removes its request once it has passed the answer on, which is how the daemon knows.
_SCRIPT = """#!/usr/bin/env bash
post() {
    local name=${0%/*}/requests/$BASHPID-$RANDOM$RANDOM.$1 polls=0
    cat >"$name.part" && mv "$name.part" "$name" || return
    until [[ -e $name.answer ]]; do
        [[ -e $name ]] || return
        ((++polls % 600)) || [[ $1 != question ]] || echo "Still waiting for the answer." >&2
        sleep 0.1
    done
    cat "$name.answer" && rm -f "$name" "$name.answer"
}
case $1 in
--mcp) while IFS= read -r line; do post mcp <<<"$line" & done ;;
--approve) why=$(post approval) && [[ -z $why ]] || { echo "${why:-Not approved.}" >&2; exit 2; } ;;
*) if (($#)); then post question <<<"$*"; else post question; fi ;;
esac
"""


class Mailbox:
    def __init__(self, attempt: Attempt) -> None:
        self._attempt, self._person, self._files = attempt, attempt.person, attempt.handle.files
        self._folder = setup.private_folder(attempt.state.key)
        self._requests = f"{self._folder}/requests"
        self.program = f"{self._folder}/ask"
        self.is_needed = self._person.can_be_asked or self._person.guarded_tools is not None

    def launch_details(self) -> dict[str, list[str]]:
        """For `Launch`."""
        details = {"ask_server": ["bash", self.program, "--mcp"]} if self._person.can_be_asked else {}
        if self._person.guarded_tools is not None:
            details["approval_hook"] = ["bash", self.program, "--approve"]
        return details

    def advice(self) -> str:
        """For an agent that does not get the tool."""
        return (
            f"[To ask, run `bash {shlex.quote(self.program)} 'QUESTION'` with no timeout. "
            f"It prints the answer. {ASK.description}]"
        )

    async def install(self) -> None:
        await setup.make_private_folder(self._attempt.handle, self._folder)
        with explained(self.program):
            await self._files.mkdir(self._requests)
            await self._files.write(self.program, _SCRIPT.encode(), 0o700)

    async def serve(self) -> None:
        """Until it is cancelled."""
        while True:
            # If the sandbox is gone, following the agent says so.
            with contextlib.suppress(OSError, CodeworkError):
                for name in await self.waiting():
                    await self._deal_with(name)
            await asyncio.sleep(_POLL_SECONDS)

    async def waiting(self) -> list[str]:
        """The requests, with the open question's first. Settles one whose answer has been picked up."""
        entries = await self._files.entries(self._requests, False)
        names = [each.path.rpartition("/")[2] for each in entries if each.type == "file"]
        if (key := self._person.open_key) and key not in names:
            self._person.settle(heard=True)
            await self._attempt.record()
        names = [name for name in names if name.endswith((".question", ".approval", ".mcp"))]
        return sorted(names, key=lambda name: name != key)

    async def _deal_with(self, name: str) -> None:
        path = f"{self._requests}/{name}"
        body, _ = await self._files.read(path, 0, self._attempt.handle.entry.limits.request_bytes)
        answer = await self._answer(name, body)
        await self._files.write(f"{path}.answer", answer.encode(), 0o600)
        for _ in range(_PICKUP_POLLS):
            if name not in await self.waiting():
                return
            await asyncio.sleep(_POLL_SECONDS)
        # The agent gave up on the call.
        self._person.settle(heard=False)
        await self._attempt.record()
        await self._files.remove(path, False)

    async def _answer(self, name: str, body: bytes) -> str:
        if name.endswith(".question"):
            return await self._ask(name, {"question": body.decode(errors="replace")}) + "\n"
        try:
            request = msgspec.json.decode(body)
        except (ValueError, RecursionError):
            request = None
        return await (self._mcp if name.endswith(".mcp") else self._approval)(name, request)

    async def _ask(self, name: str, arguments: Any) -> str:
        if not self._person.can_be_asked:
            return "This run takes no questions."
        if (question := question_in(arguments)) is None:
            return NO_QUESTION
        with self._attempt.unhurried():
            return await self._person.ask(name, question)

    async def _approval(self, name: str, request: Any) -> str:
        """Empty if the call may run."""
        match request:
            case {"tool_name": str(tool), "tool_input": arguments}:
                if not self._person.needs_approval(tool, arguments):
                    return ""
                with self._attempt.unhurried():
                    return await self._person.refusal(name, tool, arguments) or ""
        return "The call could not be read, so it could not be approved."

    async def _mcp(self, name: str, request: Any) -> str:
        """Each message stands alone, as the SDK's server would not allow: a new daemon may get the next."""
        reply: dict[str, Any]
        match request:
            case {"id": _, "method": "initialize", "params": {"protocolVersion": version}}:
                about = {
                    "capabilities": {"tools": {}},
                    "serverInfo": {"name": "codework", "version": VERSION},
                }
                reply = {"result": {"protocolVersion": version, **about}}
            case {"id": _, "method": "tools/list"}:
                tool = {"name": ASK.name, "description": ASK.description, "inputSchema": ASK.input_schema}
                reply = {"result": {"tools": [tool | {"annotations": {"readOnlyHint": True}}]}}
            case {"id": _, "method": "tools/call", "params": dict(params)}:
                text = await self._ask(name, params.get("arguments"))
                reply = {"result": {"content": [{"type": "text", "text": text}]}}
            case {"id": _, "method": "ping"}:
                reply = {"result": {}}
            case {"id": _, "method": _}:
                reply = {"error": {"code": -32601, "message": "Method not found"}}
            case _:
                return ""
        return msgspec.json.encode({"jsonrpc": "2.0", "id": request["id"], **reply}).decode() + "\n"
