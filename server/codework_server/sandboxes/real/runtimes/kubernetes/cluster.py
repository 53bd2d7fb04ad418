"""Calls to one API server, with its failures put in plain words."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import urlencode

import aiohttp
import msgspec

from codework_protocol.errors import (
    CodeworkError,
    DriverUnavailable,
    Forbidden,
    InvalidParams,
    LimitExceeded,
    SandboxFailed,
)

from .credentials import Credentials, load_credentials

T = TypeVar("T")
Query = Sequence[tuple[str, str]]

CALLS_AT_ONCE = 32
CALL_SECONDS = 30
CONNECT_SECONDS = 10
RETRY_SECONDS = (0.1, 0.3, 1, 2, 4)
EXEC_PROTOCOL = "v5.channel.k8s.io"
"""The first that can close stdin."""
UNAUTHORIZED, FORBIDDEN, NOT_FOUND, CONFLICT, TOO_MANY = 401, 403, 404, 409, 429
ROLE_CURE = "Give the daemon's account the Role in docs/kubernetes.md."


class Refusal(Exception):
    """The server's answer to a call that it did not carry out."""

    def __init__(self, status: int, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason

    def is_passing(self) -> bool:
        # Creates that race for one quota conflict.
        return self.status == TOO_MANY or self.reason == "Conflict"


class Failure(msgspec.Struct):
    message: str = ""
    reason: str = ""


class NotFound(SandboxFailed):
    pass


class Cluster:
    def __init__(self, context: str | None) -> None:
        self._context = context
        self._credentials: Credentials | None = None
        self._clients: list[Any] = []
        """The last is in use. Those with older credentials may still carry shells."""
        self._logging_in = asyncio.Lock()
        self._turns = asyncio.Semaphore(CALLS_AT_ONCE)

    async def credentials(self) -> Credentials:
        return self._credentials or await self._log_in(None)

    async def call(self, method: str, path: str, query: Query = (), body: object = None) -> bytes:
        async def request(client: Any) -> bytes:
            response: aiohttp.ClientResponse = await client.call_api(
                path,
                method,
                query_params=list(query),
                header_params={"Accept": "application/json"},
                body=body,
                auth_settings=["BearerToken"],
                _preload_content=False,
                _request_timeout=aiohttp.ClientTimeout(CALL_SECONDS, sock_connect=CONNECT_SECONDS),
            )
            async with response:
                data = await response.read()
            if not response.ok:
                raise _refusal(response.status, data)
            return data

        return await self._attempt(request, repeatable=method != "POST")

    async def delete(self, path: str, query: Query = ()) -> None:
        try:
            await self.call("DELETE", path, query)
        except NotFound:
            pass

    async def open_socket(self, path: str, query: Query) -> aiohttp.ClientWebSocketResponse:
        # Not by the library's WsApiClient, which leaves out the kubeconfig's proxy and server name.
        async def connect(client: Any) -> aiohttp.ClientWebSocketResponse:
            rest, headers = client.rest_client, dict[str, str]()
            await client.update_params_for_auth(headers, [], ["BearerToken"])
            session: aiohttp.ClientSession = rest.pool_manager
            try:
                async with asyncio.timeout(CALL_SECONDS):
                    return await session.ws_connect(
                        f"{client.configuration.host}{path}?{urlencode(query)}",
                        protocols=[EXEC_PROTOCOL],
                        headers=headers,
                        proxy=rest.proxy,
                        server_hostname=rest.server_hostname,
                    )
            except aiohttp.WSServerHandshakeError as error:
                said = f"an exec at {path} (pods/exec) was answered with status {error.status}"
                raise Refusal(error.status, said) from None

        return await self._attempt(connect, repeatable=True)

    async def close(self) -> None:
        for client in self._clients:
            await client.close()

    async def _attempt(self, action: Callable[[Any], Awaitable[T]], repeatable: bool) -> T:
        delays, may_log_in = list(RETRY_SECONDS), True
        while True:
            credentials = await self.credentials()
            try:
                async with self._turns:
                    return await action(self._clients[-1])
            except Refusal as refusal:
                if refusal.status == UNAUTHORIZED and may_log_in:
                    may_log_in = False
                    await self._log_in(credentials)
                    continue
                if not (refusal.is_passing() and delays):
                    raise _explain(refusal, credentials.server) from None
            except (aiohttp.ClientError, OSError) as error:
                # A kept connection may have been dropped since its last use.
                if not (repeatable and len(delays) == len(RETRY_SECONDS)) or isinstance(error, TimeoutError):
                    raise _unreachable(credentials.server, str(error) or "it did not answer") from None
            await asyncio.sleep(delays.pop(0))

    async def _log_in(self, stale: Credentials | None) -> Credentials:
        """Tokens expire, and whatever renews them does so through the kubeconfig."""
        async with self._logging_in:
            if self._credentials is None or self._credentials is stale:
                fresh = await load_credentials(stale.context if stale else self._context)
                if stale and _connection(stale) == _connection(fresh):
                    stale.configuration.api_key = fresh.configuration.api_key
                    return stale
                try:
                    self._clients.append(fresh.connect())
                except OSError as error:
                    raise DriverUnavailable(
                        f"The kubeconfig's certificates cannot be used: {error}"
                    ) from None
                self._credentials = fresh
            return self._credentials


def _connection(credentials: Credentials) -> Mapping[str, object]:
    return {name: getattr(credentials.configuration, name) for name in ("host", "cert_file", "ssl_ca_cert")}


def _refusal(status: int, data: bytes) -> Refusal:
    try:
        failure = msgspec.json.decode(data, type=Failure)
    except msgspec.DecodeError:
        failure = Failure()
    return Refusal(status, failure.message or f"status {status}", failure.reason)


def _unreachable(server: str, cause: str) -> DriverUnavailable:
    return DriverUnavailable(
        f"The Kubernetes API server cannot be reached at {server} ({cause}). Check the network."
    )


def _explain(refusal: Refusal, server: str) -> CodeworkError:
    said, status = str(refusal).rstrip("."), refusal.status
    if status == UNAUTHORIZED:
        return DriverUnavailable(f"The API server at {server} refused the daemon's credentials. Renew them.")
    if status == FORBIDDEN and ("exceeded quota" in said or "failed quota" in said):
        cure = "Close a sandbox, set `options.resources` to fit, or raise the quota."
        return LimitExceeded(f"The namespace's quota allows no such pod: {said}. {cure}", limit="quota")
    if status == FORBIDDEN:
        cure = ROLE_CURE if " cannot " in said or "pods/exec" in said else "Change the options to comply."
        return Forbidden(f"The cluster forbids the call: {said}. {cure}")
    if status == NOT_FOUND:
        return NotFound(f"The cluster at {server} answered: {said}.")
    if status in (400, 422):
        return InvalidParams(f"The cluster refused the call as invalid: {said}.")
    if status == TOO_MANY or status > 500:
        return _unreachable(server, said)
    return SandboxFailed(f"The cluster refused the call: {said}.")
