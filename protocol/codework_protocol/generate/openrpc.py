"""The OpenRPC document."""

from __future__ import annotations

from typing import Any, get_args

import msgspec

from .. import VERSION
from ..errors import KINDS
from ..methods import METHODS, NOTIFICATIONS
from .fields import fields_of, is_struct, summary_of

_REFERENCE = "#/components/schemas/{name}"


def structs(*more: Any) -> dict[str, Any]:
    """Every message type, and those in `more`, by name."""
    found: dict[str, Any] = {}
    pending = [
        *more,
        *(t for m in METHODS.values() for t in (m.params, m.result)),
        *(n.params for n in NOTIFICATIONS.values()),
    ]
    while pending:
        kind = pending.pop()
        if not is_struct(kind):
            pending += get_args(kind)
        elif kind.__name__ not in found:
            found[kind.__name__] = kind
            pending += [field.type for field in fields_of(kind)]
        elif found[kind.__name__] is not kind:
            raise ValueError(f"two message types are called {kind.__name__}")
    return dict(sorted(found.items()))


def schemas_of(kinds: dict[str, Any]) -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components(kinds.values(), ref_template=_REFERENCE)
    for name, kind in kinds.items():
        for field in fields_of(kind):
            if field.description:
                schemas[name]["properties"][field.wire_name]["description"] = field.description
    return schemas


def document() -> dict[str, Any]:
    schemas = schemas_of(structs())
    return {
        "openrpc": "1.3.2",
        "info": {"title": "codework", "version": VERSION, "license": {"name": "MIT"}},
        "methods": [
            {
                "name": method.name,
                "summary": method.summary,
                "paramStructure": "by-name",
                "params": _descriptors(method.params, schemas),
                "result": {"name": "result", "schema": _schema(method.result)},
                "x-repeatable": method.repeatable,
            }
            for method in METHODS.values()
        ],
        "x-notifications": [
            {"name": each.name, "summary": each.summary, "params": _descriptors(each.params, schemas)}
            for each in NOTIFICATIONS.values()
        ],
        "components": {
            "schemas": dict(sorted(schemas.items())),
            "errors": {
                kind: {"code": error.code, "message": summary_of(error), "data": {"kind": kind}}
                for kind, error in KINDS.items()
            },
        },
    }


def _schema(kind: Any) -> dict[str, Any]:
    return {"$ref": _REFERENCE.format(name=kind.__name__)} if is_struct(kind) else {"type": "object"}


def _descriptors(kind: Any, schemas: dict[str, Any]) -> list[dict[str, Any]]:
    properties = schemas[kind.__name__]["properties"]
    return [
        {"name": field.wire_name, "required": field.required, "schema": properties[field.wire_name]}
        # OpenRPC wants the required ones first.
        for field in sorted(fields_of(kind), key=lambda field: not field.required)
    ]
