"""Which of the MCP servers in config.toml a run gets. The SDK is loaded only if it gets one."""

from __future__ import annotations

import asyncio
import importlib
import os
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from urllib.parse import parse_qsl

from msgspec.structs import replace

from codework_protocol.errors import AgentUnavailable

from ..config import McpServer
from ..principal import current
from ..secret_names import secrets_in
from .context import ToolError
from .tool import Callee

_VARIABLE = re.compile(r"\$\{(\w+)\}")


class McpServers:
    def __init__(self, home: Path, configured: Mapping[str, McpServer], wanted: list[str] | None) -> None:
        """`wanted` are an agent's `tools`: SERVER is all of a server's, and SERVER__TOOL is one."""
        self._home, self._servers = home, dict(configured)
        self.claimed = [name for name in wanted or () if name.partition("__")[0] in configured]
        if wanted is not None:
            self._servers = {(name := each.partition("__")[0]): configured[name] for each in self.claimed}

    async def check(self) -> None:
        for name in [*self._servers]:
            if self.claimed:
                current().require("tools", name, "MCP server")
            elif not current().has("tools", name):
                del self._servers[name]
        if self._servers:
            try:
                await asyncio.to_thread(importlib.import_module, "mcp.client.streamable_http")
            except ImportError:
                raise AgentUnavailable(
                    "`[mcp]` in config.toml needs its extra. In a clone of codework: pip install '.[mcp]'"
                ) from None

    def secrets(self) -> Iterator[str]:
        for server in self._servers.values():
            url = server.url or ""
            yield from secrets_in(
                {**_filled(server.env), **dict(parse_qsl(url.partition("?")[2])), "url": url}
            )
            yield from (value.rpartition(" ")[2] for value in _filled(server.headers).values())

    async def connect(self, stack: AsyncExitStack, warn: Callable[[str], Awaitable[None]]) -> list[Callee]:
        """A run goes on without a server that fails."""
        tools: list[Callee] = []
        for name, server in self._servers.items():
            from .mcp_tools import Connection

            filled = replace(server, env=_filled(server.env), headers=_filled(server.headers))
            stack.push_async_callback((connection := Connection(name, filled, self._home)).close)
            try:
                _check_variables(name, server)
                offered = await connection.tools()
            except ToolError as error:
                await warn(f"{error}\nThe agent goes on without its tools.")
                continue
            whole = not self.claimed or name in self.claimed
            tools += [each for each in offered if whole or each.info.name in self.claimed]
        for missing in sorted({*self.claimed} - {*self._servers, *(each.info.name for each in tools)}):
            await warn(f"No MCP server offers the tool {missing}.")
        return tools


def _filled(values: Mapping[str, str]) -> dict[str, str]:
    return {
        name: _VARIABLE.sub(lambda found: os.environ.get(found[1], "").strip(), value)
        for name, value in values.items()
    }


def _check_variables(name: str, server: McpServer) -> None:
    for variable in _VARIABLE.findall(" ".join([*server.env.values(), *server.headers.values()])):
        if variable not in os.environ:
            raise ToolError(
                f"The MCP server {name} needs {variable}, which is not set where the daemon runs."
            )
