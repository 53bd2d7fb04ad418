"""Makes containers on Docker or Podman, which differ only in where the engine is."""

from __future__ import annotations

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable, Collection
from pathlib import Path

import msgspec

from codework_protocol.drivers import ContainerOptions, Mount
from codework_protocol.errors import DriverUnavailable, ImageUnavailable, InvalidParams, Unsupported
from codework_protocol.events import Event
from codework_protocol.sandboxes import BuildImage, Reclaimed

from .....config import Policy
from .....git.worktrees import ANCHOR
from .....principal import current
from ....driver import Spec
from ...layout import INSTALLING, KEY_LABEL, OWN
from ...planning import allowed_repository, check_root
from ...records import HostSide, RealRecord, sandbox_folders
from ...sandbox import RealSandbox
from ..callers_mounts import checked_mounts
from ..interface import Runtime, RuntimeProvider
from . import images
from .building import Build, build
from .connection import Engine, EngineKind, Refused
from .container import HOME_LABEL, NOT_FOUND, Container, container_config, remove_container
from .layers import prune_layers
from .options import check_devices, check_gated, checked_volume, port_bindings
from .runtime import FORK_IMAGES, ContainerRuntime, ContainerSettings


class EngineProvider(RuntimeProvider):
    options = ContainerOptions

    def __init__(self, kind: EngineKind, home: Path, policy: Policy) -> None:
        self._folders = sandbox_folders(home)
        self._policy = policy
        self._engine = Engine(kind)
        self._engines: dict[str, Engine] = {}
        """By URL. A sandbox stays on its engine, even if the next daemon is pointed at another."""
        self._puller = images.Puller(self._engine)
        self._shares_files: bool | None = None
        self._probing = asyncio.Lock()

    async def unavailable(self) -> str | None:
        try:
            await self._engine.call(lambda api: api.ping())
        except (DriverUnavailable, Refused) as error:
            return error.message
        return None

    def runtime(self, host: HostSide) -> Runtime:
        settings = msgspec.convert(host.record.runtime, ContainerSettings)
        if settings.url not in self._engines:
            self._engines[settings.url] = Engine(self._engine.kind, settings.url)
        return ContainerRuntime(self._engines[settings.url], host, settings)

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        options = spec.options(ContainerOptions)
        mounts = checked_mounts(options.mounts, record.root, self._policy)
        mounts += [checked_volume(text, self._policy) for text in options.volumes]
        port_bindings(options)
        check_devices(options, self._policy)
        if spec.params.egress is not None:
            check_gated(options)
        facts = await self._engine.facts()
        if (options.cpus or options.memory_bytes) and not facts.has_cgroups:
            raise Unsupported(
                f"The engine at {facts.url} would ignore `cpus` and `memoryBytes`. A rootless one needs "
                "version 2 of control groups for them."
            )
        self._engines.setdefault(facts.url, self._engine)
        source = self._installed_source(spec, facts.url)
        host_user = "0:0" if facts.rootless else f"{os.geteuid()}:{os.getegid()}"
        settings = ContainerSettings(
            url=facts.url,
            image=source.settings.image if source else await self._image(spec, options, record),
            user=host_user if options.user is None else str(options.user),
            mounts=mounts,
            installs=needs_root,
            gated=spec.params.egress is not None,
            selinux=facts.selinux,
            rootless=facts.rootless,
            from_container=source.container.name if source else None,
        )
        settings.remote = not await self._shares(spec, options, settings)
        if settings.remote:
            _check_remote(spec, facts.url)
        if settings.installs and settings.user.partition(":")[0] in ("0", "root"):
            kept = ", ".join(INSTALLING)
            spec.tell(f"The user is root, so it keeps the sudo hook's capabilities: {kept}.")
        record.runtime = msgspec.to_builtins(settings)

    async def _shares(self, spec: Spec, options: ContainerOptions, settings: ContainerSettings) -> bool:
        if options.shared_files is not None:
            return options.shared_files
        if not settings.url.startswith(("unix:", "http+unix:")):
            return False
        async with self._probing:
            if self._shares_files is None:
                home = self._folders.parent
                self._shares_files = await _sees_files(self._engine, spec.key, settings.image, home)
        return self._shares_files

    def _installed_source(self, spec: Spec, url: str) -> ContainerRuntime | None:
        source = spec.origin.sandbox if spec.origin and spec.origin.keep_installed else None
        if not isinstance(source, RealSandbox) or not isinstance(source.runtime, ContainerRuntime):
            return None
        if source.runtime.settings.url != url:
            raise Unsupported("`keepInstalled` cannot carry a container's state to another engine.")
        return source.runtime

    async def _image(self, spec: Spec, options: ContainerOptions, record: RealRecord) -> str:
        if options.image:
            await self._puller.ensure(
                options.image, lambda line: spec.emit(Event(type="image.progress", text=line))
            )
            return options.image
        if record.root is None:
            raise InvalidParams("Outside a repository there is no default image. Set `options.image`.")
        # Never pulled: on a public registry anyone could have that name.
        image = images.default_image(Path(record.root))
        if current().has_mirror(record.root):  # Its user has chosen its name.
            current().require("images", image, "image")
        if not await images.image_id(self._engine, image):
            raise ImageUnavailable(
                f"The image {image} is not on {self._engine.kind.name}. Run `codework init` and "
                "`codework image build` in the repository, or set `options.image`."
            )
        return image

    async def build_image(self, params: BuildImage, progress: Callable[[str], Awaitable[None]]) -> str:
        root = (await allowed_repository(params.cwd, self._policy)).root
        dockerfile = (
            Path(params.cwd, params.dockerfile) if params.dockerfile else root / ANCHOR / "Dockerfile"
        )
        check_root(dockerfile, self._policy)
        if not dockerfile.is_file():
            raise ImageUnavailable(f"There is no {dockerfile} to build. Run `codework init` to write one.")
        image = params.image or images.default_image(root)
        context = Path(params.cwd, params.context or dockerfile.resolve().parent).resolve()
        check_root(context, self._policy)
        if not context.is_dir():
            raise InvalidParams(f"The build's context, {context}, is not a folder.")
        job = Build(image, dockerfile.resolve(), context, params.args)
        await build(self._engine, job, self._folders.parent, progress)
        return image

    async def prune(self, live_keys: Collection[str], dry_run: bool) -> list[Reclaimed]:
        try:
            return await self._prune_containers(live_keys, dry_run)
        except DriverUnavailable:
            return []  # An engine that is not in use is no fault.

    async def prune_layers(self, dry_run: bool) -> Collection[str]:
        try:
            return await prune_layers(self._engine, self._folders.parent, dry_run)
        except DriverUnavailable:
            return ()

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return [Reclaimed(kind="container", name=f"codework-{spec.key}")]

    async def _prune_containers(self, live_keys: Collection[str], dry_run: bool) -> list[Reclaimed]:
        home, reclaimed = str(self._folders.parent), []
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
        return key not in live_keys and not (self._folders / key).exists()

    async def shut_down(self) -> None:
        for engine in {self._engine, *self._engines.values()}:
            engine.close()


