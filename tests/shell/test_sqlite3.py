"""sqlite3: its isolation, its limits, concurrent writers, and files that pass to and from real SQLite."""

import asyncio
import os
import random
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from codework_shell.commands.data.separators import likely_separator
from codework_shell.fs import Files

from . import virtual

COUNTER = "with recursive c(x) as (select 1 union all select x+1 from c)"
MIB = 1 << 20

TRACED = """
import asyncio, os, sys
from tests.shell import virtual

async def main():
    await virtual.run("sqlite3 :memory: 'select 1'; mkdir d; ls")  # Loads the modules.
    os.access("/START", 0)
    answer = await virtual.run(sys.argv[1], timeout=100)
    os.access("/STOP", 0)
    sys.stdout.buffer.write(answer.stdout)

asyncio.run(main())
"""


@pytest.mark.slow
def test_nothing_reaches_the_host(tmp_path):
    if not shutil.which("strace"):
        pytest.skip("strace is not installed")
    host = tmp_path / "host"
    host.mkdir()
    with closing(sqlite3.connect(host / "secret.db")) as connection:
        connection.execute("create table secret(a)")
    script = f"""
        mkdir -p {host}
        sqlite3 {host}/main.db <<'END'
attach '{host}/secret.db' as s;
select count(*) from s.sqlite_schema;
attach 'file:{host}/secret.db?vfs=unix' as u;
attach 'fi' || 'le:{host}/secret.db?vfs=unix' as u;
attach '' as scratch;
pragma temp_store_directory = '{host}';
pragma temp_store = file;
pragma journal_mode = wal;
create temp table spilled as {COUNTER} select x, randomblob(1000) b from c limit 8000;
create table sorted as select * from spilled order by b;
vacuum;
vacuum into '{host}/copy.db';
select load_extension('{host}/extension');
select writefile('{host}/written', 1);
select count(*), length(datetime('now', 'localtime')) from sorted;
.load {host}/extension
.backup {host}/backup.db
END
        sqlite3 'file:{host}/secret.db?vfs=unix' .tables
        ls {host}
    """
    log = tmp_path / "trace"
    done = subprocess.run(
        [
            "strace",
            "-f",
            "-qq",
            "-o",
            log,
            "-e",
            "trace=%file,%network",
            sys.executable,
            "-c",
            TRACED,
            script,
        ],
        cwd=Path(__file__).parents[2],
        env={"PATH": os.defpath, "HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        check=True,
    )
    assert done.stdout == b"0\nwal\n1\n8000|19\nbackup.db\ncopy.db\nmain.db\nsecret.db\nwritten\n"
    calls = log.read_text().partition('"/START"')[2].partition('"/STOP"')[0]
    paths = set(re.findall(r'\((?:AT_FDCWD, )?"([^"]+)"', calls))
    # The C library asks these two when a thread first allocates or frees much.
    assert paths <= {"/proc/sys/vm/overcommit_memory", "/sys/devices/system/cpu/online"}
    assert not re.search(r"\b(socket|connect)\(", calls)
    assert [path.name for path in host.iterdir()] == ["secret.db"]


async def test_a_stopped_write_leaves_the_database_whole_and_unlocked():
    shell = virtual.new_shell()
    await shell.run("sqlite3 /t.db 'create table t(a); insert into t values(1)'", timeout=20)
    endless = f"""sqlite3 /t.db 'insert into t values(2)' '.shell touch /began' \\
        'insert into t {COUNTER} select x from c'"""
    cancel = asyncio.get_running_loop().create_future()
    writer = asyncio.ensure_future(shell.run(endless, timeout=60, cancel=cancel))
    await shell.run("until [ -e /began ]; do sleep 0.01; done; sleep 0.3", timeout=20)
    cancel.set_result(None)
    assert (await writer).cancelled
    after = "sqlite3 /t.db 'insert into t values(3); select group_concat(a) from t; pragma integrity_check'"
    assert (await shell.run(after, timeout=20)).stdout == b"1,2,3\nok\n"


@pytest.mark.slow
async def test_an_endless_query_times_out():
    result = await virtual.outcome(
        f"sqlite3 :memory: 'select 1' '{COUNTER} select count(*) from c'", timeout=1
    )
    assert (result.timed_out, result.stdout) == (True, b"1\n")


@pytest.mark.parametrize(
    "sql",
    [
        f"insert into t {COUNTER} select zeroblob(100000) from c",
        f"create temp table m as {COUNTER} select zeroblob(100000) from c",
        f'attach ":memory:" as m; create table m.t as {COUNTER} select zeroblob(1000) from c',
        f"{COUNTER} select zeroblob(100000) from c order by -x",
    ],
)
async def test_growth_ends_at_the_memory_limit_and_changes_nothing(sql):
    script = f"md5sum t.db > sum; sqlite3 t.db '{sql}'; md5sum -c sum"
    result = await virtual.outcome(script, "sqlite3 t.db 'create table t(a)'", memory_bytes=32 * MIB)
    assert result.stdout == b"t.db: OK\n"
    assert result.notices == [f"sqlite3: shell memory limit exceeded (memoryBytes: {32 * MIB})"]


@pytest.mark.parametrize(
    ("sql", "limit"),
    [
        ("select length(zeroblob(1e9))", "value length"),
        ("select replace(hex(zeroblob(9999)), 0, hex(zeroblob(9999)))", "value length"),
        ("select 1 like hex(zeroblob(999))", "pattern length"),
        ("select hex(zeroblob(2e6)) like hex(zeroblob(200))", "LIKE work"),
    ],
)
async def test_other_limits_are_named(sql, limit):
    result = await virtual.outcome(f"sqlite3 :memory: '{sql}'", timeout=60)
    assert result.exit_code
    assert f"{limit} limit exceeded" in result.notices[0]


async def test_a_commit_that_does_not_fit_leaves_the_file():
    script = "sqlite3 t.db 'insert into t values(zeroblob(2e6))'; sqlite3 t.db 'select count(*) from t'"
    result = await virtual.outcome(script, "sqlite3 t.db 'create table t(a)'", tree_bytes=MIB)
    assert result.stdout == b"0\n"
    assert b"database or disk is full" in result.stderr


@pytest.mark.parametrize(
    "start", ["", "begin;", "pragma journal_mode=off;", "pragma locking_mode=exclusive;"]
)
async def test_a_large_statement_that_fails_midway_is_undone(start):
    setup = f"sqlite3 t.db 'create table t as {COUNTER} select x, zeroblob(2000) b from c limit 4000'"
    script = f"""sqlite3 t.db > /dev/null <<'END'
        {start}
        update t set x = -x, b = zeroblob(2001) where x < 4000 or b regexp '(';
        insert into t values(1, 1);
        commit;
END
        sqlite3 t.db 'insert into t values(1, 1); select count(*), min(x) from t; pragma integrity_check'
    """
    assert (await virtual.run(script, setup)).stdout == b"4002|1\nok\n"


async def test_a_failed_function_keeps_the_rest_of_its_transaction():
    script = f"""sqlite3 t.db <<'END'
        begin;
        create table t as {COUNTER} select x, zeroblob(2000) b from c limit 4000;
        update t set x = -x, b = zeroblob(2001) where x < 4000 or b regexp '(';
        commit;
        select count(*), min(x) from t;
END"""
    assert (await virtual.run(script)).stdout == b"4000|1\n"


async def test_concurrent_writers_lose_nothing():
    script = """
        for writer in {1..6}; do
            for turn in {1..10}; do
                sqlite3 t.db 'insert into log values(randomblob(5000))' 'update total set n = n + 1'
                sqlite3 t.db 'begin immediate' 'create temp table m as select n from total' \\
                    '.shell sleep 0.002' 'update total set n = (select n + 1 from m)' commit
            done &
        done; wait
        sqlite3 t.db 'select count(*) from log; select n from total; pragma integrity_check'
    """
    setup = "sqlite3 t.db 'create table log(a); create table total(n); insert into total values(0)'"
    assert await virtual.run(script, setup, timeout=100) == (b"60\n120\nok\n", b"", 0)


async def test_a_second_writer_is_locked_out_and_a_reader_sees_the_last_commit():
    inner = """sqlite3 t.db 'select count(*) from t' '.timeout 0' 'insert into t values(2)'"""
    script = "sqlite3 t.db 'begin; insert into t values(1)' '.shell sh inner' commit 'select a from t'"
    answer = await virtual.run(script, f"sqlite3 t.db 'create table t(a)'; echo {shlex.quote(inner)} > inner")
    assert answer.stdout == b"0\n1\n"
    assert b"database is locked (5)" in answer.stderr


async def test_a_write_from_a_stale_read_is_refused():
    script = """sqlite3 t.db '.timeout 0' 'begin; select count(*) from t' '.shell sh inner' \\
            'insert into t values(1)'
        sqlite3 t.db 'select a from t'"""
    setup = "sqlite3 t.db 'create table t(a)'; echo \"sqlite3 t.db 'insert into t values(2)'\" > inner"
    answer = await virtual.run(script, setup)
    assert answer.stdout == b"0\n2\n"
    assert b"database is locked" in answer.stderr


async def test_a_file_that_is_overwritten_during_a_transaction_is_not_patched():
    script = "sqlite3 t.db 'begin; insert into t values(1)' '.shell echo other > t.db' commit; cat t.db"
    answer = await virtual.run(script, "sqlite3 t.db 'create table t(a)'")
    assert answer.stdout == b"other\n"
    assert b"changed or removed by another command" in answer.stderr


@pytest.mark.parametrize("journal", ["delete", "wal"])
async def test_files_pass_to_and_from_real_sqlite(journal, tmp_path):
    path, shell = tmp_path / "t.db", virtual.new_shell()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"pragma journal_mode={journal}; create table t(a); insert into t values(1)")
    Files(shell.tree).write_bytes("/t.db", path.read_bytes())
    result = await shell.run("sqlite3 t.db 'insert into t values(zeroblob(200000))'; cat t.db", timeout=20)
    path.write_bytes(result.stdout)
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("select length(a) from t").fetchall() == [(1,), (200000,)]
        assert connection.execute("pragma integrity_check").fetchall() == [("ok",)]


