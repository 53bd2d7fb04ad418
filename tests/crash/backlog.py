"""A backlog whose daemon is killed again and again. It goes on by itself, so it has a trial of its own."""

import asyncio
import itertools
import random
from collections import Counter

from codework_client import command
from tests.agents.steps import committing
from tests.backlogs.tasks import branches, on_feedback, outcomes, start_backlog, task
from tests.rigs.repositories import git, make_repository

from .trial import PATIENCE_SECONDS, Report

STRATEGIES = ("merge", "squash", "rebase")
RESOLVE = r"""sed -i '/^[<=>]\{7\}/d' list; git add list; git commit -q --no-edit"""
RESOLVE += "; GIT_EDITOR=true git rebase --continue; true"
LONGEST_STEP_SECONDS = 0.6
"""A kill falls at most this long after a task has come to a new stage."""


def _tasks(number):
    """Each appends a line, so work that is done or merged twice shows, and parallel tasks conflict."""
    names = [f"{name}{number}" for name in ("one", "two", "fixed", "later")]

    def appending(name, first=":"):
        return on_feedback("onflict", RESOLVE, f"{first} && echo {name} >>list && git commit -qam {name}")

    broken = appending(names[2], committing("broken"))
    fixed = on_feedback("The check", "git rm -q broken; git commit -qm mend", broken)
    return [
        task(names[0], appending(names[0])),
        task(names[1], appending(names[1])),
        task(names[2], on_feedback("onflict", RESOLVE, fixed)),
        task(names[3], appending(names[3], f"grep {names[0]} list"), after=names[:1]),
    ]


async def run_backlog_trial(daemon, drivers, kills, seed, on_round=None):
    """Runs backlogs on each driver in turn, until the daemon has been killed that often."""
    repository = make_repository(daemon.folder / "backlogs", {"list": "", ".gitignore": "*.log\n"})
    report, chance = Report(), random.Random(seed)
    await asyncio.to_thread(daemon.start)
    async with daemon.connect(reconnect_seconds=PATIENCE_SECONDS) as client:
        hooks = {"sandbox": {"onSandboxReady": [{"command": "echo ready >set-up.log"}]}}
        for number, driver in enumerate(itertools.cycle(drivers)):
            backlog = await start_backlog(
                *(client, repository, *_tasks(number)),
                sandbox=client.create_params(driver, repository, hooks=hooks),
                review=command("true"),
                check="ls set-up.log && ! ls broken",
                strategy=STRATEGIES[number % len(STRATEGIES)],
                parallel=3,
            )
            while report.kills < kills and await _moves_on(backlog, chance.randint(1, 4)):
                report.landings.update(
                    f"task {each.stage}" for each in backlog.info.tasks if each.status == "running"
                )
                await asyncio.sleep(chance.uniform(0, LONGEST_STEP_SECONDS))
                daemon.kill()
                report.kills += 1
                await asyncio.to_thread(daemon.start)
                if on_round:
                    on_round(report)
            await _check(client, repository, await backlog.wait(), report)
            if report.kills >= kills or report.failures:
                break
    report.fail(*(line for line in daemon.log().splitlines() if "Traceback" in line))
    return report


async def _moves_on(backlog, changes):
    """Waits for that many changes of stage, so that it gets somewhere between kills. False at its end."""
    seen = None
    async for info in backlog.watch(20):
        stages = [(each.status, each.stage) for each in info.tasks]
        changes, seen = changes - (seen not in (None, stages)), stages
        if changes == 0:
            break
    return backlog.info.status == "running"


async def _check(client, repository, ended, report):
    lines = Counter((repository / "list").read_text().split())
    if set(outcomes(ended).values()) != {"merged"}:
        report.fail(f"not all were merged: {[(each.name, each.error) for each in ended.tasks]}")
    runs = (await client.run_list(limit=100_000)).runs
    for each in ended.tasks:
        begun = Counter(
            run.name for run in runs if run.labels["codework.task"] == each.name and run.iterations
        )
        counts = [
            lines[each.name],
            *(begun[f"{each.name} ({stage})"] for stage in ("implementing", "reviewing")),
        ]
        if counts != [1, 1, 1]:
            report.fail(f"{each.name} was merged, implemented and reviewed {counts} times")
        report.checked["tasks"] += 1
    left = [
        *(info.sandbox_id for info in await client.sandboxes()),
        *branches(repository),
        *git(repository, "status", "--porcelain").splitlines(),
        *repository.glob(".codework/worktrees/[!.]*"),
    ]
    report.fail(*(f"{each} was left by a backlog" for each in left))
