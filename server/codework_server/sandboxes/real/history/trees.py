"""A checkout's files to a git tree and back, through an index that is not the checkout's own."""

from __future__ import annotations

import re

from codework_protocol.archives import parents
from codework_protocol.errors import GitFailed

from ....git.command import join_names, split_names
from ..shell.scripts import decode, quote, words
from .checkout import GITLINKS, NESTING, Checkout, object_id
from .survey import LEFT_OUT

OVERLOOKED = re.compile(r"(?:^|\0)[a-z] [^\t]*\t([^\0]*)")
"""In `git ls-files -v --stage`, a file that git was told to assume unchanged."""
NOT_SPARSE = "'core.sparseCheckout=false'"
"""Git would neither add nor restore a file outside the patterns."""
ASIDE = 'aside=$cw_folder/aside; trap \'rm -rf "$aside" "$aside.index"\' EXIT\n'


class Trees:
    """One call at a time. A nested repository's or a submodule's files are in a tree like any others."""

    def __init__(self, checkout: Checkout, index: str) -> None:
        self._checkout = checkout
        self.index = index
        self._use_index = f"export GIT_INDEX_FILE={quote(index)} GIT_CONFIG_PARAMETERS={quote(NOT_SPARSE)}\n"

    async def write(self) -> str:
        """A tree of all files that are not ignored."""
        index = quote(self.index)
        # The copy keeps the time, by which git knows which entries it must not trust.
        tracked, others = await self._checkout.read(
            f"""rm -f {index}{{,.lock}}
            [[ ! -e $git_folder/index ]] || cp -p "$git_folder/index" {index} || exit
            {self._use_index} git ls-files -z -v --stage""",
            "git ls-files -z --others --exclude-standard",
        )
        gitlinks = await self._populated(GITLINKS.findall(tracked))
        files = await self._expand([*split_names(others), *(f"{path}/" for path in gitlinks)])
        if overlooked := OVERLOOKED.findall(tracked):
            script = f"{self._use_index}git update-index --no-assume-unchanged -z --stdin"
            await self._checkout.run(script, join_names(overlooked))
        if left_out := LEFT_OUT.findall(tracked):
            script = f"""{self._use_index}mapfile -d '' names; for name in "${{names[@]}}"; do
                [[ ! -e $name && ! -L $name ]] || printf '%s\\0' "$name"
            done | git update-index --no-skip-worktree -z --stdin"""
            await self._checkout.run(script, join_names(left_out))
        return await self._add(files, f"git update-index --force-remove -- {words(gitlinks)} && git add -u")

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

    async def read(self, commit: str) -> None:
        """Makes the files those of the commit. What its own rules ignore was never in it, and stays."""
        await self.write()
        await self._checkout.run(
            f"""{ASIDE}mkdir "$aside" && (
                export GIT_INDEX_FILE=$aside.index GIT_LITERAL_PATHSPECS=0
                git read-tree {commit} && git ls-files -z -- ':(glob)**/.gitignore' |
                    git checkout-index -z --stdin --prefix="$aside/"
            ) || exit
            {self._use_index}(cd "$aside" && git ls-files -z --cached --ignored --exclude-standard) |
                git update-index --force-remove -z --stdin && git read-tree --reset -u {commit}"""
        )

    async def _add(self, files: list[str], first: str = ":") -> str:
        script = f"""{self._use_index}{first} &&
            git update-index --add --remove --replace -z --stdin && git write-tree"""
        return object_id(decode(await self._checkout.run(script, join_names(files))))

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
            listed, staged = await self._checkout.read(listing, f"git_in {quote(folder)} ls-files -z --stage")
            gitlinks = [folder + path for path in GITLINKS.findall(staged)]
            inner = [folder + name for name in split_names(listed) if folder + name not in gitlinks]
            inner += [f"{path}/" for path in await self._populated(gitlinks)]
            files += await self._expand(inner, depth + 1)
        return files
