"""Finds the places where a script would run a variable's value as code. In doubt, it says that it would."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from msgspec import Struct, structs

from codework_shell.syntax import nodes
from codework_shell.syntax.nodes import Word
from codework_shell.syntax.parser import inner_parser
from codework_shell.syntax.scanner import ParseError

__all__ = ["ParseError", "executes"]

_WRAPPER = re.compile(
    r"builtin|busybox|chroot|command|doas|env|exec|flock|ionice|nice|nohup|npx|setsid|stdbuf|sudo|time(out)?|xargs"
)
"""They run the program that they are given."""
_WRAPPERS_OWN = re.compile(r"-.*|[0-9.]+[smhd]?|\w+=.*", re.DOTALL)
_TAKES_VALUE = re.compile(r"-[CEIadgksu]")
_EVALUATOR = re.compile(
    r"\.|alias|declare|eval|let|local|mapfile|read|source|ssh|su|trap|typeset|unset|watch"
)
"""Any argument of theirs is code, or a name whose subscript is."""
_INTERPRETER = re.compile(r"(ba|da|k|z)?sh|[gm]?awk|bun|deno|lua|node|perl|php|python[0-9.]*|ruby|sed")
_CODE_FOLLOWS = re.compile(r"-\w*[Ecefpr]|--(eval|expression|file|print)")
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def executes(script: str, name: str, value: str) -> bool:
    """Raises `ParseError`."""
    tree = inner_parser(script).script()
    flow = _Flow(script, name, is_number=bool(re.fullmatch(r"-?[0-9]+", value)))
    return any(map(flow.executes, _walk(tree)))


def _walk(value: object) -> Iterator[Struct]:
    if isinstance(value, Struct):
        yield value
        value = structs.astuple(value)
    if isinstance(value, list | tuple):
        for item in value:
            yield from _walk(item)


def _plain(word: Word) -> str:
    """Its text without quotes and expansions."""
    return "".join(part.text for part in _walk(word) if isinstance(part, nodes.Literal | nodes.Quoted))


class _Flow:
    def __init__(self, script: str, name: str, is_number: bool) -> None:
        self._is_number = is_number
        # The value may get into any variable that the script names other than to expand it.
        self._holders = {
            name,
            "_",
            "REPLY",
            "MAPFILE",
            "BASH_REMATCH",
            *re.findall(r"(?<![\w${])\w+", script),
        }

    def _holds(self, *places: object) -> bool:
        return any(
            isinstance(part, nodes.Parameter)
            and (part.name in self._holders or part.name[0] in "@*123456789")
            for part in _walk(places)
        )

    def _is_code(self, *places: object) -> bool:
        """For places whose text is code. A whole number does nothing in any language."""
        return not self._is_number and self._holds(*places)

    def _is_arithmetic(self, *words: Word | None) -> bool:
        """Here a bare name is a variable too, and its value is evaluated."""
        names = any(re.search(r"[A-Za-z_]", _plain(word)) for word in words if word)
        return self._is_code(*words) or (names and not self._is_number)

    def executes(self, node: Struct) -> bool:
        match node:
            case nodes.Simple():
                return self._runs(node.words)
            case nodes.Arithmetic() | nodes.ArithmeticExpansion():
                return self._is_arithmetic(node.expression)
            case nodes.ArithmeticFor():
                return self._is_arithmetic(node.start, node.condition, node.step)
            case nodes.BinaryTest() if node.operator in _COMPARISONS:
                return self._is_arithmetic(node.left, node.right)
            case nodes.UnaryTest(operator="-v"):
                return self._is_code(node.operand)
            case nodes.Assignment():
                return self._is_arithmetic(node.subscript)
            case nodes.ArrayElement():
                return self._is_arithmetic(node.key)
            case nodes.Parameter():
                bounds = (node.operand, node.second) if node.operator == ":" else ()
                expanded_again = node.prefix == "!" or node.text.endswith("@P}")
                return self._is_arithmetic(node.subscript, *bounds) or (
                    expanded_again and self._is_code(node)
                )
        return False

    def _runs(self, words: list[Word]) -> bool:
        if not words or self._holds(words[0]):
            return bool(words)
        program, arguments = posixpath.basename(_plain(words[0])), words[1:]
        texts = list(map(_plain, arguments))
        if _WRAPPER.fullmatch(program):
            return self._wraps(arguments, texts)
        if _EVALUATOR.fullmatch(program):
            return self._is_code(arguments)
        if _INTERPRETER.fullmatch(program):
            return self._interprets(arguments, texts)
        if program == "find":
            return any(
                self._runs(arguments[at:]) for at, text in enumerate(texts, 1) if text.startswith("-exec")
            )
        if program in ("test", "[", "printf"):
            names = [word for word, before in zip(arguments[1:], texts, strict=False) if before == "-v"]
            return self._is_code(names, arguments[:1] if program == "printf" and arguments[1:] else None)
        return False

    def _wraps(self, arguments: list[Word], texts: list[str]) -> bool:
        for at, text in enumerate(texts):
            if not (_WRAPPERS_OWN.fullmatch(text) or (at and _TAKES_VALUE.fullmatch(texts[at - 1]))):
                return self._runs(arguments[at:])
            if self._is_code(arguments[at]) and not re.match(r"\w+=", arguments[at].text):
                return True
        return False

    def _interprets(self, arguments: list[Word], texts: list[str]) -> bool:
        """Its options and its first operand may be code, and what follows is data."""
        for at, text in enumerate(texts):
            before = texts[at - 1] if at else ""
            if before == "-v" and re.match(r"\w+=", text):
                continue
            if self._is_code(arguments[at]):
                return True
            is_operand = not text.startswith(("-", "+")) and not re.fullmatch(r"[-+]\w*[FIWXo]", before)
            if is_operand and text != "/dev/stdin":
                later = zip(arguments[at + 1 :], texts[at:], strict=False)
                return self._is_code([word for word, option in later if _CODE_FOLLOWS.fullmatch(option)])
        return not self._is_number and "--version" not in texts  # Its code comes on stdin, from anywhere.
