"""Huge counts, lines and arguments given to ordinary commands, and native calls that cannot be stopped."""

import asyncio
import subprocess
import sys
import threading
from functools import partial

import pytest

from codework_shell.runtime import memory, off_loop
from codework_shell.runtime.workers import THREADS_PER_SANDBOX

from . import virtual

MIB = 1 << 20
SETUP = """
    echo a > f; yes a | head -c 1200000 | tr '\\n' ' ' > words
    printf '"%1100000s%1100000s"' > long; printf %1100000s | tr ' ' 9 > digits
"""

REFUSED = [
    ("seq -f %2000000000g 3", "width limit"),
    ("nl -w 2000000000 f", "width limit"),
    ("od -w2000000000 f", "width limit"),
    ("sqlite3 :memory: '.mode column' '.width 30000000' 'select 1'", "line length limit"),
    ("cut -c 1,3 --output-delimiter=$(seq -s, 999) f", "delimiter length limit"),
    ("uniq -f 999999999 words", "line length limit"),
    ("head -c 400000 words | column -t", "column count limit"),
    ("sort -n digits f", "number length limit"),
    ("sort -g digits f", "number length limit"),
    ("bc digits", "token length limit"),
    *(
        (f"{command} words", "line length limit")
        for command in (
            "date -f",
            "tar tf f -T",
            "find -files0-from",
            "grep -f",
            "rg -f",
            "xxd -r",
            "numfmt <",
        )
    ),
    ("sed -f words f", "script length limit"),
    ("sqlite3 :memory: '.separator \" \"' '.import words t'", "column count limit"),
    ("sqlite3 -box :memory: '.width 5' \"select readfile('words')\"", "cell length limit"),
    ("yq -p props . words", "line length limit"),
    ("jq . digits", "number length limit"),
    ("jq -n '\"x\" * 3e6'", "string length limit"),
    ("jq length long", "string length limit"),
    ("jq -R length long", "string length limit"),
    ("grep -E 'a" + "[ab]{1000}" * 9 + "' words", "bytes of text"),
    *(
        (f"{command} long", "line length limit")
        for command in ("rev", "fold", "sort", "grep a", "md5sum -c", "comm f", "nl")
    ),
    *((f"{command} long", "input length limit") for command in ("yq -p toml .", "rg -U 'a\\n'", "tac -rs a")),
    *(
        (f'{command} "$(< words)"', "argument length limit")
        for command in ("ls", "tr a", "env -S", "find -name", "stat f -c", "date -d")
    ),
]


@pytest.mark.parametrize(("script", "limit"), REFUSED)
async def test_a_huge_request_names_its_limit(monkeypatch, script, limit):
    monkeypatch.setattr(memory, "LONGEST_TEXT", 2 * MIB)
    result = await virtual.outcome(script, SETUP, memory_bytes=64 * MIB)
    assert result.exit_code != 0
    assert limit in result.notices[0]


@pytest.mark.parametrize("command", ["date -f -", "du --files0-from=-", "wc --files0-from=-"])
async def test_a_message_quotes_only_the_start_of_a_huge_line(command):
    result = await virtual.outcome(f"head -c 900000 words | {command}", SETUP)
    assert result.exit_code == 1
    assert b"a ..." in result.stderr
    assert len(result.stderr) < 100_000


@pytest.mark.parametrize(
    ("tail", "quoted"), [(":b", False), (" b", False), (": b", True), (" #", True), (":", True)]
)
@pytest.mark.parametrize("length", [65534, 65535, 65536, 65538])
async def test_yq_quotes_a_long_scalar_as_it_does_a_short_one(length, tail, quoted):
    result = await virtual.outcome(f"""yq -P <<< '["{"a" * length}{tail}"]'""")
    assert result.stdout.startswith(b"- 'a" if quoted else b"- a")


async def test_tac_is_linear_with_a_separator_that_nearly_matches_everywhere():
    """`bytes.rsplit` took hours on this."""
    script = """printf %3000000s > f; tac -s " x$(printf %900000s)" f | wc -c"""
    assert (await virtual.outcome(script, timeout=120)).stdout == b"3000000\n"


async def test_tac_is_linear_with_a_pattern_that_matches_often():
    """Each search recoded the whole of a text that is not ASCII, which took minutes."""
    script = """{ printf 'é%1000000s'; seq 10000; } > f; tac -r -s '[0-9]\n' f | head -c 10"""
    assert (await virtual.outcome(script)).stdout == b"10000\n9999"


async def test_a_large_list_is_freed_over_several_turns():
    items, turns = list(range(100_000)), 0
    memory.discard_gradually(items)
    while items:
        turns += 1
        await asyncio.sleep(0)
    assert turns > 3


async def test_stuck_native_calls_leave_threads_for_other_sandboxes():
    greedy, neighbour = virtual.new_shell(), virtual.new_shell()
    freed, entered = threading.Event(), []

    def stick():
        entered.append(None)
        freed.wait(60)

    calls = [asyncio.create_task(greedy.call(lambda _: off_loop(stick))) for _ in range(100)]
    try:
        script = "echo aa | bzip2 | bzcat | grep -E '(a)\\1'; sqlite3 :memory: 'select 1'"
        assert (await neighbour.run(script, timeout=30)).stdout == b"aa\n1\n"
        assert len(entered) == THREADS_PER_SANDBOX
    finally:
        freed.set()
        await asyncio.gather(*calls)


@pytest.mark.slow
async def test_a_query_that_cannot_be_interrupted_does_not_delay_the_exit():
    costly = "length(lower(upper(hex(zeroblob(9000000 + random() % 2)))))"
    script = f'sqlite3 :memory: "select 1"; timeout 1 sqlite3 :memory: "select {",".join([costly] * 1900)}"'
    program = "import asyncio, sys; from tests.shell.virtual import outcome; "
    program += "print(asyncio.run(outcome(sys.argv[1])).exit_code)"
    run = partial(subprocess.run, env={}, capture_output=True, timeout=60)
    done = await asyncio.to_thread(run, [sys.executable, "-Bc", program, script])
    assert (done.returncode, done.stdout, done.stderr) == (0, b"124\n", b"")
