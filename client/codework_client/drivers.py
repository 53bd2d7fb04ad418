"""Which driver a sandbox uses. Keywords are the driver's options, in snake case or as on the wire."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from codework_protocol.settings import camel_case as camel_case

VIRTUAL_DRIVERS = ("memory", "sqldb")


@dataclass(frozen=True)
class DriverChoice:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    """As on the wire."""


def _choose(name: str, options: dict[str, Any]) -> DriverChoice:
    return DriverChoice(name, {camel_case(key): value for key, value in options.items() if value is not None})


def memory() -> DriverChoice:
    return DriverChoice("memory")


def sqldb(*, persist: bool = False) -> DriverChoice:
    return _choose("sqldb", {"persist": persist})


def local(**options: Any) -> DriverChoice:
    return _choose("local", options)


def jail(**options: Any) -> DriverChoice:
    return _choose("jail", options)


def docker(image: str | None = None, **options: Any) -> DriverChoice:
    return _choose("docker", {"image": image, **options})


def podman(image: str | None = None, **options: Any) -> DriverChoice:
    return _choose("podman", {"image": image, **options})


def kubernetes(image: str | None = None, **options: Any) -> DriverChoice:
    return _choose("kubernetes", {"image": image, **options})
