"""`TransferringDriver` of version 0.1, as a driver that is its own provider of runtimes."""

from __future__ import annotations

from abc import abstractmethod
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import msgspec

from codework_protocol.drivers import BaseOptions
from codework_protocol.sandboxes import Reclaimed

from ...config import Config
from ...tasks import Tasks
from ..driver import Spec
from ..real.driver import RealDriver
from ..real.hooks import HookPlan
from ..real.records import HostSide, RealRecord
from ..real.runtimes.interface import Runtime, RuntimeProvider


class TransferringDriver(RealDriver):
    options: ClassVar[type[BaseOptions]] = BaseOptions

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, self.name, _Provider(self))
        self.tasks = Tasks()

    @abstractmethod
    def place(self, site: Any) -> Runtime:
        """`site` is a `HostSide` whose record is named `saved`."""

    async def prepare(self, spec: Spec, saved: Any, hooks: HookPlan) -> None:
        """Refuses what cannot work, before anything is made, and fills in `saved.place`."""

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return []

    async def shut_down(self) -> None:
        await super().shut_down()
        await self.tasks.cancel()


class _Provider(RuntimeProvider):
    def __init__(self, driver: TransferringDriver) -> None:
        self._driver = driver
        self.options = driver.options

    def runtime(self, host: HostSide) -> Runtime:
        fields = {name: getattr(host, name) for name in ("spec", "folder", "worktree", "notices")}
        return self._driver.place(SimpleNamespace(**fields, saved=_as_saved(host.record)))

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        saved = _as_saved(record)
        await self._driver.prepare(spec, saved, HookPlan(spec, self._driver.config.policy))
        record.runtime = saved.place

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return self._driver.remains(spec)


def _as_saved(record: RealRecord) -> SimpleNamespace:
    return SimpleNamespace(
        **msgspec.structs.asdict(record), place=record.runtime, repository=record.repository
    )
