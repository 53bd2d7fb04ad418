"""The options with which a command chooses or describes a sandbox."""

from __future__ import annotations

import json
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from codework_client import Client, DriverChoice, Sandbox, Session
from codework_client.drivers import camel_case
from codework_client.projects import ProjectDefaults
from codework_client.runs import session_agent
from codework_protocol.egress import Egress, Secret, hosts_and_presets
from codework_protocol.errors import InvalidParams, SessionExists
from codework_protocol.runs import AgentSpec, StartRun
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.settings import stacked

from . import creating, defaults
from .completion import sandbox_ids
from .model_keys import with_shells_key
from .options import flag, option
from .output import warn


def _option(metavar: str, text: str, *names: str, **more: Any) -> Any:
    return option(metavar, text, *names, section="Sandbox", **more)


SETUP_TIMEOUT_MS = 3600 * 1000
"""An install may be slow, and a person can press Ctrl-C."""
_DRIVERS = "memory, sqldb, jail, docker, podman, local or kubernetes."
REPOSITORY = "A folder in the host repository. Default: this one."

BranchOption = Annotated[
    str | None, _option("NAME", "The branch to work on; it is made if new.", "--branch", "-b")
]
RepositoryOption = Annotated[Path | None, _option("DIR", REPOSITORY, "--repo")]
DriverOptions = Annotated[
    list[str] | None,
    _option("KEY=VALUE", "For the driver, such as image=node:22; text or JSON.", "--option", "-o"),
]
EnvOption = Annotated[
    list[str] | None, option("NAME[=VALUE]", "A variable; without a value, this shell's.", "--env", "-e")
]


def pairs(words: list[str] | None, flag: str) -> dict[str, str]:
    for word in words or []:
        if "=" not in word:
            raise InvalidParams(f"{flag} takes KEY=VALUE, not {word!r}.")
    return {key: value for key, _, value in (word.partition("=") for word in words or [])}


def variables(words: list[str] | None) -> dict[str, str]:
    for word in words or []:
        if "=" not in word and word not in os.environ:
            raise InvalidParams(f"--env {word}: that variable is not set here. Give it as NAME=VALUE.")
    return pairs([word if "=" in word else f"{word}={os.environ[word]}" for word in words or []], "--env")


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text


def as_url(repository: Path | None) -> str | None:
    """`--repo` takes a URL too. As a path, that has lost slashes."""
    given = str(repository)
    if not re.match(r"(https?|ssh|git|file):/|[\w.-]+@[\w.-]+:", given):
        return None
    return re.sub(r"^(\w+):/", lambda found: f"{found[1]}://" + "/" * (found[1] == "file"), given)


def driver_choice(driver: str | None, options: list[str] | None) -> DriverChoice:
    given = pairs(options, "--option")
    return DriverChoice(
        driver or "memory", {camel_case(key): json_or_text(value) for key, value in given.items()}
    )


