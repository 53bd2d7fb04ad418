"""What the case table cannot show of grep, sed and rg: limits, failures, and seeded random scripts."""

import random
import re
import shlex

import pytest

from . import real, virtual
from .patterns.test_properties import random_pattern, random_text

ADDRESSES = [
    "",
    "",
    "",
    "2",
    "$",
    "3~4",
    "/a/",
    "/^b/",
    "2,5",
    "/c/,/a/",
    "/b$/,+2",
    "0,/c/",
    "700",
    "/cc/,~3",
]
COMMANDS = [*"pdDGghHnNPxz=l", "s/a/X/", "s/b*/-/g", r"s/\(.\)c/&\1/2p", r"s/ /\n/", "y/ab/ba/", "s/a/b/;T;p"]
TEXT_COMMANDS = ["a after", "i before", "c instead"]
SED_SCRAPS = [
    *"sy/\\,;{}!$0123~+abcdegilnpqtwDGNI:#[]&*\n é\udcff",
    "s/a/b/",
    "/a/",
    r"\(",
    r"\)",
    r"\x4",
    r"\U",
]
GLOB_SCRAPS = [*"ab/*?[]{},!^-\\.é# ", "**"]


def random_script(rng):
    def instruction():
        address = rng.choice(ADDRESSES)
        address += "!" if address and rng.random() < 0.2 else ""
        if rng.random() < 0.15:
            return f"{address}{{{rng.choice(COMMANDS)};{rng.choice(COMMANDS)}}}"
        return address + rng.choice(COMMANDS + TEXT_COMMANDS)

    return "\n".join(instruction() for _ in range(rng.randint(1, 3)))


def random_file(rng, name, lines, letters):
    text = "\n".join(random_text(rng, letters) for _ in range(lines))
    return f"printf %s {shlex.quote(text)} > {name}; echo >> {name}\n"


async def compare_with_real(commands, setup):
    if reason := real.missing():
        pytest.skip(reason)
    script = "\n".join(f"{{ {command} 2>&1; echo $?; }} | md5sum" for command in commands)
    wanted = real.run(script, setup, timeout=40).stdout.splitlines()
    got = (await virtual.run(script, setup, timeout=40)).stdout.splitlines()
    assert [command for command, one, other in zip(commands, wanted, got, strict=True) if one != other] == []


@pytest.mark.slow
async def test_random_sed_scripts_agree_with_gnu_sed():
    rng = random.Random(1)
    setup = random_file(rng, "small", 12, "abc ") + random_file(rng, "large", 800, "abc ")
    scripts = [random_script(rng) for _ in range(250)]
    # If the script keeps adding lines to the pattern space, D never comes to its end.
    scripts = [script for script in scripts if not ("D" in script and re.search(r"[Ggx]|\\n", script))]
    inputs = ["small", "large", "-s small small", "-n large"]
    await compare_with_real([f"sed {shlex.quote(s)} {rng.choice(inputs)}" for s in scripts], setup)


@pytest.mark.slow
async def test_random_patterns_agree_with_gnu_grep():
    rng = random.Random(2)
    setup = random_file(rng, "plain", 60, "aabc ") + random_file(rng, "accented", 60, "abé ")
    commands = []
    while len(commands) < 250:
        pattern = random_pattern(rng, depth=1)
        flags, name = rng.choice(["-n", "-c", "-vn", "-x", "-ob", "-C1"]), rng.choice(["plain", "accented"])
        # glibc mismatches anchors inside repeated groups.
        if "(" not in pattern or not any(anchor in pattern for anchor in ("^", "$", r"\b", r"\B")):
            commands.append(f"grep -E {flags} {shlex.quote(pattern)} {name}")
    await compare_with_real(commands, setup)


@pytest.mark.parametrize(
    ("command", "scraps"),
    [("sed -n --sandbox -e {} f", SED_SCRAPS), ("rg --files -g {}", GLOB_SCRAPS)],
    ids=["sed", "glob"],
)
async def test_any_script_or_glob_runs_or_is_refused(command, scraps):
    rng = random.Random(3)
    words = ["".join(rng.choices(scraps, k=rng.randint(1, 8))) for _ in range(600)]
    script = "\n".join(command.format(shlex.quote(word)) + " >/dev/null; echo $?" for word in words)
    result = await virtual.outcome(script, "echo ab > f", timeout=60)
    assert len(result.stdout.split()) == len(words)
    assert b"0" in result.stdout.split()
    assert result.notices == []


@pytest.mark.parametrize(
    "script",
    [
        "echo a | sed ':a;s/.*/&&/;ta'",
        "echo a | sed ':a;H;G;ba'",
        "yes | sed ':a;N;s/y$/&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&/;G;h;ba'",
        "grep x /dev/zero",
        "echo a | grep -P '(?R)'",
        "echo a | grep -E '((a{999}){999}){999}'",
        "echo a | rg \"$(printf '(%.0s' {1..5000})\"",
    ],
)
async def test_a_runaway_names_its_limit(script):
    result = await virtual.outcome(script, memory_bytes=8 << 20)
    assert result.exit_code != 0
    assert not result.timed_out
    assert result.notices


@pytest.mark.parametrize(
    "script", ["echo a | sed ':a;ba'", "yes | grep n", "yes | rg n", "yes | sed -n /n/p"]
)
async def test_an_endless_command_stops_at_the_timeout(script):
    assert (await virtual.outcome(script, timeout=0.1)).timed_out


@pytest.mark.parametrize(
    "command", ["grep -c -B2 7", "grep -v 7", "sed s/7/x/", "sed -n '/^77/,+1p'", "rg -n 777"]
)
async def test_a_stream_larger_than_memory_goes_through(command):
    result = await virtual.outcome(f"seq 1000000 | {command} > /dev/null", memory_bytes=4 << 20)
    assert (result.exit_code, result.stderr) == (0, b"")


async def test_an_edit_that_fills_the_disk_leaves_the_file_as_it_was():
    script = "sed -i.bak 's/.*/&&&&&&&&/' f; echo $?; seq 30000 | cmp - f; ls -A"
    result = await virtual.outcome(script, "seq 30000 > f", tree_bytes=600_000)
    assert result.stdout == b"4\nf\n"
    assert b"No space left on device" in result.stderr


async def test_an_edit_that_times_out_leaves_the_file_as_it_was():
    shell = virtual.new_shell()
    await shell.run("seq 2 > f", cwd="/w", timeout=20)
    assert (await shell.run("sed -i '1d;:a;ba' f", cwd="/w", timeout=0.1)).timed_out
    assert (await shell.run("cat f; ls -A", cwd="/w", timeout=20)).stdout == b"1\n2\nf\n"
    await shell.stop()


async def test_a_multiline_replacement_shows_only_the_lines_that_it_touches():
    # ripgrep 13 also prints the rest of the file, a fault that later versions lack.
    assert (await virtual.run(r"seq 4 | rg -U -r x '1\n2'")).stdout == b"x\n"
