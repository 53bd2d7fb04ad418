"""`codework user`, `share` and `audit`."""

from __future__ import annotations

import sys
from typing import Annotated, Any

import msgspec
import typer

from codework_client import Client
from codework_protocol.users import UserInfo

from . import choices
from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, SandboxArgument, flag, option
from .output import moment_text, print_json, print_table, size_text, warn

UserArgument = Annotated[str, typer.Argument(metavar="USER")]

app = App("Set users' grants and quotas, see what they use, and delete them.")


@app.command("set")
@calls_daemon
async def set_user(
    client: Client,
    user: Annotated[str, typer.Argument(metavar="USER", help="Made if new. '*' sets the default.")],
    name: Annotated[str | None, option("NAME", "For the user's commits.")] = None,
    email: Annotated[str | None, option("ADDRESS", "For the user's commits.")] = None,
    quota: Annotated[
        list[str] | None, option("NAME=NUMBER", "Such as sandboxes=10 or costUsdPerDay=5.")
    ] = None,
    grant: Annotated[
        list[str] | None, option("LIST=VALUE", "Add to a list of the policy, such as drivers=docker.")
    ] = None,
    withdraw: Annotated[list[str] | None, option("LIST=VALUE", "Take out of a list of the policy.")] = None,
    reset: Annotated[list[str] | None, option("PATH", "Back to the default, such as quota.runs.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Change a user's settings. The rest stay as they are."""
    quotas = {key: choices.json_or_text(text) for key, text in choices.pairs(quota or [], "--quota").items()}
    info = await client.user_set(user=user, name=name, email=email, quota=quotas, reset=reset)
    if grant or withdraw:
        info = await client.user_set(user=user, policy=_changed_lists(info, grant or [], withdraw or []))
    _show(info, as_json)


def _changed_lists(info: UserInfo, grant: list[str], withdraw: list[str]) -> dict[str, list[str]]:
    policy, changed = msgspec.to_builtins(info.policy), dict[str, list[str]]()
    for word in (*grant, *withdraw):
        [(key, value)] = choices.pairs([word], "--grant or --withdraw").items()
        values = changed.setdefault(key, list(policy.get(key, ())))
        if word in withdraw and value not in values:
            fail(f"{value!r} is not in `policy.{key}` of {info.user}.")
        changed[key] = [each for each in values if each != value] + [value] * (word not in withdraw)
    return changed


@app.command()
@calls_daemon
async def show(
    client: Client,
    user: Annotated[str | None, typer.Argument(metavar="USER", help="Default: you.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a user's grants, quotas and usage, also by sandbox."""
    _show(await client.user_get(user=user), as_json)


def _show(info: UserInfo, as_json: bool) -> None:
    if as_json:
        print_json(info)
        return
    rows: list[tuple[str, Any]] = [
        ("user", info.user),
        ("commits as", info.name and f"{info.name} <{info.email}>"),
    ]
    rows += _usage(info).items()
    rows += [(key, ", ".join(values)) for key, values in (msgspec.to_builtins(info.policy) or {}).items()]
    print_table(None, rows)
    if info.sandboxes:
        print()
        sizes = [
            (each.sandbox_id, size_text(each.memory_bytes), size_text(each.disk_bytes))
            for each in info.sandboxes
        ]
        print_table(("SANDBOX", "MEMORY", "DISK"), sizes)


def _usage(info: UserInfo) -> dict[str, str]:
    quota = msgspec.to_builtins(info.quota)
    return {
        key: " of ".join(_amount(key, each) for each in (used, quota.get(key)) if each is not None)
        for key, used in msgspec.to_builtins(info.used).items()
    }


def _amount(quota: str, amount: float) -> str:
    if quota.endswith("Bytes"):
        return size_text(int(amount)) or ""
    return f"${amount:.2f}" if "Usd" in quota else str(amount)


@app.command("ls")
@calls_daemon
async def list_users(client: Client, as_json: JsonOption = False) -> None:
    """List the users, with what each has of their quotas."""
    users = (await client.user_list()).users
    if as_json:
        print_json(users)
    else:
        headings = ("USER", "SANDBOXES", "RUNS", "CALLS", "MEMORY", "DISK", "COST TODAY")
        print_table(headings, [(each.user, *_usage(each).values()) for each in users])


@app.command("rm")
@calls_daemon
async def delete(
    client: Client,
    user: UserArgument,
    yes: Annotated[bool, flag("--yes", "Do not ask.", "-y")] = False,
    as_json: JsonOption = False,
) -> None:
    """Delete a user with their tokens, sandboxes, sessions and runs. It cannot be undone."""
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Delete {user} with all their data?"))):
        fail("Nothing was deleted. Confirm with --yes.")
    deleted = await client.user_delete(user=user)
    if as_json:
        print_json(deleted)
        return
    print(f"Deleted {user}. Sandboxes: {deleted.sandboxes}, runs: {deleted.runs}.")
    for notice in deleted.notices:
        warn(notice)


@calls_daemon
async def share(
    client: Client,
    sandbox_id: SandboxArgument,
    user: UserArgument,
    view: Annotated[bool, flag("--view", "They can look, and change nothing.")] = False,
    stop: Annotated[bool, flag("--stop", "Take the share back.")] = False,
) -> None:
    """Let another user use or view a sandbox."""
    await client.sandbox_share(
        sandbox_id=sandbox_id, user=user, access="none" if stop else "view" if view else "use"
    )


@calls_daemon
async def audit(
    client: Client,
    user: Annotated[str | None, option("USER", "Only this user's calls.")] = None,
    method: Annotated[str | None, option("METHOD", "Only calls of this, such as sandbox.close.")] = None,
    limit: Annotated[int, option("N", "The newest N.")] = 50,
    as_json: JsonOption = False,
) -> None:
    """Show who made which change, oldest first."""
    entries = (await client.audit_list(user=user, method=method, limit=limit)).entries[::-1]
    if as_json:
        print_json(entries)
        return
    rows = [
        (
            *(moment_text(each.time), each.user, each.token_id, each.method, each.count, each.outcome),
            " ".join(f"{name}={value}" for name, value in each.subjects.items()),
        )
        for each in entries
    ]
    print_table(("TIME", "USER", "TOKEN", "METHOD", "CALLS", "OUTCOME", "OF"), rows)
