"""Calling functions."""

from __future__ import annotations

from codework_shell.expand.errors import ShellError
from codework_shell.expand.operators import plain_integer
from codework_shell.expand.variables import TRACE, Frame
from codework_shell.process import startup, traps
from codework_shell.process.control import Return
from codework_shell.process.options import SET_OPTIONS
from codework_shell.process.state import Function, State, too_deep
from codework_shell.runtime import tick

SAVED_OPTIONS = "-"
"""The entry of a frame in which `local -` keeps the options of `set`."""


def call_function(sh: State, function: Function, args: list[str]) -> int:
    nesting, variables = sh.nesting, sh.vars
    if nesting.depth >= sh.max_depth:
        raise too_deep(f"function {function.name}", sh.max_depth)
    if "FUNCNEST" in variables.values:
        _check_nesting(sh, function)
    tick()
    outer_args, outer_shifted = sh.given_args, sh.shifted
    outer_call, outer_loops, command = sh.call, sh.loops, sh.command
    sh.given_args, sh.shifted = args, 0
    sh.call, sh.loops = (function.name, function.file, command, outer_call, args), 0
    nesting.depth += 1
    frame: Frame = {}
    variables.frames.append(frame)
    hidden = _hide_traps(sh, function) if sh.traps else None
    try:
        try:
            status = function.run(sh)
        except Return as jump:
            status = jump.status
        if sh.traps:
            traps.run_trap(sh, "RETURN")
        sh.command = command
        return status
    except ShellError as error:
        raise error.reported(sh) from None
    finally:
        if SAVED_OPTIONS in frame:
            _restore_options(sh, frame)
        variables.pop_frame()
        nesting.depth -= 1
        sh.given_args, sh.shifted = outer_args, outer_shifted
        sh.call, sh.loops = outer_call, outer_loops
        if hidden:
            sh.traps = hidden | sh.traps
            sh.refresh()


def _restore_options(sh: State, frame: Frame) -> None:
    saved = frame.pop(SAVED_OPTIONS)
    assert saved
    for name in set(str(saved[0]).split(":")).symmetric_difference(sh.enabled(SET_OPTIONS)) - {""}:
        sh.set_option(name, name not in sh.options)


def _check_nesting(sh: State, function: Function) -> None:
    most = plain_integer(str(sh.vars.values["FUNCNEST"]))
    if most and sum(call[0] not in ("main", "source") for call in startup.calls(sh)) >= most:
        raise ShellError(f"{function.name}: maximum function nesting level exceeded ({most})")


def _hide_traps(sh: State, function: Function) -> dict[str, str]:
    names = ["ERR"] if function.flags & TRACE else ["ERR", "DEBUG", "RETURN"]
    hidden = {name: sh.traps.pop(name) for name in names if name in sh.traps and not sh.inherits(name)}
    if "DEBUG" in sh.traps:
        traps.before_command(sh, function.definition)
    return hidden
