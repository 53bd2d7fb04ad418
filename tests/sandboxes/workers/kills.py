"""Kills and stops workers at random moments under load, and checks every answer against a model.

`python -m tests.sandboxes.workers.kills COUNT [SEED]`
"""

import asyncio
import base64
import io
import os
import random
import signal
import sys
import tarfile
from collections import Counter
from contextlib import suppress

from codework_client import errors, memory, sqldb
from tests.daemons import serving
from tests.sandboxes.contract import archive

DRIVERS = [memory(), memory(), sqldb(), sqldb(persist=True)]
PATHS = [f"{folder}{name}" for folder in ("", "d/", "d/e/") for name in "abc"]
SIZES = [0, 10, 10, 3000, 3000, 65536, 70_000, 1_200_000]
STOPS = 0.1
"""The share of signals that are SIGSTOP. Each costs the two seconds of silence."""


class User:
    """Does one thing at a time to its own sandbox, so it always knows what that must hold."""

    def __init__(self, client, chance, tally):
        self.client, self.chance, self.tally = client, chance, tally
        self.files, self.snapshots = {}, {}

    async def start(self, driver):
        self.box = await self.insist(lambda: self.client.create_sandbox(sandbox=driver))

    async def insist(self, call):
        while True:
            try:
                return await call()
            except errors.Overloaded:
                self.tally["retried"] += 1

    async def found_in(self, box):
        exported = await self.insist(lambda: self.client.fs_export(sandbox_id=box.id))
        with tarfile.open(fileobj=io.BytesIO(base64.b64decode(exported.archive))) as tar:
            return {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}

    async def check(self, box=None, expected=None):
        expected = self.files if expected is None else expected
        found = await self.found_in(box or self.box)
        wrong = [path for path in {*found, *expected} if found.get(path) != expected.get(path)]
        assert not wrong, f"{(box or self.box).info.driver} differs from what was answered at {wrong}"
        self.tally["trees checked"] += 1

    async def change(self, call, after, in_steps=False):
        """A call that is `in_steps` may be seen half done if it is interrupted. Others are all or nothing."""
        try:
            result = await call
            assert not getattr(result, "exit_code", 0), result
            self.files = after
            self.tally["changes answered"] += 1
        except errors.Overloaded:
            self.tally["refused with no effect"] += 1
            await self.check()
        except errors.CallInterrupted:
            self.tally["interrupted"] += 1
            found = await self.found_in(self.box)
            untouched = {path: data for path, data in self.files.items() if after.get(path) == data}
            assert untouched.items() <= found.items() if in_steps else found in (self.files, after)
            self.files = found

    def content(self):
        return self.chance.randbytes(self.chance.choice(SIZES))

    async def write(self):
        path, data = self.chance.choice(PATHS), self.content()
        await self.change(self.box.write(path, data), {**self.files, path: data})

    async def append(self):
        path, line = self.chance.choice(PATHS), f"{self.chance.random()}\n"
        pause = self.chance.choice(["", "sleep 0.02;", "for ((i = 0; i < 3000; i++)); do :; done;"])
        heard = self.chance.choice([None, lambda *_: None])
        script = f"mkdir -p d/e; printf %s '{line}' >> {path}; echo written; {pause} :"
        after = {**self.files, path: self.files.get(path, b"") + line.encode()}
        await self.change(self.box.exec(script, on_output=heard), after, in_steps=True)

    async def rearrange(self):
        if not self.files:
            return
        path, other = self.chance.choice(sorted(self.files)), self.chance.choice(PATHS)
        data, rest = self.files[path], {name: self.files[name] for name in self.files.keys() - {path}}
        choices = [(f"rm {path}", rest), (f"printf X 1<> {path}", {**rest, path: b"X" + data[1:]})]
        choices.append((f"truncate -s 66000 {path}", {**rest, path: data[:66000].ljust(66000, b"\0")}))
        if other != path:
            choices.append((f"mv {path} {other}", {**rest, other: data}))
            choices.append((f"cp {path} {other}", {**self.files, other: data}))
        script, after = self.chance.choice(choices)
        await self.change(self.box.exec(f"mkdir -p d/e; {script}"), after, in_steps=True)

    async def unpack(self):
        members = {f"many/{number}": self.chance.randbytes(20) for number in range(80)}
        call = self.client.fs_import(sandbox_id=self.box.id, archive=archive(*members.items()))
        await self.change(call, {**self.files, **members}, in_steps=True)

    async def remove_many(self):
        after = {path: data for path, data in self.files.items() if not path.startswith("many/")}
        await self.change(self.box.exec("rm -rf many"), after, in_steps=True)

    async def snapshot(self):
        self.snapshots[await self.insist(self.box.snapshot)] = self.files
        if len(self.snapshots) > 3:
            oldest = next(iter(self.snapshots))
            await self.check_snapshot(oldest)
            del self.snapshots[oldest]
            with suppress(errors.Overloaded):
                await self.client.snapshot_delete(sandbox_id=self.box.id, snapshot_id=oldest)

    async def check_snapshot(self, snapshot):
        fork = await self.insist(lambda: self.box.fork(snapshot_id=snapshot, sandbox=memory()))
        await self.check(fork, self.snapshots[snapshot])
        await fork.close()
        self.tally["snapshots checked"] += 1

    async def restore(self):
        if self.snapshots:
            snapshot = self.chance.choice(sorted(self.snapshots))
            await self.change(self.box.restore(snapshot), self.snapshots[snapshot])

    async def move_to_a_fork(self):
        if self.chance.random() < 0.3:
            fork = await self.insist(lambda: self.box.fork(sandbox=self.chance.choice(DRIVERS)))
            await self.finish()
            self.box, self.snapshots = fork, {}

    async def finish(self):
        await self.check()
        for snapshot in self.snapshots:
            await self.check_snapshot(snapshot)
        await self.box.close()

    async def work(self, done):
        steps = [self.write, self.append, self.rearrange] * 4 + [self.check, self.snapshot] * 2
        steps += [self.unpack, self.remove_many, self.restore, self.move_to_a_fork]
        while not done.is_set():
            await self.chance.choice(steps)()
        await self.finish()


