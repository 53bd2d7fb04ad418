"""Messages about a repository's defaults, in `.codework/project.toml`."""

from typing import Any

from .base import Params, Result

PROJECT_FILE = ".codework/project.toml"
PROJECT_FORMAT = 1
WORKDIR = "/workspace"
"""Where a jail, a container or a pod has the repository's files."""


class GetProject(Params, kw_only=True):
    cwd: str
    """An absolute path on the host: any folder in the repository."""
    driver: str | None = None
    """The driver that will be used in place of the file's. What it does not take is left out."""
    text: str | None = None
    """The file, for a checkout on the caller's machine. `cwd` is then the top of that checkout."""


class Withheld(Result, kw_only=True):
    key: str
    """Such as `sandbox.options.mounts`."""
    value: Any


class ProjectInfo(Result, kw_only=True):
    root: str | None = None
    """The checkout that has the file. Null if there is no file, and then all else is empty."""
    sandbox: dict[str, Any] = {}
    """Params of `sandbox.create`."""
    agent: dict[str, Any] = {}
    """The `agent` of `run.start`."""
    run: dict[str, Any] = {}
    """The other params of `run.start`."""
    image: dict[str, Any] = {}
    """The `context` and `args` of `image.build`."""
    host_env: list[str] = []
    """Variables of the caller's own that go into the sandbox's `env`."""
    withheld: list[Withheld] = []
    """What is missing from the above until the file is trusted, since it could reach the host."""
    trusted: bool = False
    digest: str | None = None
    """Of the file's settings. Comments and layout do not count."""
    needs_branch: bool = False
    """The driver makes no sandbox of a repository without a `branch`."""


class TrustProject(Params, kw_only=True):
    cwd: str
    digest: str | None = None
    """The `digest` of what the user has read, which must still be the file's. Null takes trust back."""
    text: str | None = None
    """As in `project.get`. Without it, only the admin may call this."""
