"""Params as people write them, in a file or on a command line. The keys come from the params' own types."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.inspect import DictType, Field, ListType, StructType, Type, UnionType

from .errors import InvalidParams


def camel_case(name: str) -> str:
    return re.sub(r"[_-]([a-z])", lambda match: match[1].upper(), name)


def unknown_key(key: str, known: Collection[str], at: str = "") -> InvalidParams:
    """`at` is the path of the table, with a dot at its end."""
    nearest = difflib.get_close_matches(key, known, 1, 0)
    hint = (
        f"Did you mean `{at}{nearest[0]}`? Choose from {', '.join(known)}." if nearest else "None is taken."
    )
    return InvalidParams(f"Unknown key `{at}{key}`. {hint}")


def members(shape: Type) -> tuple[Type, ...]:
    return shape.types if isinstance(shape, UnionType) else (shape,)


def find_field(shape: StructType, key: str, at: str) -> Field:
    """By its name in snake case, or as on the wire."""
    for field in shape.fields:
        if field.encode_name == camel_case(key):
            return field
    in_wire_case = key != key.lower()
    raise unknown_key(key, [each.encode_name if in_wire_case else each.name for each in shape.fields], at)


def wire_names(value: Any, shape: Type, at: str = "") -> Any:
    """With each field named as on the wire. The keys of a map, such as `env`, stay as they are."""
    for member in members(shape):
        if isinstance(member, StructType) and isinstance(value, dict):
            renamed = {}
            for key, inner in value.items():
                field = find_field(member, key, at)
                if field.encode_name in renamed:
                    raise InvalidParams(f"`{at}{key}` is given twice, in two spellings.")
                renamed[field.encode_name] = wire_names(inner, field.type, f"{at}{key}.")
            return renamed
        if isinstance(member, DictType) and isinstance(value, dict):
            return {key: wire_names(inner, member.value_type, f"{at}{key}.") for key, inner in value.items()}
        if isinstance(member, ListType) and isinstance(value, list):
            return [wire_names(inner, member.item_type, at) for inner in value]
    return value


def stacked(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key. Any other value replaces what was there."""
    merged = dict(below)
    for key, value in above.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = stacked(merged[key], value) if both_tables else value
    return merged


def overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Like `stacked`, but None takes a value away."""
    merged = dict(below)
    for key, value in above.items():
        if value is None:
            merged.pop(key, None)
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = overlay(merged[key], value)
        else:
            merged[key] = value
    return merged
