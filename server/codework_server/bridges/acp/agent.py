"""Answers the editor's requests. A session of the editor's is a codework session of the same id."""

from __future__ import annotations

import asyncio
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema

from codework_client import CodeworkError, Run
from codework_protocol import VERSION
from codework_protocol.errors import InvalidParams, SandboxNotFound, SessionNotFound

from ..project import Project
from ..settings import BridgeSettings
from ..stdin import Stdin
from . import history
from .thread import Thread

# codework's own codes mean other things here: an editor takes -32000 for a request to sign in.
_CODES = {"invalid_params": -32602, "session_not_found": -32002}
_INTERNAL_ERROR = -32603


async def serve(settings: BridgeSettings, options: dict[str, Any]) -> None:
    """Until the editor disconnects. `options` are those of each run."""
    stdin, agent = Stdin(), Agent(settings, options)
    try:
        # The SDK answers "method not found" for what `Agent` leaves out.
        await acp.run_agent(cast(acp.Agent, agent), await _stdout(), stdin)
    finally:
        await agent.leave()


async def _stdout() -> asyncio.StreamWriter:
    loop, protocol = asyncio.get_running_loop(), asyncio.StreamReaderProtocol(asyncio.StreamReader())
    try:
        transport, _ = await loop.connect_write_pipe(lambda: protocol, sys.stdout)
    except ValueError:
        raise InvalidParams("`codework acp` is for an editor to start: stdout must be a pipe.") from None
    return asyncio.StreamWriter(transport, protocol, None, loop)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except CodeworkError as error:
        code = _CODES.get(error.kind, _INTERNAL_ERROR)
        raise acp.RequestError(code, error.message, {"kind": error.kind}) from None
    except OSError as error:
        raise acp.RequestError(_INTERNAL_ERROR, str(error)) from None


