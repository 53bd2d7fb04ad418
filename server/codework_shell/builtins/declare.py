"""`declare`, `typeset`, `local`, `export` and `readonly`."""

from __future__ import annotations

import re
from contextlib import nullcontext
from typing import NamedTuple

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, builtin, write
from codework_shell.expand import access, compound
from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.compound import ArrayArgument
from codework_shell.expand.errors import AssignmentError, ShellError
from codework_shell.expand.transforms import declaration, format_array
from codework_shell.expand.variables import (
    ASSOCIATIVE,
    CAPITAL,
    EXPORT,
    FLAGS,
    INDEXED,
    LOWER,
    READONLY,
    REFERENCE,
    TRACE,
    UPPER,
    Dynamic,
    Frame,
    Reference,
    flag_letters,
)
from codework_shell.process.functions import SAVED_OPTIONS
from codework_shell.process.state import State
from codework_shell.process.tracing import trace
from codework_shell.runtime import tick
from codework_shell.syntax.assignments import parse_array_elements
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.printer import format_function
from codework_shell.syntax.quoting import is_printable, quote_if_needed, reusable_quote
from codework_shell.syntax.scanner import ParseError

_LETTERS = "aAcfFgiIlnprtux"
_USAGE = "[-aAfFgiIlnrtux] [name[=value] ...] or declare -p [-aAfFilnrtux] [name ...]"
_OPERAND = re.compile(
    r"([A-Za-z_][A-Za-z0-9_]*(?:\[(?>[^\[\]]++|\[[^\[\]]*+\])++\]|\[.+?\])?)(?:(\+?)=|\Z)", re.S
)
_LONGEST_TARGET = 64 * 1024
_ARRAYS = INDEXED | ASSOCIATIVE
_CASES = LOWER | UPPER | CAPITAL


class _Change(NamedTuple):
    command: str
    on: int
    off: int
    frame: Frame | None = None
    """Where the variables are made local, if they are."""
    is_global: bool = False
    inherits: bool = False

    @property
    def only_marks(self) -> bool:
        return self.command in ("export", "readonly")


def _flags(options: dict[str, str], sign: str) -> int:
    flags = 0
    for letter, given in options.items():
        if given == sign:
            flags |= FLAGS.get(letter, 0)
    return flags


@builtin("declare", _USAGE, "Set the values and attributes of variables, or list them.")
def declare(sh: State, args: list[str], command: str = "declare") -> int:
    options, operands = parse_options(args, _LETTERS, "-+")
    frame = None if "g" in options else sh.vars.function_frame()
    change = _Change(
        command, _flags(options, "-"), _flags(options, "+"), frame, "g" in options, "I" in options
    )
    if "f" in options or "F" in options:
        return _functions(sh, change, operands, bodies="F" not in options, prints="p" in options)
    if operands:
        return _print_named(sh, change, operands) if "p" in options else _apply(sh, change, operands)
    if command == "local":
        return _print_named(sh, change, sorted(name for name in frame or () if name in sh.vars.values))
    if change.on or "p" in options:
        return _print_flagged(sh, change.on)
    return print_everything(sh)


@builtin("typeset", _USAGE, "The same as declare.")
def typeset(sh: State, args: list[str]) -> int:
    return declare(sh, args, "typeset")


@builtin("local", "[option] name[=value] ...", "Make variables that last until the function returns.")
def local(sh: State, args: list[str]) -> int:
    frame = sh.vars.function_frame()
    if frame is None:
        raise BuiltinError("can only be used in a function")
    if "-" in args:
        frame.setdefault(SAVED_OPTIONS, (sh.shell_options(), 0))
        args = [word for word in args if word != "-"]
        if not args:
            return 0
    return declare(sh, args, "local")


@builtin("export", "[-fn] [name[=value] ...] or export -p", "Pass variables or functions to programs.")
def export(sh: State, args: list[str]) -> int:
    return _mark(sh, "export", EXPORT, args)


@builtin("readonly", "[-aAf] [name[=value] ...] or readonly -p", "Make variables or functions unchangeable.")
def readonly(sh: State, args: list[str]) -> int:
    return _mark(sh, "readonly", READONLY, args)


