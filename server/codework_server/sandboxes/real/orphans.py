"""A second copy of each sandbox's record, in its own folder, for when the daemon's state has lost it."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.server import ServerLimits

from ...git.disk import read_record, write_record
from ..driver import Record, Spec
from .runtimes.interface import Site

NAME = "record.json"
YOUNG_SECONDS = 120


class Spare(msgspec.Struct):
    sandbox_id: str
    driver: str
    options: dict[str, Any]
    record: Record
    pid: int
    version: Literal[1] = 1


async def save(site: Site) -> None:
    spec, record = site.spec, msgspec.to_builtins(site.saved)
    await spec.save(record)
    options = {name: value for name, value in spec.params.options.items() if name != "env"}
    site.folder.parent.mkdir(mode=0o700, exist_ok=True)
    write_record(site.folder / NAME, Spare(spec.sandbox_id, spec.params.driver, options, record, os.getpid()))


def find_orphans(
    folders: Path, driver: str, live_keys: Collection[str], limits: ServerLimits
) -> Iterator[tuple[Spec, Record]]:
    for path in sorted(folders.glob(f"*/{NAME}")):
        key = path.parent.name
        try:
            spare = None if key in live_keys else read_record(path, Spare)
        except StorageFailed:
            continue
        if spare and spare.driver == driver and not _may_be_new(spare, path):
            params = CreateSandbox(driver=driver, options=spare.options)
            yield Spec(spare.sandbox_id, key, params, limits, _save_nowhere, lambda _: None), spare.record


def _may_be_new(spare: Spare, path: Path) -> bool:
    """Another process on this home may have begun it after the live keys were read."""
    if spare.pid == os.getpid() or time.time() - path.stat().st_mtime > YOUNG_SECONDS:
        return False
    try:
        os.kill(spare.pid, 0)
    except OSError:
        return False
    return True


async def _save_nowhere(_: Record) -> None:
    pass
