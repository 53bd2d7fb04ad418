"""The `jail` driver: a worktree and the host's own programs, isolated by bubblewrap."""

from __future__ import annotations

from pathlib import Path

from ...config import Config
from ..driver import BRANCH, EGRESS, ISOLATED, PROCESSES, SNAPSHOTS, WORKTREE
from ..real.driver import RealDriver
from ..real.runtimes.jail.provider import JailProvider


class JailDriver(RealDriver):
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, WORKTREE, SNAPSHOTS, EGRESS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, "jail", JailProvider(home, config.policy))
