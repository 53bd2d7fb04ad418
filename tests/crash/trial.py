"""One trial: the users work, and the daemon is killed and started again, round after round."""

import asyncio
import random
import traceback
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial

from tests.agents.model import ModelServer
from tests.rigs.repositories import git, make_repository

from .clock import Clock
from .steerer import Steerer
from .users import BASE, Developer, Dispatcher, Writer
from .world import World

PATIENCE_SECONDS = 240


@dataclass
class Report:
    kills: int = 0
    landings: Counter = field(default_factory=Counter)
    """How many kills met each operation. One kill meets several."""
    idle_kills: int = 0
    checked: Counter = field(default_factory=Counter)
    failures: dict = field(default_factory=dict)
    """Each with the number of the kill after which it was first seen."""

    def fail(self, *faults):
        for fault in faults:
            self.failures.setdefault(fault, self.kills)


def _make_repository(folder):
    """It has a submodule, and LFS tracks the files that agents write."""
    files = {"README.md": "hello\n", ".gitignore": "*.log\n", ".gitattributes": "*-[0-9]* filter=lfs -text\n"}
    repository, library = make_repository(folder / "repository", files), make_repository(folder / "library")
    git(repository, "lfs", "install", "--local", "--skip-repo")
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library))
    git(repository, "commit", "-qm", "Add a submodule")
    git(repository, "tag", BASE)
    return repository


async def run_trial(daemon, engines, kills, seed, on_round=None, pods=None):
    """`daemon` has the engines in its environment, and is not started yet. `pods` is a cluster's `Setup`."""
    repository = _make_repository(daemon.folder)
    await asyncio.to_thread(daemon.start)
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(daemon.connect(reconnect_seconds=PATIENCE_SECONDS))
        world = World(daemon, client, Clock(random.Random(seed)), engines, pods, repository)
        report = Report(checked=world.checked)
        kinds = {**dict.fromkeys(world.drivers, Developer), "one-shot": Dispatcher, "writer": Writer}
        kinds["steerer"] = partial(Steerer, model=stack.enter_context(ModelServer()))
        users = [kind(world, random.Random(f"{seed} {name}"), name) for name, kind in kinds.items()]
        try:
            # Once undisturbed, which tells the clock how long each step takes on this machine.
            await asyncio.gather(*(_work_once(user, report) for user in users))
            report.fail(*await world.faults())
            async with asyncio.TaskGroup() as tasks:
                for user in users:
                    tasks.create_task(_keep_working(user, report))
                while report.kills < kills:
                    await _kill_once(world, report)
                    if on_round:
                        on_round(report)
                world.clock.stop()
            report.fail(*await world.leftovers())
        finally:
            world.remove_containers()
    report.fail(*(line for line in daemon.log().splitlines() if "Traceback" in line))
    return report


async def _kill_once(world, report):
    await world.clock.until_the_kill()
    world.daemon.kill()
    places = world.landing()
    report.kills += 1
    report.landings.update(places)
    report.idle_kills += not places
    await asyncio.to_thread(world.daemon.start)
    report.fail(*await world.faults())
    await world.clock.back_up()


async def _work_once(user, report):
    try:
        with user.clock.busy():
            async with asyncio.timeout(10 * PATIENCE_SECONDS):
                await user.work()
    except Exception:
        report.fail(f"{user.name}: {traceback.format_exc()}")
        await asyncio.sleep(1)


async def _keep_working(user, report):
    while not user.clock.stopping:
        await _work_once(user, report)
