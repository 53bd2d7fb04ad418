"""Starts a shell on a script: for an exec, or as the programs `bash` and `sh`."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from codework_shell.expand.variables import EXPORT
from codework_shell.process import lifetime, lookup, options, scripts, startup
from codework_shell.process.control import Exit
from codework_shell.process.environment import Environment
from codework_shell.process.state import Function, State
from codework_shell.runtime import notice
from codework_shell.streams import Stream
from codework_shell.syntax import nodes
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.scanner import ParseError

_IGNORED_LONG_OPTIONS = frozenset({"--login", "--noprofile", "--norc", "--noediting"})


def run_script(
    sh: State, script: str, fds: dict[int, Stream], cwd: str | None, env: Mapping[str, str]
) -> int:
    """One exec. `cwd` and `env` hold for it alone, unless the script changes them itself."""
    files, variables = sh.files, sh.vars
    files.fds.update(fds)
    sh.family.stdin = fds[0]
    sh.become(sh.process)
    outer = files.cwd, sh.directory
    if cwd is not None:
        if problem := _enter(sh, cwd):
            sh.write_error(f"bash: cannot start in {cwd}: {problem}\n")
            sh.close()
            return 1
        env = {**env, "PWD": sh.directory}
    entered = sh.directory
    hidden = {name: variables.binding(name) for name in env}
    for name, value in env.items():
        variables.bind(name, (value, EXPORT))
    try:
        sh.status = lifetime.run_process(sh, lambda sh: _run_string(sh, script.replace("\0", "")))
        return sh.status
    finally:
        if sh.directory is entered:
            files.cwd, sh.directory = outer
        for name, binding in hidden.items():
            if variables.values.get(name) is env[name]:
                variables.bind(name, binding)
        if "noexec" in sh.options:
            sh.set_option("noexec", False)


def _run_string(sh: State, source: str) -> int:
    if "BASH_VERSINFO" in sh.vars.values:
        sh.vars.values["BASH_EXECUTION_STRING"] = source
    return scripts.run_source(sh, source, "-c")


def _enter(sh: State, cwd: str) -> str | None:
    try:
        if not sh.files.stat(cwd).is_dir:
            return "Not a directory"
        sh.files.cwd = sh.files.realpath(cwd)
    except OSError as error:
        return error.strerror
    sh.directory = posixpath.normpath(posixpath.join(sh.directory, cwd))
    return None


def run_bash(sh: State, argv: list[str], env: Mapping[str, str]) -> int:
    """`sh` is the same shell in POSIX mode, with the variables and the `echo` of Debian's `sh`."""
    sh.name = argv[0]
    if posixpath.basename(argv[0]) == "sh":
        sh.set_option("posix", True)
        sh.set_option("xpg_echo", True)
        startup.forget_bash_variables(sh, env)
    else:
        for option in env.get("SHELLOPTS", "").split(":", 64):
            if option in options.SET_OPTIONS:
                sh.set_option(option, True)
        _import_functions(sh, env)
    operands = _read_options(sh, argv[1:])
    if (start_file := env.get("BASH_ENV")) and "posix" not in sh.options and sh.files.probe(start_file):
        sh.family.interpreter.dispatch(sh, "source", [sh.files.absolute(start_file)])
    if sh.invocation == "c":
        if not operands:
            raise _refuse(sh, "-c: option requires an argument", 2)
        sh.name, sh.args = operands[1] if len(operands) > 1 else sh.name, operands[2:]
        sh.script_args = sh.args
        return _run_string(sh, operands[0])
    if sh.invocation == "s" or not operands:
        sh.invocation, sh.args = "s", operands
        sh.script_args = operands
        try:
            return scripts.run_input(sh)
        except OSError as error:
            raise _refuse(sh, f"error reading input file: {error.strerror}", 2) from None
    source = _load(sh, operands[0])
    sh.name, sh.args = operands[0], operands[1:]
    sh.call = "main", sh.name, nodes.Simple([], [], [], 0), None, sh.args
    sh.script_args = sh.args
    return scripts.run_source(sh, source)


def _refuse(sh: State, message: str, status: int) -> Exit:
    sh.write_error(f"{sh.name}: {message}\n")
    return Exit(status)


def _load(sh: State, name: str) -> str:
    path = name
    if not sh.files.probe(name):
        path = next(lookup.search_path(sh.files, name, Environment(sh).get("PATH"), False), name)
    try:
        with sh.files.open(path) as stream:
            return scripts.read_script(stream)
    except OSError as error:
        raise _refuse(
            sh, f"{name}: {error.strerror}", 127 if isinstance(error, FileNotFoundError) else 126
        ) from None


def _read_options(sh: State, args: list[str]) -> list[str]:
    """Returns the operands."""
    sh.invocation = ""
    rest = args[::-1]
    while rest and rest[-1][:1] in ("-", "+"):
        word = rest.pop()
        if word in ("-", "--"):
            break
        if word.startswith("--"):
            _long_option(sh, word)
        else:
            for letter in word[1:256]:
                _letter_option(sh, letter, word[0], rest)
    return rest[::-1]


def _long_option(sh: State, word: str) -> None:
    if word in ("--version", "--help"):
        sh.write_error(f"GNU bash, version {startup.VERSION} ({startup.MACHINE}), emulated by codework\n", 1)
        raise Exit(0)
    if word in ("--posix", "--verbose"):
        sh.set_option(word[2:], True)
    elif word not in _IGNORED_LONG_OPTIONS:
        raise _refuse(sh, f"{word}: invalid option", 2)


def _letter_option(sh: State, letter: str, sign: str, rest: list[str]) -> None:
    if letter in "cs":
        sh.invocation = "c" if sh.invocation == "c" else letter
    elif letter in "oO":
        name = rest.pop() if rest else ""
        if name not in (options.SET_OPTIONS if letter == "o" else options.SHOPT_OPTIONS):
            raise _refuse(sh, f"{name}: invalid {'option' if letter == 'o' else 'shell option'} name", 2)
        sh.set_option(name, sign == "-")
    elif letter in options.LETTERS:
        sh.set_option(options.LETTERS[letter], sign == "-")
    elif letter == "i":
        notice("bash: -i has no effect: the virtual shell is never interactive")
    elif letter != "l":
        raise _refuse(sh, f"{sign}{letter}: invalid option", 2)


def _import_functions(sh: State, env: Mapping[str, str]) -> None:
    for variable, text in env.items():
        if variable.startswith("BASH_FUNC_") and variable.endswith("%%") and text.startswith("()"):
            name = variable[10:-2]
            try:
                node = inner_parser(f"{name} {text}").script()
            except ParseError:
                node = None
            if isinstance(node, nodes.FunctionDefinition) and node.name.text == name:
                sh.functions[name] = Function(
                    name, sh.family.interpreter.compile_command(node.body), node, "environment", EXPORT
                )
            else:
                sh.write_error(f"{sh.name}: error importing function definition for `{name}'\n")
