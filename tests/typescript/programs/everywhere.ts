// What must hold on every transport, in Node and in a browser. The daemon's `requestBytes` is 1 MiB.

import { type Client, command, errors, Output, type Sandbox, sqldb } from "codework-client/browser";
import { all, fails, same } from "./checks.js";

const LARGE = Uint8Array.from({ length: 1_500_001 }, (_, index) => index % 251);

const cases: Record<string, (sandbox: Sandbox, client: Client) => Promise<void>> = {
  async "text stays as it is"(sandbox) {
    const text = "\ufeffé \u2028 😀 '\"$(x)\r\n";
    await sandbox.files.write("a b/c", text);
    same(await sandbox.files.read("a b/c"), text);
    const { exitCode, stdout } = await sandbox.exec("cat 'a b/c' -; exit 3", { stdin: text });
    same([exitCode, stdout], [3, text + text]);
  },

  async "messages of each size of frame"(sandbox) {
    const sizes = [0, 100, 65_300, 65_536, 120_000];
    const results = await Promise.all(sizes.map((size) => sandbox.exec("cat", { stdin: "x".repeat(size) })));
    same(
      results.map((result) => result.stdout.length),
      sizes,
    );
  },

  async "files and input larger than a request"(sandbox) {
    await sandbox.files.write("large", LARGE);
    same((await sandbox.files.readBytes("large")).join(), LARGE.join());
    same((await sandbox.exec("cmp - 'large' && ls -A /tmp | wc -l", { stdin: LARGE })).stdout, "1\n");
    same((await sandbox.exec("ls -A /tmp")).stdout, "");
    same((await fails(sandbox.files.read("large"), errors.FileError)).details, { errno: "EILSEQ" });
  },

  async "errors have their classes"(sandbox, client) {
    same((await fails(sandbox.files.read("absent"), errors.FileNotFound)).kind, "file_not_found");
    await sandbox.files.write("file", "one");
    const { version } = await sandbox.files.readVersioned("file");
    const newer = await sandbox.files.write("file", "two", { ifVersion: version });
    const changed = await fails(sandbox.files.write("file", "", { ifVersion: version }), errors.FileChanged);
    same(changed.details["version"], newer);
    await fails(sandbox.exec("echo \ud800"), errors.InvalidParams, /not valid Unicode/);
    await fails(sandbox.exec("true", { timeoutMs: Infinity }), errors.InvalidParams, /Infinity/);
    await fails(sandbox.exec(":" + " ".repeat(1_100_000)), errors.LimitExceeded);
    // @ts-expect-error
    await fails(client.run({ prompt: "", typo: 1 }), errors.InvalidParams, /`typo`(?!.*older)/);
    // @ts-expect-error
    await fails(client.createSandbox({ sandbox: sqldb({ persist: "yes" }) }), errors.InvalidParams);
  },

  async "output comes as it is written"(sandbox) {
    const lines: string[] = [];
    const script = "echo one; until [ -e seen ]; do sleep 0.01; done; echo no >&2; printf 'two\\r\\nthree'";
    await sandbox.exec(script, {
      onLine: (line) => lines.push(line) === 1 && sandbox.files.write("seen", ""),
    });
    same(lines, ["one", "two", "three"]);
  },

  async "a signal or a failing callback ends an exec"(sandbox) {
    const stop = new AbortController();
    const onOutput = () => stop.abort(new RangeError("enough"));
    await fails(sandbox.exec("echo; sleep 1000", { signal: stop.signal, onOutput }), RangeError);
    await fails(sandbox.exec("touch never", { signal: stop.signal }), RangeError);
    await fails(sandbox.exec("echo; sleep 1000", { onLine: () => JSON.parse("") }), SyntaxError);
    let ended = 0;
    for await (const event of sandbox.events()) if (event.type === "exec.ended" && ++ended === 2) break;
    same(await sandbox.files.list(), []);
  },

  async processes(sandbox) {
    const sorting = await sandbox.start("sort");
    await sorting.write("b\na\n", { close: true });
    const output = await all(sorting.output());
    same([output.map((each) => each.stdout).join(""), output.at(-1)?.exitCode], ["a\nb\n", 0]);
    {
      await using sleeping = await sandbox.start("sleep 1000");
      same((await sleeping.wait({ timeoutMs: 0 })).running, true);
    }
    same(
      (await sandbox.processes()).map((each) => each.info.running),
      [false, false],
    );
  },

  async "searching and watching"(sandbox) {
    await using watch = await sandbox.files.watch({ pattern: "*.txt" });
    await sandbox.exec("seq 2500 >numbers.txt");
    for await (const { changes } of watch) {
      same(changes[0]?.path, "numbers.txt");
      await watch.close();
    }
    same((await all(sandbox.files.search("."))).length, 2500);
    same(await sandbox.files.edit("numbers.txt", "2500", "end"), 1);
    same(
      (await sandbox.files.glob("**/*.txt")).map((entry) => entry.path),
      ["numbers.txt"],
    );
  },

  async "handles close what they made"(sandbox, client) {
    const empty = await sandbox.snapshot();
    {
      await using attached = await client.attach(sandbox.id);
      await using session = await attached.session();
      await session.exec("name=kept");
      await session.exec("echo $name >file");
      await using fork = await sandbox.fork({ sandbox: sqldb() });
      same([fork.info.driver, await fork.files.read("file")], ["sqldb", "kept\n"]);
    }
    same(
      (await client.sandboxes()).map((each) => each.sandboxId),
      [sandbox.id],
    );
    same((await sandbox.diff()).patch.includes("+kept"), true);
    await sandbox.restore(empty);
    same(await sandbox.files.list(), []);
  },

  async runs(sandbox) {
    const types: string[] = [];
    const schema = { type: "object", required: ["sum"] };
    const result = await sandbox.run({
      agent: command(`echo '<answer>{"sum": 3}</answer>'`),
      prompt: "Put it in <answer>.",
      output: Output.object<{ sum: number }>({ tag: "answer", schema }),
      onEvent: (event) => types.push(event.type),
    });
    same([result.output.sum, result.completionSignal === undefined, types.at(-1)], [3, true, "run.ended"]);
    const failed = await fails(sandbox.run({ agent: command("exit 1"), prompt: "Go" }), errors.RunFailed);
    same([failed.kind, failed.run.status], ["agent_failed", "failed"]);
  },

  async "a signal or a failing callback cancels a run"(sandbox, client) {
    const stop = new AbortController();
    const endless = { agent: command("sleep 1000"), prompt: "Go" };
    const onEvent = () => stop.abort(new RangeError("enough"));
    await fails(sandbox.run({ ...endless, signal: stop.signal, onEvent }), RangeError);
    await fails(sandbox.run({ ...endless, onEvent: () => JSON.parse("") }), SyntaxError);
    const { runs } = await client.runList({ sandboxId: sandbox.id });
    same(
      runs.map((run) => run.status),
      ["cancelled", "cancelled"],
    );
  },
};

/** Returns the number of cases that passed, or throws for the first that does not. */
export async function checkAll(client: Client): Promise<number> {
  for (const [name, check] of Object.entries(cases)) {
    await using sandbox = await client.createSandbox();
    await check(sandbox, client).catch((error: Error) => {
      throw new Error(`${name}: ${error.stack}`, { cause: error });
    });
  }
  await client.close();
  await fails(client.serverInfo(), errors.ConnectionFailed, /closed/);
  return Object.keys(cases).length;
}
