"""Messages about snapshots and forks."""

from typing import Any

from .base import Id, PageParams, Params, Result, Seconds
from .sandboxes import Hooks, SandboxInfo, SandboxLimits, Timeouts


class TakeSnapshot(Params, kw_only=True):
    sandbox_id: str
    snapshot_id: Id | None = None
    """Generated if absent."""
    label: str | None = None


class SnapshotInfo(Result, kw_only=True):
    snapshot_id: str
    sandbox_id: str
    created_at: float
    label: str | None = None
    automatic: bool = False
    """Taken by a run or a restore, and so subject to retention."""


class SnapshotRef(Params, kw_only=True):
    sandbox_id: str
    snapshot_id: str


class Restored(Result, kw_only=True):
    replaced_snapshot_id: str
    """A snapshot of what the restore replaced."""
    notices: list[str] = []
    """Such as that a run was working in the sandbox."""


class ListSnapshots(PageParams, kw_only=True):
    sandbox_id: str


class SnapshotPage(Result, kw_only=True):
    snapshots: list[SnapshotInfo]
    """Oldest first."""
    next_cursor: str | None = None
    diff_base: SnapshotInfo | None = None
    """Where `sandbox.diff` starts by default. Null for the sandbox as it was created."""


class DiffSandbox(Params, kw_only=True):
    sandbox_id: str
    snapshot_id: str | None = None
    """By default the newest that a caller took; else the first automatic one; else the start."""
    from_start: bool = False
    """In place of `snapshotId`: from the sandbox as it was created."""
    to_snapshot_id: str | None = None
    """By default the files as they are now."""
    path: str | None = None
    """Only this folder, with paths relative to it."""


class ChangedFile(Result, kw_only=True):
    path: str
    status: str
    """`added`, `modified` or `deleted`."""


class Diff(Result, kw_only=True):
    patch: str
    """For `git apply`. A file that is not UTF-8 text comes as a binary patch."""
    files: list[ChangedFile]


class ForkSandbox(Params, kw_only=True):
    sandbox_id: str
    snapshot_id: str | None = None
    """By default the files as they are now."""
    new_sandbox_id: Id | None = None
    driver: str | None = None
    """By default the same. Another driver gets the files."""
    options: dict[str, Any] | None = None
    """By default the source's, on the same driver."""
    cwd: str | None = None
    branch: str | None = None
    """A fork of a worktree gets a generated one by default; a fork of a virtual sandbox is scratch."""
    base_branch: str | None = None
    """Start from this branch as it is now, without the source's commits and uncommitted work."""
    env: dict[str, str] = {}
    """Added to the source's."""
    labels: dict[str, str] | None = None
    limits: SandboxLimits | None = None
    idle_timeout_seconds: Seconds | None = None
    hooks: Hooks | None = None
    timeouts: Timeouts | None = None
    keep_installed: bool = False
    """Also carry over what was installed in the source's container, and its ignored files."""
    session_id: str | None = None
    """A session to copy, with its conversation, to the fork."""


class Forked(SandboxInfo, kw_only=True):
    session_id: str | None = None
    """The copy of the session that was named."""
