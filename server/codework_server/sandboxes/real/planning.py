"""Decides, before anything is made, what a create means and whether the policy allows it."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from codework_protocol.errors import Forbidden, GitFailed, InvalidParams, Unsupported

from ...config import Policy
from ...git import copies
from ...git.repository import HostRepository, NotARepository, check_branch_name
from ...principal import current
from ..driver import Spec
from .records import FilesKind, RealRecord, scratch_folder
from .sandbox import RealSandbox

OWN_BRANCH = re.compile(r"codework/(run|mcp|acp|tmp)-[0-9a-f]+")
"""The names that runs, bridges and a project's defaults make up."""


def is_within(path: str | Path, roots: Sequence[str] | None) -> bool:
    real = Path(os.path.realpath(path))
    return roots is None or any(real.is_relative_to(Path(root).expanduser().resolve()) for root in roots)


def check_root(path: str | Path, policy: Policy) -> None:
    current().require_below("repositories", os.fspath(path))
    if not is_within(path, policy.repository_roots):
        raise Forbidden(f"{path} is outside the `repository_roots` that the policy in config.toml allows.")


async def allowed_repository(cwd: str | None, policy: Policy) -> HostRepository:
    if cwd is None or not os.path.isabs(cwd) or "\0" in cwd:
        raise InvalidParams(
            "`cwd` must be the absolute path of a folder in a repository on the daemon's host."
        )
    check_root(cwd, policy)
    repository = await HostRepository.find(cwd)
    check_root(repository.root, policy)
    return repository


def source_repository(spec: Spec) -> HostRepository | None:
    """The repository that holds the snapshot which a fork starts from."""
    source = spec.origin and spec.origin.sandbox
    return source.repository.host if isinstance(source, RealSandbox) and source.repository else None


async def plan(spec: Spec, scratch: bool, in_place: bool, home: Path, policy: Policy) -> RealRecord:
    """`in_place` says that the driver may work in `cwd` itself."""
    params, source = spec.params, source_repository(spec)
    branch = params.branch
    if spec.origin and branch is None:
        if source and not scratch:
            name = spec.origin.sandbox.branch or "codework"
            branch = f"{name}-fork-{secrets.token_hex(3)}"
        scratch = branch is None
    elif scratch and branch is not None and not spec.origin:
        raise InvalidParams("`options.scratch` and `branch` rule each other out. Give one of them.")
    if branch is not None:
        return await plan_worktree(spec, branch, params.cwd or (str(source.root) if source else None), policy)
    if not scratch and not in_place:
        raise InvalidParams(
            f"The {params.driver} driver needs a `branch`, or `options.scratch` for an empty workspace."
        )
    if params.copy_to_worktree or params.base_branch:
        name = "copyToWorktree" if params.copy_to_worktree else "baseBranch"
        raise Unsupported(f"Without a `branch` there is no worktree, so `{name}` cannot be used.")
    if scratch:
        return await _plan_scratch(params.cwd, scratch_folder(home, spec.key), policy)
    return await _plan_folder(params.cwd, policy)


async def plan_worktree(spec: Spec, branch: str, cwd: str | None, policy: Policy) -> RealRecord:
    repository = await allowed_repository(cwd, policy)
    check_branch_name(branch)
    # Git cannot have both a branch and a folder of branches by one name.
    if OWN_BRANCH.fullmatch(branch) and await repository.resolve("refs/heads/codework"):
        branch = branch.replace("/", "-")
    for path in spec.params.copy_to_worktree:
        copies.checked_path(repository.root, path)
    return RealRecord(
        kind=FilesKind.WORKTREE, root=str(repository.root), common=str(repository.common), branch=branch
    )


async def _plan_scratch(cwd: str | None, path: Path, policy: Policy) -> RealRecord:
    try:
        root = str((await allowed_repository(cwd, policy)).root)
    except (InvalidParams, Forbidden, GitFailed):
        root = None
    return RealRecord(kind=FilesKind.SCRATCH, path=str(path), root=root)


async def _plan_folder(cwd: str | None, policy: Policy) -> RealRecord:
    if cwd is None or not os.path.isdir(cwd):
        given = "" if cwd is None else f"; {cwd!r} is not"
        raise InvalidParams(f"`cwd` must be a folder on the daemon's host, to work in{given}.")
    check_root(cwd, policy)
    record = RealRecord(kind=FilesKind.FOLDER, path=os.path.realpath(cwd))
    try:
        repository = await allowed_repository(cwd, policy)
    except (NotARepository, Forbidden):
        return record
    record.root = str(repository.root)
    # The repository's snapshots would not hold a folder that it ignores.
    if (
        record.path == record.root
        or await repository.git.ask("check-ignore", "-q", f"{record.path}/") is None
    ):
        record.common = str(repository.common)
        record.git_folder = await repository.git.run("rev-parse", "--absolute-git-dir")
    return record
