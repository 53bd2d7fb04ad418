"""Whether this machine can make a jail, and if not, what would cure that. All of this blocks."""

from __future__ import annotations

import os
import platform
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from codework_protocol.errors import DriverUnavailable

from ..host_tools import what_the_host_lacks
from .view import system_view

ISOLATION = ("--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--chdir", "/")
AS_ROOT = (
    *("unshare", "--map-root-user", "--mount", "--"),
    *("sh", "-c", 'mount --no-mtab -o remount,bind,ro /dev && exec "$@"', "sh"),
)
"""Root owns the host's device files, so `chmod 600 /dev/null` in its jail would break the whole machine.

Bubblewrap cannot make them read-only and leave them usable, but it keeps what it finds.
"""
TRIAL_SECONDS = 20
SWITCHES = (
    (
        "kernel/apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor keeps user namespaces from it, as on Ubuntu 24.04. Install apparmor-profiles, and load the "
        "profile: `sudo apparmor_parser -r /usr/share/apparmor/extra-profiles/bwrap-userns-restrict`. Copy "
        "it to /etc/apparmor.d to keep it.",
    ),
    (
        "user/max_user_namespaces",
        "0",
        "User namespaces are switched off. Run `sudo sysctl user.max_user_namespaces=15000`.",
    ),
    (
        "kernel/unprivileged_userns_clone",
        "0",
        "User namespaces are for root alone. Run `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
)
"""A setting of the kernel, the value that is in the way, and the cure."""
CONFINED = (
    "The daemon may be confined itself. A container must allow user namespaces and a new /proc. A systemd "
    "unit must not restrict namespaces, mounts or /proc: use the user unit."
)


def find_bubblewrap() -> list[str]:
    """The program and the options that isolate, once they have been seen to work here."""
    if sys.platform != "linux":
        raise DriverUnavailable("The jail driver needs Linux or WSL 2. Use the docker or podman driver.")
    if (program := shutil.which("bwrap")) is None:
        raise DriverUnavailable("Install bubblewrap, as with `sudo apt install bubblewrap` or dnf or pacman.")
    if shutil.which("setsid") is None:
        raise DriverUnavailable("Install util-linux, for its setsid.")
    if reason := what_the_host_lacks():
        raise DriverUnavailable(reason)
    command = [*(() if os.geteuid() else AS_ROOT), os.path.abspath(program), *ISOLATION]
    try:
        # A setuid bubblewrap cannot forbid further namespaces, nor can one before 0.8.
        is_setuid = os.stat(program).st_mode & stat.S_ISUID
        if not is_setuid and "--disable-userns" in _run([program, "--help"]).stdout:
            command.append("--disable-userns")
        trial = _run([*command, *system_view(), "--", "/bin/sh", "-c", ":"])
    except (OSError, subprocess.TimeoutExpired) as error:
        raise DriverUnavailable(f"{program} does not run: {error}. Install bubblewrap again.") from None
    if trial.returncode:
        raise DriverUnavailable(f"Bubblewrap cannot make a jail ({trial.stderr.strip()}). {cure()}")
    return command


def cure(settings: Path = Path("/proc/sys")) -> str:
    if platform.release().endswith("-Microsoft"):
        return "This is WSL 1. Convert it with `wsl --set-version DISTRIBUTION 2`."
    for name, value, text in SWITCHES:
        if os.access(settings / name, os.R_OK) and (settings / name).read_text().strip() == value:
            return text
    return CONFINED


def can_limit_pids() -> bool:
    """From Linux 5.14 a user's limit on processes counts each user namespace apart. Root has none."""
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    return os.geteuid() != 0 and version >= (5, 14)


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, input="", capture_output=True, errors="replace", env={}, timeout=TRIAL_SECONDS
    )
