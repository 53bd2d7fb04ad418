"""What passes between a run's agent and a person: messages one way, and questions the other."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Callable, Iterable
from typing import Any

from codework_protocol.events import Event
from codework_protocol.runs import StartRun
from codework_protocol.steering import Question

from ..store.messages import MessageRow
from . import approvals
from .inbox import Inbox
from .journal import Journal
from .progress import Asking

_YES = ("yes", "y", "ok", "approve", "approved")
_LONGEST_QUESTION = 100_000


class Dialogue:
    """The agent's `Person`. `tell` passes an event on to those who do not follow this run."""

    def __init__(
        self, params: StartRun, journal: Journal, inbox: Inbox, tell: Callable[[Event], None]
    ) -> None:
        self._params, self._journal, self._inbox, self._tell = params, journal, inbox, tell
        self._info, self._progress = journal.info, journal.progress
        self.can_be_asked = params.ask
        wanted = params.require_approval
        self.guarded_tools = wanted.tools if wanted and (wanted.tools or wanted.commands) else None

    # Messages

    def unread(self) -> dict[str, str]:
        state, asking = self._progress.attempt, self._progress.asking
        on_their_way = [*state.carried, *state.streamed] if state and not state.ended else []
        return {
            row.id: self.wording(row.id)
            for row in self._inbox.pending()
            if row.text and row.id not in on_their_way and not (asking and row.question_id == asking.id)
        }

    def wording(self, message_id: str) -> str:
        row = self._inbox.rows[message_id]
        what = "The user's answer to an earlier question" if row.question_id else "A message from the user"
        return f"[{what}, sent while you worked:]\n{row.text}"

    def delivered(self, message_ids: Iterable[str]) -> None:
        self._inbox.mark(message_ids, "delivered")

    # Questions

    @property
    def open_key(self) -> str | None:
        return self._progress.asking.key if self._progress.asking else None

    async def ask(self, key: str, question: str) -> str:
        if answer := await self._wait(key, question):
            return answer.text
        return f"{self._nobody()} Go on by your own judgement, and say what you assumed."

    def needs_approval(self, tool: str, arguments: Any) -> bool:
        wanted = self._params.require_approval
        return wanted is not None and approvals.matches(wanted, tool, arguments)

    async def refusal(self, key: str, tool: str, arguments: Any) -> str | None:
        shown = approvals.command_in(arguments) or json.dumps(arguments, ensure_ascii=False)
        answer = await self._wait(key, f"Allow {tool}? {shown}", tool, arguments)
        if answer is None:
            return f"This call needs approval, and did not run. {self._nobody()} Do not work around that."
        if _approves(answer):
            return None
        return "The user refused this call, so it did not run." + f" They said: {answer.text}" * bool(
            answer.text
        )

    def _nobody(self) -> str:
        return f"Nobody answered within {self._params.ask_timeout_seconds:g} s."

    async def _wait(
        self, key: str, text: str, tool: str | None = None, arguments: Any = None
    ) -> MessageRow | None:
        if self.open_key != key:
            await self._put(key, text, tool, arguments)
        asking = self._progress.asking
        assert asking is not None
        if question := self._info.waiting_for:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(question.expires_at - time.time()):
                    await self._inbox.until_answered(asking.id)
            if answer := self._inbox.answer_to(asking.id):
                asking.answer_id = answer.id
                self._end("answered" if tool is None else "approved" if _approves(answer) else "refused")
            else:
                self._end("expired")
            await self._journal.record()
        return self._inbox.rows.get(asking.answer_id or "")

    async def _put(self, key: str, text: str, tool: str | None, arguments: Any) -> None:
        self.settle(heard=False)
        redactor, now = self._journal.redactor, time.time()
        text = redactor.text(text)
        if (excess := len(text) - _LONGEST_QUESTION) > 0:
            text, arguments = f"{text[:_LONGEST_QUESTION]}\n[{excess} more characters are not shown.]", None
        asking = self._progress.asking = Asking(key, f"q-{self._progress.last_seq + 1}")
        self._info.waiting_for = Question(
            question_id=asking.id,
            kind="question" if tool is None else "approval",
            text=text,
            tool=tool,
            input=redactor.value(arguments),
            asked_at=now,
            expires_at=now + self._params.ask_timeout_seconds,
        )
        event = Event(type="question.asked", question_id=asking.id, text=text, name=tool, input=arguments)
        await self._journal.record(event)
        self._tell(event)

    def _end(self, status: str) -> None:
        if self._info.waiting_for and (asking := self._progress.asking):
            self._info.waiting_for, asking.status = None, status
            event = Event(type="question.ended", question_id=asking.id, status=status)
            self._journal.add(event)
            self._tell(event)

    def settle(self, heard: bool) -> None:
        if (asking := self._progress.asking) is None:
            return
        self._end("withdrawn")
        self._progress.asking = None
        if not (heard and (answer := self._inbox.rows.get(asking.answer_id or ""))):
            return
        # An approved call just runs, so whatever else its message says is still to be told.
        if asking.status != "approved" or not answer.text or _is_yes(answer.text):
            self.delivered([answer.id])


def _approves(answer: MessageRow) -> bool:
    return _is_yes(answer.text) if answer.approve is None else bool(answer.approve)


def _is_yes(text: str) -> bool:
    return text.strip().rstrip(".!").lower() in _YES
