"""`codework usage`."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated, Literal

from codework_client import Client
from codework_protocol.events import Usage

from . import choices
from .frame import calls_daemon
from .options import JsonOption, option
from .output import print_json, print_table, warn
from .run_display import cost_text

_DAY = ["%Y-%m-%d"]


@calls_daemon
async def usage(
    client: Client,
    by: Annotated[
        Literal["day", "model", "repository", "label", "user"],
        option("WHAT", "A line for each day, model, repository, label or user."),
    ] = "day",
    since: Annotated[datetime | None, option("YYYY-MM-DD", "The first day, in UTC.", formats=_DAY)] = None,
    until: Annotated[datetime | None, option("YYYY-MM-DD", "The last day.", formats=_DAY)] = None,
    user: Annotated[str | None, option("NAME", "Only this user's runs.")] = None,
    label: Annotated[
        list[str] | None, option("KEY=VALUE", "Only the runs with this label.", "--label", "-l")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Total the tokens and the cost of runs, also of those that have been deleted."""
    report = await client.usage_get(
        by=by,
        since=since.date().isoformat() if since else None,
        until=until.date().isoformat() if until else None,
        user=user,
        labels=choices.pairs(label, "--label"),
    )
    if as_json:
        print_json(report)
        return
    if not report.groups:
        warn("no usage")
        return
    rows = [_row(group.key, group.runs, group.usage) for group in report.groups]
    headings = (by.upper(), "RUNS", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "COST")
    print_table(headings, [*rows, _row("total", report.runs, report.total)])
    if unpriced := report.total.unpriced_tokens:
        warn(f"{unpriced:,} tokens have no known price; `[prices]` in config.toml prices those of later runs")


def _row(key: str | None, runs: int, used: Usage) -> tuple[str | None, ...]:
    counts = (runs, used.input_tokens, used.cache_read_tokens, used.cache_write_tokens, used.output_tokens)
    return key, *(f"{count:,}" for count in counts), cost_text(used)
