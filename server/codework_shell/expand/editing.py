"""The operators of parameter expansion that edit a value by a pattern: `#`, `%`, `/`, `^`, `,` and `~`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from codework_shell.expand import access
from codework_shell.expand.lazy import lazily
from codework_shell.expand.pattern import Pattern, compile_pattern
from codework_shell.expand.pattern_syntax import escape
from codework_shell.expand.scope import Scope, Text, WordCompiler
from codework_shell.expand.sizes import check_length
from codework_shell.runtime import tick
from codework_shell.slices import SLICE, by_slices, find, find_all, find_last
from codework_shell.syntax.nodes import Parameter, Word
from codework_shell.syntax.quoting import mark_characters
from codework_shell.tuning import FAST_PATHS

Edit = Callable[[Scope, str], str]
Matcher = Callable[[Scope], Pattern]

_STAR_AND_TEXT = re.compile(r"(\*?)([^\\*?\[(]+)(\*?)")
_REPLACEMENT_SPECIAL = re.compile(r"\\([\\&])|&")


def compile_matcher(source: str | Text, extglob: bool = False, folds: bool = True) -> Matcher:
    """`folds` says whether `nocasematch` applies to the pattern."""
    tick()
    options: frozenset[str] | None = None
    pattern: Pattern

    def matcher(sh: Scope) -> Pattern:
        nonlocal options, pattern
        if sh.options is options:
            return pattern
        text = source if isinstance(source, str) else source(sh)
        made = compile_pattern(
            text, extglob or "extglob" in sh.options, folds and "nocasematch" in sh.options
        )
        if isinstance(source, str):
            options, pattern = sh.options, made
        return made

    return matcher


def compile_edit(node: Parameter, inner: WordCompiler) -> Edit:
    assert node.operand
    source = inner.escaped(node.operand, escape)
    if node.operator[0] in "#%":
        return _trim_at_text(node.operator, source) or _trim(node.operator, source)
    if node.operator[0] == "/":
        return _replace(node.operator, source, node.second or Word([], ""), inner)
    return _change_case(node.operator, node.operand, source)


def _subject(sh: Scope, text: str, pattern: Pattern) -> str:
    """In a locale of bytes, a wildcard matches one byte."""
    if text.isascii() or not sh.is_bytewise() or pattern.literal is not None:
        return text
    return access.to_single_bytes(text)


def _trim_at_text(operator: str, source: str | Text) -> Edit | None:
    """The usual patterns, such as `##*/` and `%.py`, need only a method of `str`."""
    found = _STAR_AND_TEXT.fullmatch(source) if FAST_PATHS and isinstance(source, str) else None
    if not found:
        return None
    mark, size = found[2], len(found[2])
    match found[1], operator, found[3]:
        case "", "#" | "##", "":
            return lambda sh, text: text.removeprefix(mark)
        case "", "%" | "%%", "":
            return lambda sh, text: text.removesuffix(mark)
        case "*", "#", "":
            return lambda sh, text: text[at + size :] if (at := find(text, mark)) >= 0 else text
        case "*", "##", "":
            return lambda sh, text: text[at + size :] if (at := find_last(text, mark)) >= 0 else text
        case "", "%", "*":
            return lambda sh, text: text[:at] if (at := find_last(text, mark)) >= 0 else text
        case "", "%%", "*":
            return lambda sh, text: text[:at] if (at := find(text, mark)) >= 0 else text
    return None


def _trim(operator: str, source: str | Text) -> Edit:
    matcher, longest = compile_matcher(source, folds=False), len(operator) == 2

    def trim(sh: Scope, text: str) -> str:
        pattern = matcher(sh)
        text = _subject(sh, text, pattern)
        if operator[0] == "#":
            return text[max(pattern.prefix(text, longest), 0) :]
        return text[: len(text) - max(pattern.suffix(text, longest), 0)]

    return trim


def _escape_replacement(text: str) -> str:
    return mark_characters(text, "\\&")


def _replace(operator: str, search: str | Text, replacement: Word, inner: WordCompiler) -> Edit:
    matcher = compile_matcher(search)
    escaped = inner.escaped(replacement, _escape_replacement)
    template: Text = (lambda sh: escaped) if isinstance(escaped, str) else escaped
    plain = lazily(lambda: inner.text(replacement))

    def replace(sh: Scope, text: str) -> str:
        pattern = matcher(sh)
        text = _subject(sh, text, pattern)
        around = _around_matches(template(sh)) if "patsub_replacement" in sh.options else [plain(sh)]
        if pattern.literal and operator in ("/", "//") and not pattern.ignore_case:
            return replace_text(text, pattern.literal, _filled(around, pattern.literal), operator == "//")
        pieces: list[str] = []
        position = length = 0
        for start, end in _spans(operator, pattern, text):
            tick()
            pieces += text[position:start], _filled(around, text[start:end])
            length += start - position + len(pieces[-1])
            check_length(length)
            position = end
            if operator == "/":
                break
        return "".join(pieces) + text[position:]

    return replace


def replace_text(text: str, old: str, new: str, every: bool) -> str:
    if not every:
        check_length(len(text) + len(new))
        return text[:at] + new + text[at + len(old) :] if (at := find(text, old)) >= 0 else text
    pieces, position, length = [], 0, 0
    while position < len(text):
        part = text[position : position + SLICE + 2 * len(old)]
        if len(old) > 1 and position + len(part) < len(text):
            # What may be the start of a match is left for the next round.
            part = part[: len(part) - min(len(part.split(old)[-1]), len(old) - 1)]
        length += len(part) + (len(new) - len(old)) * part.count(old)
        check_length(length)
        tick()
        pieces.append(part.replace(old, new))
        position += len(part)
    return "".join(pieces)


def _filled(around: list[str], matched: str) -> str:
    check_length(len(matched) * (len(around) - 1))
    return matched.join(around)


def _around_matches(template: str) -> list[str]:
    """The replacement, split at each `&` that stands for what was matched."""
    if "&" not in template and "\\" not in template:
        return [template]
    around, pieces, position = [], [], 0
    for found in find_all(_REPLACEMENT_SPECIAL, template):
        pieces.append(template[position : found.start()] + (found[1] or ""))
        position = found.end()
        if not found[1]:
            around.append("".join(pieces))
            pieces.clear()
    return [*around, "".join(pieces) + template[position:]]


def _spans(operator: str, pattern: Pattern, text: str) -> Iterable[tuple[int, int]]:
    if operator == "/#":
        length = pattern.prefix(text, True)
        return [(0, length)] if length >= 0 else []
    if operator == "/%":
        length = pattern.suffix(text, True)
        return [(len(text) - length, len(text))] if length >= 0 else []
    return pattern.occurrences(text) if pattern.pieces else []


def _swap_case(text: str) -> str:
    return "ß".join(part.swapcase() for part in text.split("ß"))


def _change_case(operator: str, word: Word, source: str | Text) -> Edit:
    change = {"^": access.to_upper, ",": str.lower, "~": _swap_case}[operator[0]]
    matcher = compile_matcher(source, folds=False)

    def edit(sh: Scope, text: str) -> str:
        head, tail = (text, "") if len(operator) == 2 else (text[:1], text[1:])
        pattern = matcher(sh)
        if not word.parts and (head.isascii() or not sh.is_bytewise()):
            return by_slices(change, head) + tail
        changed = []
        for character in head:
            tick()
            applies = pattern.matches(character) if word.parts else character.isascii()
            changed.append(change(character) if applies else character)
        return "".join(changed) + tail

    return edit
