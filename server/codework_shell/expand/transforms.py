"""`${name@operator}`, and the declarations that `declare -p` prints."""

from __future__ import annotations

from collections.abc import Callable

from codework_shell.expand import access
from codework_shell.expand.arrays import Array, Associative, Indexed
from codework_shell.expand.errors import FatalError
from codework_shell.expand.prompt import expand_prompt
from codework_shell.expand.scope import Scope
from codework_shell.expand.sizes import check_length, join
from codework_shell.expand.values import Expansion, Fetch, each, unbound
from codework_shell.expand.variables import flag_letters
from codework_shell.formats.escapes import decode_ansi_c
from codework_shell.runtime import tick
from codework_shell.syntax.nodes import Parameter
from codework_shell.syntax.quoting import double_quote, needs_quotes, reusable_quote

_OF_TEXT: dict[str, Callable[[Scope, str], str]] = {
    "Q": lambda sh, text: reusable_quote(text),
    "K": lambda sh, text: reusable_quote(text),
    "k": lambda sh, text: reusable_quote(text),
    "E": lambda sh, text: decode_ansi_c(text),
    "P": expand_prompt,
    "U": lambda sh, text: access.to_upper(text),
    "u": lambda sh, text: access.to_upper(text[:1]) + text[1:],
    "L": lambda sh, text: access.to_lower(text),
}


def compile_transform(node: Parameter, fetch: Fetch) -> Expansion:
    letter = node.operator[1]

    def expand(sh: Scope) -> str | list[str]:
        value = fetch(sh)
        if value is None:
            unbound(sh, node)
        if letter in "aA":
            target = access.resolve(sh, node.name)
            return (_attributes if letter == "a" else _assignment)(sh, target.name if target else "", value)
        if value is None:
            return ""
        if letter not in _OF_TEXT:
            raise FatalError(f"{node.text}: bad substitution")
        array = access.whole(sh, node.name)
        if letter in "Kk" and isinstance(value, list) and isinstance(array, Indexed | Associative):
            if letter == "k":
                return type(value)(text for pair in zip(array.keys(), value, strict=True) for text in pair)
            return _pairs(array, "{} {}")
        return each(value, lambda text: _OF_TEXT[letter](sh, text))

    return expand


def _attributes(sh: Scope, name: str, value: str | list[str] | None) -> str | list[str]:
    letters = flag_letters(sh.vars.flags.get(name, 0))
    return letters if value is None or (letters and not value) else each(value, lambda _: letters)


def _assignment(sh: Scope, name: str, value: str | list[str] | None) -> str | list[str]:
    if name in ("@", "*") and isinstance(value, list):
        return type(value)(["set", "--", *each(value, reusable_quote)] if value else [])
    if name not in sh.vars.values:
        return ""
    if isinstance(value, list) and not isinstance(access.whole(sh, name), str):
        return type(value)(declaration(sh, name).split(" ", 2))
    letters = flag_letters(sh.vars.flags.get(name, 0))
    text = name if value is None else f"{name}={reusable_quote(''.join(value))}"
    return f"declare -{letters} {text}" if letters else "" if value is None else text


def _pairs(array: Array, form: str) -> str:
    pairs, length = [], 0
    for key, value in zip(array.keys(), array.values(), strict=True):
        tick()
        pairs.append(
            form.format(double_quote(key) if needs_quotes(key) or key == "@" else key, double_quote(value))
        )
        length += len(pairs[-1])
        check_length(length)
    return join(" ", pairs) + " " * (isinstance(array, Associative) and bool(pairs))


def format_array(array: Array) -> str:
    return f"({_pairs(array, '[{}]={}')})"


def declaration(sh: Scope, name: str) -> str:
    value = access.whole(sh, name)
    head = f"declare -{flag_letters(sh.vars.flags.get(name, 0)) or '-'} {name}"
    if value is None:
        return head
    return f"{head}={double_quote(value) if isinstance(value, str) else format_array(value)}"
