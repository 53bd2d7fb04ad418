"""Puts a real sandbox behind the gateway, and keeps it there."""

from __future__ import annotations

import asyncio
from pathlib import Path

import certifi

from codework_protocol.errors import InvalidParams, SandboxFailed, StorageFailed

from ...gateway.client import GatewayFailed
from ...tasks import all_of
from ..gate.gate import Gate, authorities_file
from ..gate.variables import ADDING, BUNDLE, EXTRA, REPLACING
from .records import Notices
from .shell.commands import Context
from .shell.scripts import quote, words

_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/cert.pem",
)
_NO_BUNDLE = 3
# The variables of the gateway replace those with which the image or the caller named authorities.
_TRUST = f"""
cat >{EXTRA} || exit
declare -A seen
for file in "$@" {" ".join(f'"${name}"' for name in (*REPLACING, *ADDING))}; do
    [[ -f $file && ! ${{seen[$file]}} ]] && seen[$file]=1 && {{ echo; cat -- "$file"; }} >>{EXTRA}
done
for file in {words(_SYSTEM_BUNDLES)}; do
    [[ -s $file ]] && {{ cat {EXTRA} "$file" >{BUNDLE}; exit; }}
done
exit {_NO_BUNDLE}
"""


async def put_behind_gateway(gate: Gate, context: Context) -> None:
    """Once the runtime has started, and before anything runs in it."""
    await all_of(_give_trust(gate, context), gate.connect())


async def reconnect(gate: Gate, context: Context, notices: Notices) -> None:
    """Before a program starts. One that needs no network must run even if this fails."""
    try:
        try:
            await gate.connect()
        except GatewayFailed:
            await context.shells.call("true")  # It starts a stopped sandbox, which the gateway never does.
            await gate.connect()
    except (SandboxFailed, StorageFailed) as error:
        notices.add(f"The sandbox may have no network. {error}")


async def _give_trust(gate: Gate, context: Context) -> None:
    certificates = (await gate.certificate()).encode()
    if path := authorities_file():
        try:
            certificates += await asyncio.to_thread(Path(path).read_bytes) + b"\n"
        except OSError as error:
            raise InvalidParams(f"The daemon's SSL_CERT_FILE cannot be read: {error}") from None
    named = [gate.keys.variables[name] for name in (*REPLACING, *ADDING) if name in gate.keys.variables]
    enter = f"cd {quote(context.state_folder)} || exit; "
    reply = await context.shells.call(f"{enter}set -- {words(named)}{_TRUST}", certificates)
    if reply.code == _NO_BUNDLE:
        usual = await asyncio.to_thread(certifi.contents)
        reply = await context.shells.call(f"{enter}cat {EXTRA} - >{BUNDLE}", usual.encode())
    if reply.code:
        raise SandboxFailed(f"The gateway's certificate could not be put in the sandbox: {reply.message}")
