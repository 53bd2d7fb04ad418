"""The line diff finds the very hunks of GNU diff."""

import random
import shutil
import subprocess

import pytest

from codework_shell.linediff import lines_of, unified_diff

from .table import ENV


def random_pair(rng):
    """Two versions of a file. Few kinds of lines make ties, and rare lines are what GNU sets aside."""
    kinds, rare = rng.choice([2, 3, 6, 20]), rng.choice([0, 0, 0.3, 0.8, 0.9])

    def some(count):
        return [b"%d\n" % rng.randrange(10**9 if rng.random() < rare else kinds) for _ in range(count)]

    old = some(rng.choice([0, 1, 5, 12, 40, 150, 400]))
    new = list(old)
    for _ in range(rng.randrange(8)):
        at, most = rng.randint(0, len(new)), rng.choice([2, 4, 60])
        new[at : at + rng.randrange(most)] = some(rng.randrange(most))
    return [b"".join(lines)[: -1 if rng.random() < 0.1 else None] for lines in (old, new)]


@pytest.mark.skipif(not shutil.which("diff"), reason="GNU diff is not installed")
@pytest.mark.parametrize("context", [0, 1, 3])
@pytest.mark.slow
def test_hunks_are_those_of_gnu_diff(tmp_path, context):
    rng = random.Random(context)
    for _ in range(400):
        old, new = random_pair(rng)
        (tmp_path / "a").write_bytes(old)
        (tmp_path / "b").write_bytes(new)
        argv = [shutil.which("diff"), f"-U{context}", "a", "b"]
        real = subprocess.run(argv, cwd=tmp_path, env=ENV, capture_output=True).stdout
        assert (
            b"".join(unified_diff(lines_of(old), lines_of(new), context)).splitlines()
            == real.splitlines()[2:]
        ), (old, new)
