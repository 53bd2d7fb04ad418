"""The worktrees in `.codework/`: one for each branch, and claimed by one sandbox at a time.

.codework/worktrees/NAME/          the files
.codework/state/NAME/note.json     who has it, and what was copied in
.codework/state/NAME/git/          a container's private git folder
.codework/state/NAME/.git/         an empty repository, for which `git clean -xdf` spares the folder
"""

from __future__ import annotations

import asyncio
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct, field

from codework_protocol.errors import BranchInUse, GitFailed

from ..writing import write_whole
from .command import Git, filters_off, join_names, split_names
from .disk import read_record, remove_trees, write_record
from .repository import UNFINISHED, HostRepository, is_true, list_settings, safe_name

ANCHOR = ".codework"
TRASH = "trash."
IGNORED = "# Written by codework.\n.gitignore\n.env\nlogs/\nstate/\nworktrees/\n"


class Holder(Struct):
    """The sandbox that has claimed a worktree."""

    key: str
    sandbox_id: str
    folder: str
    """The sandbox's own folder in its daemon's home. The claim lapses when that is gone."""


class Copy(Struct):
    time_ns: int
    digest: str | None = None
    """Of a file or a link. A folder has none."""
    inside: str | None = None
    """Its digest in a workspace that is elsewhere, if it went there unedited."""


class Note(Struct):
    branch: str
    version: Literal[1] = 1
    holder: Holder | None = field(default=None, name="owner")
    copies: dict[str, Copy] = field(default_factory=dict)
    collected: bool = True
    """False while the private git folder may hold commits that the host lacks."""


class Worktree:
    def __init__(self, repository: HostRepository, path: Path, branch: str) -> None:
        self.repository = repository
        self.path = path
        self.branch = branch
        self.ref = f"refs/heads/{branch}"
        self.synced_ref = f"refs/codework/synced/{path.name}"
        """The last commit on which the host's branch and a sandbox's own agreed."""
        self.lent_ref = f"refs/codework/lent/{path.name}"
        """Its parents are the other branches that the private git folder has, which `git gc` must spare."""
        self.state = path.parent.parent / "state" / path.name
        self.private_git = self.state / "git"
        self._settings: list[tuple[str, str]] | None = None

    @classmethod
    async def locate(cls, repository: HostRepository, branch: str) -> Worktree:
        """Where the branch's worktree is, or will be. Hold the repository's `worktrees` lock."""
        name = safe_name(branch)
        usual = worktrees_folder(repository) / name
        for line in (await repository.git.run("worktree", "list", "--porcelain")).split("\n"):
            if line.startswith("worktree "):
                path = Path(line.removeprefix("worktree "))
            elif line == f"branch refs/heads/{branch}":
                if path != usual and path.parts[-3:] != (ANCHOR, "worktrees", name):
                    raise BranchInUse(
                        f"The branch {branch!r} is checked out at {path}. Switch that checkout to another "
                        "branch (or run `git worktree prune` if it is gone), or choose another branch."
                    )
                if path.is_dir():
                    return cls(repository, path, branch)
                await cls(repository, path, branch).unregister()
        return cls(repository, usual, branch)

    @classmethod
    def noted_in(cls, repository: HostRepository, state: Path) -> Worktree | None:
        """The one whose folder in `.codework/state` this is."""
        note = read_record(state / "note.json", Note)
        return cls(repository, worktrees_folder(repository) / state.name, note.branch) if note else None

    def note(self) -> Note:
        return read_record(self.state / "note.json", Note) or Note(self.branch)

    def write_note(self, note: Note) -> None:
        write_record(self.state / "note.json", note)

    def live_holder(self) -> Holder | None:
        holder = self.note().holder
        return holder if holder and os.path.isdir(holder.folder) else None

    def check_free(self) -> None:
        if holder := self.live_holder():
            raise BranchInUse(
                f"The branch {self.branch!r} is in use by the sandbox {holder.sandbox_id!r} of the codework "
                f"home {Path(holder.folder).parent.parent}. Close that sandbox, or choose another branch.",
                sandboxId=holder.sandbox_id,
            )

    def is_claimed_by(self, key: str) -> bool:
        holder = self.note().holder
        return holder is not None and holder.key == key

    def set_holder(self, holder: Holder | None) -> None:
        hide_anchor(self.path.parent.parent)
        _spare_from_cleaning(self.state)
        note = self.note()
        note.holder = holder
        self.write_note(note)

    def find_admin(self) -> Path | None:
        """Its folder in the repository. The worktree's own `.git` is not trusted to name that."""
        found = registered(self.repository, f"{self.path.name}*")
        return next((admin for admin, path in found if path == self.path), None)

    def find_inner(self) -> Path | None:
        """Another worktree of the repository within this one, where git may well ignore it."""
        paths = (path for _, path in registered(self.repository))
        return next((path for path in paths if self.path in path.parents and path.exists()), None)

    @property
    def admin(self) -> Path:
        if found := self.find_admin():
            return found
        raise GitFailed(f"Git no longer knows {self.path} as a worktree. Run `git worktree repair` on it.")

    def is_checked_out(self) -> bool:
        """False if it is absent, or only holds the branch for a sandbox whose files are elsewhere."""
        names = set(os.listdir(self.path)) if self.path.is_dir() else set()
        if names != {".git"}:
            return bool(names)
        admin = self.find_admin()
        return admin is None or (admin / "index").exists()

    def has_unfinished_operation(self) -> bool:
        admin = self.admin
        return any((admin / name).exists() for name in UNFINISHED)

    async def listed_settings(self) -> list[tuple[str, str]]:
        """Git's configuration here, as it was when first asked for. It can differ from the repository's."""
        if self._settings is None:
            self._settings = await list_settings(self.repository.git.with_env(GIT_DIR=str(self.admin)))
        return self._settings

    async def settings(self) -> Mapping[str, str]:
        return dict(await self.listed_settings())

    async def git(self, filters: bool = False) -> Git:
        """Without `filters`, no attribute in the worktree can start a program."""
        settings = {} if filters else filters_off(await self.settings())
        settings["index.sparse"] = "false"  # An older git in a container could not read that.
        return Git(self.path, {"GIT_DIR": str(self.admin), "GIT_WORK_TREE": str(self.path)}, settings)

    async def is_on_branch(self) -> bool:
        return await (await self.git()).ask("symbolic-ref", "-q", "HEAD") == self.ref

    async def is_at_rest(self) -> bool:
        """As the host's git sees it, which is not a container's."""
        return not self.has_unfinished_operation() and await self.is_on_branch()

    async def has_staged_changes(self) -> bool:
        """In the host's index, which is not a container's."""
        return await (await self.git()).ask("diff-index", "--cached", "--quiet", "HEAD", "--") is None

    async def register(self) -> None:
        """Makes it, still without files. Hold the lock: git races with itself here."""
        await self.unregister()
        await self.repository.git.run("worktree", "add", "-q", "--no-checkout", "--", self.path, self.branch)

    async def unregister(self) -> None:
        if admin := self.find_admin():
            await remove_trees(admin)

    async def follow_branch(self, old: str, new: str) -> None:
        """Keeps the host's index in step with commits whose files are already in the worktree."""
        if self.path.is_dir() and self.find_admin() and await self.is_on_branch():
            changes = await self.repository.index_changes(old, new)
            await (await self.git()).run("update-index", "-z", "--index-info", stdin=changes)
            if is_true((await self.settings()).get("core.sparsecheckout")):
                await self.leave_out([each.partition("\t")[2] for each in split_names(os.fsdecode(changes))])

    async def leave_out(self, paths: Sequence[str]) -> None:
        """Marks those that are absent as outside a sparse checkout. Else git would call them deleted."""
        if absent := await asyncio.to_thread(
            lambda: {p for p in paths if not os.path.lexists(self.path / p)}
        ):
            git = await self.git()
            indexed = absent.intersection(split_names(await git.run("ls-files", "-z")))
            await git.run("update-index", "--skip-worktree", "-z", "--stdin", stdin=join_names(list(indexed)))

    async def drop_private_git(self) -> None:
        spent = self.state / "spent"
        spent.mkdir(exist_ok=True)
        _move_into(spent, self.private_git)
        await self._drop_refs()
        await remove_trees(spent)

    async def _drop_refs(self) -> None:
        await self.repository.update_refs(f"delete {self.synced_ref}", f"delete {self.lent_ref}")

    def trash(self, key: str) -> Path:
        return self.state.with_name(TRASH + key)

    async def discard(self, key: str) -> None:
        """Moves it to the trash, so that a crash never leaves half of it in place. Hold the lock."""
        trash = self.trash(key)
        trash.mkdir(exist_ok=True)
        _move_into(trash, self.path)
        await self.unregister()
        await self._drop_refs()
        _move_into(trash, self.state)


