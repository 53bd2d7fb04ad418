"""The interface of an agent, and the `Attempt` through which it works and reports."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, ClassVar

from codework_protocol.events import Event
from codework_protocol.runs import AgentSpec

from ..sandboxes.service.handle import SandboxHandle
from ..tools.context import ToolContext
from .conversations import Conversation
from .person import Person
from .state import AttemptState

if TYPE_CHECKING:
    from ..sandboxes.gate.gate import Gate


class Agent(ABC):
    """Turns a prompt into work. Each run has an instance of its own. A CLI agent needs only an `Adapter`."""

    options: ClassVar[frozenset[str]] = frozenset()
    """The fields of `AgentSpec` that it takes, beside `kind` and `env`."""
    durable: ClassVar[bool] = False
    """In a new daemon, `work` can take it up again from `attempt.state`."""
    calls_from_sandbox: ClassVar[bool] = False
    """Its model calls pass the gateway, if its sandbox has one."""
    remembers = False
    """It can continue a conversation."""
    counts_tokens = False
    """It records `usage` events."""
    counts_late = False
    """It does so only as it ends, for all its model calls together."""
    asks = False
    """It can put questions to `attempt.person`."""
    awaits_approval = False
    """It asks that person before a tool call that needs approval."""
    model: str | None = None
    """The exact name of its model, if that is known before it starts."""

    def __init__(self, spec: AgentSpec) -> None:
        """Raises `InvalidParams` for options that cannot work."""
        self.spec = spec

    async def secrets(self) -> Iterable[str]:
        """More values to redact. Those in its `env` and in the sandbox's are found without this."""
        return ()

    def hide_keys(self, gate: Gate, run_id: str) -> list[str]:
        """Trades the keys that it would take into the sandbox for placeholders. Returns warnings."""
        return []

    async def check(self, driver: str, capabilities: frozenset[str]) -> list[str]:
        """Refuses a run that cannot work, before anything is made for it. Returns warnings."""
        return []

    @abstractmethod
    async def work(self, attempt: Attempt) -> None:
        """Returns when the agent has finished, or raises `RunFailure`. It may be cancelled."""

    async def finish(self, attempt: Attempt) -> None:  # noqa: B027
        """Stops whatever is left, however `work` ended. It may be called again."""


class Attempt(ABC):
    """One start of an agent. The run implements it."""

    def __init__(
        self, state: AttemptState, handle: SandboxHandle, conversation: Conversation, person: Person
    ) -> None:
        self.state, self.handle, self.conversation, self.person = state, handle, conversation, person
        self.prompt = ""
        """Empty in a daemon that finds the agent already launched."""

    def context(self, env: Mapping[str, str] | None = None) -> ToolContext:
        """The sandbox's files and the session's shell, as a tool has them. `env` is for its commands."""
        return ToolContext(dataclasses.replace(self.handle, env=env or {}), self.alive)

    @abstractmethod
    async def record(self, *events: Event) -> None:
        """Stores events together with `state` as it is now. Raises `RunFailure` if the budget is spent."""

    @abstractmethod
    async def remark(self, text: str) -> None:
        """Records a warning that the run's result repeats."""

    @abstractmethod
    def alive(self) -> None:
        """Restarts the idle timeout, as `record` does."""

    @abstractmethod
    def unhurried(self) -> AbstractContextManager[None]:
        """Stops the idle timeout, during preparations or a wait that is not the agent's silence."""

    @abstractmethod
    def void_on(self, *failures: type[Exception]) -> AbstractContextManager[None]:
        """If the block raises one of these, a completion signal that was said in it does not count."""
