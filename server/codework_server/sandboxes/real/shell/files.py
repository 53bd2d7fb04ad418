"""The `fs.*` calls, as scripts that run inside with the sandbox's own rights."""

from __future__ import annotations

import asyncio
import errno
import io
import os
import posixpath
import stat
import sys
import tarfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO

from codework_protocol.archives import parents, safe_members
from codework_protocol.files import Entry, Imported, path_to_wire

from ....git.command import join_names, split_names
from .commands import Context
from .listing import first_paths
from .scripts import bash_source, decode, quote, words

KINDS = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}
# What the tools say in the C locale.
ERRORS = {os.strerror(code): code for code in errno.errorcode} | {
    "Too many levels of symbolic links": errno.ELOOP,
    "Symbolic link loop": errno.ELOOP,
    "cannot overwrite directory": errno.EISDIR,
    "cannot overwrite non-directory": errno.ENOTDIR,
    "to a subdirectory of itself": errno.EINVAL,
}
FILE_FUNCTIONS = bash_source("files.bash")
_ENTER = """cd -- "$p" || exit; [[ -r . ]] || fail 'Permission denied'\n"""


class ShellFiles:
    def __init__(self, context: Context) -> None:
        self._context = context

    async def read(self, path: str, offset: int, length: int) -> tuple[bytes, int]:
        size, _, data = (
            await self._run(
                path,
                f"""stat -L -c %s -- "$p" || exit
                [[ -d $p ]] && fail 'Is a directory'
                [[ -f $p || $p -ef /dev/null ]] || fail 'Invalid argument'
                dd if="$p" bs=1M iflag=skip_bytes,count_bytes skip={offset} count={length} status=none""",
            )
        ).partition(b"\n")
        return data, int(size)

    async def write(self, path: str, data: bytes, mode: int | None = None, append: bool = False) -> None:
        octal = "''" if mode is None else f"{mode:05o}"
        write = (
            f'append_whole "$p" && set_mode "$p" {octal}'
            if append
            else f'write_whole "$p" {len(data)} {octal}'
        )
        # A file is never readable by more than its mode allows, even for a moment.
        script = f"""make_parent "$p" || exit
            [[ -p $p ]] && fail 'Invalid argument'
            {"" if mode is None else "umask 077"}
            {write}"""
        await self._run(path, script, data)

    async def stat(self, path: str, follow: bool) -> Entry:
        option = "-L" if follow else ""
        return _entries(await self._run(path, f'describe {option} -- "$p"'))[0]

    async def entries(self, path: str, recursive: bool) -> list[Entry]:
        return await self.first_entries(path, recursive, "", sys.maxsize)

    async def first_entries(self, path: str, recursive: bool, after: str, count: int) -> list[Entry]:
        async def read(folders: list[str]) -> list[str]:
            inner = """for name in "$folder"*/; do [[ -L ${name%/} ]] || printf '%s\\0' "$name"; done"""
            script = f"""{_ENTER}for folder in {words(folders)}; do
                printf '%s\\0' "$folder"*; {inner if recursive else ":"}
            done"""
            return [name for name in split_names(decode(await self._run(path, script))) if name]

        entries: list[Entry] = []
        while True:
            wanted = count - len(entries)
            names = await first_paths(read, after, wanted)
            # A file that goes between the listing and its stat is simply not there. To stat, `-` is stdin.
            batches = (names[at : at + 1000] for at in range(0, len(names), 1000))
            script = "".join(f"describe {words(f'./{name}' for name in batch)}\n" for batch in batches)
            described = await self._run(path, f"{_ENTER}{script}exit 0")
            entries += await asyncio.to_thread(_entries, described)
            if len(names) < wanted or len(entries) == count:
                return entries
            after = path_to_wire(names[-1])

    async def entries_of(self, path: str, folders: Sequence[str]) -> list[Entry]:
        prefixes = words(posixpath.join(".", each, "") for each in folders)
        script = f"""cd -- "$p" || exit 0
            names=()
            for folder in {prefixes}; do names+=("$folder"*); done
            for ((at = 0; at < ${{#names[@]}}; at += 500)); do describe "${{names[@]:at:500}}"; done
            exit 0"""
        return await asyncio.to_thread(_entries, await self._run(path, script))

    async def contents_of(self, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
        # A header and its padding take at most 1 KiB, and a long name as much again beside itself.
        room = most + sum(2048 + 4 * len(name) for name in names)
        script = f"""cd -- "$p" || exit 0
            tar -cf - --format=gnu --hard-dereference --no-recursion --null -T - | head -c {room}"""
        return await asyncio.to_thread(_contents, await self._run(path, script, join_names(names)))

    async def lacking(
        self, path: str, names: Sequence[str], clues: Sequence[bytes], any_case: bool
    ) -> set[str]:
        # Where there is no grep, or not GNU's, this names none.
        options = ("-i " if any_case else "") + " ".join(f"-e {quote(decode(clue))}" for clue in clues)
        script = f"""cd -- "$p" || exit 0
            sift() {{ grep -FLZas -D skip {options} -- "$@" || true; }}
            for_names sift; exit 0"""
        listed = await self._run(path, script, join_names([f"./{name}" for name in names]))
        return {name.removeprefix("./") for name in split_names(decode(listed))}

    async def mkdir(self, path: str) -> None:
        await self._run(path, 'mkdir -p -- "$p"')

    async def remove(self, path: str, recursive: bool) -> None:
        await self._run(path.rstrip("/"), f'rm {"-r" if recursive else "-d"} --interactive=never -- "$p"')

    async def move(self, path: str, to: str, overwrite: bool) -> None:
        refuse = "" if overwrite else "[[ -e $to || -L $to ]] && fail 'File exists'"
        script = f"""to={quote(self._context.resolve(to).rstrip("/"))}
            stat -- "$p" >/dev/null || exit
            {refuse}
            [[ $p == "$to" ]] || {{ make_parent "$to" && move_whole "${{p%/}}" "$to"; }}"""
        await self._run(path, script)

    async def unpack(self, path: str, archive: IO[bytes]) -> Imported:
        imported, folders, files = await asyncio.to_thread(_survey, archive)
        script = f"""mkdir -p -- "$p" && cd -- "$p" || exit
            folders=({words(folders)}) files=({words(files)})
            unpack_whole"""
        await self._run(path, script, archive)
        return imported

    async def pack(self, path: str, members: Sequence[str] | None, sink: IO[bytes]) -> None:
        listing = "for name in *; do printf '%s\\0' \"$name\"; done" if members is None else "cat"
        depth = "" if members is None else "--no-recursion"
        # Status 1 only says that a file changed while it was read.
        script = f"""cd -- "$p" || exit
            {listing} | tar -cf - --format=gnu --hard-dereference {depth} --null -T -
            (($? < 2))"""
        await self._run(path, script, join_names(members or []), sink)

    async def _run(
        self, path: str, script: str, stdin: bytes | IO[bytes] = b"", sink: IO[bytes] | None = None
    ) -> bytes:
        """The script finds the absolute path in `$p`."""
        whole = f"{FILE_FUNCTIONS}p={quote(self._context.resolve(path))}\n{script}"
        reply = await self._context.shells.call(whole, stdin, sink)
        if reply.code:
            raise _os_error(reply.message, path)
        return reply.stdout


def _os_error(message: str, path: str) -> OSError:
    """A path in the message may hold any words, so the cause that ends a line counts first."""
    for line in message.splitlines():
        if (code := ERRORS.get(line.rpartition(": ")[2])) is not None:
            return OSError(code, os.strerror(code), path)
    for text, code in ERRORS.items():
        if text in message:
            return OSError(code, os.strerror(code), path)
    return OSError(errno.EIO, message, path)


def _entries(listing: bytes) -> list[Entry]:
    fields = decode(listing).split("\0")
    entries = []
    for description, shown in zip(fields[::2], fields[1::2], strict=False):
        mode_text, size, mtime, name = description.split(" ", 3)
        mode = int(mode_text, 16)
        kind = KINDS.get(stat.S_IFMT(mode), "other")
        target = shown.removeprefix(f"{name} -> ") if kind == "symlink" else None
        entries.append(
            Entry(
                path=name.removeprefix("./"),
                type=kind,
                size=int(size),
                mode=stat.S_IMODE(mode),
                mtime=float(mtime),
                target=target,
            )
        )
    return entries


def _contents(archive: bytes) -> dict[str, bytes]:
    """The whole files of a tar that may be cut short."""
    contents = {}
    with suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as members:
        for member in members:
            if member.isfile() and member.offset_data + member.size <= len(archive):
                contents[member.name] = archive[member.offset_data : member.offset_data + member.size]
    return contents


def _survey(archive: IO[bytes]) -> tuple[Imported, list[str], list[str]]:
    """What it holds: the totals, every folder that it needs, and the rest."""
    imported, files = Imported(entries=0, size=0), []
    folders: dict[str, None] = {}
    with tarfile.open(fileobj=archive, mode="r:") as members:
        for name, member in safe_members(members):
            imported.entries += 1
            imported.size += member.size
            folders |= dict.fromkeys(parents(name))
            if member.isdir():
                folders[name] = None
            else:
                files.append(name)
    return imported, list(folders), files
