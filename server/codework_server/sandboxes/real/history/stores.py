"""What commits refer to besides git's own objects: LFS content, and the commits of submodules.

It moves with the commits. What cannot be brought to the host in the right form is a doubt (`git/doubts.py`).
"""

from __future__ import annotations

import asyncio
import re
import shutil
import tarfile
import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import closing
from typing import IO, cast

from codework_protocol.errors import GitFailed

from ....git import lfs, submodules
from ....git.changes import GITLINK, SYMLINK, Change, attribute_of, changes_in, describe, read_blobs
from ....git.doubts import NO_LFS_OBJECT
from ....git.repository import HostRepository
from ..layout import BORROWED_LFS
from ..shell.scripts import decode
from .checkout import NESTING, Checkout
from .survey import OTHER_STORES

PUBLISHED = ("--branches", "--tags", "--remotes")
"""Commits that these reach are the user's own, or were examined when they came."""
FIND_OBJECTS = f"""own=$(git rev-parse --git-common-dir)/lfs/objects || exit
    locate() {{ for found in "$own/$1" {BORROWED_LFS}/"$1"; do [[ -f $found ]] && return; done; }}
"""
NAMES_DVC_CONTENT = re.compile(r"(?s).*(\.dvc|(^|/)dvc\.lock)")


