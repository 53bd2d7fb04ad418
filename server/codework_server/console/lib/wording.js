// The daemon words its messages for programmers. This puts them in the words of the page.

const NOUNS = "backlog|branch|egress|events|fs|mirror|process|run|sandbox|session|snapshot|token|user";
/** Not just any word, since `user.name` is git's and `process.env` is a program's. */
const VERBS =
  "cancel|close|create|delete|diff|discard|fork|get|import|list|merge|patch|push|retry|send|set|start|update";
const METHOD = new RegExp(`\`(${NOUNS})\\.(${VERBS})\``);
const PARAM = /`(?:\$\.)?(?:sandbox\.|run\.)?([A-Za-z.]+)`/g;
const FIELDS = {
  agent: "Agent",
  "agent.command": "Command",
  "agent.env": "Variables for the agent",
  "agent.model": "Model",
  baseBranch: "Start from",
  branch: "Branch",
  check: "Check",
  command: "Command",
  cwd: "Repository",
  driver: "Driver",
  email: "Email",
  expiresSeconds: "Days",
  force: "Replace the remote's branch",
  from: "From",
  into: "Into",
  label: "Label",
  maxCostUsd: "Budget",
  model: "Model",
  name: "Name",
  newSandboxId: "Id",
  "options.image": "Image",
  "options.persist": "Keep the files over a restart",
  "options.scratch": "Start with an empty folder",
  parallel: "At once",
  prompt: "Prompt",
  remote: "Remote",
  sandboxId: "Id",
  tasks: "Tasks",
  user: "User",
};
export const GRANTS = {
  drivers: "Drivers",
  repositories: "Repositories",
  mergeInto: "Branches to merge into",
  pushTo: "Remotes to push to",
  modelKeys: "The daemon's model keys",
  modelUrls: "Model servers",
  images: "Images",
  networks: "Networks",
  hosts: "Hosts for the gateway",
  mounts: "Folders to mount",
  tools: "Plugin tools",
  agents: "Plugin agents",
  params: "Other params",
};
/** Settings that no form here has. */
const PHRASES = {
  "egress.allow": "its list of allowed hosts",
  idleTimeoutSeconds: "the limit on silence",
  maxFixes: "the limit on fixes",
  maxTokens: "the limit on tokens",
  maxTurns: "the limit on turns",
  timeoutSeconds: "the time limit",
};

function named(whole, name, at, text) {
  if (Object.hasOwn(FIELDS, name)) return `“${FIELDS[name]}”`;
  const grant = Object.keys(GRANTS).find((each) => name === `policy.${each}`);
  if (grant) return `your grants, under “${GRANTS[grant]}”`;
  if (!Object.hasOwn(PHRASES, name)) return whole;
  const beginsSentence = /(^|\. )$/.test(text.slice(0, at));
  return beginsSentence ? PHRASES[name].replace(/^./, (letter) => letter.toUpperCase()) : PHRASES[name];
}

/** A field is named by its label. Advice to call a method is left out, as there is none to call here. */
export function plain(message) {
  const [cause, ...advice] = message.split(/(?<=[.;]) (?=[A-Z`])/);
  const kept = [cause.replace(METHOD, "this"), ...advice.filter((each) => !METHOD.test(each))].join(" ");
  return kept.replace(/;$/, ".").replace(PARAM, named);
}

/** Such as "check failed" for `check_failed`. */
export const spaced = (word) => word.replaceAll("_", " ");
