"""Git LFS: pointers in commits, and the host's store of the objects that they name."""

from __future__ import annotations

import hashlib
import os
import re
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from .changes import Change, describe, read_blobs
from .command import Git
from .repository import HostRepository

POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\r?\n(?:ext-.*\n)*"
    rb"oid sha256:([0-9a-f]{64})\r?\nsize ([0-9]{1,18})\s*"
)
POINTER_BYTES = range(120, 1024)
OFFLINE_CHECKOUT = {
    "filter.lfs.process": "git-lfs filter-process",
    "lfs.url": "file:///dev/null",
    "lfs.skipdownloaderrors": "true",
}
"""Settings under which git-lfs fills files from its store, and calls no address that a branch names."""


class Pointer(NamedTuple):
    oid: str
    size: int

    @property
    def path(self) -> str:
        """Below a store's `objects`."""
        return f"{self.oid[:2]}/{self.oid[2:4]}/{self.oid}"


def filters(settings: Mapping[str, str]) -> set[str]:
    """The names of the filters that these settings define."""
    found = (re.fullmatch(r"filter\.(.+)\.(?:clean|smudge|process)", name) for name in settings)
    return {each[1] for each in found if each and settings[each[0]]}


async def pointers_among(git: Git, changes: Iterable[Change]) -> dict[Change, Pointer]:
    files = [each for each in changes if each.is_file]
    blobs = await describe(git, list({each.object_id for each in files}))
    small = await read_blobs(git, (blob[0] for blob in blobs if blob and blob[1] in POINTER_BYTES))
    found = ((each, POINTER.fullmatch(small.get(each.object_id, b""))) for each in files)
    return {change: Pointer(text[1].decode(), int(text[2])) for change, text in found if text}


async def pointers_in(git: Git, tips: Sequence[str], known: Sequence[str] | None = None) -> list[Pointer]:
    """Among the files of the tips; or, with `known`, among all that their histories have beyond those."""
    search = ("grep", "-qF", "--no-textconv", "filter=lfs", *tips, "--", ":(glob)**/.gitattributes")
    if await git.ask(*search) is None:
        return []
    options = ("--objects", "--no-object-names", f"--filter=blob:limit={POINTER_BYTES.stop}")
    revisions = "".join(f"{each}\n" for each in (*tips, *(f"^{commit}" for commit in known or ())))
    listed = await git.run(
        "rev-list", *options, *["--no-walk"] * (known is None), "--stdin", stdin=revisions.encode()
    )
    blobs = await describe(git, listed.split())
    small = await read_blobs(git, (blob[0] for blob in blobs if blob and blob[1] in POINTER_BYTES))
    return sorted(
        {Pointer(each[1].decode(), int(each[2])) for each in map(POINTER.fullmatch, small.values()) if each}
    )


class Store:
    def __init__(self, folder: Path) -> None:
        self.objects = folder / "objects"
        self._drafts = folder / "tmp"

    @classmethod
    async def of(cls, repository: HostRepository) -> Store:
        return cls(repository.common / ((await repository.settings()).get("lfs.storage") or "lfs"))

    def has(self, pointer: Pointer) -> bool:
        try:
            return (self.objects / pointer.path).stat().st_size == pointer.size
        except (FileNotFoundError, NotADirectoryError):
            return not pointer.size

    def open_draft(self) -> IO[bytes]:
        self._drafts.mkdir(parents=True, exist_ok=True)
        return tempfile.NamedTemporaryFile(dir=self._drafts, prefix="codework-", delete=False)

    def add(self, pointer: Pointer, draft: str) -> None:
        target = self.objects / pointer.path
        target.parent.mkdir(parents=True, exist_ok=True)
        os.chmod(draft, 0o644 & target.parent.stat().st_mode)
        os.replace(draft, target)


class Intake:
    """A sink for the contents of objects, end to end. It stores those that match their hashes, and blocks."""

    def __init__(self, store: Store, pointers: Sequence[Pointer]) -> None:
        self._store = store
        self._pending = list(reversed(pointers))
        self._draft: IO[bytes] | None = None
        self._hash = hashlib.sha256()

    def write(self, data: bytes) -> None:
        while data and self._pending:
            pointer = self._pending[-1]
            draft = self._draft = self._draft or self._store.open_draft()
            room = pointer.size - draft.tell()
            piece, data = data[:room], data[room:]
            draft.write(piece)
            self._hash.update(piece)
            if len(piece) == room:
                if self._hash.hexdigest() == pointer.oid:
                    draft.flush()
                    os.fsync(draft.fileno())
                    self._store.add(pointer, draft.name)
                self._pending.pop()
                self.close()

    def close(self) -> None:
        """Drops an object that is not whole."""
        draft, self._draft, self._hash = self._draft, None, hashlib.sha256()
        if draft:
            Path(draft.name).unlink(missing_ok=True)
            with suppress(OSError):
                draft.close()
