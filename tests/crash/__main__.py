"""`python -m tests.crash KILLS [SEED] [--pods] [--backlogs]`, as root, which the private engines need."""

import argparse
import asyncio
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from codework_client import DriverChoice, local
from tests.daemons import Daemon
from tests.rigs.cluster import Namespace, shared_cluster
from tests.rigs.engines import shared_engine
from tests.sandboxes.kubernetes.conftest import Setup

from .backlog import run_backlog_trial
from .trial import run_trial


@contextmanager
def _pods():
    with (
        shared_cluster() as cluster,
        tempfile.TemporaryDirectory() as folder,
        closing(cluster.relay()) as relay,
    ):
        yield Setup(Namespace(cluster), relay, Path(folder))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.crash")
    parser.add_argument("kills", type=int)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--pods", action="store_true", help="start a cluster, and use pods too")
    parser.add_argument("--backlogs", action="store_true", help="run backlogs, in place of the users")
    arguments, began, shown = parser.parse_args(), time.monotonic(), set()

    def show(report):
        for fault, kill in report.failures.items():
            if fault not in shown:
                shown.add(fault)
                print(f"after kill {kill}: {fault}")
        seconds = time.monotonic() - began
        print(f"{report.kills} kills, {len(report.failures)} failures, {seconds:.0f} s", flush=True)

    with shared_engine("docker") as docker, shared_engine("podman") as podman, ExitStack() as stack:
        pods = stack.enter_context(_pods()) if arguments.pods else None
        daemon = Daemon(env=(pods.env if pods else {}) | docker.env | podman.env)
        if arguments.backlogs:
            drivers = [local(), *(DriverChoice(each.name, each.options()) for each in (docker, podman))]
            drivers += [pods.choice()] if pods else []
            trial = run_backlog_trial(daemon, drivers, arguments.kills, arguments.seed, show)
        else:
            trial = run_trial(daemon, [docker, podman], arguments.kills, arguments.seed, show, pods)
        try:
            report = asyncio.run(trial)
        finally:
            if daemon.process:
                daemon.stop()
    show(report)
    for title, counts in (("Kills that met", report.landings), ("Checked", report.checked)):
        print(f"{title}:", *(f"{count:6}  {name}" for name, count in sorted(counts.items())), sep="\n")
    print(f"Kills that met nothing: {report.idle_kills}")
    if report.failures:
        sys.exit(f"The daemon's home, its log and the repository are kept in {daemon.folder}.")
    daemon.remove()


main()
