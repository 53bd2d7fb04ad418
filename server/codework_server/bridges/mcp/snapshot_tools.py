"""The tools `diff`, `snapshot` and `restore`. Each struct's docstring is written for the model."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec
from mcp import types
from msgspec import Meta, Struct

from codework_protocol.errors import InvalidParams, SnapshotNotFound
from codework_protocol.tools import without_saved_output

from ..project import Project

_SHOWN_CHARACTERS = 30_000
_SHOWN_FILES = 200


class Diff(Struct, forbid_unknown_fields=True):
    """Show what changed in the sandbox's files since a snapshot, as a patch, and where the user finds it."""

    snapshot_id: Annotated[
        str, Meta(description="By default the one that you last took or restored, else the start.")
    ] = ""
    path: Annotated[str, Meta(description="Only this folder.")] = ""


class Snapshot(Struct, forbid_unknown_fields=True):
    """Record the sandbox's files as they are now, for `diff` and `restore`. Returns the snapshot's id."""

    snapshot_id: Annotated[str, Meta(description="A name for it. By default one is generated.")] = ""
    label: Annotated[str, Meta(description="A note to go with it.")] = ""


class Restore(Struct, forbid_unknown_fields=True):
    """Put a snapshot's files back. What they replace is kept as another snapshot, so nothing is lost."""

    snapshot_id: str


ARGUMENTS: dict[str, type[Diff | Snapshot | Restore]] = {
    "diff": Diff,
    "snapshot": Snapshot,
    "restore": Restore,
}


class SnapshotTools:
    def __init__(self, project: Project) -> None:
        self._project, self._sandbox = project, project.sandbox
        self._last = project.start

    def describe(self) -> list[types.Tool]:
        start = f" The snapshot `{self._project.start}` is the sandbox as you found it."
        tools = []
        for name, arguments in ARGUMENTS.items():
            schema = msgspec.json.schema_components([arguments])[1][arguments.__name__]
            del schema["title"]
            tools.append(
                types.Tool(name=name, description=schema.pop("description") + start, input_schema=schema)
            )
        return tools

    async def call(self, name: str, given: dict[str, Any]) -> str:
        try:
            arguments = msgspec.convert(given, ARGUMENTS[name])
        except msgspec.ValidationError as error:
            raise InvalidParams(f"Invalid arguments for {name}: {error}") from None
        try:
            match arguments:
                case Diff():
                    return await self._diff(arguments)
                case Snapshot():
                    return await self._snapshot(arguments)
                case Restore():
                    return await self._restore(arguments)
        except SnapshotNotFound:
            known = ", ".join(each.snapshot_id for each in await self._sandbox.snapshots())
            wanted = arguments.snapshot_id or self._last
            raise SnapshotNotFound(f"There is no snapshot {wanted!r}. Choose from: {known}.") from None

    async def _diff(self, arguments: Diff) -> str:
        since = arguments.snapshot_id or self._last
        diff = without_saved_output(await self._sandbox.diff(since, path=arguments.path or None))
        if not diff.files:
            return f"Nothing changed since the snapshot {since}."
        patch = diff.patch[:_SHOWN_CHARACTERS]
        if len(diff.patch) > len(patch):
            names = "\n".join(f"{each.status} {each.path}" for each in diff.files[:_SHOWN_FILES])
            patch += (
                f"\n[The patch is cut here: give `path` to see a part. It touches {len(diff.files)} files, "
                f"of which the first are:\n{names}]\n"
            )
        return f"{patch}\n[Since the snapshot {since}. For the user: {self._project.whereabouts()}]"

    async def _snapshot(self, arguments: Snapshot) -> str:
        self._last = await self._sandbox.snapshot(
            arguments.snapshot_id or None, label=arguments.label or None
        )
        return self._last

    async def _restore(self, arguments: Restore) -> str:
        restored = await self._project.client.sandbox_restore(
            sandbox_id=self._sandbox.id, snapshot_id=arguments.snapshot_id
        )
        self._last = arguments.snapshot_id
        kept = f"What it replaced is kept as the snapshot {restored.replaced_snapshot_id}."
        return " ".join([f"Restored {self._last}.", kept, *restored.notices])
