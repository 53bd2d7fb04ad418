"""Reads one file of a commit, with git inside the sandbox."""

from __future__ import annotations

import errno
import os
import posixpath

from ..shell.scripts import decode, quote
from .checkout import Checkout, object_id
from .exact import ExactFiles

_MOST_LINKS = 40
_LINK, _FILES = "120000", ("100644", "100755")


async def read_file(
    checkout: Checkout, exact: ExactFiles, key: str, commit: str, path: str, offset: int, length: int
) -> tuple[bytes, int]:
    """With the bytes that it had before git converted them."""
    name, blob = await _find(checkout, commit, path)
    record = await exact.load(key)
    if record and name in record.contents:
        blob = object_id(record.contents[name])
        unpack = f"GIT_OBJECT_DIRECTORY={quote(exact.objects)} git cat-file blob {blob}"
    else:
        unpack = f"""case $(git check-attr filter -- {quote(name)}) in
            *': unspecified' | *': unset') git cat-file blob {blob} ;;
            *) git cat-file --filters --path={quote(name)} {blob} ;;
        esac"""
    # Git cannot seek in a blob, so the unpacked one is kept until its last part is read.
    script = f"""copy=$cw_folder/blob-{blob}
        if [[ ! -f $copy ]]; then
            rm -f "$cw_folder"/blob-*
            {unpack} >"$copy.new" && mv "$copy.new" "$copy" || {{ rm -f "$copy.new"; exit 1; }}
        fi
        size=$(stat -c %s "$copy") && echo "$size" &&
            dd if="$copy" bs=1M iflag=skip_bytes,count_bytes skip={offset} count={length} status=none || exit
        (({offset + length} < size)) || rm -f "$copy\""""
    size, _, data = (await checkout.run(script)).partition(b"\n")
    return data, int(size)


async def _find(checkout: Checkout, commit: str, path: str) -> tuple[str, str]:
    """Its name there, and its blob. Links are followed as they were in the commit."""
    for _ in range(_MOST_LINKS):
        parts = posixpath.relpath(path, checkout.root).split("/")
        if parts[0] == "..":
            raise OSError(errno.ENOENT, "A snapshot holds nothing outside the workdir")
        steps = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
        listed = await checkout.read(*(f"git ls-tree -z {commit} -- {quote(step)}" for step in steps))
        for depth, line in enumerate(listed):
            if not line:
                raise OSError(errno.ENOENT, "The snapshot has no such file. It holds none that git ignores")
            mode, _, blob = line.partition("\t")[0].split()
            if mode == _LINK:
                target = decode(await checkout.run(f"git cat-file blob {object_id(blob)}", files=False))
                path = posixpath.join(checkout.root, *parts[:depth], target, *parts[depth + 1 :])
                break
        else:
            if mode not in _FILES or parts == ["."]:
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            return steps[-1], object_id(blob)
    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
