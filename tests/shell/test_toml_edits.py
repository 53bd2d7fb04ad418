"""`yq -i` on TOML changes only the lines that it must."""

import difflib
import json
import random
import shlex
import tomllib

import pytest

from . import virtual

SOURCE = """\
# The project.
name   = 'demo'   # short
tool.quick = true

[project]
version="1.0"
# What it needs.
dependencies = [
    "a>=1",   # first
    "b",
    "c"
]
point = {x=1,  y=2}
when = 1979-05-27T07:32:00Z
text = ""\"
two
lines""\"

# Linting.
[lint.rules]
  width = 0x10

[[bin]]
name = "one"

[[bin]]
name = "two"

[last]
z = [1,2]
"""


async def edit(expression, source=SOURCE):
    result = await virtual.outcome(
        f"printf %s {shlex.quote(source)} > p.toml; yq -i {shlex.quote(expression)} p.toml; cat p.toml"
    )
    assert result.stderr == b""
    return result.stdout.decode(), result.notices


@pytest.mark.parametrize(
    ("expression", "changes"),
    [
        (".", []),
        ('.name = "x"', ["- name   = 'demo'   # short", "+ name   = 'x'   # short"]),
        ('.project.version = "2.0"', ['- version="1.0"', '+ version="2.0"']),
        (".project.point.y = 3", ["- point = {x=1,  y=2}", "+ point = {x=1,  y=3}"]),
        (".last.z += [3]", ["- z = [1,2]", "+ z = [1, 2, 3]"]),
        ('.project.dependencies += ["d"]', ['-     "c"', '+     "c",', '+     "d",']),
        ('.project.dependencies -= ["b"]', ['-     "b",']),
        ('.project.dependencies |= ["0"] + . - ["c"]', ['+     "0",', '-     "c"']),
        (".lint.rules.new = 1", ["+   new = 1"]),
        (".lint.new = 1", ["+ [lint]", "+ new = 1", "+ "]),
        (".tool.slow = false", ["+ tool.slow = false"]),
        (".top = 1", ["+ top = 1"]),
        ('.project.urls.home = "h"', ["+ [project.urls]", '+ home = "h"', "+ "]),
        ('.bin[1].name = "2"', ['- name = "two"', '+ name = "2"']),
        ('.bin += [{"name": "three"}]', ["+ [[bin]]", '+ name = "three"', "+ "]),
        ("del(.bin[0])", ["- [[bin]]", '- name = "one"', "- "]),
        ("del(.project.when)", ["- when = 1979-05-27T07:32:00Z"]),
        ("del(.name)", ["- name   = 'demo'   # short"]),
        ("del(.lint)", ["- # Linting.", "- [lint.rules]", "-   width = 0x10", "- "]),
    ],
)
async def test_other_lines_stay(expression, changes):
    edited, notices = await edit(expression)
    differences = difflib.ndiff(SOURCE.splitlines(), edited.splitlines())
    assert sorted(line for line in differences if line[0] in "+-") == sorted(changes)
    assert not notices


async def test_a_mark_crlf_and_a_missing_last_newline_stay():
    edited, _ = await edit(".t.b = 2 | .a = 0", "\ufeffa = 1\r\n[t]\r\na = 1")
    assert edited == "\ufeffa = 0\r\n[t]\r\na = 1\r\nb = 2"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("sort_keys(.)", "a = 2\nb = 1\n"), ('.a line_comment = "why"', "b = 1\na = 2  # why\n")],
)
async def test_a_change_of_order_or_comments_lays_the_file_out_anew(expression, expected):
    edited, notices = await edit(expression, "b=1\na=2\n")
    assert edited == expected
    assert "laid out anew" in notices[0]


async def test_random_edits_give_the_data_that_was_asked_for():
    chance = random.Random(1)
    source = SOURCE.replace("when = 1979-05-27T07:32:00Z\n", "")
    paths = ".name .tool .tool.quick .project.dependencies .project.point .project.new"
    paths += " .lint .lint.x .bin .last .new.deep"
    values = ["1", '"s"', "[]", '["b", "z"]', '{"k": {"l": 1}}', '[{"name": "two"}, {"k": 1}]']
    for _ in range(60):
        steps = [
            f"del({path})" if chance.random() < 0.3 else f"{path} = {chance.choice(values)}"
            for path in sorted(chance.sample(paths.split(), 2), reverse=True)
        ]
        expression = " | ".join(steps)
        wanted = await virtual.run(f"yq -p toml -o json {shlex.quote(expression)} <<< {shlex.quote(source)}")
        edited, _ = await edit(expression, source)
        assert tomllib.loads(edited) == json.loads(wanted.stdout), expression
