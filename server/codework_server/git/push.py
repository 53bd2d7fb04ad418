"""Pushes a branch from the host, with whatever credentials the host's git has."""

from __future__ import annotations

import re

from codework_protocol.errors import GitFailed, InvalidParams

from .lfs import Store
from .repository import HostRepository

STATUSES = {"=": "nothing", "+": "forced"}


async def choose_remote(repository: HostRepository, branch: str, given: str | None) -> str:
    """Only a name, never a URL, so that a caller cannot send the host's credentials elsewhere."""
    settings = await repository.settings()
    remotes = re.findall(r"(?m)^remote\.(.+)\.url$", "\n".join(settings))
    usual = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    wanted = [given] if given else [*map(settings.get, usual), "origin", *remotes * (len(remotes) == 1)]
    if remote := next((each for each in wanted if each and each in remotes), None):
        return remote
    if not remotes and await repository.is_mirror():
        raise InvalidParams(
            "This repository was sent from your machine. Fetch the branch, and push from there."
        )
    if not remotes:
        raise InvalidParams(f"{repository.root} has no remote. Add one with `git remote add`.")
    raise InvalidParams(f"`remote` must be one of {', '.join(remotes)}.")


async def push(repository: HostRepository, remote: str, branch: str, commit: str, force: bool) -> str:
    """Returns `pushed`, `forced` or `nothing`."""
    git = repository.git.with_env(LANGUAGE="en")
    try:
        # Hooks are off, and it is a hook that uploads LFS content.
        if any((await Store.of(repository)).objects.glob("*/*/*")):
            await git.run("lfs", "push", "--", remote, commit)
    except GitFailed as error:
        raise GitFailed(_failure(branch, remote, error.message)) from None
    options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=check")
    done = await git.attempt("push", *options, "--", remote, f"{'+' * force}{commit}:refs/heads/{branch}")
    flag, summary = next(iter(re.findall(r"(?m)^(.)\t.*\t(.*)$", done.text)), ("!", ""))
    if done.code == 0:
        return STATUSES.get(flag, "pushed")
    if summary.startswith("[rejected]"):
        cause = (
            "The remote's branch has commits that it lacks. Fetch them and update from them, or set `force`."
        )
    else:
        cause = f"{summary} {done.stderr[-2000:]}".strip()
    raise GitFailed(_failure(branch, remote, cause))


def _failure(branch: str, remote: str, cause: str) -> str:
    return f"The branch {branch!r} was not pushed to {remote}. " + re.sub(r"://[^/\s]*@", "://", cause)
