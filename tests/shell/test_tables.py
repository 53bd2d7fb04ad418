"""sort, cut and uniq give what GNU's give on generated tables, long enough for their bulk methods."""

import random

import pytest

from . import real, virtual

NUMBERS = ["1", "2", "10", "-3", "0", "-0", "0.10", ".1", "1.", "007", "2.5"]
ODD = ["", "a", "B", "-", ".", "1-2", "1e3", "+4", "3K", "1.2.3", "é", " 5", "x\r", "jan", "1_0"]
LONG = ["0.1000000000000000001", "9007199254740993", "9007199254740992"]


def table(pick, separator):
    cells = NUMBERS + pick.choice([[], ["a", "B"], ODD, LONG])
    cells += [str(pick.randrange(9999)) for _ in range(pick.choice([0, 500]))]
    widths = pick.choice([[4], [4], [4] * 500 + [0, 1, 2, 6]])
    rows = (separator.join(pick.choices(cells, k=pick.choice(widths))) for _ in range(pick.choice([9, 2600])))
    return "\n".join(rows) + pick.choice(["\n", "\n", ""])


def sort_command(pick, separator):
    def key():
        field = pick.randint(1, 4)
        start, stop = pick.choice(["", "", "", ".2", "b"]), pick.choice(["", f",{field}", f",{field}", ",4"])
        return f"-k{field}{start}{stop}{pick.choice(['', '', 'n', 'n', 'nr', 'r', 'f', 'h', 'V', 'g'])}"

    flags = pick.choice(["", "", "-u", "-s", "-r", "-ru", "-n", "-rn", "-nu"])
    return f"sort {'-t,' * (separator == ',')} {flags} {' '.join(key() for _ in range(pick.randrange(4)))}"


def other_command(pick, separator):
    fields = pick.choice(["1", "2", "4", "5", "2-3", "1,3", "2,3", "3-", "1-", "-2", "1,3-", "4,1"])
    uniq = f"uniq {pick.choice(['-c', '-d', '-u', '-ci', '-c -w1', '-f1'])}"
    return f"cut -d'{separator[0]}' -f{fields} {pick.choice(['', '', '-s'])} | {pick.choice(['cat', uniq])}"


@pytest.mark.parametrize("command", [sort_command, other_command])
@pytest.mark.slow
async def test_generated_tables(command):
    if reason := real.missing():
        pytest.skip(reason)
    for seed in range(12):
        pick = random.Random(seed)
        separator = pick.choice([",", ",", " ", " ", "  ", "\t"])
        setup = f"printf %s '{table(pick, separator)}' > t"
        script = "\n".join(f"< t {command(pick, separator)} | md5sum" for _ in range(6))
        assert await virtual.run(script, setup) == real.run(script, setup), (seed, script)
