"""The one way into a sandbox: start a program there, with streams to it and from it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

from codework_protocol.errors import SandboxFailed

from ...interface import Output, Terminal


class SandboxGone(SandboxFailed):
    """Its container or pod no longer exists, and nothing will run there again."""

    def __init__(self, message: str) -> None:
        super().__init__(message, gone=True)


def is_gone(error: Exception) -> bool:
    """Drivers written for version 0.1 give the detail without the class."""
    return isinstance(error, SandboxFailed) and bool(error.details.get("gone"))


class Channel(Protocol):
    """The streams of a program that runs inside. None of these raises when the connection is lost."""

    async def read(self) -> Output | None:
        """None once the program has ended or the connection is lost."""

    def write(self, data: bytes) -> None: ...

    async def drain(self) -> None:
        """Waits until little of what was written is still buffered."""

    def end_input(self) -> None: ...

    def close(self) -> None:
        """Lets go, and wakes a pending `read`."""


class Transport(ABC):
    isolated = True
    """False if programs run on the host with the daemon's rights."""

    @abstractmethod
    async def open(self, argv: Sequence[str]) -> Channel:
        """Starts a stopped sandbox again, or raises `SandboxFailed` to say why nothing can run."""

    @abstractmethod
    async def open_terminal(self, argv: Sequence[str], rows: int, columns: int) -> Terminal:
        """Its `close` need not kill anything: the caller does that first."""

    async def explain_loss(self) -> None:  # noqa: B027
        """A channel ended early. Raises `SandboxFailed` if that is because the whole sandbox has died."""
