"""`codework merge`, `update`, `push` and `branches`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from codework_client import Client
from codework_protocol.errors import GitFailed, InvalidParams, SandboxNotFound
from codework_protocol.merges import BranchInfo, PullRequestSpec, Strategy
from codework_protocol.sandboxes import CreateSandbox

from . import choices
from .choices import SandboxChoice
from .completion import sandbox_ids
from .frame import calls_daemon
from .options import JsonOption, SandboxArgument, flag, gathered, option
from .output import age_text, print_json, print_table, printable, warn
from .spelling import in_flags

WorkArgument = Annotated[
    str,
    typer.Argument(
        metavar="SANDBOX_OR_BRANCH", help="A sandbox's id, or a branch.", autocompletion=sandbox_ids
    ),
]


async def _repository(client: Client, folder: Path | None, url: str | None = None) -> str:
    """Its `cwd` on the daemon: that of a URL's mirror, of a checkout's, or the folder itself."""
    if url := url or choices.as_url(folder):
        return (await client.repository_find(repository=url)).cwd
    checkout = await client.remote.checkout_to_send(folder)
    return await client.remote.mirror_of(checkout) if checkout else client.host_path(folder or Path.cwd())


async def _locate(
    client: Client, name: str, repository: Path | None, url: str | None = None
) -> tuple[dict[str, Any], str | None]:
    """The params that name the work, and its repository. A sandbox, live or closed, goes before a branch."""
    try:
        cwd = (await client.branch_get(sandbox_id=name)).repository
    except SandboxNotFound:
        cwd = await _repository(client, repository, url)
        return {"branch": name, "cwd": cwd}, cwd
    except (GitFailed, InvalidParams):
        return {"sandbox_id": name}, None  # If the trouble matters, the call itself reports it.
    await client.remote.follow(cwd, repository)
    return {"sandbox_id": name}, cwd


@calls_daemon
@gathered("where", SandboxChoice, without=["sandbox_id", "branch", "base_branch"])
async def merge(
    client: Client,
    name: WorkArgument,
    into: Annotated[str | None, option("BRANCH", "Default: the branch that it started from.")] = None,
    check: Annotated[str | None, option("COMMAND", "Must pass in the sandbox, on the merged result.")] = None,
    check_timeout: Annotated[
        float | None, option("SECONDS", "For the check. Default: 1800.", min=0.001)
    ] = None,
    strategy: Annotated[Strategy, option("NAME", "merge, squash or rebase.")] = "merge",
    message: Annotated[str | None, option("TEXT", "Of the new commit.", "--message", "-m")] = None,
    merge_anyway: Annotated[bool, flag("--merge-anyway", "Merge even files that missed a filter.")] = False,
    as_json: JsonOption = False,
    *,
    where: SandboxChoice,
) -> int:
    """Merge a sandbox's branch into one of the host's. It exits with 1 if the merge is held back.

    The sandbox options are for the check of a branch that no sandbox has had.

    \b
    codework merge agent/fix-42 --check 'npm test' --strategy squash
    """
    work, cwd = await _locate(client, name, where.repository, where.url)
    sandbox: CreateSandbox | None = await where.params(client, invent_branch=False) if where.driver else None
    result = await client.remote.merge(
        cwd,
        **work,
        into=into,
        check=check,
        check_timeout_ms=None if check_timeout is None else round(check_timeout * 1000),
        strategy=strategy,
        message=message,
        merge_anyway=merge_anyway or None,
        sandbox=sandbox,
    )
    if as_json:
        print_json(result)
    else:
        for notice in result.notices:
            warn(notice)
        if result.commit:
            checked = " The check passed." * bool(result.check)
            print(
                printable(f"Merged {result.branch} into {result.into}, now at {result.commit[:10]}.{checked}")
            )
        elif result.status == "nothing":
            print(printable(result.output))
        elif result.check and result.status == "check_failed":
            print(printable(result.output.replace("\r\n", "\n").rstrip("\n")))
            warn(f"the check failed with status {result.check.exit_code}, so {result.into} has not moved")
        else:
            warn(in_flags(result.output))
        if result.status == "conflict":
            warn(
                f"to resolve it in a sandbox on that branch: codework update SANDBOX_ID --from {result.into}"
            )
    return int(result.status not in ("merged", "nothing"))


@calls_daemon
async def update(
    client: Client,
    sandbox_id: SandboxArgument,
    source: Annotated[
        str | None, option("BRANCH", "Default: the one that it started from.", "--from")
    ] = None,
    strategy: Annotated[Literal["merge", "rebase"], option("NAME", "merge or rebase.")] = "merge",
    as_json: JsonOption = False,
) -> int:
    """Take another branch's commits into a sandbox. Conflicts stay there, and it then exits with 1."""
    sandbox = await client.attach(sandbox_id)
    await client.remote.follow(sandbox.info.repository)
    result = await sandbox.update(source, strategy=strategy)
    done = result.status in ("updated", "nothing")
    if as_json:
        print_json(result)
    elif done:
        print(printable(result.output))
    else:
        warn(result.output)
    return int(not done)


