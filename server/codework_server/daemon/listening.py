"""The daemon that listens: `codework serve`."""

from __future__ import annotations

import asyncio
import errno
import logging
import os
import socket
import ssl
import stat
from contextlib import AsyncExitStack
from pathlib import Path

from aiohttp import web

from codework_protocol.discovery import is_loopback

from ..config import Config, Server
from ..in_flight import SMALL
from ..rpc.access import Access
from ..rpc.gate import Gate
from ..rpc.http import Endpoints
from ..rpc.metrics import Metrics
from ..tasks import Tasks
from .assembly import open_daemon
from .home import StartFailed, announce, claim, ensure_token
from .systemd import Systemd

BACKLOG = 1024

log = logging.getLogger(__name__)


async def listen(home: Path, config: Config, stop: asyncio.Event) -> None:
    settings, systemd = config.server, Systemd()
    async with AsyncExitStack() as stack:
        stack.enter_context(claim(home))
        tls = _tls(settings)
        sockets = systemd.sockets()
        if all(each.family == socket.AF_UNIX for each in sockets):
            sockets.append(stack.enter_context(_bind_tcp(settings.host, settings.port)))
        if settings.socket:
            sockets.append(stack.enter_context(_bind_unix(settings.socket)))
            stack.callback(Path(settings.socket).unlink, missing_ok=True)
        addresses = [each.getsockname() for each in sockets if each.family != socket.AF_UNIX]
        paths = [each.getsockname() for each in sockets if each.family == socket.AF_UNIX]
        hosts = [settings.host, *(address[0] for address in addresses)]
        token = ensure_token(home)

        daemon = await stack.enter_async_context(open_daemon(home, config, embedded=False))
        await daemon.tokens.revoke_stale_keys(token)
        access = Access(token, daemon.tokens, hosts, settings.allowed_hosts, settings.allowed_origins)
        metrics = Metrics(daemon.dispatcher.counters, daemon.dispatcher.budget, daemon.registry, daemon.runs)
        endpoints = Endpoints(daemon.dispatcher, metrics, access, daemon.files)
        runner = web.AppRunner(
            endpoints.application(),
            handler_cancellation=True,
            access_log=None,
            shutdown_timeout=0.2,
            read_bufsize=SMALL,
        )
        await runner.setup()
        stack.push_async_callback(runner.cleanup)
        assert runner.server is not None
        gate = Gate(runner.server, daemon.dispatcher.budget, settings.connections, settings.request_seconds)
        stack.push_async_callback(gate.close)
        for each in sockets:
            gate.listen(each, None if each.family == socket.AF_UNIX else tls)

        url = _url(addresses[0][0], addresses[0][1], tls is not None)
        if tls is None and not all(is_loopback(address[0]) for address in addresses):
            log.warning(
                "serving beyond loopback without TLS: the token and all work cross the network in the clear; "
                "use --tls-cert and --tls-key"
            )
        announce(home, url, next((path for path in paths if isinstance(path, str)), None), settings.tls_cert)
        log.info("listening on %s, with its home in %s", url, home)
        tasks = Tasks()
        stack.push_async_callback(tasks.cancel)
        systemd.notify("READY=1")
        tasks.start(systemd.feed_watchdog())

        await stop.wait()
        log.info("shutting down")
        systemd.notify("STOPPING=1")
        await daemon.drain()


def _url(host: str, port: int, secure: bool) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def _tls(settings: Server) -> ssl.SSLContext | None:
    if not (settings.tls_cert or settings.tls_key):
        return None
    if not (settings.tls_cert and settings.tls_key):
        raise StartFailed("TLS needs both --tls-cert and --tls-key.")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key)
    except OSError as error:
        raise StartFailed(
            f"Cannot load the certificate {settings.tls_cert} with the key {settings.tls_key}: "
            f"{error.strerror}. Both must be PEM files."
        ) from None
    return context


def _bind_tcp(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise StartFailed(
                f"Port {port} on {host} is already in use. Choose another with --port; 0 picks a free one."
            ) from None
        raise StartFailed(f"Cannot listen on {host}, port {port}: {error}.") from None


def _bind_unix(path: str) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    try:
        _remove_stale(path)
        listener.bind(path)
        # Nobody can connect before it listens, so there is no moment with a wider mode.
        os.chmod(path, 0o600)
        listener.listen(BACKLOG)
    except BaseException as error:
        listener.close()
        if isinstance(error, OSError):
            raise StartFailed(f"Cannot listen on the socket {path}: {error.strerror or error}.") from None
        raise
    return listener


def _remove_stale(path: str) -> None:
    try:
        mode = os.lstat(path).st_mode
    except FileNotFoundError:
        return
    if not stat.S_ISSOCK(mode):
        raise StartFailed(f"{path} exists and is not a socket. Choose another --socket.")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(path) != errno.ECONNREFUSED:
            raise StartFailed(f"The socket {path} is already in use. Choose another --socket.")
    os.unlink(path)
