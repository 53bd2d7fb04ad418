"""LFS, submodules and kills of the daemon, with pods."""

from tests.crash.trial import run_trial
from tests.rigs.cluster import Namespace

from ..real.test_stores import check_lfs, check_submodule, git_lfs
from .conftest import Setup

__all__ = ["git_lfs"]


async def test_lfs(create, repository):
    await check_lfs(create, repository)


async def test_submodule(create, repository):
    await check_submodule(create, repository)


async def test_kills_at_random_moments_lose_and_leak_nothing(new_daemon, cluster, setup, tmp_path):
    """In a namespace of its own, where any pod that belongs to no sandbox has leaked."""
    pods = Setup(Namespace(cluster), setup.relay, tmp_path)
    report = await run_trial(new_daemon(env=pods.env), [], kills=4, seed=7, pods=pods)
    assert not report.failures, "\n".join(report.failures)
    assert report.idle_kills < report.kills, report.landings
