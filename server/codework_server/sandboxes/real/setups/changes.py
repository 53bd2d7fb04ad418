"""What a sandbox's hooks changed among its files, found and packed from inside."""

from __future__ import annotations

from typing import IO

from codework_protocol.errors import SandboxFailed

from ....git.command import join_names, name_some, split_names
from ..layout import SPARE_HOME, STATE, WORKDIR
from ..sandbox import RealSandbox
from ..shell.scripts import decode, words
from ..shell.shells import Shells

MARK = f"{STATE}/setup-began"


class Uncacheable(Exception):
    """Laying the result over another checkout would be wrong or unsafe. The message says why."""


class Changes:
    def __init__(self, sandbox: RealSandbox) -> None:
        self._sandbox = sandbox
        self._shells = sandbox.context.shells
        mounted = (each.sandbox_path[1:] for each in sandbox.runtime.callers_mounts)
        self._sparing = words(["--anchored", "--no-wildcards", *(f"--exclude={path}" for path in mounted)])
        self._before: list[str] = []
        self._tracked = ""

    async def begin(self) -> None:
        await self._shells.require("mark the time", f"touch {MARK}")
        self._before, self._tracked = await self._look()

    async def pack(self, sink: IO[bytes]) -> None:
        """With paths from the root. Raises `Uncacheable`."""
        after, tracked = await self._look()
        if tracked != self._tracked:
            changed = split_names(decode(await self._sandbox.checkout.run("git diff -z --name-only HEAD")))
            raise Uncacheable(f"the hooks changed {name_some(changed) if changed else 'the commit'} in git")
        script = (
            f"""tar -C / -cvf /dev/null {self._sparing} --newer-mtime={MARK} --null -T - 2>/dev/null; :"""
        )
        listed = decode(await self._shells.require("look for changes", script, join_names(self._before)))
        if edited := [path.partition("/")[2] for path in listed.splitlines() if not path.endswith("/")]:
            raise Uncacheable(f"the hooks changed {name_some(edited)}, which they did not make")
        made = sorted({*after, SPARE_HOME[1:]}.difference(self._before))
        await pack_paths(self._shells, made, sink, self._sparing)

    async def unpack(self, archive: IO[bytes]) -> None:
        """A file that the branch has gained since is not overwritten."""
        reply = await self._shells.call("tar -C / --skip-old-files --no-same-owner -xpf -", archive)
        if reply.code:
            raise SandboxFailed(
                f"The cached set-up could not be unpacked: {reply.message} `codework prune` clears the cache."
            )

    async def _look(self) -> tuple[list[str], str]:
        """The untracked paths, from the root, and a digest of the tracked files."""
        if self._sandbox.branch is None:
            script = (
                f"cd {WORKDIR}; shopt -s dotglob nullglob; for each in *; do printf '%s\\0' \"$each\"; done"
            )
            untracked, tracked = decode(await self._shells.require("list the workspace", script)), ""
        else:
            untracked, tracked = await self._sandbox.checkout.read(
                "git ls-files -z --others --directory",
                "{ git rev-parse HEAD; git diff --no-ext-diff --ignore-submodules=untracked HEAD; } | cksum",
            )
        return [f"{WORKDIR[1:]}/{path.rstrip('/')}" for path in split_names(untracked)], tracked


async def pack_paths(shells: Shells, paths: list[str], sink: IO[bytes], flags: str) -> None:
    reply = await shells.call(f"tar -C / -cf - {flags} --null -T -", join_names(paths), sink)
    if reply.code:
        raise Uncacheable(f"its files could not be read: {reply.message}")