async def share(box, name, done, tally):
    """Several of these append to one file at once. Each line that was answered must be there, once."""
    answered, unsure, number = [], set(), 0
    while not done.is_set():
        line, number = f"{name}-{number}", number + 1
        try:
            assert (await box.exec(f"echo {line} >> log; sleep 0.01")).exit_code == 0
            answered.append(line)
            tally["changes answered"] += 1
        except errors.CallInterrupted:
            unsure.add(line)
            tally["interrupted"] += 1
        except errors.Overloaded:
            tally["refused with no effect"] += 1
    found = [line for line in (await box.read("log")).split() if line.startswith(name)]
    assert [line for line in found if line not in unsure] == answered


async def strike(client, count, chance, done, tally):
    struck = set()
    while (sent := tally["SIGKILL"] + tally["SIGSTOP"]) < count:
        enough = tally["changes answered"] + chance.choice([0, 0, 10, 30])
        while tally["changes answered"] < enough:
            await asyncio.sleep(0.002)
        await asyncio.sleep(chance.uniform(0, 0.02))
        workers = (await client.server_info(drivers=False)).workers
        struck &= {each.pid for each in workers}  # In a long run, the system uses pids again.
        workers = [each for each in workers if each.pid not in struck]
        # Mostly a worker that has come up, or else few signals would meet one at work.
        workers = [each for each in workers if each.memory_bytes or chance.random() < 0.02]
        if not workers:
            await asyncio.sleep(0.03)
        else:
            pid = chance.choice(workers).pid
            how = signal.SIGSTOP if chance.random() < STOPS else signal.SIGKILL
            with suppress(ProcessLookupError):
                os.kill(pid, how)
                struck.add(pid)
                tally[how.name] += 1
                if not (sent + 1) % 100:
                    print(dict(tally), flush=True)
    while struck & {each.pid for each in (await client.server_info(drivers=False)).workers}:
        await asyncio.sleep(0.05)
    done.set()


async def campaign(daemon, count, seed):
    tally, done = Counter(), asyncio.Event()
    async with daemon.connect() as client:
        users = [User(client, random.Random(f"{seed}-{number}"), tally) for number in range(8)]
        for user, driver in zip(users, DRIVERS * 2, strict=True):
            await user.start(driver)
        common = await client.create_sandbox()
        await common.write("log", "")
        twin = await common.fork()
        async with asyncio.TaskGroup() as group:
            for user in users:
                group.create_task(user.work(done))
            for name, box in (("x", common), ("y", common), ("z", twin)):
                group.create_task(share(box, name, done, tally))
            group.create_task(strike(client, count, random.Random(seed), done, tally))
    return tally


if __name__ == "__main__":
    chosen = int(sys.argv[2]) if len(sys.argv) > 2 else random.randrange(10**6)
    print(f"seed {chosen}", flush=True)
    with serving(config="[server]\nworkers = 2\n") as running:
        print("nothing lost:", dict(asyncio.run(campaign(running, int(sys.argv[1]), chosen))))
