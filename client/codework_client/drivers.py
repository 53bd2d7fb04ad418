"""Which driver a sandbox uses. Keywords are the driver's options, in snake case or as on the wire."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from codework_protocol.errors import Forbidden
from codework_protocol.server import DriverInfo
from codework_protocol.settings import camel_case as camel_case

VIRTUAL_DRIVERS = ("memory", "sqldb")


@dataclass(frozen=True)
class DriverChoice:
    name: str
    options: dict[str, Any] = field(default_factory=dict)
    """As on the wire."""


def driver_for_a_branch(drivers: Sequence[DriverInfo], with_image: bool) -> str:
    """The best that the caller may use. An engine that is down never leads to a driver with no isolation."""
    usable = [each for each in drivers if "branch" in each.capabilities]
    if not usable:
        raise Forbidden(
            "A branch needs a real driver, such as jail or docker, and none is granted to you. The admin can "
            "add one to `policy.drivers`.",
            grant="drivers",
        )
    order = ["docker", "podman", "kubernetes"]
    order.insert(len(order) if with_image else 0, "jail")

    def rank(driver: DriverInfo) -> tuple[bool, bool, int]:
        place = order.index(driver.name) if driver.name in order else len(order)
        return "isolated" not in driver.capabilities, not driver.available, place

    return min(usable, key=rank).name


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
