"""Compiles words to the fields of a command line: braces, expansions, splitting, then globbing."""

from __future__ import annotations

import re

from codework_shell.expand import access, parameters, words
from codework_shell.expand.braces import expand_braces, has_braces
from codework_shell.expand.errors import ShellError
from codework_shell.expand.lazy import lazily
from codework_shell.expand.pathnames import expand_pathnames
from codework_shell.expand.pattern_syntax import escape
from codework_shell.expand.scope import Fields, Operand, Piece, Scope, Text
from codework_shell.expand.sizes import LARGE, check_count, join, without_empty
from codework_shell.expand.splitting import DEFAULT_IFS, Separators, separators
from codework_shell.expand.tilde import Tilde, mark_tildes
from codework_shell.expand.values import Expansion, as_text
from codework_shell.runtime import tick
from codework_shell.slices import SLICE, search
from codework_shell.syntax import nodes
from codework_shell.syntax.nodes import DoubleQuoted, Literal, Parameter, Quoted, Word
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.scanner import ParseError
from codework_shell.tuning import shortcut_up_to

_WILDCARD = re.compile(r"[*?(]|\[(?!\Z)")
_MAY_EXPAND = re.compile(r"[*?(\[{~]")
_SPLIT_AT_ONCE = shortcut_up_to(256 * 1024)
_NOT_ONE_FIELD = re.compile(r"[ \t\n*?(\[]")
_NEEDS_PARSING = re.compile(r"""[*?(\[\\'"$`~]""")
_MIXED_CASE = re.compile(r"[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z]")
"""A range that takes in the punctuation between the two alphabets."""
_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*\+?=")

Compiled = str | tuple[Text] | Fields
"""A constant field, exactly one field, or any number."""


def compile_fields(source: list[Word]) -> Fields:
    return combine([compile_word(word) for word in source])


def combine(compiled: list[Compiled]) -> Fields:
    """The result is a new list each time."""
    constants = [item for item in compiled if isinstance(item, str)]
    if len(constants) == len(compiled):
        return lambda sh: constants.copy()
    match compiled:
        case [(text,)]:
            return lambda sh: [text(sh)]
        case [only] if callable(only):
            return only

    def expand(sh: Scope) -> list[str]:
        fields: list[str] = []
        for item in compiled:
            if isinstance(item, str):
                fields.append(item)
            elif isinstance(item, tuple):
                fields.append(item[0](sh))
            else:
                fields += item(sh)
                if len(fields) > LARGE:
                    check_count(len(fields))
        return fields

    return expand


def compile_word(word: Word) -> Compiled:
    tick()
    if len(word.parts) == 1 and type(only := word.parts[0]) is Literal and not search(_MAY_EXPAND, only.text):
        return only.text
    return _braced(word) if has_braces(word) else _unbraced(word)


def _unbraced(word: Word) -> Compiled:
    parts = _with_tildes(word) if "~" in word.text else word.parts
    if len(parts) == 1:
        only = parts[0]
        if isinstance(only, DoubleQuoted) and len(only.parts) == 1 and words.may_be_many(only):
            if isinstance(only.parts[0], Parameter):
                return _quoted_list(parameters.compile_value(only.parts[0], True, words.COMPILER))
        elif isinstance(only, Parameter):
            return _bare(parameters.compile_value(only, False, words.COMPILER))
        elif isinstance(only, nodes.ArithmeticExpansion | nodes.CommandSubstitution | nodes.Backquoted):
            return _bare(words.compile_part(only, False))
    if all(_is_inert(part, part is parts[-1]) for part in parts):
        constant = words.constant_text(parts)
        return (words.compile_parts(parts),) if constant is None else constant
    emit = words.compile_pieces(parts)

    def expand(sh: Scope) -> list[str]:
        pieces: list[Piece] = []
        emit(sh, pieces)
        return _finish(sh, pieces)

    return expand


def _with_tildes(word: Word) -> words.Parts:
    first = word.parts[0] if word.parts else None
    if isinstance(first, Literal) and (found := _ASSIGNMENT.match(first.text)):
        return [Literal(found[0]), *mark_tildes([Literal(first.text[found.end() :]), *word.parts[1:]], True)]
    return mark_tildes(word.parts, False)


def _is_inert(part: nodes.Part | Tilde, last: bool) -> bool:
    if isinstance(part, Literal):
        return not search(_WILDCARD, part.text if last else part.text + " ")
    if isinstance(part, DoubleQuoted):
        return not words.may_be_many(part)
    return isinstance(part, Quoted | Tilde | nodes.ProcessSubstitution)


def _quoted_list(expansion: Expansion) -> Fields:
    """`"$@"` and its kin."""

    def expand(sh: Scope) -> list[str]:
        value = expansion(sh)
        if isinstance(value, Operand):
            pieces: list[Piece] = []
            value.emit(sh, pieces)
            return _finish(sh, pieces) or [""]
        if isinstance(value, str | access.Starred):
            return [as_text(sh, value)]
        return value.copy() if value is sh.given_args else value

    return expand


