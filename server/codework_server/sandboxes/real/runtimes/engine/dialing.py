"""Raw connections to an engine: by a unix socket, TCP, TLS or SSH."""

from __future__ import annotations

import asyncio
import os
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from .endpoints import Endpoint

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
BUFFER_BYTES = 1 << 18


async def dial(endpoint: Endpoint) -> Streams:
    from docker.utils import parse_host

    url = parse_host(endpoint["base_url"], tls=bool(endpoint.get("tls")))
    if url.startswith("http+unix://"):
        path = "/" + url.removeprefix("http+unix://").lstrip("/")
        return await asyncio.open_unix_connection(path, limit=BUFFER_BYTES)
    parts = urlsplit(url)
    context = await asyncio.to_thread(_tls_context, endpoint.get("tls")) if parts.scheme == "https" else None
    reader, writer = await asyncio.open_connection(
        parts.hostname, parts.port, ssl=context, limit=BUFFER_BYTES
    )
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return reader, writer


def _tls_context(settings: Any) -> ssl.SSLContext:
    """With the same trust as the SDK's own calls, which a `docker.tls.TLSConfig` sets."""
    context = ssl.create_default_context(cafile=getattr(settings, "ca_cert", None))
    if not getattr(settings, "verify", True):
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if pair := getattr(settings, "cert", None):
        context.load_cert_chain(*pair)
    return context


class SshTunnel:
    """A private socket. Each connection is the user's own `ssh` running `ENGINE system dial-stdio`."""

    def __init__(self, url: str, engine: str) -> None:
        parts = urlsplit(url)
        login = ["-l", unquote(parts.username)] if parts.username else []
        port = ["-p", str(parts.port)] if parts.port else []
        # A daemon has nobody to ask for a password.
        ssh = [shutil.which("ssh") or "ssh", "-oBatchMode=yes", "-oServerAliveInterval=20", *login, *port]
        self._command = [*ssh, "--", parts.hostname or "", engine, "system", "dial-stdio"]
        self._folder = Path(tempfile.mkdtemp(prefix="codework-ssh-"))
        self._log = self._folder / "log"
        self._log.touch()
        self.url = f"unix://{self._folder}/sock"
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(os.fspath(self._folder / "sock"))
        self._listener.listen()
        threading.Thread(target=self._serve, name="ssh tunnel", daemon=True).start()

    def complaint(self) -> str:
        """The last line that ssh wrote."""
        return self._log.read_text(errors="replace").strip().rpartition("\n")[2]

    def close(self) -> None:
        """Each ssh ends by itself, with its connection."""
        try:
            self._listener.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # Only Linux needs this to wake the thread, and others refuse it.
        self._listener.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _serve(self) -> None:
        running: list[subprocess.Popen[bytes]] = []
        while True:
            try:
                connection = self._listener.accept()[0]
            except OSError:
                return
            running = [each for each in running if each.poll() is None]
            with connection, self._log.open("ab") as log:
                try:
                    both = connection.fileno()
                    running.append(subprocess.Popen(self._command, stdin=both, stdout=both, stderr=log))
                except OSError as error:
                    log.write(f"ssh could not be started: {error.strerror}\n".encode())
