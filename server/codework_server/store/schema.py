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
    (
        """
        CREATE TABLE usage (
            run_id TEXT NOT NULL,
            day TEXT NOT NULL,
            model TEXT NOT NULL,
            repository TEXT,
            user TEXT,
            labels TEXT NOT NULL,
            input_tokens INTEGER NOT NULL,
            output_tokens INTEGER NOT NULL,
            cache_read_tokens INTEGER NOT NULL,
            cache_write_tokens INTEGER NOT NULL,
            unpriced_tokens INTEGER NOT NULL,
            cost_usd REAL,
            PRIMARY KEY (day, run_id, model)
        ) WITHOUT ROWID
        """,
        """
        INSERT OR IGNORE INTO usage
        SELECT id, day, '', root, NULL, '{}', i, o, r, w, iif(cost, 0, i + o + r + w), nullif(cost, 0) FROM (
            SELECT id, date(json_extract(info, '$.startedAt'), 'unixepoch') AS day,
                json_extract(progress, '$.repository_root') AS root,
                json_extract(info, '$.usage.inputTokens') AS i,
                json_extract(info, '$.usage.outputTokens') AS o,
                json_extract(info, '$.usage.cacheReadTokens') AS r,
                json_extract(info, '$.usage.cacheWriteTokens') AS w,
                json_extract(info, '$.usage.costUsd') AS cost
            FROM (
                SELECT id, iif(json_valid(CAST(info AS TEXT)), CAST(info AS TEXT), '{}') AS info,
                    iif(json_valid(CAST(progress AS TEXT)), CAST(progress AS TEXT), '{}') AS progress
                FROM runs
            )
        ) WHERE i + o + r + w > 0
        """,
    ),
    (
        "ALTER TABLE sessions ADD COLUMN user TEXT NOT NULL DEFAULT 'admin'",
        "ALTER TABLE runs ADD COLUMN user TEXT NOT NULL DEFAULT 'admin'",
        "CREATE INDEX runs_by_user ON runs (user)",
        "CREATE TABLE users (user TEXT PRIMARY KEY, body BLOB NOT NULL)",
        "CREATE TABLE tokens (id TEXT NOT NULL UNIQUE, body BLOB NOT NULL)",
        """
        CREATE TABLE audit (
            number INTEGER PRIMARY KEY,
            time REAL NOT NULL,
            user TEXT NOT NULL,
            method TEXT NOT NULL,
            body BLOB NOT NULL
        )
        """,
    ),
    (
        """
        CREATE TABLE branches (
            repository TEXT NOT NULL,
            name TEXT NOT NULL,
            sandbox_id TEXT,
            body BLOB NOT NULL,
            UNIQUE (repository, name)
        )
        """,
    ),
    (
        # The prompt comes from a run's first event, where its secrets are already taken out.
        """
        CREATE VIEW run_texts AS SELECT id, number, printf(
            '%s %s %s %s %s %s %s %s %s', id, user, sandbox_id, session_id, json_extract(info, '$.agent'),
            json_extract(info, '$.name'), json_extract(info, '$.branch'),
            (SELECT group_concat(key || '=' || value, ' ') FROM json_each(info, '$.labels')),
            substr(coalesce(json_extract(body, '$.text'), json_extract(info, '$.promptPreview')), 1, 1000000)
        ) AS text FROM (
            SELECT id, number, user, sandbox_id, session_id,
                iif(json_valid(CAST(info AS TEXT)), CAST(info AS TEXT), '{}') AS info,
                iif(json_valid(CAST(body AS TEXT)), CAST(body AS TEXT), '{}') AS body
            FROM runs LEFT JOIN events ON run_id = id AND seq = 1
        )
        """,
        "CREATE VIRTUAL TABLE run_words USING fts5 (text, tokenize = trigram)",
        "INSERT INTO run_words (rowid, text) SELECT number, text FROM run_texts",
        """
        CREATE TRIGGER index_run AFTER UPDATE OF info ON runs
        WHEN NOT EXISTS (SELECT 1 FROM run_words WHERE rowid = new.number) BEGIN
            INSERT INTO run_words (rowid, text) SELECT number, text FROM run_texts WHERE id = new.id;
        END
        """,
        """
        CREATE TRIGGER forget_run AFTER DELETE ON runs BEGIN
            DELETE FROM run_words WHERE rowid = old.number;
        END
        """,
    ),
    (
        """
        CREATE TABLE backlogs (
            number INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            user TEXT NOT NULL,
            holder TEXT NOT NULL,
            status TEXT NOT NULL,
            ended_at REAL,
            body BLOB NOT NULL
        )
        """,
        """
        CREATE TABLE tasks (
            backlog_id TEXT NOT NULL,
            number INTEGER NOT NULL,
            sandbox_id TEXT,
            body BLOB NOT NULL,
            prompt TEXT NOT NULL,
            PRIMARY KEY (backlog_id, number)
        )
        """,
    ),
    (
        "ALTER TABLE runs ADD COLUMN inbox_closed INTEGER NOT NULL DEFAULT 0",
        """
        CREATE TABLE messages (
            number INTEGER PRIMARY KEY,
            run_id TEXT NOT NULL,
            id TEXT NOT NULL,
            user TEXT NOT NULL,
            text TEXT NOT NULL,
            question_id TEXT,
            approve INTEGER,
            UNIQUE (run_id, id)
        )
        """,
    ),
    ("ALTER TABLE sessions ADD COLUMN agent BLOB",),
]
