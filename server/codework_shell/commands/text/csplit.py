"""csplit."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ...formats.directives import Directives
from ...patterns import Dialect, Pattern, PatternError, compile_pattern
from ...runtime import tick
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_value
from ..sizes import parse_count, read_size
from .inputs import batches, check_operands, hold_whole_lines

_DIRECTIVES = Directives("-0#'")
_FOR_EVER = 2**63


@dataclass
class Rule:
    text: str
    pattern: Pattern | None
    number: int
    """The line, or with a pattern the offset from the line that matches."""
    times: int = 1


def _rule(text: str) -> Rule:
    if text[:1] not in ("/", "%"):
        number = read_size(text, "")
        if number is None:
            raise CommandError(f"{quote_value(text)}: invalid pattern")
        if not number:
            raise CommandError(f"{text}: line number must be greater than zero")
        return Rule(text, None, number)
    source, closed, offset = text[1:].rpartition(text[0])
    if not closed:
        raise CommandError(f"{text}: closing delimiter '{text[0]}' missing")
    if not re.fullmatch(r"([-+]?[0-9]{1,18})?", offset):
        raise CommandError(f"{quote_value(text)}: integer expected after delimiter")
    try:
        return Rule(text, compile_pattern(source, Dialect.GREP_BASIC), int(offset or 0))
    except PatternError as error:
        raise CommandError(f"{quote_value(text)}: invalid regular expression: {error.message}") from None


def _rules(texts: list[str]) -> list[Rule]:
    rules: list[Rule] = []
    last_line = 0
    for text in texts:
        if rules and (found := re.fullmatch(r"\{(\*|[0-9]{1,18})\}", text)):
            rules[-1].times = _FOR_EVER if found[1] == "*" else int(found[1]) + 1
            continue
        rules.append(rule := _rule(text))
        if not rule.pattern:
            if rule.number < last_line:
                raise CommandError(
                    f"line number {quote_value(text)} is smaller than preceding line number, {last_line}"
                )
            last_line = rule.number
    return rules


def _search(pattern: Pattern, lines: list[bytes], start: int) -> int | None:
    for index in range(start, len(lines)):
        if pattern.test(lines[index].removesuffix(b"\n")):
            return index
        tick()
    return None


def _sections(lines: list[bytes], rules: list[Rule], suppress: bool) -> Iterator[list[bytes]]:
    start = searched = 0
    for rule in rules:
        for repetition in range(rule.times):
            if rule.pattern:
                found = _search(rule.pattern, lines, searched)
                cut = len(lines) if found is None else found + rule.number
                in_range = start <= cut <= len(lines)
                searched = max(found or 0, cut) + 1
            else:
                cut = max(start, rule.number * (repetition + 1) - 1)
                found, in_range, searched = cut, cut < len(lines), max(searched, cut)
            if rule.text[0] != "%":
                yield lines[start : max(start, cut)]
            if found is None and rule.times == _FOR_EVER:
                return
            if found is None or not in_range:
                problem = "match not found" if found is None else "line number out of range"
                again = f" on repetition {repetition}" * bool(repetition)
                raise CommandError(f"{quote_value(rule.text)}: {problem}{again}")
            start = cut + suppress
            tick()
    yield lines[start:]


def _suffix(form: str) -> Callable[[int], str]:
    before, directives, after = _DIRECTIVES.parse_single(form)
    if not directives:
        raise CommandError("missing % conversion specification in suffix")
    layout, letter = directives[0].layout, directives[0].letter
    if not letter:
        raise CommandError("missing conversion specifier in suffix")
    if letter not in "diuoxX":
        raise CommandError(f"invalid conversion specifier in suffix: {letter}")
    if directives[1:]:
        raise CommandError("too many % conversion specifications in suffix")
    return lambda number: before + layout.integer(number, letter) + after


@command(
    "csplit",
    "Cut FILE at the PATTERNs into the files xx00, xx01 and so on, and print their sizes.",
    usage="[OPTION]... FILE PATTERN...",
    options="""
    -f, --prefix=PREFIX         start the names with PREFIX
    -b, --suffix-format=FORMAT  end them with this printf format, not %02d
    -n, --digits=DIGITS         end them with so many digits
    -k, --keep-files            keep the files after an error
        --suppress-matched      leave out the lines at which it cuts
    -s, -q, --quiet, --silent   do not print the sizes
    -z, --elide-empty-files     make no empty files
    A PATTERN is a line number; /RE/[OFFSET]; %RE%[OFFSET], which skips; or {N} or {*}, which repeats.
    """,
)
def csplit(context: Context, arguments: Arguments) -> None:
    check_operands(arguments.operands, 2, _FOR_EVER)
    source, rules = arguments.operands[0], _rules(arguments.operands[1:])
    digits = min(parse_count(arguments.get("digits", "2"), "invalid number"), 999)
    suffix = _suffix(arguments.get("suffix-format", f"%0{digits}d"))
    try:
        with context.open(source) as stream:
            lines, _ = hold_whole_lines(context.blocks(stream))
    except OSError as error:
        raise CommandError(f"cannot open {quote(source)} for reading: {error.strerror}") from None
    made: list[str] = []
    try:
        for section in _sections(lines, rules, "suppress-matched" in arguments):
            if section or "elide-empty-files" not in arguments:
                name = arguments.get("prefix", "xx") + suffix(len(made))
                with context.fs.open(name, "w") as output:
                    made.append(name)
                    for batch in batches(section):
                        output.write(b"".join(batch))
                if "quiet" not in arguments:
                    context.print(str(sum(map(len, section))))
    except CommandError:
        for name in made if "keep-files" not in arguments else ():
            context.fs.unlink(name)
            tick()
        raise
