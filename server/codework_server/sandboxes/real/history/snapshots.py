"""Snapshots as commits under `refs/codework/`, which disturb neither the index nor the branch.

One is shaped like a stash. Its tree is the files; its parents, where there are such, are HEAD and a commit
of the index. Its subject ends with the ref that was checked out.
"""

from __future__ import annotations

import asyncio
import errno
import io
import posixpath
import secrets
import tempfile
from collections.abc import Callable
from typing import IO

from codework_protocol.errors import LimitExceeded, SnapshotNotFound
from codework_protocol.files import path_to_wire
from codework_protocol.snapshots import ChangedFile, Diff

from ....git.command import name_some, split_names
from ....git.salvage import VERBATIM
from ....tasks import all_of
from ..shell.commands import Context
from ..shell.scripts import decode, quote, words
from ..shell.shells import REPLY_BYTES
from .branches import HostBranch
from .checkout import Checkout, object_id
from .empty_folders import EmptyFolders
from .exact import Exact, ExactFiles
from .patch_text import is_text, replace_what_is_not_text
from .reading import read_file
from .trees import Trees

BASE = "base"
"""The key of the sandbox as it was created."""
STATUSES = {"A": "added", "D": "deleted"}


def snapshot_refs(key: str) -> str:
    """The prefix of the refs of the sandbox with this key."""
    return f"refs/codework/snapshots/{key}/"


