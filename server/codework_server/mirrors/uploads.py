"""Takes a checkout on a caller's machine into its mirror: history, branches, and files that git lacks."""

from __future__ import annotations

import asyncio
import io
import secrets
import shutil
import tarfile
from contextlib import closing, nullcontext
from pathlib import Path
from typing import IO

from dotenv.parser import parse_stream

from codework_client.host_folder import HostFolder
from codework_protocol.errors import GitFailed, InvalidParams
from codework_protocol.files import path_to_wire
from codework_protocol.mirrors import MirrorState, MirrorUpdated, OpenMirror, SentSubmodule, UpdateMirror

from ..git import copies, lfs
from ..git.disk import remove_trees
from ..git.mirror import Diverged, Mirror
from ..git.repository import check_branch_name
from ..git.submodule_store import SubmoduleStore
from ..git.target import Blocked
from ..git.worktrees import ANCHOR
from ..principal import current
from ..writing import write_whole
from .service import Mirrors
from .transfers import Transfers, storing

_TAGS = "refs/tags/"


class Uploads:
    def __init__(self, mirrors: Mirrors, transfers: Transfers) -> None:
        self._mirrors, self._transfers = mirrors, transfers

    async def open(self, params: OpenMirror) -> MirrorState:
        mirror = await self._mirrors.open(
            params.key, params.name, lambda new: new.initialize(params.object_format)
        )
        commits = {await mirror.resolve("HEAD"), *(await mirror.refs("refs/heads/")).values()}
        return MirrorState(
            cwd=str(mirror.root),
            commits=sorted(filter(None, commits)),
            submodule_commits=sorted(await SubmoduleStore(mirror).commits()),
            tags={ref.removeprefix(_TAGS): target for ref, target in (await mirror.refs(_TAGS)).items()},
            file_sets=[each.name for each in copies.file_sets(mirror).glob("*")],
        )

    async def update(self, params: UpdateMirror) -> MirrorUpdated:
        mirror, result = self._mirrors.find(params.cwd), MirrorUpdated()
        await mirror.check_version()
        if url := await mirror.url():
            raise InvalidParams(f"That is the mirror of {url}, which takes commits only from there.")
        for name in (*params.branches, *params.tags, *filter(None, [params.head_branch])):
            check_branch_name(name)
        tips = [params.head, *(each.commit for each in params.branches.values() if each.commit)]
        with storing("What was sent"):
            async with mirror.lock("mirror"):
                await self._transfers.admit(0)
                if params.bundle:
                    with self._transfers.taking(params.bundle) as bundle:
                        await mirror.receive_bundle(bundle, params.shallow)
                if None in await mirror.resolve_each(*tips):
                    raise GitFailed("The mirror lacks a commit that was named. Send it in `bundle`.")
                await mirror.set_head(params.head, params.head_branch)
                await mirror.update_refs(*(f"update {_TAGS}{name} {to}" for name, to in params.tags.items()))
                if params.name and params.email and current().admin:
                    await mirror.set_identity(params.name, params.email)
                result.diverged = await _follow(mirror, params)
                result.notices = _store_variables(mirror.root / ANCHOR / ".env", params.env_file)
                if params.files and params.file_set:
                    await self._store_files(params.files, copies.file_sets(mirror) / params.file_set)
                result.lacking_lfs = await self._store_lfs(mirror, tips, params.lfs)
                result.lacking_submodules = await self._store_submodules(mirror, tips, params.submodules)
                await mirror.tidy()
        return result

    async def _store_submodules(
        self, mirror: Mirror, tips: list[str], sent: dict[str, SentSubmodule]
    ) -> dict[str, str]:
        """Returns what is still lacking."""
        store = SubmoduleStore(mirror)
        for commit, each in sent.items():
            with self._transfers.taking(each.bundle) if each.bundle else nullcontext() as bundle:
                await store.receive(commit, bundle, each.shallow)
        return {each.commit: path_to_wire(each.path) for each in await store.lacking(tips)}

    async def _store_files(self, transfer_id: str, target: Path) -> None:
        """A set never changes, so nothing can be swapped for a link between its check and its copy."""
        draft = self._transfers.place(f"draft.{secrets.token_hex(8)}")
        try:
            with self._transfers.taking(transfer_id) as archive:
                if target.exists():
                    return
                await asyncio.to_thread(_unpack, archive, draft)
            target.parent.mkdir(exist_ok=True)
            draft.rename(target)
        finally:
            await remove_trees(draft)

    async def _store_lfs(self, mirror: Mirror, tips: list[str], sent: dict[str, str]) -> list[str]:
        """Returns what is still lacking."""
        store, pointers = await lfs.Store.of(mirror), await lfs.pointers_in(mirror.git, tips)
        for pointer in pointers:
            if pointer.oid in sent and not store.has(pointer):
                with (
                    self._transfers.taking(sent[pointer.oid]) as file,
                    closing(lfs.Intake(store, [pointer])) as sink,
                ):
                    await asyncio.to_thread(shutil.copyfileobj, file, sink)
        return [each.oid for each in pointers if not store.has(each)]


async def _follow(mirror: Mirror, params: UpdateMirror) -> list[str]:
    diverged = []
    for name, sent in params.branches.items():
        try:
            await mirror.follow(name, sent.commit, sent.agreed)
        except Diverged:
            diverged.append(name)
        except Blocked as blocked:
            raise GitFailed(f"The daemon's branch {name!r} cannot follow yours: {blocked.reason}") from None
    return diverged


def _store_variables(path: Path, text: str | None) -> list[str]:
    """An empty value would take the daemon's. A user who may spend a key may not so come to read it."""
    if text is None:
        path.unlink(missing_ok=True)
        return []
    lines = list(parse_stream(io.StringIO(text, newline=None)))
    empty = [] if current().admin else [each for each in lines if each.key and not each.value]
    path.parent.mkdir(exist_ok=True)
    kept = "".join("\n" if each in empty else each.original.string for each in lines)
    write_whole(path, kept.encode(), mode=0o600)
    names = ", ".join(each.key or "" for each in empty)
    return [f"These are empty in {ANCHOR}/.env, and are not set: {names}."] * bool(empty)


def _unpack(file: IO[bytes], folder: Path) -> None:
    target = HostFolder(folder)
    try:
        with tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as archive:
            # Each of these could take far more room than it did in the archive.
            if any(each.issparse() or each.islnk() for each in archive):
                raise InvalidParams("`files` can hold no hard link and no sparse file.")
            target.extract(archive, archive)
    except tarfile.TarError as error:
        raise InvalidParams(f"`files` is not a plain tar archive: {error}.") from None
    target.finish()
