"""What the `docker` and `podman` drivers share, which is all but where the engine is."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path
from typing import ClassVar

import msgspec

from codework_protocol.errors import DriverUnavailable, ImageUnavailable, InvalidParams, Unsupported
from codework_protocol.sandboxes import BuildImage, Prune, Pruned, Reclaimed

from .....config import Config
from .....git.worktrees import ANCHOR
from ....driver import BRANCH, ISOLATED, PROCESSES, SNAPSHOTS, WORKTREE, Spec
from ...hooks import HookPlan
from ...layout import INSTALLING, KEY_LABEL
from ...planning import allowed_repository, check_root
from ...workspaces.driver import TransferringDriver
from ...workspaces.mounted import HostedSandbox
from ..interface import Place, Saved, Site
from . import images
from .connection import Engine, Kind, Refused
from .container import HOME_LABEL, remove_container
from .options import ContainerOptions, checked_mounts, port_bindings
from .remote import RemoteContainerPlace, check_remote, sees_files
from .runtime import FORK_IMAGES, ContainerPlace, Settled


class EngineDriver(TransferringDriver):
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, WORKTREE, SNAPSHOTS})
    options = ContainerOptions
    kind: ClassVar[Kind]

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config)
        self._engine = Engine(self.kind)
        self._engines: dict[str, Engine] = {}
        """By URL. A sandbox stays on its engine, also if the next daemon is pointed at another."""
        self._images_seen: set[str] = set()
        """Not asked about again. If one has gone, the engine says so when the container is made."""
        self._shares_files: bool | None = None
        self._probing = asyncio.Lock()

    async def unavailable(self) -> str | None:
        try:
            await self._engine.call(lambda api: api.ping())
        except (DriverUnavailable, Refused) as error:
            return error.message
        return None

    def place(self, site: Site) -> Place:
        settled = msgspec.convert(site.saved.place, Settled)
        if settled.url not in self._engines:
            self._engines[settled.url] = Engine(self.kind, settled.url)
        kind = RemoteContainerPlace if settled.remote else ContainerPlace
        return kind(self._engines[settled.url], site, settled)

    async def prepare(self, spec: Spec, saved: Saved, hooks: HookPlan) -> None:
        options = spec.options(ContainerOptions)
        mounts = checked_mounts(options, saved.root, self.config.policy)
        port_bindings(options)
        facts = await self._engine.facts()
        if (options.cpus or options.memory_bytes) and not facts.has_cgroups:
            raise Unsupported(
                f"The engine at {facts.url} would ignore `cpus` and `memoryBytes`. A rootless one needs "
                "version 2 of control groups for them."
            )
        self._engines.setdefault(facts.url, self._engine)
        source = self._installed_source(spec, facts.url)
        host_user = "0:0" if facts.rootless else f"{os.geteuid()}:{os.getegid()}"
        settled = Settled(
            url=facts.url,
            image=source.settled.image if source else await self._image(options, saved),
            user=host_user if options.user is None else str(options.user),
            mounts=mounts,
            installs=any(hook.sudo for hook in hooks.inside),
            selinux=facts.selinux,
            rootless=facts.rootless,
            from_container=source.container.name if source else None,
        )
        settled.remote = not await self._shares(spec, options, settled)
        if settled.remote:
            check_remote(spec, facts.url)
        if settled.installs and settled.user.partition(":")[0] in ("0", "root"):
            kept = ", ".join(INSTALLING)
            spec.tell(f"The user is root, so it keeps the sudo hook's capabilities: {kept}.")
        saved.place = msgspec.to_builtins(settled)

    async def _shares(self, spec: Spec, options: ContainerOptions, settled: Settled) -> bool:
        if options.shared_files is not None:
            return options.shared_files
        if not settled.url.startswith(("unix:", "http+unix:")):
            return False
        async with self._probing:
            if self._shares_files is None:
                home = self.folders.parent
                self._shares_files = await sees_files(self._engine, spec.key, settled.image, home)
        return self._shares_files

    def _installed_source(self, spec: Spec, url: str) -> ContainerPlace | None:
        source = spec.origin.sandbox if spec.origin and spec.origin.keep_installed else None
        if not isinstance(source, HostedSandbox) or not isinstance(source.place, ContainerPlace):
            return None
        if source.place.settled.url != url:
            raise Unsupported("`keepInstalled` cannot carry a container's state to another engine.")
        return source.place

    async def _image(self, options: ContainerOptions, saved: Saved) -> str:
        if options.image is None and saved.root is None:
            raise InvalidParams("Outside a repository there is no default image. Set `options.image`.")
        image = options.image or images.default_image(Path(saved.root or ""))
        if image not in self._images_seen:
            await images.require_image(self._engine, image, is_default=options.image is None)
            self._images_seen.add(image)
        return image

    async def build_image(self, params: BuildImage, progress: Callable[[str], Awaitable[None]]) -> str:
        root = (await allowed_repository(params.cwd, self.config.policy)).root
        dockerfile = (
            Path(params.cwd, params.dockerfile) if params.dockerfile else root / ANCHOR / "Dockerfile"
        )
        check_root(dockerfile, self.config.policy)
        if not dockerfile.is_file():
            raise ImageUnavailable(f"There is no {dockerfile} to build. Run `codework init` to write one.")
        image = params.image or images.default_image(root)
        await images.build(self._engine, dockerfile.resolve(), image, progress)
        return image

    async def prune(self, params: Prune, live_keys: Collection[str]) -> Pruned:
        pruned = await super().prune(params, live_keys)
        try:
            pruned.reclaimed += await self._prune_containers(live_keys, params.dry_run)
        except DriverUnavailable:
            pass  # An engine that is not in use is no fault.
        return pruned

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return [Reclaimed(kind="container", name=f"codework-{spec.key}")]

    async def _prune_containers(self, live_keys: Collection[str], dry_run: bool) -> list[Reclaimed]:
        """Those of this home that nothing records any more."""
        home, reclaimed = str(self.folders.parent), []
        listed = await self._engine.call(lambda api: api.containers(all=True, filters={"label": KEY_LABEL}))
        for container in listed:
            labels, name = container["Labels"], container["Names"][0].lstrip("/")
            key = labels[KEY_LABEL]
            # An image made from a container passes its labels on, so the name must agree.
            if labels.get(HOME_LABEL) == home and name == f"codework-{key}" and self._is_gone(key, live_keys):
                if not dry_run:
                    await remove_container(self._engine, name)
                reclaimed.append(Reclaimed(kind="container", name=name))
        if not dry_run:
            await self._prune_fork_images(home, live_keys)
        return reclaimed

    async def _prune_fork_images(self, home: str, live_keys: Collection[str]) -> None:
        for image in await self._engine.call(lambda api: api.images(FORK_IMAGES)):
            for tag in image["RepoTags"] or []:
                ours = (image["Labels"] or {}).get(HOME_LABEL) == home and tag.startswith(f"{FORK_IMAGES}:")
                if ours and self._is_gone(tag.rpartition(":")[2], live_keys):
                    await images.remove_if_unused(self._engine, tag)

    def _is_gone(self, key: str, live_keys: Collection[str]) -> bool:
        return key not in live_keys and not (self.folders / key).exists()

    async def shut_down(self) -> None:
        await super().shut_down()
        for engine in {self._engine, *self._engines.values()}:
            engine.close()
