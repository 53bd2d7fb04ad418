"""Finds secrets in what is about to be cached."""

from __future__ import annotations

import base64
import tarfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from dotenv import dotenv_values

from ....secret_names import SHORTEST, secrets_in

CHUNK_BYTES = 1 << 20
SMALL_BYTES = 64 * 1024


def needles(env: Mapping[str, str], copied: Iterable[Path]) -> dict[bytes, str]:
    """The bytes to look for, and what each is. `copied` are files that the caller keeps out of git."""
    found: dict[bytes, str] = {}
    variables = list(env.items())
    for path in copied:
        if path.is_file() and SHORTEST <= path.stat().st_size <= SMALL_BYTES:
            content = path.read_bytes()
            if path.name.startswith(".env") and content.isascii():
                variables += [
                    (name, value or "") for name, value in dotenv_values(path, interpolate=False).items()
                ]
            if len(content.strip()) >= SHORTEST:
                found[content.strip()] = f"the copied file {path.name}"
    for name, value in variables:
        for secret in secrets_in({name: value}):
            if len(secret) >= SHORTEST:
                plain = secret.encode()
                found |= dict.fromkeys((plain, base64.b64encode(plain).rstrip(b"=")), f"the value of {name}")
    return found


def find_leak(archive: IO[bytes], wanted: Mapping[bytes, str]) -> str | None:
    """Says which file of a tar holds what."""
    overlap = max(map(len, wanted), default=0)
    archive.seek(0)
    if not wanted or not archive.read(1):
        return None
    archive.seek(0)
    with tarfile.open(fileobj=archive, mode="r:") as members:
        for member in members:
            content = members.extractfile(member) if member.isfile() else None
            window = f"{member.name}\0{member.linkname}\0".encode(errors="surrogateescape")
            while True:
                chunk = content.read(CHUNK_BYTES) if content else b""
                window += chunk
                if what := next((what for needle, what in wanted.items() if needle in window), None):
                    named = not any(needle.decode(errors="replace") in member.name for needle in wanted)
                    return f"{member.name if named else 'the name of a file'} holds {what}"
                if len(chunk) < CHUNK_BYTES:
                    break
                window = window[-overlap:]
    return None