@dataclass
class SandboxChoice:
    """A live sandbox, or what a new one is to be. Its fields are a command's options."""

    sandbox_id: Annotated[
        str | None,
        _option(
            "ID",
            "Use this live sandbox instead of a new one.",
            "--sandbox-id",
            "-s",
            autocompletion=sandbox_ids,
        ),
    ] = None
    driver: Annotated[str | None, _option("NAME", _DRIVERS, "--sandbox-driver", "--driver", "-d")] = None
    options: DriverOptions = None
    repository: RepositoryOption = None
    url: Annotated[str | None, _option("URL", "A git URL, in place of --repo.", "--repository")] = None
    branch: BranchOption = None
    base_branch: Annotated[str | None, _option("NAME", "What a new branch starts from.")] = None
    copy_to_worktree: Annotated[
        list[str] | None, _option("PATH", "Copy this, such as .env, from the repository.")
    ] = None
    setup: Annotated[list[str] | None, _option("COMMAND", "Run this once in the new sandbox.")] = None
    allow: Annotated[
        list[str] | None,
        _option("HOST", "Reach only such hosts or presets, and the project's, through the gateway."),
    ] = None
    secret: Annotated[
        list[str] | None,
        _option("NAME=HOST,...", "This shell's variable, for those hosts. The sandbox gets a placeholder."),
    ] = None
    settings: Annotated[
        list[str] | None,
        _option("KEY=VALUE", "Any param, such as sandbox.limits.tasks=8 or run.max_tokens=9000.", "--set"),
    ] = None
    no_project: Annotated[
        bool, flag("--no-project", "Do not read .codework/project.toml.", section="Sandbox")
    ] = False

    def __post_init__(self) -> None:
        if url := as_url(self.repository):
            self.url, self.repository = url, None

    @property
    def is_default(self) -> bool:
        return self._without_layers() == SandboxChoice()

    def _without_layers(self) -> SandboxChoice:
        """Less what does not describe a new sandbox."""
        own = [word for word in self.settings or [] if word.startswith("sandbox.")]
        return replace(self, settings=own or None, no_project=False)

    async def project(self, client: Client, attached: Sandbox | None = None) -> ProjectDefaults:
        """What needs trust depends on the driver, so the defaults are for the one that will be used."""
        if self.no_project or self.url:
            return ProjectDefaults()
        chosen = defaults.settings(self.settings)["sandbox"].get("driver", self.driver)
        return await defaults.load(client, self.repository, attached.info.driver if attached else chosen)

    async def choose_driver(self, client: Client, needs_branch: bool = False) -> None:
        """If a branch is wanted and nothing names a driver. Call it before a project's defaults are used."""
        named = self.driver or "driver" in defaults.settings(self.settings)["sandbox"]
        if named or not (needs_branch or self.branch) or (await self.project(client)).chooses_driver:
            return
        self.driver = await client.remote.choose_driver(self.url, "image" in self.kind().options)
        if self.driver:
            warn(f"using the {self.driver} driver; -d chooses another")

    def kind(self) -> DriverChoice:
        return driver_choice(self.driver, self.options)

    def furnishing(self) -> dict[str, Any]:
        """The params of `sandbox.create` that get a worktree ready."""
        hooks = [{"command": each, "timeoutMs": SETUP_TIMEOUT_MS} for each in self.setup or []]
        return {
            "base_branch": self.base_branch,
            "copy_to_worktree": self.copy_to_worktree,
            "hooks": {"sandbox": {"onSandboxReady": hooks}} if hooks else None,
            **self._gateway(),
        }

    def _gateway(self) -> dict[str, Any]:
        """The secrets' hosts are allowed too."""
        chosen = {name: hosts.split(",") for name, hosts in pairs(self.secret, "--secret").items()}
        for name in chosen.keys() - os.environ.keys():
            raise InvalidParams(f"--secret {name}: that variable is not set here.")
        words = [*(self.allow or []), *(host for hosts in chosen.values() for host in hosts)]
        if not words:
            return {}
        allow, presets = hosts_and_presets([word for word in words if word])
        secrets = {name: Secret(value=os.environ[name], hosts=hosts) for name, hosts in chosen.items()}
        return {"egress": Egress(allow=allow, presets=presets), "secrets": secrets}

    async def params(self, client: Client, *, invent_branch: bool = True, **more: Any) -> CreateSandbox:
        """The project's defaults, under the flags and `more`, under `--set`."""
        await self.choose_driver(client)
        flags = client.create_params(
            self.kind(), self.repository, branch=self.branch, repository=self.url, **self.furnishing(), **more
        )
        return await self.layered(client, flags, invent_branch)

    async def layered(
        self, client: Client, flags: CreateSandbox, invent_branch: bool = True
    ) -> CreateSandbox:
        given: dict[str, Any] = defaults.given(flags) | ({"driver": self.driver} if self.driver else {})
        project = await self.project(client)
        for name, added in given.get("egress", {}).items():
            added[:0] = project.info.sandbox.get("egress", {}).get(name, [])
        given = stacked(given, defaults.settings(self.settings)["sandbox"])
        params = project.sandbox(given, invent_branch=invent_branch)
        if not (params.cwd or params.repository):
            is_here = client.is_local and not invent_branch
            params.cwd = client.create_params(
                params.driver, "." if is_here else None, branch=params.branch
            ).cwd
        if "cwd" in defaults.settings(self.settings)["sandbox"]:
            return params
        params = await client.remote.prepare(params, self.repository, not invent_branch)
        for notice in client.remote.take_notices():
            warn(notice)
        return params

    async def agent(
        self,
        client: Client,
        flags: AgentSpec,
        context: typer.Context,
        attached: Sandbox | None = None,
        session_id: str | None = None,
        resume: str | None = None,
    ) -> AgentSpec:
        given = defaults.given(flags) | ({"kind": flags.kind} if context.params.get("agent") else {})
        given = stacked(given, defaults.settings(self.settings)["agent"])
        kept = await session_agent(client, session_id, resume)
        return with_shells_key(client, (await self.project(client, attached)).agent(given, kept))

    async def run(
        self, client: Client, flags: StartRun, context: typer.Context, attached: Sandbox | None = None
    ) -> StartRun:
        """With its agent, and without a sandbox."""
        given = defaults.given(flags, context)
        given.pop("agent", None)
        given = stacked(given, defaults.settings(self.settings)["run"])
        params = (await self.project(client, attached)).run(given)
        params.agent = await self.agent(
            client, flags.agent, context, attached, params.session_id, params.resume
        )
        return params

    async def attach(self, client: Client) -> Sandbox | None:
        """None if the sandbox is to be a new one."""
        if self.sandbox_id is None:
            return None
        sandbox = await client.attach(self.sandbox_id)
        await client.remote.follow(sandbox.info.repository)
        # It does no harm to repeat what is true of it.
        if self._without_layers() != SandboxChoice(
            self.sandbox_id, self.driver and sandbox.info.driver, branch=self.branch and sandbox.branch
        ):
            raise InvalidParams(
                "--sandbox-id names a sandbox that exists: leave out the options for a new one."
            )
        return sandbox

    @asynccontextmanager
    async def open(self, client: Client) -> AsyncIterator[Sandbox]:
        """The live sandbox that was named, or a new one that is closed afterwards."""
        found = await self.attach(client) or await creating.create(client, await self.params(client))
        async with AsyncExitStack() as stack:
            yield await creating.close_with(stack, found)


async def chosen_session(client: Client, sandbox: Sandbox, session_id: str) -> Session:
    """The session of that id on the sandbox, made if there is none."""
    try:
        return await sandbox.session(session_id)
    except SessionExists:
        await client.session_get(session_id=session_id, sandbox_id=sandbox.id)
        return await client.attach_session(session_id)
