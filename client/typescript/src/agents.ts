// Which agent does a run.

import type { AgentSpec } from "./generated-types.js";

export type AgentOptions = Omit<AgentSpec, "kind" | "model" | "command">;

function agent(kind: string): (model?: string, options?: AgentOptions) => AgentSpec {
  return (model, options) => ({ kind, model, ...options });
}

/** `model` is `anthropic/NAME` or `openai/NAME`. */
export const builtin = agent("builtin");
export const claudeCode = agent("claude-code");
export const codex = agent("codex");
export const gemini = agent("gemini");
export const opencode = agent("opencode");
export const pi = agent("pi");

/** Any shell command, with the prompt on its stdin. */
export function command(script: string, options?: Pick<AgentSpec, "env">): AgentSpec {
  return { kind: "command", command: script, ...options };
}
