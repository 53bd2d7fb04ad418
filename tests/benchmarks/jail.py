"""Create and first exec in a jail against a container, in the same run and turn about.

    python -m tests.benchmarks.jail

As root, since it starts a private engine. Times are medians, through the client and a real daemon.
"""

import asyncio
import tempfile
from pathlib import Path

from codework_client import docker, jail
from tests.daemons import Daemon
from tests.rigs.engines import shared_engine
from tests.rigs.repositories import make_repository

from .containers import ROUNDS, Stopwatch

GOAL = 1 / 3


async def measure(client, engine, repository, kind):
    watch, scratch = Stopwatch(), kind == "scratch"
    choices = {"jail": jail(scratch=scratch), "docker": docker(**engine.options(scratch=scratch))}
    for number in range(ROUNDS):
        for name, choice in choices.items():
            where = {} if scratch else {"cwd": repository, "branch": f"{name}-{number}"}
            with watch.timing(name):
                sandbox = await client.create_sandbox(sandbox=choice, **where)
                await sandbox.exec("true")
            await sandbox.close()
    ours, theirs = watch.median_ms("jail"), watch.median_ms("docker")
    verdict = "met" if ours / theirs <= GOAL else "MISSED"
    print(f"{kind:9} jail {ours:6.1f} ms  docker {theirs:6.1f} ms  {ours / theirs:.2f} as long  {verdict}")


async def main():
    with shared_engine("docker") as engine, tempfile.TemporaryDirectory() as folder:
        repository, daemon = make_repository(Path(folder, "repository")), Daemon(env=engine.env).start()
        try:
            async with daemon.connect() as client:
                for kind in ("worktree", "scratch"):
                    await measure(client, engine, repository, kind)
        finally:
            daemon.remove()


if __name__ == "__main__":
    asyncio.run(main())
