"""`codework image build` and `codework prune`: a repository's `.codework/`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from codework_client import Client
from codework_protocol.methods import IMAGE_BUILD, IMAGE_PROGRESS

from . import choices, defaults
from .frame import calls_daemon
from .help import App
from .options import JsonOption, option
from .output import print_json, print_table, printable, warn

image_app = App("Build the image of a repository's containers.")


RepositoryOption = Annotated[Path | None, option("DIR", choices.REPOSITORY, "--repo")]


def checkout_root(folder: Path) -> Path | None:
    folder = folder.resolve(strict=True)
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


@image_app.command()
@calls_daemon
async def build(
    client: Client,
    driver: Annotated[
        str | None,
        option("NAME", "docker, unless the project's is podman.", "--sandbox-driver", "--driver", "-d"),
    ] = None,
    image: Annotated[str | None, option("NAME", "Default: codework:<the repository's folder>.")] = None,
    dockerfile: Annotated[Path | None, option("FILE", "Default: .codework/Dockerfile.")] = None,
    context: Annotated[
        Path | None, option("DIR", "What COPY reads. Default: the Dockerfile's folder.")
    ] = None,
    build_arg: Annotated[list[str] | None, option("KEY=VALUE", "A value for an ARG.")] = None,
    repository: RepositoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Build the image, with live progress, and print its name."""
    paths = {"cwd": repository or ".", "dockerfile": dockerfile, "context": context}
    flags = {"driver": driver, "image": image, "args": choices.pairs(build_arg, "--build-arg")}
    flags |= {name: os.path.abspath(path) for name, path in paths.items() if path}
    given = {name: value for name, value in flags.items() if value}
    if dockerfile:
        given.setdefault("context", os.path.dirname(os.path.abspath(dockerfile)))
    params = (await defaults.load(client, repository, None)).image(given)
    with client.listening(
        IMAGE_PROGRESS, lambda step: print(printable(step.text), file=sys.stderr, flush=True)
    ):
        built = await client.call(IMAGE_BUILD, params)
    if as_json:
        print_json(built)
    else:
        print(built.image)


@calls_daemon
async def prune(
    client: Client,
    repository: RepositoryOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only say what would go.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Save preserved worktrees to refs and reclaim them, with any orphaned container."""
    folder = repository or checkout_root(Path())
    pruned = await client.sandbox_prune(cwd=os.path.abspath(folder) if folder else None, dry_run=dry_run)
    if as_json:
        print_json(pruned)
        return
    if pruned.reclaimed:
        headings = ["KIND", "WOULD RECLAIM" if dry_run else "RECLAIMED", "SAVED AT"]
        print_table(headings, [(each.kind, each.name, each.saved_ref) for each in pruned.reclaimed])
    else:
        print("Nothing to reclaim.")
    for notice in pruned.notices:
        warn(notice)
