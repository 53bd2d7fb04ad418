"""Makes a `Run`: from a `run.start`, which it checks, or from what an ended process stored."""

from __future__ import annotations

import asyncio
import os
import secrets
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from codework_protocol.base import ADMIN
from codework_protocol.errors import (
    CodeworkError,
    Forbidden,
    GitFailed,
    InvalidParams,
    SandboxBusy,
    SandboxNotFound,
    SessionNotFound,
    StorageFailed,
)
from codework_protocol.runs import RunError, RunInfo, Safeguards, StartRun
from codework_protocol.sandboxes import CreateSandbox, SessionInfo
from codework_protocol.texts import read_prompt_file

from .. import prompts
from ..agents.catalog import AgentCatalog
from ..agents.continuing import continued, keep_agent, kept_agent
from ..agents.conversations import Conversation, decode_stored
from ..agents.failures import RunFailure
from ..agents.interface import Agent, Attempt
from ..config import Config
from ..prices import Prices
from ..principal import current
from ..sandboxes.driver import BRANCH, ISOLATED
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.sessions import Sessions
from ..store.events import RunEvents
from ..store.messages import MessageTable
from ..store.runs import RunTable
from . import structured_output
from .artifacts import Artifacts
from .budget import Accounts
from .iterations import MOVED
from .journal import Journal
from .progress import Progress, Request
from .run import RUN_LABEL, Run, interrupted

_VARIABLES_SECONDS = 10


