"""What the real tools cannot vouch for: the emulated identity, limits, and parsers fed with noise."""

import random
import re

import pytest

from . import table
from .virtual import new_shell, outcome


@pytest.mark.parametrize(
    ("script", "output"),
    [
        ("whoami; logname; groups; id -un", "agent\n" * 4),
        ("id; id -u root", "uid=1000(agent) gid=1000(agent) groups=1000(agent)\n0\n"),
        ("hostname; hostname -f; uname -n; echo $HOSTNAME", "sandbox\n" * 4),
        ("arch; uname -m; nproc; nice", "x86_64\nx86_64\n1\n0\n"),
        ("uname -a", "Linux sandbox 6.1.0-virtual #1 SMP codework x86_64 GNU/Linux\n"),
        ("getconf _NPROCESSORS_ONLN; getconf PATH_MAX /", "1\n4096\n"),
        ("{ uuidgen; uuidgen; } | grep -Ex '.{8}-.{4}-4.{3}-[89ab].{3}-.{12}' | uniq | wc -l", "2\n"),
        ("sed --version | grep -o 'GNU sed.*'; ls --version | grep -c coreutils", "GNU sed) 4.9\n1\n"),
        ("df --output=file,size,target -h .", "File  Size Mounted on\n.     1.0G /\n"),
        ("seq 3 > f; tac f | sponge f; echo 0 | sponge -a f; sponge < f", "3\n2\n1\n0\n"),
        ("clear -x", "\x1b[H\x1b[2J"),
        ("TZ=../../../etc/localtime date -d @0 +%T%Z", "00:00:00\n"),
    ],
)
async def test_the_emulated_system(script, output):
    assert (await outcome(script)).stdout.decode() == output


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("bc <<< '9^9^9'", "number size limit"),
        ("bc <<< 'scale=99999999; 1/3'", "number size limit"),
        ("bc <<< 'x=2; while (1) x*=x'", "number size limit"),
        ("bc -l <<< 'e(99999999)'", "number size limit"),
        ("bc <<< 'define f(x) { return f(x); }; f(1)'", "call depth limit"),
        (f"bc <<< '{'(' * 5000}'", "nesting depth limit"),
        (f"bc <<< '{'{' * 5000}'", "nesting depth limit"),
        (f"expr {'9' * 5000} + 1", "number size limit"),
        ("expr " + "99999999999 '*' " * 1000 + "1", "number size limit"),
        ("expr " + "'(' " * 5000, "nesting depth limit"),
        ("{ echo r !echo a; yes 's/.*/&&/'; } | ed", "line length limit"),
        (f"factor {'9' * 5000}", "number size limit"),
        ("date +%99999999999Y", "memory limit"),
        ("numfmt --padding=99999999999 1", "memory limit"),
        ("numfmt --format=%.99999999f 1", "precision limit"),
        ("x='-S${x}' env -S '${x}'", "nesting depth limit"),
        ("getconf LINK_MAX", "LINK_MAX"),
        ("ed <<< z", "not supported"),
        ("diff3 -e a b c", "ed scripts"),
        ("tar cf a . --pax-option=comment=x", "comment=x"),
        ("ls --hyperlink", "--hyperlink"),
        ("date -s now", "cannot set date"),
        ("env --ignore-signal true", "--ignore-signal"),
    ],
    ids=lambda value: value[:40],
)
async def test_limit_or_missing_feature_is_a_notice(script, cause):
    result = await outcome(script)
    assert result.exit_code not in (0, 124)
    assert any(cause in notice for notice in result.notices)


def samples(name, pattern):
    cases = table.load(table.FOLDER / f"{name}.cases")
    return [text for case in cases for text in re.findall(pattern, case.script)]


def mutated(texts, chance):
    """One of the texts, with a few of its tokens replaced by those of others."""
    tokens = re.findall(r"\w+|.", chance.choice(texts), re.DOTALL)
    for _ in range(chance.randint(1, 3)):
        donor = re.findall(r"\w+|.", chance.choice(texts), re.DOTALL)
        at, start = chance.randrange(len(tokens) + 1), chance.randrange(len(donor))
        tokens[at : at + chance.randint(0, 2)] = donor[start : start + chance.randint(0, 3)]
    return "".join(tokens)


@pytest.mark.parametrize(
    ("script", "name", "pattern"),
    [
        ('awk -- "$X" <<< "a 1"', "awk", r"awk '([^']+)'"),
        ('awk -- "$X" <<< "a 1"', "awk_language", r"awk '([^']+)'"),
        ('bc -l <<< "$X"', "bc", r"echo '([^']+)'"),
        ('TZ=Europe/Rome date -d "$X"', "date", r"-d '([^']+)'"),
        ('date -d @0 "+$X"', "date", r"'\+([^']+)'"),
        ("TZ=$X date", "date", r"TZ='([^']+)'"),
        ("set -f; expr ${X//\\\\}", "numbers", r"expr ([^;]+)"),
        ("set -f; numfmt $X", "numbers", r"numfmt ([^;]+)"),
        ("seq 5 > f; set -f; eval \"printf '%s\\n' $X\" | ed f", "ed", r"printf '%s\\n' (.+?) \| ed"),
        ('env -S "true $X"', "environment", r"-S '(.+)'"),
    ],
)
@pytest.mark.slow
async def test_noise_breaks_no_parser(script, name, pattern, caplog):
    texts, chance, shell = samples(name, pattern), random.Random(1), new_shell()
    for _ in range(300):
        text = mutated(texts, chance)
        result = await shell.run(script, cwd="/w", env={"X": text}, timeout=0.2)
        assert b"internal error" not in result.stderr, text
    await shell.stop()
    assert not caplog.records
