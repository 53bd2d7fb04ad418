"""The drivers that are installed, found by entry point and loaded on first use."""

from __future__ import annotations

import asyncio
import logging
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from codework_protocol.errors import CodeworkError, DriverUnavailable, Forbidden
from codework_protocol.server import DriverInfo

from ...config import Config
from ..driver import Driver

ENTRY_POINT_GROUP = "codework.drivers"
PROBE_SECONDS = 3

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, home: Path, config: Config) -> None:
        self._home, self._config = home, config
        self._loaded: dict[str, Driver] = {}

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}

    def names(self) -> list[str]:
        return sorted(self._entries)

    def allowed(self, name: str) -> Driver:
        """For new sandboxes. Those that exist can be adopted and closed whatever the policy is now."""
        permitted = self._config.policy.drivers
        if permitted is not None and name not in permitted and name in self._entries:
            raise Forbidden(f"The {name} driver is not among `policy.drivers` in the daemon's config.toml.")
        return self.get(name)

    def get(self, name: str) -> Driver:
        if name not in self._loaded:
            if name not in self._entries:
                raise DriverUnavailable(
                    f"There is no driver {name!r}. Choose from {', '.join(self.names())}."
                )
            try:
                driver = self._entries[name].load()(self._home, self._config)
                if not isinstance(driver, Driver):
                    raise TypeError(f"{self._entries[name].value} is not a Driver")
            except Exception as error:
                log.debug("the %s driver failed to load", name, exc_info=True)
                raise DriverUnavailable(f"The {name} driver failed to load: {error}") from None
            self._loaded[name] = driver
        return self._loaded[name]

    async def describe(self) -> list[DriverInfo]:
        return await asyncio.gather(*map(self._describe, self.names()))

    async def _describe(self, name: str) -> DriverInfo:
        capabilities: list[str] = []
        try:
            driver = self.allowed(name)
            capabilities = sorted(driver.capabilities)
            reason = await asyncio.wait_for(driver.unavailable(), PROBE_SECONDS)
        except TimeoutError:
            reason = f"Its engine did not answer within {PROBE_SECONDS} s."
        except CodeworkError as error:
            reason = error.message
        except Exception as error:
            log.exception("the %s driver failed its check", name)
            reason = f"Its check failed with {type(error).__name__}; see the daemon's log."
        return DriverInfo(name=name, available=reason is None, reason=reason, capabilities=capabilities)

    async def shut_down(self) -> None:
        for driver in self._loaded.values():
            await driver.shut_down()
