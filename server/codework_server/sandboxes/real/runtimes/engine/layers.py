"""Keeps what set-up hooks installed in a container, as an image."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from ...layout import OWN, WORKDIR
from ..interface import Layers
from .connection import Engine
from .images import image_id, remove_if_unused

if TYPE_CHECKING:
    from .runtime import ContainerRuntime

DELETED = 2
"""A kind of change, in the engine's list of them."""


def _repository(home: Path) -> str:
    """Several homes may share an engine."""
    return f"localhost/codework-setup-{hashlib.sha256(bytes(home)).hexdigest()[:12]}"


class ContainerLayers(Layers):
    def __init__(self, runtime: ContainerRuntime, home: Path) -> None:
        self._runtime = runtime
        self._engine = runtime.container.engine
        self._repository = _repository(home)

    async def identity(self) -> object:
        settings = self._runtime.settings
        image = await image_id(self._engine, settings.image)
        return [settings.url, image, settings.user, settings.mounts, settings.remote]

    async def start_from(self, key: str) -> bool:
        if found := bool(await image_id(self._engine, image := f"{self._repository}:{key}")):
            self._runtime.image = image
        return found

    async def changed_paths(self) -> list[str]:
        changes = await self._engine.call(lambda api: api.diff(self._runtime.container.name))
        mounted = [WORKDIR, OWN, *(each.sandbox_path for each in self._runtime.settings.mounts)]
        paths = (each["Path"] for each in changes or [] if each["Kind"] != DELETED)
        return [path for path in paths if not f"{path}/".startswith(tuple(f"{top}/" for top in mounted))]

    async def save(self, key: str) -> None:
        await self._runtime.container.commit(self._repository, key)


async def prune_layers(engine: Engine, home: Path, dry_run: bool) -> set[str]:
    """Returns the keys of those that stay, since a container was started from them."""
    repository, kept = _repository(home), set()
    images = await engine.call(lambda api: api.images(repository))
    used = {each["ImageID"] for each in await engine.call(lambda api: api.containers(all=True))}
    for image in images:
        for tag in (tag for tag in image["RepoTags"] or [] if tag.startswith(f"{repository}:")):
            if image["Id"] in used:
                kept.add(tag.rpartition(":")[2])
            elif not dry_run:
                await remove_if_unused(engine, tag)
    return kept
