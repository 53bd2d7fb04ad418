"""Line numbers inside a substitution."""

from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from codework_shell.runtime import tick
from codework_shell.syntax import nodes


def renumber(body: nodes.Command, first: int) -> None:
    """Bash parses a substitution again as it runs, from the line of the command that holds it.

    By then its blank lines and comments are gone. A substitution inside this one has its own turn.
    """
    numbered: list[Any] = []
    waiting: list[object] = [body]
    while waiting:
        tick()
        item = waiting.pop()
        if isinstance(item, list | tuple):
            waiting += item
        elif isinstance(item, Struct) and not isinstance(item, nodes.Word):
            numbered += [item] if "line" in item.__struct_fields__ else []
            waiting += [] if isinstance(item, nodes.Simple) else astuple(item)
    lines = {old: new for new, old in enumerate(sorted({node.line for node in numbered}), first)}
    for node in numbered:
        node.line = lines[node.line]
