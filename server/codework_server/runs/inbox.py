"""A run's messages, from when they are stored until each is delivered or reported as undelivered."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from codework_protocol.events import Event
from codework_protocol.steering import MessageInfo

from ..store.messages import MessageRow, MessageTable
from .journal import Journal

_PREVIEW = 200


class Inbox:
    """The table holds what was sent, and `RunInfo.messages`, in the same order, what became of it."""

    def __init__(self, journal: Journal, table: MessageTable) -> None:
        self._journal, self._table, self._info = journal, table, journal.info
        self.rows: dict[str, MessageRow] = {}
        self._fetched = asyncio.Condition()

    async def fetch(self) -> None:
        async with self._fetched:
            known = len(self._info.messages)
            for row in await self._table.read(self._info.run_id, len(self.rows)):
                self.rows[row.id] = row
                if len(self.rows) > known:
                    self._receive(row)
            self._fetched.notify_all()
            if len(self.rows) > known:
                await self._journal.record()

    def _receive(self, row: MessageRow) -> None:
        preview = self._journal.redactor.text(row.text).strip()[:_PREVIEW]
        self._info.messages.append(
            MessageInfo(message_id=row.id, user=row.user, preview=preview, question_id=row.question_id)
        )
        self._journal.add(Event(type="message.sent", message_id=row.id, name=row.user, text=row.text))

    def pending(self) -> list[MessageRow]:
        return [self.rows[each.message_id] for each in self._info.messages if each.status == "pending"]

    def answer_to(self, question_id: str) -> MessageRow | None:
        return next((row for row in self.pending() if row.question_id == question_id), None)

    async def until_answered(self, question_id: str) -> None:
        async with self._fetched:
            await self._fetched.wait_for(lambda: self.answer_to(question_id))

    def mark(self, message_ids: Iterable[str], status: str) -> None:
        """Only those that are still pending."""
        chosen = set(message_ids)
        for each in self._info.messages if chosen else ():
            if each.message_id in chosen and each.status == "pending":
                each.status = status
                self._journal.add(Event(type="message.ended", message_id=each.message_id, status=status))

    async def close_unless_new(self) -> bool:
        """False if a message has come since the last fetch. It is then fetched."""
        known = len(self.rows)  # Before the wait, during which another task may fetch.
        if await self._table.close(self._info.run_id, known):
            return True
        await self.fetch()
        return len(self.rows) == known

    async def close(self) -> None:
        try:
            await self._table.close(self._info.run_id)
            await self.fetch()
        finally:
            for each in self._info.messages:
                if each.status == "pending":
                    self.mark([each.message_id], "undelivered")
                    self._journal.warn(f"The run ended before its agent got this message: {each.preview}")
