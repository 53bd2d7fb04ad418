"""Runaway jq and yq programs and inputs end with an error that names the limit, or at the timeout."""

import pytest

from ..virtual import outcome

MEMORY = 16 * 1024 * 1024
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "m0: &m0 {k: 1}\n" + "".join(f"m{n + 1}: &m{n + 1} {{<<: [*m{n}, *m{n}]}}\n" for n in range(40))
SETUP = f"""
cat > laughs.yaml <<'END'\n{LAUGHS}END
cat > merges.yaml <<'END'\n{MERGES}END
repeat() {{ jq -nj --arg text "$1" --argjson times "$2" '$text * $times'; }}
repeat '[' 20000 > brackets; repeat '(' 20000 > parentheses; repeat '<a>' 20000 > tags
repeat '- ' 20000 > dashes
"""
#: A value of a hundred small arrays that stands for 2 ** 100 numbers.
SHARED = "reduce range(100) as $_ (0; [., .])"


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("jq -n '[range(1e9)] | length'", "memory"),
        ("jq -n '\"x\" | until(false; . + .)'", "memory"),
        ("jq -n '[0] | until(false; . + .)'", "memory"),
        ("jq -n '\"x\" * 1e9'", "memory"),
        ("jq -n '.[1e8] = 1'", "memory"),
        ("jq -n '\"x\" * 1e6 | [limit(1000; repeat(.))] | add'", "memory"),
        (f"jq -n '{SHARED} | flatten'", "memory"),
        ("jq -n 'def f: 1 + f; f'", "depth"),
        ("jq -n 'def f: (1 | f), 2; f'", "depth"),
        ("jq -n 'def f(g): f(g | g); try f(.) catch 0'", "depth"),
        ("jq -n 'reduce range(5000) as $_ (0; [.]) | . == .'", "nesting"),
        ("jq -nf brackets", "nesting"),
        ("jq -nf parentheses", "nesting"),
        ("jq . brackets", "depth limit"),
        ("yq -o json laughs.yaml", "alias expansion limit"),
        ("yq 'explode(.)' laughs.yaml", "alias expansion limit"),
        ("yq -o json <<< '&loop [*loop]'", "nesting"),
        ("yq . brackets", "nesting"),
        ("yq . dashes", "nesting"),
        ("yq -p xml . tags", "nesting"),
        ("{ printf 'a = '; cat brackets; } | yq -p toml", "nesting"),
        ("yq -n --from-file parentheses", "nesting"),
        ("E='eval(strenv(E))' yq -n 'eval(strenv(E))'", "nesting"),
        ("yq -n '.[100000000] = 1'", "memory"),
        ("yq -n '\"x\" * 1000000000'", "memory"),
    ],
)
async def test_a_limit_is_named(script, limit):
    result = await outcome(script, SETUP, memory_bytes=MEMORY)
    assert result.exit_code != 0
    assert not result.timed_out
    assert limit in result.stderr.decode()


@pytest.mark.parametrize(
    "program",
    [
        "last(range(1e18))",
        "0 | until(false; .)",
        "repeat(empty)",
        "isempty(range(infinite) | select(. < 0))",
        f"{SHARED} | . == .",
        f"{SHARED} | .. | empty",
        f"{SHARED} | contains(.)",
        "def f: if . > 0 then (. - 1 | f) + (. - 1 | f) else 1 end; 99 | f",
    ],
)
@pytest.mark.slow
async def test_an_endless_program_stops_at_the_timeout(program):
    result = await outcome(f"jq -n '\"started\", ({program})'", timeout=0.3)
    assert result.timed_out
    assert result.stdout == b'"started"\n'


async def test_a_huge_output_is_printed_as_it_is_made():
    result = await outcome(f"jq -nc '{SHARED}' | head -c 3", memory_bytes=MEMORY)
    assert result.stdout == b"[[["


async def test_aliases_cost_nothing_until_they_are_expanded():
    result = await outcome("yq '.a40 | length' laughs.yaml; yq .m40.k merges.yaml", SETUP)
    assert result.stdout == b"2\n1\n"


async def test_an_edit_that_does_not_fit_leaves_the_file():
    script = "echo 'a: 1' > f.yaml; yq -i '.a = \"x\" * 2000000' f.yaml; echo $?; cat f.yaml"
    result = await outcome(script, tree_bytes=1024 * 1024)
    assert result.stdout == b"1\na: 1\n"
    assert b"No space left" in result.stderr
