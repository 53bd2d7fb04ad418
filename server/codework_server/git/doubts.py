"""Files that a sandbox committed in another form than the host's git would have, or without their content.

They are noted in the repository, by path and object, so that the note outlasts the sandbox and any rebase.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codework_protocol.files import path_to_wire

from .changes import Change, changes_in
from .command import name_some
from .disk import read_record, write_record
from .lfs import Store, pointers_among
from .repository import HostRepository

NO_LFS_OBJECT = "are LFS pointers whose content the host lacks"


class Doubts(Struct):
    reasons: dict[str, str]
    """What is wrong, as the end of a sentence about files, by `_key`."""
    version: Literal[1] = 1


async def note(repository: HostRepository, reasons: Mapping[Change, str]) -> None:
    async with repository.lock("doubts"):
        known = read_record(_path(repository), Doubts) or Doubts({})
        known.reasons |= {_key(change): reason for change, reason in reasons.items()}
        write_record(_path(repository), known)


async def among(repository: HostRepository, head: str, tip: str) -> dict[Change, str]:
    """Those in the history that `tip` would add to `head`, even in an earlier commit."""
    if (known := read_record(_path(repository), Doubts)) is None:
        return {}
    changes = await changes_in(repository.git, [tip], [head])
    reasons = {each: known.reasons[_key(each)] for each in changes if _key(each) in known.reasons}
    store, lacking = await Store.of(repository), [each for each in reasons if reasons[each] == NO_LFS_OBJECT]
    for change, pointer in (await pointers_among(repository.git, lacking)).items():
        if store.has(pointer):
            del reasons[change]
    return reasons


def explain(reasons: Mapping[Change, str]) -> Iterable[str]:
    paths = defaultdict(set)
    for change, reason in reasons.items():
        paths[reason].add(change.path)
    return (f"These paths {reason}: {name_some(sorted(names))}." for reason, names in paths.items())


def _key(change: Change) -> str:
    return f"{change.object_id} {path_to_wire(change.path)}"


def _path(repository: HostRepository) -> Path:
    return repository.common / "codework" / "doubts.json"