async def _sees_files(engine: Engine, key: str, image: str, home: Path) -> bool:
    """Whether it can mount a folder that was made just now. Its address does not tell: a socket may be
    forwarded from another machine, and the daemon may be in a container itself."""
    trial = Container(engine, key, "", lambda _: None)
    with tempfile.TemporaryDirectory(dir=home) as folder:
        Path(folder, key).touch()
        mounts = [Mount(host_path=folder, sandbox_path=OWN)]
        config = container_config(ContainerOptions(network="none"), image, "0", mounts, installs=False)
        config["Labels"] = {KEY_LABEL: key, HOME_LABEL: str(home)}
        try:
            await engine.call(lambda api: api.create_container_from_config(config, trial.name), creates=True)
            # Docker refuses a source that it lacks, but Podman makes an empty one.
            await engine.call(lambda api: list(api.get_archive(trial.name, f"{OWN}/{key}")[0]))
        except Refused as error:
            if Path(folder).name in error.message or error.status == NOT_FOUND:
                return False
            raise
        finally:
            await trial.remove()
    return True


def _check_remote(spec: Spec, url: str) -> None:
    from_host = None if spec.params.copy_from else spec.params.copy_to_worktree
    given = {"copyToWorktree": from_host, "mounts": spec.options(ContainerOptions).mounts}
    for name, value in given.items():
        if value:
            raise Unsupported(
                f"The engine at {url} does not see this machine's files, so `{name}` cannot be used. Copy "
                "files in with `fs.import` (`codework cp`). If it does see them, set `options.sharedFiles`."
            )
