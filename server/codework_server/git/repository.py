"""A repository on the host."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import IO

from codework_protocol.errors import GitFailed
from codework_protocol.runs import Commit

from ..principal import current
from .command import OWN_IDENTITY, SAFE_SETTINGS, Git, split_names
from .disk import locked

LOOSE_BYTES = 256 * 1024
"""A smaller pack is unpacked, so that many small commits do not leave as many packs."""
UNFINISHED = ("rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer")
"""What a git folder holds while an operation is half done."""
AUTOSTASHES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")
"""The files in which such an operation names the commit of the uncommitted work that it has set aside."""
NO_BRANCH = re.compile(r"^(-|refs/|(HEAD|@)$)|[\0- \x7f~^:?*[\\]|\.\.|@\{|(^|/)(\.|/|$)|\.lock(/|$)|\.$")
"""What `git check-ref-format` refuses, and what git would take for an option or for another ref."""
MIRROR_VERSION = "codework.mirrorversion"
DEFAULT_BRANCH = "codework.defaultbranch"
"""Settings that only a mirror has."""


class NotARepository(GitFailed):
    pass


def check_branch_name(branch: str) -> None:
    if NO_BRANCH.search(branch):
        raise GitFailed(f"{branch!r} is not a valid branch name. Use one such as agent/fix-42.")


def safe_name(text: str) -> str:
    """Readable, safe in a path and a ref, and different for different texts."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", text).strip("-")[:48] or "branch"
    return f"{readable}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:8]}"


def is_true(setting: str | None) -> bool:
    return (setting or "").lower() not in ("", "false", "no", "off", "0")


async def list_settings(git: Git) -> list[tuple[str, str]]:
    entries = (each.partition("\n") for each in split_names(await git.run("config", "-z", "--list")))
    listed = [(name, value if given else "true") for name, given, value in entries]
    # The daemon's own come last.
    return listed[: -len(SAFE_SETTINGS)]


def rewound(file: IO[bytes]) -> IO[bytes]:
    """For a child process too, which does not see Python's buffer."""
    file.seek(0)
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    return file