def registered(repository: HostRepository, pattern: str = "*") -> Iterator[tuple[Path, Path]]:
    """The folder in the repository, and the path, of each worktree whose name matches."""
    for pointer in (repository.common / "worktrees").glob(f"{pattern}/gitdir"):
        try:
            target = pointer.parent / os.fsdecode(pointer.read_bytes()).removesuffix("\n")
        except FileNotFoundError:
            continue
        yield pointer.parent, Path(os.path.realpath(target.parent))


def worktrees_folder(repository: HostRepository) -> Path:
    return (repository.root / ANCHOR / "worktrees").resolve()


def state_folders(repository: HostRepository) -> list[Path]:
    return sorted(worktrees_folder(repository).with_name("state").glob("[!.]*"))


def _move_into(trash: Path, path: Path) -> None:
    if os.path.lexists(path):
        path.rename(trash / secrets.token_hex(4))


def _spare_from_cleaning(folder: Path) -> None:
    for name in ("objects", "refs"):
        (folder / ".git" / name).mkdir(parents=True, exist_ok=True)
    if not (folder / ".git/HEAD").exists():
        write_whole(folder / ".git/HEAD", b"ref: refs/heads/none\n", follow_links=False)


def hide_anchor(anchor: Path) -> None:
    """Keeps what codework writes out of `git status`, and leaves a user's own ignore file alone."""
    for folder, patterns in ((anchor, IGNORED), *((anchor / name, "*\n") for name in ("worktrees", "state"))):
        folder.mkdir(exist_ok=True)
        if not os.path.lexists(folder / ".gitignore"):
            write_whole(folder / ".gitignore", patterns.encode(), follow_links=False)
