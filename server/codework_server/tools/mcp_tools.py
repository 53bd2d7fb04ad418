"""The tools of an MCP server in config.toml. Each start of the built-in agent has a connection of its own."""

from __future__ import annotations

import asyncio
import base64
import hashlib
import json
import os
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import httpx2
from mcp import Client, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from codework_protocol.tools import ToolInfo, ToolResult

from ..config import McpServer
from .context import ToolContext, ToolError
from .images import LARGEST_IMAGE, as_image
from .overflow import fit

_START_SECONDS = 60
_LONGEST_NAME = 64
_STDERR_BYTES = 1000


class Connection:
    """The SDK cancels the task that opened a client when its server fails, so that task is not the run's."""

    def __init__(self, name: str, server: McpServer, home: Path) -> None:
        self.name, self._server, self._home = name, server, home
        self._holder: asyncio.Task[None] | None = None
        self._client: Client | None = None
        self._closing = asyncio.Event()

    async def tools(self) -> list[McpTool]:
        """Raises `ToolError`."""
        found: list[types.Tool] = []
        async with self._asking(_START_SECONDS) as client:
            cursor = None
            while True:
                page = await client.list_tools(cursor=cursor)
                found += page.tools
                if not (cursor := page.next_cursor):
                    break
        # In a fixed order, since a conversation's thoughts are lost when its tools change.
        return [
            McpTool(self, each.name, _info(self.name, each)) for each in sorted(found, key=lambda t: t.name)
        ]

    async def call(self, name: str, arguments: dict[str, Any], context: ToolContext) -> types.CallToolResult:
        async def progress(progress: float, total: float | None, message: str | None) -> None:
            context.alive()

        async with self._asking(self._server.timeout_seconds) as client:
            return await client.call_tool(name, arguments, progress_callback=progress)

    @asynccontextmanager
    async def _asking(self, seconds: float) -> AsyncIterator[Client]:
        """A server that has ended is started again, but a call that it did not answer is not repeated."""
        client = self._client or await self._connect()
        try:
            async with asyncio.timeout(seconds):
                yield client
        except TimeoutError:
            raise ToolError(f"The MCP server {self.name} did not answer within {seconds:g} s.") from None
        except Exception as error:
            if not isinstance(error, MCPError) or error.code == types.CONNECTION_CLOSED:
                await self.close()
            raise ToolError(f"The MCP server {self.name} failed: {_cause(error)}") from None

    async def _connect(self) -> Client:
        await self.close()
        ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        with tempfile.TemporaryFile("w+") as stderr:
            self._closing.clear()
            self._holder = holder = asyncio.create_task(self._hold(ready, stderr))
            await asyncio.wait([ready, holder], timeout=_START_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if self._client is not None:
                return self._client
            error = holder.exception() if holder.done() else None
            why = _cause(error) if error else f"it did not answer within {_START_SECONDS} s"
            await self.close()
            start = max(os.fstat(stderr.fileno()).st_size - _STDERR_BYTES, 0)
            said = os.pread(stderr.fileno(), _STDERR_BYTES, start).decode(errors="replace")
        raise ToolError(f"The MCP server {self.name} did not start: {why}\n{said}".strip())

    async def _hold(self, ready: asyncio.Future[None], stderr: TextIO) -> None:
        server = self._server
        async with AsyncExitStack() as stack:
            if server.url:
                http = httpx2.AsyncClient(headers=server.headers, timeout=None)
                transport = streamable_http_client(
                    server.url, http_client=await stack.enter_async_context(http)
                )
            else:
                program = StdioServerParameters(
                    command=os.path.expanduser(server.command or ""),
                    args=server.args,
                    env=server.env,
                    cwd=self._home,
                )
                transport = stdio_client(program, stderr)
            self._client = await stack.enter_async_context(Client(transport))
            stack.callback(setattr, self, "_client", None)
            ready.set_result(None)
            await self._closing.wait()

    async def close(self) -> None:
        if self._holder is not None:
            if self._client is None:
                self._holder.cancel()
            self._closing.set()
            await asyncio.gather(self._holder, return_exceptions=True)
            self._holder = None


@dataclass(frozen=True, slots=True)
class McpTool:
    connection: Connection
    own_name: str
    info: ToolInfo

    async def call(self, context: ToolContext, arguments: Any) -> ToolResult:
        try:
            answer = await self.connection.call(self.own_name, arguments, context)
        except ToolError as error:
            return ToolResult(text=await fit(context.handle, str(error)), is_error=True)
        result = ToolResult(text="", is_error=answer.is_error)
        text = "\n".join(_shown(block, result) for block in answer.content)
        if not text and answer.structured_content is not None:
            text = json.dumps(answer.structured_content, ensure_ascii=False)
        result.text = await fit(context.handle, text or "[No output]")
        return result


def _shown(block: types.ContentBlock, result: ToolResult) -> str:
    """Its text. An image is added to `result`."""
    match block:
        case (
            types.TextContent(text=text)
            | types.EmbeddedResource(resource=types.TextResourceContents(text=text))
        ):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
        case types.ImageContent(data=data):
            with suppress(ValueError):
                if len(content := base64.b64decode(data)) <= LARGEST_IMAGE and (image := as_image(content)):
                    result.images.append(image)
                    return "[An image]"
    return f"[Content of the type {block.type} that cannot be shown]"


def _info(server: str, tool: types.Tool) -> ToolInfo:
    """Model APIs take fewer names than MCP does."""
    name = f"{server}__{tool.name}"
    if not re.fullmatch(rf"[\w-]{{1,{_LONGEST_NAME}}}", name, re.ASCII):
        safe = re.sub(r"[^\w-]", "_", name, flags=re.ASCII)
        name = f"{safe[: _LONGEST_NAME - 7]}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    schema = {"type": "object", "properties": {}, **tool.input_schema}
    return ToolInfo(
        name=name, description=tool.description or name, input_schema=schema, source=f"mcp.{server}"
    )


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
