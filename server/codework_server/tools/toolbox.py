"""All the tools: the standard ones, and those of plugins, which are loaded on first use."""

from __future__ import annotations

import asyncio
import importlib.util
import inspect
import logging
import pkgutil
import sys
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from codework_protocol.errors import ToolNotFound
from codework_protocol.tools import BrokenPlugin, ToolList
from codework_shell.entry_points import Plugin, PluginError, installed

from ..config import McpServer
from ..principal import current
from . import standard, survey
from .mcp_servers import McpServers
from .tool import Tool, in_own_thread

LOAD_SECONDS = 30
_OWN = "builtin"

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(self, home: Path, configured: Sequence[str], mcp: Mapping[str, McpServer]) -> None:
        self._home, self._configured, self._mcp = home, configured, mcp
        self._tools: dict[str, Tool] | None = None
        self._loading = asyncio.Lock()
        self._broken: list[BrokenPlugin] = []

    async def tools(self) -> dict[str, Tool]:
        """Those that the caller may use. A plugin's code runs in the daemon, so it needs a grant."""
        async with self._loading:
            if self._tools is None:
                self._tools = await self._load()
        has = current().has
        return {
            name: each for name, each in self._tools.items() if each.info.source == _OWN or has("tools", name)
        }

    @property
    def broken(self) -> list[BrokenPlugin]:
        return self._broken if current().admin else []

    async def get(self, name: str) -> Tool:
        tools = await self.tools()
        if name not in tools:
            if name in (self._tools or ()):
                current().require("tools", name, "tool")
            broken = "".join(f" The plugin {each.source} is broken: {each.reason}." for each in self.broken)
            raise ToolNotFound(f"There is no tool {name!r}. Choose from {', '.join(tools)}.{broken}")
        return tools[name]

    def mcp_servers(self, wanted: list[str] | None) -> McpServers:
        return McpServers(self._home, self._mcp, wanted)

    async def describe(self) -> ToolList:
        return ToolList(tools=[tool.info for tool in (await self.tools()).values()], broken=self.broken)

    async def _load(self) -> dict[str, Tool]:
        tools = {each.__name__: Tool(each, each.__name__, _OWN) for each in (*standard.TOOLS, *survey.TOOLS)}
        replaceable = {
            each.__name__ for each in survey.TOOLS
        }  # Plugins for version 0.1 may have these names.
        broken: list[BrokenPlugin] = []

        def report(source: str, reason: str) -> None:
            broken.append(BrokenPlugin(source=source, reason=reason))
            log.info("the tool plugin %s is broken: %s", source, reason)

        for plugin in await asyncio.to_thread(self._plugins):
            source, load = plugin.source, partial(plugin.load, partial(_functions, name=plugin.name))
            try:
                functions = await asyncio.wait_for(in_own_thread(load), LOAD_SECONDS)
            except (PluginError, RuntimeError) as error:
                report(source, str(error))
                continue
            except TimeoutError:
                report(source, f"TimeoutError: it did not load within {LOAD_SECONDS} s")
                continue
            for tool_name, function in functions.items():
                try:
                    if tool_name in tools and tool_name not in replaceable:
                        raise ValueError(f"the name is taken by a tool of {tools[tool_name].info.source}")
                    tools[tool_name] = Tool(function, tool_name, source)
                    replaceable.discard(tool_name)
                except Exception as error:
                    report(f"{source} ({tool_name})", f"{type(error).__name__}: {error}")
        self._broken = broken
        return tools

    def _plugins(self) -> list[Plugin]:
        """One from config.toml has no name of its own, so its functions keep theirs."""
        configured = [Plugin("", source, partial(self._resolve, source)) for source in self._configured]
        return [*installed("codework.tools"), *configured]

    def _resolve(self, source: str) -> Any:
        path, found, attribute = source.partition(".py:") if ".py:" in source else (source[:-3], "", "")
        if not (found or source.endswith(".py")):
            return pkgutil.resolve_name(source)
        module = _import_file(self._home / Path(f"{path}.py").expanduser())
        return getattr(module, attribute) if attribute else module


def _import_file(path: Path) -> ModuleType:
    name = f"codework_plugin_{zlib.crc32(bytes(path)):x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        # Dataclasses and type hints look their module up by name while it loads.
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _functions(loaded: Any, name: str) -> dict[str, Callable[..., Any]]:
    """A function, or a module's `__all__`, or else the public functions that the module defines."""
    if not isinstance(loaded, ModuleType):
        if not inspect.isroutine(loaded):
            raise TypeError(f"it is a {type(loaded).__name__}, not a function or a module")
        return {name or loaded.__name__: loaded}
    public: dict[str, Callable[..., Any]] = {
        key: value for key, value in vars(loaded).items() if inspect.isfunction(value) and key[0] != "_"
    }
    own = [key for key, value in public.items() if value.__module__ == loaded.__name__]
    if functions := {key: public[key] for key in getattr(loaded, "__all__", own) if key in public}:
        return functions
    raise ValueError("it has no public function")
