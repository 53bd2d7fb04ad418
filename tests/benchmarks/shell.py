"""The virtual shell, through the daemon, beside real bash, bashkit and just-bash.

Real bash gives the right answer, and an engine that gives another has no time. bashkit runs in this
process, so unlike the others it pays for no round trip. Arguments choose among the sets of scripts (unseen,
tuned, earlier) and among the other engines; without any, all are run.
"""

import asyncio
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from tests.rigs import node

from . import everyday, workloads
from .measure import running

PEERS = ["sqldb", "bash", "bashkit", "just-bash"]
JUST_BASH = """
const { Bash } = await import("just-bash");
const lines = (await import("node:readline")).createInterface({ input: process.stdin });
const limits = ["CommandCount", "LoopIterations", "AwkIterations", "SedIterations", "JqIterations"];
let shell;
for await (const line of lines) {
  const given = JSON.parse(line);
  const executionLimits = Object.fromEntries(limits.map((name) => [`max${name}`, 1e6]));
  shell ??= new Bash({ files: given, cwd: "/w", executionLimits });
  const output = typeof given === "string" ? (await shell.exec(given).catch(() => ({}))).stdout : "";
  console.log(JSON.stringify(output ?? null));
}
"""


async def codework(stack, daemon, driver, files):
    client = await stack.enter_async_context(daemon.connect())
    sandbox = await client.create_sandbox(sandbox=driver)
    for path, content in files.items():
        await sandbox.write(path, content)

    async def run(script):
        return (await sandbox.exec(script)).stdout

    return run


def real_bash(stack, files):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    env = {
        "PATH": f"{os.environ.get('ORACLE_PREFIX', '/opt/codework-oracle')}/bin:/usr/bin:/bin",
        "LC_ALL": "C.UTF-8",
    }

    async def run(script):
        return subprocess.run(
            ["bash", "-c", script], cwd=folder, env=env, capture_output=True, text=True
        ).stdout

    return run


def bashkit(files):
    import bashkit

    shell = bashkit.Bash(
        cwd="/w",
        max_commands=10**9,
        max_loop_iterations=10**7,
        max_memory=2**30,
        profile=bashkit.ExecutionProfile.Interactive,
    )
    for path, content in files.items():
        shell.mkdir(os.path.dirname(f"/w/{path}"), recursive=True)
        shell.write_file(f"/w/{path}", content)

    async def run(script):
        return shell.execute_sync(script).stdout

    return run


async def just_bash(stack, files):
    program, env = node.node_modules("just-bash@3")
    command, pipe = [program, "--input-type=module", "-e", JUST_BASH], subprocess.PIPE
    child = stack.enter_context(
        subprocess.Popen(command, cwd=env["HOME"], env=env, stdin=pipe, stdout=pipe, text=True)
    )

    async def run(script):
        print(json.dumps(script), file=child.stdin, flush=True)
        return json.loads(child.stdout.readline())

    await run({f"/w/{path}": content for path, content in files.items()})
    return run


async def median_times(engines, script, answer):
    """The engines take turns, so that a busy moment of the machine falls on all alike."""
    times = {name: [] for name, run in engines.items() if await run(script) == answer}
    for _ in range(15):
        for name, taken in times.items():
            if sum(taken) < 500:
                start = time.perf_counter()
                right = await engines[name](script) == answer
                # bashkit has limits for a whole session, after which it gives up at once.
                if right or name != "bashkit":
                    taken.append((time.perf_counter() - start) * 1000 if right else math.nan)
    return {name: statistics.median(taken) for name, taken in times.items() if sum(taken) > 0}


async def compare(daemon, scripts, files, peers):
    async with AsyncExitStack() as stack:
        bash = real_bash(stack, files)
        engines = {"memory": await codework(stack, daemon, "memory", files)}
        if "sqldb" in peers:
            engines["sqldb"] = await codework(stack, daemon, "sqldb", files)
        if "bash" in peers:
            engines["bash"] = bash
        if "just-bash" in peers:
            engines["just-bash"] = await just_bash(stack, files)
        print(f"{'ms':20}" + "".join(f"{name:>11}" for name in ["memory", *peers]))
        table = {}
        for name, script in scripts.items():
            if "bashkit" in peers:
                engines["bashkit"] = bashkit(files)
            row = table[name] = await median_times(engines, script, await bash(script))
            cells = (f"{row[peer]:11.2f}" if peer in row else f"{'wrong':>11}" for peer in ["memory", *peers])
            print(f"{name:20}" + "".join(cells), flush=True)
    if any(({"memory", "sqldb"} & engines.keys()) - row.keys() for row in table.values()):
        sys.exit("codework gave a wrong answer")
    for peer in peers:
        ratios = {name: row[peer] / row["memory"] for name, row in table.items() if peer in row}
        worst = min(ratios, key=ratios.get)
        print(
            f"memory is {statistics.geometric_mean(ratios.values()):.2f} times as fast as {peer} "
            f"(geometric mean of {len(ratios)}); at worst {ratios[worst]:.2f} times, in {worst}"
        )


async def main(daemon, chosen):
    sets = {
        "unseen": (everyday.scripts("unseen.txt"), everyday),
        "tuned": (everyday.scripts("everyday.txt"), everyday),
        "earlier": (workloads.SCRIPTS, workloads),
    }
    if unknown := set(chosen) - {*sets, *PEERS}:
        sys.exit(f"{unknown.pop()}: choose from {', '.join([*sets, *PEERS])}.")
    for name in [name for name in sets if name in chosen] or sets:
        print(f"\n{name}")
        scripts, source = sets[name]
        await compare(daemon, scripts, source.files(), [peer for peer in PEERS if peer in chosen] or PEERS)


if __name__ == "__main__":
    with running() as fresh:
        asyncio.run(main(fresh, sys.argv[1:]))
