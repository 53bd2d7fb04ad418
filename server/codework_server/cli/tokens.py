"""`codework token`."""

from __future__ import annotations

import re
from typing import Annotated

import typer

from codework_client import Client
from codework_protocol.users import TokenInfo

from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, flag, option
from .output import age_text, moment_text, print_json, print_table, warn

_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}

app = App("Make, list and revoke tokens.")


@app.command()
@calls_daemon
async def create(
    client: Client,
    name: Annotated[str | None, typer.Argument(metavar="USER", help="Made if new. Default: you.")] = None,
    user: Annotated[str | None, option("USER", "The same as the argument.")] = None,
    sandbox: Annotated[str | None, option("ID", "Hold it to this sandbox.")] = None,
    read_only: Annotated[bool, flag("--read-only", "It can change nothing.")] = False,
    expires: Annotated[str | None, option("TIME", "In seconds, or such as 30m, 12h or 7d.")] = None,
    label: Annotated[str | None, option("TEXT", "To know it by.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new token. It is shown only this once."""
    if name and user:
        fail("Name the user once.", 2)
    made = await client.token_create(
        user=name or user,
        sandbox_id=sandbox,
        read_only=read_only,
        expires_seconds=None if expires is None else _seconds(expires),
        label=label,
    )
    if as_json:
        print_json(made)
    else:
        print(made.token)
        warn(f"That is {made.token_id}, for {made.user} ({scope_text(made)}). It is not shown again.")


@app.command("ls")
@calls_daemon
async def list_tokens(
    client: Client,
    user: Annotated[str | None, option("USER", "Only this user's.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the tokens that have not ended."""
    tokens = (await client.token_list(user=user)).tokens
    if as_json:
        print_json(tokens)
        return
    rows = [
        (each.token_id, each.user, age_text(each.created_at), each.parent_id, each.label, scope_text(each))
        for each in tokens
    ]
    print_table(("TOKEN", "USER", "AGE", "MADE BY", "LABEL", "SCOPE"), rows)


@app.command()
@calls_daemon
async def revoke(client: Client, token_id: Annotated[str, typer.Argument(metavar="TOKEN_ID")]) -> None:
    """End a token at once, with those that it made."""
    await client.token_revoke(token_id=token_id)


def scope_text(token: TokenInfo) -> str:
    parts = ["read-only" if token.read_only else "full"]
    if token.sandbox_id:
        parts.append(f"only {token.sandbox_id}")
    if token.expires_at:
        parts.append(f"until {moment_text(token.expires_at)}")
    return ", ".join(parts)


def _seconds(text: str) -> float:
    found = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?)([smhd]?)", text)
    if found is None:
        fail(f"--expires takes seconds, or a time such as 30m, 12h or 7d; not {text!r}.", 2)
    return float(found[1]) * _UNITS[found[2]]
