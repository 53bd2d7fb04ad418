"""`codework login`, `logout` and `whoami`."""

from __future__ import annotations

import asyncio
import getpass
import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
import typer

from codework_client import Client, logins
from codework_client.address import Address, parse_address
from codework_client.connecting import Connecting
from codework_protocol.discovery import find_home, is_loopback
from codework_protocol.users import Caller

from ..writing import write_whole
from .frame import calls_daemon, fail, reporting
from .options import HomeOption, JsonOption, option
from .output import print_json, warn
from .tokens import scope_text


def login(
    url: Annotated[str, typer.Argument(metavar="URL")],
    token: Annotated[
        str | None, option("TOKEN", "Default: CODEWORK_TOKEN, else it is asked for, or read from stdin.")
    ] = None,
    cert: Annotated[
        Path | None, option("FILE", "The daemon's own certificate, if it is self-signed.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Remember a daemon and your token for it. Commands go there until you log out."""
    with reporting():
        folder, address = find_home(home), _address(url)
        if cert is not None and b"BEGIN CERTIFICATE" not in cert.read_bytes():
            fail(f"{cert} is not a certificate in PEM form.")
        remembered = logins.Login(_token(token), str(cert.resolve()) if cert else None)
        caller = asyncio.run(
            _ask(replace(address, token=remembered.token, pinned_cert=remembered.cert), folder)
        )
        known = logins.read_logins(folder)
        known.current, known.servers[address.url] = address.url, remembered
        _save(folder, known)
        print(f"Logged in to {address.url} as {caller.user}.")
        if address.url.startswith("http:") and not is_loopback(urlsplit(address.url).hostname or ""):
            warn("Without TLS, the token and all work cross the network in the clear.")


def logout(
    url: Annotated[str | None, typer.Argument(metavar="URL", help="Default: the last login.")] = None,
    home: HomeOption = None,
) -> None:
    """Forget a daemon and its token. To end the token itself, use `codework token revoke`."""
    with reporting():
        known = logins.read_logins(folder := find_home(home))
        server = _address(url).url if url else known.current
        if known.servers.pop(server or "", None) is None:
            fail(f"You are not logged in{f' to {server}' if server else ''}.")
        known.current = None if known.current == server else known.current
        _save(folder, known)
        print(f"Logged out of {server}.")


@calls_daemon
async def whoami(client: Client, as_json: JsonOption = False) -> None:
    """Say who the daemon takes you for."""
    caller = await client.token_self()
    if as_json:
        print_json(caller)
    else:
        print(f"{caller.user} ({scope_text(caller.token)})" if caller.token else caller.user)


def _address(url: str) -> Address:
    address = parse_address(url)
    return address if address.socket is None else fail("Give the daemon's URL, such as https://HOST:7433.", 2)


def _token(given: str | None) -> str:
    token = given or os.environ.get("CODEWORK_TOKEN")
    token = token or (getpass.getpass("Token: ") if sys.stdin.isatty() else sys.stdin.read())
    token = token.removeprefix("\ufeff").strip()
    if not token or not token.isprintable():
        fail("Give one token, as `codework token create` printed it.", 2)
    return token


async def _ask(address: Address, home: Path) -> Caller:
    async with Connecting(address, home, 0) as client:
        return await client.token_self()


def _save(home: Path, known: logins.Logins) -> None:
    home.mkdir(0o700, parents=True, exist_ok=True)
    write_whole(home / logins.FILE, msgspec.json.format(msgspec.json.encode(known)), mode=0o600)
