"""A handler is a method of a group, marked with `@handles`. Each group is given the parts that it calls."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from codework_protocol.base import Params
from codework_protocol.method import Method

from ..principal import Principal

if TYPE_CHECKING:
    from .connection import Connection

G = TypeVar("G")
P = TypeVar("P", bound=Params)
R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Call:
    """Who is calling. It is the same for every request of one connection."""

    principal: Principal
    connection: Connection | None = None
    """None on plain HTTP, which cannot carry notifications."""


Handler = Callable[[Call, P], Awaitable[R]]
_Unbound = Callable[[G, Call, P], Awaitable[R]]

_METHODS: dict[object, Method[Any, Any]] = {}
"""By the function that handles it."""


def handles(method: Method[P, R]) -> Callable[[_Unbound[G, P, R]], _Unbound[G, P, R]]:
    def mark(function: _Unbound[G, P, R]) -> _Unbound[G, P, R]:
        _METHODS[function] = method
        return function

    return mark


def handlers_of(group: object) -> Iterator[tuple[Method[Any, Any], Handler[Any, Any]]]:
    for name, member in vars(type(group)).items():
        if callable(member) and member in _METHODS:
            yield _METHODS[member], getattr(group, name)
