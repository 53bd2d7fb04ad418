"""Puts another commit's files in a checkout for the length of a check, and then puts back what was there.

It is done in place, because what is installed refers to the checkout by its path. Ignored files stay.
Uncommitted work waits in an archive in the git folder. Each step can be repeated after a crash.
"""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable

from codework_protocol.errors import GitFailed

from ....git import submodules
from ....git.command import split_names
from ....git.repository import UNFINISHED, HostRepository
from ..shell.scripts import decode, words
from .checkout import NESTING, Checkout

GITLINK = re.compile(r"(?:^|\0)160000 (\w+) \d\t([^\0]*)")
PRELUDE = """own=$(git rev-parse --absolute-git-dir) || exit
    swap=$own/codework-check
    remove() { local all at; mapfile -d '' all; for ((at = 0; at < ${#all[@]}; at += 200)); do
        rm -rf -- "${all[@]:at:200}" || return; done; }
    untracked() { git ls-files -z --others --exclude-standard; }
    switch() { rm -f "$swap/index.lock"; GIT_INDEX_FILE=$swap/index git read-tree --reset -u "$1"; }
    use_index() { cp -p "$1" "$own/index.new" && mv "$own/index.new" "$own/index"; }
"""
SET_ASIDE = f"""for name in {words(UNFINISHED)}; do
        [[ ! -e $own/$name ]] || {{ echo 'a merge or a rebase is half done; finish it first.' >&2; exit 1; }}
    done
    draft=$swap.draft; rm -rf "$draft" && mkdir "$draft" && cp -p "$own/index" "$draft/staged" &&
    git rev-parse HEAD >"$draft/head" && echo "$commit" >"$draft/commit" &&
    {{ git symbolic-ref -q HEAD || true; }} >"$draft/branch" || exit
    # An index without the user's marks and staged files shows every difference from HEAD.
    export GIT_INDEX_FILE=$draft/index
    cp -p "$own/index" "$GIT_INDEX_FILE" && git ls-files -z -v | while IFS= read -r -d '' entry; do
        [[ $entry == [Ss]* && -e ${{entry:2}} || $entry == h* ]] && printf '%s\\0' "${{entry:2}}"; true
    done | git update-index --force-remove -z --stdin && git read-tree --reset -i HEAD || exit
    git update-index -q --refresh
    {{
        git diff-files -z --name-only --ignore-submodules=all && untracked &&
        # Ignored files that the commit would overwrite.
        git diff-tree -r -z --name-only --no-renames --diff-filter=A --ignore-submodules=all HEAD "$commit" &&
        GIT_INDEX_FILE=$draft/other git read-tree "$commit" && GIT_INDEX_FILE=$draft/other git ls-files -z -k
    }} | sort -zu | while IFS= read -r -d '' name; do
        # What lies behind a link is not the checkout's.
        way=${{name%/}}; while [[ $way == */* ]]; do way=${{way%/*}}; [[ ! -L $way ]] || continue 2; done
        printf '%s\\0' "${{name%/}}"
    done >"$draft/paths" || exit
    while IFS= read -r -d '' name; do
        [[ ! -e $name && ! -L $name ]] || printf './%s\\0' "$name"
    done <"$draft/paths" | tar -cf "$draft/files.tar" --hard-dereference --null -T - &&
        mv "$draft" "$swap" || exit
    unset GIT_INDEX_FILE
    remove <"$swap/paths" && switch "$commit" && use_index "$swap/index" &&
    git update-ref --no-deref -m 'codework: check' HEAD "$commit" &&
    untracked | sort -z >"$swap/ignored.new" && mv "$swap"/ignored{{.new,}}
"""
"""`ignored` lists what only the branch's own rules ignore, which must not be taken for the check's."""
NEW_FILES = """GIT_INDEX_FILE=$swap/index untracked | sort -z | comm -z -13 "$swap/ignored" -"""
CHANGES = f"""[[ -e $swap/ignored ]] || exit 0
    {NEW_FILES} && export GIT_INDEX_FILE=$swap/index && rm -f "$swap/index.lock" || exit
    git update-index -q --refresh; git diff-files -z --name-only --ignore-submodules=all
"""
PUT_BACK = f"""[[ -e $swap ]] || {{ rm -rf "$swap.draft"; exit; }}
    if [[ -e $swap/ignored ]]; then {NEW_FILES} | remove && rm "$swap/ignored" || exit; fi
    # A switch that was cut short has left files that the index does not list.
    GIT_INDEX_FILE=$swap/index git read-tree --reset -i "$(<"$swap/commit")"
    switch "$(<"$swap/head")" && remove <"$swap/paths" &&
    # With new times, or a build would take what the check made for newer than these.
    tar -xf "$swap/files.tar" --touch --preserve-permissions --no-same-owner &&
        use_index "$swap/staged" || exit
    if [[ -s $swap/branch ]]; then git symbolic-ref HEAD "$(<"$swap/branch")"
    else git update-ref --no-deref HEAD "$(<"$swap/head")"; fi &&
    rm -rf "$swap.draft" && mv "$swap" "$swap.draft" && rm -rf "$swap.draft" || exit
    git update-index -q --refresh; true
"""


class Swap:
    """For a checkout, and each of its submodules that is checked out."""

    def __init__(self, checkout: Checkout, depth: int = 0) -> None:
        self._checkout, self._depth = checkout, depth

    async def begin(self, commit: str, host: HostRepository | None) -> None:
        """If this fails, `end` must still be called."""
        await self._checkout.run(f"{PRELUDE}commit={commit}\n{SET_ASIDE}")
        for path, wanted, inner in await self._submodules():
            home = host and await submodules.repository_at(host, path)
            if not await inner._checkout.resolve(wanted):
                if not (home and await home.resolve(wanted)):
                    raise GitFailed(
                        f"The check needs the commit {wanted[:12]} of the submodule {path}. "
                        "Run `git submodule update` on the host."
                    )
                await inner._receive(home, wanted)
            await inner.begin(wanted, home)

    async def end(self, keep: Callable[[list[str]], Awaitable[None]]) -> None:
        """`keep` is first given the paths that have changed since `begin`, if any have."""
        if changed := await self._changes():
            await keep(changed)
        await self._put_back()

    async def _changes(self) -> list[str]:
        changed = split_names(decode(await self._checkout.run(PRELUDE + CHANGES)))
        for path, _, inner in await self._submodules():
            changed += [f"{path}/{each}" for each in await inner._changes()]
        return changed

    async def _put_back(self) -> None:
        for _, _, inner in await self._submodules():
            await inner._put_back()
        await self._checkout.run(PRELUDE + PUT_BACK)

    async def _submodules(self) -> list[tuple[str, str, Swap]]:
        """The path of each that the commit has, and the commit that it should be at."""
        script = f"""{PRELUDE}[[ -e $swap && -e .gitmodules ]] || exit 0
            GIT_INDEX_FILE=$swap/index git ls-files -z --stage | {{ grep -z ^160000; true; }} |
            while IFS= read -r -d '' entry; do
                path=${{entry#*$'\\t'}}; [[ -L $path || ! -e $path/.git ]] || printf '%s\\0' "$entry"
            done"""
        found = GITLINK.findall(decode(await self._checkout.run(script))) if self._depth < NESTING else []
        return [(path, commit, Swap(self._checkout.nested(path), self._depth + 1)) for commit, path in found]

    async def _receive(self, home: HostRepository, commit: str) -> None:
        head = await self._checkout.resolve("HEAD")
        await self._checkout.receive_commits(
            home, [commit], [head] if head and await home.resolve(head) else []
        )
