# Generated from the method table by `make generate`. Do not edit.
# fmt: off
# ruff: noqa: E501, I001
"""The blocking twins of the client and its handles."""

from __future__ import annotations

from .backlogs import Backlog
from .backlogs import Task
from .client import Client
from .client import HostPath
from .drivers import DriverChoice
from .execs import OnOutput
from .fetching import Fetched
from .generated_methods import Methods
from .portal import Twin
from .processes import Process
from .progress import Copied
from .progress import OnProgress
from .runs import Agent
from .runs import OnEvent
from .runs import Run
from .runs import RunOptions
from .sandbox import Place
from .sandbox import Sandbox
from .sandbox import Session
from .watches import Watch
from .watches import _POLL_MS
from codework_protocol import backlogs as _backlogs
from codework_protocol import base as _base
from codework_protocol import egress as _egress
from codework_protocol import events as _events
from codework_protocol import files as _files
from codework_protocol import merges as _merges
from codework_protocol import mirrors as _mirrors
from codework_protocol import ports as _ports
from codework_protocol import processes as _processes
from codework_protocol import projects as _projects
from codework_protocol import runs as _runs
from codework_protocol import sandboxes as _sandboxes
from codework_protocol import searches as _searches
from codework_protocol import server as _server
from codework_protocol import snapshots as _snapshots
from codework_protocol import steering as _steering
from codework_protocol import terminals as _terminals
from codework_protocol import tools as _tools
from codework_protocol import usage as _usage
from codework_protocol import users as _users
from codework_protocol.backlogs import BacklogInfo
from codework_protocol.base import Encoding
from codework_protocol.egress import Egress
from codework_protocol.events import Event
from codework_protocol.files import Entry
from codework_protocol.merges import MergeResult
from codework_protocol.merges import PullRequestSpec
from codework_protocol.merges import PushResult
from codework_protocol.merges import Strategy
from codework_protocol.merges import UpdateResult
from codework_protocol.processes import ProcessInfo
from codework_protocol.processes import ProcessOutput
from codework_protocol.processes import Signal
from codework_protocol.runs import RunInfo
from codework_protocol.runs import Undone
from codework_protocol.sandboxes import Closed
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.sandboxes import ExecResult
from codework_protocol.sandboxes import Hooks
from codework_protocol.sandboxes import SandboxInfo
from codework_protocol.sandboxes import SandboxLimits
from codework_protocol.sandboxes import SetupCache
from codework_protocol.sandboxes import Timeouts
from codework_protocol.searches import Match
from codework_protocol.searches import PathChanges
from codework_protocol.snapshots import Diff
from codework_protocol.snapshots import SnapshotInfo
from codework_protocol.steering import MessageInfo
from codework_protocol.steering import Question
from codework_protocol.terminals import TerminalResult
from collections.abc import Iterator
from collections.abc import Sequence
from typing import Any
from typing import Literal
from typing import Unpack
import os


