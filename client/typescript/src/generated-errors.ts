// Generated from the method table by `make generate`. Do not edit.

import { CodeworkError } from "./base-error.js";

/** The message is not JSON in UTF-8. */
export class ParseError extends CodeworkError {
  override readonly kind: string = "parse_error";
}

/** The message is not a JSON-RPC 2.0 request. */
export class InvalidRequest extends CodeworkError {
  override readonly kind: string = "invalid_request";
}

/** There is no such method. */
export class MethodNotFound extends CodeworkError {
  override readonly kind: string = "method_not_found";
}

/** A param is missing, unknown or wrong. */
export class InvalidParams extends CodeworkError {
  override readonly kind: string = "invalid_params";
}

/** A fault in the daemon. Its log has the details. */
export class InternalError extends CodeworkError {
  override readonly kind: string = "internal_error";
}

/** `$/cancelRequest` stopped the call. */
export class RequestCancelled extends CodeworkError {
  override readonly kind: string = "request_cancelled";
}

/** The token is missing or wrong, or the Host or Origin is foreign. */
export class Unauthorized extends CodeworkError {
  override readonly kind: string = "unauthorized";
}

/** The token, the user's policy or `config.toml` does not allow it. `data.grant` names a missing grant. */
export class Forbidden extends CodeworkError {
  override readonly kind: string = "forbidden";
}

/** A limit or a quota was passed. `data.limit` names it, and for a quota so does `data.quota`. */
export class LimitExceeded extends CodeworkError {
  override readonly kind: string = "limit_exceeded";
}

/** The daemon is at capacity or shutting down. The call had no effect: retry it. */
export class Overloaded extends CodeworkError {
  override readonly kind: string = "overloaded";
}

/** The sandbox's worker ended during the call, which may have had part or all of its effect. */
export class CallInterrupted extends CodeworkError {
  override readonly kind: string = "call_interrupted";
}

/** This driver or transport cannot do that. */
export class Unsupported extends CodeworkError {
  override readonly kind: string = "unsupported";
}

/** A step took longer than its timeout. */
export class TimedOut extends CodeworkError {
  override readonly kind: string = "timed_out";
}

/** The disk is full, or a stored file is damaged or from a newer release. */
export class StorageFailed extends CodeworkError {
  override readonly kind: string = "storage_failed";
}

/** No live sandbox has that id. `data.ended` is true if it ended with its process. */
export class SandboxNotFound extends CodeworkError {
  override readonly kind: string = "sandbox_not_found";
}

/** The id is taken. */
export class SandboxExists extends CodeworkError {
  override readonly kind: string = "sandbox_exists";
}

/** Another live process owns the sandbox, or it is in use in a way that rules this out. */
export class SandboxBusy extends CodeworkError {
  override readonly kind: string = "sandbox_busy";
}

/** The container or pod could not start, or has died. */
export class SandboxFailed extends CodeworkError {
  override readonly kind: string = "sandbox_failed";
}

/** The driver is unknown, or its engine cannot be reached. */
export class DriverUnavailable extends CodeworkError {
  override readonly kind: string = "driver_unavailable";
}

/** The image is missing, or cannot be pulled or built. */
export class ImageUnavailable extends CodeworkError {
  override readonly kind: string = "image_unavailable";
}

/** The repository or the branch cannot be used. */
export class GitFailed extends CodeworkError {
  override readonly kind: string = "git_failed";
}

/** The branch is checked out elsewhere, or belongs to another sandbox. */
export class BranchInUse extends CodeworkError {
  override readonly kind: string = "branch_in_use";
}

/** The branch could not be merged. The host is as it was, and the branch is kept. */
export class MergeFailed extends CodeworkError {
  override readonly kind: string = "merge_failed";
}

/** A hook failed or timed out, and the create was undone. */
export class HookFailed extends CodeworkError {
  override readonly kind: string = "hook_failed";
}

/** There is no such session. */
export class SessionNotFound extends CodeworkError {
  override readonly kind: string = "session_not_found";
}

/** The id is taken. */
export class SessionExists extends CodeworkError {
  override readonly kind: string = "session_exists";
}

