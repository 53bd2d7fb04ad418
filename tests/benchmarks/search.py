"""A search through 50,000 runs, beside a plain list of the newest."""

import asyncio
import random
import string
import tempfile
from pathlib import Path

import msgspec

from codework_protocol.events import Event
from codework_protocol.runs import ListRuns, RunInfo
from codework_server.store.database import Database
from codework_server.store.runs import RunTable
from codework_server.store.schema import MIGRATIONS

from .measure import milliseconds

RUNS = 50_000
SEARCHES = ["", "needle", "nowhere", "common", "common needle", "common failed", "42 needle", "§"]


async def fill(database, table):
    chance = random.Random(1)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 9))) for _ in range(5000)]
    insert = "INSERT INTO runs (id, holder, status, info, progress) VALUES (?, '', 'running', '', '')"
    infos = [RunInfo(run_id=f"run-{number}", status="succeeded") for number in range(RUNS)]
    events = []
    for number, info in enumerate(infos):
        prompt = " ".join(["common", *chance.choices(words, k=150), "needle" * (number == 42)])
        events.append((info.run_id, msgspec.json.encode(Event(type="run.started", text=prompt))))
    updates = [table.update(info, b"", 0)[0] for info in infos]
    await database.transact(
        [
            (insert, [(info.run_id,) for info in infos]),
            ("INSERT INTO events (run_id, seq, body) VALUES (?, 1, ?)", events),
            (updates[0][0], [rows[0] for _, rows in updates]),
        ]
    )


async def main(folder):
    database = await Database.open(folder / "state.db", MIGRATIONS)
    table = RunTable(database, "")
    await fill(database, table)
    for search in SEARCHES:
        params = ListRuns(search=search, limit=50)
        best = min([await milliseconds(lambda params=params: table.page(params)) for _ in range(3)])
        print(f"{search!r}: {len((await table.page(params)).runs)} runs in {best:.1f} ms")
    await database.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