class Agent:
    _editor: acp.Client

    def __init__(self, settings: BridgeSettings, options: dict[str, Any]) -> None:
        self._settings, self._options = settings, options
        self._threads: dict[str, Thread] = {}
        self._projects: list[Project] = []
        self._opening = asyncio.Lock()

    def on_connect(self, editor: acp.Client) -> None:
        self._editor = editor

    async def initialize(self, **_: Any) -> schema.InitializeResponse:
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_info=schema.Implementation(name="codework", version=VERSION),
            auth_methods=[],
            agent_capabilities=schema.AgentCapabilities(
                load_session=True,
                prompt_capabilities=schema.PromptCapabilities(embedded_context=True),
                session_capabilities=schema.SessionCapabilities(close=schema.SessionCloseCapabilities()),
            ),
        )

    async def new_session(
        self, cwd: str, mcp_servers: list[Any] | None = None, **_: Any
    ) -> schema.NewSessionResponse:
        with _explained():
            folder = _folder(cwd)
            async with self._opening:
                project = await self._project_for(folder)
                session = await project.sandbox.session()
                thread = self._open(project, folder, session.id)
        if not project.isolated:
            thread.remarks.append("This sandbox is not isolated: the agent's commands run on your machine.")
        if mcp_servers:
            thread.remarks.append("The editor's MCP servers are outside the sandbox, so the agent has none.")
        return schema.NewSessionResponse(session_id=thread.id)

    async def load_session(self, cwd: str, session_id: str, **_: Any) -> schema.LoadSessionResponse:
        with _explained():
            folder, runs = _folder(cwd), await history.runs_of(self._settings.client, session_id)
            async with self._opening:
                thread = self._threads.get(session_id) or await self._reopen(folder, session_id, runs)
            await thread.replay(runs)
            await thread.say_remarks()
        return schema.LoadSessionResponse()

    async def prompt(self, session_id: str, prompt: list[Any], **_: Any) -> schema.PromptResponse:
        with _explained():
            thread = self._find(session_id)
            try:
                reason = await thread.prompt(self._options, prompt)
            except SandboxNotFound:
                if self._settings.shared is not None:
                    raise
                reason = await (await self._move(thread)).prompt(self._options, prompt)
        return schema.PromptResponse(stop_reason=reason)

    async def _move(self, thread: Thread) -> Thread:
        """Its sandbox has gone, as one in memory does when the daemon restarts. It goes on as if loaded."""
        runs = await history.runs_of(self._settings.client, thread.id)
        async with self._opening:
            self._forget(thread.project)
            return await self._reopen(thread.cwd, thread.id, runs)

    async def cancel(self, session_id: str, **_: Any) -> None:
        if thread := self._threads.get(session_id):
            thread.cancel()

    async def close_session(self, session_id: str, **_: Any) -> schema.CloseSessionResponse:
        """Its conversation is kept, so it can be loaded again."""
        async with self._opening:
            with _explained():
                thread = self._find(session_id)
            await thread.finish()
            del self._threads[session_id]
            if all(other.project is not thread.project for other in self._threads.values()):
                await thread.project.leave()
                self._forget(thread.project)
        return schema.CloseSessionResponse()

    async def leave(self) -> None:
        await asyncio.gather(*(thread.abandon_question() for thread in self._threads.values()))
        await asyncio.gather(*(project.leave() for project in self._projects))

    def _forget(self, project: Project) -> None:
        self._projects = [each for each in self._projects if each is not project]

    def _find(self, session_id: str) -> Thread:
        if session_id not in self._threads:
            raise SessionNotFound(f"The session {session_id!r} is not open here. Load it, or start another.")
        return self._threads[session_id]

    def _open(self, project: Project, folder: Path, session_id: str) -> Thread:
        self._threads[session_id] = Thread(self._settings, self._editor, project, folder, session_id)
        return self._threads[session_id]

    async def _project_for(self, folder: Path, branch: str | None = None) -> Project:
        """A new sandbox, unless the user named a sandbox or a branch: sessions share that."""
        settings = self._settings
        for project in self._projects if settings.shared or settings.branch else []:
            if project.folder == folder:
                return project
        if settings.shared is not None:
            self._projects.append(Project(settings, settings.shared, folder))
        else:
            self._projects.append(await Project.create(settings, folder, branch=branch))
        return self._projects[-1]

    async def _reopen(self, folder: Path, session_id: str, runs: list[Run]) -> Thread:
        client = self._settings.client
        try:
            sandbox_id = (await client.session_get(session_id=session_id)).sandbox_id
            return self._open(await self._still_open(sandbox_id, folder), folder, session_id)
        except SandboxNotFound:
            pass
        except SessionNotFound:
            if not runs:  # An agent that keeps no conversation leaves only its runs.
                raise SessionNotFound(f"There is no session {session_id!r}. Start a new one.") from None
        project = await self._project_for(folder, runs[-1].info.branch if runs else None)
        thread = self._open(project, folder, session_id)
        if project.patch is not None:
            thread.remarks += await self._bring_back(project, runs)
        elif any(run.info.files_changed for run in runs):
            thread.remarks.append(project.whereabouts())
        return thread

    async def _still_open(self, sandbox_id: str, folder: Path) -> Project:
        """The session's own sandbox, as long as it is one that the settings flags allow."""
        settings = self._settings
        for project in self._projects:
            if project.sandbox.id == sandbox_id:
                return project
        sandbox = await settings.client.attach(sandbox_id)
        if not settings.allows(sandbox):
            raise InvalidParams(
                f"The session is on the {sandbox.info.driver} sandbox {sandbox_id}, which is not what "
                f"`codework acp` was started with. To continue there, give it `--sandbox-id {sandbox_id}`."
            )
        # Its maker was killed, or is another editor's and still there, so it is not closed from here.
        self._projects.append(project := Project(settings, sandbox, folder))
        if settings.shared is None:
            project.keep_patch()
        return project

    async def _bring_back(self, project: Project, runs: list[Run]) -> list[str]:
        """Returns what the user should know of it."""
        left_out = await history.bring_back(project.sandbox, runs)
        await project.save()
        remarks = [f"This session goes on in a fresh copy of {project.folder}."]
        if project.patch is not None and project.patch.files_changed:
            remarks[0] += f" Its changes that you had not applied are made again. {project.whereabouts()}"
        return remarks + [
            f"The changes of one turn are not made again, as they no longer fit your files exactly, or are "
            f"binary. See them with `{self._settings.command('diff', '--run', run.id)}`."
            for run in left_out
        ]


def _folder(cwd: str) -> Path:
    if not os.path.isabs(cwd) or not os.path.isdir(cwd):
        raise InvalidParams(f"`cwd` must be the absolute path of a folder; {cwd!r} is not.")
    return Path(os.path.normpath(cwd))
