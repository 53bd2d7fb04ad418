"""Searching, editing and formatting strings."""

import hashlib
import re
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import groupby, islice

from codework_shell.patterns import Match, Pattern, parse_template
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps
from codework_shell.text import encode
from codework_shell.tuning import step
from codework_shell.width import display_width

from ......formats.directives import Directive, Directives
from ...sizes import fit_items, fit_text, join, split, translate
from ..errors import EvaluationError
from ..registry import define, function
from ..values import Regex, Value, cast_error, grouped, integer, leaves, make_regex, natural, number, string

Edit = tuple[int, int, str]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]*+)\}")
_DIRECTIVES = Directives("-+ #0", lengths="l")
_REGEX_MARKS = {ord(mark): "\\" + mark for mark in "\\.+*?()|[]{}^$#&-~"}
_NORMALIZED_AT_ONCE = step(4096)
_LONGEST_NAME = 64 * 1024
_LETTERS = {
    ord(pair[0]): pair[1:]
    for pair in "ßss æae ÆAE œoe ŒOE øo ØO ðd ÐD þth ÞTh łl ŁL đd ĐD ıi ‘' ’' “\" ”\" –- —--".split()  # noqa: SIM905
}
_SOUNDS = {
    letter: str(code)
    for code, group in enumerate(["AEIOUY", "BFPV", "CGJKQSXZ", "DT", "L", "MN", "R"])
    for letter in group
}
_FINE_SOUNDS = {
    letter: str(code)
    for code, group in enumerate(["AEHIOUWY", "BP", "FV", "CKS", "GJ", "QXZ", "DT", "L", "MN", "R"])
    for letter in group
}


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Puts new text in the place of each span. The spans are in order, and do not overlap."""
    parts: list[str] = []
    at, size = 0, len(text)
    for start, end, new in edits:
        tick()
        fit_text(size := size + len(new) - (end - start))
        parts += (text[at:start], new)
        at = end
    return "".join(parts) + text[at:]


def matches(pattern: Pattern, text: str) -> Iterator[Match[str]]:
    for match in pattern.finditer(text):
        tick()
        yield match


def expand_references(template: str, pattern: Pattern, match: Match[str]) -> str:
    parts = parse_template(template, pattern)
    return join("", [part if isinstance(part, str) else match[part] or "" for part in parts])


def substitute(pattern: Pattern, text: str, template: str) -> str:
    found = matches(pattern, text)
    return splice(text, ((*match.span(0), expand_references(template, pattern, match)) for match in found))


def to_ascii(text: str) -> str:
    """Takes the accents off Latin letters. Other scripts are left as they are."""
    parts = []
    for start in range(0, len(text), _NORMALIZED_AT_ONCE):
        tick()
        letters = unicodedata.normalize("NFKD", text[start : start + _NORMALIZED_AT_ONCE].translate(_LETTERS))
        parts.append(unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters)))
    fit_text(sum(map(len, parts)))
    return "".join(parts)


@function("split")
def _split(text: Value, separator: Value, max: Value = None) -> list[str]:
    text, most = string(text), None if max is None else natural(max)
    if type(separator) is not Regex:
        return split(text, string(separator), -1 if most is None else most)
    parts, at = [], 0
    for match in islice(matches(separator.pattern, text), most):
        start, end = match.span(0)
        parts.append(text[at:start])
        fit_items(len(parts))
        at = end
    return [*parts, text[at:]]


@function("count")
def _count(text: Value, pattern: Value) -> int:
    if type(pattern) is Regex:
        return sum(1 for _ in matches(pattern.pattern, string(text)))
    return string(text).count(string(pattern))


@function("match")
def _match(text: Value, regex: Value, group: Value = 0) -> str | None:
    if type(regex) is not Regex:
        raise cast_error(regex, "regex")
    found = regex.pattern.search(string(text))
    return found[natural(group)] if found and natural(group) <= regex.pattern.group_count else None


@function("replace")
def _replace(text: Value, pattern: Value, replacement: Value) -> str:
    whole, new = string(text), string(replacement)
    if type(pattern) is Regex:
        return substitute(pattern.pattern, whole, new)
    old = string(pattern)
    fit_text(len(whole) + whole.count(old) * (len(new) - len(old)))
    return whole.replace(old, new)


@function("fmt")
def _fmt(format: Value, value: Value, *more: Value) -> str:
    names = value if type(value) is dict and not more else None
    rest = [] if names is not None else [value, *more][::-1]

    def edits() -> Iterator[Edit]:
        for mark in _PLACEHOLDER.finditer(string(format)):
            tick()
            if not mark[1] and rest:
                yield *mark.span(), string(rest.pop())
            elif names and mark[1] in names:
                yield *mark.span(), string(names[mark[1]])

    return splice(string(format), edits())


@function("printf")
def _printf(format: Value, value: Value, *more: Value) -> str:
    rest = leaves([value, *more])

    def fill(directive: Directive) -> str:
        letter, layout = directive.letter, directive.layout
        if not letter or letter not in "sdiuxXofFeEgG" or (layout.precision or 0) > 999:
            raise EvaluationError(f"invalid directive {directive.text}")
        fit_text(layout.width)
        for item in rest:
            if letter in "diuxXo":
                return layout.integer(integer(item), letter)
            return layout.for_python(letter) % (string(item) if letter == "s" else number(item))
        raise EvaluationError("has too few arguments for its format")

    pieces, length = [], 0
    for piece in _DIRECTIVES.parse(string(format)):
        pieces.append(piece if isinstance(piece, str) else fill(piece))
        fit_text(length := length + len(pieces[-1]))
    text = "".join(pieces)
    for _ in rest:
        raise EvaluationError("has too many arguments for its format")
    return text


@function("numfmt")
def _numfmt(x: Value, thousands_sep: Value = None, comma: Value = False, significance: Value = 5) -> str:
    separator = ",."[bool(comma)] if thousands_sep is None else string(thousands_sep)[:16]
    marks = {ord(","): separator, ord("."): ".,"[bool(comma)]}
    return grouped(number(x), natural(significance)).translate(marks)


@function("bytesize")
def _bytesize(count: Value) -> str:
    size = natural(count)
    power = (len(str(size)) - 1) // 3
    return f"{size / 1000**power:.1f} {'kMGTPE'[power - 1]}B" if power else f"{size} B"


def _pad(share_before: float, text: Value, width: Value, char: Value = " ") -> str:
    if len(string(char)) != 1:
        raise EvaluationError("needs exactly one character to pad with")
    fit_text(natural(width))
    room = max(0, natural(width) - display_width(string(text)[: 4 * natural(width)]))
    before = int(room * share_before)
    return string(char) * before + string(text) + string(char) * (room - before)


def _trim(strip: Callable[[str, str | None], str], text: Value, chars: Value = None) -> str:
    whole = string(text)
    if chars is None:
        return strip(whole, None)
    # Each character that goes is looked for among all of `chars`.
    fit_text(len(whole) * (1 + len(string(chars)) // 16))
    return strip(whole, string(chars))


def _capitals(name: Value) -> str:
    return re.sub("[^A-Z]", "", to_ascii(string(name)[:_LONGEST_NAME]).upper())


@function("soundex")
def _soundex(name: Value) -> str:
    letters = _capitals(name)
    codes = [
        code
        for code, _ in groupby(
            _SOUNDS.get(letter, "0") for letter in letters[:1] + re.sub("[HW]", "", letters[1:])
        )
    ]
    return letters and (letters[0] + "".join(codes[1:]).replace("0", "") + "000")[:4]


@function("refined_soundex")
def _refined_soundex(name: Value) -> str:
    letters = _capitals(name)
    return letters[:1] + "".join(code for code, _ in groupby(map(_FINE_SOUNDS.__getitem__, letters)))


@function("fingerprint")
def _fingerprint(text: Value) -> str:
    words = set()
    for word in re.finditer(r"\w+", to_ascii(string(text)).lower()):
        tick()
        words.add(word[0])
    return " ".join(sort_in_steps(list(words)))


def _recase(change: Callable[[str], str], text: Value) -> str:
    changed = change(string(text))
    fit_text(len(changed))
    return changed


define(
    {
        "lower": partial(_recase, str.lower),
        "upper": partial(_recase, str.upper),
        "escape_regex": lambda text: translate(string(text), _REGEX_MARKS),
        "trim": partial(_trim, str.strip),
        "ltrim": partial(_trim, str.lstrip),
        "rtrim": partial(_trim, str.rstrip),
        "pad": partial(_pad, 0.5),
        "lpad": partial(_pad, 1),
        "rpad": partial(_pad, 0),
        "startswith": lambda text, prefix: string(text).startswith(string(prefix)),
        "endswith": lambda text, suffix: string(text).endswith(string(suffix)),
        "to_fixed": lambda x, precision: f"{number(x):.{min(natural(precision), 16)}f}",
        "regex": lambda text: make_regex(string(text)),
        "unidecode": lambda text: to_ascii(string(text)),
        "md5": lambda text: hashlib.md5(encode(string(text)), usedforsecurity=False).hexdigest(),
    }
)
define({"uuid": lambda: str(uuid.uuid4())}, "effect")
