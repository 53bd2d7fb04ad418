"""Runaway awk programs end at a named limit or at the timeout, and large inputs need little memory."""

import gc
import tracemalloc

import pytest

from ..virtual import new_shell, outcome

MEMORY = 16 * 1024 * 1024


@pytest.mark.parametrize(
    ("program", "limit"),
    [
        ('BEGIN {s="a"; while (1) s = s s}', "memory"),
        ('BEGIN {s="a"; while (1) s = "b" s s s s s s s s}', "memory"),
        ('BEGIN {s="a"; while (1) s = sprintf("%s%s", s, s)}', "memory"),
        ('BEGIN {s="a"; while (1) gsub(/a+/, "&&&&", s)}', "memory"),
        ('BEGIN {$0="a"; while (1) $2 = $3 = $0}', "memory"),
        ('BEGIN {printf "%999999999d", 1}', "memory"),
        ('BEGIN {printf "%*s", 1e30, 1}', "memory"),
        ('BEGIN {printf "%.999999999f", 1}', "precision"),
        ("BEGIN {$999999999 = 1}", "memory"),
        ('BEGIN {OFS=sprintf("%99999s", ""); NF=99999; print}', "memory"),
        ('BEGIN {split(sprintf("%999999s", ""), a, "")}', "memory"),
        ('BEGIN {getline x < "/dev/zero"}', "memory"),
        ("function f() {f()} BEGIN {f()}", "call depth"),
        ('function f(g) {g="f"; @g()} BEGIN {f()}', "call depth"),
        ('function f() {asort(x, y, "f")} BEGIN {x[1]; x[2]; f()}', "nesting depth"),
        ("BEGIN {print " + "(" * 5000 + "}", "nesting depth"),
        ("BEGIN {print " + "1+" * 5000 + "1}", "nesting depth"),
        ("BEGIN {print " + "$" * 5000 + "1}", "nesting depth"),
        ("BEGIN " + "{" * 5000, "nesting depth"),
        ("BEGIN {" + "while (1) " * 30 + ";}", "nesting depth"),
        ("BEGIN {" + "x++;" * 10_000 + "}", "program size"),
    ],
    ids=lambda value: value[:40],
)
async def test_limit_is_named(program, limit):
    result = await outcome(f"awk '{program}'; echo $?", memory_bytes=MEMORY)
    assert result.stdout == b"1\n"
    assert f"{limit} limit exceeded" in result.stderr.decode()
    assert any(limit in notice for notice in result.notices)


@pytest.mark.parametrize(
    "rest",
    [
        "while (1) ;",
        "do continue; while (1)",
        "while (1) getline",
        'while ("yes" | getline) ;',
        'system("sleep 99")',
    ],
)
@pytest.mark.slow
async def test_timeout_keeps_the_output_so_far(rest):
    result = await outcome(f"""awk 'BEGIN {{print "so far"; {rest}}}'""", timeout=0.3)
    assert (result.timed_out, result.stdout) == (True, b"so far\n")


async def test_failed_edit_in_place_leaves_the_file():
    result = await outcome("seq 3 > f; awk -i inplace '{print 1 / ($1 - 2)}' f; echo $?; cat f; ls -A")
    assert result.stdout == b"2\n1\n2\n3\nf\n"


async def test_full_disk_is_an_error():
    result = await outcome("""awk 'BEGIN {while (1) print "text" > "f"}'""", tree_bytes=100_000)
    assert result.exit_code == 2
    assert b'print to "f" failed: No space left on device' in result.stderr


@pytest.mark.parametrize("arguments", ["-M 1", "--lint 1", "'@load \"time\"'", "'BEGIN {SYMTAB[1]}'"])
async def test_what_is_missing_is_a_notice(arguments):
    result = await outcome(f"awk {arguments} 2>/dev/null")
    assert result.exit_code == 1
    assert result.notices


@pytest.mark.parametrize(
    "program",
    ['{print gensub(/a/, "b", 1)}', "{IGNORECASE = 1}", r"/\y/", "{match($0, /a/, m)}", "{a[1][2]}"],
)
async def test_posix_refuses_extensions(program):
    result = await outcome(f"awk --posix '{program}'")
    assert result.exit_code == 2
    assert b"is a gawk extension" in result.stderr


@pytest.mark.parametrize("separator", ["\\n", "\\n+"])
async def test_memory_is_flat(separator):
    shell = new_shell()
    script = f"yes {'x' * 999} | head -n $N | awk -v RS='{separator}' '{{print $1}}' | awk 'END {{print NR}}'"
    await shell.run(script, env={"N": "1"}, timeout=60)
    tracemalloc.start()
    try:
        result = await shell.run(script, env={"N": "20000"}, timeout=60)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert result.stdout == b"20000\n"
    assert peak < 4_000_000


async def test_arrays_are_freed_without_a_garbage_collection():
    shell = new_shell()
    script = "awk 'function f(n) {if (n) f(n - 1); a[n] = sprintf(\"%9999s\", n)} BEGIN {f(N)}'"
    await shell.run(script, timeout=60)
    gc.disable()
    tracemalloc.start()
    try:
        result = await shell.run(script.replace("N)", "999)"), timeout=60)
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert result.exit_code == 0
    assert kept < 2_000_000 < 9_000_000 < peak
