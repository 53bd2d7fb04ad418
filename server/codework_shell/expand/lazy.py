"""Puts off compiling what may never run."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def lazily(make: Callable[[], Callable[P, T]]) -> Callable[P, T]:
    """A function that is made when it is first called."""
    made: Callable[P, T] | None = None

    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        nonlocal made
        made = made or make()
        return made(*args, **kwargs)

    return call
