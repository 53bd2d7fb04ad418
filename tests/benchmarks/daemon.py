"""What a snapshot costs, and how soon the command starts."""

import asyncio

from tests.daemons import Daemon

from .measure import held, medians, running


async def snapshots(daemon):
    async with daemon.connect() as client, await client.create_sandbox() as sandbox:
        await sandbox.exec(
            "for d in {1..100}; do mkdir $d; for f in {1..500}; do echo $f > $d/$f; done; done"
        )
        before = held(daemon.process.pid).memory
        snapshot, fork = await medians(sandbox.snapshot, sandbox.fork, rounds=200)
        grown = (held(daemon.process.pid).memory - before) / 402 / 1024
    print(f"50,000 files: snapshot {snapshot:.2f} ms, fork {fork:.2f} ms, {grown:.0f} KiB each")


async def start_up():
    daemon = Daemon()

    async def run(*arguments):
        assert daemon.cli(*arguments).returncode == 0

    try:
        helped, executed = await medians(lambda: run("--help"), lambda: run("exec", "true"), rounds=10)
    finally:
        daemon.remove()
    print(f"codework --help: {helped:.0f} ms; codework exec true with no daemon: {executed:.0f} ms")


if __name__ == "__main__":
    with running() as fresh:
        asyncio.run(snapshots(fresh))
    asyncio.run(start_up())
