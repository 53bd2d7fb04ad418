"""The text tools against the real ones, on seeded random inputs and options.

`TEXT_TOOLS_SEED` picks other inputs.
"""

import os
import random
import shlex

import pytest

from . import real, virtual

ROUNDS = 120
WORDS = ["a", "b", "B", "ab", "0", "1", "02", "10", "-1", "1.5", "2K", "x.y", "v1.10", "~", "é", "jan", ""]
PROSE = ["a", "to", "the", "word,", "ends.", "Why?", "(aside)", "Mr.", "longish", "extraordinary", '"so."']


def some(rng, *options):
    return " ".join(option for option in options if rng.random() < 0.3)


def text(rng, words=WORDS, gaps=(" ", " ", "  ", "\t", ":"), longest=4, most=10):
    def line():
        return "".join(
            rng.choice(gaps) * bool(at or rng.random() < 0.2) + rng.choice(words)
            for at in range(rng.randint(0, longest))
        )

    return shlex.quote("\n".join(line() for _ in range(rng.randint(0, most))) + "\n" * (rng.random() < 0.85))


def fed(rng, command, **shape):
    return f"printf %s {text(rng, **shape)} > a; {command} a"


def paired(rng, command, **shape):
    return f"printf %s {text(rng, **shape)} > b; " + fed(rng, command, **shape) + " b"


def sort(rng):
    def position():
        return f"{rng.randint(1, 3)}{rng.choice(['', '', '.1', '.2', '.4'])}{rng.choice(['', '', 'b'])}"

    def order():
        return rng.choice(["", "", "n", "g", "h", "M", "V", "d", "f", "fV"]) + rng.choice(["", "r"])

    keys = [f"-k{position()}{rng.choice(['', ',' + position()])}{order()}" for _ in range(rng.randint(0, 2))]
    letters = order()
    return fed(rng, f"sort {some(rng, '-t:', '-s', '-u', '-b')} {letters and '-' + letters} {' '.join(keys)}")


def version_sort(rng):
    return fed(rng, "sort -V", words=["a", "0", "1", "10", ".", "~", "-", "Z"], gaps=[""], longest=6)


def uniq(rng):
    mode = rng.choice(["", "-c", "-d", "-u", "-D", "-Du", "--group=both", "--all-repeated=separate"])
    return fed(rng, f"uniq {mode} {some(rng, '-i', '-f1', '-s1', '-w1')}", words=["a", "A", "b"], longest=2)


def cut(rng):
    ranges = ",".join(rng.choices(["1", "2", "3", "5", "-2", "2-", "4-", "2-3", "3-4"], k=rng.randint(1, 3)))
    mode = rng.choice(["-c", "-d: -f", "-s -d' ' -f"])
    return fed(rng, f"cut {some(rng, '--complement', '--output-delimiter=__')} {mode}{ranges}")


def ends(rng):
    command = (
        f"{rng.choice(['head', 'tail'])} -{rng.choice('nc')} {rng.choice(['', '-', '+'])}{rng.randint(0, 8)}"
    )
    return fed(rng, command) + f"; cat a | {command}"


def join(rng):
    options = some(rng, "-a1", "-v2", "-t:", "-i", "-eE", "-o auto", "--header", "-1 2")
    tidy = "sort -o a a; sort -o b b; " * (rng.random() < 0.7)
    return paired(
        rng,
        tidy + rng.choice([f"join {options}", f"comm {some(rng, '-1', '-2', '-3')}"]),
        words=["a", "b", "B", "c"],
    )


def diff(rng):
    form = rng.choice(["", "-U1", "-C1", "-n", "-q", "-DX", f"-y -W{rng.randint(1, 50)}"])
    options = some(rng, "-i", "-B", "-t", "-T", "-d", rng.choice(["-b", "-w", "-Z", "-E"]), "-I^b")
    return paired(rng, f"diff -La -Lb {form} {options}", words=["a", "A", "b", ""], gaps=" \t", longest=2)


def patch(rng):
    def edited(lines, edits):
        lines = list(lines)
        for _ in range(edits):
            at = rng.randint(0, len(lines))
            lines[at : at + rng.randint(0, 2)] = rng.choices("xyz12", k=rng.randint(0, 2))
        return lines

    old = rng.choices("0123456789", k=rng.randint(1, 40))
    new = edited(old, rng.randint(1, 4))
    target = edited(rng.choice([old, old, old, new]), rng.randint(0, 3))
    files = "".join(
        f"printf '%s\\n' {' '.join(lines)} > {name}; "
        for name, lines in zip("abt", (old, new, target), strict=True)
    )
    form, options = (
        rng.choice(["-u", "-u", "-U1", "-U0", "-c", ""]),
        rng.choice(["", "", "-N", "-t", "-f", "-F3", "-R"]),
    )
    return f"{files} diff -La -Lb {form} a b | patch {options} t; echo $?; head -n 99 t*"