class BlockingMethods(Twin):
    _async: Methods

    def rpc_discover(self) -> dict[str, Any]:
        'The OpenRPC document of this protocol.'
        return self._portal.run(self._async.rpc_discover())

    def server_info(self, *, drivers: bool | None=None) -> _server.ServerInfo:
        'The version, the limits, and each driver with the reason if it is unavailable.'
        return self._portal.run(self._async.server_info(drivers=drivers))

    def sandbox_create(self, *, driver: str | None=None, sandbox_id: str | None=None, options: dict[str, Any] | None=None, env: dict[str, str] | None=None, labels: dict[str, str] | None=None, limits: _sandboxes.SandboxLimits | dict[str, Any] | None=None, idle_timeout_seconds: float | None=None, idle_stop_seconds: float | None=None, branch: str | None=None, base_branch: str | None=None, cwd: str | None=None, repository: str | None=None, hooks: _sandboxes.Hooks | dict[str, Any] | None=None, setup_cache: _sandboxes.SetupCache | dict[str, Any] | None=None, copy_to_worktree: list[str] | None=None, copy_from: str | None=None, timeouts: _sandboxes.Timeouts | dict[str, Any] | None=None, egress: _egress.Egress | dict[str, Any] | None=None, secrets: dict[str, _egress.Secret | dict[str, Any]] | None=None) -> _sandboxes.SandboxInfo:
        'Makes a sandbox. If any step fails, all of it is undone.'
        return self._portal.run(self._async.sandbox_create(driver=driver, sandbox_id=sandbox_id, options=options, env=env, labels=labels, limits=limits, idle_timeout_seconds=idle_timeout_seconds, idle_stop_seconds=idle_stop_seconds, branch=branch, base_branch=base_branch, cwd=cwd, repository=repository, hooks=hooks, setup_cache=setup_cache, copy_to_worktree=copy_to_worktree, copy_from=copy_from, timeouts=timeouts, egress=egress, secrets=secrets))

    def sandbox_get(self, *, sandbox_id: str) -> _sandboxes.SandboxInfo:
        'Describes a sandbox.'
        return self._portal.run(self._async.sandbox_get(sandbox_id=sandbox_id))

    def sandbox_list(self, *, cursor: str | None=None, limit: int | None=None, labels: dict[str, str] | None=None, user: str | None=None) -> _sandboxes.SandboxPage:
        'Lists the live sandboxes, oldest first.'
        return self._portal.run(self._async.sandbox_list(cursor=cursor, limit=limit, labels=labels, user=user))

    def sandbox_exec(self, *, sandbox_id: str | None=None, command: str, session_id: str | None=None, cwd: str | None=None, env: dict[str, str] | None=None, stdin: str | None=None, timeout_ms: int | None=None, encoding: Literal['utf-8', 'utf8', 'base64'] | None=None, exec_id: str | None=None, stream: bool | None=None, user: str | None=None) -> _sandboxes.ExecResult:
        'Runs a bash command. One that fails or hits a limit is a result, not an error.'
        return self._portal.run(self._async.sandbox_exec(sandbox_id=sandbox_id, command=command, session_id=session_id, cwd=cwd, env=env, stdin=stdin, timeout_ms=timeout_ms, encoding=encoding, exec_id=exec_id, stream=stream, user=user))

    def sandbox_cancel(self, *, sandbox_id: str, exec_id: str) -> _sandboxes.Cancelled:
        'Stops an exec, which then returns its output so far.'
        return self._portal.run(self._async.sandbox_cancel(sandbox_id=sandbox_id, exec_id=exec_id))

    def sandbox_close(self, *, sandbox_id: str, discard: bool | None=None) -> _sandboxes.Closed:
        'Ends a sandbox and all that runs in it. Safe to repeat.'
        return self._portal.run(self._async.sandbox_close(sandbox_id=sandbox_id, discard=discard))

    def sandbox_share(self, *, sandbox_id: str, user: str, access: Literal['use', 'view', 'none'] | None=None) -> _sandboxes.SandboxInfo:
        'Lets another user use or view a sandbox, or takes that back at once.'
        return self._portal.run(self._async.sandbox_share(sandbox_id=sandbox_id, user=user, access=access))

    def sandbox_prune(self, *, cwd: str | None=None, dry_run: bool | None=None) -> _sandboxes.Pruned:
        'Saves preserved worktrees to refs and reclaims them, with any orphaned container.'
        return self._portal.run(self._async.sandbox_prune(cwd=cwd, dry_run=dry_run))

    def image_build(self, *, cwd: str, driver: str | None=None, image: str | None=None, dockerfile: str | None=None, context: str | None=None, args: dict[str, str] | None=None) -> _sandboxes.ImageBuilt:
        "Builds a repository's sandbox image, with `image.progress` notifications."
        return self._portal.run(self._async.image_build(cwd=cwd, driver=driver, image=image, dockerfile=dockerfile, context=context, args=args))

    def project_get(self, *, cwd: str, driver: str | None=None, text: str | None=None) -> _projects.ProjectInfo:
        "A repository's defaults for `sandbox.create` and `run.start`."
        return self._portal.run(self._async.project_get(cwd=cwd, driver=driver, text=text))

    def project_trust(self, *, cwd: str, digest: str | None=None, text: str | None=None) -> _base.Nothing:
        "Lets a repository's defaults, as they are now, reach the host."
        return self._portal.run(self._async.project_trust(cwd=cwd, digest=digest, text=text))

    def sandbox_merge(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None, into: str | None=None, strategy: Literal['merge', 'squash', 'rebase'] | None=None, check: str | None=None, check_timeout_ms: int | None=None, message: str | None=None, merge_anyway: bool | None=None, sandbox: _sandboxes.CreateSandbox | dict[str, Any] | None=None) -> _merges.MergeResult:
        "Merges a sandbox's branch into one of the host's, if a check passes on the result."
        return self._portal.run(self._async.sandbox_merge(sandbox_id=sandbox_id, branch=branch, cwd=cwd, into=into, strategy=strategy, check=check, check_timeout_ms=check_timeout_ms, message=message, merge_anyway=merge_anyway, sandbox=sandbox))

    def sandbox_update(self, *, sandbox_id: str, source: str | None=None, strategy: Literal['merge', 'rebase'] | None=None) -> _merges.UpdateResult:
        "Merges another branch into a sandbox's, or rebases onto it. Conflicts stay there."
        return self._portal.run(self._async.sandbox_update(sandbox_id=sandbox_id, source=source, strategy=strategy))

    def sandbox_push(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None, remote: str | None=None, force: bool | None=None, pull_request: bool | _merges.PullRequestSpec | dict[str, Any] | None=None, push_anyway: bool | None=None) -> _merges.PushResult:
        "Pushes a sandbox's branch from the host, and can open a pull request."
        return self._portal.run(self._async.sandbox_push(sandbox_id=sandbox_id, branch=branch, cwd=cwd, remote=remote, force=force, pull_request=pull_request, push_anyway=push_anyway))

    def branch_list(self, *, cursor: str | None=None, limit: int | None=None, cwd: str | None=None, user: str | None=None, sandbox_id: str | None=None) -> _merges.BranchPage:
        'Lists work not yet merged: the branches that sandboxes have or left, oldest first.'
        return self._portal.run(self._async.branch_list(cursor=cursor, limit=limit, cwd=cwd, user=user, sandbox_id=sandbox_id))

    def branch_get(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None, base: str | None=None) -> _merges.BranchDetails:
        "A branch's unmerged commits, the files that they change, and its last check."
        return self._portal.run(self._async.branch_get(sandbox_id=sandbox_id, branch=branch, cwd=cwd, base=base))

    def branch_diff(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None, base: str | None=None, path: str | None=None) -> _merges.BranchDiff:
        "What a branch's unmerged commits change, whole or in one file."
        return self._portal.run(self._async.branch_diff(sandbox_id=sandbox_id, branch=branch, cwd=cwd, base=base, path=path))

    def branch_discard(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None) -> _merges.Discarded:
        'Deletes a branch that a closed sandbox left, and keeps its commits under a ref.'
        return self._portal.run(self._async.branch_discard(sandbox_id=sandbox_id, branch=branch, cwd=cwd))

    def branch_bundle(self, *, sandbox_id: str | None=None, branch: str | None=None, cwd: str | None=None, known: list[str] | None=None) -> _mirrors.BranchBundle:
        "Packs a branch's commits as a git bundle, for `transfer.read`."
        return self._portal.run(self._async.branch_bundle(sandbox_id=sandbox_id, branch=branch, cwd=cwd, known=known))

    def repository_find(self, *, cwd: str | None=None, repository: str | None=None) -> _mirrors.RepositoryInfo:
        'The repository that a `cwd` is in, if the caller may use it, or their mirror of a URL.'
        return self._portal.run(self._async.repository_find(cwd=cwd, repository=repository))

    def mirror_open(self, *, name: str, key: str, object_format: Literal['sha1', 'sha256'] | None=None) -> _mirrors.MirrorState:
        "Finds or makes the mirror of a checkout on the caller's machine, and says what it has."
        return self._portal.run(self._async.mirror_open(name=name, key=key, object_format=object_format))

    def mirror_update(self, *, cwd: str, head: str, head_branch: str | None=None, bundle: str | None=None, shallow: list[str] | None=None, branches: dict[str, _mirrors.SentBranch | dict[str, Any]] | None=None, tags: dict[str, str] | None=None, name: str | None=None, email: str | None=None, env_file: str | None=None, files: str | None=None, file_set: str | None=None, lfs: dict[str, str] | None=None, submodules: dict[str, _mirrors.SentSubmodule | dict[str, Any]] | None=None) -> _mirrors.MirrorUpdated:
        'Brings that mirror in step with the checkout. It drops no commit that was made on the host.'
        return self._portal.run(self._async.mirror_update(cwd=cwd, head=head, head_branch=head_branch, bundle=bundle, shallow=shallow, branches=branches, tags=tags, name=name, email=email, env_file=env_file, files=files, file_set=file_set, lfs=lfs, submodules=submodules))

    def mirror_list(self, *, user: str | None=None, sandbox_id: str | None=None) -> _mirrors.MirrorList:
        "Lists the mirrors of URLs and of callers' checkouts."
        return self._portal.run(self._async.mirror_list(user=user, sandbox_id=sandbox_id))

    def mirror_delete(self, *, cwd: str) -> _base.Nothing:
        'Deletes a mirror, with all work in it that was not fetched or pushed.'
        return self._portal.run(self._async.mirror_delete(cwd=cwd))

    def transfer_write(self, *, transfer_id: str, offset: int | None=None, content: str) -> _base.Nothing:
        'Stores a piece of a file for `mirror.update`.'
        return self._portal.run(self._async.transfer_write(transfer_id=transfer_id, offset=offset, content=content))

    def transfer_read(self, *, transfer_id: str, offset: int | None=None) -> _mirrors.TransferPiece:
        'Reads a piece of a file that `branch.bundle` has made.'
        return self._portal.run(self._async.transfer_read(transfer_id=transfer_id, offset=offset))

    def sandbox_snapshot(self, *, sandbox_id: str, snapshot_id: str | None=None, label: str | None=None) -> _snapshots.SnapshotInfo:
        "Records the sandbox's files as they are now."
        return self._portal.run(self._async.sandbox_snapshot(sandbox_id=sandbox_id, snapshot_id=snapshot_id, label=label))

    def sandbox_restore(self, *, sandbox_id: str, snapshot_id: str) -> _snapshots.Restored:
        "Puts a snapshot's files back, after taking a snapshot of what it replaces."
        return self._portal.run(self._async.sandbox_restore(sandbox_id=sandbox_id, snapshot_id=snapshot_id))

    def sandbox_diff(self, *, sandbox_id: str, snapshot_id: str | None=None, from_start: bool | None=None, to_snapshot_id: str | None=None, path: str | None=None) -> _snapshots.Diff:
        'What changed since a snapshot, as a patch.'
        return self._portal.run(self._async.sandbox_diff(sandbox_id=sandbox_id, snapshot_id=snapshot_id, from_start=from_start, to_snapshot_id=to_snapshot_id, path=path))

    def sandbox_fork(self, *, sandbox_id: str, snapshot_id: str | None=None, new_sandbox_id: str | None=None, driver: str | None=None, options: dict[str, Any] | None=None, cwd: str | None=None, branch: str | None=None, base_branch: str | None=None, env: dict[str, str] | None=None, labels: dict[str, str] | None=None, limits: _sandboxes.SandboxLimits | dict[str, Any] | None=None, idle_timeout_seconds: float | None=None, hooks: _sandboxes.Hooks | dict[str, Any] | None=None, timeouts: _sandboxes.Timeouts | dict[str, Any] | None=None, keep_installed: bool | None=None, session_id: str | None=None) -> _snapshots.Forked:
        'Makes a new sandbox with the same files, on the same driver or another.'
        return self._portal.run(self._async.sandbox_fork(sandbox_id=sandbox_id, snapshot_id=snapshot_id, new_sandbox_id=new_sandbox_id, driver=driver, options=options, cwd=cwd, branch=branch, base_branch=base_branch, env=env, labels=labels, limits=limits, idle_timeout_seconds=idle_timeout_seconds, hooks=hooks, timeouts=timeouts, keep_installed=keep_installed, session_id=session_id))

    def snapshot_list(self, *, cursor: str | None=None, limit: int | None=None, sandbox_id: str) -> _snapshots.SnapshotPage:
        "Lists a sandbox's snapshots."
        return self._portal.run(self._async.snapshot_list(cursor=cursor, limit=limit, sandbox_id=sandbox_id))

    def snapshot_delete(self, *, sandbox_id: str, snapshot_id: str) -> _base.Nothing:
        'Deletes a snapshot.'
        return self._portal.run(self._async.snapshot_delete(sandbox_id=sandbox_id, snapshot_id=snapshot_id))

    def fs_write(self, *, sandbox_id: str, path: str, content: str, encoding: Literal['utf-8', 'utf8', 'base64'] | None=None, mode: int | None=None, append: bool | None=None, if_version: str | None=None, part: _files.Part | dict[str, Any] | None=None) -> _files.Written:
        'Writes a file, and makes its parent folders.'
        return self._portal.run(self._async.fs_write(sandbox_id=sandbox_id, path=path, content=content, encoding=encoding, mode=mode, append=append, if_version=if_version, part=part))

    def fs_read(self, *, sandbox_id: str, path: str, encoding: Literal['utf-8', 'utf8', 'base64'] | None=None, offset: int | None=None, length: int | None=None, snapshot_id: str | None=None, with_version: bool | None=None) -> _files.FileContent:
        'Reads a file, or a range of it.'
        return self._portal.run(self._async.fs_read(sandbox_id=sandbox_id, path=path, encoding=encoding, offset=offset, length=length, snapshot_id=snapshot_id, with_version=with_version))

    def fs_edit(self, *, sandbox_id: str, path: str, old_text: str, new_text: str, replace_all: bool | None=None) -> _files.Edited:
        'Replaces exact text in a file.'
        return self._portal.run(self._async.fs_edit(sandbox_id=sandbox_id, path=path, old_text=old_text, new_text=new_text, replace_all=replace_all))

    def fs_list(self, *, cursor: str | None=None, limit: int | None=None, sandbox_id: str, path: str | None=None, recursive: bool | None=None) -> _files.EntryPage:
        'Lists a folder, sorted by path.'
        return self._portal.run(self._async.fs_list(cursor=cursor, limit=limit, sandbox_id=sandbox_id, path=path, recursive=recursive))

    def fs_stat(self, *, sandbox_id: str, path: str, follow: bool | None=None) -> _files.Entry:
        'Describes a path.'
        return self._portal.run(self._async.fs_stat(sandbox_id=sandbox_id, path=path, follow=follow))

    def fs_mkdir(self, *, sandbox_id: str, path: str) -> _base.Nothing:
        'Makes a folder and its parents. One that exists is no error.'
        return self._portal.run(self._async.fs_mkdir(sandbox_id=sandbox_id, path=path))

    def fs_remove(self, *, sandbox_id: str, path: str, recursive: bool | None=None) -> _base.Nothing:
        'Removes a file, a link or an empty folder; with `recursive`, any folder.'
        return self._portal.run(self._async.fs_remove(sandbox_id=sandbox_id, path=path, recursive=recursive))

    def fs_move(self, *, sandbox_id: str, path: str, to: str, overwrite: bool | None=None) -> _base.Nothing:
        'Renames a path, and makes the new parent folders.'
        return self._portal.run(self._async.fs_move(sandbox_id=sandbox_id, path=path, to=to, overwrite=overwrite))

    def fs_glob(self, *, cursor: str | None=None, limit: int | None=None, sandbox_id: str, pattern: str, path: str | None=None, ignore: bool | None=None, directories: bool | None=None) -> _searches.GlobPage:
        'Lists the files whose paths match a glob, sorted by path.'
        return self._portal.run(self._async.fs_glob(cursor=cursor, limit=limit, sandbox_id=sandbox_id, pattern=pattern, path=path, ignore=ignore, directories=directories))

    def fs_search(self, *, cursor: str | None=None, limit: int | None=None, sandbox_id: str, pattern: str, path: str | None=None, glob: str | None=None, literal: bool | None=None, ignore_case: bool | None=None, ignore: bool | None=None, context: int | None=None, files_only: bool | None=None) -> _searches.MatchPage:
        'Finds the lines that match in text files, sorted by path and line.'
        return self._portal.run(self._async.fs_search(cursor=cursor, limit=limit, sandbox_id=sandbox_id, pattern=pattern, path=path, glob=glob, literal=literal, ignore_case=ignore_case, ignore=ignore, context=context, files_only=files_only))

    def fs_watch(self, *, sandbox_id: str, path: str | None=None, pattern: str | None=None, ignore: bool | None=None, notify: bool | None=None) -> _searches.Watching:
        'Starts to watch a folder for changes, made by any means.'
        return self._portal.run(self._async.fs_watch(sandbox_id=sandbox_id, path=path, pattern=pattern, ignore=ignore, notify=notify))

    def fs_changes(self, *, sandbox_id: str, watch_id: str, timeout_ms: int | None=None) -> _searches.PathChanges:
        "Takes a watch's changes since the last call; with `timeoutMs`, a long poll."
        return self._portal.run(self._async.fs_changes(sandbox_id=sandbox_id, watch_id=watch_id, timeout_ms=timeout_ms))

    def fs_unwatch(self, *, sandbox_id: str, watch_id: str) -> _base.Nothing:
        'Ends a watch.'
        return self._portal.run(self._async.fs_unwatch(sandbox_id=sandbox_id, watch_id=watch_id))

    def fs_import(self, *, sandbox_id: str, path: str | None=None, archive: str) -> _files.Imported:
        'Unpacks a tar archive into a folder.'
        return self._portal.run(self._async.fs_import(sandbox_id=sandbox_id, path=path, archive=archive))

    def fs_export(self, *, sandbox_id: str, path: str | None=None, paths: list[str] | None=None) -> _files.Exported:
        'Packs a folder as a tar archive.'
        return self._portal.run(self._async.fs_export(sandbox_id=sandbox_id, path=path, paths=paths))

    def process_start(self, *, sandbox_id: str, command: str, cwd: str | None=None, env: dict[str, str] | None=None) -> _processes.ProcessInfo:
        'Starts a bash command that goes on in the background, with no timeout.'
        return self._portal.run(self._async.process_start(sandbox_id=sandbox_id, command=command, cwd=cwd, env=env))

    def process_write(self, *, process_id: str, sandbox_id: str | None=None, content: str | None=None, encoding: Literal['utf-8', 'utf8', 'base64'] | None=None, close: bool | None=None, timeout_ms: int | None=None) -> _base.Nothing:
        "Writes to a process's stdin, or closes it."
        return self._portal.run(self._async.process_write(process_id=process_id, sandbox_id=sandbox_id, content=content, encoding=encoding, close=close, timeout_ms=timeout_ms))

    def process_read(self, *, process_id: str, sandbox_id: str | None=None, stdout_offset: int | None=None, stderr_offset: int | None=None, encoding: Literal['utf-8', 'utf8', 'base64'] | None=None, timeout_ms: int | None=None, stream: bool | None=None) -> _processes.ProcessOutput:
        "Returns a process's output after two offsets; with `timeoutMs`, a long poll."
        return self._portal.run(self._async.process_read(process_id=process_id, sandbox_id=sandbox_id, stdout_offset=stdout_offset, stderr_offset=stderr_offset, encoding=encoding, timeout_ms=timeout_ms, stream=stream))

    def process_wait(self, *, process_id: str, sandbox_id: str | None=None, timeout_ms: int | None=None) -> _processes.ProcessInfo:
        'Waits for a process to end.'
        return self._portal.run(self._async.process_wait(process_id=process_id, sandbox_id=sandbox_id, timeout_ms=timeout_ms))

    def process_kill(self, *, process_id: str, sandbox_id: str | None=None, signal: Literal['TERM', 'INT', 'HUP', 'KILL'] | None=None) -> _processes.ProcessInfo:
        'Ends a process and all that it started. Its output can still be read.'
        return self._portal.run(self._async.process_kill(process_id=process_id, sandbox_id=sandbox_id, signal=signal))

    def process_list(self, *, cursor: str | None=None, limit: int | None=None, sandbox_id: str) -> _processes.ProcessPage:
        "Lists a sandbox's processes, oldest first, with those that have ended."
        return self._portal.run(self._async.process_list(cursor=cursor, limit=limit, sandbox_id=sandbox_id))

    def session_create(self, *, sandbox_id: str, session_id: str | None=None) -> _sandboxes.SessionInfo:
        'Makes a session: a directory, variables, functions and a conversation of its own.'
        return self._portal.run(self._async.session_create(sandbox_id=sandbox_id, session_id=session_id))

    def session_get(self, *, session_id: str, sandbox_id: str | None=None) -> _sandboxes.SessionInfo:
        'Describes a session.'
        return self._portal.run(self._async.session_get(session_id=session_id, sandbox_id=sandbox_id))

    def session_list(self, *, cursor: str | None=None, limit: int | None=None, user: str | None=None, sandbox_id: str | None=None) -> _sandboxes.SessionPage:
        'Lists sessions, oldest first.'
        return self._portal.run(self._async.session_list(cursor=cursor, limit=limit, user=user, sandbox_id=sandbox_id))

    def session_close(self, *, session_id: str, sandbox_id: str | None=None) -> _base.Nothing:
        'Forgets a session and its conversation. Safe to repeat.'
        return self._portal.run(self._async.session_close(session_id=session_id, sandbox_id=sandbox_id))

    def events_read(self, *, run_id: str | None=None, sandbox_id: str | None=None, after: int | None=None, wait_ms: int | None=None, limit: int | None=None) -> _events.EventPage:
        'Returns the events after a `seq`; with `waitMs`, a long poll.'
        return self._portal.run(self._async.events_read(run_id=run_id, sandbox_id=sandbox_id, after=after, wait_ms=wait_ms, limit=limit))

    def events_subscribe(self, *, run_id: str | None=None, sandbox_id: str | None=None, after: int | None=None, wait_ms: int | None=None, limit: int | None=None) -> _events.Subscription:
        'Sends the events after a `seq` as `events` notifications. Not on plain HTTP.'
        return self._portal.run(self._async.events_subscribe(run_id=run_id, sandbox_id=sandbox_id, after=after, wait_ms=wait_ms, limit=limit))

    def events_unsubscribe(self, *, subscription_id: str) -> _base.Nothing:
        'Ends a subscription.'
        return self._portal.run(self._async.events_unsubscribe(subscription_id=subscription_id))

    def run_start(self, *, sandbox_id: str | None=None, sandbox: _sandboxes.CreateSandbox | dict[str, Any] | None=None, session_id: str | None=None, resume: str | None=None, fork: bool | None=None, close_sandbox: bool | None=None, agent: _runs.AgentSpec | dict[str, Any] | None=None, prompt: str | None=None, prompt_file: str | None=None, prompt_template: str | None=None, prompt_args: dict[str, str | int | float | bool] | None=None, name: str | None=None, max_iterations: int | None=None, completion_signal: str | list[str] | None=None, idle_timeout_seconds: float | None=None, completion_timeout_seconds: float | None=None, output: _runs.OutputSpec | dict[str, Any] | None=None, max_tokens: int | None=None, max_cost_usd: float | None=None, timeout_seconds: float | None=None, labels: dict[str, str] | None=None, rate_limit_wait_seconds: float | None=None, check: str | None=None, check_timeout_ms: int | None=None, max_fixes: int | None=None, require_signal: bool | None=None, ask: bool | None=None, require_approval: _steering.Approvals | dict[str, Any] | None=None, ask_timeout_seconds: float | None=None, branch_strategy: Literal['branch', 'merge-to-head'] | None=None, merge_anyway: bool | None=None) -> _runs.RunInfo:
        'Gives a prompt to an agent. The run goes on when the caller disconnects.'
        return self._portal.run(self._async.run_start(sandbox_id=sandbox_id, sandbox=sandbox, session_id=session_id, resume=resume, fork=fork, close_sandbox=close_sandbox, agent=agent, prompt=prompt, prompt_file=prompt_file, prompt_template=prompt_template, prompt_args=prompt_args, name=name, max_iterations=max_iterations, completion_signal=completion_signal, idle_timeout_seconds=idle_timeout_seconds, completion_timeout_seconds=completion_timeout_seconds, output=output, max_tokens=max_tokens, max_cost_usd=max_cost_usd, timeout_seconds=timeout_seconds, labels=labels, rate_limit_wait_seconds=rate_limit_wait_seconds, check=check, check_timeout_ms=check_timeout_ms, max_fixes=max_fixes, require_signal=require_signal, ask=ask, require_approval=require_approval, ask_timeout_seconds=ask_timeout_seconds, branch_strategy=branch_strategy, merge_anyway=merge_anyway))

    def run_wait(self, *, run_id: str, timeout_ms: int | None=None) -> _runs.RunInfo:
        'Waits for a run to end.'
        return self._portal.run(self._async.run_wait(run_id=run_id, timeout_ms=timeout_ms))

    def run_get(self, *, run_id: str, with_stdout: bool | None=None) -> _runs.RunInfo:
        'Describes a run.'
        return self._portal.run(self._async.run_get(run_id=run_id, with_stdout=with_stdout))

    def run_cancel(self, *, run_id: str) -> _runs.RunInfo:
        'Stops a run, and leaves its sandbox usable.'
        return self._portal.run(self._async.run_cancel(run_id=run_id))

    def run_send(self, *, run_id: str, text: str | None=None, approve: bool | None=None, question_id: str | None=None, message_id: str | None=None) -> _steering.MessageInfo:
        'Gives a message to a run that is under way, or answers its question. It is stored first.'
        return self._portal.run(self._async.run_send(run_id=run_id, text=text, approve=approve, question_id=question_id, message_id=message_id))

    def run_list(self, *, cursor: str | None=None, limit: int | None=None, user: str | None=None, sandbox_id: str | None=None, session_id: str | None=None, status: Literal['running', 'succeeded', 'failed', 'cancelled'] | None=None, search: str | None=None) -> _runs.RunPage:
        'Lists runs.'
        return self._portal.run(self._async.run_list(cursor=cursor, limit=limit, user=user, sandbox_id=sandbox_id, session_id=session_id, status=status, search=search))

    def run_diff(self, *, run_id: str) -> _snapshots.Diff:
        'What a run changed, as a patch. It is kept after the sandbox is gone.'
        return self._portal.run(self._async.run_diff(run_id=run_id))

    def run_patch(self, *, run_id: str, offset: int | None=None, length: int | None=None) -> _runs.PatchPiece:
        'A piece of what `run.diff` gives, for a patch of any size.'
        return self._portal.run(self._async.run_patch(run_id=run_id, offset=offset, length=length))

    def run_undo(self, *, run_id: str) -> _runs.Undone:
        "Puts the sandbox's files and branch back as they were before a run."
        return self._portal.run(self._async.run_undo(run_id=run_id))

    def usage_get(self, *, by: Literal['day', 'model', 'repository', 'label', 'user'] | None=None, since: str | None=None, until: str | None=None, user: str | None=None, labels: dict[str, str] | None=None) -> _usage.UsageReport:
        'Totals the tokens and the cost of runs, also of those that have been deleted.'
        return self._portal.run(self._async.usage_get(by=by, since=since, until=until, user=user, labels=labels))

    def backlog_start(self, *, tasks: list[_backlogs.TaskSpec | dict[str, Any]], sandbox: _sandboxes.CreateSandbox | dict[str, Any], agent: _runs.AgentSpec | dict[str, Any] | None=None, review: _runs.AgentSpec | dict[str, Any] | None=None, check: str | None=None, into: str | None=None, parallel: int | None=None, max_fixes: int | None=None, finish: Literal['merge', 'push', 'pull-request', 'ready'] | None=None, strategy: Literal['merge', 'squash', 'rebase'] | None=None, remote: str | None=None, name: str | None=None, max_cost_usd: float | None=None, max_tokens: int | None=None, run: _runs.StartRun | dict[str, Any] | None=None) -> _backlogs.BacklogInfo:
        'Takes each of a list of tasks to a tested commit. It goes on through restarts.'
        return self._portal.run(self._async.backlog_start(tasks=tasks, sandbox=sandbox, agent=agent, review=review, check=check, into=into, parallel=parallel, max_fixes=max_fixes, finish=finish, strategy=strategy, remote=remote, name=name, max_cost_usd=max_cost_usd, max_tokens=max_tokens, run=run))

    def backlog_get(self, *, backlog_id: str) -> _backlogs.BacklogInfo:
        'Describes a backlog and its tasks.'
        return self._portal.run(self._async.backlog_get(backlog_id=backlog_id))

    def backlog_wait(self, *, backlog_id: str, timeout_ms: int | None=None) -> _backlogs.BacklogInfo:
        "Waits for all of a backlog's tasks to end."
        return self._portal.run(self._async.backlog_wait(backlog_id=backlog_id, timeout_ms=timeout_ms))

    def backlog_list(self, *, cursor: str | None=None, limit: int | None=None, user: str | None=None, status: Literal['running', 'succeeded', 'failed', 'cancelled'] | None=None, sandbox_id: str | None=None) -> _backlogs.BacklogPage:
        'Lists backlogs.'
        return self._portal.run(self._async.backlog_list(cursor=cursor, limit=limit, user=user, status=status, sandbox_id=sandbox_id))

    def backlog_add(self, *, backlog_id: str, tasks: list[_backlogs.TaskSpec | dict[str, Any]]) -> _backlogs.BacklogInfo:
        'Adds tasks. A backlog that has ended goes on.'
        return self._portal.run(self._async.backlog_add(backlog_id=backlog_id, tasks=tasks))

    def backlog_retry(self, *, backlog_id: str, tasks: list[str] | None=None, max_cost_usd: float | None=None, max_tokens: int | None=None) -> _backlogs.BacklogInfo:
        'Tries tasks again that did not land, and those that were skipped because of them.'
        return self._portal.run(self._async.backlog_retry(backlog_id=backlog_id, tasks=tasks, max_cost_usd=max_cost_usd, max_tokens=max_tokens))

    def backlog_cancel(self, *, backlog_id: str, tasks: list[str] | None=None) -> _backlogs.BacklogInfo:
        'Stops tasks, by default all. Their branches are kept.'
        return self._portal.run(self._async.backlog_cancel(backlog_id=backlog_id, tasks=tasks))

    def terminal_open(self, *, sandbox_id: str, agent: _runs.AgentSpec | dict[str, Any] | None=None, prompt: str | None=None, session_id: str | None=None, env: dict[str, str] | None=None, rows: int | None=None, columns: int | None=None) -> _terminals.TerminalInfo:
        "Starts an agent's own interface, or bash, on a terminal. It is closed if unread for 30 seconds."
        return self._portal.run(self._async.terminal_open(sandbox_id=sandbox_id, agent=agent, prompt=prompt, session_id=session_id, env=env, rows=rows, columns=columns))

    def terminal_read(self, *, terminal_id: str, offset: int | None=None, wait_ms: int | None=None) -> _terminals.TerminalOutput:
        "Returns a terminal's output after an offset; with `waitMs`, a long poll."
        return self._portal.run(self._async.terminal_read(terminal_id=terminal_id, offset=offset, wait_ms=wait_ms))

    def terminal_write(self, *, terminal_id: str, data: bytes) -> _base.Nothing:
        'Types on a terminal.'
        return self._portal.run(self._async.terminal_write(terminal_id=terminal_id, data=data))

    def terminal_resize(self, *, terminal_id: str, rows: int, columns: int) -> _base.Nothing:
        "Sets a terminal's size."
        return self._portal.run(self._async.terminal_resize(terminal_id=terminal_id, rows=rows, columns=columns))

    def terminal_close(self, *, terminal_id: str) -> _terminals.TerminalResult:
        'Kills what still runs on a terminal, and returns its exit code and commits.'
        return self._portal.run(self._async.terminal_close(terminal_id=terminal_id))

    def egress_get(self, *, sandbox_id: str) -> _egress.EgressInfo:
        'What a sandbox may reach, and the hosts that it has asked for.'
        return self._portal.run(self._async.egress_get(sandbox_id=sandbox_id))

    def egress_set(self, *, sandbox_id: str, allow: list[str] | None=None, presets: list[str] | None=None, add: list[str] | None=None, remove: list[str] | None=None) -> _egress.EgressInfo:
        'Changes what a live sandbox may reach, and cuts the connections that it no longer may have.'
        return self._portal.run(self._async.egress_set(sandbox_id=sandbox_id, allow=allow, presets=presets, add=add, remove=remove))

    def secret_set(self, *, value: str | None=None, from_env: str | None=None, hosts: list[str] | None=None, sandbox_id: str, name: str) -> _base.Nothing:
        'Adds a secret, or rotates one under the same placeholder.'
        return self._portal.run(self._async.secret_set(value=value, from_env=from_env, hosts=hosts, sandbox_id=sandbox_id, name=name))

    def secret_remove(self, *, sandbox_id: str, name: str) -> _base.Nothing:
        'Removes a secret. Safe to repeat.'
        return self._portal.run(self._async.secret_remove(sandbox_id=sandbox_id, name=name))

    def port_connect(self, *, sandbox_id: str, port: int) -> _ports.PortConnection:
        "Connects to a port on a real sandbox's loopback. It is closed if unused for 60 seconds."
        return self._portal.run(self._async.port_connect(sandbox_id=sandbox_id, port=port))

    def port_read(self, *, sandbox_id: str, connection_id: str) -> _ports.PortData:
        'Takes what the server has sent, and waits up to 20 seconds for any.'
        return self._portal.run(self._async.port_read(sandbox_id=sandbox_id, connection_id=connection_id))

    def port_write(self, *, sandbox_id: str, connection_id: str, data: str) -> _base.Nothing:
        'Sends bytes to the server.'
        return self._portal.run(self._async.port_write(sandbox_id=sandbox_id, connection_id=connection_id, data=data))

    def port_close(self, *, sandbox_id: str, connection_id: str) -> _base.Nothing:
        'Ends a connection. Safe to repeat.'
        return self._portal.run(self._async.port_close(sandbox_id=sandbox_id, connection_id=connection_id))

    def tool_list(self) -> _tools.ToolList:
        "Lists the built-in agent's tools, and the plugins that are broken."
        return self._portal.run(self._async.tool_list())

    def tool_call(self, *, sandbox_id: str | None=None, session_id: str | None=None, name: str, input: dict[str, Any] | None=None, exec_id: str | None=None) -> _tools.ToolResult:
        'Calls a tool in a sandbox, with no model. A tool that fails is a result, not an error.'
        return self._portal.run(self._async.tool_call(sandbox_id=sandbox_id, session_id=session_id, name=name, input=input, exec_id=exec_id))

    def user_set(self, *, user: str, name: str | None=None, email: str | None=None, quota: _users.Quota | dict[str, Any] | None=None, policy: _users.UserPolicy | dict[str, Any] | None=None, reset: list[str] | None=None) -> _users.UserInfo:
        "Changes a user's name, quotas or grants, or the default for all."
        return self._portal.run(self._async.user_set(user=user, name=name, email=email, quota=quota, policy=policy, reset=reset))

    def user_get(self, *, user: str | None=None) -> _users.UserInfo:
        "A user's settings, and what they and each of their sandboxes use."
        return self._portal.run(self._async.user_get(user=user))

    def user_list(self) -> _users.UserList:
        'Lists the users, with what each uses.'
        return self._portal.run(self._async.user_list())

    def user_delete(self, *, user: str) -> _users.UserDeleted:
        'Deletes a user with all their data. One that failed can be repeated.'
        return self._portal.run(self._async.user_delete(user=user))

    def audit_list(self, *, cursor: str | None=None, limit: int | None=None, user: str | None=None, method: str | None=None) -> _users.AuditPage:
        'Who made, or tried to make, which change.'
        return self._portal.run(self._async.audit_list(cursor=cursor, limit=limit, user=user, method=method))

    def token_create(self, *, user: str | None=None, label: str | None=None, sandbox_id: str | None=None, read_only: bool | None=None, expires_seconds: float | None=None) -> _users.NewToken:
        "Makes a token. It is no wider than the caller's own, and ends with that."
        return self._portal.run(self._async.token_create(user=user, label=label, sandbox_id=sandbox_id, read_only=read_only, expires_seconds=expires_seconds))

    def token_list(self, *, user: str | None=None) -> _users.TokenList:
        'Lists tokens, without their secrets.'
        return self._portal.run(self._async.token_list(user=user))

    def token_revoke(self, *, token_id: str) -> _base.Nothing:
        'Ends a token and those that it made, with their calls and connections.'
        return self._portal.run(self._async.token_revoke(token_id=token_id))

    def token_self(self) -> _users.Caller:
        'Who the caller is, and what they may do.'
        return self._portal.run(self._async.token_self())


