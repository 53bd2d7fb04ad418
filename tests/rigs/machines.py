"""Machines on a private cluster's network. Each has its own network namespace and its own `home`."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.daemons import CODEWORK

from .engines import PATH, wait_until


class Machine:
    def __init__(self, pid, home):
        self._pid = pid
        self.env = {"PATH": f"{Path(CODEWORK).parent}:{PATH}", "HOME": str(home), "TMPDIR": str(home)}
        self.files = Path(f"/proc/{pid}/root{home}")
        """Its `home`, as the test can reach it."""

    def command(self, script):
        enter = ["nsenter", "--net", "--mount", "--target", str(self._pid)]
        return [*enter, "bash", "-ec", f"cd; {script}"]

    def attempt(self, script):
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 240}
        return subprocess.run(self.command(script), env=self.env, **options)

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()


@contextmanager
def machine(cluster, address, home):
    """`home` is the same path on all of them, so that a path which crosses the wire finds the wrong files."""
    script = 'mount -t tmpfs -o size=128m tmpfs "$0"; touch "$0/up"; exec cat'
    command = ["unshare", "--net", "--mount", "sh", "-ec", script, home]
    with subprocess.Popen(command, env={"PATH": PATH}, stdin=subprocess.PIPE) as holder:
        made = Machine(holder.pid, home)
        wait_until(lambda: os.path.exists(made.files / "up"), "the machine")
        wire = f"link add m{holder.pid} up master lan type veth peer name eth0 netns {holder.pid}"
        enter = ["nsenter", "--net", "--target", str(cluster.pid)]
        subprocess.run([*enter, "ip", *wire.split()], env={"PATH": PATH}, check=True)
        made.run(f"ip link set lo up; ip link set eth0 up; ip address add {address}/24 dev eth0")
        yield made
