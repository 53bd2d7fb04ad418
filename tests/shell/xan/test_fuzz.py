"""Seeded fuzzing of the parsers and functions: any input gives a result or a plain error."""

import csv
import io
import random
import shlex

import pytest

from codework_shell.commands.data.xan.language.aggregates import AGGREGATES
from codework_shell.commands.data.xan.language.functions import FUNCTIONS
from codework_shell.commands.data.xan.subcommands import SUBCOMMANDS
from codework_shell.commands.data.xan.table import Table
from codework_shell.commands.data.xan.writer import Writer

from .samples import run

VALUES = [
    *("0", "-1", "3", "1.5", "1e308", "1/0", "0/0", "9223372036854775807", "null", "true", "name", "age"),
    *(
        '""',
        '"%s%z"',
        '"\\xff\\0"',
        '"UTC"',
        '"//["',
        "[]",
        "[1, 2]",
        '["a", [1]]',
        "{a: 1}",
        "/(a)|/",
        "x => x",
    ),
    *('"2024-02-29"', '"9999-12-31T23:59Z"', '"10:00"', 'span("99999999y")', 'span("1h")'),
]
TOKENS = [*VALUES, *"()[]{},.:|!-+*/%<_\"'\\#=", "**", "=>", " in ", " as ", " eq ", "len(", "map(", "\n"]


async def check(commands):
    script = "\n".join(
        f"{command} > /dev/null < /dev/null; (( $? < 2 )) || echo {at}" for at, command in enumerate(commands)
    )
    result = await run(script, timeout=120)
    assert (result.stdout, result.exit_code) == (b"", 0), result.stderr[-500:]
    assert b"internal error" not in result.stderr


def soup(dice, tokens, most):
    return shlex.quote("".join(dice.choices(tokens, k=dice.randint(1, most))))


def calls(dice, names, times):
    for name in names * times:
        yield shlex.quote(f"{name}({', '.join(dice.choices(VALUES, k=dice.choice([1, 1, 2, 2, 3])))})")


@pytest.fixture
def dice():
    return random.Random(1)


async def test_expressions(dice):
    await check([f"xan map -- {soup(dice, TOKENS, 7)} p.csv" for _ in range(600)])


@pytest.mark.slow
async def test_functions(dice):
    names = [name for name in FUNCTIONS if name[0].isalpha() and name not in ("move", "copy", "write")]
    await check([f"xan map {call} p.csv" for call in calls(dice, names, 10)])


async def test_aggregations(dice):
    await check([f"xan agg {call} p.csv" for call in calls(dice, list(AGGREGATES), 10)])


async def test_selections(dice):
    tokens = [*'ab_12,:*![]"-', "[1]", "b_1"]
    await check([f"xan select -- {soup(dice, tokens, 6)} d.csv" for _ in range(400)])


async def test_imported_formats(dice):
    tokens = [*'{}[]:,"|-=\n a1', '{"a":', "|-|\n", "null", "```"]
    formats = ["json", "ndjson", "toml", "md", "tar", "xlsx"]
    await check([f"printf %s {soup(dice, tokens, 9)} > f; xan from -f {name} f" for name in formats * 50])


@pytest.mark.slow
async def test_flags(dice):
    words = ["0", "1", "!", "", "k", "x:y", "sum(x)", "rows", "md", "json", "-1", "|"]
    commands = []
    for name, command in list(SUBCOMMANDS.items()) * 25:
        options = [
            (key, option)
            for key, option in command.table.long.items()
            if key not in ("help", "version", "output", "in-place")
        ]
        flags = [
            f"--{key}" if option.value == "none" else f"--{key}={dice.choice(words)}"
            for key, option in dice.sample(options, min(len(options), dice.randint(0, 2)))
        ]
        operands = dice.choices(
            words, k=max(0, command.usage.count(" ") - 1 - (name in ("cat", "headers"))) % 3
        )
        files = [dice.choice(["m.csv", "m.csv", "/dev/null"]) for _ in range(1 + (name == "join"))]
        commands.append(
            shlex.join(["xan", name, *flags, "--", *operands[: 1 if name == "join" else 2], *files])
        )
    await check(commands)


def test_rows_survive_writing_and_reading_in_any_blocks(dice):
    for _ in range(500):
        width = dice.randint(1, 3)
        rows = [
            ["".join(dice.choices('a,"\n\r é', k=dice.randint(0, 4))) for _ in range(width)]
            for _ in range(dice.randint(1, 5))
        ]
        text = "".join(map(Writer(print, end=dice.choice(["\n", "\r\n"])).line, rows))
        assert list(csv.reader(io.StringIO(text, newline=""))) == rows
        blocks = [""]
        for line in text.split("\n")[:-1]:
            blocks[-1] += line + "\n"
            blocks += [""] * dice.randint(0, 1)
        assert list(Table(iter(blocks), has_headers=False)) == rows
