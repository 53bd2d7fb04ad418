// The form that starts a backlog.

import { fill } from "../../lib/dom.js";
import { go } from "../../lib/routes.js";
import { overlay } from "../../lib/settings.js";
import { ask } from "../../parts/dialog.js";
import { field, fieldRow, numberInput, options, select, textInput } from "../../parts/fields.js";
import { AgentFields } from "./agent.js";
import { Place } from "./place.js";
import { taskFields } from "./tasks.js";

const NO_REVIEW = ["", "Nobody"];
/** These of a project's params for a run are set for each task by the backlog. */
const NOT_FOR_TASKS = { prompt: null, promptFile: null, promptArgs: null, branchStrategy: null, name: null };

export const mayStartBacklog = ({ caller }) => caller.may("backlog.start") && caller.granted("repositories");

function finishes({ caller }) {
  return [
    caller.granted("mergeInto") && ["merge", "Merge it"],
    ["ready", "Leave it for my review"],
    caller.granted("pushTo") && ["push", "Push it"],
    caller.granted("pushTo") && ["pull-request", "Open a pull request"],
  ].filter(Boolean);
}

export function askBacklog(app) {
  const info = app.connection.read("server.info", {});
  const place = new Place(app, { info, needsBranch: true });
  const agent = new AgentFields(info, { isBacklog: true });
  const [list, reviewer] = [taskFields(), select("review", [NO_REVIEW])];
  place.addEventListener("project", () => agent.show(place.project));
  const reviewers = ({ agents }) => agents.filter((kind) => kind !== "command").map((kind) => [kind, kind]);
  const offered = info.then((given) => fill(reviewer, options([NO_REVIEW, ...reviewers(given)])));
  offered.catch(() => {}); // The place shows it.
  ask({
    title: "New backlog",
    content: [
      list.element,
      place.element,
      agent.element,
      fieldRow(
        field("At once", numberInput("parallel", { value: 3, min: 1, step: 1, required: true })),
        field("Reviewed by", reviewer),
      ),
      fieldRow(
        field("When a task has passed", select("finish", finishes(app))),
        field("Into", textInput("into", { placeholder: "The checked-out branch" })),
      ),
      field("Name", textInput("name", { placeholder: "Optional", maxlength: 200 })),
    ],
    action: "Start",
    wide: true,
    ready: () => Promise.all([agent.ready, place.settled()]),
    async submit(values) {
      const { name, into, finish, review, budget, parallel } = values;
      const { agent: spec, check, maxFixes, ...run } = overlay(agent.params(values), NOT_FOR_TASKS);
      const { backlogId } = await app.connection.call("backlog.start", {
        ...{ name, into, finish, check, maxFixes, run, agent: spec },
        tasks: list.tasks(),
        sandbox: overlay(place.params(values), { branch: null }),
        review: review && (review === spec.kind ? spec : { kind: review, env: spec.env }),
        parallel: Number(parallel),
        maxCostUsd: budget && Number(budget),
      });
      app.lists.refresh();
      go({ backlog: backlogId });
    },
  });
}
