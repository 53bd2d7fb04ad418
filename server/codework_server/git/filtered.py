"""Checks out a worktree for a container, which has none of the host's filters.

LFS files get their content, since the sandbox has a filter for those. Any other filter stays off: its command
may be a script in the branch, which an earlier sandbox could have written.
"""

from __future__ import annotations

import asyncio
import re
import shutil
from collections import defaultdict
from dataclasses import replace

from codework_protocol.errors import GitFailed, TimedOut

from . import lfs
from .carried import personal_file, text_of
from .changes import Change
from .command import Git, join_names, name_some, split_names, time_limit
from .worktrees import Worktree

ENTRY = re.compile(r"H (100\d+) (\w+) 0\t(.*)", re.DOTALL)
"""In `git ls-files -t --stage`, a file that a sparse checkout does not leave out."""


async def may_have_any(worktree: Worktree) -> bool:
    """Whether any attribute names a filter. Most repositories have none, and need no look at each file."""
    repository, settings = worktree.repository, await worktree.settings()
    own = personal_file(repository, settings, "core.attributesfile", "attributes")
    if "filter=" in own + text_of(repository.common / "info/attributes"):
        return True
    search = ("grep", "-qF", "--no-textconv", "filter=", worktree.ref, "--", ":(glob)**/.gitattributes")
    return (await repository.git.attempt(*search)).code != 1


async def with_lfs_only(worktree: Worktree) -> Git:
    git = await worktree.git()
    return (
        replace(git, settings={**git.settings, **lfs.OFFLINE_CHECKOUT}) if await _has_lfs(worktree) else git
    )


async def by_filter(worktree: Worktree) -> dict[str, list[Change]]:
    """The files in the host's index that have a filter, by its name."""
    found = defaultdict(list)
    if await may_have_any(worktree):
        git = await worktree.git()
        listed = await git.run("ls-files", "-zt", "--stage")
        files = await asyncio.to_thread(_files, listed)
        paths = join_names([each.path for each in files])
        names = split_names(await git.run("check-attr", "--cached", "-z", "--stdin", "filter", stdin=paths))
        for file, name in zip(files, names[2::3], strict=True):
            found[name].append(file)
    return found


async def complete(worktree: Worktree, fresh: bool, limit_ms: int) -> list[str]:
    """Downloads the LFS content that a `fresh` worktree lacks. Returns notices of unfiltered files."""
    files = await by_filter(worktree)
    notices = [
        f"The sandbox lacks the host's filter `{name}`, so it has these files as git stores them, and a "
        "commit that changes one is not merged unless you insist: "
        f"{name_some([each.path for each in files[name]])}."
        for name in sorted(lfs.filters(await worktree.settings()) - {"lfs"})
        if name in files
    ]
    pointers = await lfs.pointers_among(worktree.repository.git, files.get("lfs", ()))
    lacking, why = list(pointers), "Install git-lfs on the host, and run `git lfs install`."
    if await _has_lfs(worktree):
        store = await lfs.Store.of(worktree.repository)
        wanted = [file for file, pointer in pointers.items() if fresh and not store.has(pointer)]
        why = await _download(worktree, limit_ms) if wanted else ""
        lacking = [file for file in wanted if not store.has(pointers[file])]
        if arrived := [file.path for file in wanted if store.has(pointers[file])]:
            for path in arrived:
                (worktree.path / path).unlink(missing_ok=True)
            git = await with_lfs_only(worktree)
            await git.run("checkout-index", "-uz", "--stdin", stdin=join_names(arrived))
    if lacking:
        names = name_some([each.path for each in lacking])
        notices.append(
            f"These LFS files are only pointers, as the host lacks their content: {names}. {why}".strip()
        )
    return notices


async def _has_lfs(worktree: Worktree) -> bool:
    return "lfs" in lfs.filters(await worktree.settings()) and shutil.which("git-lfs") is not None


async def _download(worktree: Worktree, limit_ms: int) -> str:
    """In the user's own checkout, so that its `.lfsconfig` names the server. Returns any complaint."""
    repository = worktree.repository
    remotes = (await repository.git.run("remote")).split("\n")
    if not remotes[0] and await repository.is_mirror():
        return "Run `git lfs pull` in the checkout that was sent."
    remote = "origin" if "origin" in remotes or not remotes[0] else remotes[0]
    try:
        async with time_limit(limit_ms, "copyToWorktreeMs", "Downloading them"):
            await repository.git.run("lfs", "fetch", "--", remote, worktree.ref)
    except (GitFailed, TimedOut) as error:
        return re.sub(r"://[^/@\s]*@", "://", " ".join(error.message.split()))[:500]
    return ""


def _files(listed: str) -> list[Change]:
    entries = filter(None, map(ENTRY.fullmatch, split_names(listed)))
    return [Change("", each[3], each[1], each[2], "") for each in entries]
