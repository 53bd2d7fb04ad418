"""Errors, the same classes in the daemon and in the client. `kind` is `error.data.kind` on the wire."""

from __future__ import annotations

from typing import Any, ClassVar

KINDS: dict[str, type[CodeworkError]] = {}


class CodeworkError(Exception):
    """The message names the cause and the cure. `details` are the other members of `error.data`."""

    kind = "unknown"
    code: ClassVar[int] = -32000

    def __init__(self, message: str, **details: Any) -> None:
        super().__init__(message)
        self.message = message
        self.details = details

    def __init_subclass__(cls, kind: str | None = None, code: int | None = None) -> None:
        if kind is not None:
            cls.kind = kind
            KINDS[kind] = cls
        if code is not None:
            cls.code = code

    def to_wire(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message, "data": {**self.details, "kind": self.kind}}

    @staticmethod
    def from_wire(wire: dict[str, Any]) -> CodeworkError:
        details = dict(wire["data"]) if isinstance(wire.get("data"), dict) else {}
        kind = details.pop("kind", "unknown")
        error = KINDS.get(kind, CodeworkError)(str(wire.get("message", "")))
        error.kind, error.details = kind, details
        return error


class ParseError(CodeworkError, kind="parse_error", code=-32700):
    """The message is not JSON in UTF-8."""


class InvalidRequest(CodeworkError, kind="invalid_request", code=-32600):
    """The message is not a JSON-RPC 2.0 request."""


class MethodNotFound(CodeworkError, kind="method_not_found", code=-32601):
    """There is no such method."""


class InvalidParams(CodeworkError, kind="invalid_params", code=-32602):
    """A param is missing, unknown or wrong."""


class InternalError(CodeworkError, kind="internal_error", code=-32603):
    """A fault in the daemon. Its log has the details."""


class RequestCancelled(CodeworkError, kind="request_cancelled", code=-32800):
    """`$/cancelRequest` stopped the call."""


class Unauthorized(CodeworkError, kind="unauthorized"):
    """The token is missing or wrong, or the Host or Origin is foreign."""


class Forbidden(CodeworkError, kind="forbidden"):
    """The token, the user's policy or `config.toml` does not allow it. `data.grant` names a missing grant."""


class LimitExceeded(CodeworkError, kind="limit_exceeded"):
    """A limit or a quota was passed. `data.limit` names it, and for a quota so does `data.quota`."""


class Overloaded(CodeworkError, kind="overloaded"):
    """The daemon is at capacity or shutting down. The call had no effect: retry it."""


class CallInterrupted(CodeworkError, kind="call_interrupted"):
    """The sandbox's worker ended during the call, which may have had part or all of its effect."""


class Unsupported(CodeworkError, kind="unsupported"):
    """This driver or transport cannot do that."""


class TimedOut(CodeworkError, kind="timed_out"):
    """A step took longer than its timeout."""


class StorageFailed(CodeworkError, kind="storage_failed"):
    """The disk is full, or a stored file is damaged or from a newer release."""


class SandboxNotFound(CodeworkError, kind="sandbox_not_found"):
    """No live sandbox has that id. `data.ended` is true if it ended with its process."""


class SandboxExists(CodeworkError, kind="sandbox_exists"):
    """The id is taken."""


class SandboxBusy(CodeworkError, kind="sandbox_busy"):
    """Another live process owns the sandbox, or it is in use in a way that rules this out."""


class SandboxFailed(CodeworkError, kind="sandbox_failed"):
    """The container or pod could not start, or has died."""


class DriverUnavailable(CodeworkError, kind="driver_unavailable"):
    """The driver is unknown, or its engine cannot be reached."""


class ImageUnavailable(CodeworkError, kind="image_unavailable"):
    """The image is missing, or cannot be pulled or built."""


class GitFailed(CodeworkError, kind="git_failed"):
    """The repository or the branch cannot be used."""


class BranchInUse(CodeworkError, kind="branch_in_use"):
    """The branch is checked out elsewhere, or belongs to another sandbox."""


class MergeFailed(CodeworkError, kind="merge_failed"):
    """The branch could not be merged. The host is as it was, and the branch is kept."""


class HookFailed(CodeworkError, kind="hook_failed"):
    """A hook failed or timed out, and the create was undone."""


class SessionNotFound(CodeworkError, kind="session_not_found"):
    """There is no such session."""


class SessionExists(CodeworkError, kind="session_exists"):
    """The id is taken."""


class SnapshotNotFound(CodeworkError, kind="snapshot_not_found"):
    """The sandbox has no such snapshot."""


class SnapshotExists(CodeworkError, kind="snapshot_exists"):
    """The id is taken."""


class RunNotFound(CodeworkError, kind="run_not_found"):
    """There is no such run."""


class BacklogNotFound(CodeworkError, kind="backlog_not_found"):
    """There is no such backlog."""


class AgentUnavailable(CodeworkError, kind="agent_unavailable"):
    """The agent is unknown, broken or not installed, or the built-in one has no key."""


class TerminalNotFound(CodeworkError, kind="terminal_not_found"):
    """There is no such terminal."""


class ProcessNotFound(CodeworkError, kind="process_not_found"):
    """There is no such process."""


class InputClosed(CodeworkError, kind="input_closed"):
    """The process has ended, or its stdin was closed."""


class ToolNotFound(CodeworkError, kind="tool_not_found"):
    """There is no such tool."""


class UserNotFound(CodeworkError, kind="user_not_found"):
    """There is no such user."""


class TokenNotFound(CodeworkError, kind="token_not_found"):
    """There is no such token."""


class FileNotFound(CodeworkError, kind="file_not_found"):
    """The path does not exist in the sandbox."""


class FileError(CodeworkError, kind="file_error"):
    """Any other failure on a path. `data.errno` is its name, such as `EISDIR`."""


class FileChanged(CodeworkError, kind="file_changed"):
    """The file is not at `ifVersion`, so nothing was written. `data.version` is what it is at."""


class WatchNotFound(CodeworkError, kind="watch_not_found"):
    """There is no such watch."""


class EditFailed(CodeworkError, kind="edit_failed"):
    """The text to replace is absent or not unique, as `data.occurrences` says. The file is unchanged."""
