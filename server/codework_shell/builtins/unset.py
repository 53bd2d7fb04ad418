"""`unset`."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import BuiltinError, builtin
from codework_shell.expand import access
from codework_shell.expand.arrays import Associative, Indexed
from codework_shell.expand.variables import ASSOCIATIVE, INDEXED, READONLY, REFERENCE
from codework_shell.process.state import State
from codework_shell.runtime import tick


@builtin("unset", "[-f] [-v] [-n] [name ...]", "Remove variables, elements of arrays, or functions.")
def unset(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "fnv")
    if "f" in options and "v" in options:
        raise BuiltinError("cannot simultaneously unset a function and a variable")
    status = 0
    for name in names:
        tick()
        target = access.parse_target(name)
        try:
            if "f" in options or not (options or (target and target.name in sh.vars.values)):
                _unset_function(sh, name)
            elif target is None:
                raise BuiltinError(f"`{name}': not a valid identifier")
            elif "n" not in options:
                _unset_variable(sh, access.resolve(sh, *target) or target)
            elif sh.vars.flags.get(name, 0) & REFERENCE:
                _unset_variable(sh, target)
        except BuiltinError as error:
            sh.warn(f"unset: {error}")
            status = 1
    return status


def _unset_function(sh: State, name: str) -> None:
    if name in sh.functions and sh.functions[name].flags & READONLY:
        raise BuiltinError(f"{name}: cannot unset: readonly function")
    sh.functions.pop(name, None)


def _unset_variable(sh: State, target: access.Target) -> None:
    name, subscript = target
    flags, value = sh.vars.flags.get(name, 0), sh.vars.values.get(name)
    if flags & READONLY:
        raise BuiltinError(f"{name}: cannot unset: readonly variable")
    if subscript is None:
        sh.vars.remove(name)
    elif name not in sh.vars.values or (value is None and flags & (INDEXED | ASSOCIATIVE)):
        return
    elif not isinstance(value, Indexed | Associative):
        if subscript.is_every or subscript.index(sh):
            raise BuiltinError(f"{name}: not an array variable")
        sh.vars.remove(name)
    elif subscript.is_every and flags & INDEXED:
        sh.vars.values[name] = Indexed()
    elif (position := access.locate(sh, name, subscript)) is None:
        raise BuiltinError(f"[{subscript.text}]: bad array subscript")
    elif isinstance(array := access.writable_array(sh, name), Indexed):
        array.remove(int(position))
    else:
        array.remove(str(position))
