// The form that starts a run, in a sandbox that is there or in a new one.

import { h } from "../../lib/dom.js";
import { go } from "../../lib/routes.js";
import { overlay } from "../../lib/settings.js";
import { ask } from "../../parts/dialog.js";
import { checkbox, field, select, textArea } from "../../parts/fields.js";
import { warning } from "../../parts/pieces.js";
import { AgentFields } from "./agent.js";
import { Place } from "./place.js";

const MOST_SANDBOXES = 200;

/** The project of a sandbox that is there. What awaits trust is left out by the daemon. */
function projectOf({ connection, caller }, { repository, driver }) {
  if (!repository || !caller.granted("repositories")) return { agent: {}, run: {} };
  return connection.read("project.get", { cwd: repository, driver });
}

async function startInNew({ connection }, sandbox, params, isOneShot) {
  if (params.branchStrategy === "merge-to-head")
    return connection.call("run.start", { ...params, sandbox: overlay(sandbox, { branch: null }) });
  if (isOneShot) return connection.call("run.start", { ...params, sandbox });
  const { sandboxId } = await connection.call("sandbox.create", sandbox);
  try {
    return await connection.call("run.start", { ...params, sandboxId });
  } catch (error) {
    // After a lost connection, the run may be working there.
    if (error.kind !== "connection_lost") await connection.call("sandbox.close", { sandboxId });
    throw error;
  }
}

export function askRun(app, inSandbox = null) {
  const { caller, connection, lists } = app;
  const info = connection.read("server.info", {});
  const place = new Place(app, { info, branchHint: "It is made if it does not exist." });
  const agent = new AgentFields(info);
  const usable = inSandbox
    ? [inSandbox]
    : lists.sandboxes.filter((each) => caller.mayIn(each, "run.start")).slice(0, MOST_SANDBOXES);
  const choices = [
    ...(caller.may("sandbox.create") && !inSandbox ? [["", "A new one"]] : []),
    ...usable.map(({ sandboxId }) => [sandboxId, sandboxId]),
  ];
  const where = select("sandboxId", choices, null, { onchange: choose });
  const prompt = textArea("prompt", { rows: 4, autofocus: true, required: true });
  const merging = warning("The project merges each run that succeeds into the host's checked-out branch.");
  const fresh = h(
    "fieldset.stack",
    place.element,
    checkbox("close", "Close the sandbox when the run ends"),
    merging,
  );
  let chosen;

  function show(project) {
    agent.show(project);
    prompt.required = !project.run.promptFile && !project.run.prompt;
    prompt.placeholder = project.run.promptFile ?? project.run.prompt ?? "What should the agent do?";
    merging.hidden = project.run.branchStrategy !== "merge-to-head";
  }

  function choose() {
    const sandbox = usable.find(({ sandboxId }) => sandboxId === where.value);
    fresh.hidden = fresh.disabled = Boolean(sandbox);
    chosen = Promise.resolve(sandbox ? projectOf(app, sandbox) : place.project).then(show);
    chosen.catch(() => {}); // A submit shows it.
  }

  place.addEventListener("project", () => where.value || show(place.project));
  choose();
  ask({
    title: "New run",
    content: [field("Prompt", prompt), field("Sandbox", where), fresh, agent.element],
    action: "Start",
    wide: true,
    ready: () => Promise.all([agent.ready, chosen, !where.value && place.settled()]),
    async submit(values) {
      const { sandboxId } = values;
      const typed = values.prompt ? { prompt: values.prompt, promptFile: null, promptArgs: null } : {};
      const params = overlay(agent.params(values), typed);
      const { runId } = sandboxId
        ? await connection.call("run.start", overlay(params, { sandboxId, branchStrategy: null }))
        : await startInNew(app, place.params(values), params, values.close);
      lists.refresh();
      go({ run: runId });
    },
  });
}
