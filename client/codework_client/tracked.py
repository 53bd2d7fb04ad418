"""What git says of a folder that is copied. It knows what is tracked, and the user's own ignore file."""

from __future__ import annotations

import os
from pathlib import Path

from codework_protocol.archives import parents

from .checkout import run_git

TRACKED_THOUGH_IGNORED = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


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
    succeeded, text = run_git(folder, *arguments)
    return text.split("\0")[:-1] if succeeded else None
