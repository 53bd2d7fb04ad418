"""One create's use of the cache: look up before the runtime starts, then restore or run and save."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import IO

import msgspec

from codework_protocol.errors import CodeworkError, InvalidParams
from codework_protocol.sandboxes import Hook

from ....git import copies
from ....principal import current
from ...archives import spool
from ..records import FilesKind
from ..runtimes.interface import Layers
from ..sandbox import RealSandbox
from .changes import Changes, Uncacheable, pack_paths
from .leaks import find_leak, needles
from .store import FORMAT_VERSION, SetupStore


def plan_cache(sandbox: RealSandbox, hooks: Sequence[Hook], store: SetupStore) -> CachedSetup | None:
    """None if the hooks are simply run. Where a cache was asked for, a notice says why."""
    spec, record, layers = sandbox.host.spec, sandbox.host.record, sandbox.runtime.layers
    if spec.params.setup_cache is None or not hooks:
        return None
    if layers is None:
        spec.tell(f"The set-up is not cached: the {spec.params.driver} driver cannot keep what it installs.")
    elif spec.origin or (record.kind is FilesKind.WORKTREE and not record.new_worktree):
        spec.tell("The set-up is not cached: this sandbox starts from earlier work.")
    else:
        return CachedSetup(sandbox, hooks, store, layers)
    return None


class CachedSetup:
    def __init__(
        self, sandbox: RealSandbox, hooks: Sequence[Hook], store: SetupStore, layers: Layers
    ) -> None:
        self._sandbox, self._hooks, self._store, self._layers = sandbox, hooks, store, layers
        self._host = sandbox.host
        self._changes = Changes(sandbox)
        self._key = ""
        self._found: IO[bytes] | None = None
        self._turn = AsyncExitStack()
        self._has_turn = False

    async def look_up(self, stack: AsyncExitStack) -> None:
        """After a miss, others with this key wait until `run` has saved, or `stack` is closed."""
        key = self._key = await self._make_key()
        stack.push_async_exit(self._turn)
        await self._turn.enter_async_context(self._store.lock(key))
        if archive := self._store.open(key):
            stack.enter_context(archive)
            self._found = archive if await self._layers.start_from(key) else None
        # What could not be cached before most likely cannot be now, so nobody should wait for it.
        self._has_turn = not (self._found or self._store.was_refused(key))
        if not self._has_turn:
            await self._turn.aclose()

    async def run(self, run_hooks: Callable[[], Awaitable[None]]) -> None:
        tell = self._host.spec.tell
        if self._found:
            await self._changes.unpack(self._found)
            tell("The set-up came from the cache, so its hooks were skipped.")
            return
        await self._changes.begin()
        await run_hooks()
        async with self._turn:
            if not self._has_turn:
                await self._turn.enter_async_context(self._store.lock(self._key))
            try:
                await self._save()
            except Uncacheable as error:
                self._store.refuse(self._key)
                tell(f"The set-up was not cached: {error}.")
            except (CodeworkError, OSError) as error:
                tell(f"The set-up was not cached: {error}")

    async def _save(self) -> None:
        sandbox, host = self._sandbox, self._host
        params, worktree = host.spec.params, host.worktree
        source = copies.source_folder(worktree.repository, params.copy_from) if worktree else Path()
        copied = [source / path for path in params.copy_to_worktree]
        wanted = await asyncio.to_thread(needles, sandbox.context.env, copied)
        with spool() as files, spool() as system:
            await self._changes.pack(files)
            if wanted:
                await self._pack_system(system)
            for archive in (files, system):
                if leak := await asyncio.to_thread(find_leak, archive, wanted):
                    raise Uncacheable(leak)
            await self._layers.save(self._key)
            await asyncio.to_thread(self._store.write, self._key, files)

    async def _pack_system(self, sink: IO[bytes]) -> None:
        """What `Layers.save` will keep, to be searched."""
        sandbox, flags = self._sandbox, "--no-recursion"
        await sandbox.context.shells.drop_idle()  # A shell deletes its last job's input in its own time.
        paths = [path.lstrip("/") for path in await self._layers.changed_paths()]
        if any(hook.sudo for hook in self._hooks):
            async with sandbox.runtime.as_root(sandbox.context.shells) as root:
                await pack_paths(root, paths, sink, flags)
        else:
            await pack_paths(sandbox.context.shells, paths, sink, flags)

    async def _make_key(self) -> str:
        host, asked = self._host, self._host.spec.params.setup_cache
        assert asked is not None
        files: dict[bytes, str] = {}
        for pattern in asked.files:
            if not (matched := await asyncio.to_thread(_digests, host.path, pattern)):
                host.spec.tell(f"{pattern!r} in `setupCache.files` matches no file of the branch.")
            files |= matched
        commands = [(hook.command, hook.sudo) for hook in self._hooks]
        where = [os.fsencode(host.record.common or ""), host.record.kind, current().user]
        facts = [
            FORMAT_VERSION,
            where,
            await self._layers.identity(),
            commands,
            sorted(files.items()),
            asked.key,
            host.spec.params.egress is not None,  # Installers write their proxy into settings.
        ]
        return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:32]


def _digests(root: Path, pattern: str) -> dict[bytes, str]:
    """A link is followed only within the workspace: the branch must not make the daemon read the host."""
    if not Path(pattern).parts or os.path.isabs(pattern) or ".." in Path(pattern).parts or "\0" in pattern:
        raise InvalidParams(f"{pattern!r} in `setupCache.files` is not a path within the repository.")
    try:
        matches = [root / pattern] if (root / pattern).exists() else list(root.glob(pattern))
    except ValueError as error:
        raise InvalidParams(f"{pattern!r} in `setupCache.files`: {error}.") from None
    digests = {}
    for match in matches:
        for path in match.rglob("*") if match.is_dir() and not match.is_symlink() else [match]:
            if path.is_file() and path.resolve().is_relative_to(root):
                with path.open("rb") as file:
                    digests[os.fsencode(path.relative_to(root))] = hashlib.file_digest(
                        file, "sha256"
                    ).hexdigest()
    return digests
