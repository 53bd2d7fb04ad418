"""The drivers that are installed, found by entry point and loaded on first use."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from codework_protocol.errors import CodeworkError, DriverUnavailable, Forbidden
from codework_protocol.server import DriverInfo
from codework_shell.entry_points import Plugin, PluginError, installed

from ...config import Config
from ...principal import current
from ..driver import Driver

if TYPE_CHECKING:
    from ..virtual.workers.pool import Pool

PROBE_SECONDS = 3

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, home: Path, config: Config, pool: Pool | None = None) -> None:
        self._home, self._config, self.pool = home, config, pool
        self._loaded: dict[str, Driver] = {}

    @cached_property
    def _plugins(self) -> dict[str, Plugin]:
        return {plugin.name: plugin for plugin in installed("codework.drivers")}

    def names(self) -> list[str]:
        return sorted(self._plugins)

    def allowed(self, name: str) -> Driver:
        """For new sandboxes. Those that exist can be adopted and closed whatever the policy is now."""
        permitted = self._config.policy.drivers
        if permitted is not None and name not in permitted and name in self._plugins:
            raise Forbidden(f"The {name} driver is not among `policy.drivers` in the daemon's config.toml.")
        if name in self._plugins:
            current().require("drivers", name, "driver")
        return self.get(name)

    def get(self, name: str) -> Driver:
        if name not in self._loaded:
            if name not in self._plugins:
                raise DriverUnavailable(
                    f"There is no driver {name!r}. Choose from {', '.join(self.names())}."
                )
            try:
                self._loaded[name] = self._plugins[name].load(self._instantiate)
            except PluginError as error:
                raise DriverUnavailable(f"The {name} driver failed to load: {error}") from None
        return self._loaded[name]

    def _instantiate(self, factory: Callable[[Path, Config], object]) -> Driver:
        driver = factory(self._home, self._config)
        if not isinstance(driver, Driver):
            raise TypeError(f"{type(driver).__name__} is not a Driver")
        if self.pool is not None:
            from ..virtual.driver import VirtualDriver  # Here, because it loads the shell.

            if isinstance(driver, VirtualDriver):
                driver.use_workers(self.pool)
        return driver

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
