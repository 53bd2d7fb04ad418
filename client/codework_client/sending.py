"""Sends a checkout on the caller's machine to its mirror on the daemon: only what is new there."""

from __future__ import annotations

import asyncio
import base64
import hashlib
import os
import re
import secrets
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from codework_protocol import methods
from codework_protocol.errors import GitFailed, InvalidParams
from codework_protocol.files import path_from_wire
from codework_protocol.mirrors import MirrorState, SentBranch, SentSubmodule, UpdateMirror
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.texts import decode_text

from .checkout import Checkout
from .fetching import fetch
from .generated_methods import Methods
from .large import piece_bytes

ENV_FILE = ".codework/.env"


async def open_mirror(client: Methods, checkout: Checkout) -> MirrorState:
    head = await asyncio.to_thread(checkout.resolve, "HEAD")
    if head is None:
        raise GitFailed(
            f"{checkout.root} has no commits yet. Make a first commit, which a branch can start from."
        )
    return await client.mirror_open(
        name=os.fsencode(checkout.root.name).decode("ascii", "replace")[:100] or "repository",
        key=await asyncio.to_thread(checkout.key),
        object_format="sha1" if len(head) == 40 else "sha256",
    )


async def send(client: Methods, checkout: Checkout, params: CreateSandbox) -> tuple[CreateSandbox, list[str]]:
    """Returns the params for a sandbox on the mirror, and the daemon's notices."""
    state = await open_mirror(client, checkout)
    update, base = await asyncio.to_thread(_describe, checkout, state, params)
    paths = [_relative(checkout.root, each) for each in params.copy_to_worktree]
    file_set = await asyncio.to_thread(_fingerprint, checkout.root, paths) if paths else None
    with tempfile.TemporaryDirectory() as folder:
        wanted = {update.head, *update.tags.values(), *(each.commit for each in update.branches.values())}
        wanted.add(None if base in update.branches else base)
        known, draft = [*state.commits, *state.tags.values()], Path(folder, "draft")
        if await asyncio.to_thread(checkout.write_bundle, draft, list(filter(None, wanted)), known):
            update.bundle = await _upload(client, draft, secrets.token_hex(16))
        if file_set and file_set not in state.file_sets:
            await asyncio.to_thread(_pack, checkout.root, paths, draft)
            update.file_set = file_set
            update.files = await _upload(client, draft, secrets.token_hex(16))
    updated = await client.call(methods.MIRROR_UPDATE, update)
    for branch in updated.diverged:
        if (fetched := await fetch(client, checkout, branch=branch, cwd=state.cwd)).status == "aside":
            raise GitFailed(f"The daemon has work on {branch} that you have not taken. {fetched.message}")
    await asyncio.to_thread(_note_agreement, checkout, update, updated.diverged)
    again = replace(update, bundle=None, files=None, file_set=None, tags={})
    if updated.lacking_lfs:
        await _send_lfs(client, checkout, again, updated.lacking_lfs)
    lacking = updated.lacking_submodules
    while packed := await _upload_submodules(client, checkout, lacking, state.submodule_commits):
        lacking = (
            await client.call(methods.MIRROR_UPDATE, replace(again, submodules=packed))
        ).lacking_submodules
    sent = replace(params, cwd=state.cwd, base_branch=base, copy_to_worktree=paths, copy_from=file_set)
    return sent, updated.notices


def _describe(
    checkout: Checkout, state: MirrorState, params: CreateSandbox
) -> tuple[UpdateMirror, str | None]:
    """Also returns the base as the mirror can name it: a branch that is sent, or a commit."""
    update = UpdateMirror(cwd=state.cwd, head=checkout.resolve("HEAD") or "", head_branch=checkout.branch())
    base = params.base_branch
    if base and not checkout.resolve(f"refs/heads/{base}"):
        # A name that is unknown here may be a branch that only the mirror has.
        base = checkout.resolve(base) or checkout.resolve(f"refs/remotes/origin/{base}") or base
    elif base is None and params.branch and not checkout.resolve(f"refs/heads/{params.branch}"):
        base = checkout.resolve(f"refs/remotes/origin/{params.branch}")
    is_named = base == params.base_branch and not re.fullmatch(r"[0-9a-f]{40,64}", base or "")
    for name in filter(None, (update.head_branch, params.branch, base if is_named else None)):
        update.branches[name] = SentBranch(
            commit=checkout.resolve(f"refs/heads/{name}"),
            agreed=checkout.resolve(checkout.agreed_ref(state.cwd, name)),
        )
    for ref, target in checkout.refs(f"--merged={update.head}", "refs/tags").items():
        if state.tags.get(name := ref.removeprefix("refs/tags/")) != target and name.isprintable():
            update.tags[name] = target
    update.shallow, update.env_file = checkout.shallow(), _read_variables(checkout)
    update.name, update.email = (checkout.ask("config", f"user.{each}") or None for each in ("name", "email"))
    return update, base


