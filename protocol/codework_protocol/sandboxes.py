"""Messages about sandboxes, their commands and their sessions."""

from typing import Annotated, Any

from msgspec import Meta

from .base import ADMIN, Encoding, Id, PageParams, Params, Positive, Result, Seconds
from .egress import Egress, Secret, VariableName


class SandboxLimits(Params, kw_only=True):
    """Each defaults to the daemon's limit of that name, and only `execTimeoutMs` may be higher."""

    exec_timeout_ms: Positive | None = None
    output_bytes: Positive | None = None
    tree_bytes: Positive | None = None
    tree_entries: Positive | None = None
    memory_bytes: Positive | None = None
    call_depth: Positive | None = None
    tasks: Positive | None = None
    workspace_bytes: Positive | None = None


class Hook(Params, kw_only=True):
    command: str
    timeout_ms: Positive = 60_000
    sudo: bool = False
    """Run as root. Only for a hook in the sandbox."""


class HostHooks(Params, kw_only=True):
    on_worktree_ready: list[Hook] = []
    on_sandbox_ready: list[Hook] = []


class SandboxHooks(Params, kw_only=True):
    on_sandbox_ready: list[Hook] = []


class Hooks(Params, kw_only=True):
    host: HostHooks | None = None
    sandbox: SandboxHooks | None = None


class SetupCache(Params, kw_only=True):
    """Keeps the result of `hooks.sandbox.onSandboxReady`, by repository, image, commands and these."""

    files: list[str] = []
    """Paths or globs in the repository, such as a lock file."""
    key: str = ""
    """Any text. Change it to run the hooks anew."""


class Timeouts(Params, kw_only=True):
    copy_to_worktree_ms: Positive = 60_000
    git_setup_ms: Positive = 10_000
    commit_collection_ms: Positive = 30_000
    merge_to_host_ms: Positive = 30_000


class CreateSandbox(Params, kw_only=True):
    driver: str = "memory"
    sandbox_id: Id | None = None
    """Generated if absent."""
    options: dict[str, Any] = {}
    """The driver's own options."""
    env: dict[str, str] = {}
    labels: dict[str, str] = {}
    limits: SandboxLimits | None = None
    idle_timeout_seconds: Seconds | None = None
    """Close the sandbox after this long without use."""
    idle_stop_seconds: Seconds | None = None
    """Stop its container after this long without use. It starts again on next use."""
    branch: str | None = None
    """Checked out if it exists, else made from `baseBranch` or HEAD."""
    base_branch: str | None = None
    cwd: str | None = None
    """An absolute path on the host: any folder in the repository."""
    repository: str | None = None
    """A git URL, in place of `cwd`. The daemon keeps a mirror of it, and fetches first."""
    hooks: Hooks | None = None
    setup_cache: SetupCache | None = None
    copy_to_worktree: list[str] = []
    """Paths in the repository, such as `.env`, to copy into the new worktree."""
    copy_from: Annotated[str, Meta(pattern=r"^[A-Za-z0-9]{1,64}$(?!\n)")] | None = None
    """For a mirror: the `fileSet` of a `mirror.update`, which has those paths."""
    timeouts: Timeouts | None = None
    egress: Egress | None = None
    """With this, its only network is the gateway, which reaches these hosts."""
    secrets: dict[VariableName, Secret] = {}
    """Variables that hold a placeholder, for which the gateway puts the real value into headers."""


class SandboxInfo(Result, kw_only=True):
    sandbox_id: str
    user: str = ADMIN
    """Its owner."""
    shares: dict[str, str] = {}
    """`use` or `view`, by the user with whom it is shared."""
    driver: str
    state: str
    """`creating`, `running`, `stopped` (it starts again on next use), `failed` or `closing`."""
    branch: str | None = None
    repository: str | None = None
    """The host checkout or the mirror that has the branch. It serves as `cwd`."""
    worktree_path: str | None = None
    workdir: str = "/"
    """Where commands start, and what relative paths are relative to, inside the sandbox."""
    labels: dict[str, str] = {}
    capabilities: list[str] = []
    created_at: float = 0
    """Seconds since 1970, like every time in the protocol."""
    last_used_at: float = 0
    idle_timeout_seconds: float | None = None
    size_bytes: int | None = None
    """Of a virtual sandbox's files."""
    ports: dict[str, str] = {}
    """The host address of each published port."""
    reason: str | None = None
    """Why it is stopped or failed."""
    last_seq: int = 0
    """Of its newest event."""
    notices: list[str] = []
    """What its create or fork had to remark, such as a file that was not copied."""
    gated: bool = False
    """It was created with `egress`."""