class BlockingClient(BlockingMethods):
    _async: Client

    def create_sandbox(self, *, sandbox: DriverChoice | str='memory', sandbox_id: str | None=None, branch: str | None=None, base_branch: str | None=None, cwd: HostPath | None=None, repository: str | None=None, env: dict[str, str] | None=None, labels: dict[str, str] | None=None, limits: SandboxLimits | dict[str, Any] | None=None, idle_timeout_seconds: float | None=None, hooks: Hooks | dict[str, Any] | None=None, copy_to_worktree: list[str] | None=None, timeouts: Timeouts | dict[str, Any] | None=None, setup_cache: SetupCache | dict[str, Any] | None=None, idle_stop_seconds: float | None=None, egress: Egress | dict[str, Any] | None=None, secrets: dict[str, Any] | None=None, project: bool=False) -> BlockingSandbox:
        'The handle closes the sandbox on leaving `with`. With `project`, what is not given comes from the `.codework/project.toml` of `cwd`. A checkout that the daemon cannot read is sent to it, and commits come back after each run and at the close.'
        return BlockingSandbox(self._portal.run(self._async.create_sandbox(sandbox=sandbox, sandbox_id=sandbox_id, branch=branch, base_branch=base_branch, cwd=cwd, repository=repository, env=env, labels=labels, limits=limits, idle_timeout_seconds=idle_timeout_seconds, hooks=hooks, copy_to_worktree=copy_to_worktree, timeouts=timeouts, setup_cache=setup_cache, idle_stop_seconds=idle_stop_seconds, egress=egress, secrets=secrets, project=project)), self._portal)

    def create_params(self, sandbox: DriverChoice | str, cwd: HostPath | None=None, **fields: Any) -> CreateSandbox:
        'The params of `sandbox.create`, with host paths made absolute and `cwd` given its default.'
        return self._async.create_params(sandbox, cwd, **fields)

    def resolve_options(self, options: dict[str, Any]) -> dict[str, Any]:
        "A driver's options, with the host path of each mount made absolute."
        return self._async.resolve_options(options)

    def host_path(self, path: HostPath) -> str:
        "A path on the daemon's host, as the wire wants it: absolute."
        return self._async.host_path(path)

    def attach(self, sandbox_id: str) -> BlockingSandbox:
        'The handle leaves the sandbox open on leaving `with`.'
        return BlockingSandbox(self._portal.run(self._async.attach(sandbox_id)), self._portal)

    def attach_session(self, session_id: str) -> BlockingSession:
        return BlockingSession(self._portal.run(self._async.attach_session(session_id)), self._portal)

    def attach_run(self, run_id: str) -> BlockingRun:
        return BlockingRun(self._portal.run(self._async.attach_run(run_id)), self._portal)

    def start_run(self, prompt: str | None=None, *, sandbox: DriverChoice | str='memory', cwd: HostPath | None=None, branch_strategy: Literal['branch', 'merge-to-head']='branch', merge_anyway: bool | None=None, check: str | None=None, project: bool=False, **options: Any) -> BlockingRun:
        'One shot: the daemon creates a sandbox, runs the agent, and closes the sandbox. `options` are those of `Sandbox.run` and of `create_sandbox`.'
        return BlockingRun(self._portal.run(self._async.start_run(prompt, sandbox=sandbox, cwd=cwd, branch_strategy=branch_strategy, merge_anyway=merge_anyway, check=check, project=project, **options)), self._portal)

    def run(self, prompt: str | None=None, *, on_event: OnEvent | None=None, check: bool | str=False, **options: Any) -> RunInfo:
        '`start_run`, and a wait for its end.'
        return self._portal.run(self._async.run(prompt, on_event=on_event, check=check, **options))

    def start_backlog(self, tasks: Sequence[Task], *, sandbox: CreateSandbox | DriverChoice | str, cwd: HostPath='.', agent: Agent | None=None, review: Agent | None=None, **options: Any) -> BlockingBacklog:
        '`options` are the other params of `backlog.start`. For hooks, give `sandbox` a `create_params`.'
        return BlockingBacklog(self._portal.run(self._async.start_backlog(tasks, sandbox=sandbox, cwd=cwd, agent=agent, review=review, **options)), self._portal)

    def attach_backlog(self, backlog_id: str) -> BlockingBacklog:
        return BlockingBacklog(self._portal.run(self._async.attach_backlog(backlog_id)), self._portal)

    def fetch(self, name: str, *, cwd: HostPath | None=None) -> Fetched:
        "Brings commits from the daemon to a checkout on this machine, by default the current one. `name` is the id of a run or a sandbox, also of one that has ended; or a branch of `cwd`'s mirror."
        return self._portal.run(self._async.fetch(name, cwd=cwd))

    def sandboxes(self, labels: dict[str, str] | None=None) -> list[SandboxInfo]:
        'All pages of `sandbox.list`.'
        return self._portal.run(self._async.sandboxes(labels))

    def events(self, *, run_id: str | None=None, sandbox_id: str | None=None, after: int=0) -> Iterator[Event]:
        'Each event once and in order, until the stream ends. It resumes after a dropped connection.'
        return self._portal.iterate(self._async.events(run_id=run_id, sandbox_id=sandbox_id, after=after))

    def close(self) -> None:
        return self._portal.run(self._async.close())


