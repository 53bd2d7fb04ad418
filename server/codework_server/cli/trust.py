"""`codework trust`."""

from __future__ import annotations

import json
from typing import Annotated

from codework_client import Client
from codework_protocol.projects import PROJECT_FILE

from .frame import calls_daemon, fail
from .options import flag
from .output import print_table, printable
from .project import RepositoryOption


@calls_daemon
async def trust(
    client: Client,
    repository: RepositoryOption = None,
    show: Annotated[bool, flag("--show", "Only list what awaits trust.")] = False,
    revoke: Annotated[bool, flag("--revoke", "Take the trust back.")] = False,
) -> None:
    """Let the repository's .codework/project.toml, as it is now, reach this machine."""
    sent = await client.remote.project_file(repository)
    cwd, text = (sent.cwd, sent.text) if sent else (client.host_path(repository or "."), None)
    if revoke:
        await client.project_trust(cwd=cwd, text=text)
        print("It is not trusted any more.")
        return
    project = await client.project_get(cwd=cwd, text=text)
    if project.root is None or text == "":
        fail(f"There is no {PROJECT_FILE} in the repository of {cwd}. `codework init` writes one.")
    print_table(None, [(each.key, json.dumps(each.value)) for each in project.withheld])
    path = printable(f"{project.root}/{PROJECT_FILE}")
    if not show:
        await client.project_trust(cwd=cwd, text=text, digest=project.digest)
    if show and not project.trusted:
        print(f"{path} is not trusted{'' if project.withheld else ', and its own driver needs no trust'}.")
    else:
        print(f"{path} is trusted, until one of its settings changes.")
