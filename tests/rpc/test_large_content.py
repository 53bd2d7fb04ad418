import asyncio
import base64
import json

import pytest

from codework_protocol.errors import InvalidParams
from codework_protocol.sandboxes import ExecResult
from codework_server.rpc import envelope
from codework_server.sandboxes.service import content
from codework_server.slices import SLICE

from . import wires

DATA = (bytes(range(256)) + "é€😀".encode()) * (SLICE // 80)


async def test_slices_leave_no_seam():
    text = base64.b64encode(DATA).decode()
    assert await content.to_base64(DATA) == text
    assert await content.from_wire(text, "base64", "content") == DATA
    assert await content.from_wire(base64.encodebytes(DATA).decode(), "base64", "content") == DATA
    for shift in range(4):
        data = b"x" * shift + "😀".encode() * SLICE + b"\xf0"
        assert await content.to_lossy_text(data) == data.decode("utf-8", "replace")


async def test_padding_at_the_end_of_a_slice_is_refused():
    with pytest.raises(InvalidParams, match="base64"):
        await content.from_wire("A" * (SLICE - 2) + "==AAAA", "base64", "content")


@pytest.mark.parametrize(("notice", "shown"), [("plain", "plain"), ("\udcff", "\uefff")])
async def test_a_long_answer_is_written_while_the_loop_turns(notice, shown):
    text = DATA.decode("utf-8", "replace")
    result = ExecResult(exit_code=0, stdout=text, stderr=text[::-1], notices=[notice])
    writing, turns = asyncio.create_task(envelope.success(1, result)), 0
    while not writing.done():
        turns += 1
        await asyncio.sleep(0)
    written = json.loads(writing.result())["result"]
    assert (written["stdout"], written["stderr"], written["notices"]) == (text, text[::-1], [shown])
    assert turns > 2 * (len(text) // SLICE)


@pytest.mark.parametrize("kind", wires.ALL)
@pytest.mark.slow
async def test_a_long_answer_arrives_whole(daemon, kind):
    async with wires.open_wire(kind, daemon) as wire:
        box = (await wire.call("sandbox.create"))["sandboxId"]
        result = await wire.call("sandbox.exec", sandboxId=box, command=f"seq {SLICE // 4}")
        await wire.call("sandbox.close", sandboxId=box)
    assert result["stdout"] == "".join(f"{number + 1}\n" for number in range(SLICE // 4))
