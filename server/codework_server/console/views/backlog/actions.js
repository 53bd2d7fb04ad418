// Adding, retrying and cancelling the tasks of a backlog. Each takes the page's { app, backlog, refresh }.

import { h } from "../../lib/dom.js";
import { ask } from "../../parts/dialog.js";
import { field, numberInput } from "../../parts/fields.js";
import { taskFields } from "../starting/tasks.js";

async function change({ app, backlog, refresh }, method, params) {
  await app.connection.call(method, { backlogId: backlog.backlogId, ...params });
  refresh();
}

export function askAdd(page) {
  const { element, tasks } = taskFields(page.backlog.tasks.map(({ name }) => name));
  ask({
    title: "Add tasks",
    content: element,
    action: "Add",
    wide: true,
    submit: () => change(page, "backlog.add", { tasks: tasks() }),
  });
}

/** Without a `task`, all that did not land. */
export function askRetry(page, task = null) {
  const { maxCostUsd } = page.backlog;
  ask({
    title: task ? `Retry “${task.name}”?` : "Retry all that did not land?",
    content: [
      h("p", "The work goes on from what is on the branch. Tasks that were skipped for it are taken up too."),
      maxCostUsd &&
        field(
          "Budget for all tasks, in $",
          numberInput("budget", { value: maxCostUsd }),
          "It includes what has been spent.",
        ),
    ],
    action: "Retry",
    submit: ({ budget }) =>
      change(page, "backlog.retry", { tasks: task && [task.name], maxCostUsd: budget && Number(budget) }),
  });
}

/** Without a `task`, all that have not ended. */
export function askCancel(page, task = null) {
  ask({
    title: task ? `Cancel “${task.name}”?` : "Cancel this backlog?",
    content: h(
      "p",
      "Agents are stopped, and tasks that wait for their work do not start. Branches are kept, and what is merged stays merged.",
    ),
    action: task ? "Cancel task" : "Cancel backlog",
    dangerous: true,
    submit: () => change(page, "backlog.cancel", { tasks: task && [task.name] }),
  });
}
