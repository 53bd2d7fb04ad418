"""The rules that `params.py` gives to params. Each raises `Forbidden` unless the value is granted."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from codework_protocol.errors import Forbidden

from ..gateway.rules import Rule as HostRule
from ..git.worktrees import ANCHOR
from ..principal import Principal, not_granted

Rule = Callable[[Any, Principal, str], None]
"""Takes the value, the caller, and the param's path for messages."""


def free(value: Any, principal: Principal, path: str) -> None:
    pass


def nested(value: Any, principal: Principal, path: str) -> None:
    """Marks an object, or a list or map of objects, whose own fields are judged."""


def new_or_owned(value: Any, principal: Principal, path: str) -> None:
    """Marks an id that `Ownership` checks only if something has it already."""


def admin_only(value: Any, principal: Principal, path: str) -> None:
    principal.require("params", path, "param")


def granted(grant: str, noun: str) -> Rule:
    """For a name, or a list of names, that must be in one list of the user's policy."""

    def rule(value: Any, principal: Principal, path: str) -> None:
        for name in value if isinstance(value, list) else [value]:
            principal.require(grant, name, noun)

    return rule


def repository_path(value: Any, principal: Principal, path: str) -> None:
    principal.require_below("repositories", value)
    if f"/{ANCHOR}/worktrees/" in f"{os.path.realpath(value)}/":
        raise Forbidden("That is a sandbox's worktree. Name the repository itself.")


def network(value: Any, principal: Principal, path: str) -> None:
    if value != "none":
        principal.require("networks", value, "network")


def hosts(value: Any, principal: Principal, path: str) -> None:
    """An address opens the host's own networks, so no pattern grants one: `10.0.0.*` would match a `/0`."""
    for entry in value or ():
        principal.require("hosts", entry, "host")
        is_exact = principal.admin or entry in (principal.account.policy.hosts or ())
        if not is_exact and not isinstance(HostRule.parse(entry).hosts, str):
            raise not_granted(f"The address {entry!r}, which no `*` covers,", "hosts")


def mounts(value: Any, principal: Principal, path: str) -> None:
    for mount in value if isinstance(value, list) else [value]:
        source = mount.get("hostPath") if isinstance(mount, dict) else str(mount).partition(":")[0]
        principal.require_below("mounts", source)


def agent(value: Any, principal: Principal, path: str) -> None:
    """A plugin's code runs in the daemon."""
    if value not in ("builtin", "claude-code", "codex", "command", "gemini", "opencode", "pi"):
        principal.require("agents", value, "agent")
