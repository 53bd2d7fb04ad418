"""`alias` and `unalias`. Aliases are expanded only after `shopt -s expand_aliases`."""

import re

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import UsageError, builtin, write
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.quoting import single_quote

_BAD_NAME = re.compile(r"""[ \t\n;&|()<>'"\\$`/]""")


@builtin("alias", "[-p] [name[=value] ... ]", "Define or list aliases.")
def alias(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "p")
    aliases, status = sh.extras.aliases, 0
    for operand in (sorted(aliases) if options or not operands else []) + operands:
        tick()
        name, equals, text = operand.partition("=")
        if equals and name and not _BAD_NAME.search(name):
            aliases[name] = text
        elif operand in aliases:
            write(sh, f"alias {'-- ' * name.startswith('-')}{name}={single_quote(aliases[name])}\n")
        else:
            sh.warn(
                f"alias: `{name}': invalid alias name" if equals and name else f"alias: {operand}: not found"
            )
            status = 1
    return status


@builtin("unalias", "[-a] name [name ...]", "Remove aliases.")
def unalias(sh: State, args: list[str]) -> int:
    options, names = parse_options(args, "a")
    if options:
        sh.extras.aliases.clear()
        return 0
    if not names:
        raise UsageError
    status = 0
    for name in names:
        tick()
        if sh.extras.aliases.pop(name, None) is None:
            sh.warn(f"unalias: {name}: not found")
            status = 1
    return status
