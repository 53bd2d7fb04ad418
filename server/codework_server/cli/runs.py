"""`codework runs`, `logs`, `cancel` and `undo`."""

from __future__ import annotations

from typing import Annotated

import typer

from codework_client import Client
from codework_protocol import methods
from codework_protocol.errors import RunNotFound
from codework_protocol.runs import RunInfo

from .completion import run_ids, sandbox_ids
from .frame import calls_daemon
from .options import JsonOption, RunArgument, option
from .output import age_text, print_json, print_table, printable, warn
from .run_display import EventPrinter, spent_cells, summary, waiting_lines

_HEADINGS = (
    "RUN",
    "STATUS",
    "AGENT",
    "SANDBOX",
    "SESSION",
    "BRANCH",
    "AGE",
    "TIME",
    "TOKENS",
    "COST",
    "NAME",
)


@calls_daemon
async def runs(
    client: Client,
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="WORD", help="Only those with all of these in the prompt, name or labels."),
    ] = None,
    sandbox_id: Annotated[
        str | None,
        option("ID", "Only those in this sandbox.", "--sandbox-id", "-s", autocompletion=sandbox_ids),
    ] = None,
    session: Annotated[str | None, option("ID", "Only those of this session.")] = None,
    status: Annotated[str | None, option("STATUS", "running, succeeded, failed or cancelled.")] = None,
    limit: Annotated[int, option("N", "The most to list.", "--limit", "-n", min=1, max=100_000)] = 50,
    as_json: JsonOption = False,
) -> None:
    """List or search runs, newest first."""
    wanted = {"sandboxId": sandbox_id, "sessionId": session, "status": status, "limit": limit}
    page = await client.call(methods.RUN_LIST, wanted | ({"search": " ".join(words)} if words else {}))
    if as_json:
        print_json({"runs": page.runs})
        return
    if page.runs:
        print_runs(page.runs)
    else:
        warn("no run has all of those words" if words else "no runs")
    if page.next_cursor is not None:
        warn(f"these are the newest {limit}; --limit shows more")


def print_runs(found: list[RunInfo]) -> None:
    rows = [
        (
            *(run.run_id, _status(run), run.agent),
            *(run.sandbox_id, run.session_id, run.branch, age_text(run.started_at)),
            *spent_cells(run.usage, run.started_at, run.ended_at),
            run.name or run.prompt_preview[:50],
        )
        for run in found
    ]
    print_table(_HEADINGS, rows)
    for run in found:
        for line in waiting_lines(run):
            print(printable(line))


def _status(run: RunInfo) -> str:
    if run.waiting_for:
        return "running (asks)"
    return "waiting" if run.queued else run.status + (f" ({run.error.kind})" if run.error else "")


@calls_daemon
async def logs(
    client: Client,
    run_id: RunArgument,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
    after: Annotated[int, typer.Option(metavar="SEQ", min=0, help="Only the events after this one.")] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON event a line.")] = False,
) -> None:
    """Show what happened in a run."""
    run, printer = await client.attach_run(run_id), EventPrinter(as_json, most_lines=None)
    if follow:
        async for event in run.events(after):
            printer.show(event)
    else:
        while events := (await client.events_read(run_id=run_id, after=after)).events:
            for event in events:
                printer.show(event)
            after = events[-1].seq
    if not as_json:
        printer.summarize(await run.refresh())


@calls_daemon
async def cancel(client: Client, run_id: RunArgument, as_json: JsonOption = False) -> None:
    """Stop a run. A sandbox that it did not make stays usable."""
    run = await client.run_cancel(run_id=run_id)
    if as_json:
        print_json(run)
    else:
        print(printable("\n".join(summary(run))))


@calls_daemon
async def undo(
    client: Client,
    run_id: Annotated[
        str | None, typer.Argument(metavar="RUN_ID", help="Default: the newest run.", autocompletion=run_ids)
    ] = None,
    named: Annotated[str | None, typer.Option("--run", metavar="ID", help="The same as RUN_ID.")] = None,
    sandbox_id: Annotated[
        str | None, typer.Option("--sandbox-id", "-s", metavar="ID", help="The newest run in this sandbox.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Take a run back: its sandbox's files and branch become what they were before it."""
    if chosen := run_id or named:
        run = await client.run_get(run_id=chosen)
    elif newest := (await client.run_list(sandbox_id=sandbox_id, limit=1)).runs:
        run = newest[0]
    else:
        raise RunNotFound("There is no run to undo.")
    undone = await client.run_undo(run_id=run.run_id)
    if as_json:
        print_json(undone)
        return
    for notice in undone.notices:
        warn(notice)
    print(f"Undid {run.run_id} in {run.sandbox_id}.")
    for commit in undone.commits:
        print(printable(f"Took {commit.sha[:10]} off {run.branch}: {commit.subject}"))
    print(f"To have the files back: codework restore {run.sandbox_id} {undone.replaced_snapshot_id}")