class Preparer:
    def __init__(
        self,
        config: Config,
        registry: Registry,
        sessions: Sessions,
        execs: Execs,
        agents: AgentCatalog,
        table: RunTable,
        events: RunEvents,
        artifacts: Artifacts,
        messages: MessageTable,
    ) -> None:
        self.messages = messages
        self.on_continuing: list[Callable[[StartRun], None]] = []
        """Each may refuse a run that continues a session."""
        self.accounts = Accounts(Prices(config.prices))
        self._config, self._registry, self._sessions, self._agents = config, registry, sessions, agents
        self._execs, self._table, self._events, self._artifacts = execs, table, events, artifacts

    async def prepare(self, params: StartRun, run_id: str) -> Run:
        """If it fails, nothing is left behind."""
        _check_shape(params)
        session = await self._find_session(params)
        params = await self._choose_sandbox(params, session, run_id)
        await self._check_rights(params, session)
        if session is not None:
            params = await self._continue(params, session)
        create = params.sandbox or (await self._registry.get(params.sandbox_id or "")).params
        request, agent, warnings = await self.vet(params, create)
        info = RunInfo(
            run_id=run_id,
            user=current().user,
            status="running",
            sandbox_id=params.sandbox.sandbox_id if params.sandbox else params.sandbox_id,
            session_id=None if params.fork else params.session_id or f"se-{secrets.token_hex(6)}",
            name=params.name,
            agent=params.agent.kind,
            labels=params.labels,
            safeguards=Safeguards(**{name: getattr(params, name) for name in Safeguards.__struct_fields__}),
            started_at=time.time(),
        )
        progress = Progress(continuing=params.session_id is not None, wants_answer=params.output is not None)
        run = Run(self._journal(info, progress), request, agent, self.accounts, self.messages)
        await self._make(run, session, warnings)
        return run

    async def vet(self, params: StartRun, create: CreateSandbox) -> tuple[Request, Agent, list[str]]:
        """Refuses an agent, a cap or a prompt that is not for such a sandbox. Also returns warnings."""
        driver = create.driver
        capabilities = self._registry.catalog.get(driver).capabilities
        if params.branch_strategy == "merge-to-head" and BRANCH not in capabilities:
            raise InvalidParams(f"A {driver} sandbox has no branch to merge. Apply the run's patch instead.")
        agent = self._agents.agent(params.agent)
        warnings = await agent.check(driver, capabilities)
        _check_abilities(params, agent)
        metered = create.egress is not None and agent.calls_from_sandbox
        warnings += await self.accounts.check_caps(params, agent, metered)
        request = Request(params, await self._read_template(params))
        warnings += await _check_prompt(request, BRANCH in capabilities)
        return request, agent, warnings

    def _journal(self, info: RunInfo, progress: Progress) -> Journal:
        folder, most_bytes = self._artifacts.folder(info.run_id), self._config.retention.run_output_bytes
        return Journal(info, progress, self._table, self._events, folder, most_bytes)

    async def revive(self, run_id: str) -> Run:
        """A run that another process left. If its agent cannot go on, it is already stopped."""
        row = await self._table.get(run_id)
        request, progress, error = Request(StartRun()), Progress(), interrupted(row.info)
        agent: Agent | None = None
        try:
            progress = decode_stored(row.progress, Progress, "run")
            request = await asyncio.to_thread(self._artifacts.load_request, run_id)
            agent = self._agents.agent(request.params.agent) if progress.durable else None
        except CodeworkError as failure:
            if progress.stage != "preparing":  # Else it was cut short before its request was saved.
                error = RunError(kind=failure.kind, message=failure.message)
        journal = self._journal(row.info, progress)
        progress.wants_answer = request.params.output is not None
        run = Run(journal, request, agent or _Gone(request.params.agent), self.accounts, self.messages)
        if agent is None:
            run.stop("failed", error)
        return run

    async def _find_session(self, params: StartRun) -> SessionInfo | None:
        """None if the run begins a new one."""
        session_id = params.session_id
        if params.resume is not None:
            session_id = (await self._table.get(params.resume)).info.session_id
        try:
            return None if session_id is None else await self._sessions.get(session_id)
        except SessionNotFound:
            if params.resume or params.fork or (params.sandbox_id is None and params.sandbox is None):
                raise
            return None

    async def _choose_sandbox(self, params: StartRun, session: SessionInfo | None, run_id: str) -> StartRun:
        """The params with exactly one of `sandboxId` and `sandbox`, and with the session in `sessionId`."""
        if session is not None:
            params = replace(params, session_id=session.session_id)
            unnamed = params.sandbox_id is None and params.sandbox is None
            if params.sandbox_id == session.sandbox_id or (params.fork and not unnamed):
                pass
            elif not await self._is_live(session.sandbox_id):
                params = replace(params, sandbox=CreateSandbox()) if unnamed else params
            elif unnamed:
                params = replace(params, sandbox_id=session.sandbox_id)
            else:
                raise InvalidParams(
                    f"The session {session.session_id!r} is on the sandbox {session.sandbox_id!r}. "
                    "Run it there, or `fork` it to another."
                )
        if (create := params.sandbox) is None:
            return params
        create = replace(
            create,
            sandbox_id=create.sandbox_id or f"sb-{secrets.token_hex(6)}",
            labels={**create.labels, RUN_LABEL: run_id},
            branch=f"codework/{run_id}" if params.branch_strategy == "merge-to-head" else create.branch,
        )
        return replace(params, sandbox=create)

    async def _continue(self, params: StartRun, session: SessionInfo) -> StartRun:
        """The params with the agent that the session keeps."""
        params = replace(
            params, agent=continued(params.agent, await kept_agent(self._sessions.table, session))
        )
        for check in self.on_continuing:
            check(params)
        return params

    async def _check_rights(self, params: StartRun, session: SessionInfo | None) -> None:
        """Dispatch has checked the ids that were given. Those that they lead to may be another's by now."""
        principal = current()
        if session is not None and principal.user not in (session.user, ADMIN):
            raise SessionNotFound(f"There is no session {session.session_id!r}.")
        if params.sandbox is None:
            access = principal.access((await self._registry.get(params.sandbox_id or "")).owned)
            if access not in ("own", "use"):
                raise SandboxNotFound(f"There is no sandbox {params.sandbox_id!r}.")
            if params.close_sandbox and access != "own":
                raise Forbidden("`closeSandbox` is for the sandbox's owner.")

    async def _is_live(self, sandbox_id: str) -> bool:
        try:
            await self._registry.get(sandbox_id)
        except SandboxNotFound:
            return False
        return True

    async def _read_template(self, params: StartRun) -> str | None:
        if (path := params.prompt_file) is None:
            return params.prompt_template

        def read() -> str:
            roots = self._config.policy.repository_roots
            if roots is not None and "\0" not in path:
                real = Path(os.path.realpath(path))
                if not any(real.is_relative_to(Path(root).expanduser().resolve()) for root in roots):
                    raise Forbidden(f"The prompt file {path} is outside `policy.repository_roots`.")
            return read_prompt_file(path, self._config.limits.request_bytes)

        return await asyncio.to_thread(read)

    async def _make(self, run: Run, session: SessionInfo | None, warnings: list[str]) -> None:
        """The run's row comes first, so that after a crash it leads to the sandbox that was made for it."""
        journal, request, agent = run.journal, run.request, run.agent
        info, progress, params = run.info, run.progress, run.params
        async with AsyncExitStack() as undo:
            undo.push_async_callback(self._table.delete, info.run_id)
            if not await self._table.insert(info, json.encode(progress)):
                raise SandboxBusy(
                    f"The session {info.session_id!r} has a run under way. Wait for it, or `fork`."
                )
            undo.push_async_callback(asyncio.to_thread, self._artifacts.delete, info)
            await asyncio.to_thread(self._artifacts.save_request, info.run_id, _to_store(request, False))
            if params.sandbox is None:
                entry = await self._registry.get(params.sandbox_id or "")
            else:
                entry = await self._registry.create(params.sandbox)
                undo.push_async_callback(self._registry.close, entry.id)
                warnings += entry.notices
            journal.begin(await self._prompt_to_show(run, entry))
            for text in warnings:
                journal.warn(text)
            await self._describe_sandbox(journal, params, entry)
            await self._take_session(journal, params, session, entry)
            await keep_agent(self._sessions.table, info.session_id or "", agent.spec, journal.redactor)
            progress.stage, progress.durable = "working", agent.durable and entry.sandbox.durable
            if progress.durable:
                await asyncio.to_thread(self._artifacts.save_request, info.run_id, _to_store(request, True))
            undo.push_async_callback(journal.settle)
            await journal.record()
            undo.pop_all()

    async def _prompt_to_show(self, run: Run, entry: Entry) -> str:
        """The prompt may quote any secret of the sandbox, such as one from `.codework/.env`."""
        try:
            async with asyncio.timeout(_VARIABLES_SECONDS), self._registry.use(entry.id):
                await run.learn_secrets(SandboxHandle(entry, self._execs))
        except (CodeworkError, TimeoutError):  # If this lasts, the run itself reports it.
            return "[The prompt is not shown: the sandbox did not answer, so its secrets are not known.]"
        return run.params.prompt or run.request.template or ""

    async def _describe_sandbox(self, journal: Journal, params: StartRun, entry: Entry) -> None:
        info, progress, repository = journal.info, journal.progress, entry.sandbox.repository
        info.branch, progress.sandbox_key = entry.sandbox.branch, entry.key
        info.in_place = not (info.branch or ISOLATED in entry.driver.capabilities)
        info.repository = progress.repository_root = repository.root if repository else None
        if params.branch_strategy == "merge-to-head":
            progress.target_branch = await repository.host_branch() if repository else None
            if progress.target_branch is None:
                raise GitFailed("`merge-to-head` needs the host's checkout to be on a branch.")
            current().require_merge(progress.repository_root, progress.target_branch)
        try:
            progress.log_name, info.log_path = await asyncio.to_thread(
                self._artifacts.make_log, info, progress.repository_root
            )
        except OSError as error:
            raise StorageFailed(f"Cannot make the run's log: {error}. The disk may be full.") from None

    async def _take_session(
        self, journal: Journal, params: StartRun, session: SessionInfo | None, entry: Entry
    ) -> None:
        if session is None:
            await self._sessions.create(entry.id, journal.info.session_id)
            return
        header = (await Conversation.load(self._sessions.table, session.session_id)).header
        # An id can be used again, so the key decides; but a fork's copy still names its original's sandbox.
        own = header.session_id == session.session_id
        if header.session_id and (header.sandbox_key != entry.key if own else session.sandbox_id != entry.id):
            journal.progress.moved = True
            journal.warn(MOVED)
        if params.fork:
            journal.info.session_id = (await self._sessions.copy(session.session_id, entry.id)).session_id
        else:
            await self._sessions.attach(session.session_id, entry.id)


