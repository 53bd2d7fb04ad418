// The part of a form that says which agent works, and within what bounds.

import { fill, h } from "../../lib/dom.js";
import { overlay } from "../../lib/settings.js";
import {
  checkbox,
  field,
  fieldRow,
  listed,
  moreFields,
  numberInput,
  options,
  textArea,
  textInput,
} from "../../parts/fields.js";

function variables(text) {
  const pair = (line) => {
    const at = line.indexOf("=");
    if (at < 1) throw new Error("Write each variable for the agent as NAME=value.");
    return [line.slice(0, at), line.slice(at + 1)];
  };
  return Object.fromEntries(listed(text).map(pair));
}

const kindOf = (agent) => agent.kind ?? (agent.command ? "command" : "builtin");

export class AgentFields {
  #project = { agent: {}, run: {} };
  #edited = new Set();
  #kind = h("select", { name: "kind", onchange: () => this.show(this.#project) }, h("option", "builtin"));
  #model = textInput("model", { placeholder: "The agent's own" });
  #command = textInput("command", { placeholder: "It gets the prompt on stdin" });
  #check = textInput("check", { placeholder: "Such as npm test" });
  #budget = numberInput("budget", { placeholder: "None" });
  #asking = checkbox("ask", "It may ask me questions");
  #approvals = textArea("approvals", { rows: 1, placeholder: "Such as git push", spellcheck: "false" });
  #hasRunsBudget;

  /** `info` is a promise of `server.info`. A backlog's budget is for all its runs, so it has no default. */
  constructor(info, { isBacklog = false } = {}) {
    this.#hasRunsBudget = !isBacklog;
    this.ready = info.then(({ agents }) => {
      fill(this.#kind, options(agents.map((kind) => [kind, kind])));
      this.show(this.#project);
    });
    this.ready.catch(() => {}); // The place shows it.
    const env = textArea("env", { rows: 1, placeholder: "NAME=value", spellcheck: "false" });
    this.element = h(
      "div.stack",
      { oninput: ({ target }) => this.#edited.add(target) },
      fieldRow(field("Agent", this.#kind), field("Model", this.#model), field("Command", this.#command)),
      fieldRow(
        field("Check", this.#check),
        field(isBacklog ? "Budget for all tasks, in $" : "Budget, in $", this.#budget),
      ),
      this.#asking,
      moreFields(
        "Approvals and variables",
        field("Commands that need my approval", this.#approvals, "One a line."),
        field("Variables for the agent", env, "One a line, such as your own model key."),
      ),
    );
    this.show(this.#project);
  }

  /** A model or an argument means nothing to another kind of agent, which so gets no default. */
  get #defaults() {
    return kindOf(this.#project.agent) === this.#kind.value ? this.#project.agent : {};
  }

  /** Puts a project's defaults into the fields that the reader has not touched. */
  show(project) {
    const { run } = (this.#project = project);
    const suggest = (input, value, property = "value") =>
      this.#edited.has(input) || (input[property] = value ?? "");
    suggest(this.#kind, kindOf(project.agent));
    suggest(this.#model, this.#defaults.model);
    suggest(this.#command, this.#defaults.command);
    suggest(this.#check, run.check);
    suggest(this.#budget, this.#hasRunsBudget ? run.maxCostUsd : null);
    suggest(this.#asking.firstChild, run.ask, "checked");
    suggest(this.#approvals, run.requireApproval?.commands?.join("\n"));
    const isCommand = this.#kind.value === "command";
    for (const [input, unused] of [
      [this.#model, isCommand],
      [this.#command, !isCommand],
    ]) {
      input.disabled = input.closest(".field").hidden = unused;
    }
  }

  /** The project's params of `run.start` under the form's, with the agent. */
  params({ kind, model = null, command = null, check = null, budget, ask, approvals, env }) {
    const agent = overlay(this.#defaults, { kind, model, command, env: variables(env) });
    const run = overlay(this.#project.run, {
      check,
      ask: Boolean(ask),
      requireApproval: { commands: listed(approvals) },
    });
    if (!run.requireApproval.commands.length && !run.requireApproval.tools?.length)
      delete run.requireApproval;
    if (this.#hasRunsBudget) run.maxCostUsd = budget && Number(budget);
    return { ...run, agent };
  }
}
