// The part of a form that says what a new sandbox is to be, filled in from its project's defaults.
// Its event is `project`, once other defaults apply.

import { fill, h } from "../../lib/dom.js";
import { Kept } from "../../lib/kept.js";
import { overlay } from "../../lib/settings.js";
import { actionButton } from "../../parts/dialog.js";
import { checkbox, field, fieldRow, moreFields, options, textInput } from "../../parts/fields.js";
import { problem, warning } from "../../parts/pieces.js";

const NO_PROJECT = { root: null, sandbox: {}, agent: {}, run: {}, withheld: [], hostEnv: [] };
const MOST_REPOSITORIES = 10;

const isUrl = (text) => /^[^/]+:/.test(text);

function whereWorkGoes({ capabilities }) {
  if (!capabilities.includes("isolated")) {
    return warning("No isolation: commands run on the host, as the daemon's user.");
  }
  const text = capabilities.includes("branch")
    ? "Commits go to a branch in the host's repository, and stay there when the sandbox is closed."
    : "Its files are only in the sandbox, and are deleted when it is closed. They are also lost when the daemon restarts, unless the sqldb driver is told to keep them.";
  return h("div.callout", text);
}

function parsedOptions(text) {
  try {
    return text ? JSON.parse(text) : {};
  } catch (error) {
    throw new Error(`The options are not JSON: ${error.message}`);
  }
}

