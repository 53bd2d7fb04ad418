"""Moves a CLI agent's own transcript between its sandbox and the session, which outlives that."""

from __future__ import annotations

import asyncio
import zlib

from ...sandboxes.interface import StreamName
from ...sandboxes.service.handle import SandboxHandle
from ..conversations import Native
from ..failures import RunFailure
from . import setup
from .adapters import Adapter

_MOST_BYTES = 32 * 1024 * 1024
"""After compression."""


async def bring_in(
    adapter: Adapter, handle: SandboxHandle, native: Native, session_id: str, folder: str
) -> str | None:
    """Copies in a conversation from another session or sandbox, and returns its path."""
    kind = adapter.spec.kind
    if (native.session_id, native.sandbox_key) == (session_id, handle.entry.key):
        return None
    if not native.transcript:
        raise RunFailure(
            "agent_failed",
            f"The conversation of {kind} was not saved, so it can go on only in the session and "
            "the sandbox where it began.",
        )
    transcript = await asyncio.to_thread(zlib.decompress, native.transcript)
    path = await setup.put(handle, folder, "conversation.jsonl", transcript)
    if script := adapter.import_script:
        outcome = await handle.exec(script, env={**adapter.spec.env, "ID": native.id, "FILE": path})
        if outcome.exit_code:
            said = outcome.stderr[-2000:].decode(errors="replace")
            raise RunFailure("agent_failed", f"{kind} could not take the conversation: {said}")
    return path


async def export(adapter: Adapter, handle: SandboxHandle, conversation_id: str, folder: str) -> bytes:
    """Compressed, and empty if it cannot be had."""
    compressor, packed = zlib.compressobj(1), bytearray()

    async def collect(stream: StreamName, data: bytes) -> None:
        if stream == "stdout" and len(packed) <= _MOST_BYTES:
            packed.extend(await asyncio.to_thread(compressor.compress, data))

    await setup.make_private_folder(handle, folder)
    env = {**adapter.spec.env, "ID": conversation_id, "FILE": f"{folder}/export"}
    outcome = await handle.exec(adapter.export_script or "", env=env, on_output=collect)
    whole = outcome.stdout and not outcome.exit_code and len(packed) <= _MOST_BYTES
    return bytes(packed) + compressor.flush() if whole else b""
