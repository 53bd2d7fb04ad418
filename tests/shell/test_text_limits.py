"""The text tools under bad input and at the limits.

`TEXT_TOOLS_SEED` picks other inputs, and `TEXT_TOOLS_ROUNDS` says how many to give each tool.
"""

import os
import random
import shlex

import pytest

from codework_shell.commands import registry, text

from . import virtual

NAMES = sorted(
    name
    for module, names in text.MODULES.items()
    for name in names.split()
    if module not in ("awk", "grep", "rg", "sed")
)
ODD = ["", "\n", "\udcff", "9" * 19, "9" * 30, "9" * 5000, "0" * 5000 + "1", '4/1 "%c" "%_a"']
ODD += shlex.split(
    r"""0 1 2 3 -1 +2 1K 1.5 1,2 2- 1/2 l/2 r/3 x é ٣ ² '\' '\0' % %s %d %g %( [ [a* [:x:] a- {*} /1/ /1/-9
    %2% 'p\(' '"%' '"%_ad%s"' x1z f4 utf-16 cp500 iso2022jp - d f bin"""
)
OPERANDS = ["f", "f", "f", "g", "bin", "e", "d", "nope", "-", "bs=3", "if=f", "seek=9E", "skip=1"]
SETUP = r"""
    seq 12 > f; printf 'a\tb c\n\n1 \r\n2' > g; : > e; mkdir d
    printf '\xff\xfe\0\xd8\b\n\x7f\x7f\xff\x7f' > bin
"""
PATCH = """diff --git a/f b/h
rename from f
rename to h
old mode 100644
new mode 120000
--- a/f
+++ "b/\\150"
@@ -1,3 +1,3 @@
 1
-2
+x
\\ No newline at end of file
 3
*** g
--- g
***************
*** 1,2 ****
! a\tb c

--- 1,2 ----
! y

Index: f
4,5c4
< 4
< 5
---
> z
"""


def seeded(name):
    return random.Random(name + os.environ.get("TEXT_TOOLS_SEED", ""))


async def assert_survives(script, caplog):
    await virtual.outcome(script, SETUP, timeout=0.05, tree_bytes=1 << 20, memory_bytes=64 << 20)
    failures = [record.exc_info for record in caplog.records if record.exc_info]
    assert not failures, f"{script[:300]!r}: {failures[0][1]!r}"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.slow
async def test_odd_arguments_raise_nothing(name, caplog):
    rng, table = seeded(name), registry.find(name).table
    spellings = [(f"-{letter}", option) for letter, option in table.short.items() if letter != "NUM"]
    spellings += [
        (f"--{word}", option) for word, option in table.long.items() if word not in ("help", "version")
    ]
    for _ in range(int(os.environ.get("TEXT_TOOLS_ROUNDS", "60"))):
        words = [name]
        for spelling, option in rng.choices(spellings, k=rng.randint(0, 3)) if spellings else ():
            joint = "=" if spelling.startswith("--") else ""
            words.append(spelling if option.value == "none" else spelling + joint + rng.choice(ODD))
        words += [rng.choice(rng.choice([OPERANDS, OPERANDS, ODD])) for _ in range(rng.randint(0, 3))]
        await assert_survives(f"{shlex.join(words)} < {rng.choice(['g', 'bin', 'd'])} > /dev/null", caplog)


@pytest.mark.slow
async def test_mangled_patches_raise_nothing(caplog):
    rng = seeded("patch")
    for _ in range(600):
        mangled = PATCH
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(mangled))
            mangled = (
                mangled[:at]
                + rng.choice(["", "", "0", "9" * 12, *'\n\\ *-+@,"\t'])
                + mangled[at + rng.choice([0, 1, 1, 9, 60]) :]
            )
        options = rng.choice(["-p1", "-p1 -R", "-t", "-f f", "-l -D X f"])
        await assert_survives(f"printf %s {shlex.quote(mangled)} | patch {options}", caplog)


@pytest.mark.parametrize(
    "command",
    [
        "cut -f1",
        "uniq -c",
        "tr a b",
        "wc",
        "tail -n1",
        "head -n -1",
        "tee /dev/null",
        "base64",
        "md5sum",
        "rev",
        "shuf -n1",
        "cmp - big",
        "iconv -t utf-16",
    ],
)
async def test_input_larger_than_the_memory_limit_streams(command):
    setup = "yes $(printf %0999d 0) | head -c 6000000 > big"
    result = await virtual.outcome(f"cat big | {command} > /dev/null", setup, memory_bytes=4 << 20)
    assert (result.exit_code, result.stderr) == (0, b"")


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("yes | sort", "memory limit"),
        ("yes | tac", "memory limit"),
        ("tail /dev/zero", "memory limit"),
        ("shuf -i 1-999999999", "memory limit"),
        ("seq -f %.99999999f 1", "width limit"),
        ("echo | nl -w 99999999", "width limit"),
        ("head -c 2M /dev/zero | column -t", "line length limit"),
    ],
)
async def test_growth_ends_at_a_named_limit(script, limit):
    result = await virtual.outcome(script, memory_bytes=32 << 20)
    assert result.exit_code
    assert limit in " ".join(result.notices)


@pytest.mark.parametrize(
    "edit",
    ["sort -o f f f f", "shuf -r -n 9000 -o f f", "unix2dos f", "iconv -t utf-32 -o f f", "patch -s f p"],
)
async def test_an_edit_that_does_not_fit_leaves_the_file(edit):
    setup = "seq 2000 > f; printf '0a1\\n> new\\n' > p"
    result = await virtual.outcome(f"{edit}; echo $?; seq 2000 | cmp - f && ls -A", setup, tree_bytes=12_000)
    status, *names = result.stdout.split()
    assert (status != b"0", names) == (True, [b"f", b"p"])
    assert b"No space left on device" in result.stderr


@pytest.mark.parametrize(
    "script", ["sed --debug p", "patch --merge", "od -tfL", "dd conv=ebcdic", "xargs -p"]
)
async def test_what_is_not_supported_is_a_notice(script):
    result = await virtual.outcome(f"{script} 2> /dev/null")
    assert result.exit_code
    assert result.notices[0].startswith(script.split()[0])
