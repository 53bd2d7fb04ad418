// What the package exports on every platform.

/// <reference lib="esnext.disposable" preserve="true" />

export type { ConnectOptions } from "./address.js";
export * from "./agents.js";
export { Backlog } from "./backlog.js";
export { type BacklogOptions, Client, type OneShotOptions } from "./client.js";
export * from "./drivers.js";
export * as errors from "./errors.js";
export { CodeworkError, RunFailed } from "./errors.js";
export type { ExecOptions } from "./exec.js";
export { Files } from "./files.js";
export type { MethodTable, NotificationTable } from "./generated-table.js";
export type * from "./generated-types.js";
export type { SandboxOptions } from "./host.js";
export { Output } from "./output.js";
export { Process } from "./process.js";
export { Run, type RunOptions, type RunResult } from "./run.js";
export { type InteractiveOptions, Sandbox, Session } from "./sandbox.js";
export type { Abortable } from "./waiting.js";
export { Watch } from "./watch.js";
