"""`codework snapshot ...`, `restore`, `diff`, `apply` and `fork`."""

from __future__ import annotations

import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

import typer

from codework_client import Client
from codework_protocol.files import path_from_wire
from codework_protocol.runs import PatchPiece
from codework_protocol.snapshots import ChangedFile, Diff

from . import choices
from .completion import run_ids, sandbox_ids
from .frame import calls_daemon, fail
from .help import App
from .options import JsonOption, SandboxArgument, option
from .output import age_text, print_json, print_table, printable, warn
from .sandboxes import NEEDS_DAEMON, print_new

app = App("Take, list and delete snapshots.")

SnapshotArgument = Annotated[str, typer.Argument(metavar="SNAPSHOT_ID")]
OptionalSandbox = Annotated[str | None, typer.Argument(metavar="SANDBOX_ID", autocompletion=sandbox_ids)]
Since = Annotated[
    str | None, typer.Argument(metavar="SNAPSHOT_ID", help="Default: the newest that you took.")
]
RunOption = Annotated[
    str | None, option("ID", "What this run changed, instead.", "--run", autocompletion=run_ids)
]
PathOption = Annotated[
    str | None, typer.Option(metavar="DIR", help="Only this folder of the sandbox, as the root.")
]

_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


@app.command()
@calls_daemon
async def create(
    client: Client,
    sandbox_id: SandboxArgument,
    snapshot_id: Annotated[
        str | None, typer.Argument(metavar="SNAPSHOT_ID", help="Default: generated.")
    ] = None,
    label: Annotated[str | None, typer.Option(metavar="TEXT", help="A note to go with it.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Record a sandbox's files, and print the snapshot's id."""
    taken = await client.sandbox_snapshot(sandbox_id=sandbox_id, snapshot_id=snapshot_id, label=label)
    if as_json:
        print_json(taken)
    else:
        print(taken.snapshot_id)


@app.command("ls")
@calls_daemon
async def list_snapshots(client: Client, sandbox_id: SandboxArgument, as_json: JsonOption = False) -> None:
    """List a sandbox's snapshots, oldest first."""
    found = await (await client.attach(sandbox_id)).snapshots()
    if as_json:
        print_json({"snapshots": found})
    elif found:
        print_table(
            ["ID", "AGE", "LABEL"],
            [(each.snapshot_id, age_text(each.created_at), each.label) for each in found],
        )
    else:
        warn("no snapshots")


@app.command("rm")
@calls_daemon
async def remove(client: Client, sandbox_id: SandboxArgument, snapshot_id: SnapshotArgument) -> None:
    """Delete a snapshot."""
    await client.snapshot_delete(sandbox_id=sandbox_id, snapshot_id=snapshot_id)


@calls_daemon
async def restore(
    client: Client, sandbox_id: SandboxArgument, snapshot_id: SnapshotArgument, as_json: JsonOption = False
) -> None:
    """Put a snapshot's files back. What they replace is kept as another snapshot."""
    restored = await client.sandbox_restore(sandbox_id=sandbox_id, snapshot_id=snapshot_id)
    if as_json:
        print_json(restored)
    else:
        for notice in restored.notices:
            warn(notice)
        warn(f"restored; to go back: codework restore {sandbox_id} {restored.replaced_snapshot_id}")


@calls_daemon
async def diff(
    client: Client,
    sandbox_id: OptionalSandbox = None,
    snapshot_id: Since = None,
    to: Annotated[str | None, typer.Option(metavar="SNAPSHOT_ID", help="Default: the files now.")] = None,
    path: PathOption = None,
    run: RunOption = None,
    names: Annotated[bool, typer.Option("--names", help="List the files instead.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what changed in a sandbox since a snapshot, or what a run did, as a patch."""
    files, pieces = await _fetch(client, sandbox_id, snapshot_id, to, path, run)
    if as_json:
        print_json(Diff(patch="".join([piece async for piece in pieces]), files=files))
    elif names:
        _print_files(files)
    elif sys.stdout.isatty():
        for line in printable("".join([piece async for piece in pieces])).splitlines():
            print(f"\x1b[{_COLOURS[line[:1]]}m{line}\x1b[0m" if line[:1] in _COLOURS else line)
    else:
        async for piece in pieces:
            sys.stdout.buffer.write(piece.encode())


@calls_daemon
async def apply(
    client: Client,
    sandbox_id: OptionalSandbox = None,
    snapshot_id: Since = None,
    path: PathOption = None,
    run: RunOption = None,
    into: Annotated[
        Path, option("DIR", "The folder to change.", "--into", "-C", exists=True, file_okay=False)
    ] = Path(),
    check: Annotated[bool, typer.Option("--check", help="Only say whether it would apply.")] = False,
    reverse: Annotated[bool, typer.Option("--reverse", "-R", help="Take the changes back out.")] = False,
) -> None:
    """Apply what `codework diff` shows to a folder here: all of it, or nothing."""
    import tempfile

    from ..git.applying import Patch

    files, pieces = await _fetch(client, sandbox_id, snapshot_id, None, path, run)
    if not files:
        warn("nothing changed")
        return
    with tempfile.TemporaryFile() as text:
        async for piece in pieces:
            text.write(piece.encode())
        paths = [path_from_wire(each.path) for each in files]
        patch = Patch(text, paths, await _is_of_a_checkout(client, sandbox_id, run), reverse)
        await (patch.check if check else patch.apply)(into.resolve())
        for name in await patch.unfiltered(into.resolve()):
            warn(f"{printable(name)} is as the sandbox's git stored it: your filter for it was not run")
    _print_files(files, reverse)


async def _is_of_a_checkout(client: Client, sandbox_id: str | None, run_id: str | None) -> bool:
    if run_id is not None:
        run = await client.run_get(run_id=run_id)
        return bool(run.branch) or run.in_place
    sandbox = await client.sandbox_get(sandbox_id=sandbox_id or "")
    return bool(sandbox.branch) or "isolated" not in sandbox.capabilities


def _print_files(files: list[ChangedFile], reverse: bool = False) -> None:
    swapped = {"added": "deleted", "deleted": "added"} if reverse else {}
    print_table(None, [(swapped.get(each.status, each.status), each.path) for each in files])


async def _fetch(
    client: Client,
    sandbox_id: str | None,
    since: str | None,
    to: str | None,
    path: str | None,
    run: str | None,
) -> tuple[list[ChangedFile], AsyncIterator[str]]:
    """The files, and the patch in pieces."""
    if run is not None and not (sandbox_id or to or path):
        first = await client.run_patch(run_id=run)
        return first.files, _pieces(client, run, first)
    if run is not None or sandbox_id is None:
        fail("Give a SANDBOX_ID, or --run ID by itself.", 2)
    found = await client.sandbox_diff(sandbox_id=sandbox_id, snapshot_id=since, to_snapshot_id=to, path=path)
    return found.files, _pieces(client, "", PatchPiece(text=found.patch))


async def _pieces(client: Client, run_id: str, piece: PatchPiece) -> AsyncIterator[str]:
    yield piece.text
    while piece.next_offset is not None:
        piece = await client.run_patch(run_id=run_id, offset=piece.next_offset)
        yield piece.text


@calls_daemon
async def fork(
    client: Client,
    sandbox_id: SandboxArgument,
    snapshot_id: Annotated[
        str | None, typer.Argument(metavar="SNAPSHOT_ID", help="Default: the files now.")
    ] = None,
    new_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Of the fork. Default: generated.")
    ] = None,
    driver: Annotated[
        str | None,
        option("NAME", "Default: the same.", "--sandbox-driver", "--driver", "-d", section="Sandbox"),
    ] = None,
    branch: choices.BranchOption = None,
    base_branch: Annotated[
        str | None, option("NAME", "Start from this branch, without the source's work.", section="Sandbox")
    ] = None,
    repository: choices.RepositoryOption = None,
    options: choices.DriverOptions = None,
    session: Annotated[
        str | None, typer.Option(metavar="ID", help="Take a copy of this session along.")
    ] = None,
    keep_installed: Annotated[
        bool, typer.Option("--keep-installed", help="Carry over the container's installed state.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a new sandbox with another's files, on the same driver or another, and print its id."""
    source = await client.attach(sandbox_id)
    if client.embedded and (driver not in (None, "sqldb") or source.info.driver != "sqldb"):
        fail(NEEDS_DAEMON)
    forked = await source.fork(
        snapshot_id,
        sandbox=choices.driver_choice(driver or source.info.driver, options),
        branch=branch,
        cwd=repository,
        base_branch=base_branch,
        new_sandbox_id=new_id,
        session_id=session,
        keep_installed=keep_installed,
    )
    for notice in forked.info.notices:
        warn(notice)
    print_new(forked.info, as_json)
    if session is not None and not as_json:
        warn(f"its session is {(await forked.forked_session()).id}")