def fmt(rng):
    options = some(rng, "-u", "-s", "-c", "-t", "-p a")
    return fed(
        rng, f"fmt -w{rng.randint(8, 50)} {options}", words=PROSE, gaps=[" "] * 8 + ["  ", "\t"], longest=12
    )


def tabs(rng):
    stops = rng.choice(["", "-t1", "-t2", "-t4", "-t2,5,6", "-t3,+2", "-t3,/4"])
    command = rng.choice([f"expand {stops}", f"unexpand -a {stops}", f"unexpand --first-only {stops}"])
    return fed(rng, command, words=["a", "bc", "", ""], gaps=" \t", longest=9)


def layout(rng):
    width = rng.randint(1, 20)
    commands = [
        f"fold -w{width} {some(rng, '-s', '-b')}",
        f"column -c{width * 3} {some(rng, '-x')}",
        "wc -wLm",
    ]
    return fed(rng, rng.choice([*commands, f"column -t {some(rng, '-s:', '-R1', '-o,')}"]))


def pieces(rng):
    size = rng.randint(1, 9)
    way = rng.choice([f"-l{size}", f"-b{size}0", f"-C{size}", f"-n{size}", f"-nl/{size}", f"-nr/{size}"])
    return (
        fed(rng, f"split {way} {some(rng, '-e')}") + f"; head -n 99 x*; tac {some(rng, '-b', '-s:', '-s0')} a"
    )


def dumps(rng):
    columns, group = rng.randint(1, 20), rng.choice([0, 1, 2, 4, 8])
    commands = [
        f"xxd -c{columns} -g{group} {some(rng, '-b', '-u')}",
        f"hexdump {some(rng, '-C', '-c', '-x', '-s3')}",
    ]
    commands += [f"od {some(rng, '-c', '-tx1z', '-td2', '-to4', '-tu8', '-w8', '-N9', '-Ad')}"]
    return fed(rng, rng.choice([*commands, f"base64 -w{columns}", "base64 -di", "base32 -di"]))


def seq(rng):
    numbers = ["0", "1", "-1", "3", "10", "0.5", "-0.25", "2.0", "07", ".5", "1e1"]
    return f"seq {some(rng, '-w', '-s,')} {' '.join(rng.choices(numbers, k=rng.randint(1, 3)))}"


def xargs(rng):
    mode = rng.choice(["", "-n2", "-L1", "-L2", "-I@", "-d:", "-Eb", "-s20"])
    return fed(rng, f"xargs {mode} printf '[%s]' @ <", words=["a", "b", "", "'c d'", '""', "\\ ", "\\"])


GENERATORS = [
    sort,
    version_sort,
    uniq,
    cut,
    ends,
    join,
    diff,
    patch,
    fmt,
    tabs,
    layout,
    pieces,
    dumps,
    seq,
    xargs,
]


@pytest.mark.parametrize("generate", GENERATORS, ids=lambda generate: generate.__name__)
@pytest.mark.slow
async def test_same_as_the_real_tool(generate):
    if reason := real.missing():
        pytest.skip(reason)
    rng = random.Random(os.environ.get("TEXT_TOOLS_SEED", "1"))
    scripts = [generate(rng) for _ in range(ROUNDS)]
    # All in one shell, as starting the jail costs more than a case.
    whole = "".join(
        f'cd /w/{at}; {{ {script}; }} 2>e; echo "?$?"; echo "$(<e)@@@@"\n'
        for at, script in enumerate(scripts)
    )
    setup = f"mkdir {{0..{ROUNDS}}}"
    wanted, got = real.run(whole, setup, 120), await virtual.run(whole, setup, 120)
    answers = zip(scripts, wanted.stdout.split(b"@@@@\n"), got.stdout.split(b"@@@@\n"), strict=False)
    differing = [
        f"{script!r}\nreal {one!r}\nours {other!r}" for script, one, other in answers if one != other
    ]
    assert not differing, f"{len(differing)} differ\n" + "\n".join(sorted(differing, key=len)[:3])
    assert got == wanted
