"""The parts of the daemon that handlers call."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..config import Config
from ..runs.service import Agents
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.files import Files
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..sandboxes.service.snapshots import SnapshotService
from ..store.events import RunEvents


@dataclass(frozen=True, slots=True, kw_only=True)
class Services:
    home: Path
    config: Config
    embedded: bool
    registry: Registry
    sessions: Sessions
    execs: Execs
    files: Files
    snapshots: SnapshotService
    run_events: RunEvents
    agents: Agents
