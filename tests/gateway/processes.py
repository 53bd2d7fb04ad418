"""Finds the processes of one home's gateway."""

import os


def gateway_pids(home):
    """The keeper of this home's gateway, and then its child."""
    wanted = f"codework_server.daemon.gateway\0{home}\0".encode()
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/cmdline", "rb") as command, open(f"/proc/{pid}/stat") as stat:
                if command.read().endswith(wanted):
                    found[int(pid)] = int(stat.read().rpartition(")")[2].split()[1])
        except OSError:
            continue
    return sorted(found, key=lambda pid: found[pid] in found)
