"""A sandbox's image: its default name, and pulling one that is missing."""

from __future__ import annotations

import asyncio
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from codework_protocol.errors import ImageUnavailable

from .connection import Engine, Refused
from .user_settings import registry_login

STALL_SECONDS = 600
"""For a pull to report anything."""
PROGRESS_SECONDS = 2
"""Between two lines about a layer's bytes."""
Progress = Callable[[str], None]


def default_image(root: Path) -> str:
    name = re.sub(r"[^a-z0-9_]+", "-", root.name.lower()).strip("-")[:100]
    return f"codework:{name or 'repository'}"


async def image_id(engine: Engine, image: str) -> str | None:
    try:
        return str((await engine.call(lambda api: api.inspect_image(image)))["Id"])
    except Refused as error:
        if error.status == 404:
            return None
        raise ImageUnavailable(f"The image {image} is not on {engine.kind.name} ({error.message}).") from None


async def remove_if_unused(engine: Engine, image: str) -> None:
    try:
        await engine.call(lambda api: api.remove_image(image))
    except Refused:
        pass  # It is not there, or a container still needs it.


class Puller:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ensure(self, image: str, progress: Progress) -> None:
        """Creates that want the same image share one pull."""
        if await image_id(self._engine, image):
            return
        async with self._turns[image]:
            if await image_id(self._engine, image):
                return
            progress(f"Pulling {image}")
            failure = await self._pull(image, progress)
            if failure or not await image_id(self._engine, image):
                name = self._engine.kind.name
                raise ImageUnavailable(
                    f"The image {image} is not on {name}, and could not be pulled: "
                    f"{failure or 'the pull broke off'}. Check its name, run `{name} login` as the daemon's "
                    "user, or build it."
                )

    async def _pull(self, image: str, progress: Progress) -> str | None:
        """Returns why it failed."""
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        try:
            login = await asyncio.to_thread(registry_login, self._engine.kind.name, image)
        except Exception as error:  # A public image needs none.
            progress(f"Going on without a login: {error}")
            login = {}

        def renewing(line: str | None) -> None:
            if not abandoned.is_set() and not stall.expired():
                stall.reschedule(loop.time() + STALL_SECONDS)
                if line:
                    progress(line)

        def run(api: Any) -> str | None:
            shown_at = 0.0
            for step in api.pull(image, stream=True, decode=True, auth_config=login):
                if abandoned.is_set() or "error" in step:
                    return str(step.get("error"))
                line = _describe(step)
                if step.get("progressDetail"):
                    if time.monotonic() - shown_at < PROGRESS_SECONDS:
                        continue
                    shown_at = time.monotonic()
                loop.call_soon_threadsafe(renewing, line)
            return None

        try:
            async with asyncio.timeout(STALL_SECONDS) as stall:
                return await self._engine.call(run, on_cancel=abandoned.set)
        except Refused as error:
            return error.message
        except TimeoutError:
            return f"nothing came for {STALL_SECONDS} s"


def _describe(step: dict[str, Any]) -> str:
    detail = step.get("progressDetail") or {}
    line = f"{step.get('id', '')} {step.get('status', '')}".strip()
    if detail.get("total"):
        line += f" {detail.get('current', 0) / 1e6:.1f} of {detail['total'] / 1e6:.1f} MB"
    return line
