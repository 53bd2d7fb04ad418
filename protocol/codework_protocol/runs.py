"""Messages about agents and their runs."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field

from .base import ADMIN, Count, Id, PageParams, Params, Positive, Result, Seconds
from .events import Usage
from .merges import CHECK_TIMEOUT_MS, CheckResult, MergeResult, Words
from .merges import Commit as Commit
from .sandboxes import CreateSandbox
from .snapshots import ChangedFile
from .steering import Approvals, MessageInfo, Question

Text = Annotated[str, Meta(min_length=1)]
Signal = Annotated[str, Meta(min_length=1, max_length=4096)]
RunStatus = Literal["running", "succeeded", "failed", "cancelled"]

COMPLETION_SIGNAL = "<promise>COMPLETE</promise>"
MODEL_OPTIONS = ("model", "base_url", "api", "effort", "context_tokens", "max_output_tokens")
"""The fields of `AgentSpec` that belong to its model."""


class AgentSpec(Params, kw_only=True):
    """An option that the agent does not have is refused."""

    kind: str = "builtin"
    """`builtin`, `claude-code`, `codex`, `pi`, `opencode`, `gemini`, `command`, or a plugin's."""
    model: Text | None = None
    """For `builtin`, `anthropic/NAME` or `openai/NAME`. For a CLI agent, what its `--model` takes."""
    command: Text | None = None
    """For `command`: a shell command that gets the prompt on stdin."""
    effort: Text | None = None
    """How hard the model thinks, in the agent's own words, such as `low` or `high`."""
    permission_mode: Text | None = None
    """`bypass`, `default`, or one of the agent's own modes. Unset: `bypass`, but `default` on `local`."""
    env: dict[str, str] = {}
    """Variables for the agent alone. `builtin` keeps a model key that is given here out of the sandbox."""
    args: list[str] = []
    """More arguments for a CLI agent."""
    base_url: Text | None = None
    """The model server, as the provider's SDK spells it."""
    login: bool = False
    """Carry in the CLI agent's login from the host, such as Codex's `auth.json`."""
    user_settings: bool = False
    """Carry in the CLI agent's settings, instructions and skills from the host."""
    instructions: str | None = None
    """For `builtin`: added to the system prompt."""
    tools: list[str] | None = None
    """For `builtin`: the only tools to offer. By default all of `tool.list` and of the MCP servers."""
    max_turns: Positive | None = None
    """For `builtin`: the most model calls in one iteration. By default 200."""
    context_tokens: Positive | None = None
    """For `builtin`: the size of the model's context. By default the model's own, or 200,000 if unknown."""
    max_output_tokens: Positive | None = None
    """For `builtin`: the longest reply. By default the model's own limit."""
    api: Literal["responses", "chat"] | None = None
    """For `builtin` with `openai/NAME`. By default `responses` for OpenAI itself, and `chat` elsewhere."""


class UnnamedAgent(AgentSpec):
    """What a `run.start` has if it gives no agent."""


class OutputSpec(Params, kw_only=True):
    tag: Annotated[str, Meta(pattern=r"^[A-Za-z][A-Za-z0-9_.:-]*$", max_length=64)]
    """The agent answers between `<tag>` and `</tag>`. The last pair counts."""
    schema: dict[str, Any] | None = None
    """A JSON Schema. With it the answer is parsed as JSON and checked; without, it is text."""
    max_retries: Count = 2
    """How often the agent is told what was wrong and asked again."""


