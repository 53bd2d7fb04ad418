"""What a git tree does not say of its files: their modes, and their bytes before git converted them.

The record and those bytes stay in the sandbox's state folder, so that what a filter would encrypt never
reaches the repository in the clear.
"""

from __future__ import annotations

import asyncio
import json
import stat
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

import msgspec

from codework_protocol.errors import StorageFailed

from ....git.command import join_names, split_names
from ..shell.files import FILE_FUNCTIONS
from ..shell.scripts import decode, quote
from .checkout import Checkout, object_id

USUAL_MODES = {"100644": 0o100644, "100755": 0o100755, "040000": 0o040755}
"""By the mode in a tree."""
MOST_FILTERED_BYTES = 32 * 1024 * 1024
"""A filter on a larger file is taken to keep its content in a store of its own, as LFS does."""


class Exact(msgspec.Struct):
    version: Literal[1] = 1
    modes: dict[str, tuple[int, int]] = {}
    """The mode and the usual mode of each file and folder where the two differ."""
    contents: dict[str, str] = {}
    """The blob with the very bytes of each file that git converts."""
    skipped: list[str] = []
    """What git could not store. A restore leaves it alone."""
    empty_folders: dict[str, int] = {}
    """The mode of each."""


class ExactFiles:
    def __init__(self, checkout: Checkout, folder: str) -> None:
        self._checkout = checkout
        self.objects = f"{folder}/objects"
        self._prelude = f"{FILE_FUNCTIONS}exact={quote(folder)}\n"
        self._last = ("", Exact())
        """With a digest of what it was made from."""
        self._listed = ""
        """The tree whose names are in the folder."""

    async def look(self, tree: str, skipped: list[str]) -> Exact:
        """At the files now, of which the tree has just been made."""
        listed, self._listed = self._listed, ""
        script = f"""if [[ {tree} != {quote(listed)} || ! -e $exact/names ]]; then
                mkdir -p "$exact/objects" && git ls-tree -rtz --name-only {tree} >"$exact/names" || exit
            fi
            in_batches=(for_names); ! type -P xargs >/dev/null || in_batches=(xargs -0)
            stat=(stat --printf '%f %s %.9Y %n\\0' --)
            # Files outside a sparse checkout are not there. To stat, a lone dash is stdin.
            {{ "${{in_batches[@]}}" "${{stat[@]}}" <"$exact/names"; "${{stat[@]}}" ./-; true; }} 2>/dev/null |
                cat >"$exact/stats" || exit
            digest={tree}$(git hash-object --stdin <"$exact/stats") || exit
            [[ $digest == {quote(self._last[0])} ]] ||
                {{ echo "$digest" && cat "$exact/stats" && printf '\\0\\0' && git ls-tree -rtz {tree}; }}"""
        digest, _, listings = decode(await self._run(script)).partition("\n")
        self._listed = tree
        if digest:
            modes, files = await asyncio.to_thread(_compare, listings)
            contents = await self._store(await self._converted([f for f in files if f[0] not in skipped]))
            self._last = (digest, Exact(modes=modes, contents=contents))
        return msgspec.structs.replace(self._last[1], skipped=skipped)

    async def _converted(self, files: list[tuple[str, str, int]]) -> list[str]:
        """Those whose size is not their blob's. A conversion that keeps the size is one that git can undo."""
        blobs = list({blob for _, blob, _ in files})
        asked = "".join(f"{blob}\n" for blob in blobs).encode()
        answers = decode(await self._run("git cat-file --buffer --batch-check='%(objectsize)'", asked))
        stored = dict(zip(blobs, answers.splitlines(), strict=True))
        sizes = {path: size for path, blob, size in files if stored[blob] != str(size)}
        if not sizes:
            return []
        fields = split_names(
            decode(await self._run("git check-attr -z --stdin filter", join_names([*sizes])))
        )
        return [
            path
            for (path, size), name in zip(sizes.items(), fields[2::3], strict=True)
            if name in ("unspecified", "unset") or (name != "lfs" and size <= MOST_FILTERED_BYTES)
        ]

    async def _store(self, paths: list[str]) -> dict[str, str]:
        if not paths:
            return {}
        script = "GIT_OBJECT_DIRECTORY=$exact/objects for_names git hash-object -w --no-filters --"
        blobs = decode(await self._run(script, join_names(paths))).split()
        return dict(zip(paths, map(object_id, blobs), strict=True))

    async def open_folders(self, now: Exact) -> None:
        """Git cannot change what is in a folder that is read-only."""
        closed = (
            path for path, (mode, _) in now.modes.items() if stat.S_ISDIR(mode) and ~mode & stat.S_IRWXU
        )
        await self._chmod("u+rwx", closed)

    async def put_back(self, tree: str, then: Exact) -> None:
        """Once git has checked the tree out."""
        now, skipped = await self.look(tree, then.skipped), set(then.skipped)
        differing = {path for path, _ in now.contents.items() ^ then.contents.items()} - skipped
        if differing:
            script = f"""while IFS= read -r -d '' path && IFS= read -r -d '' blob; do
                [[ -f $path && ! -L $path ]] || continue
                name_draft "./$path"
                (
                    umask 077
                    [[ ! $blob ]] || export GIT_OBJECT_DIRECTORY=$exact/objects
                    git cat-file blob "${{blob:-{tree}:$path}}" >"$draft"
                ) && chmod --reference="./$path" "$draft" && mv -fT "$draft" "./$path" ||
                    {{ rm -f "$draft"; exit 1; }}
            done"""
            pairs = [each for path in differing for each in (path, then.contents.get(path, ""))]
            await self._run(script, join_names(pairs))
        by_mode: dict[tuple[bool, int], list[str]] = defaultdict(list)
        for path, _ in now.modes.items() ^ then.modes.items():
            mode = then.modes[path][0] if path in then.modes else now.modes[path][1]
            by_mode[stat.S_ISDIR(mode), stat.S_IMODE(mode)] += [path] * (path not in skipped)
        for (_, mode), paths in sorted(by_mode.items()):
            await self._chmod(f"{mode:05o}", paths)

    async def _chmod(self, mode: str, paths: Iterable[str]) -> None:
        if names := join_names([*paths]):
            script = f"""change() {{
                    local path plain=()
                    for path; do [[ -L $path || ! -O $path ]] || plain+=("$path"); done
                    ((${{#plain[@]}} == 0)) || chmod {mode} -- "${{plain[@]}}"
                }}
                for_names change"""
            await self._run(script, names)

    async def save(self, key: str, exact: Exact) -> None:
        data = json.dumps(msgspec.to_builtins(exact)).encode()  # Unlike msgspec, json takes any name.
        await self._run(f'mkdir -p "$exact" && write_whole "$exact/"{quote(key)}.json {len(data)}', data)

    async def load(self, key: str) -> Exact | None:
        data = await self._run(f'file=$exact/{quote(key)}.json; [[ ! -e $file ]] || cat "$file"')
        try:
            return msgspec.convert(json.loads(data), Exact) if data else None
        except ValueError as error:
            raise StorageFailed(f"The snapshot's record of modes is damaged, or too new: {error}.") from None

    async def forget(self, key: str) -> None:
        await self._checkout.run(f'{self._prelude}rm -f "$exact/"{quote(key)}.json', files=False)

    async def _run(self, script: str, stdin: bytes = b"") -> bytes:
        return await self._checkout.run(self._prelude + script, stdin)


def _compare(listings: str) -> tuple[dict[str, tuple[int, int]], list[tuple[str, str, int]]]:
    """The unusual modes, and the path, blob and size of each file that is there."""
    stats, _, entries = listings.rpartition("\0\0")
    found = {}
    for line in split_names(stats):
        mode_text, size_text, _, name = line.split(" ", 3)
        found[name.removeprefix("./")] = (int(mode_text, 16), int(size_text))
    modes, files = {}, []
    for entry in split_names(entries):
        head, _, path = entry.partition("\t")
        usual, (mode, size) = USUAL_MODES.get(head[:6], 0), found.get(path, (-1, 0))
        if mode < 0 or stat.S_IFMT(mode) != stat.S_IFMT(usual):
            continue
        if mode != usual:
            modes[path] = (mode, usual)
        if stat.S_ISREG(mode):
            files.append((path, head[12:], size))
    return modes, files
