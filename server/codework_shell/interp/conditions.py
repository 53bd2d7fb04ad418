"""`[[ ]]` and `(( ))`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from codework_shell.expand import arithmetic, words
from codework_shell.expand.arrays import Indexed
from codework_shell.expand.errors import ArithmeticFailure
from codework_shell.expand.lazy import lazily
from codework_shell.expand.pattern import compile_pattern
from codework_shell.expand.pattern_syntax import escape
from codework_shell.expand.scope import Text
from codework_shell.expand.variables import INDEXED
from codework_shell.process import predicates, traps
from codework_shell.process.state import Located, Run, State
from codework_shell.process.tracing import trace
from codework_shell.runtime import tick
from codework_shell.slices import substitute
from codework_shell.syntax import nodes
from codework_shell.syntax.quoting import mark_characters
from codework_shell.tuning import FAST_PATHS, cache_size

if TYPE_CHECKING:
    from codework_shell.patterns import Pattern

Check = Callable[[State], bool]

_REGEX_SPECIALS = "\\.[]()*+?{}|^$"
_MARKED = re.compile(r"[\0\\].|(\[\^?\]?(?>\[:\w{1,8}:\]|\0.|[^]\0]){0,500}+\])", re.S)
_EMPTY = "''"
_WILDCARD = re.compile(r"[\\*?\[(]")


class _BadRegex(Exception):
    pass


def compile_arithmetic(node: nodes.Arithmetic) -> Run:
    expression = words.compile_arithmetic(node.expression)

    def run(sh: State) -> int:
        sh.command = node
        try:
            value = evaluate_watched(sh, node, expression) if sh.watched else expression.evaluate(sh)
        except ArithmeticFailure as error:
            error.reported(sh, "((: ")
            value = 0
        if value:
            sh.status = sh.pipe_status = 0
            return 0
        return traps.finish(sh, 1)

    return run


def evaluate_watched(
    sh: State, node: Located, expression: arithmetic.Expression, shown: Callable[[str], str] = str
) -> int:
    traps.before_command(sh, node)
    text = expression.expand(sh)
    trace(sh, f"(( {shown(text)} ))")
    return arithmetic.evaluate(sh, text)


def compile_conditional(node: nodes.Conditional) -> Run:
    check = _compile(node.test, traced=False)
    traced = lazily(lambda: _compile(node.test, traced=True))

    def run(sh: State) -> int:
        sh.command = node
        try:
            if sh.watched:
                traps.before_command(sh, node)
                status = 0 if traced(sh) else 1
            else:
                status = 0 if check(sh) else 1
        except _BadRegex:
            status = 2
        sh.status = sh.pipe_status = status
        if status and not sh.tested:
            traps.failed(sh)
        return status

    return run


def _compile(test: nodes.Test, traced: bool, sign: str = "") -> Check:
    tick()
    match test:
        case nodes.GroupedTest(inner):
            return _compile(inner, traced)
        case nodes.NegatedTest(inner):
            negated = _compile(inner, traced, "! ")
            return lambda sh: not negated(sh)
        case nodes.JoinedTests(operator, tests):
            return _joined([_compile(inner, traced) for inner in tests], operator == "||")
        case nodes.UnaryTest():
            return _unary(test, sign if traced else None)
        case nodes.BinaryTest():
            return _binary(test, sign) if traced else _comparison(test) or _binary(test, None)


def _joined(checks: list[Check], decisive: bool) -> Check:
    def check(sh: State) -> bool:
        for step in checks:
            tick()
            if step(sh) == decisive:
                return decisive
        return not decisive

    return check


def _reread(word: nodes.Word) -> Text:
    """Quotes what is expanded inside `map[$key]`, because the test will expand the subscript again."""
    return words.compile_arithmetic(word).expand if "[" in word.text else words.compile_text(word)


def _unary(test: nodes.UnaryTest, sign: str | None) -> Check:
    name = test.operator
    expand = _reread(test.operand) if name == "-v" else words.compile_text(test.operand)
    if sign is None and name in ("-n", "-z"):
        return (lambda sh: expand(sh) != "") if name == "-n" else (lambda sh: expand(sh) == "")

    def check(sh: State) -> bool:
        operand = expand(sh)
        if sign is not None:
            trace(sh, f"[[ {sign}{name} {operand or _EMPTY} ]]")
        return predicates.unary_test(sh, name, operand)

    return check


def _comparison(test: nodes.BinaryTest) -> Check | None:
    """The fast paths of `==` and `!=`."""
    if not FAST_PATHS or test.operator not in ("=", "==", "!="):
        return None
    left, wanted = words.compile_text(test.left), test.operator != "!="
    matcher = words.compile_matcher(test.right, extglob=True)
    text = words.constant_text(test.right.parts)
    if text is None or _WILDCARD.search(text) or text.startswith("~"):

        def matches(sh: State) -> bool:
            subject = left(sh)
            return matcher(sh).matches(subject) == wanted

        return matches
    return lambda sh: (
        (matcher(sh).matches(left(sh)) if "nocasematch" in sh.options else left(sh) == text) == wanted
    )


def _mark_quoted(text: str) -> str:
    """Puts a NUL, which no value holds, before each character that a regex must take literally."""
    return mark_characters(text, _REGEX_SPECIALS, "\0")


def _escape_marked(source: str) -> str:
    """Between brackets a backslash would stand for itself, so none is added there."""
    if "\0" not in source:
        return source
    return substitute(_MARKED, lambda found: found[0].replace("\0", "" if found[1] else "\\"), source)


def _right_side(test: nodes.BinaryTest) -> Text:
    if test.operator not in ("=", "==", "!=", "=~"):
        return words.compile_text(test.right)
    finish = _escape_marked if test.operator == "=~" else str
    source = words.compile_escaped(test.right, _mark_quoted if test.operator == "=~" else escape)
    if isinstance(source, str):
        constant = finish(source)
        return lambda sh: constant
    return lambda sh: finish(source(sh))


def _binary(test: nodes.BinaryTest, sign: str | None) -> Check:
    """`sign` is None, or what `set -x` shows in front of the test."""
    name = test.operator
    compare = predicates.INTEGER_TESTS.get(name)
    expand_left = _reread(test.left) if compare else words.compile_text(test.left)
    expand_right = _reread(test.right) if compare else _right_side(test)

    def check(sh: State) -> bool:
        left, right = expand_left(sh), expand_right(sh)
        if sign is not None:
            trace(sh, f"[[ {sign}{left or _EMPTY} {name} {right or _EMPTY} ]]")
        if compare:
            try:
                return compare(arithmetic.evaluate(sh, left), arithmetic.evaluate(sh, right))
            except ArithmeticFailure as error:
                error.reported(sh, "[[: ")
                return False
        if name == "=~":
            return _search(sh, left, right)
        if name in ("=", "==", "!="):
            return compile_pattern(right, True, "nocasematch" in sh.options).matches(left) == (name != "!=")
        return predicates.binary_test(sh, name, left, right)

    return check


def _compile_regex(source: str, ignore_case: bool) -> Pattern:
    # Imported here because most scripts use no regex, and the engines are slow to load.
    from codework_shell import patterns

    try:
        return patterns.compile_pattern(
            source, patterns.Dialect.EXTENDED, ignore_case=ignore_case, dot_all=True
        )
    except patterns.PatternError:
        raise _BadRegex from None


_cached_regex = functools.lru_cache(cache_size(16))(_compile_regex)


def _search(sh: State, subject: str, source: str) -> bool:
    regex = (_cached_regex if len(source) < 200 else _compile_regex)(source, "nocasematch" in sh.options)
    found = regex.search(subject)
    groups = [found[number] or "" for number in range(regex.group_count + 1)] if found else []
    sh.vars.bind_global("BASH_REMATCH", (Indexed(groups), INDEXED))
    return found is not None
