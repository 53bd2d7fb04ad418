"""Messages about backlogs: lists of tasks that the daemon takes from a prompt to a tested commit."""

from typing import Annotated, Literal

from msgspec import Meta, field

from .base import ADMIN, Count, PageParams, Params, Positive, Result
from .events import Usage
from .merges import CheckResult, Line, Strategy, Words
from .runs import AgentSpec, RunError, StartRun
from .sandboxes import CreateSandbox

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f\x7f]+$(?!\n)", max_length=200)]
Dollars = Annotated[float, Meta(gt=0, le=10**9)]

MOST_TASKS = 1000
LANDED = ("merged", "ready")
"""The statuses of a task that ended well."""
ENDED = (*LANDED, "failed", "skipped", "cancelled")
SET_BY_THE_BACKLOG = (
    *("sandbox_id", "sandbox", "session_id", "resume", "fork", "close_sandbox", "branch_strategy"),
    *("agent", "prompt", "name", "check", "max_fixes"),
)
"""The params of `run.start` that a backlog's `run` cannot have."""


class TaskSpec(Params, kw_only=True):
    name: Name
    """Unique in its backlog."""
    prompt: Words
    """Given to the agent as it is, unless `run.promptFile` names a template."""
    after: list[Name] = []
    """The tasks whose work this one starts from."""


class StartBacklog(Params, kw_only=True):
    tasks: list[TaskSpec]
    sandbox: CreateSandbox
    """Each task gets one like this, on a branch of its own. Give no `sandboxId` and no `branch`."""
    agent: AgentSpec = field(default_factory=AgentSpec)
    review: AgentSpec | None = None
    """A second agent that reads each task's work, and mends or rejects it."""
    check: Words | None = None
    """A command that must pass in the sandbox: on the task's work, and on the merged result."""
    into: Line | None = None
    """The host's branch that tasks start from and go to. By default `sandbox.baseBranch`, else HEAD's."""
    parallel: Annotated[int, Meta(ge=1, le=MOST_TASKS)] = 1
    """How many tasks work at once."""
    max_fixes: Count = 2
    """How often a failed check goes back to the agent; and as often, a rejection by the reviewer."""
    finish: Literal["merge", "push", "pull-request", "ready"] = "merge"
    """What becomes of work that has passed. All but `merge` end as `ready`."""
    strategy: Strategy = "merge"
    remote: Line | None = None
    """For `push` and `pull-request`. By default where git would push."""
    name: Name | None = None
    """A label for lists."""
    max_cost_usd: Dollars | None = None
    """For all runs together."""
    max_tokens: Positive | None = None
    """For all runs together."""
    run: StartRun = field(default_factory=StartRun)
    """More params for each run, such as `maxIterations`. A `promptFile` gets `{{TASK}}` and `{{NAME}}`."""


class TaskInfo(Result, kw_only=True):
    name: str
    status: str = "waiting"
    """`waiting` or `running`; at the end `merged`, `ready`, `failed`, `skipped` or `cancelled`."""
    stage: str | None = None
    """`preparing`, `implementing`, `checking`, `reviewing`, `updating`, `fixing`, `merging` or `pushing`.
    A task that has failed keeps the one at which it did."""
    waiting_for: str | None = None
    """In words: other tasks, a free place, or a quota."""
    after: list[str] = []
    prompt_preview: str = ""
    branch: str | None = None
    """From its start. It is kept unless the task is merged."""
    sandbox_id: str | None = None
    run_ids: list[str] = []
    """Oldest first."""
    check: CheckResult | None = None
    """The last one, with the last 2,000 characters of its output."""
    fixes: int = 0
    """How often a check, a conflict or a rejection went back to the agent."""
    usage: Usage = field(default_factory=Usage)
    commit: str | None = None
    """Where `into` moved to, if `merged`; the branch's tip, if `ready`."""
    pull_request_url: str | None = None
    error: RunError | None = None
    """Why it did not land. Beside a run's kinds: `no_commits`, `rejected`, `conflict`, `blocked`,
    `budget` and `dependency`."""
    notices: list[str] = []
    started_at: float | None = None
    ended_at: float | None = None


class BacklogInfo(Result, kw_only=True):
    backlog_id: str
    user: str = ADMIN
    name: str | None = None
    status: str = "running"
    """`running`; then `succeeded` if every task is `merged` or `ready`, else `failed` or `cancelled`."""
    repository: str
    """The host checkout. With a task's `branch`, it serves as the `cwd` of `branch.get`."""
    into: str
    finish: str = "merge"
    parallel: int = 1
    tasks: list[TaskInfo] = []
    """In `backlog.list`, without the output of their checks."""
    usage: Usage = field(default_factory=Usage)
    max_cost_usd: float | None = None
    max_tokens: int | None = None
    started_at: float = 0
    ended_at: float | None = None


class BacklogRef(Params, kw_only=True):
    backlog_id: str


class WaitBacklog(BacklogRef, kw_only=True):
    timeout_ms: Count | None = None
    """After this long the backlog is returned as it stands."""


class AddTasks(BacklogRef, kw_only=True):
    tasks: list[TaskSpec]
    """They can wait for each other, and for the tasks that are there."""


class ChooseTasks(BacklogRef, kw_only=True):
    tasks: list[Name] | None = None
    """By name. By default all that the call can apply to."""


class RetryTasks(ChooseTasks, kw_only=True):
    max_cost_usd: Dollars | None = None
    """A new budget for the backlog, which includes what has been spent."""
    max_tokens: Positive | None = None


class ListBacklogs(PageParams, kw_only=True):
    user: str | None = None
    """For the admin: only this user's."""
    status: Literal["running", "succeeded", "failed", "cancelled"] | None = None
    sandbox_id: str | None = None
    """Only the backlog with a task in this sandbox."""


class BacklogPage(Result, kw_only=True):
    backlogs: list[BacklogInfo]
    """Newest first."""
    next_cursor: str | None = None
