"""The case table and generated scripts, run in one of the modes of `codework_shell.tuning`.

`python -m tests.shell.tuned [COUNT] [MODE...]` compares each mode with the recorded answers, and with the
usual mode on COUNT scripts from each generator. A mode is fixed at import, so each has a process of its own.
"""

import asyncio
import json
import os
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

from codework_shell import tuning

from . import generator, large, table, virtual
from .awk import programs

MODES = ("fast", "plain", "fast,tiny")
_TOO_LARGE_FOR_TINY = re.compile(
    r"(seq|limit|-c|\.\.) ?\d{5,}|\b\d+[kKM]\b.*/dev/zero|/dev/zero.*\b\d+[kKM]\b"
)


def generated(count):
    """Scripts, each with its set-up."""
    for seed in range(count):
        yield generator.PRELUDE + "\n".join(generator.generate(seed)), generator.SETUP
        program = programs.Programs(seed).program()
        yield f"printf %s {shlex.quote(programs.INPUT)} | awk {shlex.quote(program)}", ""


async def _table_mismatches(mode):
    found = []
    for path in table.files():
        cases = [
            c for c in table.load(path) if "tiny" not in mode or not _TOO_LARGE_FOR_TINY.search(c.script)
        ]
        answers = await virtual.run_cases(cases)
        found += [table.mismatch(path, *pair) for pair in zip(cases, answers, strict=True)]
    return list(filter(None, found))


async def _generated_answers(count):
    answers = {script: repr(await virtual.run(script, setup)) for script, setup in generated(count)}
    for seed in range(max(1, count // 50)):
        kind = random.Random(seed).choice(large.KINDS)
        found = await large.virtual_answers(large.make_files(kind, 600, seed), large.commands())
        answers |= {f"{script} # {kind} {seed}": repr(answer) for script, answer in found.items()}
    return answers


def differences(mode, count):
    done = subprocess.run(
        [sys.executable, "-m", __spec__.name, "--report", str(count)],
        cwd=Path(__file__).parents[2],
        env={tuning.VARIABLE: mode, **{k: v for k, v in os.environ.items() if k.startswith("COVERAGE_")}},
        stdout=subprocess.PIPE,
        check=True,
    )
    mismatches, answers = json.loads(done.stdout)
    return mismatches + [
        f"{script}\n-- usual\n{usual[:600]}\n-- {mode}\n{answers[script][:600]}\n"
        for script, usual in asyncio.run(_generated_answers(count)).items()
        if answers[script] != usual
    ]


def _main(count="500", *modes):
    found = [f"[{mode}] {text}" for mode in modes or MODES for text in differences(mode, int(count))]
    print(*found, f"{len(found)} differ", sep="\n")
    return bool(found)


async def _report(count):
    print(json.dumps([await _table_mismatches(os.environ[tuning.VARIABLE]), await _generated_answers(count)]))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--report"]:
        asyncio.run(_report(int(sys.argv[2])))
    else:
        sys.exit(_main(*sys.argv[1:]))
