"""`compgen`, with which scripts list names and test globs."""

from __future__ import annotations

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.registry import NAMES, BuiltinError, builtin, write
from codework_shell.commands.registry import names_by_group
from codework_shell.expand import access
from codework_shell.expand.pathnames import expand_pathnames
from codework_shell.expand.pattern import matches
from codework_shell.expand.pattern_syntax import escape
from codework_shell.expand.splitting import separators
from codework_shell.expand.variables import ASSOCIATIVE, INDEXED
from codework_shell.process.environment import Environment
from codework_shell.process.functions import call_function
from codework_shell.process.lookup import SHELLS
from codework_shell.process.options import SET_OPTIONS, SHOPT_OPTIONS
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.parser import KEYWORDS
from codework_shell.syntax.words import is_name

_ACTIONS = {"a": "alias", "b": "builtin", "c": "command", "d": "directory", "e": "export", "f": "file"}
_ACTIONS |= {"k": "keyword", "v": "variable"}


@builtin(
    "compgen",
    "[-abcdefkv] [-A action] [-G globpat] [-W wordlist] [-F function] [-X filterpat] [-P prefix] "
    "[-S suffix] [word]",
    "List the names that start with a word.",
)
def compgen(sh: State, args: list[str]) -> int:
    options, operands = parse_options(args, "".join(_ACTIONS) + "A:F:G:W:X:P:S:")
    start = operands[0] if operands else ""
    actions = [value if letter == "A" else _ACTIONS.get(letter) for letter, value in options.items()]
    found = [name for action in actions if action for name in _names(sh, action, start)]
    found += separators(sh).split(options.get("W", ""))
    found = [name for name in found if name and name.startswith(start)]
    if "G" in options:
        paths = expand_pathnames(sh, options["G"])
        found += [options["G"]] * bool(sh.files.probe(options["G"])) if paths is None else paths
    if "F" in options:
        found += _replies(sh, options["F"], start)
    unwanted, status = options.get("X"), 1
    for name in found:
        tick()
        if not unwanted or matches(unwanted.removeprefix("!"), name) == unwanted.startswith("!"):
            write(sh, f"{options.get('P', '')}{name}{options.get('S', '')}\n")
            status = 0
    return status


def _replies(sh: State, name: str, start: str) -> list[str]:
    sh.warn("compgen: warning: -F option may not work as you expect")
    if name not in sh.functions:
        sh.warn(f"completion: function `{name}' not found")
        return []
    call_function(sh, sh.functions[name], ["compgen", start, ""])
    replies = access.read(sh, "COMPREPLY", access.parse_subscript("@"))
    sh.vars.remove("COMPREPLY")
    return list(replies or ())


def _names(sh: State, action: str, start: str) -> list[str]:
    variables = sh.vars
    if action in ("file", "directory"):
        paths = expand_pathnames(sh, escape(start) + "*") or []
        return [path for path in paths if action == "file" or sh.files.is_dir(path)]
    programs = [name for group in names_by_group().values() for name in group]
    sources = {
        "alias": list(sh.extras.aliases),
        "arrayvar": [name for name, flags in variables.flags.items() if flags & (INDEXED | ASSOCIATIVE)],
        "builtin": list(NAMES),
        "command": [*KEYWORDS, *NAMES, *SHELLS, *sh.functions, *programs],
        "export": list(filter(is_name, Environment(sh))),
        "function": list(sh.functions),
        "keyword": list(KEYWORDS),
        "setopt": SET_OPTIONS,
        "shopt": SHOPT_OPTIONS,
        "variable": [name for name, value in variables.values.items() if value is not None],
    }
    if action not in sources:
        raise BuiltinError(f"{action}: invalid action name", 2)
    return sorted(sources[action])
