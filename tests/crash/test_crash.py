"""The short form. `python -m tests.crash 200` is the long one."""

from codework_client import DriverChoice

from .backlog import run_backlog_trial
from .trial import run_trial


async def test_kills_at_random_moments_lose_and_leak_nothing(new_daemon, docker_engine, podman_engine):
    daemon = new_daemon(env=docker_engine.env | podman_engine.env)
    report = await run_trial(daemon, [docker_engine, podman_engine], kills=8, seed=7)
    assert not report.failures, "\n".join(report.failures)
    assert report.idle_kills < report.kills / 2, report.landings


async def test_a_backlog_goes_on_and_does_nothing_twice(new_daemon, docker_engine):
    drivers = [DriverChoice("docker", docker_engine.options())]
    report = await run_backlog_trial(new_daemon(env=docker_engine.env), drivers, kills=4, seed=7)
    assert not report.failures, "\n".join(report.failures)
