"""A checkout's files to a git tree and back, through an index that is not the checkout's own."""

from __future__ import annotations

import re
from collections.abc import Sequence

from codework_protocol.archives import parents
from codework_protocol.errors import GitFailed, StorageFailed

from ....git.command import join_names, split_names
from ..shell.scripts import decode, quote, words
from .checkout import NESTING, Checkout, object_id
from .index import gitlinks_in, left_out_in, overlooked_in
from .survey import WARNINGS, status_script

NOT_SPARSE = "'core.sparseCheckout=false'"
"""Git would neither add nor restore a file outside the patterns."""
ASIDE = 'aside=$cw_folder/aside; trap \'rm -rf "$aside" "$aside.index"\' EXIT\n'
UNOPENED = re.compile(r"(?m)^warning: could not open directory '(.*)/': ")
CANNOT_WRITE = re.compile(
    "(?i)no space left|quota exceeded|out of diskspace|unable to (write|create)|insufficient"
)
"""Git's words when the fault is with the disk, and not with a file."""
MOST_REFUSED = 50
"""If git refuses more readable files than this, the fault is not with the files."""


class Trees:
    """One call at a time. A nested repository's or a submodule's files are in a tree like any others."""

    def __init__(self, checkout: Checkout, index: str) -> None:
        self._checkout = checkout
        self.index = index
        self._use_index = f"export GIT_INDEX_FILE={quote(index)} GIT_CONFIG_PARAMETERS={quote(NOT_SPARSE)}\n"
        # A copy of the checkout's index is kept while that stays the same, so git reads no file twice.
        self._use_copy = f"{self._use_index}GIT_INDEX_FILE+=.copy\n"
        self._copied = ""
        self._gitlinks: list[str] = []
        self._left_out: list[str] = []
        self.skipped: list[str] = []
        """The files and folders that git could not store in the last tree."""

    async def write(self) -> str:
        """A tree of all files that are not ignored."""
        await self._copy_index()
        status, warnings = await self._checkout.read(
            f"{self._use_copy}GIT_OPTIONAL_LOCKS=1; {status_script('all')}",
            f"""{WARNINGS}; rm -f {quote(self.index)}
            [[ ! -e $GIT_INDEX_FILE ]] || cp -p "$GIT_INDEX_FILE" {quote(self.index)}""",
        )
        self.skipped = UNOPENED.findall(warnings)
        changes = [(entry[:2], entry[3:]) for entry in split_names(status) if entry[1] != " "]
        gone = {path for code, path in changes if code[1] == "D" and code[0] not in "UD"}
        populated = await self._populated(self._gitlinks)
        names = [path for _, path in changes if path not in gone] + [f"{path}/" for path in populated]
        files = [*set(self._gitlinks).difference(populated), *await self._expand(names)]
        if removed := [*gone, *populated]:
            await self._update("--force-remove", removed)
        if self._left_out:
            script = """mapfile -d '' names; for name in "${names[@]}"; do
                [[ ! -f $name && ! -L $name ]] || printf '%s\\0' "$name"; done"""
            present = split_names(decode(await self._checkout.run(script, join_names(self._left_out))))
            await self._update("--no-skip-worktree", present)
            files += present
        return await self._add(files)

    async def _copy_index(self) -> None:
        # The copy keeps the time, by which git knows which entries it must not trust.
        script = f"""{self._use_copy}rm -f "$GIT_INDEX_FILE.lock" {quote(self.index)}.lock
            stamp=$(stat -c '%i %s %.9Y %.9Z' "$git_folder/index" 2>/dev/null || echo none)
            [[ $stamp == {quote(self._copied)} && -e $GIT_INDEX_FILE ]] && exit
            rm -f "$GIT_INDEX_FILE"
            [[ $stamp == none ]] || cp -p "$git_folder/index" "$GIT_INDEX_FILE" || exit
            echo "$stamp"; git ls-files -z -v --stage"""
        self._copied, known = "", self._copied
        stamp, _, tracked = decode(await self._checkout.run(script)).partition("\n")
        if stamp:
            self._gitlinks, self._left_out = gitlinks_in(tracked), left_out_in(tracked)
            if overlooked := overlooked_in(tracked):
                script = f"{self._use_copy}git update-index --no-assume-unchanged -z --stdin"
                await self._checkout.run(script, join_names(overlooked))
        self._copied = stamp or known

    async def add_endangered(self, tree: str, commit: str) -> str:
        """Adds to the tree just written the ignored files that reading `commit` would overwrite."""
        in_the_way, absent = await self._checkout.read(
            f"{ASIDE}export GIT_INDEX_FILE=$aside.index; git read-tree {commit} && git ls-files -z --killed",
            f"""git diff-tree -r -z --name-only --no-renames --diff-filter=A {tree} {commit} |
            while IFS= read -r -d '' name; do
                [[ ! -f $name && ! -L $name ]] || printf '%s\\0' "$name"
            done""",
        )
        killed = set(split_names(in_the_way))
        if nested := [name for name in killed if name.endswith("/")]:
            raise GitFailed(
                f"The snapshot has a file where {nested[0]} is a repository, which a restore would delete "
                "with its history. Move that away first."
            )
        # What is behind a link is not overwritten: the link is.
        hidden = [name for name in split_names(absent) if killed.isdisjoint(parents(name))]
        return await self._add([*killed, *hidden]) if killed or hidden else tree

    async def check_room(self, tree: str, commit: str) -> None:
        """Git deletes a file before it writes the new one, so it must not start what cannot fit."""
        disk, sizes = await self._checkout.read(
            "stat -f -c '%a %S' .",
            f"""git diff-tree -r --no-renames --diff-filter=d {tree} {commit} | cut -d' ' -f4 |
                git cat-file --buffer --batch-check='%(objectsize)'""",
        )
        free, block = map(int, disk.split())
        needed = sum(int(size) // block + 1 for size in sizes.split() if size.isdigit())
        if free < needed:
            raise StorageFailed(
                f"Nothing was restored: the files need {needed * block} bytes, and {free * block} are free."
            )

    async def read(self, commit: str, spared: Sequence[str] = ()) -> None:
        """After `write`, makes the files those of the commit.

        What the commit's own rules ignore was never in it, and stays. So does all in the `spared` paths.
        """
        without_spared = f"git rm -rfq --cached --ignore-unmatch -- {words(spared)}" if spared else ":"
        await self._checkout.run(
            f"""{ASIDE}{self._use_index}mkdir "$aside" && tree=$(
                GIT_INDEX_FILE=$aside.index
                git read-tree {commit} && GIT_LITERAL_PATHSPECS=0 git ls-files -z -- ':(glob)**/.gitignore' |
                    git checkout-index -z --stdin --prefix="$aside/" && {without_spared} && git write-tree
            ) && {without_spared} || exit
            (cd "$aside" && git ls-files -z --cached --ignored --exclude-standard) |
                git update-index --force-remove -z --stdin && git read-tree --reset -u "$tree\""""
        )

    async def _add(self, files: list[str]) -> str:
        if files and not await self._try_adding(files):
            script = """while IFS= read -r -d '' name; do
                [[ -r $name || -L $name || ! -e $name ]] || printf '%s\\0' "$name"; done"""
            unreadable = set(split_names(decode(await self._checkout.run(script, join_names(files)))))
            self.skipped += [*unreadable, *await self._refused([f for f in files if f not in unreadable])]
        return object_id(decode(await self._checkout.run(f"{self._use_index}git write-tree")))

    async def _refused(self, files: list[str]) -> list[str]:
        """Adds the others. Git stops at the first file that it cannot store, so they are found by halving."""
        refused: list[str] = []
        pending = [files]
        while pending:
            some = pending.pop()
            if await self._try_adding(some, insist=len(refused) == MOST_REFUSED):
                continue
            if len(some) == 1:
                refused += some
            else:
                pending += [some[: len(some) // 2], some[len(some) // 2 :]]
        return refused

    async def _try_adding(self, files: list[str], insist: bool = False) -> bool:
        try:
            await self._update("--add --remove --replace --ignore-skip-worktree-entries", files)
        except GitFailed as error:
            if insist or not files or CANNOT_WRITE.search(error.message):
                raise
            return False
        return True

    async def _update(self, options: str, paths: list[str]) -> None:
        await self._checkout.run(f"{self._use_index}git update-index {options} -z --stdin", join_names(paths))

    async def _populated(self, gitlinks: list[str]) -> list[str]:
        if not gitlinks:
            return []
        script = f"""for path in {words(gitlinks)}; do
            [[ -L $path || ! -e $path/.git ]] || printf '%s\\0' "$path"; done"""
        return split_names(decode(await self._checkout.run(script)))

    async def _expand(self, names: list[str], depth: int = 0) -> list[str]:
        """Replaces each name that ends in a slash, a nested repository, with its files."""
        files = [name for name in names if not name.endswith("/")]
        for folder in (name for name in names if name.endswith("/") and depth < NESTING):
            listing = f"git_in {quote(folder)} ls-files -z --cached --others --exclude-standard"
            try:
                listed, staged = await self._checkout.read(
                    listing, f"git_in {quote(folder)} ls-files -z --stage"
                )
            except GitFailed:
                self.skipped.append(folder.removesuffix("/"))
                continue
            gitlinks = [folder + path for path in gitlinks_in(staged)]
            inner = [folder + name for name in split_names(listed) if folder + name not in gitlinks]
            inner += [f"{path}/" for path in await self._populated(gitlinks)]
            files += await self._expand(inner, depth + 1)
        return files
