"""How a fork gets its source's files."""

from __future__ import annotations

import asyncio
import re
import shlex
import tarfile
from collections.abc import Callable
from typing import IO

from codework_protocol.archives import parents, safe_members
from codework_protocol.errors import InvalidParams

from ...git.command import join_names, name_some, split_names
from ...git.worktrees import Worktree
from ..archives import spool
from ..driver import Origin
from ..service.files import explained
from .planning import source_repository
from .records import HostSide
from .sandbox import RealSandbox
from .shell.scripts import decode

_IGNORED = "git ls-files -z --others --ignored --exclude-standard --directory"
_RELOCATE = f"""export LC_ALL=C
each() {{ {_IGNORED} | while IFS= read -rd '' path; do find "./$path" "$@" -print0; done; }}
each -type f | {{ xargs -0r grep -IlZF -e "$old" || true; }} | xargs -0r sed -i -e "$edit" || exit
each -type l -lname '/*' | while IFS= read -rd '' link; do
    to=$(readlink "$link")
    [[ $to/ != "$old"/* ]] || ln -sfn "$new${{to#"$old"}}" "$link" || exit
done"""


async def fork_point(host: HostSide, worktree: Worktree) -> str | None:
    """The commit of the snapshot that a fork starts from, if this repository has it."""
    origin, source = host.spec.origin, source_repository(host.spec)
    if origin and source and source.common == worktree.repository.common:
        assert isinstance(origin.sandbox, RealSandbox)
        return await origin.sandbox.snapshots.find(origin.snapshot_key)
    return None


async def carry_files(origin: Origin, target: RealSandbox, tell: Callable[[str], None]) -> None:
    """From a source that shares no history with the target. On a branch they are uncommitted changes."""
    snapshots = origin.sandbox.snapshots
    assert snapshots is not None
    with spool() as archive, explained("the fork"):
        await snapshots.pack(origin.snapshot_key, archive)
        if target.branch is not None:
            is_folder = await asyncio.to_thread(_kinds, archive)
            if strangers := await _clear_branch(target, is_folder, await snapshots.known_paths()):
                tell(
                    "The source is not known to have had these files of the branch, so they stay: "
                    f"{name_some(strangers)}."
                )
        archive.seek(0)
        await target.files.unpack(".", archive)


async def _clear_branch(target: RealSandbox, is_folder: dict[str, bool], known: set[str]) -> list[str]:
    """Removes what the source has deleted, or has in another kind. Returns the other files that it lacks."""
    if ".git" in is_folder:
        raise InvalidParams(
            "The source has a `.git`, which would replace the branch's own. Remove it, or give no `branch`."
        )
    entries = await target.files.entries(".", True)
    kinds = {entry.path: entry.type == "directory" for entry in entries}
    gone = {path for path, kind in kinds.items() if is_folder.get(path, kind) != kind}
    tracked = split_names(decode(await target.checkout.run("git ls-files -z --recurse-submodules")))
    files = (path for path in tracked if kinds.get(path) is False and gone.isdisjoint(parents(path)))
    lacking = [path for path in files if path not in is_folder]
    gone |= known.intersection(lacking)
    emptied = {folder for path in gone for folder in parents(path)} - is_folder.keys()
    await _each(target, "rm -rf", sorted(gone))
    await _each(target, "rmdir --ignore-fail-on-non-empty", sorted(emptied, reverse=True))
    return [path for path in lacking if path not in gone]


async def _each(target: RealSandbox, command: str, paths: list[str]) -> None:
    script = f"""mapfile -d '' names
        for ((at = 0; at < ${{#names[@]}}; at += 200)); do
            {command} -- "${{names[@]:at:200}}" || exit
        done"""
    await target.checkout.run(script, join_names(paths))


def _kinds(archive: IO[bytes]) -> dict[str, bool]:
    """Whether each path in it is a folder."""
    archive.seek(0)
    with tarfile.open(fileobj=archive, mode="r:") as members:
        return {name: member.isdir() for name, member in safe_members(members)}


async def carry_ignored(source: RealSandbox, target: RealSandbox, spare_tracked: bool) -> None:
    """The files that no snapshot holds, such as installed dependencies. Another base may track some."""
    script = f"""{_IGNORED} |
        tar -cf - --exclude=.codework/worktrees --exclude=.codework/state --null -T -; (($? < 2))"""
    with spool() as archive:
        await source.checkout.run(script, sink=archive)
        await target.checkout.run(
            f"tar -xf - --preserve-permissions --no-same-owner{' --skip-old-files' * spare_tracked}", archive
        )
    if source.workdir != target.workdir:
        await _relocate(target, source.workdir)


async def _relocate(target: RealSandbox, old: str) -> None:
    """Else a virtual environment, for one, would go on importing the source's code, and test that."""
    pattern, text = re.sub(r"[][\\.*^$|]", r"\\\g<0>", old), re.sub(r"[\\&|]", r"\\\g<0>", target.workdir)
    values = {"old": old, "new": target.workdir, "edit": f"s|{pattern}|{text}|g".replace("\n", r"\n")}
    given = " ".join(f"{name}={shlex.quote(value)}" for name, value in values.items())
    await target.checkout.run(f"({given}; {_RELOCATE})")