class HostRepository:
    def __init__(self, root: Path, common: Path) -> None:
        self.root = root
        """The checkout, which may itself be a linked worktree."""
        self.common = common
        """The git folder that all of the repository's worktrees share."""
        self.git = Git(root)
        self._settings: dict[str, str] | None = None

    @classmethod
    async def find(cls, folder: str | Path) -> HostRepository:
        if not os.path.isdir(folder):
            raise NotARepository(
                f"{folder} is not a folder on the host. Set `cwd` to one in a git repository."
            )
        question = ("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        done = await Git(Path(folder)).attempt(*question)
        if "not a git repository" in done.stderr:
            raise NotARepository(f"{folder} is not a git repository. Run `git init` and make a first commit.")
        if done.code:
            raise GitFailed(f"{folder} cannot be used as a git checkout: {done.stderr}")
        lines = done.text.split("\n")
        if len(lines) != 2:
            raise GitFailed(f"{folder} cannot be used: git is older than 2.31, or the path has a line break.")
        return cls(Path(lines[0]).resolve(), Path(lines[1]).resolve())

    def lock(self, purpose: str) -> AbstractAsyncContextManager[int]:
        return locked(self.common / "codework" / f"{purpose}.lock")

    async def settings(self) -> Mapping[str, str]:
        """The user's git configuration, as it was when first asked for."""
        if self._settings is None:
            self._settings = dict(await list_settings(self.git))
        return self._settings

    async def identity(self) -> tuple[str, str]:
        """The user's name and email address, or codework's where git has none."""
        if (account := current().account).name and account.email:
            return account.name, account.email
        settings = await self.settings()
        name, email = (
            os.environ.get(variable) or settings.get(setting) or OWN_IDENTITY[variable]
            for variable, setting in (("GIT_AUTHOR_NAME", "user.name"), ("GIT_AUTHOR_EMAIL", "user.email"))
        )
        return name, email

    async def resolve(self, revision: str) -> str | None:
        return (await self.resolve_each(revision))[0]

    async def resolve_each(self, *revisions: str) -> list[str | None]:
        """The commit that each names, if it names one."""
        lines = "".join("\n" if re.search(r"[\0\n]", each) else f"{each}^{{commit}}\n" for each in revisions)
        found = await self.git.run("cat-file", "--batch-check=%(objectname)", stdin=os.fsencode(lines))
        return [None if " " in line else line for line in found.split("\n")]

    async def starting_commit(self, base: str | None, param: str = "baseBranch") -> str:
        """A branch goes before a tag of the same name, and one that only a remote has comes last."""
        head, *named = await self.resolve_each("HEAD", *((f"refs/heads/{base}", base) if base else ()))
        if commit := next(filter(None, named), None) if base else head:
            return commit
        if base and (remote := await self.remote_branch(base)):
            return await self.starting_commit(remote)
        if base and head:
            raise GitFailed(f"`{param}` {base!r} is not a branch or a commit in {self.root}.")
        raise GitFailed(
            f"{self.root} has no commits yet. Make a first commit, which a branch can start from."
        )

    async def remote_branch(self, branch: str) -> str | None:
        """The ref of the branch of that name on `origin`, else on the only remote that has one."""
        remotes = re.findall(r"(?m)^remote\.(.+)\.url$", "\n".join(await self.settings()))
        wanted = [f"refs/remotes/{remote}/{branch}" for remote in remotes]
        if not wanted or "\0" in branch:
            return None
        found = [ref for ref in await self.refs(*wanted) if ref in wanted]
        preferred = f"refs/remotes/origin/{branch}"
        return preferred if preferred in found else found[0] if len(found) == 1 else None

    async def current_branch(self) -> str | None:
        ref = await self.git.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    async def default_branch(self) -> str | None:
        """The one that is checked out. A mirror has none, and names its source's."""
        return await self.current_branch() or (await self.settings()).get(DEFAULT_BRANCH) or None

    async def is_mirror(self) -> bool:
        return MIRROR_VERSION in await self.settings()

    async def refs(self, *prefixes: str) -> dict[str, str]:
        listed = await self.git.run("for-each-ref", "--format=%(refname) %(objectname)", *prefixes)
        return dict(line.split(" ") for line in listed.split("\n") if line)

    def ref_stamp(self, ref: str) -> list[tuple[int, int, int] | None]:
        """Changes whenever the ref does, and costs no process."""
        stamps: list[tuple[int, int, int] | None] = []
        for name in (ref, "packed-refs", "reftable/tables.list"):
            try:
                found = os.stat(f"{self.common}/{name}")
                stamps.append((found.st_ino, found.st_mtime_ns, found.st_ctime_ns))
            except OSError:
                stamps.append(None)
        return stamps

    async def update_refs(self, *commands: str, why: str = "update") -> None:
        """All of these lines of `git update-ref --stdin`, or none."""
        if commands:
            lines = os.fsencode("".join(f"{each}\n" for each in commands))
            patient = Git(
                self.root, settings={"core.packedRefsTimeout": "30000", "core.filesRefLockTimeout": "5000"}
            )
            await patient.run("update-ref", "-m", f"codework: {why}", "--stdin", stdin=lines)

    async def keep(self, commit: str, branch: str, what: str) -> str:
        """Saves a commit for good under `refs/codework/`, and returns the ref."""
        readable = re.sub(r"[^A-Za-z0-9_]+", "-", what).strip("-")[:80]
        ref = f"refs/codework/kept/{safe_name(branch)}/{readable}-{commit[:12]}"
        await self.update_refs(f"update {ref} {commit}", why="keep")
        return ref

    async def is_ancestor(self, older: str, newer: str) -> bool:
        return await self.git.ask("merge-base", "--is-ancestor", older, newer) is not None

    async def is_reachable(self, commit: str) -> bool:
        """From a branch, a tag or a remote branch."""
        return (
            await self.git.ask("rev-list", "-1", commit, "--not", "--branches", "--tags", "--remotes") == ""
        )

    async def commits(self, since: str, until: str) -> list[Commit]:
        """Oldest first. An empty name stands for a branch with no commits yet."""
        if not until:
            return []
        listed = await self.git.run(
            *("rev-list", "--reverse", "--topo-order", "--encoding=UTF-8", "--format=%x00%H %s"),
            *("--end-of-options", f"{since}..{until}" if since else until, "--"),
        )
        readable = os.fsencode(listed).decode(errors="replace")
        return [Commit(sha=sha, subject=subject) for sha, subject in re.findall(r"\0(\w+) (.*)", readable)]

    async def index_changes(self, old: str, new: str) -> bytes:
        """What `git update-index -z --index-info` needs to take an index from one commit to another."""
        fields = split_names(await self.git.run("diff-tree", "-r", "-z", "--no-renames", "--raw", old, new))
        changes = zip((each.split() for each in fields[::2]), fields[1::2], strict=True)
        return os.fsencode("".join(f"{change[1]} {change[3]}\t{path}\0" for change, path in changes))

    async def receive_pack(self, pack: IO[bytes]) -> None:
        """Takes objects from a sandbox. Git refuses any that is malformed or refers to a missing one."""
        if pack.seek(0, os.SEEK_END) >= LOOSE_BYTES:
            await self.git.run("index-pack", "--stdin", "--strict", stdin=rewound(pack))
            return
        # Some checks come only after the objects are written, so they are first unpacked elsewhere.
        with tempfile.TemporaryDirectory() as trial:
            for git in (self._writing_objects_to(Path(trial)), self.git):
                await git.run("unpack-objects", "-q", "--strict", stdin=rewound(pack))

    def _writing_objects_to(self, folder: Path) -> Git:
        (folder / "info").mkdir()
        (folder / "info/alternates").write_bytes(os.fsencode(f"{self.common}/objects\n"))
        return self.git.with_env(GIT_OBJECT_DIRECTORY=str(folder))

    async def write_pack(self, tips: Sequence[str], known: Sequence[str], folder: Path) -> Path:
        """A pack in `folder` of what the tips need beyond the known commits."""
        revisions = "".join(f"{each}\n" for each in (*tips, *(f"^{commit}" for commit in known)))
        # Git drafts the pack among its objects and then renames it, which cannot cross filesystems.
        git = self._writing_objects_to(folder)
        # A partial clone would otherwise download all of its history.
        options = ("-q", "--revs", "--missing=allow-promisor")
        name = await git.run("pack-objects", *options, folder / "pack", stdin=revisions.encode())
        return folder / f"pack-{name}.pack"

    async def merge_trees(self, ours: str, theirs: str) -> str | list[str]:
        """The tree of the merge of two commits, made without any checkout; or the paths that conflict."""
        done = await self.git.attempt(
            "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs
        )
        if done.code not in (0, 1) or not done.stdout:
            raise GitFailed(f"Could not merge {theirs[:12]} (this needs git 2.38 or later): {done.stderr}")
        tree, *conflicts = split_names(done.text)
        return sorted(set(conflicts)) if done.code else tree

    async def commit(self, tree: str, parents: Sequence[str], message: str, **env: str) -> str:
        """A commit in the user's name, and signed if their settings say so."""
        name, email = await self.identity()
        # The host's key vouches for the admin alone.
        signed = current().admin and await self.git.ask("config", "--type=bool", "commit.gpgsign") == "true"
        options = [
            "--gpg-sign" if signed else "--no-gpg-sign",
            *(word for each in parents for word in ("-p", each)),
        ]
        git = Git(self.root, current().account.author | env, {"user.name": name, "user.email": email})
        return await git.run("commit-tree", *options, tree, stdin=os.fsencode(message.rstrip("\n") + "\n"))