class _Gone(Agent):
    """Stands for an agent that ended with its daemon."""

    async def work(self, attempt: Attempt) -> None:
        raise RunFailure("interrupted", "The agent ended with its daemon.")


def _check_shape(params: StartRun) -> None:
    if [params.prompt, params.prompt_file, params.prompt_template].count(None) != 2:
        raise InvalidParams("Give either `prompt` or `promptFile`, or that file's text as `promptTemplate`.")
    if params.sandbox_id is not None and params.sandbox is not None:
        raise InvalidParams("Give `sandboxId`, or `sandbox` for one shot, not both.")
    if params.session_id is not None and params.resume is not None:
        raise InvalidParams("Give `sessionId` or `resume`, not both.")
    if params.session_id is None and params.resume is None:
        if params.fork:
            raise InvalidParams("`fork` needs `sessionId` or `resume`.")
        if params.sandbox_id is None and params.sandbox is None:
            raise InvalidParams("Give `sandboxId`, `sessionId`, or `sandbox` for one shot.")
    if params.require_signal and not params.completion_signal:
        raise InvalidParams("`requireSignal` needs a `completionSignal`.")
    if params.branch_strategy == "merge-to-head" and (params.sandbox is None or params.sandbox.branch):
        raise InvalidParams("`merge-to-head` makes a temporary branch: give it `sandbox`, with no `branch`.")


