"""The part of the contract for background processes."""

import asyncio
import base64

import pytest

from codework_client import errors
from codework_protocol import methods

from .helpers import EVERY_BYTE, output


async def rest(process, **options):
    """Its stdout, its stderr and its exit code."""
    pieces = [each async for each in process.output(**options)]
    return (
        "".join(each.stdout for each in pieces),
        "".join(each.stderr for each in pieces),
        pieces[-1].exit_code,
    )


async def write_or_skip(process, *content, **options):
    try:
        await process.write(*content, **options)
    except errors.Unsupported:
        await process.kill()
        pytest.skip("the driver's processes take no input")


class ProcessContract:
    async def test_a_process_keeps_its_output_and_status(self, client, sandbox):
        await sandbox.write("a process/f", "")
        command = 'ls; (sleep 0.2; echo "$V") & echo é >&2; exit 7'
        process = await sandbox.start(command, cwd="a process", env={"V": "late"})
        assert (await process.wait()).exit_code == 7
        assert await rest(process) == ("f\nlate\n", "é\n", 7)
        again = await client.process_read(process_id=process.id, stdout_offset=2, stderr_offset=3)
        assert (again.stdout, again.stderr, again.stdout_offset) == ("late\n", "", 7)
        [listed] = [each.info for each in await sandbox.processes() if each.id == process.id]
        assert (listed.command, listed.running, listed.exit_code) == (command, False, 7)

    async def test_a_process_answers_its_input(self, sandbox):
        process = await sandbox.start(r"read a; printf '%s\xc3' $a; read b; printf '\xa9'; cat")
        assert (await process.wait(20)).running and (await process.read(20)).stdout == ""
        await write_or_skip(process, "caf\n")
        assert (await process.read(60_000)).stdout == "caf"
        await process.write("\nend", close=True)
        assert await rest(process) == ("éend", "", 0)
        with pytest.raises(errors.InputClosed):
            await process.write("more")

    async def test_bytes_pass_through_a_process_intact(self, sandbox):
        process = await sandbox.start("cat")
        await write_or_skip(process, EVERY_BYTE * 1000, close=True)
        pieces = [base64.b64decode(each.stdout) async for each in process.output(encoding="base64")]
        assert b"".join(pieces) == EVERY_BYTE * 1000

    async def test_a_kill_ends_all_that_a_process_started(self, sandbox):
        process = await sandbox.start("sleep 1000 & echo ready; sleep 1000")
        assert (await process.read(60_000)).stdout == "ready\n"
        with pytest.raises((errors.TimedOut, errors.Unsupported)):
            await process.write(b"x" * 250_000, timeout_ms=200)
        killed = await process.kill()
        assert (killed.running, killed.exit_code) == (False, 143)
        assert (await process.kill()).exit_code == 143
        assert await output(sandbox, "echo alive") == "alive\n"

    async def test_only_the_end_of_much_output_is_kept(self, client, sandbox):
        kept = (await client.server_info(drivers=False)).limits.output_bytes
        size = 2 * kept + 3_000_000
        process = await sandbox.start(f"head -c {size} /dev/zero; printf end")
        assert (await process.wait()).exit_code == 0
        first = await process.read()
        assert (first.dropped_bytes, first.exit_code) == (size + 3 - kept, None)
        last = await client.process_read(process_id=process.id, stdout_offset=size - 1)
        assert (last.stdout, last.dropped_bytes, last.exit_code) == ("\0end", 0, 0)

    async def test_output_as_notifications(self, client, sandbox):
        process, heard = await sandbox.start("echo one; sleep 0.1; echo two; exit 3"), []
        if not client.transport.duplex:
            with pytest.raises(errors.Unsupported):
                await client.process_read(process_id=process.id, stream=True)
            return
        with client.listening(methods.PROCESS_OUTPUT, heard.append):
            last = await client.process_read(process_id=process.id, stream=True)
        assert ("".join(each.stdout for each in heard), last.exit_code) == ("one\ntwo\n", 3)

    async def test_an_unknown_process(self, client, sandbox):
        for name in ("nonsense", f"pr-0@{sandbox.id}"):
            for call in (client.process_read, client.process_wait, client.process_kill, client.process_write):
                with pytest.raises(errors.ProcessNotFound):
                    await call(process_id=name)


class ProcessClosingContract:
    async def test_closing_ends_a_process_and_the_wait_for_it(self, sandbox):
        process = await sandbox.start("echo ready; sleep 1000")
        waiting = asyncio.ensure_future(process.wait())
        await process.read(60_000)
        await sandbox.close()
        with pytest.raises(errors.SandboxNotFound):
            await waiting
