"""A plugin package whose commands misbehave, and ways to watch and to end workers."""

import asyncio
import os
import signal
import time
from pathlib import Path

PLUGIN = """
import os, re
from greenlet import getcurrent
from codework_server.sandboxes.drivers.memory import MemoryDriver
from codework_shell.commands.declare import command

@command("stick", "Stay in one native call.")
def stick(context, arguments):
    open(os.path.dirname(__file__) + "/stuck", "w").close()
    re.match("(a+)+$", "a" * 60 + "b")

@command("crash", "End the process.")
def crash(context, arguments):
    os._exit(3)

@command("linger", "Never end, though the worker goes on.")
def linger(context, arguments):
    while True:
        getcurrent().parent.switch()

@command("worker", "Print the process's id.")
def worker(context, arguments):
    context.write(b"%d" % os.getpid())

class Furnished(MemoryDriver):
    async def create(self, spec):
        sandbox = await super().create(spec)
        await sandbox.files.write("AGENTS.md", b"furnished")
        return sandbox

class Reaching(MemoryDriver):
    in_workers = False

    async def create(self, spec):
        sandbox = await super().create(spec)
        sandbox.tree.mkdir("/reached", 0o755)
        return sandbox
"""
ENTRY_POINTS = """
[codework.commands]
stick = trouble:stick
crash = trouble:crash
linger = trouble:linger
worker = trouble:worker
[codework.drivers]
furnished = trouble:Furnished
reaching = trouble:Reaching
"""


def install(site):
    """Returns the variables that make a daemon find it."""
    (site / "trouble.py").write_text(PLUGIN)
    (info := site / "trouble-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: trouble\nVersion: 1\n")
    (info / "entry_points.txt").write_text(ENTRY_POINTS)
    return {"PYTHONPATH": str(site)}


async def workers(client):
    return (await client.server_info(drivers=False)).workers


async def until(condition):
    deadline = time.monotonic() + 60
    while not await condition():
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.02)


async def replace_workers(client, how=signal.SIGKILL):
    pids = {each.pid for each in await workers(client)}
    for pid in pids:
        os.kill(pid, how)

    async def replaced():
        now = {each.pid for each in await workers(client)}
        return len(now) == len(pids) and not now & pids

    await until(replaced)


async def stop(pid):
    """The signal goes to one thread, and the others work on until that one has had its turn."""
    os.kill(pid, signal.SIGSTOP)

    async def stopped():
        return all(_state(thread) == "T" for thread in Path(f"/proc/{pid}/task").iterdir())

    await until(stopped)


def _state(folder):
    return (folder / "stat").read_text().rpartition(")")[2].split()[0]


def is_alive(pid):
    try:
        return _state(Path(f"/proc/{pid}")) != "Z"
    except OSError:
        return False