class BlockingRun(Twin):
    _async: Run

    @property
    def id(self) -> str:
        return self._async.id

    @property
    def info(self) -> RunInfo:
        'As of the last answer.'
        return self._async.info

    @property
    def fetched(self) -> Fetched | None:
        'How its commits came back after its end, if this client has sent its repository.'
        return self._async.fetched

    def refresh(self) -> RunInfo:
        return self._portal.run(self._async.refresh())

    def events(self, after: int=0) -> Iterator[Event]:
        'Each event once and in order, through a restart of the daemon too.'
        return self._portal.iterate(self._async.events(after))

    def wait(self, *, on_event: OnEvent | None=None, check: bool=False) -> RunInfo:
        'A run that fails is a result, or with `check` a `RunFailed`.'
        return self._portal.run(self._async.wait(on_event=on_event, check=check))

    def send(self, text: str='', *, approve: bool | None=None, question_id: str | None=None) -> MessageInfo:
        'Gives the agent a message, or answers what it waits for. Returns once that is stored.'
        return self._portal.run(self._async.send(text, approve=approve, question_id=question_id))

    def question(self) -> Question | None:
        'Waits until the run waits for an answer. None if it ends first.'
        return self._portal.run(self._async.question())

    def cancel(self) -> RunInfo:
        'Returns once the run has ended.'
        return self._portal.run(self._async.cancel())

    def diff(self) -> Diff:
        return self._portal.run(self._async.diff())

    def undo(self) -> Undone:
        return self._portal.run(self._async.undo())


