"""The one way to write a file on the host: whole, beside its place, and then renamed into it."""

from __future__ import annotations

import contextlib
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import IO

DRAFT_PREFIX = ".codework-draft-"


def write_whole(path: Path, data: bytes, *, mode: int | None = None, follow_links: bool = True) -> None:
    """See `writing_whole`."""
    with writing_whole(path, mode=mode, follow_links=follow_links) as file:
        file.write(data)


@contextlib.contextmanager
def writing_whole(path: Path, *, mode: int | None = None, follow_links: bool = True) -> Iterator[IO[bytes]]:
    """After a failure or a crash the path has all that it had, or all that was written.

    A file that is there keeps its mode, unless `mode` is given, and its owner if the daemon may set that.
    Where a sandbox or a commit could have put a link at the path, pass `follow_links=False` to replace it.
    """
    target = Path(os.path.realpath(path)) if follow_links else path
    draft = target.with_name(DRAFT_PREFIX + secrets.token_hex(6))
    try:
        before = _regular_file(target)
        if mode is None and before:
            mode = stat.S_IMODE(before.st_mode)
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666 if mode is None else 0o600)
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if before:
                with contextlib.suppress(OSError):
                    os.fchown(descriptor, before.st_uid, before.st_gid)
            if mode is not None:
                os.fchmod(descriptor, mode)
            # Some filesystems report a full disk only now.
            os.fsync(descriptor)
        draft.replace(target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def _regular_file(path: Path) -> os.stat_result | None:
    try:
        found = path.lstat()
    except FileNotFoundError:
        return None
    return found if stat.S_ISREG(found.st_mode) else None
