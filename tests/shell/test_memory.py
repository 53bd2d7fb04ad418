"""A sandbox is charged for all of its own memory, and for nobody else's."""

import asyncio
import threading

import apsw
import pytest

from codework_shell.commands.data.sqlite.heap import heap
from codework_shell.limits import MIB
from codework_shell.runtime import off_loop
from codework_shell.runtime.resident import give_back

from . import virtual

pytestmark = pytest.mark.slow

COUNTER = "with recursive c(x) as (select 1 union all select x + 1 from c)"
SPIN = "until [ -e stop ]; do x=$(seq 100); done; echo done"


def wide(column, count):
    """A statement without a loop, in which SQLite looks for no interrupt."""
    return f'sqlite3 :memory: "select {",".join([column] * count)}" | wc -c'


async def stop(shell):
    await shell.run("touch stop", timeout=60)


@pytest.mark.parametrize(
    "script",
    [
        "truncate -s 600M f; sleep .01; rm f; sleep .01",
        "truncate -s 60M f; sleep .01; cp f g; : > f; sleep .01; mv f g; sleep .01",
        "truncate -s 60M f; yes | dd of=f bs=64k count=900 iflag=fullblock conv=notrunc status=none",
        "mkdir d; for a in {1..45}; do touch d/$a-{1..1000}; done",
    ],
)
async def test_files_are_not_shell_memory(script):
    give_back()
    result = await virtual.outcome(f"{script}; echo done", memory_bytes=16 * MIB, timeout=100)
    assert (result.stdout, result.notices) == (b"done\n", [])


async def test_what_another_thread_takes_is_not_charged():
    shell, held = virtual.new_shell(memory_bytes=8 * MIB), []
    give_back()
    spinning = asyncio.create_task(shell.run(SPIN, timeout=100))
    assert (
        await virtual.outcome(wide("length(randomblob(4000000) || x'00')", 20), timeout=100)
    ).notices == []
    await asyncio.to_thread(lambda: held.extend(b"x" * MIB for _ in range(100)))
    await stop(shell)
    assert (await spinning).stdout == b"done\n"


async def test_what_was_answered_is_no_longer_charged():
    shell = virtual.new_shell(memory_bytes=64 * MIB)
    await shell.run("yes | head -c 15M > f", timeout=60)
    waiting = asyncio.create_task(shell.run("until [ -e stop ]; do sleep .01; done; echo done", timeout=100))
    for _ in range(12):
        assert len((await shell.run("cat f", timeout=60)).stdout) == 15 * MIB
        give_back()
    await stop(shell)
    assert (await waiting).stdout == b"done\n"


@pytest.mark.parametrize("keep", ["a=$big", 'set -- "$big"', 'trap ": $big" USR1', 'alias a="$big"'])
async def test_sessions_share_the_limit(keep):
    shell = virtual.new_shell(memory_bytes=32 * MIB)
    sessions = [shell.new_session() for _ in range(12)]

    async def is_kept(session):
        script = f"printf -v big %3000000s; {keep}; unset big"
        result = await shell.run(script, session=session, timeout=60)
        assert all("memoryBytes" in notice for notice in result.notices)
        return not result.notices

    kept = [await is_kept(session) for session in sessions]
    assert kept[:8] == [True] * 8 and not any(kept[10:])
    assert (await shell.run("x=1; echo $x $HOME | wc -w", session=sessions[-1], timeout=60)).stdout == b"2\n"
    shell.end_session(sessions[0])
    assert await is_kept(sessions[-1])


async def test_a_query_is_charged_for_its_heap_and_its_neighbour_is_not():
    count = f'sqlite3 :memory: "{COUNTER} select count(*) from (select x from c limit 8000000)"'
    neighbour = asyncio.create_task(virtual.outcome(count, memory_bytes=16 * MIB, timeout=100))
    await asyncio.sleep(0.2)
    apsw.memory_high_water(True)
    greedy = await virtual.outcome(wide("randomblob(4000000)", 500), memory_bytes=64 * MIB, timeout=100)
    assert greedy.notices == [f"sqlite3: shell memory limit exceeded (memoryBytes: {64 * MIB})"]
    assert apsw.memory_high_water() < 300 * MIB
    assert (await neighbour).stdout == b"8000000\n"


async def test_a_query_without_a_loop_stops_with_its_timeout():
    script = wide("length(lower(upper(hex(zeroblob(2000000 + random() % 2)))))", 1990)
    await virtual.run("sqlite3 :memory: 'select 1'")
    assert (await virtual.outcome(script, timeout=0.5)).timed_out
    async with asyncio.timeout(5):  # It would run for several times as long.
        while heap._inside:
            await asyncio.sleep(0.01)
    assert (await virtual.run("sqlite3 :memory: 'select length(randomblob(9e6))'")).stdout == b"9000000\n"


async def test_many_sandboxes_cannot_take_all_threads():
    freed = threading.Event()
    shells = [virtual.new_shell() for _ in range(50)] * 2
    calls = [asyncio.create_task(each.call(lambda _: off_loop(lambda: freed.wait(100)))) for each in shells]
    try:
        await asyncio.sleep(0.05)
        assert (await virtual.outcome("sqlite3 :memory: 'select 1'", timeout=30)).stdout == b"1\n"
    finally:
        freed.set()
        await asyncio.gather(*calls)
