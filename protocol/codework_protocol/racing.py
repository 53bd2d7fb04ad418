"""Steps of which the first to end stops the others, such as the two directions of a relay."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import Any


async def first_of(*steps: Awaitable[Any]) -> None:
    """Waits until one has ended, cancels the rest, and raises what it raised."""
    futures = [asyncio.ensure_future(step) for step in steps]
    try:
        done, _ = await asyncio.wait(futures, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for future in futures:
            future.cancel()
        await asyncio.wait(futures)
    for future in done:
        future.result()
