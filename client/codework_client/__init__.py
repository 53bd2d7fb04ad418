"""The client of a codework daemon. `connect` is async; `connect_blocking` is its twin."""

from codework_protocol.errors import CodeworkError

from . import errors
from .agents import builtin, claude_code, codex, command, gemini, opencode, pi
from .backlogs import Backlog
from .client import Client
from .connecting import connect, connect_blocking
from .drivers import DriverChoice, docker, jail, kubernetes, local, memory, podman, sqldb
from .fetching import Fetched
from .generated_blocking import (
    BlockingBacklog,
    BlockingClient,
    BlockingProcess,
    BlockingRun,
    BlockingSandbox,
    BlockingSession,
    BlockingWatch,
)
from .one_shot import run, run_blocking
from .processes import Process
from .runs import Run
from .sandbox import Sandbox, Session
from .watches import Watch

__all__ = [
    "Backlog",
    "BlockingBacklog",
    "BlockingClient",
    "BlockingProcess",
    "BlockingRun",
    "BlockingSandbox",
    "BlockingSession",
    "BlockingWatch",
    "Client",
    "CodeworkError",
    "DriverChoice",
    "Fetched",
    "Process",
    "Run",
    "Sandbox",
    "Session",
    "Watch",
    "builtin",
    "claude_code",
    "codex",
    "command",
    "connect",
    "connect_blocking",
    "docker",
    "errors",
    "gemini",
    "jail",
    "kubernetes",
    "local",
    "memory",
    "opencode",
    "pi",
    "podman",
    "run",
    "run_blocking",
    "sqldb",
]
