"""`codework serve`."""

from __future__ import annotations

import os
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from codework_client.address import find_address
from codework_protocol.discovery import RunningDaemon, find_home, is_claimed, running_daemon

from .frame import fail, reporting
from .options import HomeOption, ServerOption

if TYPE_CHECKING:
    from ..config import Config

START_SECONDS = 60
STOP_SECONDS = 120


def serve(
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one. Default: 7433.")
    ] = None,
    socket: Annotated[Path | None, typer.Option(metavar="PATH", help="Also listen on a unix socket.")] = None,
    tls_cert: Annotated[Path | None, typer.Option(metavar="FILE", help="A PEM certificate chain.")] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its PEM private key.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name that callers use for this host.")
    ] = None,
    log_level: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="debug, info, warning or error.")
    ] = None,
    stdio: Annotated[bool, typer.Option("--stdio", help="Speak the protocol on stdin and stdout.")] = False,
    detach: Annotated[
        bool, typer.Option("--detach", help="Start the daemon in the background, if none is running.")
    ] = False,
    server: ServerOption = None,
    home: HomeOption = None,
) -> None:
    """Run the daemon."""
    from ..config import ConfigError, load_config
    from ..daemon.home import StartFailed, make_home

    folder = find_home(home)
    paths = {"socket": socket, "tls_cert": tls_cert, "tls_key": tls_key}
    flags: dict[str, Any] = {"host": host, "port": port, "log_level": log_level}
    flags |= {name: path and str(path.absolute()) for name, path in paths.items()}
    flags = {name: value for name, value in flags.items() if value is not None}
    if server and not stdio:
        fail("--server goes with --stdio, which then relays to that daemon.", 2)
    if stdio and not detach and (flags.keys() - {"log_level"} or allow_host):
        fail("--stdio listens on nothing. Leave out the options for listening.", 2)
    with reporting():
        try:
            make_home(folder)
            config = load_config(folder)
            if detach:
                arguments = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
                daemon = ensure_daemon(
                    folder, arguments + [f"--allow-host={name}" for name in allow_host or []]
                )
                if not stdio:
                    print(daemon.url)
                    return
            settings = msgspec.structs.asdict(config.server) | flags
            settings["allowed_hosts"] += allow_host or []
            config.server = msgspec.convert(settings, type(config.server))
            _run(folder, config, stdio, server)
        except (ConfigError, StartFailed, msgspec.ValidationError) as error:
            fail(str(error))


def stop(home: HomeOption = None) -> None:
    """Stop this machine's daemon, and wait until it has ended. Containers and their runs go on."""
    folder = find_home(home)
    if home is None and (server := os.environ.get("CODEWORK_SERVER")):
        fail(f"A daemon is stopped on its own machine, and {server} was named. Give --home for one here.", 2)
    deadline = time.monotonic() + STOP_SECONDS
    signalled = None
    with reporting():
        while is_claimed(folder):
            if signalled is None and (signalled := running_daemon(folder)):
                os.kill(signalled.pid, signal.SIGTERM)
            if signalled and (running_daemon(folder) or signalled).pid != signalled.pid:
                break  # Another has started since.
            if time.monotonic() > deadline:
                fail(f"The daemon has not ended after {STOP_SECONDS} s. See {folder / 'daemon.log'}.")
            time.sleep(0.02)
        print(f"Stopped the daemon at {signalled.url}." if signalled else "No daemon is running.")


def _run(home: Path, config: Config, stdio: bool, server: str | None) -> None:
    from ..daemon import modes

    if not stdio:
        modes.serve_listening(home, config)
    elif address := find_address(server, None, home):
        modes.serve_relay(address, config)
    else:
        modes.serve_embedded(home, config)


def ensure_daemon(home: Path, arguments: list[str] | None = None) -> RunningDaemon:
    """The listening daemon of a home, started in the background if need be."""
    import subprocess

    from ..daemon.home import make_home

    if daemon := running_daemon(home):
        return daemon
    make_home(home)
    log_path = home / "daemon.log"
    command = [sys.executable, "-P", "-m", "codework_server", "serve", f"--home={home}", *(arguments or [])]
    with open(log_path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
        start = log.tell()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd="/", start_new_session=True
        )
    deadline = time.monotonic() + START_SECONDS
    while (daemon := running_daemon(home)) is None:
        # If the child ended while the home is claimed, it lost a race to another that is starting.
        if time.monotonic() > deadline or (child.poll() is not None and not is_claimed(home)):
            said = log_path.read_bytes()[start:].decode(errors="replace").strip().removeprefix("codework: ")
            fail(f"The daemon did not start. {said or f'See {log_path}.'}")
        time.sleep(0.02)
    return daemon