class StartRun(Params, kw_only=True):
    sandbox_id: str | None = None
    sandbox: CreateSandbox | None = None
    """One shot: create this sandbox, run, and close it."""
    session_id: Id | None = None
    """The conversation to continue, made if it is new. Alone, it also names its sandbox."""
    resume: str | None = None
    """A run whose session to continue, in place of `sessionId`."""
    fork: bool = False
    """Continue a copy of that conversation in a new session, and leave the original as it is."""
    close_sandbox: bool = False
    """Close the sandbox that `sandboxId` names when the run ends, as a one shot does."""
    agent: AgentSpec = field(default_factory=UnnamedAgent)
    """By default the session's, or else `builtin`. The session's kind with no `model` keeps its model."""
    prompt: str | None = None
    """Given to the agent as it is."""
    prompt_file: str | None = None
    """An absolute path on the host. `{{KEY}}` is filled in, and !`command` is run in the sandbox."""
    prompt_template: str | None = None
    """In place of `promptFile`: the text of such a file."""
    prompt_args: dict[str, str | int | float | bool] = {}
    """Values for the `{{KEY}}` of `promptFile`. They are never executed."""
    name: Annotated[str, Meta(max_length=200)] | None = None
    """A label for lists and for the log file."""
    max_iterations: Positive = 1
    """The prompt is given again until the agent says a completion signal, at most this often."""
    completion_signal: Signal | list[Signal] = COMPLETION_SIGNAL
    """Matched in what the agent says, and not in a tool's output or an echo of the prompt."""
    idle_timeout_seconds: Seconds = 600
    """The run fails when the agent is silent for this long."""
    completion_timeout_seconds: Seconds = 60
    """An agent that has finished, and then hangs in silence for this long, counts as a success."""
    output: OutputSpec | None = None
    """A structured answer to take from what the agent says."""
    max_tokens: Positive | None = None
    """The run fails once it has used more, counting input, output and cache."""
    max_cost_usd: Annotated[float, Meta(gt=0, le=10**9)] | None = None
    """The run fails once it has cost more. It is refused if the agent's cost cannot be followed."""
    timeout_seconds: Seconds | None = None
    """The run fails if the agent is still at work this long after the start."""
    labels: Annotated[dict[Text, str], Meta(max_length=64)] = {}
    """For `usage.get` to total by."""
    rate_limit_wait_seconds: Annotated[float, Meta(ge=0, le=10**9)] = 0
    """How long in all to wait out rate limits and go on, before the run fails."""
    check: Words | None = None
    """A command that must pass in the sandbox when the agent is done, and on a `merge-to-head` result."""
    check_timeout_ms: Positive = CHECK_TIMEOUT_MS
    max_fixes: Count = 2
    """How often a failed check's output goes back to the agent, before the run fails."""
    require_signal: bool = False
    """The run fails, and so is not merged, unless the agent says a completion signal."""
    ask: bool = False
    """The agent can put a question to a person, who answers with `run.send`."""
    require_approval: Approvals | None = None
    """Tool calls that wait until a person approves them with `run.send`."""
    ask_timeout_seconds: Seconds = 3600
    """How long a question or an approval waits."""
    branch_strategy: Literal["branch", "merge-to-head"] = "branch"
    """`merge-to-head`, for a one shot: work on a temporary branch, then merge it into the host's."""
    merge_anyway: bool = False
    """Merge even files that are not as the host's git would have stored them, or whose content it lacks."""


class Iteration(Result, kw_only=True):
    number: int
    """From 1."""
    commits: list[Commit] = []
    usage: Usage = field(default_factory=Usage)
    exit_code: int | None = None
    """Of a CLI agent that ended by itself."""


class RunError(Result, kw_only=True):
    kind: str
    """`authentication`, `rate_limit`, `idle_timeout`, `out_of_memory`, `agent_not_installed`,
    `agent_failed`, `interrupted`, `prompt_failed`, `invalid_output`, `token_limit`, `turn_limit`,
    `cost_limit`, `time_limit`, `context_full`, `output_limit`, `check_failed`, `no_signal`,
    or an error's kind, as `merge_failed`."""
    message: str


class Safeguards(Result, kw_only=True):
    """These params of `run.start` hold for one run. Give them again to continue it on the same terms."""

    max_cost_usd: float | None = None
    max_tokens: int | None = None
    timeout_seconds: float | None = None
    ask: bool = False
    require_approval: Approvals | None = None