def _read_variables(checkout: Checkout) -> str | None:
    """Only the user's own file. A committed one came with the clone, and could be a link to any other."""
    path = checkout.root / ENV_FILE
    if not path.is_file() or path.parent.is_symlink() or checkout.run("ls-files", "--", ENV_FILE):
        return None
    try:
        return decode_text(path.read_bytes())
    except UnicodeError:
        raise InvalidParams(f"Could not read {path}: it is not UTF-8.") from None


def _note_agreement(checkout: Checkout, update: UpdateMirror, diverged: list[str]) -> None:
    for name, sent in update.branches.items():
        if sent.commit != sent.agreed and name not in diverged:
            ref = checkout.agreed_ref(update.cwd, name)
            # Another call that sends the same may be holding the ref.
            checkout.ask("update-ref", *((ref, sent.commit) if sent.commit else ("-d", ref)))


async def _upload(client: Methods, path: Path, transfer_id: str) -> str:
    size = await piece_bytes(client)
    with path.open("rb") as file:
        while data := await asyncio.to_thread(file.read, size):
            content = base64.b64encode(data).decode()
            await client.transfer_write(
                transfer_id=transfer_id, offset=file.tell() - len(data), content=content
            )
    return transfer_id


async def _send_lfs(client: Methods, checkout: Checkout, update: UpdateMirror, lacking: list[str]) -> None:
    objects, sent = await asyncio.to_thread(checkout.lfs_objects), {}
    for oid in lacking:
        if oid.isalnum() and (path := objects / oid[:2] / oid[2:4] / oid).is_file():
            sent[oid] = await _upload(client, path, secrets.token_hex(16))
    if sent:
        await client.call(methods.MIRROR_UPDATE, replace(update, lfs=sent))


async def _upload_submodules(
    client: Methods, checkout: Checkout, lacking: dict[str, str], known: list[str]
) -> dict[str, SentSubmodule]:
    """Those that are checked out here, and have the commit."""
    sent = {}
    for commit, path in lacking.items():
        inner = await asyncio.to_thread(checkout.submodule, path_from_wire(path))
        if inner and await asyncio.to_thread(inner.resolve, commit) == commit:
            sent[commit] = SentSubmodule(shallow=await asyncio.to_thread(inner.shallow))
            with tempfile.TemporaryDirectory() as folder:
                if await asyncio.to_thread(inner.write_bundle, Path(folder, "draft"), [commit], known):
                    sent[commit].bundle = await _upload(client, Path(folder, "draft"), secrets.token_hex(16))
    return sent


def _relative(root: Path, given: str) -> str:
    named = Path(os.path.normpath(root / given))
    if not named.is_relative_to(root):
        named = named.parent.resolve() / named.name
    for path in (named, named.resolve()):
        if not path.is_relative_to(root.resolve()):
            raise InvalidParams(f"{given!r} in `copyToWorktree` is outside the repository {root}.")
        if path.relative_to(root.resolve()).parts[:1] in ((), (".git",)):
            raise InvalidParams(f"{given!r} in `copyToWorktree` holds git's own files.")
    return named.relative_to(root).as_posix()


def _walk(root: Path, paths: list[str]) -> Iterator[tuple[Path, str]]:
    """Each file with its name in the archive. Only a link that is itself named is followed."""
    pending = [((root / name).resolve(), name) for name in sorted(set(paths)) if (root / name).exists()]
    while pending:
        path, name = pending.pop()
        yield path, name
        if path.is_dir() and not path.is_symlink():
            pending += [(each, f"{name}/{each.name}") for each in sorted(path.iterdir())]


def _fingerprint(root: Path, paths: list[str]) -> str:
    digest = hashlib.sha256()
    for path, name in _walk(root, paths):
        found = path.lstat()
        digest.update(
            ascii((name, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns)).encode()
        )
    return digest.hexdigest()


def _pack(root: Path, paths: list[str], target: Path) -> None:
    with tarfile.open(target, "w", encoding="utf-8") as archive:
        for path, name in _walk(root, paths):
            if path.is_symlink() or path.is_dir():
                archive.add(path, name, recursive=False)
            elif path.is_file():  # Never as a hard link.
                with path.open("rb") as file:
                    member, found = tarfile.TarInfo(name), os.fstat(file.fileno())
                    member.size, member.mode, member.mtime = found.st_size, found.st_mode, found.st_mtime
                    archive.addfile(member, file)
