"""A repository's sandbox image: its name, and building it."""

from __future__ import annotations

import asyncio
import os
import re
import threading
from collections import deque
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from codework_protocol.errors import ImageUnavailable

from .....git.worktrees import ANCHOR
from .connection import Engine, Refused

SHOWN_LINES = 20
# The folder of the Dockerfile also holds secrets and whole worktrees, which no build may read.
NEVER_SENT = [".env", "worktrees", "state", "logs"]


def default_image(root: Path) -> str:
    name = re.sub(r"[^a-z0-9_]+", "-", root.name.lower()).strip("-")[:100]
    return f"codework:{name or 'repository'}"


async def require_image(engine: Engine, image: str, is_default: bool) -> None:
    try:
        await engine.call(lambda api: api.inspect_image(image))
    except Refused as error:
        cure = f"Pull it with `{engine.kind.name} pull {image}`, or build it."
        if is_default:
            cure = "Run `codework init` and `codework image build` in the repository, or set `options.image`."
        detail = "" if error.status == 404 else f" ({error.message})"
        raise ImageUnavailable(f"The image {image} is not on {engine.kind.name}{detail}. {cure}") from None


async def remove_if_unused(engine: Engine, image: str) -> None:
    try:
        await engine.call(lambda api: api.remove_image(image))
    except Refused:
        pass  # It is not there, or a container still needs it.


async def build(
    engine: Engine, dockerfile: Path, image: str, progress: Callable[[str], Awaitable[None]]
) -> None:
    """The Dockerfile's folder is the build's context."""
    loop, abandoned = asyncio.get_running_loop(), threading.Event()
    recent: deque[str] = deque(maxlen=SHOWN_LINES)

    async def tell(text: str) -> None:
        recent.append(text)
        await progress(text)

    def run(api: Any) -> str | None:
        with _context(dockerfile) as context:
            steps = api.build(
                fileobj=context,
                custom_context=True,
                dockerfile=dockerfile.name,
                tag=image,
                buildargs={"UID": str(os.geteuid()), "GID": str(os.getegid())},
                rm=True,
                forcerm=True,
                decode=True,
                timeout=None,
            )
            for step in steps:
                if abandoned.is_set() or "error" in step:
                    return str(step.get("error"))
                for line in _lines(step):
                    asyncio.run_coroutine_threadsafe(tell(line), loop).result()
        return None

    try:
        failure = await engine.call(run, on_cancel=abandoned.set)
    except Refused as error:
        failure = error.message
    if failure is not None:
        raise ImageUnavailable("\n".join([f"Building {dockerfile} failed: {failure.strip()}", *recent]))


def _context(dockerfile: Path) -> Any:
    from docker.utils.build import tar

    ignore = dockerfile.with_name(".dockerignore")
    lines = ignore.read_text("utf-8-sig", "replace").splitlines() if ignore.exists() else []
    patterns = [line.strip() for line in lines if line.strip() and not line.lstrip().startswith("#")]
    own = NEVER_SENT if dockerfile.parent.name == ANCHOR else [f"{ANCHOR}/{name}" for name in NEVER_SENT]
    return tar(dockerfile.parent, exclude=[*patterns, *own], dockerfile=(dockerfile.name, None))


def _lines(step: dict[str, Any]) -> list[str]:
    """Of a pull, the steps and not every byte."""
    pulling = "" if step.get("progressDetail") else f"{step.get('id', '')} {step.get('status', '')}".strip()
    return [line for line in str(step.get("stream", pulling)).splitlines() if line.strip()]
