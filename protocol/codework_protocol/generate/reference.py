"""The method reference."""

from __future__ import annotations

import json
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ..errors import KINDS
from ..events import TYPES
from ..methods import METHODS, NOTIFICATIONS
from .fields import HEADER, fields_of, is_struct, summary_of
from .openrpc import structs

_SCALARS = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    bytes: "base64",
    NoneType: "null",
}


def page() -> str:
    lines = [f"<!-- {HEADER} -->", "# Method reference", ""]
    lines += ["[The protocol](protocol.md) has the rules that hold for all of them.", "", "## Methods"]
    for method in METHODS.values():
        repeat = " A client may repeat it." if method.repeatable else ""
        need = f" Needs {method.need.value}." if method.need else ""
        text = f"{method.summary}{repeat}{need} Returns {_type(method.result)}."
        lines += ["", f"### `{method.name}`", "", text]
        lines += _table(method.params, "param")
    lines += ["", "## Notifications"]
    for notification in NOTIFICATIONS.values():
        lines += [
            "",
            f"### `{notification.name}`",
            "",
            notification.summary,
            *_table(notification.params, "param"),
        ]
    lines += ["", "## Events", "", "| type | meaning |", "| --- | --- |"]
    lines += [f"| `{name}` | {meaning} |" for name, meaning in TYPES.items()]
    lines += ["", "## Errors", "", "| `data.kind` | code | meaning |", "| --- | --- | --- |"]
    lines += [f"| `{kind}` | {error.code} | {summary_of(error)} |" for kind, error in KINDS.items()]
    lines += ["", "## Types"]
    kinds = structs()
    linked = "\n".join([*lines, *(line for kind in kinds.values() for line in _table(kind, "field"))])
    for name, kind in kinds.items():
        if _type(kind) in linked:
            lines += ["", f"### {name}", *(["", summary_of(kind)] if kind.__doc__ else [])]
            lines += _table(kind, "field") or ["", "An empty object."]
    return "\n".join(lines) + "\n"


def _table(kind: Any, noun: str) -> list[str]:
    rows = []
    for field in fields_of(kind):
        default = (
            "required"
            if field.required
            else ""
            if field.default is None
            else f"`{json.dumps(field.default)}`"
        )
        rows.append(f"| `{field.wire_name}` | {_type(field.type)} | {default} | {field.description} |")
    return ["", f"| {noun} | type | default | |", "| --- | --- | --- | --- |", *rows] if rows else []


def _type(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _type(arguments[0])
    if origin in (Union, UnionType):
        return " or ".join(_type(each) for each in arguments)
    if origin is Literal:
        return ", ".join(f"`{json.dumps(each)}`" for each in arguments)
    if origin is list:
        return f"list of {_type(arguments[0])}"
    if origin is dict:
        return "object" if arguments[1] is Any else f"object of {_type(arguments[1])}"
    if is_struct(kind):
        return f"[{kind.__name__}](#{kind.__name__.lower()})"
    return _SCALARS.get(kind, "any")
