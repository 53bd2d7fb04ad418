"""Which settings of a project apply without the user's trust. Whatever is not named here needs it."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from codework_protocol.projects import Withheld

Rule = Callable[[Any], bool]

INERT = (
    *("version", "sandbox.branch", "sandbox.baseBranch", "sandbox.copyToWorktree", "sandbox.labels"),
    *("sandbox.limits", "sandbox.timeouts", "sandbox.idleTimeoutSeconds", "sandbox.idleStopSeconds"),
    *("sandbox.options.scratch", "agent.kind", "agent.model", "agent.effort", "agent.maxTurns"),
    *("agent.contextTokens", "agent.maxOutputTokens", "run.name", "run.labels", "run.maxIterations"),
    *("run.idleTimeoutSeconds", "run.completionTimeoutSeconds", "run.timeoutSeconds", "run.maxTokens"),
    *("run.maxCostUsd", "run.rateLimitWaitSeconds", "run.maxFixes", "run.requireSignal"),
    *("run.completionSignal", "run.checkTimeoutMs", "agent.api", "run.ask", "run.askTimeoutSeconds"),
)
"""These neither run anything nor tell an agent what to do."""
CONTAINED = (
    *(
        "sandbox.driver",
        "sandbox.egress.presets",
        "sandbox.env",
        "sandbox.setupCache",
        "sandbox.options.env",
        "sandbox.options.image",
    ),
    *("sandbox.options.cpus", "sandbox.options.memoryBytes", "sandbox.options.shmSize"),
    *("agent.command", "agent.instructions", "agent.tools", "agent.permissionMode"),
    *("run.prompt", "run.promptArgs", "run.output", "run.check"),
)
"""These act inside the sandbox, so they are harmless if it is isolated."""
_PUBLIC_NAME = re.compile(
    r"(\*\.)?([a-z0-9-]+\.)+(?!(localhost|local|localdomain|internal|lan|arpa)\b)[a-z]{2,}(:(80|443))?", re.I
)


def harmless_rules(root: Path, isolated: bool) -> dict[str, Rule]:
    """By key, whether its value is harmless."""
    rules: dict[str, Rule] = dict.fromkeys(INERT + CONTAINED * isolated, lambda _: True)
    rules |= {
        "image.context": lambda path: (root / path).resolve().is_relative_to(root),
        "image.args": lambda _: True,
    }
    if isolated:
        rules |= {
            "sandbox.options.network": lambda network: network in ("none", False),
            "sandbox.egress.allow": lambda hosts: all(map(_PUBLIC_NAME.fullmatch, hosts)),
            # Root in a container could leave a setuid program in the host's worktree.
            "sandbox.hooks.sandbox.onSandboxReady": lambda hooks: not any(each.get("sudo") for each in hooks),
            "run.promptFile": lambda path: _is_prompt_in(root, path),
        }
    return rules


def _is_prompt_in(root: Path, path: str) -> bool:
    found = (root / path).resolve()
    return found.is_relative_to(root) and found.suffix in (".md", ".txt")


def withhold(table: dict[str, Any], rules: dict[str, Rule], at: str = "") -> list[Withheld]:
    """Takes out of `table` all that needs trust, and returns it."""
    withheld = []
    for name, value in list(table.items()):
        key = at + name
        if key in rules and rules[key](value):
            continue
        if isinstance(value, dict) and key not in rules:
            withheld += withhold(value, rules, f"{key}.")
            if value or any(known.startswith(f"{key}.") for known in rules):
                continue
            if not withheld or not withheld[-1].key.startswith(f"{key}."):
                withheld.append(Withheld(key=key, value=value))
        else:
            withheld.append(Withheld(key=key, value=value))
        del table[name]
    return withheld
