"""The daemon's advice names params and methods. Someone at the command line needs flags and commands."""

import re

_SPELLINGS = {
    "baseBranch": "--base-branch",
    "baseUrl": "--base-url",
    "branch": "--branch",
    "check": "--check",
    "copyToWorktree": "--copy-to-worktree",
    "env": "--env",
    "force": "--force",
    "from": "--from",
    "fs.import": "`codework cp`",
    "hooks": "--setup",
    "idleTimeoutSeconds": "--idle-timeout",
    "into": "--into",
    "keepInstalled": "--keep-installed",
    "login": "--login",
    "maxCostUsd": "--max-cost-usd",
    "maxOutputTokens": "--max-output-tokens",
    "maxTokens": "--max-tokens",
    "maxTurns": "--max-turns",
    "memoryBytes": "--option memoryBytes",
    "mergeAnyway": "--merge-anyway",
    "mirror.list": "`codework mirror ls`",
    "options.persist": "--option persist=true",
    "options.scratch": "--option scratch=true",
    "permissionMode": "--permission-mode",
    "promptArgs": "--prompt-arg",
    "pushAnyway": "--push-anyway",
    "rateLimitWaitSeconds": "--rate-limit-wait",
    "remote": "--remote",
    "repository": "--repository",
    "requireSignal": "--require-signal",
    "run.list": "`codework runs`",
    "sandbox.list": "`codework sandbox ls`",
    "snapshot.list": "`codework snapshot ls`",
    "timeoutSeconds": "--timeout",
    "userSettings": "--user-settings",
}


def in_flags(message: str) -> str:
    return re.sub(r"`([\w.]+)`", lambda name: _SPELLINGS.get(name[1], name[0]), message)
