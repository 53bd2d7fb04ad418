"""Builtins for a shell on a terminal. Start-up files use them, so they answer as bash does in a script."""

from codework_shell.builtins.arguments import parse_integer, parse_options
from codework_shell.builtins.registry import BuiltinError, builtin
from codework_shell.process.state import State
from codework_shell.runtime import notice


@builtin("fg", "[job_spec]", "Needs job control, which a script does not have.")
@builtin("bg", "[job_spec ...]", "Needs job control, which a script does not have.")
@builtin("suspend", "[-f]", "Needs job control, which a script does not have.")
def control_job(sh: State, args: list[str]) -> int:
    raise BuiltinError("no job control")


@builtin("logout", "[n]", "Needs a login shell.")
def logout(sh: State, args: list[str]) -> int:
    raise BuiltinError("not login shell: use `exit'")


@builtin("bind", "[option ...]", "Has no effect: there is no line editing.")
@builtin("complete", "[option ...] [name ...]", "Has no effect: there is no line editing.")
@builtin("compopt", "[option ...] [name ...]", "Has no effect: there is no line editing.")
@builtin("fc", "[option ...]", "Has no effect: no history is kept.")
def edit_lines(sh: State, args: list[str]) -> int:
    notice("bash: the virtual shell has no history, completion or key bindings")
    return 0


@builtin("history", "[-c] [-d offset] [n] or history -anrw [filename]", "Lists nothing: no history is kept.")
def history(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "acd:npsrw")
    if operands and not options and parse_integer(operands[0]) is None:
        raise BuiltinError(f"{operands[0]}: numeric argument required")
    return edit_lines(sh, args)
