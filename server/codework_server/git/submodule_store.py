"""The commits of a mirror's submodules, nested ones too. All are in one repository in its git folder."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO

from . import submodules
from .command import Git, split_names
from .mirror import Mirror
from .repository import HostRepository

_KEPT = "refs/submodules/"


@dataclass(frozen=True, slots=True)
class Submodule:
    path: str
    """From the top of the mirror."""
    commit: str
    urls: tuple[str, ...]
    """As each `.gitmodules` on the way to it spells them, so any may be relative to the one before."""


class SubmoduleStore:
    """Changes need the mirror's lock."""

    def __init__(self, mirror: HostRepository) -> None:
        self._mirror, self._store = mirror, Mirror(mirror.common / "codework/submodules")

    async def commits(self) -> set[str]:
        return set((await self._store.refs(_KEPT)).values()) if self._store.common.exists() else set()

    async def lacking(self, tips: Iterable[str]) -> list[Submodule]:
        """What is nested in a submodule shows only once the store has that."""
        held, lacking, seen = await self.commits(), [], set()
        pending = [
            each for tip in set(tips) for each in await _within(self._mirror.git, Submodule("", tip, ()))
        ]
        while pending:
            if (found := pending.pop()).commit not in held:
                lacking.append(found)
            elif found.commit not in seen:
                seen.add(found.commit)
                pending += await _within(self._store.git, found)
        return lacking

    async def receive(self, commit: str, bundle: IO[bytes] | None, shallow: Sequence[str]) -> None:
        """With no bundle, it must be in the history of one that is here."""
        await self._make(commit)
        if bundle:
            await self._store.receive_bundle(bundle, shallow)
        await self._store.update_refs(f"update {_KEPT}{commit} {commit}")

    async def fetch(self, commit: str, url: str, transport: str) -> None:
        await self._make(commit)
        await self._store.fetch_commit(url, transport, commit, f"{_KEPT}{commit}")

    async def _make(self, commit: str) -> None:
        await self._store.initialize(_object_format(commit))

    async def populate(self, checkout: Git) -> tuple[list[str], list[str]]:
        """Returns the submodules that were filled, and those that stay empty."""
        filled, empty = [], []
        listed = await submodules.listed(checkout)
        held = await self.commits() if listed else set()
        for path, commit in listed:
            if commit not in held:
                empty.append(path)
                continue
            nested = Git(checkout.folder / path, {"GIT_LFS_SKIP_SMUDGE": "1"}, checkout.settings)
            await nested.run("init", "-q", "--template=", f"--object-format={_object_format(commit)}")
            refspec = f"{_KEPT}{commit}:{submodules.RECORDED}"
            await nested.run("fetch", "-q", "--no-tags", "--update-shallow", self._store.root, refspec)
            await nested.run("checkout", "-q", "--detach", commit)
            filled.append(path)
            for names, inner in zip((filled, empty), await self.populate(nested), strict=True):
                names += [f"{path}/{each}" for each in inner]
        return filled, empty


def _object_format(commit: str) -> str:
    return "sha1" if len(commit) == 40 else "sha256"


async def _within(git: Git, parent: Submodule) -> list[Submodule]:
    listing = await git.ask("config", "-z", "--list", "--no-includes", f"--blob={parent.commit}:.gitmodules")
    settings = dict(each.partition("\n")[::2] for each in split_names(listing or ""))
    urls = {
        path: settings.get(f"{name.removesuffix('path')}url", "")
        for name, path in settings.items()
        if name.endswith(".path")
    }
    entries = await git.run("ls-tree", "-rdz", parent.commit) if urls else ""
    return [
        Submodule(f"{parent.path}/{path}".lstrip("/"), commit, (*parent.urls, urls.get(path, "")))
        for commit, path in re.findall(r"(?:^|\0)160000 commit (\w+)\t([^\0]*)", entries)
    ]
