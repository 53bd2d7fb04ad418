"""The schema of `state.db`. A released migration never changes: append a new one."""

from .database import Migration

MIGRATIONS: list[Migration] = [
    (
        """
        CREATE TABLE sandboxes (
            id TEXT PRIMARY KEY,
            owner TEXT NOT NULL,
            state TEXT NOT NULL,
            last_used_at REAL NOT NULL,
            body BLOB NOT NULL
        )
        """,
        """
        CREATE TABLE sessions (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            sandbox_id TEXT NOT NULL,
            created_at REAL NOT NULL,
            last_used_at REAL NOT NULL
        )
        """,
        "CREATE INDEX sessions_by_sandbox ON sessions (sandbox_id)",
        """
        CREATE TABLE conversations (
            session_id TEXT NOT NULL,
            position INTEGER NOT NULL,
            body BLOB NOT NULL,
            PRIMARY KEY (session_id, position)
        )
        """,
        """
        CREATE TABLE runs (
            number INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            owner TEXT NOT NULL,
            sandbox_id TEXT,
            session_id TEXT,
            status TEXT NOT NULL,
            ended_at REAL,
            cancel_asked INTEGER NOT NULL DEFAULT 0,
            size INTEGER NOT NULL DEFAULT 0,
            info BLOB NOT NULL,
            progress BLOB NOT NULL
        )
        """,
        "CREATE INDEX runs_by_status ON runs (status)",
        """
        CREATE TABLE events (
            run_id TEXT NOT NULL,
            seq INTEGER NOT NULL,
            body BLOB NOT NULL,
            PRIMARY KEY (run_id, seq)
        )
        """,
    ),
    (
        "ALTER TABLE sandboxes RENAME COLUMN owner TO holder",
        "ALTER TABLE runs RENAME COLUMN owner TO holder",
    ),
    (
        "ALTER TABLE events ADD COLUMN excerpt BLOB",
        "ALTER TABLE events ADD COLUMN excerpt_bytes INTEGER NOT NULL DEFAULT 0",
    ),
]
