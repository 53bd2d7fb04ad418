"""Gives a prompt's command its values as environment variables, which a shell expands and never parses."""

from __future__ import annotations

import re
from collections.abc import Mapping

from codework_protocol.errors import InvalidParams

KEY = re.compile(r"\{\{\s*([A-Za-z_][A-Za-z0-9_]*)\s*\}\}")

_PREFIX = "CODEWORK_ARG_"
_TOKEN = re.compile(rf"{KEY.pattern}|\$\(|\$'|.", re.DOTALL)
_REFERENCE = {"(": '"{}"', '"': "{}", "'": "'\"{}\"'", "$'": "'\"{}\"$'"}
"""How to expand a variable to exactly one piece of text, inside each kind of quoting."""
_HERE_DOCUMENT = re.compile(r"(?<!<)<<(?!<).*\n")


def bind(command: str, values: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The command with a variable in place of each key, and those variables. Blocks."""
    script, env, quoting, escaped = "", {}, ["("], False
    for match in _TOKEN.finditer(command):
        token, key = match[0], match[1]
        if key is None:
            escaped = not escaped and _track(quoting, token)
            script += token
            continue
        if _HERE_DOCUMENT.search(script):
            raise InvalidParams(f"{token} cannot come after a here-document starts. Use `<<< {token}`.")
        if "\0" in values[key]:
            raise InvalidParams(
                f"The prompt argument {key} holds a NUL character, which no command can take."
            )
        env[_PREFIX + key] = values[key]
        # A backslash just before the key stays text.
        script += "\\" * escaped + _REFERENCE[quoting[-1]].format(f"${{{_PREFIX}{key}}}")
        escaped = False
    if env:
        _refuse_execution(command, script, env)
    return script, env


def _track(quoting: list[str], token: str) -> bool:
    """Follows the quoting through one token. True if it escapes the next."""
    inside = quoting[-1]
    if token == "\\":
        return inside != "'"
    if inside in ("'", "$'"):
        if token.endswith("'"):
            quoting.pop()
    elif token == "$(" or (token == "(" and inside == "("):
        quoting.append("(")
    elif (token, inside) in (('"', '"'), (")", "(")) and len(quoting) > 1:
        quoting.pop()
    elif token in _REFERENCE and inside == "(":
        quoting.append(token)
    return False


def _refuse_execution(command: str, script: str, env: Mapping[str, str]) -> None:
    from .execution import ParseError, executes  # The shell's parser is slow to load.

    for name, value in env.items():
        try:
            executed = executes(script, name, value)
        except ParseError as error:
            raise InvalidParams(
                f"The prompt's command `{command}` is not valid bash: {error.message}."
            ) from None
        if executed:
            key = "{{" + name.removeprefix(_PREFIX) + "}}"
            raise InvalidParams(
                f"The prompt's command `{command}` could execute the text of {key}. "
                f"Give it to a program as a plain argument, as in `sh -c 'echo \"$1\"' sh {key}`."
            )
