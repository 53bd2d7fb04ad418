"""What workers gain and cost, beside the first release in the same run. Name some parts to run only those."""

import asyncio
import itertools
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.daemons import Daemon
from tests.release.conftest import install_release
from tests.rpc.wires import open_wire
from tests.sandboxes.workers.trouble import install, replace_workers

from .measure import held, medians, milliseconds, percentile, running
from .workloads import SPINNERS

CPU_BOUND = "for ((i = 0; i < 150000; i++)); do ((t += i % 7)); done; echo $t"


async def round_trips(release, ours):
    async with open_wire("websocket", release) as old, open_wire("websocket", ours) as new:
        boxes = {wire: (await wire.call("sandbox.create"))["sandboxId"] for wire in (old, new)}

        async def true(wire):
            await wire.call("sandbox.exec", sandboxId=boxes[wire], command="true")

        def write(size):
            texts = itertools.cycle([letter * size for letter in "abc"])
            return lambda wire: wire.call("fs.write", sandboxId=boxes[wire], path="f", content=next(texts))

        async def whole_life(wire):
            made = (await wire.call("sandbox.create"))["sandboxId"]
            await wire.call("sandbox.exec", sandboxId=made, command="true")
            await wire.call("sandbox.close", sandboxId=made)

        for name, step, times in [
            ("exec of true", true, 50),
            ("write of 1 KiB", write(1024), 50),
            ("write of 64 KiB", write(65536), 20),
            ("write of 1 MiB", write(1 << 20), 3),
            ("create, exec and close", whole_life, 10),
        ]:

            async def repeat(wire, step=step, times=times):
                for _ in range(times):
                    await step(wire)

            then, now = await medians(lambda: repeat(old), lambda: repeat(new), rounds=40)
            print(f"{name}: {now / times:.3f} ms; release {then / times:.3f} ms; {now / then:.2f} times")


async def cores(release, ours):
    async with release.connect() as old, ours.connect() as new:
        groups = [[await client.create_sandbox() for _ in range(8)] for client in (old, new)]

        async def run(boxes):
            results = await asyncio.gather(*(box.exec(CPU_BOUND) for box in boxes))
            assert {result.stdout for result in results} == {"449994\n"}

        then, now = await medians(lambda: run(groups[0]), lambda: run(groups[1]), rounds=3)
    print(f"8 CPU-bound scripts: {now:.0f} ms; release {then:.0f} ms; {then / now:.2f} times sooner")


async def spinners(release, ours):
    for name, daemon in (("now", ours), ("release", release)):
        async with daemon.connect() as client:
            *boxes, neighbour = [await client.create_sandbox() for _ in range(9)]
            pairs = list(zip(boxes, SPINNERS * 2, strict=True))
            spinning = [asyncio.ensure_future(box.exec(script)) for box, script in pairs]
            await asyncio.sleep(1)
            times = [await milliseconds(lambda box=neighbour: box.exec("echo hi")) for _ in range(1000)]
            await asyncio.gather(*(box.close() for box in boxes), *spinning)
        median, p99 = percentile(times, 0.5), percentile(times, 0.99)
        print(f"beside 8 spinners, {name}: median {median:.1f} ms, p99 {p99:.1f} ms")


async def stuck():
    """The release never answers."""
    with tempfile.TemporaryDirectory() as site, running(env=install(Path(site))) as daemon:
        async with daemon.connect() as client:
            neighbour = await client.create_sandbox()
            await neighbour.exec(
                "for d in {1..20}; do mkdir $d; for f in {1..500}; do echo > $d/$f; done; done"
            )
            sticking = asyncio.ensure_future((await neighbour.fork()).exec("stick"))
            await asyncio.sleep(0.01)
            waited = await milliseconds(lambda: neighbour.read("1/1"))
            assert (await sticking).exit_code == 124
            print(f"beside a stuck native call, with 10,000 files: answered in {waited / 1000:.2f} s")
            await neighbour.exec("head -c 500000000 /dev/urandom > big")
            await replace_workers(client)
            waited = await milliseconds(lambda: neighbour.read("1/1"))
            print(f"after a kill, with 500 MB more: answered in {waited / 1000:.2f} s")


async def many(count=100_000):
    with running(config=f"[limits]\nsandboxes = {count + 100}\n") as daemon:
        async with daemon.connect() as client:

            async def use(times):
                for _ in range(times):
                    box = await client.create_sandbox()
                    await box.exec("echo hi > f; cat f")
                return box

            await asyncio.gather(*(use(1) for _ in range(20)))
            before = held(daemon.process.pid)
            boxes = await asyncio.gather(*(use(count // 20) for _ in range(20)))
            after = held(daemon.process.pid)
            disk = sum(each.journal_bytes for each in (await client.server_info(drivers=False)).workers)
            await replace_workers(client)
            waited = await milliseconds(lambda: boxes[0].read("f"))
        print(
            f"{count} sandboxes: {(after.memory - before.memory) / count / 1024:.1f} KiB of memory and "
            f"{disk / count / 1024:.1f} KiB of disk each, {after.descriptors - before.descriptors} more "
            f"descriptors; after a kill, the first answer in {waited / 1000:.2f} s"
        )


def beside_release(measurement):
    with ExitStack() as stack:
        release = Daemon()
        stack.callback(release.remove)
        release.start(command=(install_release().codework,))
        asyncio.run(measurement(release, stack.enter_context(running())))


if __name__ == "__main__":
    for part in (round_trips, cores, spinners, stuck, many):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            asyncio.run(part()) if part in (stuck, many) else beside_release(part)
