"""The blocking twin of each of the client's handles, made from the source of the async one."""

from __future__ import annotations

import ast
import re
from pathlib import Path

from .fields import HEADER

HANDLES = {
    "generated_methods": ["Methods"],
    "client": ["Client"],
    "runs": ["Run"],
    "backlogs": ["Backlog"],
    "processes": ["Process"],
    "watches": ["Watch"],
    "sandbox": ["Place", "Session", "Sandbox"],
}
"""The classes that get a twin, by module, each after its bases."""

_NAMES = [name for names in HANDLES.values() for name in names]
_HEAD = f'''\
# {HEADER}
# fmt: off
# ruff: noqa: E501, I001
"""The blocking twins of the client and its handles."""

from __future__ import annotations

'''
Function = ast.FunctionDef | ast.AsyncFunctionDef


def source(package: Path, methods_source: str) -> str:
    classes: list[str] = []
    imports = {"Iterator": "from collections.abc import Iterator", "Twin": "from .portal import Twin"}
    for module, names in HANDLES.items():
        text = (
            methods_source if module == "generated_methods" else (package / f"{module}.py").read_text("utf-8")
        )
        tree = ast.parse(text)
        imports |= _names_in_scope(tree, module)
        classes += [
            _twin(node) for node in tree.body if isinstance(node, ast.ClassDef) and node.name in names
        ]
    body = "\n\n".join(classes)
    used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
    return _HEAD + "\n".join(sorted(imports[name] for name in used & imports.keys())) + "\n\n\n" + body


def _names_in_scope(tree: ast.Module, module: str) -> dict[str, str]:
    """How the twins' module can import each name that this module has."""
    found: dict[str, str] = {}
    conditional = [inner for block in tree.body if isinstance(block, ast.If) for inner in block.body]
    for node in tree.body + conditional:
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = (
                f"from {'.' * node.level}{node.module or ''} " if isinstance(node, ast.ImportFrom) else ""
            )
            found |= {
                alias.asname or alias.name: f"{origin}import {ast.unparse(alias)}" for alias in node.names
            }
        elif isinstance(node, ast.ClassDef | ast.Assign):
            name = node.name if isinstance(node, ast.ClassDef) else ast.unparse(node.targets[0])
            found[name] = f"from .{module} import {name}"
    return found


def _twin(node: ast.ClassDef) -> str:
    bases = [f"Blocking{name}" for name in map(ast.unparse, node.bases) if name in _NAMES] or ["Twin"]
    lines = [f"class Blocking{node.name}({', '.join(bases)}):", f"    _async: {node.name}"]
    for member in node.body:
        if isinstance(member, Function) and not member.name.startswith("_"):
            lines += ["", *_member(member)]
    return "\n".join(lines) + "\n"


def _member(node: Function) -> list[str]:
    returns = _blocking(ast.unparse(node.returns) if node.returns else "None")
    is_property = any(ast.unparse(each) == "property" for each in node.decorator_list)
    value = f"self._async.{node.name}" + ("" if is_property else f"({_forwarded(node.args)})")
    if returns.startswith("AsyncIterator["):
        returns, value = returns.removeprefix("Async"), f"self._portal.iterate({value})"
    elif isinstance(node, ast.AsyncFunctionDef):
        value = f"self._portal.run({value})"
    if re.fullmatch(r"Blocking\w+", returns):
        value = f"{returns}({value}, self._portal)"
    elif (listed := re.fullmatch(r"list\[(\w+)\]", returns)) and listed[1] in _NAMES:
        twin = _blocking(listed[1])
        returns, value = f"list[{twin}]", f"[{twin}(each, self._portal) for each in {value}]"
    docstring = ast.get_docstring(node)
    return [
        *(["    @property"] if is_property else []),
        f"    def {node.name}({ast.unparse(node.args)}) -> {returns}:",
        *([f"        {' '.join(docstring.split())!r}"] if docstring else []),
        f"        return {value}",
    ]


def _blocking(annotation: str) -> str:
    return f"Blocking{annotation}" if annotation in _NAMES else annotation


def _forwarded(arguments: ast.arguments) -> str:
    parts = [each.arg for each in [*arguments.posonlyargs, *arguments.args][1:]]
    parts += [f"*{arguments.vararg.arg}"] if arguments.vararg else []
    parts += [f"{each.arg}={each.arg}" for each in arguments.kwonlyargs]
    parts += [f"**{arguments.kwarg.arg}"] if arguments.kwarg else []
    return ", ".join(parts)
