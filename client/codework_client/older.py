"""Tells a call that is wrong from one that is too new for the daemon."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from codework_protocol.errors import CodeworkError, MethodNotFound
from codework_protocol.method import Method

_UNKNOWN = re.compile(
    r"Invalid params: (?:Object contains unknown field|Invalid enum value) (\S+?)\.?(?: |$)"
)


def explain_refusal(error: CodeworkError, method: Method[Any, Any], params: Any) -> CodeworkError:
    """The same error, or if the daemon is too old, one of its class that says so in `details["missing"]`."""
    if isinstance(error, MethodNotFound):
        missing, lacks = method.name, f"it has no method `{method.name}`"
    elif (unknown := _UNKNOWN.match(error.message)) and _fits(method, params):
        missing, lacks = unknown[1].strip("`'"), f"its `{method.name}` does not take {unknown[1]}"
    else:
        return error
    return type(error)(f"The daemon is older than this client: {lacks}. Upgrade the daemon.", missing=missing)


def _fits(method: Method[Any, Any], params: Any) -> bool:
    try:
        msgspec.convert(msgspec.to_builtins(params), method.params)
    except msgspec.ValidationError:
        return False
    return True
