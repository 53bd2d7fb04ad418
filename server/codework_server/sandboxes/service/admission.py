"""Checks of a caller's params that need no sandbox yet."""

from __future__ import annotations

import os
from collections.abc import Mapping

import msgspec

from codework_protocol.errors import InvalidParams, LimitExceeded, Unsupported
from codework_protocol.sandboxes import CreateSandbox, SandboxLimits
from codework_protocol.server import ServerLimits

from ..driver import BRANCH, EGRESS, WORKTREE


def check_create(params: CreateSandbox, capabilities: frozenset[str]) -> None:
    check_env(params.env)
    if params.cwd is not None and not os.path.isabs(params.cwd):
        raise InvalidParams(f"`cwd` must be an absolute path on the daemon's host, not {params.cwd!r}.")
    if params.repository is not None and BRANCH in capabilities and (params.cwd or params.branch is None):
        raise InvalidParams("`repository` needs a `branch`, and takes the place of `cwd`.")
    if params.copy_to_worktree and (BRANCH if params.copy_from else WORKTREE) not in capabilities:
        raise Unsupported(
            f"The {params.driver} driver has no worktree on the host, so it takes no `copyToWorktree`. "
            "Copy files in with `fs.import` (`codework cp`)."
        )
    if params.secrets and params.egress is None:
        raise InvalidParams("`secrets` need the gateway. Give `egress` too, and allow the secrets' hosts.")
    if params.egress is not None and EGRESS not in capabilities:
        raise Unsupported(
            f"The {params.driver} driver cannot put a sandbox behind the gateway, so it takes no `egress`. "
            "Use docker, podman, kubernetes or jail."
        )
    if BRANCH not in capabilities:
        given: dict[str, object] = {
            "branch": params.branch,
            "baseBranch": params.base_branch,
            "cwd": params.cwd,
            "repository": params.repository,
        }
        given |= {"setupCache": params.setup_cache, "idleStopSeconds": params.idle_stop_seconds}
        for name, value in {**given, "hooks": params.hooks, "timeouts": params.timeouts}.items():
            if value is not None:
                raise Unsupported(
                    f"The {params.driver} driver works on no host repository, so it takes no `{name}`. "
                    "Use the jail, docker, podman or local driver, or copy files in with `fs.import`."
                )


def check_env(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        if not name or "=" in name or "\0" in name or "\0" in value:
            shown = name.partition("=")[0]
            raise InvalidParams(f"The variable {shown!r} in `env` has an empty name, or holds '=' or NUL.")


def narrow_limits(limits: ServerLimits, own: SandboxLimits | None, strict: bool = True) -> ServerLimits:
    """A limit above the daemon's is refused, or without `strict` lowered to it."""
    if own is None:
        return limits
    changes = {}
    for field in msgspec.structs.fields(own):
        value, ceiling = getattr(own, field.name), getattr(limits, field.name)
        if value is None:
            continue
        if value <= ceiling or field.name == "exec_timeout_ms":
            changes[field.name] = value
        elif strict:
            raise LimitExceeded(
                f"`limits.{field.encode_name}` is above the daemon's {ceiling}. Raise it in config.toml.",
                limit=field.encode_name,
            )
    return msgspec.structs.replace(limits, **changes)
