"""Runaway expressions and inputs end with an error that names the limit, or at the timeout."""

import pytest

from .samples import run

MEMORY = 32 * 1024 * 1024
#: Sixty small lists that stand for 2 ** 60 numbers.
SHARED = "0" + " | [_, _]" * 60
THRICE = "map(range(9999), a => len(map(range(9999), b => len(map(range(9999), c => c)))))"


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("xan eval 'repeat(\"x\", 1e12)'", "size limit"),
        ("xan eval 'try(range(1e12))'", "length"),
        ("xan eval 'lpad(1, 1e12)'", "size limit"),
        ("xan eval 'printf(\"%999999999s\", 1)'", "size limit"),
        ('xan eval \'"x"' + " | _ ++ _" * 60 + "'", "size limit"),
        ('xan eval \'repeat("x", 1e6) | replace(_, "x", _)\'', "size limit"),
        ('xan eval \'repeat("x", 1e6) | join(repeat([_], 1e5), "")\'', "size limit"),
        ('xan eval \'repeat(",", 1e6).split(",")\'', "length"),
        (f"xan eval '{SHARED} | flatten(_)'", "length"),
        ('xan eval \'repeat("x", 1e5)' + " | [_, _]" * 60 + "'", "size limit"),
        ("xan eval '" + "(" * 5000 + "'", "nesting"),
        ("xan eval '" + "!" * 5000 + "1'", "nesting"),
        ("xan eval '" + "1+" * 5000 + "1'", "nesting"),
        ('xan eval \'parse_json(repeat("[", 9000) ++ repeat("]", 9000))\'', "nesting"),
        ("xan eval 'repeat(\"x\", 1e6) | repeat([_], 1e5) eq repeat([lower(_)], 1e5)'", "size limit"),
        ("xan eval 'repeat(\"x\", 1e6) | len(sort(repeat([_], 1e5)))'", "size limit"),
        ("echo 'shell(\"xan map -f e n.csv\")' > e; xan map -f e n.csv", "limit"),
        ("xan count /dev/zero", "memory"),
        ("{ printf '\"'; yes $(seq -s. 200); } | xan count", "limit exceeded"),
        ("head -c 300000 /dev/zero | tr '\\0' , | xan count", "column count"),
        ("head -c 1000000 /dev/zero | xan select -n $(yes 0 | head -999 | paste -sd,)", "size limit"),
        ("yes $(seq -s, 50) | xan sort", "memory"),
    ],
    ids=lambda text: text[:50],
)
async def test_ends_at_a_limit(script, limit):
    result = await run(script, memory_bytes=MEMORY)
    assert result.exit_code != 0
    assert limit in "\n".join(result.notices)


@pytest.mark.parametrize(
    "script",
    [
        f"xan eval '{THRICE}'",
        f"xan agg 'sum({SHARED})' n.csv",
        "yes | xan count",
        "yes | xan filter false",
        "xan range 999999999999 > /dev/null",
        "xan range 30000 > r; xan join --cross r r > /dev/null",
        "xan eval 'shell(\"while :; do :; done\")'",
    ],
    ids=lambda text: text[:50],
)
@pytest.mark.slow
async def test_ends_at_the_timeout(script):
    assert (await run(script, timeout=0.3)).timed_out


async def test_catastrophic_pattern_is_answered():
    result = await run("xan eval 'repeat(\"a\", 5000) | contains(_, /(a*)*b/)'")
    assert result.stdout == b"false\n"


async def test_workbook_with_entities_is_refused():
    result = await run(
        """echo '<!DOCTYPE d [<!ENTITY a "b">]><d/>' > content.xml; zip -q s.ods *.xml; xan from s.ods"""
    )
    assert b"document type declaration" in result.stderr


async def test_full_disk_leaves_the_file_as_it_was():
    script = "xan range 50000 > big; md5sum big > sum; xan fmt -i --quote-always big; md5sum -c sum"
    result = await run(script, tree_bytes=500_000)
    assert b"No space left" in result.stderr
    assert result.stdout == b"big: OK\n"