def _mark(sh: State, command: str, flag: int, args: list[str]) -> int:
    options, operands = parse_options(args, "aAfnp")
    removes = options.pop("n", None) is not None
    change = _Change(command, _flags(options, "-") | flag * (not removes), flag & EXPORT * removes)
    if "f" in options:
        return _functions(sh, change, operands, bodies=True, prints=False)
    return _apply(sh, change, operands) if operands else _print_flagged(sh, change.on)


# Listing


def _print_named(sh: State, change: _Change, names: list[str]) -> int:
    status = 0
    for name in names:
        tick()
        if name in sh.vars.values and (change.command != "local" or name in (change.frame or ())):
            write(sh, declaration(sh, name) + "\n")
        else:
            sh.warn(f"{change.command}: {name}: not found")
            status = 1
    return status


def _print_flagged(sh: State, wanted: int) -> int:
    """Those of the given kind of array, if one is given, that have any of the other attributes."""
    kind, others = wanted & _ARRAYS, wanted & ~_ARRAYS
    for name in sh.vars.names():
        tick()
        flags = sh.vars.flags.get(name, 0)
        if flags & kind == kind and (flags & others or not others):
            write(sh, declaration(sh, name) + "\n")
    return 0


def print_everything(sh: State) -> int:
    """As `set` does with no arguments."""
    for name in sh.vars.names():
        tick()
        value = access.whole(sh, name)
        if isinstance(value, str):
            write(
                sh,
                f"{name}={value and (quote_if_needed if is_printable(value) else reusable_quote)(value)}\n",
            )
        elif value is not None:
            write(sh, f"{name}={format_array(value)}\n")
    for name, function in sorted(sh.functions.items()) if "posix" not in sh.options else ():
        write(sh, format_function(name, function.definition.body) + "\n")
    return 0


def _functions(sh: State, change: _Change, names: list[str], bodies: bool, prints: bool) -> int:
    status, on, off = 0, change.on & (EXPORT | READONLY | TRACE), change.off & ~READONLY
    for name in names or sorted(sh.functions):
        tick()
        function = sh.functions.get(name)
        if function is None:
            status = 1
            if change.only_marks or prints:
                sh.warn(f"{change.command}: {name}: {'not found' if prints else 'not a function'}")
        elif names and (on or off) and not prints:
            sh.functions[name] = function._replace(flags=function.flags & ~off | on)
        elif function.flags & on or not on:
            lines = [format_function(name, function.definition.body)] if bodies else []
            if (prints or not names) and (function.flags or not bodies):
                lines.append(f"declare -f{flag_letters(function.flags)} {name}")
            elif not bodies:
                place = f" {function.definition.line} {function.file}" if "extdebug" in sh.options else ""
                lines.append(name + place)
            write(sh, "\n".join(lines) + "\n")
    return status


# Changing


def _apply(sh: State, change: _Change, operands: list[str]) -> int:
    # Every array is expanded before any variable changes, as the other arguments have been.
    arrays = [_expand_array(sh, change, operand) for operand in operands]
    status = 0
    for operand, items in zip(operands, arrays, strict=True):
        tick()
        try:
            _apply_one(sh, change, operand, items)
        except BuiltinError as error:
            sh.warn(f"{change.command}: {error}")
            status = 1
        except AssignmentError as error:
            if items is not None:
                raise ShellError(str(error)) from None
            sh.warn(str(error) if change.only_marks else f"{change.command}: {error}")
            status = 1
    return status


def _expand_array(sh: State, change: _Change, operand: str) -> compound.Items | None:
    tick()
    if not isinstance(operand, ArrayArgument):
        return None
    name = operand.partition("=")[0].removesuffix("+")
    stays = change.frame is None or name in change.frame
    return operand.elements(
        sh, bool(change.on & ASSOCIATIVE) or (stays and compound.is_associative(sh, name))
    )


def _apply_one(sh: State, change: _Change, operand: str, items: compound.Items | None) -> None:
    found = _OPERAND.match(operand, 0, _LONGEST_TARGET)
    target = access.parse_target(found[1]) if found and found.end(1) < _LONGEST_TARGET else None
    if not found or not target or (target.subscript and change.only_marks):
        raise BuiltinError(f"`{found[1] if found else operand}': not a valid identifier")
    name, value, variables = target.name, None if found[2] is None else operand[found.end() :], sh.vars
    if change.on & REFERENCE:
        _check_reference(sh, change, target, value)
        if value == name:
            # It would stand for the variable that is visible already.
            return
    if change.frame is not None:
        _make_local(sh, name, change.frame, change.inherits)
    elif change.only_marks:
        variables.keep_temporary(name)
        if value is not None and items is None:
            trace(sh, f"{name}{found[2]}={value and quote_if_needed(value)}")
    with variables.global_view(name) if change.is_global else nullcontext():
        if (change.on | change.off) & REFERENCE:
            _set_reference(sh, change, name, value)
        else:
            target = access.resolve_for_writing(sh, *target)
            _set(sh, change, target, items if items is not None else value, bool(found[2]))


