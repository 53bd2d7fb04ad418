// One agent implements, the tests run, and a second agent reviews, all in one warm container.
//
// Run it in a repository that has had `codework init` and `codework image build`, with the keys of Claude
// Code and Codex in .codework/.env:
//
//     npx tsx implement-then-review.ts 42

import { claudeCode, codex, createSandbox, docker } from "codework-client";

export async function main(issue: string, where = docker()) {
  await using sandbox = await createSandbox({
    branch: `agent/fix-${issue}`,
    sandbox: where,
    hooks: { sandbox: { onSandboxReady: [{ command: "npm install", timeoutMs: 600_000 }] } },
  });

  const work = await sandbox.run({
    agent: claudeCode("claude-opus-5-5"),
    promptFile: `${import.meta.dirname}/implement.md`,
    promptArgs: { ISSUE: issue },
    maxIterations: 5,
  });
  console.log(
    "implemented:",
    work.commits.map((commit) => commit.subject),
  );

  const tests = await sandbox.exec("npm test 2>&1", { timeoutMs: 600_000 });
  console.log("tests:", tests.exitCode === 0 ? "passed" : "failed");

  const review = await sandbox.run({
    agent: codex("gpt-6.2-sol"),
    prompt:
      `Review the last ${work.commits.length} commits. Fix and commit what is wrong. ` +
      `The tests said:\n${tests.stdout}`,
  });
  console.log(
    "reviewed:",
    review.commits.map((commit) => commit.subject),
  );
}

if (process.argv[1] === import.meta.filename) await main(process.argv[2] ?? "");
