"""An engine, reached through the docker SDK off the event loop, with its failures put in plain words."""

from __future__ import annotations

import asyncio
import importlib
import json
import os
import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from codework_protocol.errors import CodeworkError, DriverUnavailable, SandboxFailed

from .....deadlines import Deadline
from .dialing import SshTunnel, Streams, dial
from .endpoints import Endpoint

T = TypeVar("T")
THREADS = 32
CALL_SECONDS = 120
"""For one call, while the engine is alive."""
GREETING_SECONDS = 15
SILENCE_SECONDS = 12
"""An engine that answers nothing for this long, not even a ping, counts as frozen."""


@dataclass(frozen=True, slots=True)
class EngineKind:
    name: str
    """Of the driver, and of the engine's own command."""
    endpoints: Callable[[], Iterator[Endpoint]]
    cure: str
    """What to do when it is not there."""
    signature: str = ""
    """A header that it answers with, where another engine could answer instead."""
    settings: Mapping[str, object] = field(default_factory=dict)
    """For each of its containers."""


@dataclass(frozen=True, slots=True)
class EngineFacts:
    url: str
    rootless: bool
    selinux: bool
    has_cgroups: bool
    """Without, it can neither limit a container nor pause one."""

    @classmethod
    def from_info(cls, url: str, info: Mapping[str, Any]) -> EngineFacts:
        security = " ".join(info.get("SecurityOptions") or [])
        # An older Podman lists neither of these among its security options.
        rootless = "name=rootless" in security or bool(info.get("Rootless"))
        selinux = "name=selinux" in security or os.path.exists("/sys/fs/selinux/enforce")
        lacks_cgroups = info.get("CgroupDriver") == "none" or (rootless and info.get("CgroupVersion") == "1")
        return cls(url, rootless, selinux, not lacks_cgroups)


