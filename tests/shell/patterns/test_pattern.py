"""The interface of the pattern layer, in each dialect."""

import pytest

from codework_shell.errors import LimitExceeded
from codework_shell.patterns import Dialect, PatternError, compile_pattern
from codework_shell.text import encode

from .tasks import in_task

BASIC, EXTENDED, AWK, EMACS = Dialect.BASIC, Dialect.EXTENDED, Dialect.AWK, Dialect.EMACS
PERL, ONIGURUMA, RUST = Dialect.PERL, Dialect.ONIGURUMA, Dialect.RUST


@pytest.mark.parametrize(
    ("dialect", "source", "text", "matches"),
    [
        (Dialect.FIXED, "a.*", "ab a.*", ["a.*"]),
        (BASIC, r"a\{2\}\|b+", "aaa b+", ["aa", "b+"]),
        (BASIC, r"*a^b$c", "*a^b$c", ["*a^b$c"]),
        (BASIC, r"\(a*\)b\1", "aabaa", ["aabaa"]),
        (BASIC, r"\(.\)\1", "xééy", ["éé"]),
        (EXTENDED, "a|ab|abc", "abcd", ["abc"]),
        (EXTENDED, "a*(ab)?", "aab", ["aab"]),
        (EXTENDED, "x*", "axb", ["", "x", ""]),
        (EXTENDED, "x*", "é", ["", ""]),
        (EXTENDED, "[]a-]+", "x]a-y", ["]a-"]),
        (EXTENDED, r"[\w]+", "a\\w", ["\\w"]),
        (EXTENDED, "[[:alpha:]]+", "naïve 1 жук", ["naïve", "жук"]),
        (EXTENDED, r"\<.", "éa bc", ["é", "b"]),
        (EXTENDED, r"\bcaf\b", "café caf", ["caf"]),
        (EXTENDED, ".+", "a\udcffb\nc", ["a", "b\nc"]),
        (EXTENDED, "\udcff.", "a\udcffb", ["\udcffb"]),
        (EXTENDED, "a{1500}", "a" * 1600, ["a" * 1500]),
        (AWK, r"[\]\t]\/\101\y", "\t/A", ["\t/A"]),
        (AWK, "a{|+", "a{ +", ["a{", "+"]),
        (EMACS, r".+\.\(js\|md\)", "a.md", ["a.md"]),
        (EMACS, "a{2}", "aa a{2}", ["a{2}"]),
        (PERL, "a|ab", "ab", ["a"]),
        (PERL, r"é \K\w+", "é one é two", ["one", "two"]),
        (PERL, r"(?<=\$)\d+(?!\d*%)", "$12 $34%", ["12"]),
        (PERL, r"\((?:[^()]++|(?R))*\)", "x(a(b))y", ["(a(b))"]),
        (PERL, r"\Qa.b\E+", "a.bb axb", ["a.bb"]),
        (PERL, r"\w+", "café", ["caf"]),
        (PERL, "(?i)a(?-i)b", "AB Ab", ["Ab"]),
        (ONIGURUMA, r"\w+$", "a café\n", ["café"]),
        (ONIGURUMA, r"(?x) a \s b # c", "a b", ["a b"]),
        (RUST, r"[\p{Greek}&&\p{Lu}]|[a-z--b]", "αΩab", ["Ω", "a"]),
        (RUST, r"(?i)É+", "éÉ", ["éÉ"]),
    ],
)
@in_task
def test_matches_in_str_and_in_bytes(dialect, source, text, matches):
    pattern = compile_pattern(source, dialect)
    assert [found[0] for found in pattern.finditer(text)] == matches
    assert [found[0] for found in pattern.finditer(encode(text))] == [encode(match) for match in matches]
    assert pattern.test(text)


@in_task
def test_groups_have_names_and_spans_in_the_units_of_the_text():
    pattern = compile_pattern(r"(?<word>\w+)(!)?-(\d)", ONIGURUMA)
    assert pattern.group_names == {"word": 1}
    assert pattern.group_count == 3
    found = pattern.search("… né-1")
    assert found.groups() == ("né", None, "1")
    assert (found.span(1), found.span(2)) == ((2, 4), (-1, -1))
    assert pattern.search("… né-1".encode()).span(1) == (4, 7)


@in_task
def test_anchoring_and_positions():
    pattern = compile_pattern("é|éb", EXTENDED)
    assert pattern.match("aéb") is None
    assert pattern.match("aéb", 1).span() == (1, 3)
    assert pattern.fullmatch("éb")[0] == "éb"
    assert pattern.fullmatch("ébc") is None
    assert compile_pattern("^a", EXTENDED).search("aa", 1) is None
    assert compile_pattern("^a", EXTENDED, multiline=True).search("a\na", 1).span() == (2, 3)


@in_task
def test_an_empty_match_may_abut_only_on_request():
    pattern = compile_pattern("a*", ONIGURUMA)
    assert [found.span() for found in pattern.finditer("ab", abutting=True)] == [(0, 1), (1, 1), (2, 2)]


@pytest.mark.parametrize(
    ("dialect", "source", "message"),
    [
        (BASIC, r"\(a", "Unmatched ( or \\("),
        (BASIC, r"a\{1", "Unmatched \\{"),
        (BASIC, r"\1", "Invalid back reference"),
        (EXTENDED, "a{2,1}", "Invalid content of \\{\\}"),
        (EXTENDED, "*a", "Invalid preceding regular expression"),
        (EXTENDED, "[z-a]", "Invalid range end"),
        (EXTENDED, "[[:nope:]]", "Invalid character class name"),
        (EXTENDED, "a\\", "Trailing backslash"),
        (PERL, "(a", "missing closing parenthesis"),
        (ONIGURUMA, "[a", "premature end of char-class"),
        (RUST, r"(a)\1", "backreferences are not supported"),
    ],
)
def test_errors(dialect, source, message):
    with pytest.raises(PatternError) as caught:
        compile_pattern(source, dialect)
    assert caught.value.message == message


@pytest.mark.parametrize("source", ["(a*)*b", "(a|aa)+b", "a*a*a*a*a*a*b", "(.*a){20}b", "a+b"])
@in_task
def test_catastrophic_patterns_are_linear(source):
    text = "a" * 200_000
    pattern = compile_pattern(source, EXTENDED)
    assert pattern.native(text) is None
    assert pattern.search(text) is None


@pytest.mark.parametrize(
    "source", ["^(?:(?=a*$)a)*b", r"^(a+)(?:\1a)*b", "(?:(?:a|a)*b?)?c", "^(?:a?){30}a{30}b"]
)
def test_the_standard_engine_is_refused_what_would_take_it_long(source):
    assert compile_pattern(source, PERL).native("a" * 5000) is None


@in_task
def test_a_pattern_that_backtracks_only_to_reach_the_end_is_linear():
    assert compile_pattern("a*" * 8, EXTENDED).fullmatch("a" * 20_000 + "b") is None


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("(" * 500 + ")" * 500, "nested"),
        ("a" + "*" * 500, "nested"),
        ("((a{1000}){1000}){1000}", "too big"),
        (r"^((a|aa)+)+\2\1b", "backtracking limit"),
    ],
)
@in_task
@pytest.mark.slow
def test_limits_name_themselves(source, limit):
    with pytest.raises(LimitExceeded, match=limit):
        compile_pattern(source, EXTENDED).search("a" * 200 + "cb")
