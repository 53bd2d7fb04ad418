"""Programs that differ only in their constants share code, and still each give their own answer."""

import random
import re
import shlex

import pytest

from codework_shell.commands.text.awk import shapes
from codework_shell.tuning import FAST_PATHS

from .. import real, virtual
from .programs import INPUT, Programs


async def check(programs):
    if reason := real.missing():
        pytest.skip(reason)
    script = "\n".join(
        f"printf %s {shlex.quote(INPUT)} | awk {shlex.quote(text)}; echo $?" for text in programs
    )
    wanted = real.run(script)
    if b"internal error" not in wanted.stderr:  # gawk 5.2 crashes on a few.
        assert (await virtual.run(script)).stdout == wanted.stdout, script


@pytest.mark.parametrize(
    ("form", "values"),
    [
        ("BEGIN { print @ / 4, -@, @ % 3 }", "1 2 7 0 2.5 3.5 010 011 4.0 5.0 4294967296 4294967297"),
        ("BEGIN { print 1; print 8 / @ }", "1 2 4 0 0.0 8"),
        ("{ print $ @, $(@), $@ }", "1 2 3 4 0 9"),
        ("NR == @ || $1 > @", "1 2 3 9 10 3.5 3.4"),
        ('$1 == "@" { print NR } { x = "@"; print (x < 9), x + 1, !x }', "10 abc 9 0 3.5 3.50"),
        (r'BEGIN { printf "@|\n", 65 }', r"%d %c %5s %x \t%s \" \\ \q \101 é"),
        ("/@/ { print NR } $2 ~ /@/ { print NR } { print split($0, a, /@/) }", "a 0 ^1 9$ . =x [0 a.c"),
        ("{ gsub(/@/, 1); print } # @", "a 0 1 9 7"),
        ("$0 ~ /[a ]@ /", "9 10 007 2"),
        ("{ print $1 / @ / 2, 1e+@ }", "1 2 3 4"),
        ('{ switch ($1) { case @: print "n"; break; case "x@": print "s" } }', "10 3.5 0 9 11"),
    ],
)
async def test_a_constant_varies(form, values):
    await check([form.replace("@", value) for value in values.split()])


@pytest.mark.slow
async def test_generated_programs_with_varied_constants():
    for seed in range(25):
        pick, text = random.Random(seed), Programs(seed).program()

        def varied(found, pick=pick):
            return pick.choice(["1", "2", "10"] if found[1] else ['"9"', '"10"', '"abc"', '""'])

        await check(
            [re.sub(r'"(?:9|10|abc|)"|(?<![\w$".-])(1|2|10)(?![\w".])', varied, text) for _ in range(4)]
        )


async def test_a_loop_compiles_twice(monkeypatch):
    texts, compile_program = [], shapes.compile_program
    monkeypatch.setattr(shapes, "compile_program", lambda *args: texts.append(1) or compile_program(*args))
    answer = await virtual.run('for n in {1..20}; do awk "BEGIN { looped = $n * 2; print looped }"; done')
    assert answer.stdout.split() == [b"%d" % (n * 2) for n in range(1, 21)]
    assert len(texts) == 2 * FAST_PATHS
