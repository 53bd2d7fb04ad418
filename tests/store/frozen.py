"""Homes as releases left them, kept as text in `homes/`. Every later codework must open them whole.

After a change to a stored format, `python -m tests.store.frozen NAME` adds one. None is ever changed.
"""

import asyncio
import re
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from codework_client import builtin, sqldb
from tests.agents.model import ModelServer, Reply, bash
from tests.daemons import Daemon

HOMES = Path(__file__).with_name("homes")
CONFIG = "version = 1\n\n[limits]\ncall_depth = 100\n\n[retention]\nrun_days = 1_000_000\n"
_HOME = "@HOME@"


async def _fill(daemon, model):
    async with daemon.connect() as client:
        await client.create_sandbox(sandbox_id="fleeting")
        kept = await client.create_sandbox(
            sandbox=sqldb(persist=True), sandbox_id="kept", env={"COLOUR": "teal"}, labels={"team": "a"}
        )
        await kept.exec(
            r"mkdir d; printf '\0\377' > d/$'\xe9'; ln -s d link; echo old > notes;"
            "chmod 750 d; touch -d @1000000000 d"
        )
        await kept.snapshot("first", label="before the run")
        model.script(Reply("Editing.", [bash("echo new > notes")]), Reply("Done."))
        session = await kept.session("talk")
        await session.run("Renew the notes", agent=builtin("anthropic/scripted"), name="renew", check=True)


def _dump(path):
    def readable(blob):
        data = bytes.fromhex(blob[1])
        is_json = data.startswith((b"{", b"[")) and data.isascii()
        return "CAST('" + data.decode().replace("'", "''") + "' AS BLOB)" if is_json else blob[0]

    with closing(sqlite3.connect(path)) as database:
        [(version,)] = database.execute("PRAGMA user_version")
        # The rows of the search index are in the dump a second time, in the tables that hold them.
        rows = [line for line in database.iterdump() if not line.startswith('INSERT INTO "run_words" ')]
        lines = ["PRAGMA journal_mode = WAL;", *rows, f"PRAGMA user_version = {version};"]
    return re.sub(r"X'([0-9A-F]+)'", readable, "\n".join(lines)) + "\n"


def freeze(name):
    with ModelServer() as model:
        daemon = Daemon(env=model.env, config=CONFIG).start()
        try:
            asyncio.run(_fill(daemon, model))
            daemon.stop()
            for path in sorted(daemon.home.rglob("*")):
                if path.is_file() and not path.name.endswith(("token", "daemon.lock", "-spare")):
                    is_database = path.suffix == ".db"
                    text = _dump(path) if is_database else path.read_text()
                    target = HOMES / name / f"{path.relative_to(daemon.home)}{'.sql' * is_database}"
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("x") as file:
                        file.write(text.replace(str(daemon.home), _HOME))
        finally:
            daemon.remove()


def thaw(name, home):
    shutil.copytree(HOMES / name, home, dirs_exist_ok=True)
    for path in [each for each in home.rglob("*") if each.is_file()]:
        text = path.read_text().replace(_HOME, str(home))
        if path.suffix == ".sql":
            path.unlink()
            with closing(sqlite3.connect(path.with_suffix(""))) as database:
                database.executescript(text)
        else:
            path.write_text(text)


if __name__ == "__main__":
    freeze(sys.argv[1])