async def test_a_database_with_an_unread_log_is_refused():
    result = await virtual.outcome(
        "echo x > t.db-wal; sqlite3 t.db .tables", "sqlite3 t.db 'create table t(a)'"
    )
    assert (result.exit_code, result.stdout) == (1, b"")
    assert "t.db-wal holds changes" in result.notices[0]


async def test_local_time_is_the_sandboxs_and_not_the_hosts(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setenv("TZ", "JST-9")
        time.tzset()
        answer = await virtual.run("""sqlite3 :memory: "select time(0, 'unixepoch', 'localtime')" """)
    time.tzset()
    assert answer.stdout == b"00:00:00\n"


async def test_files_that_await_writing_count_as_memory():
    script = f"""sqlite3 :memory: "{COUNTER} select sum(writefile('f', zeroblob(1e5))) from c" """
    result = await virtual.outcome(script, memory_bytes=32 * MIB)
    assert "memory limit exceeded" in result.notices[0]


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        (r"name;pay\r\nAnn;1,5\r\nBo;2,5\r\n", "separated by semicolons"),
        (r"name\tpay\nAnn\t1\n", "separated by tabs"),
        (r"name,pay\rAnn,1\r", "a lone CR"),
        (r"sep=,\nname,pay\nAnn,1\n", "sep="),
        (r"name,pay\nD\351e,1\n", "not UTF-8"),
        (r"\377\376a\0,\0b\0\n\0", "not UTF-8"),
    ],
)
async def test_import_tells_of_a_file_that_it_would_misread(content, notice):
    result = await virtual.outcome(f"printf '{content}' > x; sqlite3 :memory: '.import --csv x t'")
    assert notice in " ".join(result.notices)


