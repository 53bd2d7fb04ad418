"""What branches have that their bases lack, read on the host from commits; and turning one down."""

from __future__ import annotations

import asyncio
import tempfile

from msgspec.structs import asdict, replace

from codework_protocol.errors import BranchInUse, GitFailed, InvalidParams
from codework_protocol.files import path_from_wire, path_to_wire
from codework_protocol.merges import (
    BranchDetails,
    BranchDiff,
    BranchFile,
    BranchInfo,
    BranchPage,
    BranchRef,
    CompareBranch,
    DiffBranch,
    Discarded,
    ListBranches,
)

from ..git.command import split_names
from ..git.merge import Merge
from ..git.worktrees import Worktree
from ..paging import by_age, paginate
from ..principal import current
from .branches import Branch, Branches

PATCH_BYTES = 4 * 1024 * 1024
STATUSES = {"A": "added", "D": "deleted"}
COMPARE = ("diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv")


class Review:
    def __init__(self, branches: Branches) -> None:
        self._branches = branches

    async def unmerged(self, params: ListBranches) -> BranchPage:
        only = params.cwd and (await self._branches.repository(params.cwd)).common
        found = []
        for branch in await self._branches.known():
            stored = branch.stored
            wanted = params.user in (None, stored.user) and params.sandbox_id in (None, stored.sandbox_id)
            if wanted and only in (None, branch.repository.common) and (info := await self._listed(branch)):
                found.append(replace(info, check=info.check and replace(info.check, output="")))
        page, cursor = paginate(
            found, lambda each: by_age(each.committed_at, each.repository + each.branch), params
        )
        return BranchPage(branches=page, next_cursor=cursor)

    async def _listed(self, branch: Branch) -> BranchInfo | None:
        try:
            tip = await branch.repository.resolve(f"refs/heads/{branch.name}")
            if tip is None:
                await self._branches.forget(branch)
                return None
            info, _ = await _compare(branch, None, tip)
        except (GitFailed, InvalidParams):  # Its repository is away, or has nothing to compare it with.
            return None
        return info if info.ahead else None

    async def describe(self, params: CompareBranch) -> BranchDetails:
        branch = await self._branches.find(params)
        info, merge = await _compare(branch, params.base, await branch.tip())
        repository, base = branch.repository, await merge.base()
        new = set(await merge.new_commits())
        commits = [each for each in await repository.commits(base, info.commit) if each.sha in new]
        kinds = split_names(await repository.git.run(*COMPARE, "-z", "--name-status", base, info.commit))[::2]
        counts = split_names(await repository.git.run(*COMPARE, "-z", "--numstat", base, info.commit))
        files = []
        for kind, counted in zip(kinds, counts, strict=True):
            *lines, path = counted.split("\t", 2)
            added, deleted = (None if each == "-" else int(each) for each in lines)
            status = STATUSES.get(kind, "modified")
            files.append(
                BranchFile(path=path_to_wire(path), status=status, additions=added, deletions=deleted)
            )
        left_by = None if info.live else branch.stored.sandbox
        is_own = current().has_mirror(info.repository)
        return BranchDetails(
            **asdict(info), commits=commits, files=files, sandbox=left_by, in_own_mirror=is_own
        )

    async def diff(self, params: DiffBranch) -> BranchDiff:
        branch = await self._branches.find(params)
        info, merge = await _compare(branch, params.base, await branch.tip())
        git = branch.repository.git.with_env(GIT_LITERAL_PATHSPECS="1")
        paths = [path_from_wire(params.path)] if params.path else []
        with tempfile.NamedTemporaryFile() as patch:
            await git.run(
                *COMPARE, "-p", f"--output={patch.name}", await merge.base(), info.commit, "--", *paths
            )
            text = (await asyncio.to_thread(patch.read, PATCH_BYTES)).decode(errors="replace")
            return BranchDiff(patch=text, truncated=bool(patch.read(1)))

    async def discard(self, ref: BranchRef) -> Discarded:
        branch = await self._branches.find(ref)
        repository, name = branch.repository, branch.name
        if branch.entry is not None:
            raise BranchInUse(f"The sandbox {branch.entry.id!r} has the branch {name!r}. Close it first.")
        if branch.stored.sandbox_id is None:
            raise GitFailed(f"No sandbox has had the branch {name!r}, so it is not codework's to delete.")
        async with repository.lock("worktrees"):
            worktree = await Worktree.locate(repository, name)
            worktree.check_free()
            if worktree.path.exists():
                raise BranchInUse(
                    f"The branch {name!r} has uncommitted work at {worktree.path}. "
                    "`codework prune` saves that to a ref, and frees the branch."
                )
            tip = await branch.tip()
            saved = await repository.keep(tip, name, "discarded")
            await repository.update_refs(f"delete refs/heads/{name} {tip}", why="discard")
        await self._branches.forget(branch)
        return Discarded(saved_ref=saved)


async def _compare(branch: Branch, base: str | None, tip: str) -> tuple[BranchInfo, Merge]:
    repository, stored, base = branch.repository, branch.stored, base or await branch.base()
    target = await repository.starting_commit(base, "base")
    merge = await branch.against(target, tip)
    info = BranchInfo(
        branch=branch.name,
        repository=stored.root,
        sandbox_id=stored.sandbox_id,
        live=branch.entry is not None,
        run_id=stored.run_id,
        base=base,
        commit=tip,
        ahead=len(await merge.new_commits()),
        behind=int(await repository.git.run("rev-list", "--count", f"{tip}..{target}")),
        committed_at=int((await repository.git.run("rev-list", "-1", "--timestamp", tip)).split()[0]),
        check=stored.check,
        merge_status=stored.merge_status,
    )
    return info, merge