def _check_abilities(params: StartRun, agent: Agent) -> None:
    kind, approvals = params.agent.kind, params.require_approval
    if params.fork and not agent.remembers:
        raise InvalidParams(f"The {kind} agent keeps no conversation to fork.")
    if params.ask and not agent.asks:
        raise InvalidParams(f"The {kind} agent has no way to `ask` in this sandbox.")
    if approvals and (approvals.tools or approvals.commands) and not agent.awaits_approval:
        raise InvalidParams(
            f"The {kind} agent cannot be made to wait for approval, so `requireApproval` would not hold. "
            "builtin, claude-code and pi can."
        )


async def _check_prompt(request: Request, has_branch: bool) -> list[str]:
    params, template = request.params, request.template
    if not (params.prompt or template or "").strip() and params.agent.command is None:
        raise InvalidParams("The prompt is empty.")
    if params.output is not None:
        await asyncio.to_thread(structured_output.check_schema, params.output)
    if template is None:
        return [f"The prompt argument {key} is unused: `prompt` is literal." for key in params.prompt_args]
    return await asyncio.to_thread(prompts.check, template, prompts.as_text(params.prompt_args), has_branch)


def _to_store(request: Request, durable: bool) -> Request:
    """Only what a new daemon could need: a run that ends with this one keeps its key off the disk."""
    params = replace(request.params, prompt_template=None)
    if params.sandbox is not None:
        params = replace(params, sandbox=CreateSandbox(timeouts=params.sandbox.timeouts))
    if durable:
        return replace(request, params=params)
    return Request(replace(params, agent=replace(params.agent, env={}), prompt=None, prompt_args={}))
