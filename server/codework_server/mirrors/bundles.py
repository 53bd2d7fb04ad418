"""Packs a branch's commits for a caller on another machine."""

from __future__ import annotations

from collections.abc import Sequence

from codework_protocol.mirrors import BranchBundle

from ..git import lfs
from ..git.repository import HostRepository
from .transfers import Transfers, storing


async def bundle_branch(
    transfers: Transfers, repository: HostRepository, branch: str, tip: str, known: Sequence[str]
) -> BranchBundle:
    result, git = BranchBundle(cwd=str(repository.root), branch=branch, commit=tip), repository.git
    shared = list(filter(None, await repository.resolve_each(*known))) if known else []
    without = "".join(f"^{each}\n" for each in shared).encode()
    if not await git.run("rev-list", "-1", tip, "--stdin", stdin=without):
        return result
    with storing("The bundle"):
        path = transfers.new_bundle()
        result.bundle, ref = path.name, f"refs/codework/sending/{path.name}"  # The branch may move on.
        await repository.update_refs(f"create {ref} {tip}")
        try:
            await git.run("bundle", "create", "-q", path, ref, "--stdin", stdin=without)
        finally:
            await repository.update_refs(f"delete {ref}")
        store = await lfs.Store.of(repository)
        for pointer in await lfs.pointers_in(git, [tip], shared):
            if pointer.size and store.has(pointer):
                transfers.offer(pointer.oid, store.objects / pointer.path)
                result.lfs.append(pointer.oid)
    return result
