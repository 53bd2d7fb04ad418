"""Shows one run to the editor, and puts its questions to the user."""

from __future__ import annotations

from collections.abc import AsyncIterator
from contextlib import suppress

import acp
from acp import schema

from codework_client import Run
from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event
from codework_protocol.racing import first_of

from .messages import Updates

_CHOICES = [
    schema.PermissionOption(option_id="allow", name="Allow", kind="allow_once"),
    schema.PermissionOption(option_id="refuse", name="Refuse", kind="reject_once"),
]


class Following:
    """An approval is a request for permission. A question ends the turn, and the next prompt answers it."""

    def __init__(self, run: Run, editor: acp.Client, session_id: str, updates: Updates) -> None:
        self.updates = updates
        self.run, self._editor, self._session_id = run, editor, session_id
        self._seq = 0
        self.has_ended = False

    async def events(self) -> AsyncIterator[Event]:
        """From where it left off, to the run's end or its next open question."""
        async for event in self.run.events(self._seq):
            self._seq = event.seq
            yield event
            if event.type == "question.asked" and await self._is_open(event):
                if event.name is None:
                    return
                await first_of(self._request_permission(event), self._until_closed(event))
        self.has_ended = True

    async def _is_open(self, asked: Event) -> bool:
        question = (await self.run.refresh()).waiting_for
        return question is not None and question.question_id == asked.question_id

    async def _until_closed(self, asked: Event) -> None:
        async for event in self.run.events(asked.seq):
            if event.type == "question.ended":
                return

    async def _request_permission(self, asked: Event) -> None:
        call = schema.ToolCallUpdate(
            tool_call_id=f"{self.run.id}:{asked.question_id}", title=asked.text, raw_input=asked.input
        )
        answer = await self._editor.request_permission(
            session_id=self._session_id, tool_call=call, options=_CHOICES
        )
        allowed = isinstance(answer.outcome, schema.AllowedOutcome) and answer.outcome.option_id == "allow"
        with suppress(InvalidParams):  # It has just been decided elsewhere.
            await self.run.send(approve=allowed, question_id=asked.question_id)
