// Paths on the daemon's host, and the params of a create that hold them.

import type { DriverChoice } from "./drivers.js";
import { InvalidParams } from "./errors.js";
import type { Methods } from "./generated-methods.js";
import type { CreateSandbox, Mount, OpenTerminal, TerminalResult } from "./generated-types.js";

/** What the caller's own machine can do. A browser has none of it. */
export interface Platform {
  /** Makes a path absolute. It is there only if the daemon shares this machine's files. */
  resolve?: ((path: string) => string) | undefined;
  attachTerminal?(client: Methods, params: OpenTerminal, signal?: AbortSignal): Promise<TerminalResult>;
}

export interface SandboxOptions extends Omit<CreateSandbox, "driver" | "options"> {
  /** Such as `docker()`. By default `memory()`. */
  sandbox?: DriverChoice | undefined;
}

const VIRTUAL_DRIVERS = ["memory", "sqldb"];

export function hostPath({ resolve }: Platform, path: string): string {
  if (resolve) return resolve(path);
  if (path.startsWith("/")) return path;
  throw new InvalidParams(`The daemon is on another machine, so "${path}" must be an absolute path there.`);
}

/** With host paths made absolute. A real sandbox's `cwd` is by default the caller's, unless it is `scratch`. */
export function createParams(
  platform: Platform,
  { sandbox = { name: "memory" }, cwd, ...rest }: SandboxOptions,
): CreateSandbox {
  const options: { scratch?: boolean; mounts?: (Mount | string)[] } = { ...sandbox.options };
  options.mounts &&= options.mounts.map((mount) =>
    typeof mount === "string"
      ? mount.replace(/^[^:]+/, (source) => hostPath(platform, source))
      : { ...mount, hostPath: hostPath(platform, mount.hostPath) },
  );
  const hasOwnFiles = VIRTUAL_DRIVERS.includes(sandbox.name) || options.scratch || rest.repository;
  if (!hasOwnFiles && platform.resolve) cwd ??= ".";
  return { ...rest, driver: sandbox.name, options, cwd: cwd && hostPath(platform, cwd) };
}