class BlockingBacklog(Twin):
    _async: Backlog

    @property
    def id(self) -> str:
        return self._async.id

    @property
    def info(self) -> BacklogInfo:
        'As of the last answer.'
        return self._async.info

    def refresh(self) -> BacklogInfo:
        return self._portal.run(self._async.refresh())

    def watch(self, every_ms: int=1000) -> Iterator[BacklogInfo]:
        'How it stands: now, at intervals, and last when it has ended.'
        return self._portal.iterate(self._async.watch(every_ms))

    def wait(self) -> BacklogInfo:
        'Tasks that fail are part of the result.'
        return self._portal.run(self._async.wait())

    def add(self, tasks: Sequence[Task]) -> BacklogInfo:
        return self._portal.run(self._async.add(tasks))

    def retry(self, *names: str, max_cost_usd: float | None=None, max_tokens: int | None=None) -> BacklogInfo:
        'With no names, every task that did not land.'
        return self._portal.run(self._async.retry(*names, max_cost_usd=max_cost_usd, max_tokens=max_tokens))

    def cancel(self, *names: str) -> BacklogInfo:
        'With no names, every task. Returns once they have ended.'
        return self._portal.run(self._async.cancel(*names))


class BlockingProcess(Twin):
    _async: Process

    @property
    def id(self) -> str:
        return self._async.id

    @property
    def info(self) -> ProcessInfo:
        "As of the handle's making, or its last `wait` or `kill`."
        return self._async.info

    def write(self, content: str | bytes=b'', *, close: bool=False, timeout_ms: int=30000) -> None:
        'Sends to its stdin, and with `close` ends that.'
        return self._portal.run(self._async.write(content, close=close, timeout_ms=timeout_ms))

    def read(self, timeout_ms: int=0, *, encoding: Encoding='utf-8') -> ProcessOutput:
        'The next of its output. If there is none yet, it waits that long for some.'
        return self._portal.run(self._async.read(timeout_ms, encoding=encoding))

    def output(self, *, encoding: Encoding='utf-8') -> Iterator[ProcessOutput]:
        "The rest of its output as it comes, also across a daemon's restart. The last has `exit_code`."
        return self._portal.iterate(self._async.output(encoding=encoding))

    def wait(self, timeout_ms: int | None=None) -> ProcessInfo:
        'After the timeout the answer has `running`.'
        return self._portal.run(self._async.wait(timeout_ms))

    def kill(self, signal: Signal='TERM') -> ProcessInfo:
        'Ends it, and all that it started.'
        return self._portal.run(self._async.kill(signal))


