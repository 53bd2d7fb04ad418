"""The agents that are installed, found by entry point and loaded on first use."""

from __future__ import annotations

import inspect
from collections.abc import Collection
from functools import cached_property

import msgspec

from codework_protocol.errors import AgentUnavailable, Forbidden, InvalidParams
from codework_protocol.runs import AgentSpec
from codework_shell.entry_points import Plugin, PluginError, installed

from ..config import Models, Policy
from ..sandboxes.service.admission import check_env
from ..tools.toolbox import Toolbox
from .cli.adapters import Adapter
from .cli.agent import CliAgent
from .interface import Agent

BUILTIN = "builtin"


class AgentCatalog:
    def __init__(self, policy: Policy, toolbox: Toolbox, spool_bytes: int, models: Models) -> None:
        self._models = models
        self._policy, self._toolbox, self._spool_bytes = policy, toolbox, spool_bytes

    @cached_property
    def _plugins(self) -> dict[str, Plugin]:
        return {plugin.name: plugin for plugin in installed("codework.agents")}

    def kinds(self) -> list[str]:
        return [BUILTIN, *sorted(self._plugins)]

    def agent(self, spec: AgentSpec) -> Agent:
        from .builtin.agent import BuiltinAgent  # Not at the top, so that the daemon starts sooner.

        shape = BuiltinAgent if spec.kind == BUILTIN else self._load(spec.kind)
        if issubclass(shape, Adapter):
            return CliAgent(self.adapter(spec), self._spool_bytes)
        _check_options(spec, shape.options)
        if issubclass(shape, BuiltinAgent):
            return shape(spec, self._toolbox, self._policy, self._models)
        return shape(spec)

    def adapter(self, spec: AgentSpec) -> Adapter:
        if spec.kind == BUILTIN or not issubclass(shape := self._load(spec.kind), Adapter):
            raise InvalidParams(f"The {spec.kind} agent has no interface of its own. Name a CLI agent.")
        _check_options(spec, shape.options)
        if (spec.login or spec.user_settings) and not self._policy.agent_files:
            raise Forbidden("`login` and `userSettings` are off by `policy.agent_files` in config.toml.")
        return shape(spec)

    def _load(self, kind: str) -> type[Adapter] | type[Agent]:
        if kind not in self._plugins:
            raise AgentUnavailable(f"There is no agent {kind!r}. Choose from {', '.join(self.kinds())}.")
        try:
            return self._plugins[kind].load(_as_agent_class)
        except PluginError as error:
            raise AgentUnavailable(f"The {kind} agent failed to load: {error}") from None


def _as_agent_class(loaded: object) -> type[Adapter] | type[Agent]:
    if not (isinstance(loaded, type) and issubclass(loaded, (Adapter, Agent))):
        raise TypeError("it is not a subclass of Adapter or Agent")
    if inspect.isabstract(loaded):
        raise TypeError(f"it does not define {', '.join(sorted(loaded.__abstractmethods__))}")
    return loaded


def _check_options(spec: AgentSpec, options: Collection[str]) -> None:
    check_env(spec.env)
    if any("\0" in text for text in (*spec.args, spec.command or "", spec.model or "", spec.effort or "")):
        raise InvalidParams("An agent's options cannot hold NUL.")
    plain = AgentSpec()
    for field in msgspec.structs.fields(spec):
        given = getattr(spec, field.name) != getattr(plain, field.name)
        if given and field.name not in ("kind", "env", *options):
            raise InvalidParams(f"The {spec.kind} agent takes no `{field.encode_name}`.")
