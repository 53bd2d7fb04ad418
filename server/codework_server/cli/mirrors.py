"""`codework fetch` and `codework mirror`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from codework_client import Client

from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, flag, option
from .output import print_json, print_table, printable, size_text, warn

app = App("List and delete the daemon's copies of repositories that are elsewhere.")


@calls_daemon
async def fetch(
    client: Client,
    name: Annotated[str, typer.Argument(metavar="RUN_OR_SANDBOX_OR_BRANCH", help="An id, or a branch.")],
    repository: Annotated[
        Path | None, option("DIR", "The checkout here. Default: this one.", "--repo")
    ] = None,
    as_json: JsonOption = False,
) -> int:
    """Bring a branch's commits from the daemon to the repository here.

    It exits with 1 if the branch here could not be moved to them. They are then under a ref that it names.
    """
    fetched = await client.fetch(name, cwd=repository)
    if as_json:
        print_json(fetched)
    elif fetched.status == "aside":
        warn(fetched.message)
    else:
        print(printable(fetched.message))
    return int(fetched.status == "aside")


@app.command("ls")
@calls_daemon
async def describe(client: Client, as_json: JsonOption = False) -> None:
    """List mirrors."""
    found = await client.mirror_list()
    if as_json:
        print_json(found)
    elif found.mirrors:
        rows = [(each.cwd, each.user, size_text(each.size_bytes), each.url) for each in found.mirrors]
        print_table(("MIRROR", "USER", "SIZE", "URL"), rows)
    else:
        warn("no mirrors")


@app.command("rm")
@calls_daemon
async def delete(
    client: Client,
    mirror: Annotated[str, typer.Argument(metavar="MIRROR", help="As `codework mirror ls` shows it.")],
    yes: Annotated[bool, flag("--yes", "Do not ask.", "-y")] = False,
) -> None:
    """Delete a mirror, with all work in it that was not fetched or pushed."""
    if not (yes or (sys.stdin.isatty() and typer.confirm("Delete it, with all work that is only there?"))):
        fail("Nothing was deleted. Confirm with --yes.")
    await client.mirror_delete(cwd=mirror)
