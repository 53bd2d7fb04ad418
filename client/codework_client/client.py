"""A connection to a daemon: every method of the protocol, and handles for the common ones."""

from __future__ import annotations

import asyncio
import os
import posixpath
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any, Literal, cast

import msgspec

from codework_protocol import methods
from codework_protocol.egress import Egress
from codework_protocol.errors import GitFailed, InvalidParams, RunNotFound, SandboxNotFound
from codework_protocol.events import Event
from codework_protocol.runs import RunInfo
from codework_protocol.sandboxes import CreateSandbox, Hooks, SandboxInfo, SandboxLimits, SetupCache, Timeouts

from .backlogs import Backlog, Task
from .checkout import Checkout
from .drivers import VIRTUAL_DRIVERS, DriverChoice, camel_case
from .fetching import Fetched, fetch
from .generated_methods import Methods
from .projects import ProjectDefaults
from .remote import Remote, branch_of
from .runs import Agent, OnEvent, Run, RunOptions, as_spec, check_command, start_run
from .sandbox import Sandbox, Session
from .transport import Transport

POLL_MS = 30_000
HostPath = str | os.PathLike[str]


class Client(Methods):
    def __init__(self, transport: Transport, is_local: bool, reconnect_seconds: float) -> None:
        super().__init__(transport, is_local, reconnect_seconds)
        self.remote = Remote(self)

    async def create_sandbox(
        self,
        *,
        sandbox: DriverChoice | str = "memory",
        sandbox_id: str | None = None,
        branch: str | None = None,
        base_branch: str | None = None,
        cwd: HostPath | None = None,
        repository: str | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: SandboxLimits | dict[str, Any] | None = None,
        idle_timeout_seconds: float | None = None,
        hooks: Hooks | dict[str, Any] | None = None,
        copy_to_worktree: list[str] | None = None,
        timeouts: Timeouts | dict[str, Any] | None = None,
        setup_cache: SetupCache | dict[str, Any] | None = None,
        idle_stop_seconds: float | None = None,
        egress: Egress | dict[str, Any] | None = None,
        secrets: dict[str, Any] | None = None,
        project: bool = False,
    ) -> Sandbox:
        """The handle closes the sandbox on leaving `with`.

        With `project`, what is not given comes from the `.codework/project.toml` of `cwd`. A checkout that
        the daemon cannot read is sent to it, and commits come back after each run and at the close.
        """
        if branch:
            sandbox = await self._for_a_branch(sandbox, cwd, repository, project)
        params = self.create_params(
            sandbox,
            cwd,
            sandbox_id=sandbox_id,
            branch=branch,
            base_branch=base_branch,
            repository=repository,
            env=env,
            labels=labels,
            limits=limits,
            idle_timeout_seconds=idle_timeout_seconds,
            hooks=hooks,
            copy_to_worktree=copy_to_worktree,
            timeouts=timeouts,
            setup_cache=setup_cache,
            idle_stop_seconds=idle_stop_seconds,
            egress=egress,
            secrets=secrets,
        )
        if project:
            params = (await self._defaults(sandbox, cwd)).sandbox(_given(sandbox, params))
        info = await self.call(methods.SANDBOX_CREATE, await self.remote.prepare(params, cwd))
        info.notices += self.remote.take_notices()
        return Sandbox(self, info, owned=True)

    async def _for_a_branch(
        self, sandbox: DriverChoice | str, cwd: HostPath | None, url: str | None, project: bool
    ) -> DriverChoice | str:
        if _chosen_driver(sandbox) or (project and (await self._defaults(sandbox, cwd)).chooses_driver):
            return sandbox
        return await self.remote.choose_driver(url) or sandbox

    async def _defaults(self, sandbox: DriverChoice | str, cwd: HostPath | None) -> ProjectDefaults:
        return ProjectDefaults(
            await self.remote.project(cwd, _chosen_driver(sandbox))
            or await self.project_get(cwd=self.host_path(cwd or "."), driver=_chosen_driver(sandbox))
        )

    def create_params(
        self, sandbox: DriverChoice | str, cwd: HostPath | None = None, **fields: Any
    ) -> CreateSandbox:
        """The params of `sandbox.create`, with host paths made absolute and `cwd` given its default."""
        choice = DriverChoice(sandbox) if isinstance(sandbox, str) else sandbox
        needs_repository = choice.name == "local" or (
            fields.get("branch") and choice.name not in VIRTUAL_DRIVERS
        )
        if cwd is None and needs_repository and self.is_local and not fields.get("repository"):
            cwd = os.getcwd()
        if cwd is not None and not (self.is_local or os.path.isabs(cwd)) and Checkout.find(cwd):
            cwd = None  # It is a checkout to send.
        return CreateSandbox(
            driver=choice.name,
            options=self.resolve_options(choice.options),
            cwd=None if cwd is None else self.host_path(cwd),
            **{name: value for name, value in fields.items() if value is not None},
        )

    def resolve_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """A driver's options, with the host path of each mount made absolute."""
        if not isinstance(options.get("mounts"), list):
            return options
        return {**options, "mounts": [self._resolve_mount(mount) for mount in options["mounts"]]}

    def _resolve_mount(self, mount: Any) -> Any:
        if isinstance(mount, str):
            source, colon, rest = mount.partition(":")
            return self.host_path(source) + colon + rest
        if isinstance(mount, dict):
            mount = {camel_case(key): value for key, value in mount.items()}
            if "hostPath" in mount:
                mount["hostPath"] = self.host_path(mount["hostPath"])
        return mount

    def host_path(self, path: HostPath) -> str:
        """A path on the daemon's host, as the wire wants it: absolute."""
        if self.is_local:
            return os.path.abspath(os.path.expanduser(path))
        if not posixpath.isabs(path):
            raise InvalidParams(
                f"The daemon is on another machine, so {os.fspath(path)!r} must be an absolute path there."
            )
        return os.fspath(path)

    async def attach(self, sandbox_id: str) -> Sandbox:
        """The handle leaves the sandbox open on leaving `with`."""
        return Sandbox(self, await self.sandbox_get(sandbox_id=sandbox_id), owned=False)

    async def attach_session(self, session_id: str) -> Session:
        return Session(self, await self.session_get(session_id=session_id), owned=False)

    async def attach_run(self, run_id: str) -> Run:
        return Run(self, await self.run_get(run_id=run_id))

    async def start_run(
        self,
        prompt: str | None = None,
        *,
        sandbox: DriverChoice | str = "memory",
        cwd: HostPath | None = None,
        branch_strategy: Literal["branch", "merge-to-head"] = "branch",
        merge_anyway: bool | None = None,
        check: str | None = None,
        project: bool = False,
        **options: Any,
    ) -> Run:
        """One shot: the daemon creates a sandbox, runs the agent, and closes the sandbox.

        `options` are those of `Sandbox.run` and of `create_sandbox`.
        """
        for_run = {name: options.pop(name) for name in options.keys() & RunOptions.__annotations__.keys()}
        options["labels"] = for_run.get("labels")  # The sandbox gets them too.
        if options.get("branch") or branch_strategy == "merge-to-head":
            sandbox = await self._for_a_branch(sandbox, cwd, options.get("repository"), project)
        is_here = branch_strategy == "merge-to-head" and self.is_local and not options.get("repository")
        create = self.create_params(sandbox, cwd or ("." if is_here else None), **options)
        defaults = await self._defaults(sandbox, cwd) if project else None
        if defaults:
            merging = "merge-to-head" in (branch_strategy, defaults.info.run.get("branchStrategy"))
            branch_strategy = "merge-to-head" if merging else "branch"
            create = defaults.sandbox(_given(sandbox, create), invent_branch=not merging)
        return await start_run(
            self,
            prompt,
            cast(RunOptions, for_run),
            defaults,
            sandbox=await self.remote.prepare(create, cwd, branch_strategy == "merge-to-head"),
            branch_strategy=branch_strategy,
            merge_anyway=merge_anyway,
            check=check,
        )

    async def run(
        self,
        prompt: str | None = None,
        *,
        on_event: OnEvent | None = None,
        check: bool | str = False,
        **options: Any,
    ) -> RunInfo:
        """`start_run`, and a wait for its end."""
        started = await self.start_run(prompt, check=check_command(check), **options)
        return await started.wait(on_event=on_event, check=check is True)

    async def start_backlog(
        self,
        tasks: Sequence[Task],
        *,
        sandbox: CreateSandbox | DriverChoice | str,
        cwd: HostPath = ".",
        agent: Agent | None = None,
        review: Agent | None = None,
        **options: Any,
    ) -> Backlog:
        """`options` are the other params of `backlog.start`. For hooks, give `sandbox` a `create_params`."""
        create = sandbox if isinstance(sandbox, CreateSandbox) else self.create_params(sandbox, cwd)
        create = msgspec.structs.replace(create, base_branch=create.base_branch or options.get("into"))
        folder = (sandbox.cwd if isinstance(sandbox, CreateSandbox) else None) or cwd
        create = await self.remote.prepare(create, folder, merging=True)
        started = await self.backlog_start(
            tasks=list(tasks), sandbox=create, agent=as_spec(agent), review=as_spec(review), **options
        )
        return Backlog(self, started)

    async def attach_backlog(self, backlog_id: str) -> Backlog:
        return Backlog(self, await self.backlog_get(backlog_id=backlog_id))

    async def fetch(self, name: str, *, cwd: HostPath | None = None) -> Fetched:
        """Brings commits from the daemon to a checkout on this machine, by default the current one.

        `name` is the id of a run or a sandbox, also of one that has ended; or a branch of `cwd`'s mirror.
        """
        checkout = await asyncio.to_thread(Checkout.find, cwd or ".")
        if checkout is None:
            raise GitFailed(
                f"{os.path.abspath(cwd or '.')} is not in a git repository, so nothing can come to it."
            )
        with suppress(RunNotFound):
            run = await self.run_get(run_id=name)
            if run.branch is None:
                raise InvalidParams(f"The run {name} has no branch. Apply its patch instead.")
            where = (
                {"branch": branch_of(run), "cwd": run.repository}
                if run.repository
                else {"sandbox_id": run.sandbox_id}
            )
            return await fetch(self, checkout, **where)
        with suppress(SandboxNotFound):
            return await fetch(self, checkout, sandbox_id=name)
        return await fetch(self, checkout, branch=name, cwd=await self.remote.mirror_of(checkout))

    async def sandboxes(self, labels: dict[str, str] | None = None) -> list[SandboxInfo]:
        """All pages of `sandbox.list`."""
        page = await self.sandbox_list(labels=labels)
        found = page.sandboxes
        while page.next_cursor is not None:
            page = await self.sandbox_list(labels=labels, cursor=page.next_cursor)
            found += page.sandboxes
        return found

    async def events(
        self, *, run_id: str | None = None, sandbox_id: str | None = None, after: int = 0
    ) -> AsyncIterator[Event]:
        """Each event once and in order, until the stream ends. It resumes after a dropped connection."""
        while True:
            page = await self.events_read(run_id=run_id, sandbox_id=sandbox_id, after=after, wait_ms=POLL_MS)
            for event in page.events:
                after = event.seq
                yield event
            if page.ended:
                return

    async def close(self) -> None:
        await self.transport.close()

    async def __aenter__(self) -> Client:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


def _chosen_driver(sandbox: DriverChoice | str) -> str | None:
    """None for the argument's default, which leaves the choice to a project."""
    if isinstance(sandbox, DriverChoice):
        return sandbox.name
    return None if sandbox == "memory" else sandbox


def _given(sandbox: DriverChoice | str, params: CreateSandbox) -> dict[str, Any]:
    given: dict[str, Any] = msgspec.to_builtins(params)
    return given | ({"driver": params.driver} if _chosen_driver(sandbox) else {})