class RunInfo(Result, kw_only=True):
    run_id: str
    user: str = ADMIN
    """Who started it."""
    status: str
    """`running`, `succeeded`, `failed` or `cancelled`."""
    queued: bool = False
    """It is `running`, but waits for its turn behind other work on its branch."""
    sandbox_id: str | None = None
    session_id: str | None = None
    """Holds the conversation: give it to another run to continue."""
    name: str | None = None
    agent: str = ""
    """The agent's kind."""
    labels: dict[str, str] = {}
    prompt_preview: str = ""
    """How the prompt begins."""
    safeguards: Safeguards | None = None
    """Null for a run that version 0.1 stored."""
    waiting_for: Question | None = None
    """What the agent waits for a person to answer. The run is still `running`."""
    messages: list[MessageInfo] = []
    """Those of `run.send`, oldest first."""
    iterations: list[Iteration] = []
    commits: list[Commit] = []
    """This run's own, oldest first, also when it failed."""
    branch: str | None = None
    repository: str | None = None
    """The host checkout or the mirror that has the branch. It serves as `cwd`."""
    in_place: bool = False
    """It works directly in a folder of the host, so there is no patch to apply and no branch to merge."""
    merged_into: str | None = None
    """The host's branch, once `merge-to-head` has merged commits into it."""
    merge: MergeResult | None = None
    """How the merge of `merge-to-head` ended."""
    check: CheckResult | None = None
    """The last run of its `check`."""
    fixes: int = 0
    """How often a failed check went back to the agent."""
    stdout: str = ""
    """What the agent said. Empty in `run.list`."""
    truncated: bool = False
    """`stdout` lacks a part: it is at most the last 4 MiB of characters, or the run's output was capped."""
    completion_signal: str | None = None
    """The signal that the agent said, if any."""
    output: Any = None
    """The structured answer, as the agent gave it: it is never redacted."""
    error: RunError | None = None
    usage: Usage = field(default_factory=Usage)
    notices: list[str] = []
    """The daemon's warnings, such as an unused prompt argument."""
    snapshot_id: str | None = None
    """The sandbox's files before the run."""
    files_changed: int | None = None
    """How many files the stored patch touches. Null if there is no patch."""
    log_path: str | None = None
    """On the host."""
    preserved_worktree_path: str | None = None
    """Where a one shot's uncommitted work was kept. `run.get` leaves out a folder that is gone."""
    undone_at: float | None = None
    started_at: float = 0
    ended_at: float | None = None


class RunRef(Params, kw_only=True):
    run_id: str


class GetRun(RunRef, kw_only=True):
    with_stdout: bool = True
    """False leaves `stdout` empty, which is quicker for a long run."""


class WaitRun(RunRef, kw_only=True):
    timeout_ms: Count | None = None
    """After this long the run is returned as it stands."""


class ReadPatch(RunRef, kw_only=True):
    offset: Count = 0
    """In bytes: 0, or the `nextOffset` of the piece before."""
    length: Annotated[int, Meta(ge=4, le=64 * 1024 * 1024)] = 4 * 1024 * 1024
    """The most bytes to give. The changes of a run that has not stored its patch yet come whole."""


class PatchPiece(Result, kw_only=True):
    text: str
    next_offset: int | None = None
    """Null at the end of the patch."""
    files: list[ChangedFile] = []
    """All that the patch touches. Only in the first piece."""


class ListRuns(PageParams, kw_only=True):
    user: str | None = None
    """For the admin: only this user's."""
    sandbox_id: str | None = None
    session_id: str | None = None
    status: RunStatus | None = None
    search: Annotated[str, Meta(pattern=r"^[^\x00]*$", max_length=1000)] | None = None
    """Only runs that have each of these words, in any order and case, also as part of a longer one:
    in the prompt, name, labels, agent, branch, user or ids, or as the status."""


class RunPage(Result, kw_only=True):
    runs: list[RunInfo]
    """Newest first."""
    next_cursor: str | None = None


class Undone(Result, kw_only=True):
    replaced_snapshot_id: str
    """A snapshot of what the undo replaced. Restore it to have the files back."""
    commits: list[Commit] = []
    """Taken off the branch, and kept under `refs/codework/`."""
    notices: list[str] = []
