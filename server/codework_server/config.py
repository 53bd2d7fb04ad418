"""`config.toml` in the daemon's home."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Struct, field

from codework_protocol.base import Count, Positive, Seconds
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.server import ServerLimits
from codework_protocol.texts import decode_text

FORMAT_VERSION = 1


class ConfigError(Exception):
    pass


class Section(Struct, forbid_unknown_fields=True):
    pass


class Server(Section):
    host: str = "127.0.0.1"
    port: int = 7433
    socket: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    allowed_hosts: list[str] = []
    allowed_origins: list[str] = []
    log_level: Literal["debug", "info", "warning", "error"] | None = None
    """By default info for a daemon that listens, and warning on stdio."""
    connections: Positive = 8192
    """At most two thirds of the descriptors that the process may have."""
    request_seconds: Seconds = 20
    """For a request's headers, and for any pause in its body."""
    shutdown_seconds: Seconds = 5
    sweep_seconds: Seconds = 15
    idle_timeout_seconds: Seconds | None = None
    workers: Count | None = None
    """The processes that run virtual shells. By default one a core, and none for an embedded daemon."""


class Policy(Section):
    """What a caller may ask for. None allows everything."""

    drivers: list[str] | None = None
    repository_roots: list[str] | None = None
    repository_urls: list[str] | None = None
    """What `repository` may name, with `*` for any text in a path."""
    mount_roots: list[str] | None = None
    host_hooks: bool = True
    push: bool = True
    """Whether branches may be pushed, with the host's credentials."""
    model_urls: list[str] | None = None
    """The `baseUrl`s to which the built-in agent may take the daemon's key."""
    agent_files: bool = True
    """Whether a CLI agent's login and settings may be carried in from the host."""
    exec_users: list[str] | None = None
    """What an exec in a container may give as `user`, spelt as it does."""


class Retention(Section):
    run_days: Seconds = 30
    """Ended runs with their events, logs and patches, and the sessions of sandboxes that are gone."""
    run_bytes: Positive = 10 * 1024**3
    """Of all ended runs together, roughly. Past it the oldest go."""
    run_output_bytes: Positive = 256 * 1024**2
    """Of one run's events. Past it the run goes on, and only the end of what the agent says is kept."""
    run_spool_bytes: Positive = 4 * 1024**3
    """Of a CLI agent's output that waits in its sandbox to be read. Past it the run fails."""
    audit_days: Seconds = 90
    event_bytes: Positive = 4 * 1024 * 1024
    """Of each sandbox's stream."""
    automatic_snapshots: Count = 50
    """Of each sandbox."""


class Plugins(Section):
    tools: list[str] = []
    """Each is `module:function`, or the path of a Python file."""
    env: list[str] = []
    """Variables that plugin commands need, and that workers would not get because they look like secrets."""


Dollars = Annotated[float, msgspec.Meta(ge=0, le=10**9)]


class Price(Section):
    """US dollars for a million tokens. The cache costs as much as other input, unless it has a price."""

    input: Dollars
    output: Dollars
    cache_read: Dollars | None = None
    cache_write: Dollars | None = None


class Models(Section):
    anthropic: str | None = None
    openai: str | None = None
    """The built-in agent's model when a run names none, without the vendor's prefix."""
    retry_seconds: Annotated[float, msgspec.Meta(ge=0, le=86_400)] = 600
    """How long one model call waits out overloads and rate limits."""


class McpServer(Section):
    """In `env` and `headers`, `${NAME}` is the daemon's variable."""

    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    url: str | None = None
    headers: dict[str, str] = {}
    timeout_seconds: Seconds = 300
    """For one call of a tool."""

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url) or (self.args or self.env if self.url else self.headers):
            raise ValueError(
                "an MCP server has either `command`, with `args` and `env`, or `url`, with `headers`"
            )


McpName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$", max_length=32)]


class Announce(Section):
    command: str | None = None
    """A shell command on the host. It gets the run as JSON on stdin, and a line in `CODEWORK_TEXT`."""
    events: frozenset[Literal["question.asked", "run.ended"]] = frozenset({"question.asked", "run.ended"})
    timeout_seconds: Seconds = 30


class Config(Section):
    version: int = FORMAT_VERSION
    server: Server = field(default_factory=Server)
    limits: ServerLimits = field(default_factory=ServerLimits)
    policy: Policy = field(default_factory=Policy)
    retention: Retention = field(default_factory=Retention)
    plugins: Plugins = field(default_factory=Plugins)
    models: Models = field(default_factory=Models)
    announce: Announce = field(default_factory=Announce)
    mcp: dict[McpName, McpServer] = {}
    prices: dict[str, Price] = {}
    """By the model's name."""


def load_config(home: Path) -> Config:
    path = home / "config.toml"
    try:
        document = tomllib.loads(decode_text(path.read_bytes()))
        version = document.get("version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise ValueError(f"its version, {version}, is from a newer codework; upgrade codework")
        if isinstance(document.get("limits"), dict):
            document["limits"] = _wire_names(document["limits"])
        return msgspec.convert(document, Config)
    except FileNotFoundError:
        return Config()
    except msgspec.ValidationError as error:
        raise ConfigError(f"{path}: {explain_mismatch(error, Config)}") from None
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {error}") from None


def _wire_names(limits: dict[str, Any]) -> dict[str, Any]:
    """A limit may be spelt like the rest of the file, or as messages and `server.info` spell it."""
    names = {each.name: each.encode_name for each in msgspec.structs.fields(ServerLimits)}
    for key in limits:
        if key not in names and key not in names.values():
            raise ValueError(f"unknown limit `{key}`; the limits are {', '.join(names)}")
    return {names.get(key, key): value for key, value in limits.items()}
