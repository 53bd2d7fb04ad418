"""Gets a person's messages to a CLI agent at work: by its streaming input, or by stopping it in time."""

from __future__ import annotations

import asyncio
import contextlib
import uuid

from codework_protocol.errors import CodeworkError

from ..events import notice
from ..interface import Attempt
from . import setup
from .adapters import Adapter

_POLL_SECONDS = 0.05
_SAVING_SECONDS = 0.5
"""For an agent to write a tool's result to its transcript."""

# The program's stdin is the prompt and then the files input-0, input-1 and so on, until there is input-end.
_FEED = """
exec 3<&0
exec "$@" < <(
    exec 2>/dev/null
    cat <&3
    next=0
    while kill -0 $$; do
        if [[ -e $0/input-$next ]]; then cat "$0/input-$next"; next=$((next + 1))
        elif [[ -e $0/input-end ]]; then break
        else sleep 0.1; fi
    done
) 3<&-
"""


def with_open_input(argv: list[str], folder: str) -> list[str]:
    return ["bash", "-c", _FEED, folder, *argv]


def receipt(attempt: Attempt, name: str) -> str:
    """The id under which the agent gets a message, and reports that it has read it."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{attempt.state.key} {name}"))


def note_receipts(attempt: Attempt) -> None:
    state = attempt.state
    attempt.person.delivered(each for each in state.streamed if receipt(attempt, each) in state.reading.heard)
    state.reading.heard = []


async def stream_messages(adapter: Adapter, attempt: Attempt) -> None:
    """Until it is cancelled. A file that is written again, by a new daemon, is not read again."""
    state, files, folder = attempt.state, attempt.handle.files, setup.private_folder(attempt.state.key)
    written = 0
    while True:
        # If the sandbox is gone, following the agent says so.
        with contextlib.suppress(OSError, CodeworkError):
            if written < len(state.streamed):
                await attempt.record()
                message_id = state.streamed[written]
                line = adapter.input_line(attempt.person.wording(message_id), receipt(attempt, message_id))
                await files.write(f"{folder}/input-{written}", line, 0o600)
                written += 1
            elif state.reading.finished:
                await files.write(f"{folder}/input-end", b"", 0o600)
                break
            else:
                state.streamed += attempt.person.unread()
        await asyncio.sleep(_POLL_SECONDS)
    await asyncio.Event().wait()


async def until_safe_to_stop(adapter: Adapter, attempt: Attempt) -> None:
    """Returns once a message waits, the conversation can be resumed, and no tool is running."""
    state = attempt.state

    def may_stop() -> bool:
        resumable = state.acted and state.reading.conversation_id and not state.reading.finished
        busy = state.open_calls or attempt.person.open_key
        return bool(resumable and not busy and attempt.person.unread())

    while True:
        could, last_call, counted = may_stop(), state.last_call, state.reading.counted
        if adapter.reports_calls_late:  # Only the end of a step shows that no tool is running.
            await asyncio.sleep(_POLL_SECONDS)
            safe = state.reading.counted != counted
        else:
            await asyncio.sleep(_SAVING_SECONDS if could else _POLL_SECONDS)
            safe = could and state.last_call == last_call
        if safe and may_stop():
            break
    state.paused = True
    await attempt.record(notice(f"Stopping {adapter.program} between two steps, to give it a message."))
