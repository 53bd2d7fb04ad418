"""Messages about a sandbox's branch: checking it, merging it, updating it and pushing it."""

from typing import Annotated, Literal

from msgspec import Meta, field

from .base import PageParams, Params, Positive, Result
from .sandboxes import CreateSandbox

Line = Annotated[str, Meta(pattern=r"^[^\x00\r\n]+$(?!\n)")]
Words = Annotated[str, Meta(pattern=r"^\s*[^\x00\s][^\x00]*$")]
Strategy = Literal["merge", "squash", "rebase"]

CHECK_TIMEOUT_MS = 30 * 60 * 1000


class Commit(Result, kw_only=True):
    sha: str
    subject: str = ""


class CheckResult(Result, kw_only=True):
    command: str
    passed: bool
    exit_code: int
    """124 on a timeout."""
    output: str = ""
    """The last 32 KiB of stdout and stderr together."""
    ended_at: float = 0


class BranchRef(Params, kw_only=True):
    sandbox_id: str | None = None
    """A live sandbox, or a closed one that left a branch."""
    branch: Line | None = None
    """In place of `sandboxId`, with `cwd`."""
    cwd: str | None = None
    """An absolute path on the host: any folder in the branch's repository."""


class MergeBranch(BranchRef, kw_only=True):
    into: Line | None = None
    """A branch of the host. By default the one that the sandbox started from, else the checked-out one."""
    strategy: Strategy = "merge"
    check: Words | None = None
    """A command that must pass in the sandbox, on the merged result."""
    check_timeout_ms: Positive = CHECK_TIMEOUT_MS
    message: Words | None = None
    """Of a merge commit or a squashed one."""
    merge_anyway: bool = False
    """Merge even files that are not as the host's git would have stored them, or whose content it lacks."""
    sandbox: CreateSandbox | None = None
    """Where to check a branch that no sandbox has. By default, one like the sandbox that left it."""


class MergeResult(Result, kw_only=True):
    status: str
    """`merged`, `nothing`, `conflict`, `check_failed` or `blocked`."""
    branch: str
    into: str
    commit: str | None = None
    """Where the target moved to, if `merged`."""
    merged_before: str | None = None
    """With `nothing`: where an earlier merge of these same commits moved the target to."""
    paths: list[str] = []
    """Those that conflict, or that block the merge."""
    output: str = ""
    """What the check wrote; else why nothing was merged."""
    check: CheckResult | None = None
    notices: list[str] = []


class UpdateSandbox(Params, kw_only=True):
    sandbox_id: str
    source: Line | None = field(default=None, name="from")
    """A branch, remote branch or commit of the host. By default the branch that the sandbox started from."""
    strategy: Literal["merge", "rebase"] = "merge"


class UpdateResult(Result, kw_only=True):
    status: str
    """`updated`, `nothing`, `conflict` (left in the sandbox to resolve) or `blocked` (nothing changed)."""
    commit: str
    """The branch's tip afterwards."""
    paths: list[str] = []
    """Those that conflict, or whose uncommitted changes are in the way."""
    output: str = ""
    """What happened, and after a conflict how to go on, in words that an agent can be given."""


class PullRequestSpec(Params, kw_only=True):
    title: Line | None = None
    """By default the subject of the first commit. One that exists keeps its title unless this is given."""
    body: Words | None = None
    """By default the summary of the branch's last run, its commits and its last check."""
    base: Line | None = None
    """By default the branch that the sandbox started from."""
    draft: bool = False
    tool: Literal["gh", "glab"] | None = None
    """By default `glab` if the remote's host has `gitlab` in its name, else `gh`."""


class PushBranch(BranchRef, kw_only=True):
    remote: Line | None = None
    """The name of a remote of the host's. By default where git would push the branch."""
    force: bool = False
    """Replace the remote's branch even if that drops commits."""
    pull_request: bool | PullRequestSpec = False
    """Also open a pull request, or update the open one."""
    push_anyway: bool = False
    """Like `mergeAnyway`."""


class PushResult(Result, kw_only=True):
    status: str
    """`pushed`, `forced`, or `nothing` if the remote had it."""
    remote: str
    branch: str
    commit: str
    pull_request_url: str | None = None


class Discarded(Result, kw_only=True):
    saved_ref: str
    """Where the commits still are. `git branch NAME REF` brings the branch back."""


class ListBranches(PageParams, kw_only=True):
    cwd: str | None = None
    """Only the branches of this repository."""
    user: str | None = None
    sandbox_id: str | None = None


class BranchInfo(Result, kw_only=True):
    branch: str
    repository: str
    """The host checkout. It serves as `cwd`."""
    sandbox_id: str | None = None
    """The sandbox that has it, or that left it."""
    live: bool = False
    run_id: str | None = None
    """The last run on it."""
    base: str
    """Where a merge goes by default."""
    commit: str
    committed_at: float = 0
    ahead: int = 0
    """Its commits that are not merged into `base`, by any strategy."""
    behind: int = 0
    check: CheckResult | None = None
    """The last one, of a run or of a merge. `branch.list` leaves its output out."""
    merge_status: str | None = None
    """How the last merge ended."""


class BranchPage(Result, kw_only=True):
    branches: list[BranchInfo]
    next_cursor: str | None = None


class CompareBranch(BranchRef, kw_only=True):
    base: Line | None = None
    """By default where a merge would go."""


class BranchFile(Result, kw_only=True):
    path: str
    status: str
    """`added`, `modified` or `deleted`."""
    additions: int | None = None
    """In lines. Null for a binary file."""
    deletions: int | None = None


class BranchDetails(BranchInfo, kw_only=True):
    commits: list[Commit] = []
    """Not yet merged, oldest first."""
    files: list[BranchFile] = []
    """What those commits change. Uncommitted work is in `sandbox.diff`."""
    sandbox: CreateSandbox | None = None
    """If it is not `live`: how the sandbox that left it was made, without its variables and secrets."""
    in_own_mirror: bool = False
    """The repository is a mirror of the caller's, where a merge needs no grant."""


class DiffBranch(CompareBranch, kw_only=True):
    path: Annotated[str, Meta(pattern=r"^[^\x00]+$")] | None = None
    """Only this file or folder."""


class BranchDiff(Result, kw_only=True):
    patch: str
    """For reading: binary files are only named, and what is not UTF-8 shows as U+FFFD."""
    truncated: bool = False
    """It was cut at 4 MiB. Give a `path`."""
