"""Brings a branch of the daemon's to a checkout on the caller's machine, with the same hashes."""

from __future__ import annotations

import asyncio
import base64
import hashlib
import re
import secrets
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from codework_protocol.errors import GitFailed
from codework_protocol.mirrors import BranchBundle

from .checkout import Checkout, run_git
from .generated_methods import Methods

_KNOWN_TIPS = 200


@dataclass(frozen=True)
class Fetched:
    status: str
    """`updated`, `nothing` if the branch here had it all, or `aside` if the branch could not be moved."""
    branch: str
    commit: str
    message: str
    """What happened, and with `aside` the ref that has the commits."""


async def fetch(client: Methods, checkout: Checkout, **where: str | None) -> Fetched:
    """`where` names the branch, as `branch.bundle` takes it."""
    made = await client.branch_bundle(known=await asyncio.to_thread(_known, checkout), **where)
    if not all(re.fullmatch(r"[0-9a-f]{40,64}", each) for each in (made.commit, *made.lfs)):
        raise GitFailed("The daemon named a commit or an LFS object by something that is no hash.")
    # The content comes first: once the commits are here, no later fetch would ask for it.
    for oid in made.lfs:
        await _fetch_lfs(client, await asyncio.to_thread(checkout.lfs_objects), oid)
    if made.bundle:
        with tempfile.TemporaryDirectory() as folder:
            await _download(client, made.bundle, Path(folder, "bundle"))
            await asyncio.to_thread(checkout.run, "bundle", "unbundle", Path(folder, "bundle"))
    return await asyncio.to_thread(_take, checkout, made)


def _known(checkout: Checkout) -> list[str]:
    recent = (
        "--sort=-committerdate",
        f"--count={_KNOWN_TIPS}",
        "refs/heads",
        "refs/remotes",
        "refs/codework",
    )
    return sorted({*checkout.refs(*recent).values(), *filter(None, [checkout.resolve("HEAD")])})


async def _download(client: Methods, transfer_id: str, path: Path) -> str:
    """Returns its SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        while content := (await client.transfer_read(transfer_id=transfer_id, offset=file.tell())).content:
            digest.update(data := base64.b64decode(content))
            await asyncio.to_thread(file.write, data)
    return digest.hexdigest()


async def _fetch_lfs(client: Methods, objects: Path, oid: str) -> None:
    target = objects / oid[:2] / oid[2:4] / oid
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = objects.with_name(f"codework-{secrets.token_hex(6)}")
    try:
        if await _download(client, oid, draft) != oid:
            raise GitFailed(f"The LFS object {oid} arrived damaged.")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _take(checkout: Checkout, made: BranchBundle) -> Fetched:
    branch, new, agreed = made.branch, made.commit, checkout.agreed_ref(made.cwd, made.branch)
    checkout.run("check-ref-format", f"refs/heads/{branch}")
    old = checkout.resolve(f"refs/heads/{branch}")
    is_unchanged = old is not None and old == checkout.resolve(agreed)
    if old and (old == new or (not is_unchanged and checkout.is_ancestor(new, old))):
        checkout.run("update-ref", agreed, new)
        return Fetched("nothing", branch, new, f"{branch} here has all of the daemon's commits.")
    if why := _move(checkout, branch, old, new, is_unchanged):
        checkout.run("update-ref", aside := f"refs/codework/fetched/{new[:12]}", new)
        cure = f"The daemon's commits are at {aside}. On {shlex.quote(branch)}, run: git merge {aside}"
        return Fetched("aside", branch, new, f"{branch} here was not moved: {why.rstrip('.')}. {cure}")
    checkout.run("update-ref", agreed, new)
    return Fetched("updated", branch, new, f"{branch} here is now at {new[:10]}.")


def _move(checkout: Checkout, branch: str, old: str | None, new: str, is_unchanged: bool) -> str | None:
    """Returns why it could not. A rewrite is followed only if the branch has not moved here."""
    folder = checkout.folder_on(branch)
    if old and not checkout.is_ancestor(old, new):
        if folder or not is_unchanged:
            return "it has commits that the daemon's lacks"
        checkout.run("update-ref", f"refs/codework/kept/rewritten-{old[:12]}", old)
    if folder is None:
        moved, complaint = run_git(checkout.root, "branch", "--force", "--no-track", "--", branch, new)
    else:
        options = ("-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-squash")
        moved, complaint = run_git(folder, "merge", *options, new)
    return None if moved else " ".join(complaint.split()) or "git refused"
