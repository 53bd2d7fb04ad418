"""Messages about the gateway: the hosts that a sandbox may reach, and the secrets that it may use there."""

from typing import Annotated

from msgspec import Meta

from .base import Params, Result

# fmt: off
PRESETS: dict[str, tuple[str, ...]] = {
    "anthropic": ("api.anthropic.com", "console.anthropic.com", "platform.claude.com", "claude.ai"),
    "openai": ("api.openai.com", "auth.openai.com", "chatgpt.com"),
    "gemini": ("generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"),
    "openrouter": ("openrouter.ai",),
    "opencode": ("opencode.ai", "models.dev"),
    "github": ("github.com", "*.github.com", "*.githubusercontent.com"),
    "gitlab": ("gitlab.com",),
    "npm": ("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com", "nodejs.org"),
    "pypi": ("pypi.org", "files.pythonhosted.org"),
    "cargo": ("crates.io", "index.crates.io", "static.crates.io", "static.rust-lang.org"),
    "go": ("proxy.golang.org", "sum.golang.org"),
    "maven": ("repo.maven.apache.org", "repo1.maven.org", "*.gradle.org"),
    "rubygems": ("rubygems.org", "index.rubygems.org"),
    "nuget": ("api.nuget.org",),
    "composer": ("packagist.org", "repo.packagist.org"),
    "apt": ("deb.debian.org", "security.debian.org", "archive.ubuntu.com", "*.archive.ubuntu.com",
            "security.ubuntu.com", "ports.ubuntu.com"),
}
# fmt: on

Hosts = Annotated[list[Annotated[str, Meta(max_length=300)]], Meta(max_length=1000)]
VariableName = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$(?!\n)", max_length=128)]


def hosts_and_presets(words: list[str]) -> tuple[list[str], list[str]]:
    return [each for each in words if each not in PRESETS], [each for each in words if each in PRESETS]


class Egress(Params, kw_only=True):
    allow: Hosts = []
    """Each is `HOST`, `*.DOMAIN`, an address or a range, with `:PORT` or `:*`; without, ports 80 and 443."""
    presets: list[str] = []
    """Named groups of hosts, such as `anthropic`, `npm`, `pypi` and `github`."""


class Secret(Params, kw_only=True):
    value: str | None = None
    from_env: VariableName | None = None
    """A variable of the daemon's, whose value is never stored."""
    hosts: Hosts = []
    """Those that get the real value, written as in `egress.allow`; without a port, on any that is allowed."""


class SetSecret(Secret, kw_only=True):
    sandbox_id: str
    name: VariableName


class SecretRef(Params, kw_only=True):
    sandbox_id: str
    name: str


class ChangeEgress(Params, kw_only=True):
    sandbox_id: str
    allow: Hosts | None = None
    """Replaces the list."""
    presets: list[str] | None = None
    """Replaces the presets."""
    add: Hosts = []
    remove: Hosts = []


class AskedHost(Result, kw_only=True):
    host: str
    """As `HOST:PORT`."""
    allowed: int = 0
    refused: int = 0
    """How many requests or connections."""
    refused_at: float | None = None
    reason: str | None = None
    """Why the last request was refused. Null if it was allowed, or its `cure` has been added since."""
    cure: list[str] = []
    """The entries to `add` that would let it through. Empty if none is needed, or none would."""


class EgressInfo(Result, kw_only=True):
    allow: list[str]
    presets: list[str]
    secrets: dict[str, list[str]]
    """The hosts of each secret, by its name."""
    hosts: list[AskedHost]
    """The last 1000 hosts that the sandbox asked for."""
