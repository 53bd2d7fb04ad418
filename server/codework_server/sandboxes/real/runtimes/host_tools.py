"""What a runtime needs of the host if it runs the host's own programs."""

from __future__ import annotations

import re
import shutil
import subprocess

OLDEST_BASH = (4, 4)


def what_the_host_lacks() -> str | None:
    """For held shells to run on it, with the cure. This blocks."""
    if missing := [program for program in ("bash", "git", "tar") if shutil.which(program) is None]:
        return f"Install {' and '.join(missing)} on the host."
    cure = "ahead of it on the daemon's PATH, or use the docker or podman driver."
    version = re.search(r"(\d+)\.(\d+)", _version_text("bash"))
    if version is None or (int(version[1]), int(version[2])) < OLDEST_BASH:
        return (
            f"{shutil.which('bash')} is version {version[0] if version else 'unknown'}, and this driver "
            f"needs bash 4.4 or later. Put a newer one (on macOS, `brew install bash`) {cure}"
        )
    for program, package in (("stat", "coreutils"), ("tar", "gnu-tar")):
        if not re.search("GNU|coreutils", _version_text(program)):
            return f"The host's {program} is not GNU's. Put that (on macOS, `brew install {package}`) {cure}"
    return None


def _version_text(program: str) -> str:
    try:
        done = subprocess.run([program, "--version"], input=b"", capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
