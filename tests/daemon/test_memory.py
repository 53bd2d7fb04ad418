"""What snapshots may hold, the limit of all sandboxes together, and memory going back to the system."""

import asyncio
from pathlib import Path

import pytest

from codework_protocol.errors import LimitExceeded
from codework_protocol.server import MIB, ServerLimits
from codework_server.machine import total_memory_limit

pytestmark = pytest.mark.slow

FILL = "head -c {} /dev/zero | tr '\\0' x > {}"


def resident(pid):
    """Of a process and its children."""
    own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096
    children = " ".join(each.read_text() for each in Path(f"/proc/{pid}/task").glob("*/children"))
    return own + sum(map(resident, children.split()))


async def create(client, **params):
    box = (await client.call_untyped("sandbox.create", params))["sandboxId"]
    return lambda method, **params: client.call_untyped(method, {"sandboxId": box, **params})


@pytest.mark.parametrize("driver", ["memory", "sqldb"])
async def test_snapshots_count_what_they_do_not_share(client, driver):
    call = await create(client, driver=driver, limits={"treeBytes": 6 * MIB, "memoryBytes": 8 * MIB})
    await call("sandbox.exec", command=FILL.format("5M", "f"))
    for number in range(20):
        await call("sandbox.exec", command=f"echo {number} >> log")
        await call("sandbox.snapshot", snapshotId=f"same-{number}")
    await call("sandbox.exec", command=FILL.format("5M", "f"))
    await call("sandbox.snapshot", snapshotId="second")
    await call("sandbox.exec", command=FILL.format("5M", "f"))
    with pytest.raises(LimitExceeded, match=r"snapshot\.delete"):
        await call("sandbox.snapshot")
    for name in ("same-3", "second", "same-3"):
        await call("sandbox.restore", snapshotId=name)
    assert (await call("sandbox.exec", command="tail -1 log"))["stdout"] == "3\n"
    for each in (await call("snapshot.list"))["snapshots"]:
        if not each["snapshotId"].startswith("same"):
            await call("snapshot.delete", snapshotId=each["snapshotId"])
    await call("sandbox.snapshot")
    await call("sandbox.close")


@pytest.mark.parametrize("server", ["workers = 0", "workers = 2"])
async def test_at_the_total_growth_is_refused_and_the_rest_works(new_daemon, server):
    daemon = new_daemon(config=f"[server]\n{server}\n[limits]\ntotal_memory_bytes = {400 * MIB}\n").start()
    async with daemon.connect() as client:
        first, second = await create(client), await create(client)
        await second("sandbox.exec", command="echo kept > small;" + FILL.format("40M", "f"))
        start = resident(daemon.process.pid)
        filled = await first("sandbox.exec", command=FILL.format("900M", "f"))
        assert "No space left" in filled["stderr"] and "totalMemoryBytes" in filled["notices"][0]
        assert resident(daemon.process.pid) < 400 * MIB
        with pytest.raises(LimitExceeded) as refusal:
            await second("fs.write", path="more", content="x" * 30 * MIB)
        assert refusal.value.details["limit"] == "totalMemoryBytes"
        for greedy in (
            "for i in {1..9}; do printf -v a$i %30000000s; done",
            "while :; do a+=({1..9999}); done",
        ):
            assert "totalMemoryBytes" in (await second("sandbox.exec", command=greedy))["notices"][0]
        assert len((await second("fs.read", path="f"))["content"]) == 40 * MIB
        assert (await second("sandbox.exec", command="cat small; wc -l < f; rm f"))["stdout"] == "kept\n0\n"
        await first("sandbox.close")
        await second("fs.write", path="more", content="x" * 10 * MIB)
        async with asyncio.timeout(20):
            while resident(daemon.process.pid) > start + 20 * MIB:
                await asyncio.sleep(0.05)


async def test_small_sessions_count_too(client):
    call = await create(client, limits={"memoryBytes": 20 * 16 * 1024})

    async def use_new_session():
        session = (await call("session.create"))["sessionId"]
        await call("sandbox.exec", command="x=1", sessionId=session)
        return session

    sessions = [await use_new_session() for _ in range(20)]
    with pytest.raises(LimitExceeded, match="sessions"):
        await use_new_session()
    await client.call_untyped("session.close", {"sessionId": sessions[0]})
    await use_new_session()
    await call("sandbox.close")


async def test_no_virtual_sandbox_is_made_past_the_total(new_daemon):
    async with new_daemon(config="[limits]\ntotalMemoryBytes = 1000\n").start().connect() as client:
        with pytest.raises(LimitExceeded, match="totalMemoryBytes"):
            await create(client)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a/b\n", {"a/b/memory.max": "max\n", "a/memory.max": "1000\n", "memory.max": "2000\n"}),
        ("0::/\n", {"memory.max": "max\n", "memory.high": "1000\n"}),
        ("5:cpu:/x\n4:memory:/docker/1\n", {"memory/memory.limit_in_bytes": "1000\n"}),
    ],
)
def test_the_default_total_follows_the_control_group(tmp_path, groups, files):
    files = {"proc/self/cgroup": groups} | {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert total_memory_limit(ServerLimits(), tmp_path) == 600
