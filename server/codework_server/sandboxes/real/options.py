"""The options that every real driver takes."""

from __future__ import annotations

from msgspec import field

from codework_protocol.base import Params


class BaseOptions(Params, kw_only=True):
    scratch: bool = False
    env: dict[str, str] = field(default_factory=dict)
