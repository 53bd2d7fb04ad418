"""Compiles a word to one string, to a pattern, or to pieces that remember how they were quoted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from codework_shell.expand import access, arithmetic, editing, parameters, pattern_syntax
from codework_shell.expand.errors import ShellError
from codework_shell.expand.lazy import lazily
from codework_shell.expand.scope import Emit, Operand, Piece, Scope, Substitution, Text, WordCompiler
from codework_shell.expand.sizes import LARGE, check_count, check_length, join
from codework_shell.expand.tilde import Tilde, expand_tilde, mark_tildes
from codework_shell.expand.values import Expansion, as_text, first_separator
from codework_shell.runtime import tick
from codework_shell.syntax import nodes
from codework_shell.syntax.nodes import DoubleQuoted, Literal, Parameter, Part, Quoted, Word

QUOTED, LITERAL, EXPANDED, BREAK = range(4)
"""The kinds of piece: inert; open to globbing; open to splitting too; the gap between words of `$@`."""

Parts = Sequence[Part | Tilde]


def compile_operand(word: Word, quoted: bool) -> Operand:
    parts = [DoubleQuoted(word.parts)] if quoted else mark_tildes(word.parts, True)
    # Compiling both forms of every nested operand at once would take exponential time.
    return Operand(lazily(lambda: compile_parts(parts)), lazily(lambda: compile_pieces(parts, EXPANDED)))


def compile_arithmetic(word: Word) -> arithmetic.Expression:
    return arithmetic.Expression(word, compile_part)


def compile_matcher(word: Word, extglob: bool = False) -> editing.Matcher:
    """The pattern that a word stands for, in `case` or `[[ ]]`."""
    return editing.compile_matcher(compile_escaped(word, pattern_syntax.escape), extglob)


def constant_text(parts: Parts) -> str | None:
    """The text of parts that hold no expansion."""
    texts = []
    for part in parts:
        if isinstance(part, Literal | Quoted):
            texts.append(part.text)
        elif isinstance(part, DoubleQuoted) and (inner := constant_text(part.parts)) is not None:
            texts.append(inner)
        else:
            return None
    return "".join(texts)


def compile_text(word: Word) -> Text:
    """With no splitting or globbing, as in `case WORD` or `[[ ]]`."""
    return compile_parts(mark_tildes(word.parts, False) if word.text[:1] == "~" else word.parts)


def compile_assigned(word: Word) -> Text:
    """The value of an assignment."""
    return compile_parts(mark_tildes(word.parts, True) if "~" in word.text else word.parts)


def compile_parts(parts: Parts, quoted: bool = False) -> Text:
    steps: list[str | Text] = []
    for is_constant, run in groupby(_steps(parts, quoted), lambda step: isinstance(step, str)):
        alike = list(run)
        steps += ["".join(map(str, alike))] if is_constant else alike
    match steps:
        case []:
            return lambda sh: ""
        case [str(text)]:
            return lambda sh: text
        case [only] if not isinstance(only, str):
            return only
    holes = [step for step in steps if not isinstance(step, str)]
    if len(holes) == 1:
        return _surrounded(steps[0] if isinstance(steps[0], str) else "", holes[0], steps[-1])

    def expand(sh: Scope) -> str:
        texts, length = [], 0
        for step in steps:
            text = step if isinstance(step, str) else step(sh)
            texts.append(text)
            length += len(text)
            if length > LARGE:
                check_length(length)
        return "".join(texts)

    return expand


def _surrounded(before: str, hole: Text, last: str | Text) -> Text:
    after = last if isinstance(last, str) else ""

    def expand(sh: Scope) -> str:
        text = f"{before}{hole(sh)}{after}"
        if len(text) > LARGE:
            check_length(len(text))
        return text

    return expand


def _steps(parts: Parts, quoted: bool) -> Iterator[str | Text]:
    for part in parts:
        tick()
        if isinstance(part, DoubleQuoted):
            yield from _steps(part.parts, True)
        else:
            yield part.text if isinstance(part, Literal | Quoted) else compile_part(part, quoted)


def compile_part(part: Part | Tilde, quoted: bool) -> Text:
    match part:
        case Parameter():
            return parameters.compile_text(part, quoted, COMPILER)
        case nodes.ArithmeticExpansion(word):
            expression = compile_arithmetic(word)
            return lambda sh: str(expression.evaluate(sh))
        case nodes.CommandSubstitution() | nodes.Backquoted() | nodes.ProcessSubstitution():
            return _substitution(part)
        case Tilde(prefix):
            return lambda sh: expand_tilde(sh, prefix)
        case nodes.Malformed(message):

            def fail(sh: Scope) -> str:
                raise ShellError(message)

            return fail
    return compile_parts([part], quoted)


def _substitution(node: Substitution) -> Text:
    run: Text | None = None

    def substitute(sh: Scope) -> str:
        nonlocal run
        run = run or sh.compile_substitution(node)
        return run(sh)

    return substitute


# Pieces


def compile_pieces(parts: Parts, literal_kind: int = LITERAL) -> Emit:
    emitters = [_emitter(part, literal_kind) for part in parts]
    if len(emitters) == 1:
        return emitters[0]

    def emit(sh: Scope, out: list[Piece]) -> None:
        for emitter in emitters:
            tick()
            emitter(sh, out)

    return emit


def _emitter(part: Part | Tilde, literal_kind: int) -> Emit:
    tick()
    if isinstance(part, Literal | Quoted):
        piece = part.text, literal_kind if isinstance(part, Literal) else QUOTED
        return lambda sh, out: out.append(piece)
    if isinstance(part, Parameter):
        value = parameters.compile_value(part, False, COMPILER)
        return lambda sh, out: emit_unquoted(sh, out, value(sh))
    if isinstance(part, DoubleQuoted) and may_be_many(part):
        return _quoted_lists(part)
    text = compile_part(part, False)
    kind = QUOTED if isinstance(part, DoubleQuoted | Tilde | nodes.ProcessSubstitution) else EXPANDED
    return lambda sh, out: out.append((text(sh), kind))


def may_be_many(part: Part | Tilde) -> bool:
    """Whether a part can give other than one word even in double quotes."""
    if isinstance(part, DoubleQuoted):
        return any(map(may_be_many, part.parts))
    if not isinstance(part, Parameter) or part.prefix == "#":
        return False
    if part.name == "@" or part.prefix == "!" or (part.subscript and part.subscript.text == "@"):
        return True
    return bool(part.operand and part.operator[-1] in "-+" and any(map(may_be_many, part.operand.parts)))


def emit_unquoted(sh: Scope, out: list[Piece], value: str | list[str] | Operand) -> None:
    if isinstance(value, str):
        out.append((value, EXPANDED))
    elif isinstance(value, Operand):
        value.emit(sh, out)
    elif separator := first_separator(sh):
        out.append((join(separator, value), EXPANDED))
    else:
        _emit_list(out, value, EXPANDED)


def _emit_list(out: list[Piece], values: list[str], kind: int) -> None:
    check_count(len(out) // 2 + len(values))
    for index, value in enumerate(values):
        tick()
        if index:
            out.append((" ", BREAK))
        out.append((value, kind))


def _quoted_lists(quotes: DoubleQuoted) -> Emit:
    """Double quotes around something like `$@`. If that is empty and all else is too, there is no word."""
    steps = [_quoted_step(part) for part in quotes.parts]

    def emit(sh: Scope, out: list[Piece]) -> None:
        vanishes = False
        for step in steps:
            value = step(sh)
            if isinstance(value, Operand):
                value.emit(sh, out)
            elif isinstance(value, list) and not isinstance(value, access.Starred):
                _emit_list(out, value, QUOTED)
                vanishes = vanishes or not value
            elif text := as_text(sh, value):
                out.append((text, QUOTED))
        if not vanishes:
            out.append(("", QUOTED))

    return emit


def _quoted_step(part: Part) -> Expansion:
    if isinstance(part, Parameter):
        return parameters.compile_value(part, True, COMPILER)
    if isinstance(part, DoubleQuoted) and may_be_many(part):
        operand = compile_operand(Word(part.parts, ""), True)
        return lambda sh: operand
    return compile_part(part, True)


def compile_escaped(word: Word, escape: Callable[[str], str]) -> str | Text:
    """A pattern, a regex or a replacement: `escape` makes what was quoted inert. A string if constant."""
    parts = mark_tildes(word.parts, False)
    if constant_text(parts) is not None:
        return "".join(p.text if isinstance(p, Literal) else escape(constant_text([p]) or "") for p in parts)
    emit = compile_pieces(parts)

    def expand(sh: Scope) -> str:
        pieces: list[Piece] = []
        emit(sh, pieces)
        check_length(sum(len(text) for text, _ in pieces))
        return "".join([escape(text) if kind == QUOTED else text for text, kind in pieces])

    return expand


COMPILER = WordCompiler(compile_text, compile_escaped, compile_operand, compile_arithmetic)
