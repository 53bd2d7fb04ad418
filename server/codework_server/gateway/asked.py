"""The hosts that one sandbox has asked for, and what became of each."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from codework_protocol.egress import AskedHost

from ..writing import write_whole
from .rules import AllowList, Refusal, Target

MOST_HOSTS = 1000


class _Stored(msgspec.Struct):
    version: Literal[1]
    hosts: list[AskedHost]


class AskedHosts:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._hosts: dict[str, AskedHost] = {}
        self._is_saved = True
        self._refusal = asyncio.Event()
        with suppress(OSError, ValueError):  # It is only a help in making the list.
            stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
            self._hosts = {each.host: each for each in stored.hosts}

    def allowed(self, target: Target) -> None:
        host = self._newest(target)
        host.allowed, host.reason, host.cure = host.allowed + 1, None, []

    def refused(self, target: Target, refusal: Refusal) -> AskedHost:
        host = self._newest(target)
        host.refused, host.refused_at = host.refused + 1, time.time()
        host.reason, host.cure = str(refusal), refusal.cure
        self._refusal.set()
        self._refusal = asyncio.Event()
        return host

    def settle(self, allowed: AllowList) -> None:
        """A refusal whose cure is now on the list is over, also before the sandbox asks again."""
        for host in self._hosts.values():
            if host.cure and all(allowed.names(Target.parse(each, 0)) for each in host.cure):
                host.reason, host.cure, self._is_saved = None, [], False

    def _newest(self, target: Target) -> AskedHost:
        name, self._is_saved = str(target), False
        host = self._hosts[name] = self._hosts.pop(name, AskedHost(host=name))
        if len(self._hosts) > MOST_HOSTS:
            del self._hosts[next(iter(self._hosts))]
        return host

    async def listed(self, refused_after: float | None, wait_seconds: float) -> list[AskedHost]:
        if refused_after is None:
            return list(self._hosts.values())
        found = [
            each for each in self._hosts.values() if each.reason and (each.refused_at or 0) > refused_after
        ]
        if found or not wait_seconds:
            return found
        with suppress(TimeoutError):
            await asyncio.wait_for(self._refusal.wait(), wait_seconds)
        return await self.listed(refused_after, 0)

    async def save(self) -> None:
        if not self._is_saved:
            data, self._is_saved = msgspec.json.encode(_Stored(1, list(self._hosts.values()))), True
            with suppress(OSError):
                await asyncio.to_thread(write_whole, self._path, data)


def explain_refusal(host: AskedHost, sandbox_id: str) -> str:
    cure = f" To allow it: `codework egress allow {sandbox_id} {' '.join(host.cure)}`." if host.cure else ""
    return f"The gateway refused {host.host}: {host.reason}.{cure}"
