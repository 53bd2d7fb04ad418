"""The daemon's advice names params and methods. Someone at the command line needs flags and commands."""

import re

_SPELLINGS = {
    "baseBranch": "--base-branch",
    "baseUrl": "--base-url",
    "branch": "--branch",
    "copyToWorktree": "--copy-to-worktree",
    "env": "--env",
    "fs.import": "`codework cp`",
    "hooks": "--setup",
    "idleTimeoutSeconds": "--idle-timeout",
    "keepInstalled": "--keep-installed",
    "login": "--login",
    "maxCostUsd": "--max-cost-usd",
    "maxOutputTokens": "--max-output-tokens",
    "maxTokens": "--max-tokens",
    "maxTurns": "--max-turns",
    "memoryBytes": "--option memoryBytes",
    "options.persist": "--option persist=true",
    "options.scratch": "--option scratch=true",
    "permissionMode": "--permission-mode",
    "promptArgs": "--prompt-arg",
    "rateLimitWaitSeconds": "--rate-limit-wait",
    "run.list": "`codework runs`",
    "sandbox.list": "`codework sandbox ls`",
    "snapshot.list": "`codework snapshot ls`",
    "timeoutSeconds": "--timeout",
    "userSettings": "--user-settings",
}


def in_flags(message: str) -> str:
    return re.sub(r"`([\w.]+)`", lambda name: _SPELLINGS.get(name[1], name[0]), message)
