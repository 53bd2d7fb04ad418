"""`run.send`: checks a message and stores it, whichever process holds the run."""

from __future__ import annotations

import secrets

from codework_protocol.errors import InvalidParams, LimitExceeded
from codework_protocol.runs import RunInfo
from codework_protocol.steering import MessageInfo, SendMessage

from ..principal import current
from ..store.messages import MOST_MESSAGES, MessageRow, MessageTable


async def store_message(table: MessageTable, run: RunInfo, params: SendMessage) -> MessageInfo:
    text = params.text if params.text.strip() else ""
    row = await table.get(run.run_id, params.message_id) if params.message_id else None
    if row is None:
        _check(run, params, text)
        question_id = run.waiting_for.question_id if run.waiting_for else None
        message_id = params.message_id or f"m-{secrets.token_hex(6)}"
        row = MessageRow(message_id, current().user, text, question_id, params.approve)
        if not await table.add(run.run_id, row) and not (row := await table.get(run.run_id, message_id)):
            raise _too_late(run)
    if (row.text, row.approve) != (text, params.approve):
        raise InvalidParams(f"The run has another message with the id {row.id!r}.")
    status = next((each.status for each in run.messages if each.message_id == row.id), "pending")
    return MessageInfo(message_id=row.id, status=status, user=row.user, question_id=row.question_id)


def _check(run: RunInfo, params: SendMessage, text: str) -> None:
    question = run.waiting_for
    if run.status != "running":
        raise _too_late(run)
    if params.question_id not in (None, question and question.question_id):
        raise InvalidParams(f"The run does not wait for {params.question_id} now, so nothing was sent.")
    if params.approve is not None and not (question and question.kind == "approval"):
        raise InvalidParams("The run does not wait for an approval, so nothing was sent.")
    if params.approve is None and not text:
        raise InvalidParams("The message is empty.")
    if len(run.messages) >= MOST_MESSAGES:
        raise LimitExceeded(f"A run takes at most {MOST_MESSAGES} messages.", limit="messages")


def _too_late(run: RunInfo) -> InvalidParams:
    return InvalidParams(
        f"The agent of {run.run_id} has ended, so nothing was sent. To go on, give the message to a new run "
        f"of the session {run.session_id}."
    )
