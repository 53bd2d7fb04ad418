"""The parts of the daemon that runs use."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from ..config import Config
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..sandboxes.service.snapshots import SnapshotService
from ..store.database import Database
from ..store.events import RunEvents
from ..store.holders import Holders
from ..store.runs import RunTable

if TYPE_CHECKING:
    from ..agents.catalog import AgentCatalog
    from ..tools.toolbox import Toolbox


@dataclass(frozen=True, kw_only=True)
class Facilities:
    home: Path
    config: Config
    embedded: bool
    database: Database
    holders: Holders
    events: RunEvents
    registry: Registry
    sessions: Sessions
    execs: Execs
    snapshots: SnapshotService
    branch_turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    """By sandbox key. Runs on one branch take turns, or nobody could tell whose commit is whose."""

    @cached_property
    def table(self) -> RunTable:
        return RunTable(self.database, self.holders.me)

    @cached_property
    def toolbox(self) -> Toolbox:
        from ..tools.toolbox import Toolbox

        return Toolbox(self.home, self.config.plugins.tools)

    @cached_property
    def agents(self) -> AgentCatalog:
        from ..agents.catalog import AgentCatalog

        return AgentCatalog(self.config.policy, self.toolbox)
