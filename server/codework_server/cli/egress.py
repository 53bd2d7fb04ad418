"""`codework egress ...` and `codework secret ...`."""

from __future__ import annotations

import getpass
import sys
from typing import Annotated

import typer

from codework_client import Client
from codework_protocol.egress import PRESETS, hosts_and_presets
from codework_protocol.texts import decode_text

from ..gateway.rules import Rule
from .frame import calls_daemon, fail, in_daemon_thread
from .help import App
from .options import JsonOption, SandboxArgument, flag, option
from .output import print_json, print_table

app = App("See and change the hosts that a sandbox may reach.")
secret_app = App("Set the secrets that a sandbox uses and never sees.")

_HOSTS = "HOST[:PORT], *.DOMAIN, an address, or a preset's name."
NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="The variable that holds its placeholder.")]


@app.command()
@calls_daemon
async def show(client: Client, sandbox_id: SandboxArgument, as_json: JsonOption = False) -> None:
    """Show the list, the secrets' hosts, and each host that the sandbox has asked for."""
    info = await client.egress_get(sandbox_id=sandbox_id)
    if as_json:
        print_json(info)
        return
    facts = [("allow", info.allow), ("presets", info.presets), *info.secrets.items()]
    print_table(None, [(name, " ".join(hosts)) for name, hosts in facts])
    if info.hosts:
        print()
        rows = [(each.host, str(each.allowed), str(each.refused), each.reason) for each in info.hosts]
        print_table(("HOST", "ALLOWED", "REFUSED", "BECAUSE"), rows)


@app.command()
@calls_daemon
async def allow(
    client: Client,
    sandbox_id: SandboxArgument,
    words: Annotated[list[str] | None, typer.Argument(metavar="HOST", help=_HOSTS)] = None,
    refused: Annotated[
        bool, flag("--refused", "Also each name that was refused for not being listed. No address.")
    ] = False,
) -> None:
    """Let a live sandbox reach more hosts, and print them."""
    if not (words or refused):
        fail("Name the hosts to allow, or give --refused.")
    info = await client.egress_get(sandbox_id=sandbox_id)
    hosts, presets = hosts_and_presets(words or [])
    if refused:
        # The sandbox chose these, and an address could be one of this machine's or its network's.
        unlisted = [each.host for each in info.hosts if each.cure == [each.host]]
        hosts += [each for each in unlisted if isinstance(Rule.parse(each).hosts, str)]
    await client.egress_set(
        sandbox_id=sandbox_id, add=hosts, presets=info.presets + presets if presets else None
    )
    for each in (*presets, *hosts):
        print(each)


@app.command()
@calls_daemon
async def remove(
    client: Client,
    sandbox_id: SandboxArgument,
    words: Annotated[list[str], typer.Argument(metavar="HOST", help=_HOSTS)],
) -> None:
    """Take entries off the list, which cuts their open connections."""
    hosts, presets = hosts_and_presets(words)
    kept = [each for each in (await client.egress_get(sandbox_id=sandbox_id)).presets if each not in presets]
    await client.egress_set(sandbox_id=sandbox_id, remove=hosts, presets=kept if presets else None)


@app.command()
def presets() -> None:
    """List the presets and their hosts."""
    for name, hosts in PRESETS.items():
        print(f"{name}: {' '.join(hosts)}")


@secret_app.command("set")
@calls_daemon
async def set_secret(
    client: Client,
    sandbox_id: SandboxArgument,
    name: NameArgument,
    host: Annotated[list[str] | None, option("HOST", "One that gets it. Default: as before.")] = None,
    from_env: Annotated[str | None, option("NAME", "Take the value from the daemon's variable.")] = None,
) -> None:
    """Add a secret or rotate one. Its value is read from stdin, which keeps it off the command line."""
    value = None if from_env else await in_daemon_thread(_read_value)
    await client.secret_set(
        sandbox_id=sandbox_id, name=name, value=value, from_env=from_env, hosts=host or []
    )


@secret_app.command("rm")
@calls_daemon
async def remove_secret(client: Client, sandbox_id: SandboxArgument, name: NameArgument) -> None:
    """Remove a secret. Its placeholder then goes out as it is."""
    await client.secret_remove(sandbox_id=sandbox_id, name=name)


def _read_value() -> str:
    try:
        return getpass.getpass("Value: ") if sys.stdin.isatty() else decode_text(sys.stdin.buffer.read())
    except UnicodeError:
        fail("The value on stdin is not UTF-8.")
