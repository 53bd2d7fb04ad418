"""The routes that carry a file as plain bytes."""

import asyncio
import hashlib
import io

import aiohttp
import pytest

from codework_server.sandboxes.service.versions import PIECE_BYTES

LARGE = bytes(range(251)) * (2 * PIECE_BYTES // 251 + 9)


@pytest.fixture
async def sandbox(client):
    async with await client.create_sandbox() as made:
        yield made


@pytest.fixture
async def send(daemon, sandbox):
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {daemon.token}"}) as session:

        async def request(method, data=None, headers=None, **query):
            url = f"{daemon.url}/sandboxes/{sandbox.id}/files"
            data = io.BytesIO(data) if isinstance(data, bytes) else data
            async with session.request(method, url, params=query, data=data, headers=headers) as answer:
                return answer, await answer.read()

        yield request


@pytest.mark.parametrize("size", [0, 5, PIECE_BYTES, len(LARGE)])
async def test_a_file_goes_there_and_back(send, sandbox, size):
    path, data = "a b/é&?.bin", LARGE[:size]
    put, _ = await send("PUT", data, path=path, mode="640")
    assert put.headers["ETag"] == f'"{hashlib.sha256(data).hexdigest()}"'
    assert [(each.path, each.mode) for each in await sandbox.entries("a b")] == [("é&?.bin", 0o640)]
    assert (await send("GET", path=path))[1] == data
    assert (await send("HEAD", path=path))[0].content_length == size


async def test_a_page_is_never_rendered(send, sandbox):
    await sandbox.write('x"\n.html', "<script>alert(1)</script>")
    headers = (await send("GET", path='x"\n.html'))[0].headers
    assert headers["Content-Type"] == "application/octet-stream"
    assert headers["Content-Disposition"] == "attachment; filename*=UTF-8''x%22%0A.html"
    assert headers["X-Content-Type-Options"] == "nosniff" and "sandbox" in headers["Content-Security-Policy"]


async def test_ranges_snapshots_and_conditions(send, sandbox):
    await send("PUT", b"0123456789", path="f")
    snapshot = await sandbox.snapshot()
    got, body = await send("GET", headers={"Range": "bytes=-3"}, path="f")
    assert (got.status, got.headers["Content-Range"], body) == (206, "bytes 7-9/10", b"789")
    assert (await send("GET", headers={"Range": "bytes=10-"}, path="f"))[0].status == 416
    condition = {"If-Match": got.headers["ETag"]}
    assert [(await send("PUT", b"new", condition, path="f"))[0].status for _ in range(2)] == [200, 412]
    assert (await send("PUT", b"", {"If-None-Match": "*"}, path="f"))[0].status == 412
    assert (await send("GET", path="f", snapshotId=snapshot))[1] == b"0123456789"


async def test_failures_have_a_status_and_a_kind(send):
    for method, query, status, kind in [
        ("GET", {"path": "absent"}, 404, b"file_not_found"),
        ("GET", {"path": "/"}, 409, b"EISDIR"),
        ("GET", {}, 400, b"invalid_params"),
        ("PUT", {"path": "f", "mode": "9"}, 400, b"invalid_params"),
    ]:
        answer, body = await send(method, **query)
        assert answer.status == status and kind in body


async def test_a_broken_upload_leaves_the_old_file_and_nothing_else(send, sandbox):
    await sandbox.write("f", "old")

    async def until_there_are(count):
        async with asyncio.timeout(60):
            while len(await sandbox.entries()) != count:
                await asyncio.sleep(0.01)

    async def breaking():
        yield LARGE
        await until_there_are(2)
        raise OSError("the source broke")

    with pytest.raises(aiohttp.ClientError):
        await send("PUT", breaking(), path="f")
    await until_there_are(1)
    assert await sandbox.read("f") == "old"