class GitSnapshots:
    """With a `branch` the refs are in the host repository; else in the checkout's own git folder."""

    def __init__(
        self,
        context: Context,
        checkout: Checkout,
        key: str,
        branch: HostBranch | None,
        notify: Callable[[str], None],
    ) -> None:
        self._notify = notify
        self._context = context
        self._checkout = checkout
        self._prefix = snapshot_refs(key)
        self._branch = branch
        self._trees = Trees(checkout, f"{context.state_folder}/snapshot-index")
        self._exact = ExactFiles(checkout, f"{context.state_folder}/exact")
        self._empty_folders = EmptyFolders(checkout, self._trees.index)
        self._turn = asyncio.Lock()
        self._has_store = branch is not None

    async def take(self, key: str, restoring: str | None = None) -> None:
        async with self._turn:
            tree = await self._write_files()
            if restoring is not None:
                tree = await self._trees.add_endangered(tree, await self.find(restoring))
            await all_of(self._commit(key, tree), self._record_exact(key, tree))

    async def _commit(self, key: str, tree: str) -> None:
        staged = await self._checkout.commit_index() if self._branch else None
        script = f"""head=$(git rev-parse -q --verify HEAD)
            git commit-tree --no-gpg-sign ${{head:+-p "$head" {f"-p {staged}" if staged else ""}}} \\
                -m "Snapshot of $(git symbolic-ref -q HEAD || echo HEAD)" {tree}"""
        commit = object_id(decode(await self._checkout.run(script)))
        if self._branch:
            await self._branch.to_host([commit])
        await self.name(key, commit)

    async def _record_exact(self, key: str, tree: str) -> None:
        if key != BASE:  # Nothing restores that one.
            exact = await self._exact.look(tree, self._trees.skipped)
            exact.empty_folders = await self._empty_folders.find()
            await self._exact.save(key, exact)

    async def take_empty(self, key: str) -> None:
        """Like `take`, in fewer trips, for files in no repository of which there are likely none."""
        await self._open_store()
        script = f"""shopt -s dotglob nullglob; set -- *; (($#)) && exit
            commit=$(git commit-tree --no-gpg-sign -m "Snapshot of nothing" "$(git mktree </dev/null)") &&
            git update-ref {self._prefix}{key} "$commit" && echo taken"""
        if not await self._checkout.run(script):
            await self.take(key)

    async def name(self, key: str, commit: str) -> None:
        if self._branch:
            await self._branch.host.update_refs(f"update {self._prefix}{key} {commit}", why="snapshot")
        else:
            await self._checkout.run(f"git update-ref {self._prefix}{key} {commit}")

    async def find(self, key: str) -> str:
        """The snapshot's commit, which git inside then has."""
        holder = self._branch.host if self._branch else self._checkout
        await self._open_store()
        commit = await holder.resolve(self._prefix + key)
        if commit is None:
            what = "as it was created" if key == BASE else f"at the ref {self._prefix}{key}"
            raise SnapshotNotFound(f"There is no record of the sandbox {what}. Take a new snapshot.")
        if self._branch:
            await self._branch.to_sandbox(commit)
        return commit

    async def restore(self, key: str) -> None:
        commit = await self.find(key)
        await self.restore_commit(commit, await self._exact.load(key))
        if self._branch and self._branch.branch:
            await self._return_to_branch(self._branch, commit)

    async def _return_to_branch(self, branch: HostBranch, snapshot: str) -> None:
        """If git has left the branch since the snapshot, and the branch is where it was."""
        head_ref, tip, taken = await self._checkout.read(
            "git symbolic-ref -q HEAD || true",
            f"git rev-parse -q --verify {quote(branch.ref)} || true",
            f"git rev-list -1 --format='%P %s' {snapshot} | tail -n 1",
        )
        parent, *_, taken_on = taken.split(" ")
        if head_ref.strip() != branch.ref and (parent, taken_on.strip()) == (tip.strip(), branch.ref):
            await branch.come_back(detached=not head_ref)

    async def restore_commit(self, commit: str, exact: Exact | None = None) -> None:
        """Without `exact`, files get the modes and line ends that a checkout gives them."""
        async with self._turn:
            tree = await self._trees.write()
            await self._trees.check_room(tree, commit)
            if exact is None:
                await self._trees.read(commit)
            else:
                await self._exact.open_folders(await self._exact.look(tree, self._trees.skipped))
                await self._trees.read(commit, exact.skipped)
                await self._empty_folders.put_back(exact.empty_folders)
                await self._exact.put_back(commit, exact)
            await self._checkout.run(
                f"""staged=$(git rev-parse -q --verify {commit}^2) || exit 0
                git read-tree --reset -i "$staged\""""
            )

    async def read(self, key: str, path: str, offset: int, length: int) -> tuple[bytes, int]:
        commit, path = await self.find(key), self._context.resolve(path)
        return await read_file(self._checkout, self._exact, key, commit, path, offset, length)

    async def delete(self, key: str) -> None:
        await self._exact.forget(key)
        if self._branch:
            await self._branch.host.update_refs(f"delete {self._prefix}{key}")
        else:
            await self._checkout.run(f"git update-ref -d {self._prefix}{key}")

    async def diff(self, since: str | None, until: str | None, folder: str | None) -> Diff:
        with tempfile.TemporaryFile() as patch:
            files = await self.write_diff(since, until, folder, patch)
            if (size := patch.seek(0, io.SEEK_END)) > REPLY_BYTES:
                raise LimitExceeded(f"The patch has {size} bytes, too many for one answer. Give a `path`.")
            patch.seek(0)
            return Diff(patch=(await asyncio.to_thread(patch.read)).decode(), files=files)

    async def write_diff(
        self, since: str | None, until: str | None, folder: str | None, sink: IO[bytes]
    ) -> list[ChangedFile]:
        old = await self.find(since or BASE)
        if until is None:
            async with self._turn:
                new = await self._write_files()
        else:
            new = await self.find(until)
        within = self._within(folder) if folder else ""
        scope = [f"--relative={within}/"] if within else []
        compare = f"diff-tree -r --no-renames --no-ext-diff --no-textconv {words(scope)} {old} {new}"
        as_patch = f"{compare} -p --binary --full-index --src-prefix=a/ --dst-prefix=b/"
        names = split_names(decode(await self._checkout.run(f"git {compare} -z --name-status")))
        if not names:
            return []
        await self._checkout.run(f"git -c core.quotePath=true {as_patch}", sink=sink)
        if not await asyncio.to_thread(is_text, sink):
            with tempfile.TemporaryFile() as binary:
                await self._checkout.run(_all_binary(as_patch), sink=binary, files=False)
                await asyncio.to_thread(replace_what_is_not_text, sink, binary)
        changes = zip(names[::2], names[1::2], strict=True)
        return [
            ChangedFile(path=path_to_wire(path), status=STATUSES.get(kind, "modified"))
            for kind, path in changes
        ]

    async def pack(self, key: str, sink: IO[bytes]) -> None:
        # Not git archive, which leaves out and rewrites files as their attributes say.
        commit, out = await self.find(key), f"{self._context.state_folder}/export-{secrets.token_hex(6)}"
        await self._checkout.run(
            f"""out={quote(out)}; trap 'rm -rf "$out" "$out.index"' EXIT
            export GIT_INDEX_FILE=$out.index
            mkdir -p "$out/"{quote(self._within("."))} && git read-tree {commit} &&
            git checkout-index -a --prefix="$out/" && tar -C "$out/"{quote(self._within("."))} -cf - .""",
            sink=sink,
        )

    async def known_paths(self) -> set[str]:
        await self._open_store()
        listing = ("for-each-ref", "--format=%(objectname):", self._prefix)
        top = self._within(".")
        paths: set[str] = set()
        if self._branch:
            git = self._branch.host.git
            for tree in set((await git.run(*listing)).split()):
                paths.update(split_names(await git.ask("ls-tree", "-rz", "--name-only", tree + top) or ""))
            return paths
        script = f'for tree in $(git {words(listing)}); do git ls-tree -rz --name-only "$tree"; done'
        return set(split_names(decode(await self._checkout.run(script))))

    def _within(self, folder: str) -> str:
        """A folder of the sandbox, relative to the top of the checkout."""
        relative = posixpath.relpath(self._context.resolve(folder), self._checkout.root)
        if relative.partition("/")[0] == "..":
            raise OSError(errno.EINVAL, f"snapshots hold only what is in {self._checkout.root}", folder)
        return "" if relative == "." else relative

    async def _open_store(self) -> None:
        """Files that are in no repository get a git folder of their own, on first need."""
        if not self._has_store:
            await self._checkout.run(
                f"""[[ -e $git_folder/info/attributes ]] && exit
                command git init -q --bare --template= "$git_folder" && mkdir -p "$git_folder/info" &&
                printf %s {quote(VERBATIM)} >"$git_folder/info/attributes\""""
            )
            self._has_store = True

    async def _write_files(self) -> str:
        await self._open_store()
        tree = await self._trees.write()
        if skipped := self._trees.skipped:
            self._notify(
                f"Git cannot read or store {name_some(sorted(skipped))}. It is in no snapshot or patch."
            )
        if self._branch is None:
            # Nobody else uses this git folder's index, and with it the next snapshot reads only what changed.
            await self._checkout.run(
                f'cp -p {quote(self._trees.index)} "$git_folder/new" && mv "$git_folder"/{{new,index}}'
            )
        return tree


def _all_binary(command: str) -> str:
    """Runs the git command in an empty repository, whose attributes call every file binary."""
    return f"""objects=$(git rev-parse --git-path objects) hashing=$(git rev-parse --show-object-format)
        git_folder=$cw_folder/binary; trap 'rm -rf "$git_folder"' EXIT
        command git init -q --bare --template= --object-format="$hashing" "$git_folder" && cd "$git_folder" &&
        mkdir info && echo '* -diff' >info/attributes &&
        GIT_OBJECT_DIRECTORY=$objects git -c core.quotePath=true {command}"""
