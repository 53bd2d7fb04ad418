"""Seeded random patterns: the engines agree wherever the analysis says so, and no parser crashes."""

import contextlib
import random

import pytest

from codework_shell.errors import LimitExceeded
from codework_shell.patterns import Dialect, LineMatcher, PatternError, compile_pattern
from codework_shell.patterns.engines import Anchoring

from .tasks import in_task

ATOMS = ["a", "b", "c", "ab", ".", "[ab]", "[^a]", " ", r"\w", "é"]
PLACES = ["^", "$", r"\b", r"\B"]
REPEATS = ["", "", "", "*", "+", "?", "{2}", "{1,2}"]
OPERATORS = r"\( \) \{ \} \| \1 \< \b \K \w \x4 \p{L} \Q \E (? (?<n> \k<n> (?1) (?i) [:alpha:] [^ {1,2} [. .]"
SCRAPS = [*"ab1é\udcff.*+?|^$-,:<>=!#&()[]{}\\\n", *OPERATORS.split()]


def random_pattern(rng, depth=2):
    def item():
        if rng.random() < 0.1:
            return rng.choice(PLACES)
        atom = f"({random_pattern(rng, depth - 1)})" if depth and rng.random() < 0.3 else rng.choice(ATOMS)
        return atom + rng.choice(REPEATS)

    return "|".join("".join(item() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2])))


def random_text(rng, letters="aabbc "):
    return "".join(rng.choices(letters, k=rng.randint(0, 8)))


@pytest.mark.parametrize("dialect", [Dialect.EXTENDED, Dialect.RUST])
@in_task
@pytest.mark.slow
def test_the_standard_engine_agrees_with_re2_wherever_it_is_chosen(dialect):
    rng, compared = random.Random(1), 0
    for _ in range(1500):
        source = random_pattern(rng)
        pattern = compile_pattern(source, dialect)
        pattern.native("a" * 3000)  # A pattern that has done little stays on RE2.
        for text in (random_text(rng) for _ in range(8)):
            wanted = pattern.narrow.linear.first(text.encode(), 0, Anchoring.NONE)
            assert pattern.test(text) == bool(wanted), (source, text)
            if standard := pattern.native(text):
                found = standard.search(text)
                assert (found and list(found.regs)) == wanted, (source, text)
                compared += 1
    assert compared > 3000


@in_task
@pytest.mark.slow
def test_a_block_is_matched_as_its_lines_are():
    rng = random.Random(2)
    for _ in range(400):
        source = random_pattern(rng)
        pattern = compile_pattern(source, Dialect.EXTENDED)
        letters = rng.choice(["aabbc ", "aabbc ", "abé "])
        lines = [random_text(rng, letters).encode() for _ in range(rng.choice([3, 40]))]
        block = b"".join(line + b"\n" for line in lines)
        matcher = LineMatcher(pattern)
        numbers = [block.count(b"\n", 0, end) - 1 for end in matcher.ends(block)]
        assert numbers == [n for n, line in enumerate(lines) if pattern.test(line)], (source, block)
        for every in (False, True):
            if (result := matcher.substitute(block, [b"<", 0, b">"], every)) is not None:
                assert result == b"".join(bracketed(pattern, line, every) for line in lines), (source, block)


def bracketed(pattern, line, every):
    for found in reversed(list(pattern.finditer(line))[: None if every else 1]):
        line = line[: found.start()] + b"<" + found[0] + b">" + line[found.end() :]
    return line + b"\n"


@pytest.mark.parametrize("dialect", Dialect)
@in_task
@pytest.mark.slow
def test_any_source_compiles_or_is_refused(dialect):
    rng, compiled = random.Random(dialect.name), 0
    for _ in range(400):
        source = "".join(rng.choices(SCRAPS, k=rng.randint(1, 7)))
        with contextlib.suppress(PatternError, LimitExceeded):
            pattern = compile_pattern(source, dialect, ignore_case=rng.random() < 0.2)
            for text in ("ab1 a\n", b"a\xc3\xa9\xff1"):
                assert all(0 <= found.end() <= len(text) for found in pattern.finditer(text)), source
            compiled += 1
    assert compiled > 50
