"""The host's files that are mounted to make the layout of `layout.py`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from codework_protocol.drivers import Mount
from codework_protocol.errors import SandboxFailed

from ...git.disk import is_plainly_below
from ...git.lfs import Store
from ...git.private import object_folders
from ...git.worktrees import Worktree
from ...writing import write_whole
from .layout import (
    BORROWED_LFS,
    BORROWED_OBJECTS,
    GIT_CONFIG,
    LFS_FILTER_TEXT,
    PRIVATE_GIT,
    SPARE_HOME,
    STATE,
    WORKDIR,
    git_config,
)
from .records import HostSide


async def write_mounted_files(host: HostSide, callers_mounts: Sequence[Mount]) -> None:
    """Makes the small files that `own_mounts` names, and the mount points for the caller's own."""
    (host.folder / "state/home").mkdir()
    for mount in callers_mounts:
        _make_mount_point(host, mount)
    if host.worktree and (lfs_objects := (await Store.of(host.worktree.repository)).objects).is_dir():
        host.record.lfs_objects = str(lfs_objects.resolve())
    for name, content in (
        ("gitconfig", os.fsencode(await git_config(host))),
        ("state/lfs.bash", LFS_FILTER_TEXT),
        ("gitfile", f"gitdir: {PRIVATE_GIT}\n".encode()),
        ("empty", b""),
    ):
        write_whole(host.folder / name, content, mode=0o644, follow_links=False)


def own_mounts(host: HostSide, closing: bool = False) -> list[Mount]:
    """In the order of mounting. When `closing`, an empty folder stands in for a deleted worktree."""
    files = host.path
    if closing and not files.exists():
        files = host.folder / "vacant"
        files.mkdir(exist_ok=True)
    own = [
        Mount(host_path=str(files), sandbox_path=WORKDIR),
        Mount(host_path=str(host.folder / "state"), sandbox_path=STATE),
        Mount(host_path=str(host.folder / "gitconfig"), sandbox_path=GIT_CONFIG, read_only=True),
    ]
    if host.worktree:
        own += [
            Mount(host_path=str(host.worktree.private_git), sandbox_path=PRIVATE_GIT),
            Mount(host_path=str(host.folder / "gitfile"), sandbox_path=f"{WORKDIR}/.git", read_only=True),
        ]
        for objects in object_mounts(host.worktree):
            own.append(objects)
            # Git would complain of the host's paths in this file. The folders that it names are mounted too.
            if os.path.isfile(f"{objects.host_path}/info/alternates"):
                target = f"{objects.sandbox_path}/info/alternates"
                own.append(Mount(host_path=str(host.folder / "empty"), sandbox_path=target, read_only=True))
    if (lfs_objects := host.record.lfs_objects) and os.path.isdir(lfs_objects):
        own.append(Mount(host_path=lfs_objects, sandbox_path=BORROWED_LFS, read_only=True))
    for mount in own:
        if not os.path.exists(mount.host_path):
            raise SandboxFailed(f"{mount.host_path} has been deleted.")
    return own


def object_mounts(worktree: Worktree) -> list[Mount]:
    return [
        Mount(host_path=str(path), sandbox_path=f"{BORROWED_OBJECTS}/{number}", read_only=True)
        for number, path in enumerate(object_folders(worktree.repository))
    ]


def temporary_folder(host: HostSide) -> Path:
    """For a runtime that lacks a /tmp. Not in `state`, where a program could put a link in its place."""
    return host.folder / "temporary"


def writable_folders(host: HostSide) -> list[Path]:
    """The host's folders that programs inside can change."""
    folders = [host.path, host.folder / "state", temporary_folder(host)]
    folders += [host.worktree.private_git] if host.worktree else []
    return [folder for folder in folders if folder.exists()]


def _make_mount_point(host: HostSide, mount: Mount) -> None:
    """An engine would make it as root, whose folders the host's user cannot remove."""
    for inside, outside in ((WORKDIR, host.path), (SPARE_HOME, host.folder / "state/home")):
        relative = mount.sandbox_path.removeprefix(f"{inside}/")
        if relative != mount.sandbox_path and is_plainly_below(outside, relative):
            point = outside / relative
            point.parent.mkdir(parents=True, exist_ok=True)
            if not os.path.lexists(point):
                point.mkdir() if mount.is_volume or os.path.isdir(mount.host_path) else point.touch()
