"""Builds an image through the engine's own command, since only that reaches BuildKit or Buildah."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import signal
import tempfile
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codework_protocol.errors import DriverUnavailable, ImageUnavailable

from .....git.disk import remove_trees
from .....git.worktrees import ANCHOR
from ...proxies import host_proxies, on_loopback
from .connection import Engine
from .images import image_id
from .user_settings import podman_logins

SHOWN_LINES = 20
LINE_BYTES = 16_384
ASK_SECONDS = 30
# `.codework/` also holds secrets and whole worktrees, which no build may read.
NEVER_SENT = [".env", "worktrees", "state", "logs"]
Progress = Callable[[str], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Build:
    image: str
    dockerfile: Path
    context: Path
    args: Mapping[str, str]


async def build(engine: Engine, job: Build, scratch: Path, progress: Progress) -> None:
    """The context is copied below `scratch`, less what the build must not see."""
    command, env = await _command(engine, progress)
    args = {"UID": str(os.geteuid()), "GID": str(os.getegid()), **job.args}
    flags = [f"--build-arg={name}={value}" for name, value in args.items()]
    if not on_loopback(host_proxies()):
        # By name, so that a password stays off the command line.
        flags += [f"--build-arg={name}" for name in host_proxies()]
    if engine.kind.name == "docker" and not await engine.call(_has_bridge):
        flags.append("--network=none")  # As its containers have. BuildKit would fail at the first RUN.
    recent: deque[str] = deque(maxlen=SHOWN_LINES)

    async def tell(line: str) -> None:
        recent.append(line)
        await progress(line)

    folder = Path(tempfile.mkdtemp(prefix="build-", dir=scratch))
    try:
        if engine.kind.name == "podman":
            env |= await asyncio.to_thread(podman_logins, folder)
        dockerfile = await asyncio.to_thread(_stage, job, folder / "context")
        argv = [*command, *flags, f"--tag={job.image}", f"--file={dockerfile}", str(dockerfile.parent)]
        status = await _run(argv, env, tell)
    except OSError as error:
        raise ImageUnavailable(f"Building {job.dockerfile} failed: {error}") from None
    finally:
        await remove_trees(folder)
    if status or not await image_id(engine, job.image):
        how = f"status {status}" if status else "no image was left on the engine"
        raise ImageUnavailable("\n".join([f"Building {job.dockerfile} failed: {how}.", *recent]))


def _has_bridge(api: Any) -> bool:
    return any(network["Name"] == "bridge" for network in api.networks())


async def _command(engine: Engine, progress: Progress) -> tuple[list[str], dict[str, str]]:
    """The words that start a build, and their variables."""
    name, url = engine.kind.name, (await engine.facts()).url
    programs = list(
        filter(None, (shutil.which(name, path=folder) for folder in os.get_exec_path() if folder))
    )
    if not programs:
        raise DriverUnavailable(f"Building an image takes the `{name}` command. Put it on the daemon's PATH.")
    if name == "podman":
        return [programs[0], "--remote", f"--url={url}", "build"], {}
    # For any other address the command reads the variables or the context that the daemon did.
    env = {"DOCKER_HOST": url, "DOCKER_CONTEXT": ""} if url.startswith("unix:") else {}
    for program in programs:
        if await _answer(program, "buildx", "version"):
            return [program, "buildx", "build", "--load", "--progress=plain"], env
        # Later ones have moved BuildKit's client into the buildx plugin.
        if re.search(r"version (19|20)\.", await _answer(program, "--version")):
            return [program, "build", "--progress=plain"], env | {"DOCKER_BUILDKIT": "1"}
    await progress("This docker command has no BuildKit, so its old builder is used. Install docker-buildx.")
    return [programs[0], "build", "--force-rm"], env | {"DOCKER_BUILDKIT": "0"}


async def _answer(*argv: str) -> str:
    """What it prints, or nothing if it fails."""
    lines: list[str] = []

    async def collect(line: str) -> None:
        lines.append(line)

    with suppress(OSError):
        async with asyncio.timeout(ASK_SECONDS):
            if await _run(list(argv), {}, collect) == 0:
                return "\n".join(lines)
    return ""


async def _run(argv: list[str], env: Mapping[str, str], tell: Progress) -> int:
    process = await asyncio.create_subprocess_exec(
        *argv,
        env={**os.environ, **env},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout is not None
    try:
        rest = b""
        while data := await process.stdout.read(LINE_BYTES) or (rest and b"\n"):
            *lines, rest = (rest[-LINE_BYTES:] + data).split(b"\n")
            for line in filter(bytes.strip, lines):
                await tell(line.decode(errors="replace").rstrip())
        return await process.wait()
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def _stage(job: Build, folder: Path) -> Path:
    """Returns the Dockerfile's copy."""
    from docker.utils.build import exclude_paths

    folder.mkdir()
    ignores = (Path(f"{job.dockerfile}.dockerignore"), job.context / ".dockerignore")
    text = next((each.read_text("utf-8-sig", "replace") for each in ignores if each.exists()), "")
    patterns = [
        line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("#")
    ]
    own = NEVER_SENT if job.context.name == ANCHOR else [f"{ANCHOR}/{name}" for name in NEVER_SENT]
    for path in sorted(exclude_paths(str(job.context), [*patterns, *own], job.dockerfile.name)):
        source, target = job.context / path, folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() or source.is_file():
            shutil.copy2(source, target, follow_symlinks=False)
        elif source.is_dir():
            target.mkdir(exist_ok=True)
            target.chmod(source.stat().st_mode | 0o700)
    copy = folder / ".codework.Dockerfile"
    copy.unlink(missing_ok=True)
    shutil.copyfile(job.dockerfile, copy)
    return copy
