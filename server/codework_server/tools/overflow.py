"""Output that is too long for a model is cut in the middle, and saved whole in the sandbox."""

from __future__ import annotations

import secrets

from codework_protocol.errors import CodeworkError
from codework_protocol.tools import SAVED_PREFIX

from ..sandboxes.service.files import explained
from ..sandboxes.service.handle import SandboxHandle

SHOWN_BYTES = 30_000
SAVED_BYTES = 64 * 1024 * 1024
_HALF = SHOWN_BYTES // 2


class Overflow:
    """Collects output of any length in bounded memory."""

    def __init__(self) -> None:
        self._kept = bytearray()
        self._tail = b""
        self._size = 0

    def add(self, data: bytes) -> None:
        self._kept += data[: SAVED_BYTES - len(self._kept)]
        self._tail = (self._tail + data[-_HALF:])[-_HALF:]
        self._size += len(data)

    async def text(self, handle: SandboxHandle) -> str:
        if self._size <= SHOWN_BYTES:
            return self._kept.decode(errors="replace")
        path = f"{SAVED_PREFIX}{secrets.token_hex(6)}.txt"
        try:
            with explained(path):
                await handle.files.write(path, bytes(self._kept), 0o600)
            what = (
                "The whole output is" if self._size <= SAVED_BYTES else f"Its first {SAVED_BYTES} bytes are"
            )
            saved = f"{what} in {path}"
        except CodeworkError as error:
            saved = f"It could not be saved: {error}"
        head, tail = self._kept[:_HALF].decode(errors="replace"), self._tail.decode(errors="replace")
        cut = f"{self._size - SHOWN_BYTES} of {self._size} bytes are cut here."
        return f"{head}\n[... {cut} {saved} ...]\n{tail}"


async def fit(handle: SandboxHandle, text: str) -> str:
    overflow = Overflow()
    overflow.add(text.encode(errors="replace"))
    return await overflow.text(handle)