class Refused(SandboxFailed):
    """The engine answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Engine:
    def __init__(self, kind: EngineKind, url: str | None = None) -> None:
        """With a `url`, that of a sandbox from an earlier daemon, the environment does not choose."""
        self.kind = kind
        self._wanted_url = url
        self._threads = ThreadPoolExecutor(THREADS, kind.name)
        self._connecting: asyncio.Future[EngineFacts] | None = None
        self._api: Any = None
        self._facts: EngineFacts | None = None
        self._endpoint: Endpoint = {}
        self._tunnels: dict[str, SshTunnel] = {}
        self._answered_at = 0.0
        self._pinging = asyncio.Lock()

    async def facts(self) -> EngineFacts:
        if self._facts is None:
            # Callers share one attempt, or each would wait for the failures of all before it.
            if self._connecting is None or self._connecting.done():
                self._connecting = self._in_thread(self._connect)
                self._connecting.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._facts = await asyncio.shield(self._connecting)
        return self._facts

    async def call(
        self, action: Callable[[Any], T], on_cancel: Callable[[], None] | None = None, creates: bool = False
    ) -> T:
        """Calls `action` with a `docker.APIClient`.

        If it `creates` something, a cancel waits for it to end, so that what it made can then be removed.
        """
        url = (await self.facts()).url

        def explained() -> T:
            try:
                return action(self._api)
            except Exception as error:
                raise self._explain(error, url) from None

        result = self._in_thread(explained)
        try:
            async with self._while_alive(url):
                answer = await asyncio.shield(result)
        except BaseException as error:
            if on_cancel is not None:
                on_cancel()
            if creates and isinstance(error, asyncio.CancelledError):
                with suppress(CodeworkError):
                    async with self._while_alive(url):
                        await asyncio.shield(result)
            result.cancel()  # One that still waits for a thread never runs.
            raise
        self._answered_at = time.monotonic()
        return answer

    async def upgrade(self, path: str, body: object = None) -> Streams:
        """A POST after which the connection carries raw streams. The SDK's would take a thread each."""
        url, text = (await self.facts()).url, "" if body is None else json.dumps(body)
        headers = ["Host: engine", "Connection: Upgrade", "Upgrade: tcp", "Content-Type: application/json"]
        lines = [f"POST /v{self._api.api_version}{path} HTTP/1.1", *headers, f"Content-Length: {len(text)}"]
        try:
            async with asyncio.timeout(CALL_SECONDS), self._while_alive(url):
                reader, writer = await dial(self._endpoint)
                try:
                    writer.write("\r\n".join([*lines, "", text]).encode())
                    await _expect_upgrade(self.kind.name, reader)
                except BaseException:
                    writer.transport.abort()
                    raise
        except (OSError, EOFError) as error:
            raise self._unreachable(error, url) from None
        return reader, writer

    def close(self) -> None:
        for tunnel in self._tunnels.values():
            tunnel.close()
        if self._api is not None:
            self._api.close()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _in_thread(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work)

    def _while_alive(self, url: str) -> Deadline:
        return Deadline(SILENCE_SECONDS, lambda: self._frozen(url), self._ping)

    async def _ping(self) -> float:
        """Returns when the engine last answered. Calls that wait at the same time share one ping."""
        async with self._pinging:
            if time.monotonic() - self._answered_at > 1:
                reader, writer = await dial(self._endpoint)
                try:
                    writer.write(b"GET /_ping HTTP/1.1\r\nHost: engine\r\nConnection: close\r\n\r\n")
                    if await reader.read(1):
                        self._answered_at = time.monotonic()
                finally:
                    writer.transport.abort()
        return self._answered_at

    def _frozen(self, url: str) -> DriverUnavailable:
        return DriverUnavailable(
            f"{self.kind.name} at {url} does not answer. It may be frozen or overloaded: try "
            "again, or restart it."
        )

    def _connect(self) -> EngineFacts:
        # Two engines' threads that enter the SDK's circular imports at different modules break each other.
        importlib.import_module("docker")
        failures = []
        try:
            endpoints = list(self.kind.endpoints())
        except Exception as error:
            raise DriverUnavailable(f"The settings of {self.kind.name} cannot be used: {error}") from None
        if self._wanted_url:
            known = [each for each in endpoints if each["base_url"] == self._wanted_url]
            endpoints = known or [{"base_url": self._wanted_url}]
        for endpoint in endpoints:
            try:
                if facts := self._greet(endpoint):
                    return facts
            except Exception as error:
                failures.append(self._unreachable(error, endpoint["base_url"]))
        raise (
            failures[0]
            if failures
            else DriverUnavailable(f"{self.kind.name} was not found. {self.kind.cure}")
        )

    def _greet(self, endpoint: Endpoint) -> EngineFacts | None:
        import docker  # Here, because it is slow to load and most daemons never need it.
        from docker.constants import MINIMUM_DOCKER_API_VERSION

        url = endpoint["base_url"]
        if url.startswith("ssh://"):
            if url not in self._tunnels:
                self._tunnels[url] = SshTunnel(url, self.kind.name)
            endpoint = {"base_url": self._tunnels[url].url}
        # Not the SDK's own way to learn the version, for which Podman queries the package manager.
        with docker.APIClient(**endpoint, version=MINIMUM_DOCKER_API_VERSION) as probe:
            headers = probe.get(f"{probe.base_url}/_ping", timeout=GREETING_SECONDS).headers
        if self.kind.signature and self.kind.signature not in headers:
            return None
        version = headers.get("Api-Version", "auto")
        api = docker.APIClient(**endpoint, version=version, timeout=GREETING_SECONDS, max_pool_size=THREADS)
        facts = EngineFacts.from_info(url, api.info())
        api.timeout = CALL_SECONDS
        self._api, self._endpoint = api, endpoint
        return facts

    def _explain(self, error: Exception, url: str) -> Exception:
        from docker.errors import APIError, DockerException
        from urllib3.exceptions import HTTPError

        if isinstance(error, APIError):
            return Refused(
                f"{self.kind.name} refused: {error.explanation or error}", error.status_code or 500
            )
        if isinstance(error, DockerException):
            return Refused(f"{self.kind.name} refused: {error}", 400)
        return self._unreachable(error, url) if isinstance(error, OSError | HTTPError) else error

    def _unreachable(self, error: Exception, url: str) -> CodeworkError:
        name = self.kind.name
        if url in self._tunnels:
            said = self._tunnels[url].complaint() or str(error)
            return DriverUnavailable(f"{name} cannot be reached at {url} ({said}). Try that login with ssh.")
        if "Permission denied" in str(error):
            return DriverUnavailable(
                f"No permission to use the {name} socket {url}. Add this user to the socket's group and log "
                "in again, or use a rootless engine."
            )
        if isinstance(error, TimeoutError) or "timed out" in str(error):
            return self._frozen(url)
        causes = ("No such file or directory", "Connection refused", "Connection reset")
        cause = next((each for each in causes if each in str(error)), str(error))
        return DriverUnavailable(f"{name} cannot be reached at {url} ({cause}). {self.kind.cure}")


async def _expect_upgrade(name: str, reader: asyncio.StreamReader) -> None:
    head = await reader.readuntil(b"\r\n\r\n")
    status = int(found[1]) if (found := re.match(rb"HTTP/\S+ (\d+)", head)) else 500
    if status not in (101, 200):
        length = re.search(rb"(?im)^content-length: *(\d+)", head)
        said = await reader.readexactly(int(length[1])) if length else head.splitlines()[0]
        raise Refused(f"{name} refused: {said.decode(errors='replace').strip()}", status)
