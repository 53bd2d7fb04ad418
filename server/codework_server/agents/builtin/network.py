"""The connection to a model server: through which proxy, and whether anything still arrives."""

from __future__ import annotations

import ipaddress
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from urllib.request import getproxies, proxy_bypass

import httpx2

from ..failures import RunFailure


def http_client(url: str) -> httpx2.AsyncClient:
    """Left to itself, the library fails on any proxy variable that it cannot use, even an unneeded one."""
    try:
        transport = httpx2.AsyncHTTPTransport(proxy=_proxy_for(httpx2.URL(url)))
    except (ValueError, httpx2.InvalidURL):  # Its words would quote the proxy's password.
        raise RunFailure(
            "agent_failed",
            "The proxy in the daemon's HTTPS_PROXY, HTTP_PROXY or ALL_PROXY must be an http://, https:// or "
            "socks5:// address. Correct it, or name the model server in NO_PROXY.",
        ) from None
    return httpx2.AsyncClient(transport=transport, follow_redirects=True)


def _proxy_for(url: httpx2.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()) or _in_networks(url.host, proxies.get("no", "")):
        return None
    # GNOME's settings write socks://.
    return proxy.replace("socks://", "socks5://", 1) if "://" in proxy else f"http://{proxy}"


def _in_networks(host: str, entries: str) -> bool:
    for entry in entries.split(","):
        with suppress(ValueError):
            if ipaddress.ip_address(host) in ipaddress.ip_network(entry.strip(), strict=False):
                return True
    return False


class WatchedStream(httpx2.AsyncByteStream):
    """The SDKs swallow pings and comments, which are all that comes while a model thinks or is queued."""

    def __init__(self, stream: httpx2.AsyncByteStream, on_bytes: Callable[[], None]) -> None:
        self._stream, self._on_bytes = stream, on_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for data in self._stream:
            self._on_bytes()
            yield data

    async def aclose(self) -> None:
        await self._stream.aclose()
