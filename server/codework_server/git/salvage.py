"""Saves a preserved worktree as a commit, so that it can be reclaimed.

The files are untrusted and no container is there to read them. So git runs with no configuration, starts
from an empty index, and is told of each file by name: it runs no filter and enters no nested repository.
"""

from __future__ import annotations

import asyncio
import os
import tarfile
import tempfile
from pathlib import Path

from codework_protocol.errors import GitFailed

from . import copies
from .carried import ignore_patterns
from .command import OWN_IDENTITY, Git, join_names, name_some, split_names
from .disk import is_plainly_below
from .repository import AUTOSTASHES
from .worktrees import ANCHOR, Worktree

VERBATIM = "* -text -filter -ident -working-tree-encoding\n"
"""Attributes under which a file is stored byte for byte."""


async def salvage(worktree: Worktree) -> str:
    """Returns the ref of a commit shaped like a stash: the files, whose parents are HEAD and the index."""
    repository, own = worktree.repository, await worktree.git()
    head = await own.run("rev-parse", "--verify", "HEAD")
    staged = await own.ask("write-tree") or f"{head}^{{tree}}"
    with tempfile.TemporaryDirectory() as scratch:
        tree = await _write_files(worktree, staged, Path(scratch))
    await _keep_autostashes(worktree)
    author = repository.git.with_env(**OWN_IDENTITY)
    index = await _commit_index(worktree, head, staged)
    message = f"Uncommitted work on {worktree.branch}"
    commit = await author.run("commit-tree", "--no-gpg-sign", "-p", head, "-p", index, "-m", message, tree)
    return await repository.keep(commit, worktree.branch, "worktree")


async def keep_staged(worktree: Worktree, staged: str) -> str:
    """Saves the tree of the host's index, and returns the ref."""
    commit = await _commit_index(worktree, worktree.ref, staged)
    return await worktree.repository.keep(commit, worktree.branch, "staged on the host")


async def _commit_index(worktree: Worktree, head: str, tree: str) -> str:
    author = worktree.repository.git.with_env(**OWN_IDENTITY)
    return await author.run("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Staged files", tree)


async def _keep_autostashes(worktree: Worktree) -> None:
    for path in filter(Path.exists, (worktree.admin / name for name in AUTOSTASHES)):
        if commit := await worktree.repository.resolve(path.read_text().strip()):
            await worktree.repository.keep(commit, worktree.branch, "autostash")


async def _write_files(worktree: Worktree, staged: str, scratch: Path) -> str:
    git = await _unconfigured_git(worktree, scratch)
    await git.run("read-tree", staged)
    listing = await git.attempt("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # Of a folder that it cannot look into, git only warns.
    if listing.code or "could not open directory" in listing.stderr:
        raise GitFailed(f"not all of it can be read: {listing.stderr}")
    listed = split_names(listing.text)
    edited = await asyncio.to_thread(copies.edited, worktree.path, worktree.note().copies)
    files, nested = await asyncio.to_thread(_classify, worktree.path, [*listed, *edited])
    await git.run("read-tree", "--empty")
    # What a sparse checkout leaves out has not been deleted.
    indexed = split_names(await (await worktree.git()).run("ls-files", "-zt", "--stage"))
    left_out = [each.removeprefix("S ") for each in indexed if each.startswith("S ")]
    await git.run("update-index", "-z", "--index-info", stdin=join_names(left_out))
    await git.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=join_names(files))
    if refused := set(files) - set(split_names(await git.run("ls-files", "-z"))):
        raise GitFailed(f"git cannot store {name_some(sorted(refused))}. Rename that.")
    # A tree cannot hold a .git folder, so a nested repository is saved whole as an archive.
    archives = {f"{folder}/repository.tar": worktree.path / folder for folder in nested}
    for side, git_folder in (("host", worktree.admin), ("container", worktree.private_git)):
        if os.path.lexists(git_folder / "modules"):
            archives[f"{ANCHOR}/{side}-modules.tar"] = git_folder / "modules"
    for name, folder in archives.items():
        await asyncio.to_thread(_archive, folder, scratch / "nested.tar")
        blob = await git.run("hash-object", "-w", "--no-filters", scratch / "nested.tar")
        await git.run("update-index", "--add", "--cacheinfo", f"100644,{blob},{name}")
    return await git.run("write-tree")


async def _unconfigured_git(worktree: Worktree, scratch: Path) -> Git:
    repository, settings = worktree.repository, await worktree.repository.settings()
    env = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "HOME": str(scratch)}
    env |= {"XDG_CONFIG_HOME": str(scratch), "GIT_DIR": str(scratch / "git")}
    hashing = f"--object-format={settings.get('extensions.objectformat', 'sha1')}"
    await Git(scratch, env).run("init", "-q", "--template=", hashing)
    (scratch / "git/info").mkdir()
    (scratch / "git/info/attributes").write_text(VERBATIM)
    (scratch / "git/info/exclude").write_bytes(os.fsencode(ignore_patterns(repository, settings)))
    env |= {"GIT_WORK_TREE": str(worktree.path), "GIT_OBJECT_DIRECTORY": str(repository.common / "objects")}
    return Git(worktree.path, env)


def _classify(root: Path, listed: list[str]) -> tuple[list[str], list[str]]:
    """The files and links that are really there, and the folders that git did not look into."""
    names = sorted({name.rstrip("/") for name in listed if is_plainly_below(root, name)})
    files = [name for name in names if (root / name).is_symlink() or (root / name).is_file()]
    entered = {str(parent) for name in files for parent in Path(name).parents} | set(files)
    nested = [
        name for name in names if name not in entered and (root / name).is_dir() and os.listdir(root / name)
    ]
    return files, nested


def _archive(folder: Path, target: Path) -> None:
    with tarfile.open(target, "w") as archive:
        archive.add(folder, ".")