def _make_local(sh: State, name: str, frame: Frame, inherits: bool) -> None:
    variables = sh.vars
    if name in frame:
        return
    if not any(name in outer for outer in variables.frames):
        access.check_writable(sh, name)
    outer = variables.binding(name)
    variables.make_local(name, frame)
    if outer and (inherits or "localvar_inherit" in sh.options):
        value = outer[0].copy(variables.owner) if isinstance(outer[0], Indexed | Associative) else outer[0]
        variables.bind(name, (value, outer[1]))


def _check_reference(sh: State, change: _Change, target: access.Target, value: str | None) -> None:
    name = target.name
    if target.subscript:
        raise BuiltinError(f"{name}[{target.subscript.text}]: reference variable cannot be an array")
    if value is not None and not access.parse_target(value):
        problem = "invalid variable name for name reference" if value else "not a valid identifier"
        raise BuiltinError(f"`{value}': {problem}")
    if value == name:
        if change.frame is None:
            raise BuiltinError(f"{name}: nameref variable self references not allowed")
        sh.warn(f"{change.command}: warning: {name}: circular name reference")


def _set_reference(sh: State, change: _Change, name: str, value: str | None) -> None:
    flags = access.check_writable(sh, name)
    if flags & _ARRAYS:
        raise BuiltinError(f"{name}: reference variable cannot be an array")
    text = access.whole(sh, name) if value is None else value
    if not isinstance(text, str) or change.off & REFERENCE:
        sh.vars.bind(name, (text, (flags | change.on) & ~change.off))
    elif access.parse_target(text):
        sh.vars.bind(name, (Reference(text), (flags | change.on) & ~change.off))
    else:
        raise BuiltinError(f"`{text}': invalid variable name for name reference")


def _set(
    sh: State, change: _Change, target: access.Target, value: str | compound.Items | None, append: bool
) -> None:
    name, variables = target.name, sh.vars
    flags, on = variables.flags.get(name, 0), change.on
    if value is not None or change.off & READONLY:
        access.check_writable(sh, name)
    if change.only_marks and value is None:
        on &= ~_ARRAYS
    if on & _ARRAYS and flags & _ARRAYS & ~on:
        kinds = "indexed to associative" if flags & INDEXED else "associative to indexed"
        raise AssignmentError(f"{name}: cannot convert {kinds} array")
    if change.off & flags & _ARRAYS:
        raise BuiltinError(f"{name}: cannot destroy array variables in this way")
    if on & ASSOCIATIVE:
        on &= ~INDEXED
    elif target.subscript and not flags & ASSOCIATIVE:
        on |= INDEXED
    if on & _CASES:
        flags &= ~_CASES
    flags = (flags | on & ~READONLY) & ~change.off
    if change.off and change.only_marks and value is None and name not in variables.values:
        return
    current = variables.values.get(name)
    variables.bind(name, (current, flags))
    if flags & _ARRAYS and current is not None and not isinstance(current, Dynamic):
        access.writable_array(sh, name)
    lists = on & _ARRAYS or (flags & _ARRAYS and not change.only_marks)
    if isinstance(value, str) and lists and not target.subscript and value[:1] + value[-1:] == "()":
        value = _parse_array(sh, value, bool(flags & ASSOCIATIVE))
    if isinstance(value, str):
        access.assign(sh, name, value, target.subscript, append)
    elif value is not None:
        compound.assign_array(sh, name, value, append)
    if on & READONLY:
        variables.flags[name] = variables.flags.get(name, 0) | READONLY


def _parse_array(sh: State, text: str, associative: bool) -> compound.Items:
    """`declare -a name='(...)'` reads its value as source."""
    try:
        elements = parse_array_elements(inner_parser(text, 1))
    except ParseError as error:
        raise ShellError(error.message) from None
    return compound.compile_elements(elements)(sh, associative)
