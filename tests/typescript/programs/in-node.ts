// Runs the function that the first argument names, with the other arguments.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { builtin, command, connect, createSandbox, errors, interactive, run } from "codework-client";
import { docker } from "codework-client/sandboxes/docker";
import { noSandbox } from "codework-client/sandboxes/no-sandbox";
import { all, fails, same } from "./checks.js";
import { checkAll } from "./everywhere.js";
import { main } from "./implement-then-review.js";

const committing = (name: string) => command(`touch ${name}; git add ${name}; git commit -qm ${name}`);

const programs: Record<string, (...args: string[]) => Promise<unknown>> = {
  everywhere: async (server) => checkAll(await connect(server)),

  async connecting(server) {
    try {
      await using client = await connect(server);
      return (await client.serverInfo({ drivers: false })).embedded ? "embedded" : "listening";
    } catch (error) {
      return String(error);
    }
  },

  async forgetting() {
    return (await (await createSandbox()).exec("sleep 0.1; printf done")).stdout;
  },

  async branches() {
    const sandbox = await createSandbox({ branch: "work", sandbox: noSandbox() });
    await sandbox.run({ agent: committing("one"), prompt: "Go" });
    const { mergedInto } = await run({
      agent: committing("two"),
      sandbox: noSandbox(),
      branchStrategy: { type: "merge-to-head" },
      promptFile: "README.md",
    });
    same([mergedInto, (await sandbox.update()).status], ["main", "updated"]);
    same((await sandbox.push({ remote: "origin" })).status, "pushed");
    await sandbox.files.write("unsaved", "kept");
    same(readFileSync(`${(await sandbox.close()).preservedWorktreePath}/unsaved`, "utf8"), "kept");
    return (await sandbox.merge({ into: "main" })).status;
  },

  async backlog() {
    await using client = await connect();
    const started = await client.startBacklog({
      tasks: [{ name: "first", prompt: "one" }],
      sandbox: { sandbox: noSandbox() },
      agent: command("read -r name _; touch $name; git add $name; git commit -qm $name"),
    });
    await started.add([{ name: "second", prompt: "two", after: ["first"] }]);
    const { tasks } = await (await client.attachBacklog(started.id)).wait();
    return tasks.map((task) => task.status).join();
  },

  async conversations() {
    const first = await run({
      agent: builtin("anthropic/test"),
      prompt: "First",
      ask: true,
      onEvent: (event, run) => event.type === "question.asked" && run.send("Blue"),
    });
    const forked = await first.fork("Aside");
    const resumed = await first.resume("Second");
    return [forked.sessionId === first.sessionId, resumed.sessionId === first.sessionId].join();
  },

  async restarting(server) {
    await using client = await connect(server, { reconnectSeconds: 150 });
    await using sandbox = await client.createSandbox({ sandbox: noSandbox({ scratch: true }) });
    const started = await sandbox.startRun({
      agent: command("echo before; until [ -e go ]; do sleep 0.05; done; echo after"),
      prompt: "Go",
    });
    for await (const event of started.events()) if (event.type === "text") break;
    const events = all(started.events());
    const lost = sandbox.exec("echo; sleep 1000", { onOutput: () => console.log("restart") });
    await fails(lost, errors.ConnectionLost);
    await sandbox.refresh();
    await sandbox.files.write("go", "");
    same(
      (await events).filter((event, index) => event.seq !== index + 1),
      [],
    );
    return (await started.wait()).stdout.split(/\s+/).join(" ").trim();
  },

  async blocking() {
    await createSandbox();
    execSync("echo restart; read -r _; sleep 1.1", { stdio: "inherit" });
    return (await createSandbox()).info.state;
  },

  async older() {
    await using sandbox = await createSandbox();
    await sandbox.files.write("large", "x".repeat(7_000_000));
    await fails(sandbox.start("true"), errors.MethodNotFound, /older than this client/);
    await fails(sandbox.exec("true", { user: "root" }), errors.InvalidParams, /older than this client/);
    return (await sandbox.files.read("large")).length;
  },

  async terminal() {
    const { exitCode, commits } = await interactive({ branch: "work", sandbox: noSandbox() });
    return `ended ${exitCode} ${commits.map((commit) => commit.subject)} raw ${process.stdin.isRaw}`;
  },

  async implementThenReview(options) {
    await main("42", docker(JSON.parse(options)));
    const { image, ...rest } = JSON.parse(options);
    const mounts = [{ hostPath: "README.md", sandboxPath: "/mounted", readonly: true }];
    const agent = command("! touch /mounted && cp /mounted copy && git add copy && git commit -qm copy");
    return (await run({ agent, sandbox: docker({ ...rest, imageName: image, mounts }), prompt: "Go" }))
      .mergedInto;
  },
};

const [name = "", ...args] = process.argv.slice(2);
console.log(await programs[name]?.(...args));