export class Place extends EventTarget {
  project = NO_PROJECT;
  #app;
  #how;
  #drivers = [];
  #known;
  #isChosen = false;
  #loading;
  #repository = textInput("cwd", { placeholder: "/path/to/repository", list: "repositories" });
  #driver = h("select", { name: "driver" });
  #branch = textInput("branch");
  #persist = checkbox("persist", "Keep the files over a restart");
  #isPersistChosen = false;
  #particular = h("div.stack");
  #defaults = h("div.stack");
  #repositoryField = field(
    "Repository",
    this.#repository,
    "An absolute path on the daemon's host. A new sandbox also takes a git URL.",
  );

  /**
   * `how` has `info`, a promise of `server.info`, and may have `source`, the sandbox to fork, `needsBranch`
   * to offer only drivers with branches, and `branchHint`, without which no branch is asked for.
   */
  constructor(app, how) {
    super();
    [this.#app, this.#how, this.#known] = [app, how, new Kept("repositories", [])];
    const { caller, attention } = app;
    const known = new Set([
      ...this.#known.value,
      ...attention.branches.map((each) => each.repository),
      ...(caller.policy?.repositories ?? []),
    ]);
    const paths = [...known].filter((path) => path.startsWith("/"));
    if (!how.source) this.#repository.value = this.#known.value[0] ?? "";
    this.#repository.required = Boolean(how.needsBranch);
    this.#repository.onchange = () => this.#reload();
    this.#driver.onchange = () => {
      this.#isChosen = true;
      this.#reload();
    };
    this.#persist.onchange = () => (this.#isPersistChosen = true);
    const json = textInput("options", { placeholder: '{"image": "my-image"}' });
    this.element = h(
      "fieldset.stack",
      fieldRow(this.#repositoryField, field("Driver", this.#driver)),
      h("datalist", { id: "repositories" }, options(paths.map((path) => [path, ""]))),
      this.#defaults,
      field("Branch", this.#branch, how.branchHint),
      this.#persist,
      this.#particular,
      moreFields("Driver options", field("Options, as JSON", json)),
    );
    this.#showFields(false, false);
    this.#loading = how.info.then(({ drivers }) => this.#offer(drivers));
    this.#loading.catch((error) => fill(this.#particular, problem(error.message)));
  }

  get #chosen() {
    return this.#drivers.find(({ name }) => name === this.#driver.value);
  }

  get hasBranch() {
    return this.#chosen.capabilities.includes("branch");
  }

  #offer(drivers) {
    const { source, needsBranch } = this.#how;
    const fits = ({ name, capabilities }) =>
      this.#app.caller.granted("drivers", name) && (!needsBranch || capabilities.includes("branch"));
    this.#drivers = drivers.filter(fits);
    if (this.#drivers.length === 0) throw new Error("You are granted no driver that can do this.");
    const choices = this.#drivers.map(({ name, available }) => [
      name,
      available ? name : `${name} (unavailable)`,
    ]);
    fill(this.#driver, options(choices, source?.driver));
    return this.#load();
  }

  /** Until the reader chooses: the project's, else one that isolates and can hold the repository. */
  #suggestDriver({ sandbox, withheld }, cwd) {
    const own = sandbox.driver ?? withheld.find(({ key }) => key === "sandbox.driver")?.value;
    const usable = this.#drivers.filter(({ available }) => available).map(({ name }) => name);
    const usual = cwd || this.#how.needsBranch ? ["jail", "docker", "podman", "memory"] : ["memory"];
    const chosen =
      this.#drivers.find(({ name }) => name === own)?.name ?? usual.find((name) => usable.includes(name));
    this.#driver.value = chosen ?? this.#drivers[0].name;
  }

  #reload() {
    this.#loading = this.#loading.then(() => this.#load());
  }

  async #load() {
    const cwd = this.#repository.value.trim();
    const read = (driver) => this.#app.connection.read("project.get", { cwd, driver });
    const goesWithout = this.#defaults.querySelector("[name=noProject]")?.checked;
    const wanted = cwd && !isUrl(cwd) && !this.#how.source && !goesWithout;
    try {
      const project = wanted && !this.#isChosen ? await read() : NO_PROJECT;
      if (!this.#isChosen && !this.#how.source) this.#suggestDriver(project, cwd);
      // What needs trust depends on the driver, so the defaults are for the one that will be used.
      this.project = wanted ? await read(this.#driver.value) : NO_PROJECT;
      if (!goesWithout) fill(this.#defaults, this.project.root && this.#aboutProject());
      else this.#defaults.querySelector(".callout")?.remove();
    } catch (error) {
      this.project = { ...NO_PROJECT, error };
      fill(this.#defaults, problem(error.message), this.#goWithout());
    }
    this.#describe();
    this.dispatchEvent(new Event("project"));
  }

  #goWithout() {
    const box = checkbox("noProject", "Go without the project's defaults");
    box.onchange = () => this.#reload();
    return box;
  }

  #aboutProject() {
    const { root, digest, withheld, hostEnv } = this.project;
    const trust = async () => {
      await this.#app.connection.call("project.trust", { cwd: root, digest });
      this.#reload();
    };
    const untrusted = warning(
      h("p", "These of the project's settings could reach the host, and the admin has not trusted them:"),
      h("pre", withheld.map(({ key, value }) => `${key} = ${JSON.stringify(value)}`).join("\n")),
      this.#app.caller.may("project.trust") && actionButton("Trust them", trust),
    );
    const missing =
      hostEnv.length > 0 &&
      warning(`The project takes ${hostEnv.join(", ")} from your shell, which a browser cannot pass on.`);
    return [withheld.length > 0 ? untrusted : missing, this.#goWithout()];
  }

  /** They are never drawn anew, as the reader may be using them when the project's defaults arrive. */
  #showFields(hasBranch, hasPersist) {
    this.#branch.disabled = this.#branch.closest(".field").hidden = !hasBranch;
    this.#persist.firstChild.disabled = this.#persist.hidden = !hasPersist;
  }

  #describe() {
    const [driver, { source, branchHint }, defaults] = [this.#chosen, this.#how, this.project.sandbox];
    this.#repositoryField.hidden =
      !this.#app.caller.granted("repositories") || (Boolean(source) && !this.hasBranch);
    this.#branch.placeholder = defaults.branch ?? "Generated";
    if (!this.#isPersistChosen) this.#persist.firstChild.checked = Boolean(defaults.options?.persist);
    this.#showFields(this.hasBranch && branchHint, driver.name === "sqldb");
    if (!driver.available) return fill(this.#particular, warning(driver.reason));
    const stray = !this.hasBranch && !source && this.#repository.value.trim();
    fill(
      this.#particular,
      whereWorkGoes(driver),
      stray && warning(`A ${driver.name} sandbox starts empty, without the repository's files.`),
    );
  }

  /** Once this has ended, the form holds the defaults. */
  async settled() {
    await this.#loading;
    if (this.project.error) throw this.project.error;
    if (this.project.withheld.length > 0)
      throw new Error("Trust the project's settings first, or go without them.");
  }

  /** The params of `sandbox.create`. A repository with no branch named gets a generated one. */
  params({ cwd, driver, branch, persist, options: json }) {
    const given = {
      driver,
      branch,
      options: overlay(driver === "sqldb" ? { persist: Boolean(persist) } : {}, parsedOptions(json)),
    };
    const params = overlay(this.project.sandbox, given);
    if (cwd && this.hasBranch) {
      this.#known.value = [...new Set([cwd, ...this.#known.value])].slice(0, MOST_REPOSITORIES);
      params[isUrl(cwd) && !this.#how.source ? "repository" : "cwd"] ??= cwd;
      const suffix = crypto.getRandomValues(new Uint32Array(1))[0].toString(16);
      if (!params.options.scratch) params.branch ??= `agent/${suffix}`;
    } else if (this.hasBranch && !this.#how.source) {
      if (branch) throw new Error("A branch needs a repository.");
      params.options.scratch = true;
    }
    return params;
  }
}
