// Gives more words to the agent of a run, whether or not that run or its sandbox is still there.

import { overlay } from "../../lib/settings.js";

/** What `branch.get` says of a run's branch, or null if it has none any more. */
export async function branchOf({ connection, lists }, run, signal = null) {
  if (!run.branch) return null;
  const isLeft = run.repository && lists.sandbox(run.sandboxId)?.branch !== run.branch;
  const ref = isLeft ? { branch: run.branch, cwd: run.repository } : { sandboxId: run.sandboxId };
  try {
    const branch = await connection.read("branch.get", ref, signal);
    return branch.branch === run.branch ? branch : null;
  } catch (error) {
    if (["sandbox_not_found", "git_failed", "unsupported"].includes(error.kind)) return null;
    throw error;
  }
}

/** Makes the sandbox that left a branch anew. Variables and secrets are not kept, so they are the project's. */
export async function reopen({ connection }, { sandbox, sandboxId, branch, repository, base }) {
  const project = await connection.read("project.get", { cwd: repository, driver: sandbox.driver });
  const params = overlay(overlay(project.sandbox, sandbox), {
    sandboxId,
    branch,
    cwd: repository,
    baseBranch: base,
  });
  await connection.call("sandbox.create", params);
}

/** Returns the id of the run that got the text. */
export async function tellAgent(app, { runId }, text) {
  const { connection, lists } = app;
  const { sessionId } = await connection.read("run.get", { runId, withStdout: false });
  const [run] = (await connection.read("run.list", { sessionId, limit: 1 })).runs;
  if (run.status === "running") {
    if (run.waitingFor) throw new Error("The agent waits for an answer. Give that first.");
    await connection.call("run.send", { runId: run.runId, text });
    return run.runId;
  }
  const branch = await branchOf(app, run);
  if (branch && !branch.live) await reopen(app, branch);
  else if (run.branch && !branch)
    throw new Error(`The branch ${run.branch} is gone, or in other hands. Start a new run.`);
  const started = await connection.call("run.start", {
    ...run.safeguards,
    resume: run.runId,
    sandboxId: branch?.sandboxId,
    prompt: text,
    name: run.name,
    labels: run.labels,
    check: run.check?.command,
  });
  lists.refresh();
  return started.runId;
}
