"""Messages about users, their tokens, what they are granted, and the audit log."""

from typing import Annotated, Literal

from msgspec import Meta

from .base import Count, PageParams, Params, Result, Seconds

UserName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._@+-]*$(?!\n)", max_length=128)]
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f<>]*[^\x00-\x20<>]$(?!\n)", max_length=200)]

TOKEN_PREFIX = "cwk_"
DEFAULT_USER = "*"
"""In `user.set` and `user.get`: what holds for a user who has no setting of their own."""


class Quota(Params, kw_only=True):
    """The most that one user may have. One that is null is the default's, and by default there is none."""

    sandboxes: Count | None = None
    runs: Count | None = None
    """Running at one time."""
    calls: Count | None = None
    """In flight at one time."""
    memory_bytes: Count | None = None
    """The files of virtual sandboxes that are not persistent, and the `memoryBytes` of containers."""
    disk_bytes: Count | None = None
    """The files of all sandboxes, mirrors, and the records of runs."""
    cost_usd_per_day: Annotated[float, Meta(ge=0, le=10**9)] | None = None
    """Of the user's runs, in one day of UTC."""


class UserPolicy(Params, kw_only=True):
    """What a user is granted. A list that is null is the default's. In a name, `*` matches any text."""

    drivers: list[str] | None = None
    """By default `memory` and `sqldb`. All other lists are empty by default."""
    repositories: list[str] | None = None
    """Folders of the host, with all that is below them, and git URLs."""
    merge_into: list[str] | None = None
    """The branches of those repositories into which the user may merge."""
    push_to: list[str] | None = None
    """Their remotes, by name, to which the user may push and open pull requests, as the host."""
    images: list[str] | None = None
    networks: list[str] | None = None
    """`default` is the network that a sandbox gets when it names none."""
    hosts: list[str] | None = None
    """What `egress` may allow, spelt as there, and the names of presets."""
    mounts: list[str] | None = None
    """Folders of the host, with all that is below them."""
    model_keys: list[str] | None = None
    """The daemon's variables that may be used as keys or secrets, such as `ANTHROPIC_API_KEY`."""
    model_urls: list[str] | None = None
    """The model servers that the built-in agent may be pointed at."""
    tools: list[str] | None = None
    """Plugin tools, and MCP servers."""
    agents: list[str] | None = None
    """Plugin agents."""
    params: list[str] | None = None
    """Params that are otherwise the admin's, by path, such as `hooks.host` or `options.podTemplate`."""


class Used(Result, kw_only=True):
    sandboxes: int = 0
    runs: int = 0
    calls: int = 0
    memory_bytes: int = 0
    disk_bytes: int = 0
    cost_usd_per_day: float = 0


class SandboxUsed(Result, kw_only=True):
    sandbox_id: str
    memory_bytes: int = 0
    disk_bytes: int = 0


class UserInfo(Result, kw_only=True):
    user: str
    name: str | None
    """Of the user's commits, like `email`. The admin's come from the host's git."""
    email: str | None
    quota: Quota
    """With the default's filled in, like `policy`."""
    policy: UserPolicy | None
    """Null for the admin, who needs no grant."""
    used: Used
    """Of each quota."""
    sandboxes: list[SandboxUsed] = []
    """Only in `user.get`."""


class SetUser(Params, kw_only=True):
    user: Annotated[str, Meta(pattern=r"^(\*|[A-Za-z0-9][A-Za-z0-9._@+-]*)$(?!\n)", max_length=128)]
    """Made if new. `*` sets the default."""
    name: Line | None = None
    email: Line | None = None
    quota: Quota | None = None
    """Changes only the quotas that it names, as `policy` does."""
    policy: UserPolicy | None = None
    reset: list[str] = []
    """Settings to give back to the default, such as `quota.runs` or `policy.drivers`."""


class GetUser(Params, kw_only=True):
    user: str | None = None
    """By default the caller. Only the admin can name another."""


class UserRef(Params, kw_only=True):
    user: str


class UserList(Result, kw_only=True):
    users: list[UserInfo]


class UserDeleted(Result, kw_only=True):
    sandboxes: int
    runs: int
    notices: list[str] = []
    """Where work was kept in a repository of the host."""


class CreateToken(Params, kw_only=True):
    user: UserName | None = None
    """By default the caller. Only the admin can name another, who is made if new."""
    label: Line | None = None
    sandbox_id: str | None = None
    """Holds the token to this sandbox. For a user who has no share of it, the admin thereby gives one."""
    read_only: bool = False
    expires_seconds: Seconds | None = None


class TokenInfo(Result, kw_only=True):
    token_id: str
    user: str
    label: str | None = None
    sandbox_id: str | None = None
    read_only: bool = False
    created_at: float = 0
    expires_at: float | None = None
    parent_id: str | None = None
    """The token that made it, and with which it ends."""


class NewToken(TokenInfo, kw_only=True):
    token: str
    """Shown only here. The daemon keeps a hash."""


class ListTokens(Params, kw_only=True):
    user: str | None = None


class TokenList(Result, kw_only=True):
    tokens: list[TokenInfo]


class TokenRef(Params, kw_only=True):
    token_id: str


class Caller(Result, kw_only=True):
    user: str
    admin: bool
    token: TokenInfo | None
    """Null for the home's token, the unix socket and stdio."""
    methods: list[str]
    """Those that this token may call."""
    policy: UserPolicy | None
    """Null for the admin, who needs no grant."""
    quota: Quota


class ShareSandbox(Params, kw_only=True):
    sandbox_id: str
    user: str
    access: Literal["use", "view", "none"] = "use"
    """`none` takes it back."""


class ListAudit(PageParams, kw_only=True):
    user: str | None = None
    method: str | None = None


class AuditEntry(Result, kw_only=True):
    time: float
    user: str
    token_id: str | None = None
    method: str
    count: int = 1
    """Calls that are alike and less than a second apart share an entry."""
    outcome: str
    """`ok`, `cancelled` or the kind of an error."""
    subjects: dict[str, str] = {}
    """The ids that the call named or made, such as `sandboxId`."""


class AuditPage(Result, kw_only=True):
    entries: list[AuditEntry]
    """Newest first."""
    next_cursor: str | None = None