class BlockingWatch(Twin):
    _async: Watch

    def next(self, timeout_ms: int=_POLL_MS) -> PathChanges:
        'The changes since the last call. If there are none yet, it waits that long for some.'
        return self._portal.run(self._async.next(timeout_ms))

    def changes(self) -> Iterator[PathChanges]:
        'Until the watch or its sandbox is closed.'
        return self._portal.iterate(self._async.changes())

    def close(self) -> None:
        return self._portal.run(self._async.close())


class BlockingPlace(Twin):
    _async: Place

    @property
    def sandbox_id(self) -> str:
        return self._async.sandbox_id

    def exec(self, command: str, *, cwd: str | None=None, env: dict[str, str] | None=None, stdin: str | bytes='', timeout_ms: int | None=None, encoding: Encoding='utf-8', exec_id: str | None=None, on_output: OnOutput | None=None, user: str | None=None) -> ExecResult:
        'A command that fails is a result. Cancelling the call kills the command.'
        return self._portal.run(self._async.exec(command, cwd=cwd, env=env, stdin=stdin, timeout_ms=timeout_ms, encoding=encoding, exec_id=exec_id, on_output=on_output, user=user))

    def cancel(self, exec_id: str) -> bool:
        'Stops the exec that was given that id. It then returns its output so far.'
        return self._portal.run(self._async.cancel(exec_id))

    def start_run(self, prompt: str | None=None, *, check: str | None=None, **options: Unpack[RunOptions]) -> BlockingRun:
        'Starts an agent here, and returns at once.'
        return BlockingRun(self._portal.run(self._async.start_run(prompt, check=check, **options)), self._portal)

    def run(self, prompt: str | None=None, *, on_event: OnEvent | None=None, check: bool | str=False, **options: Unpack[RunOptions]) -> RunInfo:
        'Runs an agent here to its end. A run that fails is a result, or with `check=True` a `RunFailed`. A `check` that is text is a command that the work must pass.'
        return self._portal.run(self._async.run(prompt, on_event=on_event, check=check, **options))


