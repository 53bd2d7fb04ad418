"""Fills a new worktree's submodules from the host checkout's, with no network.

Each becomes a whole repository in place, so it works the same on the host and in a container. Its objects
are copied: through a hard link, a container could change the host's.
"""

from __future__ import annotations

import asyncio
import os
import re
import shutil
from pathlib import Path

from .carried import without_credentials
from .command import Git
from .disk import is_plainly_below
from .lfs import Store
from .repository import HostRepository, safe_name
from .worktrees import ANCHOR

ON_HOST = "refs/remotes/host"
"""Marks what the host has, so that closing can tell it from commits that exist only in the worktree."""
RECORDED = f"{ON_HOST}/recorded"
COLLECTED = "submodule"
"""Stands for the branch in the kept refs of the commits that sandboxes made in a submodule."""


async def populate(source: Path, checkout: Git) -> list[str]:
    """Returns the submodules that were filled. One that the host lacks stays empty, as git leaves it."""
    filled, wanted = [], await listed(checkout)
    # The branch could name any folder, such as a repository that a sandbox has planted in its worktree.
    own = {path for path, _ in await listed(Git(source)) if ANCHOR not in Path(path).parts} if wanted else ()
    for path, commit in wanted:
        if path in own and await _has(source / path, commit):
            nested = await _clone(source / path, commit, checkout, path)
            filled += [path, *(f"{path}/{each}" for each in await populate(source / path, nested))]
    return filled


async def embed(checkout: Git, admin: Path) -> None:
    """Moves into place the repositories of submodules that a hook made, which git puts below `admin`."""
    for path, _ in await listed(checkout):
        nested, pointer = Git(checkout.folder / path), checkout.folder / path / ".git"
        if pointer.exists():
            await embed(nested, admin)
        if pointer.is_file():
            folder = Path(await nested.run("rev-parse", "--absolute-git-dir"))
            if folder.is_relative_to(admin):
                await nested.attempt("config", "--unset", "core.worktree")
                await nested.run("update-ref", RECORDED, "HEAD")
                pointer.unlink()
                await asyncio.to_thread(shutil.move, folder, pointer)


async def repository_at(parent: HostRepository, path: str) -> HostRepository | None:
    """The host's own repository of a submodule. A sandbox names the path, so the host must track it."""
    folder = parent.root / path
    if (
        ANCHOR in Path(path).parts
        or not (folder / ".git").exists()
        or os.path.realpath(folder) != str(folder)
    ):
        return None
    return await HostRepository.find(folder) if path in dict(await listed(parent.git)) else None


async def holds(repository: HostRepository, commit: str) -> bool:
    """Whether a submodule has the commit for good."""
    kept = f"--glob=refs/codework/kept/{safe_name(COLLECTED)}"
    return (
        await repository.git.ask(
            "rev-list", "-1", commit, "--not", "HEAD", "--branches", "--tags", "--remotes", kept
        )
        == ""
    )


async def listed(checkout: Git) -> list[tuple[str, str]]:
    """The path and the commit of each submodule."""
    if not (checkout.folder / ".gitmodules").exists():
        return []
    entries = await checkout.run("ls-files", "-z", "--stage")
    found = re.findall(r"(?:^|\0)160000 (\w+) 0\t([^\0]*)", entries)
    return [(path, commit) for commit, path in found if is_plainly_below(checkout.folder, path)]


async def _has(repository: Path, commit: str) -> bool:
    if not (repository / ".git").exists() or os.path.realpath(repository) != str(repository):
        return False
    return await Git(repository).ask("cat-file", "-e", f"{commit}^{{commit}}") is not None


async def _clone(source: Path, commit: str, parent: Git, path: str) -> Git:
    target = parent.folder / path
    copying = ("--no-checkout", "--no-hardlinks", "--dissociate", "--template=", "--origin=origin")
    await Git(parent.folder).run("clone", "-q", *copying, "--", source, target)
    if (content := (await Store.of(await HostRepository.find(source))).objects).is_dir():
        await asyncio.to_thread(shutil.copytree, content, target / ".git/lfs/objects")
    clone = Git(target, settings=parent.settings)
    await clone.run("checkout", "-q", "--detach", commit)
    await clone.run("update-ref", RECORDED, commit)
    if url := await Git(source).ask("config", "remote.origin.url"):
        await clone.run("config", "--", "remote.origin.url", without_credentials(url))
    return clone
