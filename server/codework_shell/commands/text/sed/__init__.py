"""sed."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from functools import partial

from ....text import decode, is_byte_locale
from ....tuning import FAST_PATHS
from ...context import CommandError, Context
from ...declare import command
from ...options import Arguments
from ..inputs import limit_length
from .machine import Machine
from .parser import Fragment, Mode, parse
from .simple import Edit, simple_edit
from .state import Settings, State
from .streams import FATAL, FileWriter, Input, Output, SideFiles, read_blocks

_OPTIONS = """
    -n, --quiet, --silent     print only what the script prints
    -e, --expression=SCRIPT   add SCRIPT to the script
    -f, --file=FILE           add the content of FILE to the script
    -E, -r, --regexp-extended  use extended regular expressions
    -i[SUFFIX], --in-place[=SUFFIX]  edit the files in place; with SUFFIX, keep a backup
        --follow-symlinks     with -i, edit the file that a link points to
    -l, --line-length=N       the width at which the `l` command wraps lines
    -s, --separate            take each file as an input of its own
    -z, --null-data, --zero-terminated  lines end in a NUL byte
    -u, --unbuffered          read no more input than is needed
    -b, --binary              keep carriage returns (always so)
        --posix               refuse GNU's extensions
        --sandbox             refuse the e, r and w commands
"""
_DEFAULT_LINE_LENGTH = 70


@command(
    "sed",
    "Edit a stream of lines with a script.",
    usage="[OPTION]... {SCRIPT | -e SCRIPT | -f FILE} [FILE]...",
    options=_OPTIONS,
)
def sed(context: Context, arguments: Arguments) -> int:
    fragments, operands = _fragments(context, arguments), arguments.operands
    if not fragments:
        if not operands:
            context.write_error(sed.help())
            return 1
        fragments, operands = [Fragment(operands[0])], operands[1:]
    posix = "posix" in arguments
    end = b"\0" if "null-data" in arguments else b"\n"
    extended, sandbox = "regexp-extended" in arguments, "sandbox" in arguments
    script = parse(fragments, Mode(extended, posix, sandbox, is_byte_locale(context.env), end == b"\n"))
    quiet, line_length = script.quiet or "quiet" in arguments, _line_length(arguments)
    by_lines = end == b"\n" and "unbuffered" not in arguments
    if FAST_PATHS and by_lines and (simple := simple_edit(context, script, quiet)):
        stdout = Output(context.write, end)
        for group in _groups(arguments, operands):
            _edit_group(context, arguments, group, stdout, simple)
        return context.status
    with ExitStack() as stack:
        state = State(context, Settings(quiet, end, line_length, posix), SideFiles(context, stack, end))
        unbuffered = "unbuffered" in arguments and "in-place" not in arguments
        edit, stdout = partial(_edit, Machine(script, state), state, unbuffered), state.output
        for group in _groups(arguments, operands):
            if state.exit_status is not None:
                break
            _edit_group(context, arguments, group, stdout, edit)
    return context.status or state.exit_status or 0


def _groups(arguments: Arguments, operands: list[str]) -> list[list[str]]:
    """The operands, in lists that each count as one input."""
    if "in-place" in arguments and not operands:
        raise CommandError("no input files", FATAL)
    separate = operands and ("in-place" in arguments or "separate" in arguments)
    return [[operand] for operand in operands] if separate else [operands or ["-"]]


def _fragments(context: Context, arguments: Arguments) -> list[Fragment]:
    fragments = []
    for key, value in arguments.given:
        if key == "expression":
            fragments.append(Fragment(value))
        elif key == "file":
            try:
                with context.open(value) as stream:
                    script = stream.read_all()
            except OSError as error:
                raise CommandError(f"couldn't open file {value}: {error.strerror}", FATAL) from None
            limit_length(len(script), "script length")
            fragments.append(Fragment(decode(script).removesuffix("\n"), value))
    return fragments


def _line_length(arguments: Arguments) -> int:
    if (text := arguments.get("line-length")) is None:
        return _DEFAULT_LINE_LENGTH
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise CommandError(f"invalid line length: {text}")
    return int(text)


def _edit(machine: Machine, state: State, unbuffered: bool, operands: list[str], output: Output) -> None:
    context, end, state.output = state.context, state.settings.end, output
    origin = (
        context.stdin.seek(0, os.SEEK_CUR) if operands == ["-"] and context.stdin.stat().is_file else None
    )
    with closing(read_blocks(context, operands, end, unbuffered)) as blocks:
        source = Input(blocks, end)
        machine.run(source)
    # What a script that quit did not use of a seekable input is left for the next command.
    if state.exit_status is not None and origin is not None:
        context.stdin.seek(origin + source.consumed())


def _edit_group(context: Context, arguments: Arguments, group: list[str], stdout: Output, edit: Edit) -> None:
    if "in-place" not in arguments:
        edit(group, stdout)
        return
    operand, fs = group[0], context.fs
    path = "./-" if operand == "-" else operand
    try:
        with fs.open(path) as stream:
            regular = stream.stat().is_file
    except OSError as error:
        context.fail(f"can't read {operand}: {error.strerror}", 2)
        return
    if not regular:
        raise CommandError(f"couldn't edit {operand}: not a regular file", FATAL)
    if "follow-symlinks" in arguments:
        path = fs.realpath(path)
    try:
        with fs.replacing(path) as draft:
            writer = FileWriter(draft, operand)
            edit([path], Output(writer.write, stdout.end))
            writer.flush()
            if (suffix := arguments.get("in-place", "")) not in ("", "*"):
                fs.rename(path, _backup_name(path, suffix))
    except OSError as error:
        raise CommandError(f"couldn't edit {operand}: {error.strerror}", FATAL) from None


def _backup_name(path: str, suffix: str) -> str:
    """Each `*` in the suffix stands for the file's name."""
    return suffix.replace("*", path) if "*" in suffix else path + suffix
