"""Searching, watching and moving files in a Docker sandbox. As root, since it starts a private engine.

python -m tests.benchmarks.files
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path

import aiohttp

from codework_client import DriverChoice
from tests.rigs.engines import shared_engine
from tests.rigs.repositories import make_repository

from .measure import held, milliseconds, running

FOLDERS, FILES = 500, 40
MIB = 1024 * 1024
IDLE_SECONDS = 5


def plant(root):
    for folder in range(FOLDERS):
        (place := Path(root, "tree", f"{folder % 20}/{folder}")).mkdir(parents=True)
        for file in range(FILES):
            (place / f"{file}.py").write_text(f"value_{folder}_{file} = 1\n" * 200)


def processor_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def idle_share(pid):
    await asyncio.sleep(IDLE_SECONDS)  # For the collection of what came before.
    before = processor_seconds(pid)
    await asyncio.sleep(IDLE_SECONDS)
    return (processor_seconds(pid) - before) / IDLE_SECONDS


async def finding(sandbox, pid):
    async def search():
        assert len([each async for each in sandbox.search("value_77_7 ", files_only=True)]) == 1

    print(f"{FOLDERS * FILES} files")
    for name, step in [
        ("fs.glob", lambda: sandbox.glob("**/7.py")),
        ("find inside", lambda: sandbox.exec("find . -name 7.py")),
        ("fs.search", search),
        ("grep inside", lambda: sandbox.exec("grep -rl 'value_77_7 ' .")),
    ]:
        print(f"  {name}: {await milliseconds(step):.0f} ms")
    without = await idle_share(pid)
    async with await sandbox.watch() as watch:
        print(f"  the idle daemon: {without:.1%} of a core, and with a watch {await idle_share(pid):.1%}")
        Path(sandbox.worktree_path, "tree/7/7/7.py").write_text("")
        print(f"  from a change to its report: {await milliseconds(watch.next):.0f} ms")


async def moving(sandbox, daemon):
    async def gibibyte():
        for _ in range(1024):
            yield bytes(MIB)

    url, pid = f"{daemon.url}/sandboxes/{sandbox.id}/files?path=large", daemon.process.pid
    before, began = held(pid).peak, time.perf_counter()
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {daemon.token}"}) as session:
        await session.put(url, data=gibibyte(), raise_for_status=True)
        print(f"PUT of 1 GiB: {time.perf_counter() - began:.1f} s")
        began = time.perf_counter()
        async with session.get(url) as answer:
            assert sum([len(piece) async for piece in answer.content.iter_any()]) == 1024 * MIB
    print(f"GET of 1 GiB: {time.perf_counter() - began:.1f} s")
    print(f"the daemon's peak memory grew by {(held(pid).peak - before) / MIB:.0f} MiB")


async def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        shared_engine("docker") as engine,
        running(env=engine.env) as daemon,
    ):
        where = {"cwd": make_repository(Path(folder, "repository")), "branch": "work"}
        choice = DriverChoice("docker", engine.options())
        async with (
            daemon.connect() as client,
            await client.create_sandbox(sandbox=choice, **where) as sandbox,
        ):
            await moving(sandbox, daemon)
            await sandbox.exec("rm large")
            plant(sandbox.worktree_path)
            await finding(sandbox, daemon.process.pid)


if __name__ == "__main__":
    asyncio.run(main())