class Stores:
    """Between one repository on the host and its checkout in a sandbox.

    Unless `private`, git inside is the host's own, with its filters and its LFS store.
    """

    def __init__(self, host: HostRepository, checkout: Checkout, private: bool, depth: int = 0) -> None:
        self._host = host
        self._checkout = checkout
        self._private = private
        self._depth = depth

    async def collect(self, tips: Sequence[str], beyond: Sequence[str], judge: bool) -> dict[Change, str]:
        """For commits that the host has just got. Only with `judge` are the doubts complete."""
        changes = await changes_in(self._host.git, tips, beyond)
        doubts = {}
        for change in reversed(changes):
            if change.mode == GITLINK and (reason := await self._collect_submodule(change)):
                doubts[change] = reason
        if self._private or self._depth:
            pointers = await lfs.pointers_among(self._host.git, changes)
            store = await lfs.Store.of(self._host)
            await self._collect_lfs(store, {each for each in pointers.values() if not store.has(each)})
            if judge:
                doubts |= await self._judge(changes, pointers, store)
        return doubts

    async def send_for(self, commit: str, beyond: Sequence[str]) -> None:
        """The LFS content of commits that the sandbox has just got."""
        if (await lfs.Store.of(self._host)).objects.exists():
            changes = await changes_in(self._host.git, [commit], beyond)
            await self.send((await lfs.pointers_among(self._host.git, changes)).values())

    async def send(self, pointers: Iterable[lfs.Pointer]) -> None:
        """Those of the objects that the host has and the sandbox lacks."""
        store = await lfs.Store.of(self._host)
        wanted = {each for each in pointers if each.size and store.has(each)}
        if wanted := wanted - await self._present(wanted):
            with tempfile.TemporaryFile(dir=store.objects.parent) as archive:
                await asyncio.to_thread(_pack, store, wanted, archive)
                # They move into place once they are whole.
                script = f"""{FIND_OBJECTS} draft=${{own%/*}}/incoming
                    rm -rf "$draft" && mkdir -p "$draft" "$own" && tar -C "$draft" --no-same-owner -xf - &&
                    cp -rlf "$draft/." "$own" && rm -rf "$draft\""""
                await self._checkout.run(script, archive, files=False)

    async def _present(self, pointers: Collection[lfs.Pointer]) -> set[lfs.Pointer]:
        if not pointers:
            return set()
        script = f"""{FIND_OBJECTS}
            while read -r name; do ! locate "$name" || printf '%s\\0' "$found"; done |
                {{ mapfile -d '' all; for ((at = 0; at < ${{#all[@]}}; at += 500)); do
                    stat -Lc '%s %n' "${{all[@]:at:500}}"; done; }}"""
        listed = decode(await self._checkout.run(script, _names(pointers), files=False))
        found = re.findall(r"(?m)^([0-9]{1,18}) .*/([0-9a-f]{64})$", listed)
        return {lfs.Pointer(oid, int(size)) for size, oid in found}.intersection(pointers)

    async def _collect_lfs(self, store: lfs.Store, wanted: Collection[lfs.Pointer]) -> None:
        if not (pointers := sorted(await self._present(wanted))):
            return
        size = sum(each.size for each in pointers)
        try:
            store.objects.mkdir(parents=True, exist_ok=True)
            if size > shutil.disk_usage(store.objects).free:
                raise GitFailed(f"The host has no room for {size} bytes of LFS objects in {store.objects}.")
            script = f"""{FIND_OBJECTS} all=()
                while read -r name; do locate "$name" && all+=("$found"); done
                for ((at = 0; at < ${{#all[@]}}; at += 500)); do cat "${{all[@]:at:500}}" || exit; done"""
            with closing(lfs.Intake(store, pointers)) as intake:
                await self._checkout.run(script, _names(pointers), cast(IO[bytes], intake), files=False)
        except OSError as error:
            raise GitFailed(f"LFS objects could not be stored in {store.objects}: {error}") from None

    async def _collect_submodule(self, change: Change) -> str | None:
        """Returns a reason for doubt, if there is one."""
        commit, inside = change.object_id, self._checkout.nested(change.path)
        home = await submodules.repository_at(self._host, change.path)
        if home and await submodules.holds(home, commit):
            return None
        try:
            # What came from a remote is there for anyone to get.
            is_new = bool(await inside.run(f"git rev-list -1 {commit} --not --remotes", files=False))
        except GitFailed:
            return (
                "are submodules at commits that neither the host nor the sandbox has"
                if self._private
                else None
            )
        if home is None or self._depth == NESTING:
            return "are repositories whose commits exist only in the sandbox's worktree" if is_new else None
        known = [each for each in await home.resolve_each("HEAD", change.before) if each]
        try:
            await inside.send_commits(home, [commit], known)
        except GitFailed as error:
            return f"are submodules whose commits the host could not take ({error.message[:200]})"
        inner = Stores(home, inside, self._private, self._depth + 1)
        if doubts := await inner.collect([commit], [*PUBLISHED, *known], judge=self._private and is_new):
            await home.keep(commit, "doubtful", "commit")
            return f"are submodules with files that {next(iter(doubts.values()))}"
        await home.keep(commit, submodules.COLLECTED, "commit")
        await inside.run(f"git update-ref {submodules.ON_HOST}/{commit} {commit}", files=False)
        return None

    async def _judge(
        self, changes: Sequence[Change], pointers: dict[Change, lfs.Pointer], store: lfs.Store
    ) -> dict[Change, str]:
        git, defined = self._host.git, lfs.filters(await self._host.settings())
        files = [each for each in changes if each.is_file and each.object_id != each.before]
        filters = await attribute_of(git, "filter", files) if files and (defined or pointers) else {}
        doubts: dict[Change, str] = {}
        whole = []
        for change, name in filters.items():
            if name == "lfs" and change in pointers:
                doubts |= {} if store.has(pointers[change]) else {change: NO_LFS_OBJECT}
            elif name == "lfs" and name in defined:
                whole.append(change)
            elif name in defined:
                doubts[change] = f"were committed without the host's filter `{name}`"
        for change, blob in zip(whole, await describe(git, [each.object_id for each in whole]), strict=True):
            if blob and blob[1]:
                doubts[change] = "were committed whole, though LFS tracks them"
        for change in await self._in_other_stores(changes):
            doubts[change] = "name content that git-annex or DVC has stored only in the sandbox"
        return doubts

    async def _in_other_stores(self, changes: Sequence[Change]) -> list[Change]:
        links = [each for each in changes if each.mode == SYMLINK]
        sizes = filter(None, await describe(self._host.git, [each.object_id for each in links]))
        targets = await read_blobs(self._host.git, (name for name, size in sizes if size < 4096))
        naming = [each for each in links if b".git/annex/objects/" in targets.get(each.object_id, b"")]
        naming += [each for each in changes if NAMES_DVC_CONTENT.fullmatch(each.path)]
        return naming if naming and await self._checkout.run(OTHER_STORES) else []


def _names(pointers: Iterable[lfs.Pointer]) -> bytes:
    return "".join(f"{each.path}\n" for each in pointers).encode()


def _pack(store: lfs.Store, pointers: Iterable[lfs.Pointer], sink: IO[bytes]) -> None:
    with tarfile.open(fileobj=sink, mode="w", format=tarfile.GNU_FORMAT, dereference=True) as archive:
        for each in pointers:
            archive.add(store.objects / each.path, each.path)
