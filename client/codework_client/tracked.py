"""What git says of a folder that is copied. It knows what is tracked, and the user's own ignore file."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from codework_protocol.archives import parents

TRACKED_THOUGH_IGNORED = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def ignored_in(folder: Path) -> set[str] | None:
    """Without what is in an ignored folder. None if git cannot tell, or ignores the whole folder."""
    is_top = os.path.lexists(folder / ".git")
    if not is_top and _ask(folder.parent, "check-ignore", "-q", "--no-index", f"./{folder.name}") is not None:
        return None
    if (listed := _ask(folder, *_IGNORED)) is None:
        return None
    paths = {path.rstrip("/") for path in listed}
    # Git also lists a folder that only happens to have nothing else in it.
    return paths - {parent for path in paths for parent in parents(path)}


def tracked_though_ignored(folder: Path) -> list[str]:
    return _ask(folder, *TRACKED_THOUGH_IGNORED) or []


def _ask(folder: Path, *arguments: str) -> list[str] | None:
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", *arguments],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTING},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    except OSError:  # There is no git, or no such folder.
        return None
    return None if done.returncode else os.fsdecode(done.stdout).split("\0")[:-1]
