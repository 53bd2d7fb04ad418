"""Git in a task's sandbox, for what an agent leaves uncommitted or half done."""

from __future__ import annotations

import os
from collections.abc import Collection

from codework_protocol.files import path_from_wire, path_to_wire

from ..git.command import split_names
from ..merges.updates import EDITED, ask_git
from ..sandboxes.service.handle import SandboxHandle

_COMMIT = """export GIT_LITERAL_PATHSPECS=1; paths=$(mktemp); trap 'rm -f "$paths"' EXIT; cat >"$paths"
git update-index --add --remove -z --stdin <"$paths" &&
git commit -q -m "$SUBJECT" --pathspec-from-file="$paths" --pathspec-file-nul >&2"""


async def uncommitted(handle: SandboxHandle, spared: Collection[str] = ()) -> list[str]:
    """Paths as on the wire."""
    found = {path_to_wire(entry[3:]) for entry in split_names(await ask_git(handle, EDITED))}
    return sorted(found.difference(spared))


async def commit(handle: SandboxHandle, paths: list[str], subject: str) -> None:
    listed = os.fsencode("".join(f"{path_from_wire(path)}\0" for path in paths))
    await ask_git(handle, f"({_COMMIT})", stdin=listed, env={"SUBJECT": subject})


async def abandon_update(handle: SandboxHandle) -> None:
    """A worktree in the middle of one could not be used again. The run's patch has what the agent tried."""
    await ask_git(handle, "git rebase --abort || git merge --abort || true")
