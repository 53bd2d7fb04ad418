"""Finds sandboxes that the daemon's state has lost, by the copy of the record in their own folders."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.server import ServerLimits

from ...git.disk import read_record
from ..driver import Record, Spec
from .records import COPY_NAME, RecordCopy

YOUNG_SECONDS = 120


def find_orphans(
    folders: Path, driver: str, live_keys: Collection[str], limits: ServerLimits
) -> Iterator[tuple[Spec, Record]]:
    for path in sorted(folders.glob(f"*/{COPY_NAME}")):
        key = path.parent.name
        try:
            copy = None if key in live_keys else read_record(path, RecordCopy)
        except StorageFailed:
            continue
        if copy and copy.driver == driver and not _may_be_new(copy, path):
            yield spec_of(copy, key, limits), copy.record


def spec_of(copy: RecordCopy, key: str, limits: ServerLimits) -> Spec:
    params = CreateSandbox(driver=copy.driver, options=copy.options)
    return Spec(copy.sandbox_id, key, params, limits, _save_nowhere, lambda _: None)


def _may_be_new(copy: RecordCopy, path: Path) -> bool:
    """Another process on this home may have begun it after the live keys were read."""
    if copy.pid == os.getpid() or time.time() - path.stat().st_mtime > YOUNG_SECONDS:
        return False
    try:
        os.kill(copy.pid, 0)
    except OSError:
        return False
    return True


async def _save_nowhere(_: Record) -> None:
    pass
