"""`diff -D`, and the line and group formats of which it is one case."""

from collections.abc import Iterator

from ....formats.directives import Directive, Directives
from ....formats.escapes import Code, Escapes
from ....linediff import Change
from ....runtime import tick
from ....text import encode
from ...options import Arguments
from .formats import Comparison, stretches

_CHARACTER = r"c'(?:\\[0-7]{1,3}|[^\\'])'"
_OPERAND = "(?:[0-9]{1,18}|[eflmnEFLMN])"
_IN_LINE = Directives("-0'", conversions=f"{_CHARACTER}|[doxX]n|[lL]")
_IN_GROUP = Directives("-0'", conversions=rf"{_CHARACTER}|[doxX][eflmnEFLMN]|[<>=]|\({_OPERAND}={_OPERAND}\?")
_ESCAPES = Escapes("", Code.OCTAL)
_KINDS = {"<": "old", ">": "new", "=": "unchanged"}


def _group_formats(arguments: Arguments) -> dict[str, str]:
    formats = {}
    if (name := arguments.get("ifdef")) is not None:
        name = name.replace("%", "%%")
        formats = {
            "old": f"#ifndef {name}\n%<#endif /* ! {name} */\n",
            "new": f"#ifdef {name}\n%>#endif /* {name} */\n",
            "changed": f"#ifndef {name}\n%<#else /* {name} */\n%>#endif /* {name} */\n",
        }
    for kind in ("old", "new", "changed", "unchanged"):
        if (text := arguments.get(f"{kind}-group-format")) is not None:
            formats[kind] = text
    old = formats.setdefault("old", formats.get("changed", "%<"))
    new = formats.setdefault("new", formats.get("changed", "%>"))
    return {"changed": old + new, "unchanged": "%="} | formats


def _plain(item: str | Directive, numbers: dict[str, int]) -> bytes:
    """What a literal or a number stands for."""
    if isinstance(item, str):
        return encode(item)
    if item.letter[0] == "c":
        return encode(_ESCAPES.decode(item.letter[2:-1]))
    return encode(item.layout.integer(numbers[item.letter[1]], item.letter[0]))


def _lines(comparison: Comparison, kind: str, stretch: Change) -> Iterator[bytes]:
    arguments = comparison.settings.arguments
    items = list(_IN_LINE.parse(arguments.get(f"{kind}-line-format", arguments.get("line-format", "%l\n"))))
    lines, indexes = (comparison.new, stretch.new) if kind == "new" else (comparison.old, stretch.old)
    for index in indexes:
        for item in items:
            if isinstance(item, Directive) and item.letter in "lL":
                line = comparison.settings.style.text(lines[index])
                yield line if item.letter == "L" else line.removesuffix(b"\n")
            else:
                yield _plain(item, {"n": index + 1})
            tick()


def _group_items(template: str) -> Iterator[str | Directive]:
    """Text comes a character at a time, since `:` and `)` may end a branch."""
    for item in _IN_GROUP.parse(template):
        yield from item if isinstance(item, str) else [item]


def _group(comparison: Comparison, template: str, stretch: Change) -> Iterator[bytes]:
    numbers: dict[str, int] = {}
    for letters, span in (("eflmn", stretch.old), ("EFLMN", stretch.new)):
        values = span.start, span.start + 1, span.stop, span.stop + 1, len(span)
        numbers.update(zip(letters, values, strict=True))
    # For each open `%(A=B?T:E)`: whether this branch is taken, and the character that ends it.
    branches: list[tuple[bool, str]] = []
    for item in _group_items(template):
        letter = "" if isinstance(item, str) else item.letter
        if letter[:1] == "(":
            one, other = (numbers[x] if x in numbers else int(x) for x in letter[1:-1].split("="))
            branches.append((one == other, ":"))
        elif branches and item == branches[-1][1]:
            taken, end = branches.pop()
            if end == ":":
                branches.append((not taken, ")"))
        elif all(taken for taken, _ in branches):
            if letter in _KINDS:
                yield from _lines(comparison, _KINDS[letter], stretch)
            else:
                yield _plain(item, numbers)
        tick()


def merged(comparison: Comparison) -> Iterator[bytes]:
    formats = _group_formats(comparison.settings.arguments)
    for stretch, changed in stretches(comparison):
        if stretch.old or stretch.new:
            kind = "new" if not stretch.old else "changed" if stretch.new else "old"
            yield from _group(comparison, formats[kind if changed else "unchanged"], stretch)
