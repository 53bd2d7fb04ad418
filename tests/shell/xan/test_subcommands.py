"""Model-written cases, whose expectations follow xan's documentation. No real xan has checked them."""

from pathlib import Path

import pytest

from codework_shell.commands import reference
from codework_shell.commands.data.xan.subcommands import SUBCOMMANDS

from .samples import run

TEXT = "\n" + Path(__file__).with_name("subcommands.txt").read_text().removesuffix("\n")
CASES = [case.split("\n", 1) for case in TEXT.split("\n$ ")[1:]]


@pytest.mark.parametrize(("script", "expected"), CASES, ids=[script[:60] for script, _ in CASES])
async def test_output(script, expected):
    result = await run(script)
    assert (result.stdout.decode(), result.stderr, result.exit_code) == (expected + "\n", b"", 0)
    assert not result.notices


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("xan count missing.csv", "xan count: missing.csv: No such file or directory"),
        ("xan count p.csv t.csv", "unexpected argument 't.csv'"),
        ("xan select", "missing COLUMNS"),
        ("xan window n n.csv", "must be one window function"),
        ("xan window 'rolling_mean(0, n)' n.csv", "size must be at least 1"),
        ("xan merge n.csv t.csv", "t.csv has other columns than n.csv"),
        ("xan separate -M 1 tags '|' l.csv", "'a|b' has more than 1 parts"),
        ("xan complete --check -M 5 n n.csv", "missing value 5"),
        ("cp n.csv 0.csv; xan split 0.csv", "0.csv is the input"),
        ("xan select nope p.csv", "'nope' does not exist as a named header"),
        ("xan select 3 p.csv", "index 3 is out of bounds"),
        ("xan select 'z*' p.csv", "selected nothing"),
        ("xan select '\"a' p.csv", "unclosed quote"),
        ("xan select -n name p.csv", "Cannot use names"),
        ("printf 'a,b\\n1,2\\n3\\n' | xan select a", "record 2: found record with 1 fields"),
        ("printf 'a,b\\n1\\n' | xan count -c", "the previous record has 2 fields"),
        ("xan head -l x p.csv", "--limit must be an integer"),
        ("xan count -d ab p.csv", "single ASCII character"),
        ("xan slice -e 1 -l 1 p.csv", "--end cannot be used with --len"),
        ("xan slice -s 2 -e 1 p.csv", "before its start"),
        ("cat p.csv | xan slice -B 2", "<stdin>"),
        ("xan rename a p.csv", "Expected 3 names and got 1"),
        ("xan search -r '(' p.csv", "unclosed group"),
        ("xan search -v -c n a p.csv", "--count cannot be used with --invert-match"),
        (
            "xan filter 'name == \"Ada\"' p.csv",
            'cannot safely cast "Ada" from type "string" to type "number"',
        ),
        ("xan filter 'age > 1' p.csv", 'cannot safely cast ""'),
        ("xan filter nope p.csv", 'cannot find column "nope"'),
        ("xan map '[1] as (a, b)' p.csv", "yielded 1 items instead of 2"),
        ("xan sort --check n.csv", "file is NOT sorted!"),
        ("xan sort -c n n.csv", "--count needs --uniq"),
        ("xan dedup --check -s k m.csv", "found at index 2: k=a"),
        ("xan top x,y m.csv", "not a single column"),
        ("xan agg 'sum(name)' p.csv", 'sum() cannot safely cast "Ada"'),
        ("xan agg name p.csv", "must be one aggregation"),
        ("xan agg 'top(x, y)' m.csv", "k must be a constant"),
        ("xan join team,name p.csv team t.csv", "not the same number of columns"),
        ("xan join a - - < d.csv", "At most one <stdin>"),
        ("xan cat rows p.csv t.csv", "t.csv has 2 columns"),
        ("xan explode id,tags l.csv", "different numbers of values"),
        ("xan from < p.csv", "give it with -f"),
        ("echo '[1,' | xan from -f json", "invalid JSON"),
        ("xan from -f xlsx p.csv", "not an xlsx or ods workbook"),
        ("xan to md --nulls p.csv", "--nulls does not apply to the md format"),
        ("xan to txt p.csv", "single column"),
        ("cp p.csv p.gz; xan count p.gz", "invalid gzip data"),
    ],
)
async def test_error(script, message):
    result = await run(script)
    assert result.exit_code == 1
    assert message in result.stderr.decode()


@pytest.mark.parametrize(
    ("script", "status", "notice"),
    [
        ("xan plot x y m.csv", 1, "unsupported subcommand 'plot'"),
        ("xan stats --report m.csv", 1, "--report"),
        ("xan map 'phonogram(k)' m.csv", 1, 'unknown function "phonogram"'),
        ("xan map 'try(nope(k))' m.csv", 1, 'unknown function "nope"'),
        ("xan agg 'nope(k)' m.csv", 1, '"nope"'),
        ("xan view --color always m.csv", 1, "--color=always"),
        ("xan from a.parquet", 1, "unsupported format 'parquet'"),
        ("xan to npy m.csv", 1, "unsupported format 'npy'"),
        ("xan count a.csv.zst", 1, "zstd"),
        ("tr , ';' < p.csv | xan count", 0, "semicolons (;)"),
        ("tr , '\\t' < p.csv | xan select name", 1, "use -d '\\t'"),
        ("tr , ';' < p.csv | xan behead", 0, "semicolons (;)"),
        ("tr '\\n' '\\r' < p.csv | xan count", 0, "a lone CR"),
        ("iconv -t utf-16 p.csv | xan count", 0, "UTF-16"),
        ("printf 'a\\n\"b\\nc\\n' | xan count", 0, "never closed"),
        ("{ echo sep=,; cat p.csv; } | xan count", 0, "sep=,"),
        ("{ echo Title; cat p.csv; } | xan count", 0, "differ in their number of cells"),
        ("printf 'n\\n$5\\n1\\n' | xan sort -N", 0, "not plain numbers"),
        ("printf 'Title,,\\na,b,c\\n' | xan to json", 0, "several columns are named ''"),
        ("xan top name p.csv", 0, "not plain numbers"),
        ("xan cat rows p.csv m.csv", 0, "taken by position"),
        ('printf \'{"a":1}\\n{"b":2}\\n\' | xan from -f ndjson --sample-size 1', 0, "were left out"),
    ],
)
async def test_notice(script, status, notice):
    result = await run(script)
    assert result.exit_code == status
    assert notice in "\n".join(result.notices)


@pytest.mark.parametrize("name", SUBCOMMANDS)
async def test_help_and_reference_come_from_the_declaration(name):
    text = SUBCOMMANDS[name].help()
    assert (await run(f"xan {name} -h")).stdout.decode() == text
    assert text.rstrip() in reference.page()