/** The sandbox has no such snapshot. */
export class SnapshotNotFound extends CodeworkError {
  override readonly kind: string = "snapshot_not_found";
}

/** The id is taken. */
export class SnapshotExists extends CodeworkError {
  override readonly kind: string = "snapshot_exists";
}

/** There is no such run. */
export class RunNotFound extends CodeworkError {
  override readonly kind: string = "run_not_found";
}

/** There is no such backlog. */
export class BacklogNotFound extends CodeworkError {
  override readonly kind: string = "backlog_not_found";
}

/** The agent is unknown, broken or not installed, or the built-in one has no key. */
export class AgentUnavailable extends CodeworkError {
  override readonly kind: string = "agent_unavailable";
}

/** There is no such terminal. */
export class TerminalNotFound extends CodeworkError {
  override readonly kind: string = "terminal_not_found";
}

/** There is no such process. */
export class ProcessNotFound extends CodeworkError {
  override readonly kind: string = "process_not_found";
}

/** The process has ended, or its stdin was closed. */
export class InputClosed extends CodeworkError {
  override readonly kind: string = "input_closed";
}

/** There is no such tool. */
export class ToolNotFound extends CodeworkError {
  override readonly kind: string = "tool_not_found";
}

/** There is no such user. */
export class UserNotFound extends CodeworkError {
  override readonly kind: string = "user_not_found";
}

/** There is no such token. */
export class TokenNotFound extends CodeworkError {
  override readonly kind: string = "token_not_found";
}

/** The path does not exist in the sandbox. */
export class FileNotFound extends CodeworkError {
  override readonly kind: string = "file_not_found";
}

/** Any other failure on a path. `data.errno` is its name, such as `EISDIR`. */
export class FileError extends CodeworkError {
  override readonly kind: string = "file_error";
}

/** The file is not at `ifVersion`, so nothing was written. `data.version` is what it is at. */
export class FileChanged extends CodeworkError {
  override readonly kind: string = "file_changed";
}

/** There is no such watch. */
export class WatchNotFound extends CodeworkError {
  override readonly kind: string = "watch_not_found";
}

/** The text to replace is absent or not unique, as `data.occurrences` says. The file is unchanged. */
export class EditFailed extends CodeworkError {
  override readonly kind: string = "edit_failed";
}

export const KINDS = new Map<string, typeof CodeworkError>([
  ["parse_error", ParseError],
  ["invalid_request", InvalidRequest],
  ["method_not_found", MethodNotFound],
  ["invalid_params", InvalidParams],
  ["internal_error", InternalError],
  ["request_cancelled", RequestCancelled],
  ["unauthorized", Unauthorized],
  ["forbidden", Forbidden],
  ["limit_exceeded", LimitExceeded],
  ["overloaded", Overloaded],
  ["call_interrupted", CallInterrupted],
  ["unsupported", Unsupported],
  ["timed_out", TimedOut],
  ["storage_failed", StorageFailed],
  ["sandbox_not_found", SandboxNotFound],
  ["sandbox_exists", SandboxExists],
  ["sandbox_busy", SandboxBusy],
  ["sandbox_failed", SandboxFailed],
  ["driver_unavailable", DriverUnavailable],
  ["image_unavailable", ImageUnavailable],
  ["git_failed", GitFailed],
  ["branch_in_use", BranchInUse],
  ["merge_failed", MergeFailed],
  ["hook_failed", HookFailed],
  ["session_not_found", SessionNotFound],
  ["session_exists", SessionExists],
  ["snapshot_not_found", SnapshotNotFound],
  ["snapshot_exists", SnapshotExists],
  ["run_not_found", RunNotFound],
  ["backlog_not_found", BacklogNotFound],
  ["agent_unavailable", AgentUnavailable],
  ["terminal_not_found", TerminalNotFound],
  ["process_not_found", ProcessNotFound],
  ["input_closed", InputClosed],
  ["tool_not_found", ToolNotFound],
  ["user_not_found", UserNotFound],
  ["token_not_found", TokenNotFound],
  ["file_not_found", FileNotFound],
  ["file_error", FileError],
  ["file_changed", FileChanged],
  ["watch_not_found", WatchNotFound],
  ["edit_failed", EditFailed],
]);
