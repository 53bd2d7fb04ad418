"""A git checkout on the caller's machine. All of this blocks."""

from __future__ import annotations

import hashlib
import os
import platform
import secrets
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from codework_protocol.errors import GitFailed

_REDIRECTING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
# Either can name a program among the files, which an agent may have written.
_SAFE = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}")
_AGREED = "refs/codework/agreed"


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]


def run_git(folder: Path, *arguments: str | Path, lines: Iterable[str] = ()) -> tuple[bool, str]:
    """Whether it succeeded, and then its output, else its complaint."""
    try:
        done = subprocess.run(
            ["git", *_SAFE, *arguments],
            cwd=folder,
            env={name: value for name, value in os.environ.items() if name not in _REDIRECTING},
            input=os.fsencode("".join(f"{each}\n" for each in lines)),
            capture_output=True,
        )
    except (OSError, ValueError) as error:  # There is no git, or no such folder.
        return False, str(error)
    if done.returncode:
        return False, done.stderr.decode(errors="replace").strip()
    return True, os.fsdecode(done.stdout).removesuffix("\n")


class Checkout:
    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def find(cls, folder: str | os.PathLike[str]) -> Checkout | None:
        found, top = run_git(Path(folder).expanduser(), "rev-parse", "--show-toplevel")
        return cls(Path(top)) if found and top else None

    def run(self, *arguments: str | Path, lines: Iterable[str] = ()) -> str:
        succeeded, text = run_git(self.root, *arguments, lines=lines)
        if not succeeded:
            raise GitFailed(f"git {arguments[0]} failed in {self.root}: {text}")
        return text

    def ask(self, *arguments: str | Path) -> str | None:
        succeeded, text = run_git(self.root, *arguments)
        return text if succeeded else None

    def submodule(self, path: str) -> Checkout | None:
        """None unless a repository is checked out there, within this one."""
        folder = (self.root / path).resolve()
        is_there = self.root.resolve() in folder.parents and (folder / ".git").exists()
        return Checkout(folder) if is_there else None

    def key(self) -> str:
        """Names its mirror. It is stored, so that it outlasts a move of the folder or a new host name."""
        path, key = self.root / self.run("rev-parse", "--git-dir") / "codework-key", ""
        with suppress(FileNotFoundError):
            key = path.read_text().strip()
        if not key:  # Two first calls at once work out the same.
            key = _digest(f"{platform.node()}:{self.root}")
            with suppress(OSError):
                path.write_text(key)
        return key

    def resolve(self, revision: str) -> str | None:
        return self.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def branch(self) -> str | None:
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def refs(self, *arguments: str) -> dict[str, str]:
        listed = self.run("for-each-ref", "--format=%(refname) %(objectname)", *arguments)
        return dict(line.split(" ") for line in listed.split("\n") if line)

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.ask("merge-base", "--is-ancestor", older, newer) is not None

    def _common(self) -> Path:
        return self.root / self.run("rev-parse", "--git-common-dir")

    def shallow(self) -> list[str]:
        path = self._common() / "shallow"
        return path.read_text().split() if path.exists() else []

    def lfs_objects(self) -> Path:
        return self._common() / (self.ask("config", "lfs.storage") or "lfs") / "objects"

    def agreed_ref(self, mirror: str, branch: str) -> str:
        """Holds the last commit at which a branch was the same here and on the daemon."""
        return f"{_AGREED}/{_digest(mirror)}/{_digest(branch)}"

    def has_agreed_with(self, mirror: str) -> bool:
        return bool(self.refs("--count=1", f"{_AGREED}/{_digest(mirror)}"))

    def write_bundle(self, path: Path, wanted: Sequence[str], known: Sequence[str]) -> bool:
        """False if there is nothing to write. `known` may name what this repository lacks."""
        # In a partial clone `cat-file` would try to download each.
        present = self.run("rev-list", "--ignore-missing", "--no-walk", "--stdin", lines=known).split()
        without = [f"^{each}" for each in present]
        if not self.run("rev-list", "--objects", "-1", "--stdin", lines=[*wanted, *without]):
            return False
        folder = f"refs/codework/sending/{secrets.token_hex(6)}"  # A bundle needs refs.
        refs = {f"{folder}/{number}": each for number, each in enumerate(wanted)}
        self.run("update-ref", "--stdin", lines=[f"create {ref} {to}" for ref, to in refs.items()])
        try:
            self.run("bundle", "create", "-q", path, "--stdin", lines=[*refs, *without])
        finally:
            self.run("update-ref", "--stdin", lines=[f"delete {ref}" for ref in refs])
        return True

    def folder_on(self, branch: str) -> Path | None:
        """The worktree in which the branch is checked out."""
        if self.branch() == branch:
            return self.root
        for line in self.run("worktree", "list", "--porcelain").split("\n"):
            if line.startswith("worktree "):
                folder = Path(line.removeprefix("worktree "))
            elif line == f"branch refs/heads/{branch}":
                return folder
        return None
