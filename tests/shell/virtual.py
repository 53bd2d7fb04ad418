"""The virtual shell in this process. `python -m tests.shell.virtual SCRIPT` tries one script."""

import asyncio
import sys

from codework_shell.fs import Tree
from codework_shell.limits import Limits
from codework_shell.shell import Shell

from .table import ENV, Answer


def new_shell(**limits):
    tree = Tree(Limits(**limits))
    tree.mkdir("/w", 0o755)
    return Shell(tree, ENV)


async def outcome(script, setup="", timeout=20, **limits):
    """All that an exec returns, notices included."""
    shell = new_shell(**limits)
    try:
        if setup:
            await shell.run(setup, cwd="/w", timeout=60)
        return await shell.run(script, cwd="/w", timeout=timeout)
    finally:
        await shell.stop()


async def run(script, setup="", timeout=20):
    result = await outcome(script, setup, timeout)
    return Answer(result.stdout, result.stderr, result.exit_code)


async def run_cases(cases):
    """Each case has a shell of its own, on a copy of the tree that its set-up left."""
    images, answers = {}, []
    for case in cases:
        shell = new_shell()
        if case.setup not in images:
            await shell.run(case.setup, cwd="/w", timeout=60)
            images[case.setup] = shell.tree.snapshot()
        shell.tree.restore(images[case.setup])
        result = await shell.run(case.script, cwd="/w", timeout=60)
        await shell.stop()
        answers.append(Answer(result.stdout, result.stderr, result.exit_code))
    return answers


if __name__ == "__main__":
    answer = asyncio.run(run(sys.argv[1]))
    sys.stdout.buffer.write(answer.stdout)
    sys.stderr.buffer.write(answer.stderr)
    sys.exit(answer.status)
