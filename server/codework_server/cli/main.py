"""The `codework` command. Only the subcommand that is called is loaded."""

from __future__ import annotations

import importlib
import io
import os
import sys
from typing import Annotated, Any

import typer

from .help import App, Command, Group
from .options import HomeOption, ServerOption

SECTIONS = {
    "Agents": [
        ("run", "run:run", "Give a prompt to an agent, and stream its work."),
        ("backlog", "backlog.commands:app", "Take a list of tasks to tested commits on a branch."),
        ("interactive", "interactive:interactive", "Use an agent's own interface in a sandbox."),
        ("runs", "runs:runs", "List runs."),
        ("logs", "runs:logs", "Show what happened in a run."),
        ("send", "steering:send", "Give a run a message, or answer its question."),
        ("cancel", "runs:cancel", "Stop a run."),
        ("undo", "runs:undo", "Take a run back."),
        ("usage", "usage:usage", "Total the tokens and the cost of runs."),
        ("tool", "tools:app", "List the built-in agent's tools, and try one."),
    ],
    "Sandboxes": [
        ("exec", "execute:app", "Run a command in a sandbox."),
        ("shell", "shell:shell", "Open a shell in a sandbox."),
        ("cp", "copy:copy", "Copy files in or out."),
        ("forward", "forward:forward", "Reach a server in a sandbox from this machine."),
        ("egress", "egress:app", "See and change the hosts that a sandbox may reach."),
        ("secret", "egress:secret_app", "Set the secrets that a sandbox uses and never sees."),
        ("sandbox", "sandboxes:app", "Create, list and close sandboxes."),
    ],
    "Branches": [
        ("merge", "branches:merge", "Merge a sandbox's branch, if a check passes on the result."),
        ("update", "branches:update", "Take another branch's commits into a sandbox."),
        ("push", "branches:push", "Push a sandbox's branch, and open a pull request."),
        ("fetch", "mirrors:fetch", "Bring a branch's commits from a daemon on another machine."),
        ("branches", "branches:branches", "List work that is not merged yet."),
    ],
    "Snapshots": [
        ("diff", "snapshots:diff", "Show what changed, as a patch."),
        ("apply", "snapshots:apply", "Apply that patch to a folder here."),
        ("restore", "snapshots:restore", "Put a snapshot's files back."),
        ("fork", "snapshots:fork", "Copy a sandbox, on the same driver or another."),
        ("snapshot", "snapshots:app", "Take, list and delete snapshots."),
    ],
    "Repositories": [
        ("init", "init:init", "Look at the repository, and write its .codework/."),
        ("trust", "trust:trust", "Let .codework/project.toml reach this machine."),
        ("image", "project:image_app", "Build the image of a repository's containers."),
        ("mirror", "mirrors:app", "List and delete the daemon's copies of remote repositories."),
        ("prune", "project:prune", "Reclaim preserved worktrees and orphaned containers."),
    ],
    "Users": [
        ("login", "login:login", "Remember a daemon, and your token for it."),
        ("logout", "login:logout", "Forget them."),
        ("whoami", "login:whoami", "Say who the daemon takes you for."),
        ("token", "tokens:app", "Make, list and revoke tokens."),
        ("share", "users:share", "Let another user use or view a sandbox."),
        ("user", "users:app", "Set grants and quotas, see usage, and delete users."),
        ("audit", "users:audit", "Show who made which change."),
    ],
    "The daemon and its clients": [
        ("serve", "serve:serve", "Run the daemon."),
        ("status", "status:status", "Show the daemon, what is running, and what waits for you."),
        ("stop", "serve:stop", "Stop the daemon. Containers and their runs go on."),
        ("ui", "ui:ui", "Open the console in a browser."),
        ("mcp", "editors:mcp", "Give an MCP host the tools of a sandbox."),
        ("acp", "editors:acp", "Be an editor's ACP agent."),
        ("rpc", "rpc:rpc", "Call any method of the protocol."),
        ("doctor", "doctor:doctor", "Check the home, the daemon and each driver."),
    ],
}
"""Each command's name, its function or `App`, and its line in `--help`."""


class _Root(Group):
    """It holds stand-ins, which are enough for help and completion."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self._places = {name: place for commands in SECTIONS.values() for name, place, _ in commands}
        for section, commands in SECTIONS.items():
            for name, _, summary in commands:
                self.add_command(Command(name, short_help=summary, rich_help_panel=section))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and _load(self._places[name]), rest


def _load(place: str) -> Any:
    module, _, attribute = place.partition(":")
    found = getattr(importlib.import_module(f".{module}", __package__), attribute)
    if not isinstance(found, App):
        function, found = found, App()
        found.command()(function)
    return typer.main.get_command(found)


app = App("Sandboxes for coding agents, behind one daemon.", cls=_Root, completion=True)


def _show_version(asked: bool) -> None:
    if asked:
        from codework_protocol import VERSION

        print(f"codework {VERSION}")
        raise typer.Exit


@app.callback(epilog="Each command has its own --help. Try: codework exec 'echo hi | wc -c'")
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    server: ServerOption = None,
    home: HomeOption = None,
) -> None:
    if server:
        os.environ["CODEWORK_SERVER"] = server
    if home:
        os.environ["CODEWORK_HOME"] = str(home)


def main() -> None:
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (it was closed)
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may lack a character that an agent says.
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="codework")
