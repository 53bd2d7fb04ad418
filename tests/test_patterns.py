"""Regular expressions in the source mean the same on every Python that is allowed.

Before 3.11.5, `re` keeps the position at which a possessive group's last try failed, so `(?:ab)*+` matches
"a". An atomic group puts the position back: `(?>ab)*+` means the same, and is right everywhere.
A capture inside a possessive group can get a wrong span, or raise `SystemError`, on any 3.11.
"""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
POSSESSIVE = r"(?:[*+?]|\{[0-9,]+\})\+"
TOKEN = re.compile(
    rf"\\.|\(\)|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<open>\((?:\?(?:P<|.))?)|(?P<close>\)(?:{POSSESSIVE})?)"
)


def is_unsafe(pattern):
    opened, last_capture = [], -1
    for token in TOKEN.finditer(pattern):
        if token["open"]:
            opened.append(token)
            if token["open"] in ("(", "(?P<"):
                last_capture = token.start()
        elif token["close"]:
            start = opened.pop() if opened else token
            if token["close"] != ")" and (start[0] != "(?>" or last_capture > start.start()):
                return True
    return False


def strings(node):
    """Each literal with its line. A field of an f-string counts as one letter."""
    if isinstance(node, ast.JoinedStr):
        yield (
            node.lineno,
            "".join(part.value if isinstance(part, ast.Constant) else "x" for part in node.values),
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
        yield node.lineno, node.value if isinstance(node.value, str) else node.value.decode("latin-1")
    else:
        for child in ast.iter_child_nodes(node):
            yield from strings(child)


@pytest.mark.parametrize("pattern", ["(?:ab)*+", "(a|b)?+", "(?>(?:ab){1,3}+)", "(?>(a)|b)++", "b)*+"])
def test_the_check_finds(pattern):
    assert is_unsafe(pattern)


def test_every_possessive_group_is_atomic_and_captures_nothing():
    found = [
        f"{path.relative_to(ROOT)}:{line}"
        for folder in ("protocol", "client", "server")
        for path in (ROOT / folder).rglob("*.py")
        if re.search(rf"\){POSSESSIVE}", source := path.read_text())
        for line, text in strings(ast.parse(source))
        if is_unsafe(text)
    ]
    assert not found, f"write (?>...)*+ for (?:...)*+, with no capture inside, in {found}"