class SandboxRef(Params, kw_only=True):
    sandbox_id: str


class CloseSandbox(SandboxRef, kw_only=True):
    discard: bool = False
    """Delete its uncommitted work or scratch workspace. The branch keeps the commits that it has."""


class ListSandboxes(PageParams, kw_only=True):
    labels: dict[str, str] = {}
    """Only sandboxes that have all of these."""
    user: str | None = None
    """Only those that this user owns."""


class SandboxPage(Result, kw_only=True):
    sandboxes: list[SandboxInfo]
    next_cursor: str | None = None


class Closed(Result, kw_only=True, omit_defaults=True):
    preserved_worktree_path: str | None = None
    """Where uncommitted work was kept, if there was any."""
    saved_refs: list[str] = []
    """Refs under `refs/codework/` that keep commits which are not on the branch."""
    notices: list[str] = []


class Exec(Params, kw_only=True):
    sandbox_id: str | None = None
    """May be left out when `sessionId` is given."""
    command: str
    session_id: str | None = None
    """Without one, the shell starts fresh."""
    cwd: str | None = None
    env: dict[str, str] = {}
    stdin: str = ""
    timeout_ms: Positive | None = None
    encoding: Encoding = "utf-8"
    """Of `stdin`, `stdout` and `stderr`."""
    exec_id: Id | None = None
    """A name for `sandbox.cancel` and for streamed output."""
    stream: bool = False
    """Also send output as it comes: as `exec.output` events, and to the caller as `sandbox.output`."""
    user: Annotated[str, Meta(pattern=r"^\w[\w.-]*(:\w[\w.-]*)?$(?!\n)", max_length=128)] | None = None
    """Run as this `NAME` or `UID[:GID]`, in a container and without a session."""


class ExecResult(Result, kw_only=True):
    exit_code: int
    """124 on a timeout, 130 if cancelled."""
    stdout: str
    stderr: str
    timed_out: bool = False
    cancelled: bool = False
    truncated: bool = False
    notices: list[str] = []
    """Limits that were hit and features that are missing, where no redirection hides them."""


class ExecOutput(Result, kw_only=True):
    sandbox_id: str
    exec_id: str
    stream: str
    """`stdout` or `stderr`."""
    text: str
    """In the exec's `encoding`."""


class CancelExec(Params, kw_only=True):
    sandbox_id: str
    exec_id: str


class Cancelled(Result, kw_only=True):
    cancelled: bool
    """False if no such exec was running."""


class Prune(Params, kw_only=True):
    cwd: str | None = None
    """A host repository whose preserved worktrees to reclaim."""
    dry_run: bool = False


class Reclaimed(Result, kw_only=True):
    kind: str
    """`worktree`, `container`, `jail`, `pod` or `setup`."""
    name: str
    saved_ref: str | None = None
    """Where its uncommitted work is now."""


class Pruned(Result, kw_only=True):
    reclaimed: list[Reclaimed] = []
    notices: list[str] = []
    """What was left alone, and why."""


class BuildImage(Params, kw_only=True):
    cwd: str
    """A folder in the host repository whose `.codework/Dockerfile` to build."""
    driver: str = "docker"
    image: str | None = None
    """Defaults to the image that sandboxes of this repository use."""
    dockerfile: str | None = None
    context: str | None = None
    """The folder that `COPY` reads. By default the Dockerfile's."""
    args: dict[str, str] = {}
    """For its `ARG`s, beside `UID` and `GID`."""


class ImageBuilt(Result, kw_only=True):
    image: str


class BuildProgress(Result, kw_only=True):
    text: str


class CreateSession(Params, kw_only=True):
    sandbox_id: str
    session_id: Id | None = None


class SessionRef(Params, kw_only=True):
    session_id: str
    sandbox_id: str | None = None
    """If given, it must be the session's."""


class SessionInfo(Result, kw_only=True):
    session_id: str
    sandbox_id: str
    """The sandbox may be gone: a session's conversation outlives it."""
    created_at: float
    user: str = ADMIN
    agent: dict[str, Any] | None = None
    """In `session.get`: the `agent` of its last run, without `env`."""


class ListSessions(PageParams, kw_only=True):
    user: str | None = None
    """For the admin: only this user's."""
    sandbox_id: str | None = None


class SessionPage(Result, kw_only=True):
    sessions: list[SessionInfo]
    next_cursor: str | None = None
