"""Brings another branch's commits into a sandbox's. Git runs inside, where an agent can resolve conflicts."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping

from codework_protocol.errors import GitFailed, Unsupported
from codework_protocol.files import path_to_wire
from codework_protocol.merges import UpdateResult, UpdateSandbox

from ..git.command import name_some, split_names
from ..git.repository import UNFINISHED
from ..mirrors.service import Mirrors
from ..sandboxes.interface import TriesCommits
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from .branches import Branch, Branches

GIT_SECONDS = 1800
HALF_DONE = f"""for name in {" ".join(UNFINISHED)}; do
    [[ ! -e $(git rev-parse --git-path $name) ]] || {{ echo $name; break; }}; done"""
CONFLICTS = "git diff-files -z --name-only --diff-filter=U"
EDITED = "git status --porcelain -z --no-renames --untracked-files=all --ignore-submodules=all"


class Updates:
    def __init__(self, registry: Registry, execs: Execs, branches: Branches, mirrors: Mirrors) -> None:
        self._registry, self._execs, self._branches, self._mirrors = registry, execs, branches, mirrors

    async def update(self, params: UpdateSandbox) -> UpdateResult:
        """Safe to repeat: a conflict that is still open is reported again. It waits for a run there."""
        async with self._registry.use(params.sandbox_id) as entry:
            branch, sandbox = await self._branches.of(entry), entry.sandbox
            if not isinstance(sandbox, TriesCommits):
                raise Unsupported(f"The {entry.params.driver} driver cannot update a sandbox.")
            async with entry.branch_turn:
                source = params.source or await branch.base()
                await self._mirrors.refresh(branch.repository.root, source, entry.tell)
                commit = await branch.repository.starting_commit(source, "from")
                await sandbox.receive(commit)
                update = _Update(branch, SandboxHandle(entry, self._execs), source, commit)
                status, paths, output = await update.run(params.strategy)
                paths = [path_to_wire(each) for each in paths]
                return UpdateResult(status=status, commit=await branch.tip(), paths=paths, output=output)


_Outcome = tuple[str, list[str], str]
"""The status, the paths and the output."""


class _Update:
    def __init__(self, branch: Branch, handle: SandboxHandle, source: str, commit: str) -> None:
        self._branch, self._handle, self._source, self._commit = branch, handle, source, commit

    async def run(self, strategy: str) -> _Outcome:
        branch, commit, repository = self._branch, self._commit, self._branch.repository
        if stopped := await self._half_done():
            return stopped
        if (
            await ask_git(self._handle, "git symbolic-ref -q HEAD || true")
        ).strip() != f"refs/heads/{branch.name}":
            return "blocked", [], f"Git in the sandbox has left the branch {branch.name}. Check it out again."
        tip = await branch.tip()
        has_merges = strategy == "rebase" and await repository.git.run(
            "rev-list", "--merges", f"{commit}..{tip}"
        )
        if await repository.is_ancestor(commit, tip) and not has_merges:
            return "nothing", [], f"{branch.name} has all the commits of {self._source}."
        edited = split_names(await ask_git(self._handle, EDITED))
        incoming = await repository.git.run(
            "diff-tree", "-r", "-z", "--name-only", await self._base(tip), commit
        )
        if paths := sorted({each[3:] for each in edited}.intersection(split_names(incoming))):
            return "blocked", paths, f"Uncommitted changes are in the way ({name_some(paths)}). Commit them."
        if strategy == "rebase":
            command = f"git rebase --autostash --no-autosquash {commit}"
        else:  # Git merges around edits, but not around staged ones.
            stash = "--autostash" if any(each[0] not in " ?" for each in edited) else "--no-autostash"
            message = shlex.quote(f"Merge {self._source} into {branch.name}")
            command = f"git merge --ff --no-edit --no-overwrite-ignore {stash} -m {message} {commit}"
        done = await self._handle.exec(f"{command} 2>&1", timeout=GIT_SECONDS)
        said = done.stdout.decode(errors="replace").strip()[-4000:]
        return await self._half_done() or ("blocked" if done.exit_code else "updated", [], said)

    async def _base(self, tip: str) -> str:
        if base := await self._branch.repository.git.ask("merge-base", tip, self._commit):
            return base
        raise GitFailed(f"{self._branch.name} and {self._source} have no commit in common.")

    async def _half_done(self) -> _Outcome | None:
        marker = (await ask_git(self._handle, HALF_DONE)).strip()
        paths = sorted(set(split_names(await ask_git(self._handle, CONFLICTS))))
        if not (marker or paths):
            return None
        steps = [f"Resolve the conflicts in {name_some(paths)}, and `git add` those files."] * bool(paths)
        if marker.startswith("rebase"):
            steps.append("Run `GIT_EDITOR=true git rebase --continue`, and go on so until the rebase ends.")
        elif marker:
            steps.append("Finish with `git commit --no-edit`.")
        what = "rebase" if marker.startswith("rebase") else "merge"
        return "conflict", paths, " ".join([f"A {what} is half done on {self._branch.name}.", *steps])


async def ask_git(
    handle: SandboxHandle, script: str, stdin: bytes = b"", env: Mapping[str, str] | None = None
) -> str:
    """The output of a script of git commands in a sandbox."""
    done = await handle.exec(script, stdin=stdin, env=env, timeout=GIT_SECONDS)
    if done.exit_code or done.truncated:
        raise GitFailed(f"Git failed in the sandbox: {done.stderr.decode(errors='replace')[-2000:]}")
    return os.fsdecode(done.stdout)
