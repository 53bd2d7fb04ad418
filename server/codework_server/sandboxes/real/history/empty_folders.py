"""Folders that hold no file, of which a git tree says nothing."""

from __future__ import annotations

from ....git.command import join_names, split_names
from ..shell.scripts import decode, quote
from .checkout import Checkout

# Git names the topmost folders that have no file in the index. They may still hold ignored ones.
LIST = """shopt -s dotglob nullglob
walk() {
    local entry
    [[ -d $1 && ! -L $1 && -r $1 && -x $1 ]] && found+=("$1") || return
    for entry in "$1"/*; do walk "$entry" || return; done
}
git ls-files -z --others --directory --exclude-standard 2>/dev/null | while IFS= read -r -d '' name; do
    found=()
    ! walk "./${name%/}" || stat --printf '%a %n\\0' -- "${found[@]}" 2>/dev/null || :
done"""
# A folder is given with its mode, or with none if it is to go. A name that is taken is no failure.
CHANGE = """while IFS= read -r -d '' name && IFS= read -r -d '' mode; do
    if [[ ! $mode ]]; then rmdir -- "$name"
    elif [[ ! -L $name ]]; then mkdir -p -- "$name"; chmod "$mode" -- "$name"; fi
done 2>/dev/null; :"""


class EmptyFolders:
    """`index` must list the checkout's files as they are."""

    def __init__(self, checkout: Checkout, index: str) -> None:
        self._checkout = checkout
        self._use_index = f"export GIT_INDEX_FILE={quote(index)}\n"

    async def find(self) -> dict[str, int]:
        """The mode of each."""
        listed = split_names(decode(await self._checkout.run(self._use_index + LIST)))
        return {name: int(mode, 8) for mode, _, name in (each.partition(" ") for each in listed)}

    async def put_back(self, then: dict[str, int]) -> None:
        """The deepest first, so that a folder is empty when it goes, and still open when it is filled."""
        differing = sorted({name for name, _ in (await self.find()).items() ^ then.items()}, reverse=True)
        fields = [each for name in differing for each in (name, f"{then[name]:05o}" if name in then else "")]
        if fields:
            await self._checkout.run(CHANGE, join_names(fields))
