# Generated from the method table by `make generate`. Do not edit.
# fmt: off
# ruff: noqa: E501, I001
"""One typed method for each method of the protocol. An argument left at None takes the daemon's default."""

from __future__ import annotations

from typing import Any, Literal

from codework_protocol import backlogs as _backlogs, base as _base, egress as _egress, events as _events, files as _files, merges as _merges, methods as _methods, mirrors as _mirrors, ports as _ports, processes as _processes, projects as _projects, runs as _runs, sandboxes as _sandboxes, searches as _searches, server as _server, snapshots as _snapshots, steering as _steering, terminals as _terminals, tools as _tools, usage as _usage, users as _users

from .caller import Caller


class Methods(Caller):
    async def rpc_discover(
        self,
    ) -> dict[str, Any]:
        """The OpenRPC document of this protocol."""
        return await self.call(_methods.DISCOVER, {
        })

    async def server_info(
        self,
        *,
        drivers: bool | None = None,
    ) -> _server.ServerInfo:
        """The version, the limits, and each driver with the reason if it is unavailable."""
        return await self.call(_methods.SERVER_INFO, {
            "drivers": drivers,
        })

    async def sandbox_create(
        self,
        *,
        driver: str | None = None,
        sandbox_id: str | None = None,
        options: dict[str, Any] | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: _sandboxes.SandboxLimits | dict[str, Any] | None = None,
        idle_timeout_seconds: float | None = None,
        idle_stop_seconds: float | None = None,
        branch: str | None = None,
        base_branch: str | None = None,
        cwd: str | None = None,
        repository: str | None = None,
        hooks: _sandboxes.Hooks | dict[str, Any] | None = None,
        setup_cache: _sandboxes.SetupCache | dict[str, Any] | None = None,
        copy_to_worktree: list[str] | None = None,
        copy_from: str | None = None,
        timeouts: _sandboxes.Timeouts | dict[str, Any] | None = None,
        egress: _egress.Egress | dict[str, Any] | None = None,
        secrets: dict[str, _egress.Secret | dict[str, Any]] | None = None,
    ) -> _sandboxes.SandboxInfo:
        """Makes a sandbox. If any step fails, all of it is undone."""
        return await self.call(_methods.SANDBOX_CREATE, {
            "driver": driver,
            "sandboxId": sandbox_id,
            "options": options,
            "env": env,
            "labels": labels,
            "limits": limits,
            "idleTimeoutSeconds": idle_timeout_seconds,
            "idleStopSeconds": idle_stop_seconds,
            "branch": branch,
            "baseBranch": base_branch,
            "cwd": cwd,
            "repository": repository,
            "hooks": hooks,
            "setupCache": setup_cache,
            "copyToWorktree": copy_to_worktree,
            "copyFrom": copy_from,
            "timeouts": timeouts,
            "egress": egress,
            "secrets": secrets,
        })

    async def sandbox_get(
        self,
        *,
        sandbox_id: str,
    ) -> _sandboxes.SandboxInfo:
        """Describes a sandbox."""
        return await self.call(_methods.SANDBOX_GET, {
            "sandboxId": sandbox_id,
        })

    async def sandbox_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        labels: dict[str, str] | None = None,
        user: str | None = None,
    ) -> _sandboxes.SandboxPage:
        """Lists the live sandboxes, oldest first."""
        return await self.call(_methods.SANDBOX_LIST, {
            "cursor": cursor,
            "limit": limit,
            "labels": labels,
            "user": user,
        })

    async def sandbox_exec(
        self,
        *,
        sandbox_id: str | None = None,
        command: str,
        session_id: str | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        stdin: str | None = None,
        timeout_ms: int | None = None,
        encoding: Literal['utf-8', 'utf8', 'base64'] | None = None,
        exec_id: str | None = None,
        stream: bool | None = None,
        user: str | None = None,
    ) -> _sandboxes.ExecResult:
        """Runs a bash command. One that fails or hits a limit is a result, not an error."""
        return await self.call(_methods.SANDBOX_EXEC, {
            "sandboxId": sandbox_id,
            "command": command,
            "sessionId": session_id,
            "cwd": cwd,
            "env": env,
            "stdin": stdin,
            "timeoutMs": timeout_ms,
            "encoding": encoding,
            "execId": exec_id,
            "stream": stream,
            "user": user,
        })

    async def sandbox_cancel(
        self,
        *,
        sandbox_id: str,
        exec_id: str,
    ) -> _sandboxes.Cancelled:
        """Stops an exec, which then returns its output so far."""
        return await self.call(_methods.SANDBOX_CANCEL, {
            "sandboxId": sandbox_id,
            "execId": exec_id,
        })

    async def sandbox_close(
        self,
        *,
        sandbox_id: str,
        discard: bool | None = None,
    ) -> _sandboxes.Closed:
        """Ends a sandbox and all that runs in it. Safe to repeat."""
        return await self.call(_methods.SANDBOX_CLOSE, {
            "sandboxId": sandbox_id,
            "discard": discard,
        })

    async def sandbox_share(
        self,
        *,
        sandbox_id: str,
        user: str,
        access: Literal['use', 'view', 'none'] | None = None,
    ) -> _sandboxes.SandboxInfo:
        """Lets another user use or view a sandbox, or takes that back at once."""
        return await self.call(_methods.SANDBOX_SHARE, {
            "sandboxId": sandbox_id,
            "user": user,
            "access": access,
        })

    async def sandbox_prune(
        self,
        *,
        cwd: str | None = None,
        dry_run: bool | None = None,
    ) -> _sandboxes.Pruned:
        """Saves preserved worktrees to refs and reclaims them, with any orphaned container."""
        return await self.call(_methods.SANDBOX_PRUNE, {
            "cwd": cwd,
            "dryRun": dry_run,
        })

    async def image_build(
        self,
        *,
        cwd: str,
        driver: str | None = None,
        image: str | None = None,
        dockerfile: str | None = None,
        context: str | None = None,
        args: dict[str, str] | None = None,
    ) -> _sandboxes.ImageBuilt:
        """Builds a repository's sandbox image, with `image.progress` notifications."""
        return await self.call(_methods.IMAGE_BUILD, {
            "cwd": cwd,
            "driver": driver,
            "image": image,
            "dockerfile": dockerfile,
            "context": context,
            "args": args,
        })

    async def project_get(
        self,
        *,
        cwd: str,
        driver: str | None = None,
        text: str | None = None,
    ) -> _projects.ProjectInfo:
        """A repository's defaults for `sandbox.create` and `run.start`."""
        return await self.call(_methods.PROJECT_GET, {
            "cwd": cwd,
            "driver": driver,
            "text": text,
        })

    async def project_trust(
        self,
        *,
        cwd: str,
        digest: str | None = None,
        text: str | None = None,
    ) -> _base.Nothing:
        """Lets a repository's defaults, as they are now, reach the host."""
        return await self.call(_methods.PROJECT_TRUST, {
            "cwd": cwd,
            "digest": digest,
            "text": text,
        })

    async def sandbox_merge(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
        into: str | None = None,
        strategy: Literal['merge', 'squash', 'rebase'] | None = None,
        check: str | None = None,
        check_timeout_ms: int | None = None,
        message: str | None = None,
        merge_anyway: bool | None = None,
        sandbox: _sandboxes.CreateSandbox | dict[str, Any] | None = None,
    ) -> _merges.MergeResult:
        """Merges a sandbox's branch into one of the host's, if a check passes on the result."""
        return await self.call(_methods.SANDBOX_MERGE, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
            "into": into,
            "strategy": strategy,
            "check": check,
            "checkTimeoutMs": check_timeout_ms,
            "message": message,
            "mergeAnyway": merge_anyway,
            "sandbox": sandbox,
        })

    async def sandbox_update(
        self,
        *,
        sandbox_id: str,
        source: str | None = None,
        strategy: Literal['merge', 'rebase'] | None = None,
    ) -> _merges.UpdateResult:
        """Merges another branch into a sandbox's, or rebases onto it. Conflicts stay there."""
        return await self.call(_methods.SANDBOX_UPDATE, {
            "sandboxId": sandbox_id,
            "from": source,
            "strategy": strategy,
        })

    async def sandbox_push(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
        remote: str | None = None,
        force: bool | None = None,
        pull_request: bool | _merges.PullRequestSpec | dict[str, Any] | None = None,
        push_anyway: bool | None = None,
    ) -> _merges.PushResult:
        """Pushes a sandbox's branch from the host, and can open a pull request."""
        return await self.call(_methods.SANDBOX_PUSH, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
            "remote": remote,
            "force": force,
            "pullRequest": pull_request,
            "pushAnyway": push_anyway,
        })

    async def branch_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        cwd: str | None = None,
        user: str | None = None,
        sandbox_id: str | None = None,
    ) -> _merges.BranchPage:
        """Lists work not yet merged: the branches that sandboxes have or left, oldest first."""
        return await self.call(_methods.BRANCH_LIST, {
            "cursor": cursor,
            "limit": limit,
            "cwd": cwd,
            "user": user,
            "sandboxId": sandbox_id,
        })

    async def branch_get(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
        base: str | None = None,
    ) -> _merges.BranchDetails:
        """A branch's unmerged commits, the files that they change, and its last check."""
        return await self.call(_methods.BRANCH_GET, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
            "base": base,
        })

    async def branch_diff(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
        base: str | None = None,
        path: str | None = None,
    ) -> _merges.BranchDiff:
        """What a branch's unmerged commits change, whole or in one file."""
        return await self.call(_methods.BRANCH_DIFF, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
            "base": base,
            "path": path,
        })

    async def branch_discard(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
    ) -> _merges.Discarded:
        """Deletes a branch that a closed sandbox left, and keeps its commits under a ref."""
        return await self.call(_methods.BRANCH_DISCARD, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
        })

    async def branch_bundle(
        self,
        *,
        sandbox_id: str | None = None,
        branch: str | None = None,
        cwd: str | None = None,
        known: list[str] | None = None,
    ) -> _mirrors.BranchBundle:
        """Packs a branch's commits as a git bundle, for `transfer.read`."""
        return await self.call(_methods.BRANCH_BUNDLE, {
            "sandboxId": sandbox_id,
            "branch": branch,
            "cwd": cwd,
            "known": known,
        })

    async def repository_find(
        self,
        *,
        cwd: str | None = None,
        repository: str | None = None,
    ) -> _mirrors.RepositoryInfo:
        """The repository that a `cwd` is in, if the caller may use it, or their mirror of a URL."""
        return await self.call(_methods.REPOSITORY_FIND, {
            "cwd": cwd,
            "repository": repository,
        })

    async def mirror_open(
        self,
        *,
        name: str,
        key: str,
        object_format: Literal['sha1', 'sha256'] | None = None,
    ) -> _mirrors.MirrorState:
        """Finds or makes the mirror of a checkout on the caller's machine, and says what it has."""
        return await self.call(_methods.MIRROR_OPEN, {
            "name": name,
            "key": key,
            "objectFormat": object_format,
        })

    async def mirror_update(
        self,
        *,
        cwd: str,
        head: str,
        head_branch: str | None = None,
        bundle: str | None = None,
        shallow: list[str] | None = None,
        branches: dict[str, _mirrors.SentBranch | dict[str, Any]] | None = None,
        tags: dict[str, str] | None = None,
        name: str | None = None,
        email: str | None = None,
        env_file: str | None = None,
        files: str | None = None,
        file_set: str | None = None,
        lfs: dict[str, str] | None = None,
        submodules: dict[str, _mirrors.SentSubmodule | dict[str, Any]] | None = None,
    ) -> _mirrors.MirrorUpdated:
        """Brings that mirror in step with the checkout. It drops no commit that was made on the host."""
        return await self.call(_methods.MIRROR_UPDATE, {
            "cwd": cwd,
            "head": head,
            "headBranch": head_branch,
            "bundle": bundle,
            "shallow": shallow,
            "branches": branches,
            "tags": tags,
            "name": name,
            "email": email,
            "envFile": env_file,
            "files": files,
            "fileSet": file_set,
            "lfs": lfs,
            "submodules": submodules,
        })

    async def mirror_list(
        self,
        *,
        user: str | None = None,
        sandbox_id: str | None = None,
    ) -> _mirrors.MirrorList:
        """Lists the mirrors of URLs and of callers' checkouts."""
        return await self.call(_methods.MIRROR_LIST, {
            "user": user,
            "sandboxId": sandbox_id,
        })

    async def mirror_delete(
        self,
        *,
        cwd: str,
    ) -> _base.Nothing:
        """Deletes a mirror, with all work in it that was not fetched or pushed."""
        return await self.call(_methods.MIRROR_DELETE, {
            "cwd": cwd,
        })

    async def transfer_write(
        self,
        *,
        transfer_id: str,
        offset: int | None = None,
        content: str,
    ) -> _base.Nothing:
        """Stores a piece of a file for `mirror.update`."""
        return await self.call(_methods.TRANSFER_WRITE, {
            "transferId": transfer_id,
            "offset": offset,
            "content": content,
        })

    async def transfer_read(
        self,
        *,
        transfer_id: str,
        offset: int | None = None,
    ) -> _mirrors.TransferPiece:
        """Reads a piece of a file that `branch.bundle` has made."""
        return await self.call(_methods.TRANSFER_READ, {
            "transferId": transfer_id,
            "offset": offset,
        })

    async def sandbox_snapshot(
        self,
        *,
        sandbox_id: str,
        snapshot_id: str | None = None,
        label: str | None = None,
    ) -> _snapshots.SnapshotInfo:
        """Records the sandbox's files as they are now."""
        return await self.call(_methods.SANDBOX_SNAPSHOT, {
            "sandboxId": sandbox_id,
            "snapshotId": snapshot_id,
            "label": label,
        })

    async def sandbox_restore(
        self,
        *,
        sandbox_id: str,
        snapshot_id: str,
    ) -> _snapshots.Restored:
        """Puts a snapshot's files back, after taking a snapshot of what it replaces."""
        return await self.call(_methods.SANDBOX_RESTORE, {
            "sandboxId": sandbox_id,
            "snapshotId": snapshot_id,
        })

    async def sandbox_diff(
        self,
        *,
        sandbox_id: str,
        snapshot_id: str | None = None,
        from_start: bool | None = None,
        to_snapshot_id: str | None = None,
        path: str | None = None,
    ) -> _snapshots.Diff:
        """What changed since a snapshot, as a patch."""
        return await self.call(_methods.SANDBOX_DIFF, {
            "sandboxId": sandbox_id,
            "snapshotId": snapshot_id,
            "fromStart": from_start,
            "toSnapshotId": to_snapshot_id,
            "path": path,
        })

    async def sandbox_fork(
        self,
        *,
        sandbox_id: str,
        snapshot_id: str | None = None,
        new_sandbox_id: str | None = None,
        driver: str | None = None,
        options: dict[str, Any] | None = None,
        cwd: str | None = None,
        branch: str | None = None,
        base_branch: str | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: _sandboxes.SandboxLimits | dict[str, Any] | None = None,
        idle_timeout_seconds: float | None = None,
        hooks: _sandboxes.Hooks | dict[str, Any] | None = None,
        timeouts: _sandboxes.Timeouts | dict[str, Any] | None = None,
        keep_installed: bool | None = None,
        session_id: str | None = None,
    ) -> _snapshots.Forked:
        """Makes a new sandbox with the same files, on the same driver or another."""
        return await self.call(_methods.SANDBOX_FORK, {
            "sandboxId": sandbox_id,
            "snapshotId": snapshot_id,
            "newSandboxId": new_sandbox_id,
            "driver": driver,
            "options": options,
            "cwd": cwd,
            "branch": branch,
            "baseBranch": base_branch,
            "env": env,
            "labels": labels,
            "limits": limits,
            "idleTimeoutSeconds": idle_timeout_seconds,
            "hooks": hooks,
            "timeouts": timeouts,
            "keepInstalled": keep_installed,
            "sessionId": session_id,
        })

    async def snapshot_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        sandbox_id: str,
    ) -> _snapshots.SnapshotPage:
        """Lists a sandbox's snapshots."""
        return await self.call(_methods.SNAPSHOT_LIST, {
            "cursor": cursor,
            "limit": limit,
            "sandboxId": sandbox_id,
        })

    async def snapshot_delete(
        self,
        *,
        sandbox_id: str,
        snapshot_id: str,
    ) -> _base.Nothing:
        """Deletes a snapshot."""
        return await self.call(_methods.SNAPSHOT_DELETE, {
            "sandboxId": sandbox_id,
            "snapshotId": snapshot_id,
        })

    async def fs_write(
        self,
        *,
        sandbox_id: str,
        path: str,
        content: str,
        encoding: Literal['utf-8', 'utf8', 'base64'] | None = None,
        mode: int | None = None,
        append: bool | None = None,
        if_version: str | None = None,
        part: _files.Part | dict[str, Any] | None = None,
    ) -> _files.Written:
        """Writes a file, and makes its parent folders."""
        return await self.call(_methods.FS_WRITE, {
            "sandboxId": sandbox_id,
            "path": path,
            "content": content,
            "encoding": encoding,
            "mode": mode,
            "append": append,
            "ifVersion": if_version,
            "part": part,
        })

    async def fs_read(
        self,
        *,
        sandbox_id: str,
        path: str,
        encoding: Literal['utf-8', 'utf8', 'base64'] | None = None,
        offset: int | None = None,
        length: int | None = None,
        snapshot_id: str | None = None,
        with_version: bool | None = None,
    ) -> _files.FileContent:
        """Reads a file, or a range of it."""
        return await self.call(_methods.FS_READ, {
            "sandboxId": sandbox_id,
            "path": path,
            "encoding": encoding,
            "offset": offset,
            "length": length,
            "snapshotId": snapshot_id,
            "withVersion": with_version,
        })

    async def fs_edit(
        self,
        *,
        sandbox_id: str,
        path: str,
        old_text: str,
        new_text: str,
        replace_all: bool | None = None,
    ) -> _files.Edited:
        """Replaces exact text in a file."""
        return await self.call(_methods.FS_EDIT, {
            "sandboxId": sandbox_id,
            "path": path,
            "oldText": old_text,
            "newText": new_text,
            "replaceAll": replace_all,
        })

    async def fs_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        sandbox_id: str,
        path: str | None = None,
        recursive: bool | None = None,
    ) -> _files.EntryPage:
        """Lists a folder, sorted by path."""
        return await self.call(_methods.FS_LIST, {
            "cursor": cursor,
            "limit": limit,
            "sandboxId": sandbox_id,
            "path": path,
            "recursive": recursive,
        })

    async def fs_stat(
        self,
        *,
        sandbox_id: str,
        path: str,
        follow: bool | None = None,
    ) -> _files.Entry:
        """Describes a path."""
        return await self.call(_methods.FS_STAT, {
            "sandboxId": sandbox_id,
            "path": path,
            "follow": follow,
        })

    async def fs_mkdir(
        self,
        *,
        sandbox_id: str,
        path: str,
    ) -> _base.Nothing:
        """Makes a folder and its parents. One that exists is no error."""
        return await self.call(_methods.FS_MKDIR, {
            "sandboxId": sandbox_id,
            "path": path,
        })

    async def fs_remove(
        self,
        *,
        sandbox_id: str,
        path: str,
        recursive: bool | None = None,
    ) -> _base.Nothing:
        """Removes a file, a link or an empty folder; with `recursive`, any folder."""
        return await self.call(_methods.FS_REMOVE, {
            "sandboxId": sandbox_id,
            "path": path,
            "recursive": recursive,
        })

    async def fs_move(
        self,
        *,
        sandbox_id: str,
        path: str,
        to: str,
        overwrite: bool | None = None,
    ) -> _base.Nothing:
        """Renames a path, and makes the new parent folders."""
        return await self.call(_methods.FS_MOVE, {
            "sandboxId": sandbox_id,
            "path": path,
            "to": to,
            "overwrite": overwrite,
        })

    async def fs_glob(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        sandbox_id: str,
        pattern: str,
        path: str | None = None,
        ignore: bool | None = None,
        directories: bool | None = None,
    ) -> _searches.GlobPage:
        """Lists the files whose paths match a glob, sorted by path."""
        return await self.call(_methods.FS_GLOB, {
            "cursor": cursor,
            "limit": limit,
            "sandboxId": sandbox_id,
            "pattern": pattern,
            "path": path,
            "ignore": ignore,
            "directories": directories,
        })

    async def fs_search(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        sandbox_id: str,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        literal: bool | None = None,
        ignore_case: bool | None = None,
        ignore: bool | None = None,
        context: int | None = None,
        files_only: bool | None = None,
    ) -> _searches.MatchPage:
        """Finds the lines that match in text files, sorted by path and line."""
        return await self.call(_methods.FS_SEARCH, {
            "cursor": cursor,
            "limit": limit,
            "sandboxId": sandbox_id,
            "pattern": pattern,
            "path": path,
            "glob": glob,
            "literal": literal,
            "ignoreCase": ignore_case,
            "ignore": ignore,
            "context": context,
            "filesOnly": files_only,
        })

    async def fs_watch(
        self,
        *,
        sandbox_id: str,
        path: str | None = None,
        pattern: str | None = None,
        ignore: bool | None = None,
        notify: bool | None = None,
    ) -> _searches.Watching:
        """Starts to watch a folder for changes, made by any means."""
        return await self.call(_methods.FS_WATCH, {
            "sandboxId": sandbox_id,
            "path": path,
            "pattern": pattern,
            "ignore": ignore,
            "notify": notify,
        })

    async def fs_changes(
        self,
        *,
        sandbox_id: str,
        watch_id: str,
        timeout_ms: int | None = None,
    ) -> _searches.PathChanges:
        """Takes a watch's changes since the last call; with `timeoutMs`, a long poll."""
        return await self.call(_methods.FS_CHANGES, {
            "sandboxId": sandbox_id,
            "watchId": watch_id,
            "timeoutMs": timeout_ms,
        })

    async def fs_unwatch(
        self,
        *,
        sandbox_id: str,
        watch_id: str,
    ) -> _base.Nothing:
        """Ends a watch."""
        return await self.call(_methods.FS_UNWATCH, {
            "sandboxId": sandbox_id,
            "watchId": watch_id,
        })

    async def fs_import(
        self,
        *,
        sandbox_id: str,
        path: str | None = None,
        archive: str,
    ) -> _files.Imported:
        """Unpacks a tar archive into a folder."""
        return await self.call(_methods.FS_IMPORT, {
            "sandboxId": sandbox_id,
            "path": path,
            "archive": archive,
        })

    async def fs_export(
        self,
        *,
        sandbox_id: str,
        path: str | None = None,
        paths: list[str] | None = None,
    ) -> _files.Exported:
        """Packs a folder as a tar archive."""
        return await self.call(_methods.FS_EXPORT, {
            "sandboxId": sandbox_id,
            "path": path,
            "paths": paths,
        })

    async def process_start(
        self,
        *,
        sandbox_id: str,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
    ) -> _processes.ProcessInfo:
        """Starts a bash command that goes on in the background, with no timeout."""
        return await self.call(_methods.PROCESS_START, {
            "sandboxId": sandbox_id,
            "command": command,
            "cwd": cwd,
            "env": env,
        })

    async def process_write(
        self,
        *,
        process_id: str,
        sandbox_id: str | None = None,
        content: str | None = None,
        encoding: Literal['utf-8', 'utf8', 'base64'] | None = None,
        close: bool | None = None,
        timeout_ms: int | None = None,
    ) -> _base.Nothing:
        """Writes to a process's stdin, or closes it."""
        return await self.call(_methods.PROCESS_WRITE, {
            "processId": process_id,
            "sandboxId": sandbox_id,
            "content": content,
            "encoding": encoding,
            "close": close,
            "timeoutMs": timeout_ms,
        })

    async def process_read(
        self,
        *,
        process_id: str,
        sandbox_id: str | None = None,
        stdout_offset: int | None = None,
        stderr_offset: int | None = None,
        encoding: Literal['utf-8', 'utf8', 'base64'] | None = None,
        timeout_ms: int | None = None,
        stream: bool | None = None,
    ) -> _processes.ProcessOutput:
        """Returns a process's output after two offsets; with `timeoutMs`, a long poll."""
        return await self.call(_methods.PROCESS_READ, {
            "processId": process_id,
            "sandboxId": sandbox_id,
            "stdoutOffset": stdout_offset,
            "stderrOffset": stderr_offset,
            "encoding": encoding,
            "timeoutMs": timeout_ms,
            "stream": stream,
        })

    async def process_wait(
        self,
        *,
        process_id: str,
        sandbox_id: str | None = None,
        timeout_ms: int | None = None,
    ) -> _processes.ProcessInfo:
        """Waits for a process to end."""
        return await self.call(_methods.PROCESS_WAIT, {
            "processId": process_id,
            "sandboxId": sandbox_id,
            "timeoutMs": timeout_ms,
        })

    async def process_kill(
        self,
        *,
        process_id: str,
        sandbox_id: str | None = None,
        signal: Literal['TERM', 'INT', 'HUP', 'KILL'] | None = None,
    ) -> _processes.ProcessInfo:
        """Ends a process and all that it started. Its output can still be read."""
        return await self.call(_methods.PROCESS_KILL, {
            "processId": process_id,
            "sandboxId": sandbox_id,
            "signal": signal,
        })

    async def process_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        sandbox_id: str,
    ) -> _processes.ProcessPage:
        """Lists a sandbox's processes, oldest first, with those that have ended."""
        return await self.call(_methods.PROCESS_LIST, {
            "cursor": cursor,
            "limit": limit,
            "sandboxId": sandbox_id,
        })

    async def session_create(
        self,
        *,
        sandbox_id: str,
        session_id: str | None = None,
    ) -> _sandboxes.SessionInfo:
        """Makes a session: a directory, variables, functions and a conversation of its own."""
        return await self.call(_methods.SESSION_CREATE, {
            "sandboxId": sandbox_id,
            "sessionId": session_id,
        })

    async def session_get(
        self,
        *,
        session_id: str,
        sandbox_id: str | None = None,
    ) -> _sandboxes.SessionInfo:
        """Describes a session."""
        return await self.call(_methods.SESSION_GET, {
            "sessionId": session_id,
            "sandboxId": sandbox_id,
        })

    async def session_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        user: str | None = None,
        sandbox_id: str | None = None,
    ) -> _sandboxes.SessionPage:
        """Lists sessions, oldest first."""
        return await self.call(_methods.SESSION_LIST, {
            "cursor": cursor,
            "limit": limit,
            "user": user,
            "sandboxId": sandbox_id,
        })

    async def session_close(
        self,
        *,
        session_id: str,
        sandbox_id: str | None = None,
    ) -> _base.Nothing:
        """Forgets a session and its conversation. Safe to repeat."""
        return await self.call(_methods.SESSION_CLOSE, {
            "sessionId": session_id,
            "sandboxId": sandbox_id,
        })

    async def events_read(
        self,
        *,
        run_id: str | None = None,
        sandbox_id: str | None = None,
        after: int | None = None,
        wait_ms: int | None = None,
        limit: int | None = None,
    ) -> _events.EventPage:
        """Returns the events after a `seq`; with `waitMs`, a long poll."""
        return await self.call(_methods.EVENTS_READ, {
            "runId": run_id,
            "sandboxId": sandbox_id,
            "after": after,
            "waitMs": wait_ms,
            "limit": limit,
        })

    async def events_subscribe(
        self,
        *,
        run_id: str | None = None,
        sandbox_id: str | None = None,
        after: int | None = None,
        wait_ms: int | None = None,
        limit: int | None = None,
    ) -> _events.Subscription:
        """Sends the events after a `seq` as `events` notifications. Not on plain HTTP."""
        return await self.call(_methods.EVENTS_SUBSCRIBE, {
            "runId": run_id,
            "sandboxId": sandbox_id,
            "after": after,
            "waitMs": wait_ms,
            "limit": limit,
        })

    async def events_unsubscribe(
        self,
        *,
        subscription_id: str,
    ) -> _base.Nothing:
        """Ends a subscription."""
        return await self.call(_methods.EVENTS_UNSUBSCRIBE, {
            "subscriptionId": subscription_id,
        })

    async def run_start(
        self,
        *,
        sandbox_id: str | None = None,
        sandbox: _sandboxes.CreateSandbox | dict[str, Any] | None = None,
        session_id: str | None = None,
        resume: str | None = None,
        fork: bool | None = None,
        close_sandbox: bool | None = None,
        agent: _runs.AgentSpec | dict[str, Any] | None = None,
        prompt: str | None = None,
        prompt_file: str | None = None,
        prompt_template: str | None = None,
        prompt_args: dict[str, str | int | float | bool] | None = None,
        name: str | None = None,
        max_iterations: int | None = None,
        completion_signal: str | list[str] | None = None,
        idle_timeout_seconds: float | None = None,
        completion_timeout_seconds: float | None = None,
        output: _runs.OutputSpec | dict[str, Any] | None = None,
        max_tokens: int | None = None,
        max_cost_usd: float | None = None,
        timeout_seconds: float | None = None,
        labels: dict[str, str] | None = None,
        rate_limit_wait_seconds: float | None = None,
        check: str | None = None,
        check_timeout_ms: int | None = None,
        max_fixes: int | None = None,
        require_signal: bool | None = None,
        ask: bool | None = None,
        require_approval: _steering.Approvals | dict[str, Any] | None = None,
        ask_timeout_seconds: float | None = None,
        branch_strategy: Literal['branch', 'merge-to-head'] | None = None,
        merge_anyway: bool | None = None,
    ) -> _runs.RunInfo:
        """Gives a prompt to an agent. The run goes on when the caller disconnects."""
        return await self.call(_methods.RUN_START, {
            "sandboxId": sandbox_id,
            "sandbox": sandbox,
            "sessionId": session_id,
            "resume": resume,
            "fork": fork,
            "closeSandbox": close_sandbox,
            "agent": agent,
            "prompt": prompt,
            "promptFile": prompt_file,
            "promptTemplate": prompt_template,
            "promptArgs": prompt_args,
            "name": name,
            "maxIterations": max_iterations,
            "completionSignal": completion_signal,
            "idleTimeoutSeconds": idle_timeout_seconds,
            "completionTimeoutSeconds": completion_timeout_seconds,
            "output": output,
            "maxTokens": max_tokens,
            "maxCostUsd": max_cost_usd,
            "timeoutSeconds": timeout_seconds,
            "labels": labels,
            "rateLimitWaitSeconds": rate_limit_wait_seconds,
            "check": check,
            "checkTimeoutMs": check_timeout_ms,
            "maxFixes": max_fixes,
            "requireSignal": require_signal,
            "ask": ask,
            "requireApproval": require_approval,
            "askTimeoutSeconds": ask_timeout_seconds,
            "branchStrategy": branch_strategy,
            "mergeAnyway": merge_anyway,
        })

    async def run_wait(
        self,
        *,
        run_id: str,
        timeout_ms: int | None = None,
    ) -> _runs.RunInfo:
        """Waits for a run to end."""
        return await self.call(_methods.RUN_WAIT, {
            "runId": run_id,
            "timeoutMs": timeout_ms,
        })

    async def run_get(
        self,
        *,
        run_id: str,
        with_stdout: bool | None = None,
    ) -> _runs.RunInfo:
        """Describes a run."""
        return await self.call(_methods.RUN_GET, {
            "runId": run_id,
            "withStdout": with_stdout,
        })

    async def run_cancel(
        self,
        *,
        run_id: str,
    ) -> _runs.RunInfo:
        """Stops a run, and leaves its sandbox usable."""
        return await self.call(_methods.RUN_CANCEL, {
            "runId": run_id,
        })

    async def run_send(
        self,
        *,
        run_id: str,
        text: str | None = None,
        approve: bool | None = None,
        question_id: str | None = None,
        message_id: str | None = None,
    ) -> _steering.MessageInfo:
        """Gives a message to a run that is under way, or answers its question. It is stored first."""
        return await self.call(_methods.RUN_SEND, {
            "runId": run_id,
            "text": text,
            "approve": approve,
            "questionId": question_id,
            "messageId": message_id,
        })

    async def run_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        user: str | None = None,
        sandbox_id: str | None = None,
        session_id: str | None = None,
        status: Literal['running', 'succeeded', 'failed', 'cancelled'] | None = None,
        search: str | None = None,
    ) -> _runs.RunPage:
        """Lists runs."""
        return await self.call(_methods.RUN_LIST, {
            "cursor": cursor,
            "limit": limit,
            "user": user,
            "sandboxId": sandbox_id,
            "sessionId": session_id,
            "status": status,
            "search": search,
        })

    async def run_diff(
        self,
        *,
        run_id: str,
    ) -> _snapshots.Diff:
        """What a run changed, as a patch. It is kept after the sandbox is gone."""
        return await self.call(_methods.RUN_DIFF, {
            "runId": run_id,
        })

    async def run_patch(
        self,
        *,
        run_id: str,
        offset: int | None = None,
        length: int | None = None,
    ) -> _runs.PatchPiece:
        """A piece of what `run.diff` gives, for a patch of any size."""
        return await self.call(_methods.RUN_PATCH, {
            "runId": run_id,
            "offset": offset,
            "length": length,
        })

    async def run_undo(
        self,
        *,
        run_id: str,
    ) -> _runs.Undone:
        """Puts the sandbox's files and branch back as they were before a run."""
        return await self.call(_methods.RUN_UNDO, {
            "runId": run_id,
        })

    async def usage_get(
        self,
        *,
        by: Literal['day', 'model', 'repository', 'label', 'user'] | None = None,
        since: str | None = None,
        until: str | None = None,
        user: str | None = None,
        labels: dict[str, str] | None = None,
    ) -> _usage.UsageReport:
        """Totals the tokens and the cost of runs, also of those that have been deleted."""
        return await self.call(_methods.USAGE_GET, {
            "by": by,
            "since": since,
            "until": until,
            "user": user,
            "labels": labels,
        })

    async def backlog_start(
        self,
        *,
        tasks: list[_backlogs.TaskSpec | dict[str, Any]],
        sandbox: _sandboxes.CreateSandbox | dict[str, Any],
        agent: _runs.AgentSpec | dict[str, Any] | None = None,
        review: _runs.AgentSpec | dict[str, Any] | None = None,
        check: str | None = None,
        into: str | None = None,
        parallel: int | None = None,
        max_fixes: int | None = None,
        finish: Literal['merge', 'push', 'pull-request', 'ready'] | None = None,
        strategy: Literal['merge', 'squash', 'rebase'] | None = None,
        remote: str | None = None,
        name: str | None = None,
        max_cost_usd: float | None = None,
        max_tokens: int | None = None,
        run: _runs.StartRun | dict[str, Any] | None = None,
    ) -> _backlogs.BacklogInfo:
        """Takes each of a list of tasks to a tested commit. It goes on through restarts."""
        return await self.call(_methods.BACKLOG_START, {
            "tasks": tasks,
            "sandbox": sandbox,
            "agent": agent,
            "review": review,
            "check": check,
            "into": into,
            "parallel": parallel,
            "maxFixes": max_fixes,
            "finish": finish,
            "strategy": strategy,
            "remote": remote,
            "name": name,
            "maxCostUsd": max_cost_usd,
            "maxTokens": max_tokens,
            "run": run,
        })

    async def backlog_get(
        self,
        *,
        backlog_id: str,
    ) -> _backlogs.BacklogInfo:
        """Describes a backlog and its tasks."""
        return await self.call(_methods.BACKLOG_GET, {
            "backlogId": backlog_id,
        })

    async def backlog_wait(
        self,
        *,
        backlog_id: str,
        timeout_ms: int | None = None,
    ) -> _backlogs.BacklogInfo:
        """Waits for all of a backlog's tasks to end."""
        return await self.call(_methods.BACKLOG_WAIT, {
            "backlogId": backlog_id,
            "timeoutMs": timeout_ms,
        })

    async def backlog_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        user: str | None = None,
        status: Literal['running', 'succeeded', 'failed', 'cancelled'] | None = None,
        sandbox_id: str | None = None,
    ) -> _backlogs.BacklogPage:
        """Lists backlogs."""
        return await self.call(_methods.BACKLOG_LIST, {
            "cursor": cursor,
            "limit": limit,
            "user": user,
            "status": status,
            "sandboxId": sandbox_id,
        })

    async def backlog_add(
        self,
        *,
        backlog_id: str,
        tasks: list[_backlogs.TaskSpec | dict[str, Any]],
    ) -> _backlogs.BacklogInfo:
        """Adds tasks. A backlog that has ended goes on."""
        return await self.call(_methods.BACKLOG_ADD, {
            "backlogId": backlog_id,
            "tasks": tasks,
        })

    async def backlog_retry(
        self,
        *,
        backlog_id: str,
        tasks: list[str] | None = None,
        max_cost_usd: float | None = None,
        max_tokens: int | None = None,
    ) -> _backlogs.BacklogInfo:
        """Tries tasks again that did not land, and those that were skipped because of them."""
        return await self.call(_methods.BACKLOG_RETRY, {
            "backlogId": backlog_id,
            "tasks": tasks,
            "maxCostUsd": max_cost_usd,
            "maxTokens": max_tokens,
        })

    async def backlog_cancel(
        self,
        *,
        backlog_id: str,
        tasks: list[str] | None = None,
    ) -> _backlogs.BacklogInfo:
        """Stops tasks, by default all. Their branches are kept."""
        return await self.call(_methods.BACKLOG_CANCEL, {
            "backlogId": backlog_id,
            "tasks": tasks,
        })

    async def terminal_open(
        self,
        *,
        sandbox_id: str,
        agent: _runs.AgentSpec | dict[str, Any] | None = None,
        prompt: str | None = None,
        session_id: str | None = None,
        env: dict[str, str] | None = None,
        rows: int | None = None,
        columns: int | None = None,
    ) -> _terminals.TerminalInfo:
        """Starts an agent's own interface, or bash, on a terminal. It is closed if unread for 30 seconds."""
        return await self.call(_methods.TERMINAL_OPEN, {
            "sandboxId": sandbox_id,
            "agent": agent,
            "prompt": prompt,
            "sessionId": session_id,
            "env": env,
            "rows": rows,
            "columns": columns,
        })

    async def terminal_read(
        self,
        *,
        terminal_id: str,
        offset: int | None = None,
        wait_ms: int | None = None,
    ) -> _terminals.TerminalOutput:
        """Returns a terminal's output after an offset; with `waitMs`, a long poll."""
        return await self.call(_methods.TERMINAL_READ, {
            "terminalId": terminal_id,
            "offset": offset,
            "waitMs": wait_ms,
        })

    async def terminal_write(
        self,
        *,
        terminal_id: str,
        data: bytes,
    ) -> _base.Nothing:
        """Types on a terminal."""
        return await self.call(_methods.TERMINAL_WRITE, {
            "terminalId": terminal_id,
            "data": data,
        })

    async def terminal_resize(
        self,
        *,
        terminal_id: str,
        rows: int,
        columns: int,
    ) -> _base.Nothing:
        """Sets a terminal's size."""
        return await self.call(_methods.TERMINAL_RESIZE, {
            "terminalId": terminal_id,
            "rows": rows,
            "columns": columns,
        })

    async def terminal_close(
        self,
        *,
        terminal_id: str,
    ) -> _terminals.TerminalResult:
        """Kills what still runs on a terminal, and returns its exit code and commits."""
        return await self.call(_methods.TERMINAL_CLOSE, {
            "terminalId": terminal_id,
        })

    async def egress_get(
        self,
        *,
        sandbox_id: str,
    ) -> _egress.EgressInfo:
        """What a sandbox may reach, and the hosts that it has asked for."""
        return await self.call(_methods.EGRESS_GET, {
            "sandboxId": sandbox_id,
        })

    async def egress_set(
        self,
        *,
        sandbox_id: str,
        allow: list[str] | None = None,
        presets: list[str] | None = None,
        add: list[str] | None = None,
        remove: list[str] | None = None,
    ) -> _egress.EgressInfo:
        """Changes what a live sandbox may reach, and cuts the connections that it no longer may have."""
        return await self.call(_methods.EGRESS_SET, {
            "sandboxId": sandbox_id,
            "allow": allow,
            "presets": presets,
            "add": add,
            "remove": remove,
        })

    async def secret_set(
        self,
        *,
        value: str | None = None,
        from_env: str | None = None,
        hosts: list[str] | None = None,
        sandbox_id: str,
        name: str,
    ) -> _base.Nothing:
        """Adds a secret, or rotates one under the same placeholder."""
        return await self.call(_methods.SECRET_SET, {
            "value": value,
            "fromEnv": from_env,
            "hosts": hosts,
            "sandboxId": sandbox_id,
            "name": name,
        })

    async def secret_remove(
        self,
        *,
        sandbox_id: str,
        name: str,
    ) -> _base.Nothing:
        """Removes a secret. Safe to repeat."""
        return await self.call(_methods.SECRET_REMOVE, {
            "sandboxId": sandbox_id,
            "name": name,
        })

    async def port_connect(
        self,
        *,
        sandbox_id: str,
        port: int,
    ) -> _ports.PortConnection:
        """Connects to a port on a real sandbox's loopback. It is closed if unused for 60 seconds."""
        return await self.call(_methods.PORT_CONNECT, {
            "sandboxId": sandbox_id,
            "port": port,
        })

    async def port_read(
        self,
        *,
        sandbox_id: str,
        connection_id: str,
    ) -> _ports.PortData:
        """Takes what the server has sent, and waits up to 20 seconds for any."""
        return await self.call(_methods.PORT_READ, {
            "sandboxId": sandbox_id,
            "connectionId": connection_id,
        })

    async def port_write(
        self,
        *,
        sandbox_id: str,
        connection_id: str,
        data: str,
    ) -> _base.Nothing:
        """Sends bytes to the server."""
        return await self.call(_methods.PORT_WRITE, {
            "sandboxId": sandbox_id,
            "connectionId": connection_id,
            "data": data,
        })

    async def port_close(
        self,
        *,
        sandbox_id: str,
        connection_id: str,
    ) -> _base.Nothing:
        """Ends a connection. Safe to repeat."""
        return await self.call(_methods.PORT_CLOSE, {
            "sandboxId": sandbox_id,
            "connectionId": connection_id,
        })

    async def tool_list(
        self,
    ) -> _tools.ToolList:
        """Lists the built-in agent's tools, and the plugins that are broken."""
        return await self.call(_methods.TOOL_LIST, {
        })

    async def tool_call(
        self,
        *,
        sandbox_id: str | None = None,
        session_id: str | None = None,
        name: str,
        input: dict[str, Any] | None = None,
        exec_id: str | None = None,
    ) -> _tools.ToolResult:
        """Calls a tool in a sandbox, with no model. A tool that fails is a result, not an error."""
        return await self.call(_methods.TOOL_CALL, {
            "sandboxId": sandbox_id,
            "sessionId": session_id,
            "name": name,
            "input": input,
            "execId": exec_id,
        })

    async def user_set(
        self,
        *,
        user: str,
        name: str | None = None,
        email: str | None = None,
        quota: _users.Quota | dict[str, Any] | None = None,
        policy: _users.UserPolicy | dict[str, Any] | None = None,
        reset: list[str] | None = None,
    ) -> _users.UserInfo:
        """Changes a user's name, quotas or grants, or the default for all."""
        return await self.call(_methods.USER_SET, {
            "user": user,
            "name": name,
            "email": email,
            "quota": quota,
            "policy": policy,
            "reset": reset,
        })

    async def user_get(
        self,
        *,
        user: str | None = None,
    ) -> _users.UserInfo:
        """A user's settings, and what they and each of their sandboxes use."""
        return await self.call(_methods.USER_GET, {
            "user": user,
        })

    async def user_list(
        self,
    ) -> _users.UserList:
        """Lists the users, with what each uses."""
        return await self.call(_methods.USER_LIST, {
        })

    async def user_delete(
        self,
        *,
        user: str,
    ) -> _users.UserDeleted:
        """Deletes a user with all their data. One that failed can be repeated."""
        return await self.call(_methods.USER_DELETE, {
            "user": user,
        })

    async def audit_list(
        self,
        *,
        cursor: str | None = None,
        limit: int | None = None,
        user: str | None = None,
        method: str | None = None,
    ) -> _users.AuditPage:
        """Who made, or tried to make, which change."""
        return await self.call(_methods.AUDIT_LIST, {
            "cursor": cursor,
            "limit": limit,
            "user": user,
            "method": method,
        })

    async def token_create(
        self,
        *,
        user: str | None = None,
        label: str | None = None,
        sandbox_id: str | None = None,
        read_only: bool | None = None,
        expires_seconds: float | None = None,
    ) -> _users.NewToken:
        """Makes a token. It is no wider than the caller's own, and ends with that."""
        return await self.call(_methods.TOKEN_CREATE, {
            "user": user,
            "label": label,
            "sandboxId": sandbox_id,
            "readOnly": read_only,
            "expiresSeconds": expires_seconds,
        })

    async def token_list(
        self,
        *,
        user: str | None = None,
    ) -> _users.TokenList:
        """Lists tokens, without their secrets."""
        return await self.call(_methods.TOKEN_LIST, {
            "user": user,
        })

    async def token_revoke(
        self,
        *,
        token_id: str,
    ) -> _base.Nothing:
        """Ends a token and those that it made, with their calls and connections."""
        return await self.call(_methods.TOKEN_REVOKE, {
            "tokenId": token_id,
        })

    async def token_self(
        self,
    ) -> _users.Caller:
        """Who the caller is, and what they may do."""
        return await self.call(_methods.TOKEN_SELF, {
        })
