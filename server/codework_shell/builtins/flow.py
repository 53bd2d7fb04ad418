"""Builtins that direct what runs next."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_integer, parse_options
from codework_shell.builtins.registry import BuiltinError, UsageError, builtin, write
from codework_shell.expand import access, arithmetic
from codework_shell.expand.errors import ArithmeticFailure, TopLevelError
from codework_shell.expand.sizes import join
from codework_shell.process import lifetime, lookup, scripts, startup, traps
from codework_shell.process.control import Exit, LeaveLoop, Return
from codework_shell.process.state import State
from codework_shell.runtime import tick


@builtin(":", "", "Do nothing, successfully.")
@builtin("true", "", "Succeed.")
def true(sh: State, args: list[str]) -> int:
    return 0


@builtin("false", "", "Fail.")
def false(sh: State, args: list[str]) -> int:
    return 1


@builtin("eval", "[arg ...]", "Run the arguments as shell source.")
def evaluate(sh: State, args: list[str]) -> int:
    return scripts.evaluate(sh, join(" ", parse_options(args, "")[1]), "eval", sh.command.line)


@builtin("source", "filename [arguments]", "Run a file in this shell.")
@builtin(".", "filename [arguments]", "Run a file in this shell.")
def source(sh: State, args: list[str]) -> int:
    _, operands = parse_options(args, "")
    if not operands:
        raise UsageError("filename argument required")
    path = operands[0]
    if "sourcepath" in sh.options:
        path = next(lookup.search_path(sh.files, path, access.read_text(sh, "PATH"), False), path)
    try:
        with sh.files.open(path) as stream:
            text = scripts.read_script(stream)
    except IsADirectoryError:
        raise BuiltinError(f"{path}: is a directory") from None
    except OSError as error:
        sh.warn(f"{path}: {error.strerror}")
        if "posix" in sh.options:
            raise Exit(1) from None
        return 1
    return _run_file(sh, path, text, operands[1:])


def _run_file(sh: State, path: str, text: str, args: list[str]) -> int:
    outer_call, outer_args, command = sh.call, (sh.given_args, sh.shifted), sh.command
    debug = None if sh.inherits("DEBUG") else sh.traps.pop("DEBUG", None)
    sh.call = "source", path, command, outer_call, args
    if args:
        sh.args = args
    try:
        status = scripts.evaluate(sh, text, "", 1)
    except Return as jump:
        status = jump.status
    finally:
        sh.call, sh.command = outer_call, command
        if args and (sh.given_args is args or sh.vars.function_frame() is not None):
            sh.given_args, sh.shifted = outer_args
        if debug is not None:
            sh.traps.setdefault("DEBUG", debug)
            sh.refresh()
    traps.run_trap(sh, "RETURN")
    return status


@builtin(
    "exec",
    "[-cl] [-a name] [command [argument ...]] [redirection ...]",
    "Become a program, or keep redirections.",
)
def replace_shell(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "cla:")
    if not operands:
        sh.keeps_redirections = True
        return 0
    name = operands[0]
    if "/" not in name and not any(lookup.search_path(sh.files, name, access.read_text(sh, "PATH"))):
        lookup.explain_missing(name)
        sh.warn(f"exec: {name}: not found")
        if "execfail" in sh.options:
            return 127
        raise Exit(127)
    sh.traps.clear()
    sh.last_command = sh.command
    raise Exit(
        sh.family.interpreter.run_program(
            sh, name, operands[1:], dict if "c" in options else None, options.get("a")
        )
    )


def _only_number(sh: State, name: str, args: list[str], default: int) -> int | None:
    """None, after a message, if the argument is not a number."""
    args = args[1:] if args[:1] == ["--"] else args
    if not args:
        return default
    number = parse_integer(args[0])
    if number is None:
        sh.warn(f"{name}: {args[0]}: numeric argument required")
    elif len(args) > 1:
        raise TopLevelError(f"{name}: too many arguments")
    return number


def _status(sh: State, name: str, args: list[str], default: int) -> int:
    status = _only_number(sh, name, args, default)
    return 2 if status is None else status & 255


@builtin("exit", "[n]", "End the shell.")
def exit_shell(sh: State, args: list[str]) -> int:
    status = _status(sh, "exit", args, sh.trapped.status if sh.trapped else sh.status)
    # The trap runs here, where the locals and the redirections of the caller still hold.
    raise Exit(lifetime.run_exit_trap(sh, status) if sh.traps else status)


@builtin("return", "[n]", "End a function or a sourced file.")
def return_from_call(sh: State, args: list[str]) -> int:
    status = _status(sh, "return", args, sh.status)
    if not sh.call or not sh.call[2].line:
        raise BuiltinError("can only `return' from a function or sourced script", 2)
    raise Return(status)


def _leave_loop(sh: State, name: str, args: list[str]) -> int:
    if not sh.loops:
        raise BuiltinError("only meaningful in a `for', `while', or `until' loop", 0)
    levels = _only_number(sh, name, args, 1)
    if levels is None:
        raise Exit(sh.status | 128)
    if levels < 1:
        sh.warn(f"{name}: {args[-1]}: loop count out of range")
        raise LeaveLoop(sh.loops, False, 1)
    raise LeaveLoop(min(levels, sh.loops), name == "continue")


@builtin("break", "[n]", "Leave a loop.")
def break_loop(sh: State, args: list[str]) -> int:
    return _leave_loop(sh, "break", args)


@builtin("continue", "[n]", "Start the next round of a loop.")
def continue_loop(sh: State, args: list[str]) -> int:
    return _leave_loop(sh, "continue", args)


@builtin("shift", "[n]", "Drop the first positional parameters.")
def shift(sh: State, args: list[str]) -> int:
    count = _only_number(sh, "shift", args, 1)
    if count is None:
        return 1
    if not 0 <= count <= sh.count_args():
        quiet = count > 0 and sh.options.isdisjoint(("shift_verbose", "posix"))
        raise BuiltinError("" if quiet else f"{count}: shift count out of range")
    sh.shifted += count
    return 0


@builtin("let", "arg [arg ...]", "Evaluate arithmetic; fail if the last value is 0.")
def let(sh: State, args: list[str]) -> int:
    args = args[1:] if args[:1] == ["--"] else args
    if not args:
        raise BuiltinError("expression expected")
    try:
        for text in args:
            tick()
            value = arithmetic.evaluate(sh, text)
    except ArithmeticFailure as error:
        error.reported(sh, "let: ")
        return 1
    return 0 if value else 1


@builtin("caller", "[expr]", "Print where a function or a sourced file was called.")
def caller(sh: State, args: list[str]) -> int:
    calls = list(startup.calls(sh))
    depth = parse_integer(args[0]) if args else 0
    if depth is None:
        raise UsageError(f"{args[0]}: invalid number")
    if not 0 <= depth < len(calls) - bool(args):
        return 1
    outer = calls[depth][3]
    name = f"{outer[0]} " if args and outer else ""
    write(sh, f"{calls[depth][2].line} {name}{outer[1] if outer else 'NULL'}\n")
    return 0
