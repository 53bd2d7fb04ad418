"""How time and memory grow with the input: each workload at ten times the size, and 200 MB streams."""

import asyncio
import re
from contextlib import AsyncExitStack
from pathlib import Path

from . import workloads
from .measure import held, medians, milliseconds, running, with_workers
from .shell import codework

STREAMS = ["grep -c paid", "sed s/paid/done/", "awk -F, '{ t += $4 } END { print t }'", "cut -d, -f2", "wc"]


async def growth(daemon, step):
    """The step's time, and by how many MiB the daemon's memory peaked above where it began."""
    for pid in with_workers(daemon.process.pid):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
    before = held(daemon.process.pid).memory
    time = await milliseconds(step)
    return time, max(0, held(daemon.process.pid).peak - before) >> 20


async def main(daemon):
    async with AsyncExitStack() as stack:
        small, large = [await codework(stack, daemon, "memory", workloads.files(scale)) for scale in (1, 10)]
        print(f"{'':14}{'ms':>9}{'ms at 10x':>11}{'ratio':>7}{'MiB at 10x':>12}")
        for name, script in workloads.SCRIPTS.items():
            longer = re.sub(r"\b(30000|8000|400|300)\b", r"\g<1>0", script)
            _, memory = await growth(daemon, lambda longer=longer: large(longer))
            one, ten = await medians(
                lambda script=script: small(script), lambda longer=longer: large(longer), rounds=3
            )
            print(f"{name:14}{one:9.1f}{ten:11.1f}{ten / one:7.1f}{memory:12}", flush=True)
        await small("while cat orders.csv; do :; done | head -c 200000000 > big")
        for command in STREAMS:
            time, memory = await growth(daemon, lambda command=command: small(f"{command} big > /dev/null"))
            print(f"{command.split()[0]} on 200 MB: {time / 1000:.1f} s, {memory} MiB more")


if __name__ == "__main__":
    with running() as fresh:
        asyncio.run(main(fresh))