@pytest.mark.parametrize(
    ("sample", "in_use", "expected"),
    [
        ("a,b\n1,2\n", ",", None),
        ("a\n1\n", ",", None),
        ("", ",", None),
        ('a,b\n"x;y;z",2\n', ",", None),
        ("id,tags\n1,a;b\n2,c;d\n", ",", None),
        ("\ufeffa;b\r\n1,5;2\r\n", ",", ";"),
        ("Report\n\na;b\n1;2\n3;4\n", ",", ";"),
        ("sep=;\na,b;c\n", ",", ";"),
        ("Name, full;Pay;Age\nAnn, A;1;2\nBo, B;3;4\n", ",", ";"),
        ("a\tb\n1\t2\n", ",", "\t"),
        ("a,b\n1,2\n", "|", ","),
    ],
)
def test_likely_separator(sample, in_use, expected):
    assert likely_separator(sample, in_use) == expected


async def test_nonsense_on_the_input_fails_cleanly():
    commands = """.import .mode .width .separator .dump .schema .tables .open .once .output .read .backup
        .restore .parameter .headers .nullvalue .timeout .eqp .databases select insert explain begin attach"""
    words = """t x t.db --csv --skip --wrap --ww --schema --new --readonly box json csv insert set on 1 -3
        * " ' ; ( /* \\ \\0 \\377 | / . :a ? from into values(1) 'a''b' x'ff' \udcff"""
    chance, shell = random.Random(1), virtual.new_shell()
    await shell.run(
        """printf 'a,"b\\n1,""2\\n\\0' > x; sqlite3 t.db 'create table t(a)' 'insert into t values(1)'""",
        timeout=20,
    )
    image = shell.tree.snapshot()
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", 100))):
        shell.tree.restore(image)
        lines = [
            [chance.choice(commands.split()), *chance.choices([*words.split(), '""'], k=chance.randint(0, 3))]
            for _ in range(5)
        ]
        text = (
            "".join(" ".join(line) + ("\n" if line[0][0] == "." else ";\n") for line in lines)
            + "select * from t;"
        )
        result = await shell.run("sqlite3 t.db", stdin=text.encode(errors="surrogateescape"), timeout=20)
        assert b"internal error" not in result.stderr and not result.timed_out, text
