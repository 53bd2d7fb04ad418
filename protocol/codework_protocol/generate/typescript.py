"""The TypeScript client's types, methods and errors."""

from __future__ import annotations

import json
import re
import textwrap
from typing import Any

from .. import PROTOCOL_VERSION, drivers
from ..base import Params
from ..errors import KINDS
from ..methods import METHODS, NOTIFICATIONS
from ..runs import StartRun
from ..sandboxes import CreateSandbox
from .fields import HEADER, Field, fields_of, is_struct, summary_of
from .openrpc import schemas_of, structs

_SCALARS = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean", "null": "null"}
_IMPORT_TYPES = 'import type * as wire from "./generated-types.js";'


def sources() -> dict[str, str]:
    """By file name."""
    modules = {"types": _types(), "table": _table(), "methods": _methods(), "errors": _errors()}
    return {
        f"generated-{name}.ts": "\n".join([f"// {HEADER}", "", *lines, ""]) for name, lines in modules.items()
    }


def _types() -> list[str]:
    kinds = structs(*drivers.OPTIONS.values())
    schemas, lines = schemas_of(kinds), list[str]()
    for name, kind in kinds.items():
        lines += _comment(summary_of(kind))
        if not (fields := fields_of(kind)):
            lines += [f"export type {name} = Record<string, never>;", ""]
            continue
        lines.append(f"export interface {name} {{")
        for field in fields:
            lines += _property(kind, field, schemas[name]["properties"][field.wire_name])
        lines += ["}", ""]
    return lines[:-1]


def _property(owner: Any, field: Field, schema: dict[str, Any]) -> list[str]:
    """A param with a default may be left out. A result has every field, unless it omits defaults."""
    choices, description = _choices(schema), field.description
    optional = not field.required and owner.__struct_config__.omit_defaults
    if optional and "default" in schema and field.default is None and not issubclass(owner, Params):
        choices = [each for each in choices if each != "null"]
    if optional and issubclass(owner, Params):
        choices.append("undefined")
        if field.default is not None:
            description = f"{description} @default {json.dumps(schema['default'])}".strip()
    return [*_comment(description, "  "), f"  {field.wire_name}{'?' * optional}: {' | '.join(choices)};"]


def _choices(schema: dict[str, Any]) -> list[str]:
    """The members of the union that a JSON Schema stands for."""
    if "$ref" in schema:
        return [schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return list(dict.fromkeys(choice for each in schema["anyOf"] for choice in _choices(each)))
    if "enum" in schema:
        return [json.dumps(value) for value in schema["enum"]]
    if schema.get("type") == "array":
        items = _choices(schema.get("items", {}))
        return [f"{items[0]}[]" if len(items) == 1 else f"({' | '.join(items)})[]"]
    if schema.get("type") == "object":
        return [f"Record<string, {' | '.join(_choices(schema.get('additionalProperties', {})))}>"]
    return [_SCALARS.get(schema.get("type", ""), "unknown")]


def _table() -> list[str]:
    of_runs = {field.wire_name for field in fields_of(StartRun)} - {"sandboxId"}
    of_creates = [field.wire_name for field in fields_of(CreateSandbox) if field.wire_name not in of_runs]
    calls = {
        name: f"{{ params: {_name(row.params)}; result: {_name(row.result)} }}"
        for name, row in METHODS.items()
    }
    return [
        _IMPORT_TYPES,
        "",
        f"export const PROTOCOL_VERSION = {PROTOCOL_VERSION};",
        *_interface("MethodTable", calls),
        *_interface("NotificationTable", {name: _name(row.params) for name, row in NOTIFICATIONS.items()}),
        *_interface("DriverOptions", {name: _name(kind) for name, kind in drivers.OPTIONS.items()}),
        *_set("REPEATABLE", "Safe to send again.", [name for name, row in METHODS.items() if row.repeatable]),
        *_set("CREATE_FIELDS", "The params of `sandbox.create` that mean nothing to a run.", of_creates),
    ]


def _interface(name: str, members: dict[str, str]) -> list[str]:
    return ["", f"export interface {name} {{", *(f'  "{key}": {kind};' for key, kind in members.items()), "}"]


def _set(name: str, summary: str, members: list[str]) -> list[str]:
    opening = f"export const {name}: ReadonlySet<string> = new Set(["
    return ["", *_comment(summary), opening, *(f'  "{member}",' for member in members), "]);"]


def _methods() -> list[str]:
    lines = [
        'import { Caller } from "./caller.js";',
        _IMPORT_TYPES,
        'import type { Abortable } from "./waiting.js";',
        "",
        "export class Methods extends Caller {",
    ]
    for name, row in METHODS.items():
        if not name.startswith("$/"):
            function = re.sub(r"\.(\w)", lambda found: found[1].upper(), name)
            default = "" if any(field.required for field in fields_of(row.params)) else " = {}"
            params = f"params: {_name(row.params)}{default}, options?: Abortable"
            lines += [
                *_comment(row.summary, "  "),
                f"  {function}({params}): Promise<{_name(row.result)}> {{",
                f'    return this.call("{name}", params, options);',
                "  }",
                "",
            ]
    return [*lines[:-1], "}"]


def _errors() -> list[str]:
    lines = ['import { CodeworkError } from "./base-error.js";', ""]
    for kind, error in KINDS.items():
        lines += [
            *_comment(summary_of(error)),
            f"export class {error.__name__} extends {error.__bases__[0].__name__} {{",
            f'  override readonly kind: string = "{kind}";',
            "}",
            "",
        ]
    rows = [f'  ["{kind}", {error.__name__}],' for kind, error in KINDS.items()]
    return [*lines, "export const KINDS = new Map<string, typeof CodeworkError>([", *rows, "]);"]


def _name(kind: Any) -> str:
    return f"wire.{kind.__name__}" if is_struct(kind) else "Record<string, unknown>"


def _comment(text: str, indent: str = "") -> list[str]:
    lines = textwrap.wrap(text.replace("*/", "*\\/"), 100, break_long_words=False, break_on_hyphens=False)
    if len(lines) <= 1:
        return [f"{indent}/** {line} */" for line in lines]
    return [f"{indent}/**", *(f"{indent} * {line}" for line in lines), f"{indent} */"]
