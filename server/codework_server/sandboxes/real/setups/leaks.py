"""Finds secrets in what is about to be cached."""

from __future__ import annotations

import base64
import io
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO

from dotenv.parser import parse_stream

from codework_protocol.texts import decode_text

from ....secret_names import SHORTEST, secrets_in

CHUNK_BYTES = 1 << 20
SMALL_BYTES = 64 * 1024


def needles(env: Mapping[str, str], copied: Iterable[Path]) -> dict[bytes, str]:
    """The bytes to look for, and what each is. `copied` are files that the caller keeps out of git."""
    found: dict[bytes, str] = {}
    variables = list(env.items())
    for path in copied:
        for file in path.rglob("*.env*") if path.is_dir() else [path]:
            if file.is_file() and file.stat().st_size <= SMALL_BYTES:
                content = file.read_bytes()
                variables += _assignments(content)
                if file == path and len(content.strip()) >= SHORTEST:
                    found[content.strip()] = f"the copied file {path.name}"
    for name, value in variables:
        for secret in secrets_in({name: value}):
            if len(secret) >= SHORTEST:
                plain = secret.encode()
                found |= dict.fromkeys((plain, base64.b64encode(plain).rstrip(b"=")), f"the value of {name}")
    return found


def _assignments(content: bytes) -> Iterator[tuple[str, str]]:
    """Its lines of NAME=value, as a `.env`, a `.npmrc` or a `.pypirc` has them."""
    lines = parse_stream(io.StringIO(decode_text(content, "replace"), newline=None))
    return ((line.key, line.value) for line in lines if line.key and line.value)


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
