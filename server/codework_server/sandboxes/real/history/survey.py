"""What closing must know of a checkout. Git inside the sandbox is asked, since its files are untrusted."""

from __future__ import annotations

import asyncio
import re
from dataclasses import dataclass

from ....git import copies
from ....git.command import split_names
from ....git.repository import AUTOSTASHES, UNFINISHED
from ....git.worktrees import Worktree
from ..shell.scripts import quote, words
from .checkout import NESTING, Checkout, object_id
from .index import gitlinks_in, left_out_in, overlooked_in

WARNINGS = 'printf %s "$(<"$cw_folder/warnings")"'
UNREADABLE = re.compile(r"(?m)^(?!warning: unable to access).*: Permission denied$")
"""Of a folder that it cannot look into, git only warns."""
LINKED_CHANGES = """for pointer in "$git_folder"/worktrees/*/gitdir; do
    [[ -e $pointer ]] && path=$(<"$pointer") && [[ $path == "$PWD"/* && -e $path ]] || continue
    git_in "${path%/.git}" status --porcelain --untracked-files=all || exit
done"""
"""In the worktrees that were added within the checkout, where git may well ignore them."""
OTHER_STORES = """for store in "$git_folder"/*/objects .dvc/cache; do
    [[ $store == */lfs/objects || ! -d $store || -z $(ls -A "$store") ]] || echo "$store"
done"""
"""Where git-annex, git-fat, DVC and the like keep content that commits name."""
TIPS = f"""{{
    for head in "$git_folder"/worktrees/*/HEAD "$git_folder/HEAD"; do
        [[ -e $head ]] && printf '%s %s\\n' "${{head#"$git_folder"/}}"{{,}}
    done
    git for-each-ref --format='%(objectname) %(refname)' || exit
    [[ ! -e $git_folder/logs/refs/stash ]] || git log -g --format='%H %gd' refs/stash -- || exit
    for name in {words(AUTOSTASHES)}; do
        [[ ! -e $git_folder/$name ]] || echo "$(<"$git_folder/$name") autostash"
    done
}} | git cat-file --batch-check='%(objectname) found %(rest)'"""
"""A branch may have no commit yet, and a borrowed tag may be gone from the host. Neither is `found`."""


def status_script(ignore_submodules: str) -> str:
    """Prints the changes. Afterwards `WARNINGS` prints what git warned of."""
    return f"""git status --porcelain -z --no-renames --untracked-files=all \\
        --ignore-submodules={ignore_submodules} 2>"$cw_folder/warnings" ||
        {{ cat "$cw_folder/warnings" >&2; false; }}"""


@dataclass(frozen=True, slots=True)
class Survey:
    changes: list[tuple[str, str]]
    """Git's two-letter status, and the path."""
    head_ref: str | None
    tips: dict[str, str]
    """The commit of each HEAD, of every ref, of each entry in the stash, and of an `autostash`."""
    unfinished: bool
    """A rebase, a merge or the like is half done."""
    has_modules: bool
    """The git folder holds the repositories of submodules."""
    linked_work: bool
    """The git folder serves another worktree that has changes."""
    hidden_work: bool
    """Work that the status does not show: in a nested repository, or where git does not or cannot look."""
    has_other_stores: bool
    left_out: list[str]
    """The paths outside a sparse checkout."""

    @property
    def needs_git_folder(self) -> bool:
        """Whether it holds more than commits and an index, which the host's git could take over."""
        return self.unfinished or self.has_modules or self.linked_work or self.has_other_stores


async def take_survey(checkout: Checkout, files: bool = True) -> Survey:
    """Without `files`, which have been deleted, only of the git folder."""
    status, warnings, tracked, linked_changes, stores, head_ref, tips, present = await checkout.read(
        *(
            (status_script("none"), WARNINGS, "git ls-files -z -v --stage", LINKED_CHANGES, OTHER_STORES)
            if files
            else (":",) * 5
        ),
        "git symbolic-ref -q HEAD || true",
        TIPS,
        f'for name in {words(UNFINISHED)} modules; do [[ ! -e $git_folder/$name ]] || echo "$name"; done',
        files=files,
    )
    hidden = bool(UNREADABLE.search(warnings)) or await _nested_work(checkout, gitlinks_in(tracked))
    left_out = left_out_in(tracked)
    if left_out or overlooked_in(tracked):
        script = """export GIT_INDEX_FILE=$cw_folder/index
            git read-tree HEAD && git diff --no-ext-diff --name-only --diff-filter=MT"""
        hidden |= bool(await checkout.run(script))
    return Survey(
        changes=[(entry[:2], entry[3:]) for entry in split_names(status)],
        head_ref=head_ref.removesuffix("\n") or None,
        tips={name: object_id(commit) for commit, name in re.findall(r"(?m)^(\S+) found (.+)$", tips)},
        unfinished=any(name in UNFINISHED for name in present.split()),
        has_modules="modules" in present.split(),
        linked_work=bool(linked_changes),
        hidden_work=hidden or bool(stores),
        has_other_stores=bool(stores),
        left_out=left_out,
    )


async def _nested_work(checkout: Checkout, gitlinks: list[str], depth: int = 0) -> bool:
    """Whether a submodule has changes, commits that are nowhere else, or files and no repository."""
    for path in gitlinks:
        work, staged = await checkout.read(
            f"""path={quote(path)}
            if [[ -e $path/.git ]]; then
                git_in "$path" rev-list -1 HEAD --branches --glob='refs/stas[h]' --not --remotes &&
                    git_in "$path" status --porcelain --untracked-files=all 2>&1
            elif [[ -d $path ]]; then ls -A -- "$path"; fi""",
            '[[ ! -e $path/.git ]] || git_in "$path" ls-files -z --stage',
        )
        inner = [f"{path}/{each}" for each in gitlinks_in(staged)]
        if work or depth == NESTING or await _nested_work(checkout, inner, depth + 1):
            return True
    return False


async def holds_work(worktree: Worktree, survey: Survey) -> bool:
    copied = worktree.note().copies
    unstaged = [path for status, path in survey.changes if status in ("??", " M", " T")]
    if survey.unfinished or survey.linked_work or survey.hidden_work or len(unstaged) < len(survey.changes):
        return True
    return await asyncio.to_thread(
        lambda: bool(
            worktree.find_inner()
            or not all(copies.is_as_copied(worktree.path, path, copied) for path in unstaged)
            or copies.edited(worktree.path, copied)
        )
    )
