"""What one user's 500 spinning sandboxes cost another, beside what they cost a sandbox of the same user."""

import asyncio

from codework_client import connect

from .measure import milliseconds, percentile, running
from .workloads import SPINNERS

SPINNING = 500
SECONDS = 8
SCRIPTS = {"echo": "echo hi", "a loop of 1,000": "for ((i = 0; i < 1000; i++)); do :; done"}


async def report(name, box):
    for label, script in SCRIPTS.items():
        times = []
        while sum(times) < SECONDS * 1000 and len(times) < 1000:
            times.append(await milliseconds(lambda script=script: box.exec(script)))
        median, p99 = percentile(times, 0.5), percentile(times, 0.99)
        print(f"{name}, {label}: median {median:.1f} ms, p99 {p99:.1f} ms, of {len(times)}")


async def main(daemon):
    async with daemon.connect() as admin:
        tokens = [(await admin.token_create(user=user)).token for user in ("hog", "other")]
    async with (
        connect(daemon.url, token=tokens[0], duplex=True) as hog,
        connect(daemon.url, token=tokens[1], duplex=True) as other,
    ):
        neighbour, hogs_own = await other.create_sandbox(), await hog.create_sandbox()
        await neighbour.exec("true")
        await report("idle", neighbour)
        boxes = [await hog.create_sandbox() for _ in range(SPINNING)]
        spinning = [
            asyncio.ensure_future(box.exec(SPINNERS[number % len(SPINNERS)], timeout_ms=600_000))
            for number, box in enumerate(boxes)
        ]
        await asyncio.sleep(3)
        await report("another user", neighbour)
        await report("the same user", hogs_own)
        assert not any(each.done() for each in spinning)
        await asyncio.gather(*(box.close() for box in boxes), *spinning)


if __name__ == "__main__":
    with running() as served:
        asyncio.run(main(served))
