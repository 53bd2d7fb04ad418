"""Serves the tools. The sandbox is fixed before the first message is read, and no argument names another."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Any, cast

from anyio import AsyncFile
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from codework_client import CodeworkError, Session
from codework_protocol import VERSION
from codework_protocol.errors import SandboxNotFound, SessionNotFound, ToolNotFound
from codework_protocol.tools import ToolResult

from ..project import Project
from ..settings import BridgeSettings
from ..stdin import Stdin
from . import abilities
from .progress import reporting_progress
from .snapshot_tools import ARGUMENTS, SnapshotTools

SAVE_SECONDS = 2
"""How long an answer waits for the changes to be saved. Only a huge patch takes longer."""

_GONE = "The sandbox was closed, or ended with its daemon. Ask the user to restart this MCP server."
_READ_ONLY = ("read", "grep", "glob", "diff")
_KEEPS_FILES = (*_READ_ONLY, "snapshot")


async def serve(settings: BridgeSettings, folder: Path | None, copying: bool) -> None:
    """Until the host disconnects."""
    stdin = Stdin()
    if settings.shared is None:
        project = await Project.create(settings, folder, copying=copying)
    else:
        project = await Project.visit(settings, settings.shared)
    try:
        async with await project.sandbox.session() as session:
            settings.warn(f"Serving the sandbox {project.sandbox.id}. {project.whereabouts()}")
            await _run(await Tools.load(settings, project, session), stdin)
    finally:
        await project.leave()


async def _run(tools: Tools, stdin: Stdin) -> None:
    server: Server[Any] = Server(
        "codework",
        version=VERSION,
        instructions=tools.instructions,
        on_list_tools=tools.describe,
        on_call_tool=tools.call,
    )
    # The SDK only iterates over it. Its own reader cannot be stopped until the host sends a line.
    lines = cast(AsyncFile[str], (line.decode(errors="replace") async for line in stdin))
    try:
        async with stdio_server(lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
    except* BrokenPipeError:
        pass  # The host went without waiting for an answer.


class Tools:
    def __init__(self, settings: BridgeSettings, project: Project, session: Session) -> None:
        self._settings, self._project, self._session = settings, project, session
        self._snapshots = SnapshotTools(project)
        self._tools: dict[str, types.Tool] = {}
        self._told_whereabouts = False
        self.instructions = abilities.instructions(project, settings.driver.options)

    @classmethod
    async def load(cls, settings: BridgeSettings, project: Project, session: Session) -> Tools:
        tools, listed = cls(settings, project, session), await settings.client.tool_list()
        for plugin in listed.broken:
            settings.warn(f"The tool plugin {plugin.source} is broken: {plugin.reason}")
        limits = abilities.limits(project, settings.driver.options)
        for info in listed.tools:
            notes = [abilities.files(project)] if info.source == "builtin" else []
            notes += [limits, await abilities.commands(project)] if info.name == "bash" else []
            description = f"{info.description}\n\n{' '.join(notes)}".strip()
            if info.name not in ARGUMENTS:
                tools._add(
                    types.Tool(name=info.name, description=description, input_schema=info.input_schema)
                )
            elif info.source != "builtin":  # The bridge's own `diff` also takes a snapshot's id.
                settings.warn(f"The tool {info.name} of {info.source} is left out: its name is taken here.")
        for tool in tools._snapshots.describe() if project.start else []:
            tools._add(tool)
        return tools

    def _add(self, tool: types.Tool) -> None:
        tool.annotations = types.ToolAnnotations(
            read_only_hint=tool.name in _READ_ONLY, destructive_hint=tool.name not in _KEEPS_FILES
        )
        self._tools[tool.name] = tool

    async def describe(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._tools.values()))

    async def call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        """If the host cancels this, so is the daemon's call, and that stops the command."""
        patch = None if params.name in _KEEPS_FILES else self._project.patch
        try:
            async with reporting_progress(self._settings.client, context.session, params.name) as exec_id:
                result = await self._dispatch(params.name, params.arguments or {}, exec_id)
        except (SandboxNotFound, SessionNotFound):
            result = ToolResult(text=_GONE, is_error=True)
        except CodeworkError as error:
            result = ToolResult(text=error.message, is_error=True)
        finally:
            # A cancelled command may have changed files too.
            saving = patch.save() if patch else None
        texts = [result.text]
        if saving is not None:
            await asyncio.wait([saving], timeout=SAVE_SECONDS)
            texts += self._remarks()
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=text) for text in texts]
        content += [types.ImageContent(data=each.data, mime_type=each.media_type) for each in result.images]
        return types.CallToolResult(content=content, is_error=result.is_error)

    async def _dispatch(self, name: str, arguments: dict[str, Any], exec_id: str) -> ToolResult:
        if name not in self._tools:
            raise ToolNotFound(f"There is no tool {name!r}. Choose from {', '.join(self._tools)}.")
        if name in ARGUMENTS:
            return ToolResult(text=await self._snapshots.call(name, arguments))
        return await self._settings.client.tool_call(
            sandbox_id=self._project.sandbox.id,
            session_id=self._session.id,
            name=name,
            input=arguments,
            exec_id=exec_id,
        )

    def _remarks(self) -> list[str]:
        """A host shows the user neither stderr nor the instructions, so the model is their way to hear."""
        project = self._project
        if failure := project.save_failure():
            return [f"[Tell the user: {failure}]"]
        if self._told_whereabouts or not (project.patch and project.patch.files_changed):
            return []
        self._told_whereabouts = True
        return [f"[When you are done, tell the user: {project.whereabouts()}]"]