class BlockingSession(BlockingPlace):
    _async: Session

    @property
    def id(self) -> str:
        return self._async.id

    @property
    def session_id(self) -> str:
        return self._async.session_id

    def close(self) -> None:
        return self._portal.run(self._async.close())


class BlockingSandbox(BlockingPlace):
    _async: Sandbox

    @property
    def id(self) -> str:
        return self._async.id

    @property
    def info(self) -> SandboxInfo:
        "As of the handle's making or its last `refresh`."
        return self._async.info

    @property
    def branch(self) -> str | None:
        return self._async.branch

    @property
    def worktree_path(self) -> str | None:
        return self._async.worktree_path

    @property
    def closed(self) -> Closed | None:
        'The answer to the close, which says where uncommitted work was kept.'
        return self._async.closed

    def refresh(self) -> SandboxInfo:
        return self._portal.run(self._async.refresh())

    def session(self, session_id: str | None=None) -> BlockingSession:
        'A new session. The handle closes it on leaving `with`.'
        return BlockingSession(self._portal.run(self._async.session(session_id)), self._portal)

    def events(self, after: int=0) -> Iterator[Event]:
        return self._portal.iterate(self._async.events(after))

    def interactive(self, prompt: str | None=None, *, agent: Agent | None=None, session_id: str | None=None) -> TerminalResult:
        "Attaches the agent's own interface, or without one bash, to this process's terminal."
        return self._portal.run(self._async.interactive(prompt, agent=agent, session_id=session_id))

    def start(self, command: str, *, cwd: str | None=None, env: dict[str, str] | None=None) -> BlockingProcess:
        'Starts a command in the background, and returns at once.'
        return BlockingProcess(self._portal.run(self._async.start(command, cwd=cwd, env=env)), self._portal)

    def processes(self) -> list[BlockingProcess]:
        'Oldest first, with those that have ended.'
        return [BlockingProcess(each, self._portal) for each in self._portal.run(self._async.processes())]

    def write(self, path: str, content: str | bytes, *, mode: int | None=None, if_version: str | None=None) -> str | None:
        "Returns the file's version. With `if_version`, it raises `FileChanged` if the file has another."
        return self._portal.run(self._async.write(path, content, mode=mode, if_version=if_version))

    def read(self, path: str, *, snapshot_id: str | None=None) -> str:
        return self._portal.run(self._async.read(path, snapshot_id=snapshot_id))

    def read_bytes(self, path: str, *, snapshot_id: str | None=None) -> bytes:
        return self._portal.run(self._async.read_bytes(path, snapshot_id=snapshot_id))

    def read_range(self, path: str, offset: int, length: int) -> bytes:
        "Fewer bytes only at the file's end. One call carries at most the daemon's `requestBytes`."
        return self._portal.run(self._async.read_range(path, offset, length))

    def read_versioned(self, path: str) -> tuple[bytes, str]:
        'The content, and its version for `write`.'
        return self._portal.run(self._async.read_versioned(path))

    def edit(self, path: str, old_text: str, new_text: str, *, replace_all: bool=False) -> int:
        'Returns the number of replacements.'
        return self._portal.run(self._async.edit(path, old_text, new_text, replace_all=replace_all))

    def stat(self, path: str, *, follow: bool=False) -> Entry:
        return self._portal.run(self._async.stat(path, follow=follow))

    def remove(self, path: str, *, recursive: bool=False) -> None:
        return self._portal.run(self._async.remove(path, recursive=recursive))

    def entries(self, path: str='.', *, recursive: bool=False) -> list[Entry]:
        'All pages of `fs.list`.'
        return self._portal.run(self._async.entries(path, recursive=recursive))

    def glob(self, pattern: str, path: str='.', *, ignore: bool=True, directories: bool=False) -> list[Entry]:
        'All pages of `fs.glob`.'
        return self._portal.run(self._async.glob(pattern, path, ignore=ignore, directories=directories))

    def search(self, pattern: str, path: str='.', **params: Any) -> Iterator[Match]:
        'The matching lines, fetched a page at a time. `params` are those of `Client.fs_search`.'
        return self._portal.iterate(self._async.search(pattern, path, **params))

    def watch(self, path: str='.', pattern: str='**', *, ignore: bool=True) -> BlockingWatch:
        'Every change after this returns is reported. The handle ends the watch on leaving `with`.'
        return BlockingWatch(self._portal.run(self._async.watch(path, pattern, ignore=ignore)), self._portal)

    def copy_in(self, source: str | os.PathLike[str], target: str='.', *, ignore: bool=True, on_progress: OnProgress | None=None) -> Copied:
        "Copies a folder's content into `target`, or a file to it, from the caller's machine. With `ignore`, `.git` and what `.gitignore` files name are left out."
        return self._portal.run(self._async.copy_in(source, target, ignore=ignore, on_progress=on_progress))

    def copy_out(self, source: str, target: str | os.PathLike[str], *, ignore: bool=True, on_progress: OnProgress | None=None) -> Copied:
        'The reverse of `copy_in`. Nothing is ever written outside `target`.'
        return self._portal.run(self._async.copy_out(source, target, ignore=ignore, on_progress=on_progress))

    def merge(self, into: str | None=None, *, check: str | None=None, strategy: Strategy='merge', **params: Any) -> MergeResult:
        'A merge that did not happen is a result. It works after `close` too.'
        return self._portal.run(self._async.merge(into, check=check, strategy=strategy, **params))

    def update(self, source: str | None=None, *, strategy: Literal['merge', 'rebase']='merge') -> UpdateResult:
        'Takes in the commits of another branch. Conflicts are left in the sandbox.'
        return self._portal.run(self._async.update(source, strategy=strategy))

    def push(self, remote: str | None=None, *, pull_request: bool | PullRequestSpec | dict[str, Any]=False, **params: Any) -> PushResult:
        "From the host, with the host's credentials. It works after `close` too."
        return self._portal.run(self._async.push(remote, pull_request=pull_request, **params))

    def snapshot(self, snapshot_id: str | None=None, *, label: str | None=None) -> str:
        "Returns the snapshot's id."
        return self._portal.run(self._async.snapshot(snapshot_id, label=label))

    def snapshots(self) -> list[SnapshotInfo]:
        return self._portal.run(self._async.snapshots())

    def restore(self, snapshot_id: str) -> str:
        'Returns the id of a snapshot of what was replaced.'
        return self._portal.run(self._async.restore(snapshot_id))

    def diff(self, snapshot_id: str | None=None, *, to: str | None=None, path: str | None=None) -> Diff:
        return self._portal.run(self._async.diff(snapshot_id, to=to, path=path))

    def fork(self, snapshot_id: str | None=None, *, sandbox: DriverChoice | str | None=None, branch: str | None=None, cwd: str | os.PathLike[str] | None=None, **params: Any) -> BlockingSandbox:
        '`params` are those of `Client.sandbox_fork`. With `session_id`, see `forked_session`.'
        return BlockingSandbox(self._portal.run(self._async.fork(snapshot_id, sandbox=sandbox, branch=branch, cwd=cwd, **params)), self._portal)

    def forked_session(self) -> BlockingSession:
        'The copy of the session that was named to the `fork` that made this handle.'
        return BlockingSession(self._portal.run(self._async.forked_session()), self._portal)

    def close(self, discard: bool=False) -> Closed:
        'With `discard`, uncommitted work or a scratch workspace is deleted.'
        return self._portal.run(self._async.close(discard))
