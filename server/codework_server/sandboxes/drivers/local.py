"""The `local` driver: a worktree or a folder on the host, with no isolation."""

from __future__ import annotations

from pathlib import Path

from ...config import Config
from ..driver import BRANCH, PROCESSES, SNAPSHOTS, WORKTREE
from ..real.driver import RealDriver
from ..real.runtimes.local import LocalProvider


class LocalDriver(RealDriver):
    capabilities = frozenset({PROCESSES, BRANCH, WORKTREE, SNAPSHOTS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config, "local", LocalProvider())