@calls_daemon
async def push(
    client: Client,
    name: WorkArgument,
    remote: Annotated[str | None, option("NAME", "Default: where git would push it.")] = None,
    force: Annotated[
        bool, flag("--force", "Replace the remote's branch, even if commits are dropped.")
    ] = False,
    pull_request: Annotated[bool, flag("--pr", "Open a pull request, or update the open one.")] = False,
    title: Annotated[str | None, option("TEXT", "Of the pull request.")] = None,
    body: Annotated[str | None, option("TEXT", "Default: the last run's summary and the commits.")] = None,
    base: Annotated[str | None, option("BRANCH", "Default: the branch that it started from.")] = None,
    draft: Annotated[bool, flag("--draft", "Open it as a draft.")] = False,
    tool: Annotated[
        Literal["gh", "glab"] | None, option("NAME", "gh or glab. Default: by the remote.")
    ] = None,
    push_anyway: Annotated[bool, flag("--push-anyway", "Push even files that missed a filter.")] = False,
    repository: choices.RepositoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Push a sandbox's branch from the host, with the host's credentials."""
    spec = PullRequestSpec(title=title, body=body, base=base, draft=draft, tool=tool)
    if not pull_request and spec != PullRequestSpec():
        raise InvalidParams("--title, --body, --base, --draft and --tool need --pr.")
    work, _ = await _locate(client, name, repository)
    result = await client.sandbox_push(
        **work,
        remote=remote,
        force=force,
        pull_request=spec if pull_request else None,
        push_anyway=push_anyway or None,
    )
    if as_json:
        print_json(result)
        return
    verb = {"nothing": "Already pushed", "forced": "Force-pushed"}.get(result.status, "Pushed")
    print(printable(f"{verb} {result.branch} to {result.remote}, at {result.commit[:10]}."))
    if result.pull_request_url:
        print(printable(result.pull_request_url))


@calls_daemon
async def branches(
    client: Client, repository: choices.RepositoryOption = None, as_json: JsonOption = False
) -> None:
    """List the branches of sandboxes, live or closed, that are not merged yet."""
    page = await client.branch_list(
        cwd=await _repository(client, repository) if repository else None, limit=100_000
    )
    if as_json:
        print_json(page)
    elif page.branches:
        print_branches(page.branches)
    else:
        warn("no unmerged work")


def print_branches(found: list[BranchInfo]) -> None:
    headings = ("BRANCH", "BASE", "AHEAD", "BEHIND", "AGE", "CHECK", "MERGE", "SANDBOX", "REPOSITORY")
    print_table(headings, map(_row, found))


def _row(info: BranchInfo) -> tuple[object, ...]:
    check = info.check and ("passed" if info.check.passed else "failed")
    state = (age_text(info.committed_at), check, info.merge_status, info.sandbox_id if info.live else None)
    return (info.branch, info.base, info.ahead, info.behind, *state, info.repository)
