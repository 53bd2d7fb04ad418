"""The part of the contract for versions of files, and for content that takes several calls."""

import asyncio
import hashlib

import pytest

from codework_client import errors
from codework_client.large import PIECE_BYTES

from .helpers import EVERY_BYTE, output

LARGE = EVERY_BYTE * (PIECE_BYTES // len(EVERY_BYTE) + 100)


class TransferringContract:
    async def test_of_editors_with_one_version_only_one_writes(self, client, sandbox):
        version = await sandbox.write("contested", "base", if_version="absent")
        assert version == hashlib.sha256(b"base").hexdigest()
        assert await sandbox.read_versioned("contested") == (b"base", version)
        ranged = await client.fs_read(sandbox_id=sandbox.id, path="contested", length=1, with_version=True)
        assert ranged.version == version
        writes = (sandbox.write("contested", text, if_version=version) for text in "abcd")
        outcomes = await asyncio.gather(*writes, return_exceptions=True)
        [winner] = [text for text, each in zip("abcd", outcomes, strict=True) if isinstance(each, str)]
        assert sum(isinstance(each, errors.FileChanged) for each in outcomes) == 3
        assert await sandbox.read("contested") == winner

    async def test_a_change_by_a_command_fails_a_conditional_write(self, sandbox):
        version = await sandbox.write("shared", "mine")
        await output(sandbox, "printf ours >shared")
        for expected in (version, "absent"):
            with pytest.raises(errors.FileChanged):
                await sandbox.write("shared", "lost", if_version=expected)
        assert await output(sandbox, "cat shared; rm shared") == "ours"
        with pytest.raises(errors.FileChanged, match="is gone"):
            await sandbox.write("shared", "lost", if_version=version)

    async def test_large_content_goes_in_parts_and_keeps_link_and_mode(self, sandbox):
        await output(sandbox, "mkdir parts; cd parts; echo old >file; chmod 750 file; ln -s file link")
        with pytest.raises(errors.FileChanged):
            await sandbox.write("parts/link", LARGE, if_version="absent")
        assert await sandbox.read("parts/file") == "old\n"
        version = await sandbox.write("parts/link", LARGE)
        assert await sandbox.read_versioned("parts/file") == (LARGE, version)
        listed = await output(sandbox, "cd parts; ls -A; stat -c %a file; readlink link; rm file")
        assert listed == "file\nlink\n750\nfile\n"

    async def test_a_part_out_of_order_changes_nothing(self, client, sandbox):
        await sandbox.write("ordered", "old")

        async def send(offset, last):
            part = {"uploadId": "u", "offset": offset, "last": last}
            await client.fs_write(sandbox_id=sandbox.id, path="ordered", content="ab", part=part)

        await send(0, False)
        with pytest.raises(errors.InvalidParams, match="in order"):
            await send(4, True)
        assert await sandbox.read("ordered") == "old"
        await send(2, True)
        assert await sandbox.read("ordered") == "abab"

    async def test_large_and_binary_stdin(self, sandbox):
        for data in (LARGE, b"\xff\0"):
            summed = await output(sandbox, "sha256sum # the end", stdin=data)
            assert summed == f"{hashlib.sha256(data).hexdigest()}  -\n"