def _bare(expansion: Expansion) -> Fields:
    """A word that is one unquoted expansion, which seldom needs splitting or globbing."""
    special = _NOT_ONE_FIELD.search

    def expand(sh: Scope) -> list[str]:
        value = expansion(sh)
        if type(value) is str and sh.vars.values.get("IFS") == DEFAULT_IFS and len(value) < _SPLIT_AT_ONCE:
            if not special(value):
                return [value] if value else []
            if not _WILDCARD.search(value):
                return list(filter(None, value.replace("\n", " ").replace("\t", " ").split(" ")))
        pieces: list[Piece] = []
        words.emit_unquoted(sh, pieces, value)
        return _finish(sh, pieces)

    return expand


def _braced(word: Word) -> Fields:
    plain = not _NEEDS_PARSING.search(word.text) and not _MIXED_CASE.search(word.text)
    kept: Fields | None = None
    unexpanded = lazily(lambda: combine([_unbraced(word)]))

    def expand(sh: Scope) -> list[str]:
        nonlocal kept
        if "braceexpand" not in sh.options:
            return unexpanded(sh)
        if kept:
            return kept(sh)
        texts = expand_braces(word.text)
        if plain:
            return without_empty(texts)
        if texts == [word.text]:
            kept = unexpanded
            return kept(sh)
        if len(texts) <= 64:
            kept = _reparsed_fields(texts)
            return kept(sh)
        return _one_by_one(sh, texts)

    return expand


def _reparsed_fields(texts: list[str]) -> Fields:
    return combine([_unbraced(reparsed(text)) for text in texts if text])


def _one_by_one(sh: Scope, texts: list[str]) -> list[str]:
    """Compiles and expands one word at a time, so that a million words need little memory."""
    fields: list[str] = []
    for text in texts:
        fields += _reparsed_fields([text])(sh)
        check_count(len(fields))
    return fields


def reparsed(text: str) -> Word:
    try:
        return inner_parser(text).whole_word()
    except ParseError as error:
        raise ShellError(f"bad substitution: {error.message}") from None


def _finish(sh: Scope, pieces: list[Piece]) -> list[str]:
    if len(pieces) < 8 and sh.vars.values.get("IFS") == DEFAULT_IFS:
        # As in `$folder/$name`: there is seldom anything to split or to glob.
        whole = "".join([text[:SLICE] for text, _ in pieces])
        if 0 < len(whole) < SLICE and not _NOT_ONE_FIELD.search(whole):
            return [whole]
    builder = _FieldBuilder(sh)
    for text, kind in pieces:
        tick()
        if kind == words.EXPANDED:
            for start in range(0, len(text), SLICE):
                builder.split(text[start : start + SLICE], separators(sh))
        elif kind == words.BREAK:
            builder.end_field()
        else:
            builder.pieces.append((text, kind))
    builder.end_field()
    return builder.fields


def _is_wild(piece: Piece) -> bool:
    return piece[1] != words.QUOTED and search(_WILDCARD, piece[0] + " ") is not None


class _FieldBuilder:
    __slots__ = ("_after_blank", "_sh", "fields", "pieces")

    def __init__(self, sh: Scope) -> None:
        self._sh = sh
        self.fields: list[str] = []
        self.pieces: list[Piece] = []
        self._after_blank = False
        """Whether blanks alone ended the last field, so that one other separator may still join them."""

    def split(self, text: str, ifs: Separators) -> None:
        position = 0
        tick()
        for found in ifs.delimiter.finditer(text):
            check_count(len(self.fields))
            if found.start() > position:
                self.pieces.append((text[position : found.start()], words.EXPANDED))
            position = found.end()
            blank = not found[0].strip(ifs.blanks)
            if self.pieces:
                self.end_field()
                self._after_blank = blank
            elif not blank:
                if not self._after_blank:
                    self.fields.append("")
                self._after_blank = False
        if position < len(text):
            self.pieces.append((text[position:], words.EXPANDED))

    def end_field(self) -> None:
        pieces, sh = self.pieces, self._sh
        if not pieces:
            return
        self.pieces = []
        field = pieces[0][0] if len(pieces) == 1 else join("", [text for text, _ in pieces])
        paths = None
        if search(_WILDCARD, field) and "noglob" not in sh.options and any(map(_is_wild, pieces)):
            pattern = "".join([escape(text) if kind == words.QUOTED else text for text, kind in pieces])
            paths = expand_pathnames(sh, pattern)
        if paths == [] and "failglob" in sh.options:
            raise ShellError(f"no match: {field}")
        self.fields += paths if paths or (paths is not None and "nullglob" in sh.options) else [field]
