"""The pragmas about the write-ahead log, which scripts give from habit.

There is never a log: a commit reaches the file at once, and readers never wait for a writer even so. The mode
is kept in the file's header, where SQLite finds it if the file leaves the sandbox.
"""

from __future__ import annotations

import re

from .database import Database

_PRAGMA = re.compile(
    r"""\s*+pragma\s++(?:main\.)?(journal_mode|wal_checkpoint|mmap_size)\s*+(?:[=(]\s*+['"]?(\w{1,18})['"]?)?[\s);]*""",
    re.IGNORECASE | re.ASCII,
)
_ROLLBACK_MODES = ("delete", "truncate", "persist", "memory", "off")


def stand_in(database: Database, sql: str) -> str:
    """Carries out such a pragma, and returns a query for its answer. Any other statement stays as it is."""
    found = _PRAGMA.fullmatch(sql)
    if not found:
        return sql
    name, value, file = found[1].lower(), (found[2] or "").lower(), database.main_file
    if file is None:
        return "SELECT 'memory' AS journal_mode" if name == "journal_mode" and value in ("", "wal") else sql
    if name == "mmap_size":
        return f"SELECT {int(value)} AS mmap_size" if value.isdigit() else sql
    if name == "wal_checkpoint":
        return "SELECT 0 AS busy, 0 AS log, 0 AS checkpointed" if file.write_ahead else sql
    version = database.rows("PRAGMA user_version")[0][0]
    if value in ("wal", *_ROLLBACK_MODES) and file.write_ahead != (value == "wal"):
        file.write_ahead = value == "wal"
        database.rows(f"PRAGMA user_version = {version!r}")  # A commit, which writes the header.
    return "SELECT 'wal' AS journal_mode" if file.write_ahead else sql
