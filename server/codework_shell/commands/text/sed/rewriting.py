"""Runs a script that only substitutes. Most do, and they need no machine, as nothing outlasts a line."""

from __future__ import annotations

from contextlib import closing

from ....runtime import tick
from ...context import Context
from ..inputs import split_lines
from .actions import substituted
from .bulk import WORTHWHILE, block_filter
from .streams import Output, read_blocks
from .syntax import Script


def only_substitutes(script: Script) -> bool:
    for instruction in script.instructions:
        rule = instruction.substitution
        if instruction.start or instruction.negated or not rule or not rule.pattern:
            return False
        if rule.prints or rule.evaluates or rule.file:
            return False
    return bool(script.instructions)


def rewrite(context: Context, script: Script, operands: list[str], output: Output) -> None:
    stage = None
    with closing(read_blocks(context, operands, b"\n", False)) as blocks:
        for _, block in blocks:
            terminated = block.endswith(b"\n")
            if terminated and len(block) >= WORTHWHILE:
                stage = stage or block_filter(script, False)
                if stage and (result := stage(block)) is not None:
                    output.text(result)
                    continue
            lines = split_lines(block)
            for number, line in enumerate(lines, 1):
                for instruction in script.instructions:
                    rule = instruction.substitution
                    assert rule and rule.pattern
                    if rule.pattern.required in line:
                        changed = substituted(line, rule.pattern, rule)
                        line = line if changed is None else changed
                    tick()
                output.line(line, terminated or number < len(lines))
