"""The agents that are installed, found by entry point and loaded on first use."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points

import msgspec

from codework_protocol.errors import AgentUnavailable, Forbidden, InvalidParams
from codework_protocol.runs import AgentSpec

from ..config import Policy
from ..sandboxes.service.admission import check_env
from ..tools.toolbox import Toolbox
from .builtin.agent import BuiltinAgent
from .cli.adapters import Adapter
from .cli.agent import CliAgent
from .interface import Agent

ENTRY_POINT_GROUP = "codework.agents"
BUILTIN = "builtin"


class AgentCatalog:
    def __init__(self, policy: Policy, toolbox: Toolbox) -> None:
        self._policy, self._toolbox = policy, toolbox

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}

    def agent(self, spec: AgentSpec) -> Agent:
        if spec.kind != BUILTIN:
            return CliAgent(self.adapter(spec))
        _check_options(spec, BuiltinAgent.options)
        return BuiltinAgent(spec, self._toolbox, self._policy)

    def adapter(self, spec: AgentSpec) -> Adapter:
        if spec.kind == BUILTIN:
            raise InvalidParams("The builtin agent has no interface of its own. Name a CLI agent.")
        if spec.kind not in self._entries:
            known = ", ".join([BUILTIN, *sorted(self._entries)])
            raise AgentUnavailable(f"There is no agent {spec.kind!r}. Choose from {known}.")
        try:
            shape: type[Adapter] = self._entries[spec.kind].load()
            if not issubclass(shape, Adapter):
                raise TypeError(f"{self._entries[spec.kind].value} is not an Adapter")
        except (Exception, SystemExit) as error:
            raise AgentUnavailable(f"The {spec.kind} agent failed to load: {error!r}") from None
        _check_options(spec, shape.options)
        if (spec.login or spec.user_settings) and not self._policy.agent_files:
            raise Forbidden("`login` and `userSettings` are off by `policy.agent_files` in config.toml.")
        return shape(spec)


def _check_options(spec: AgentSpec, options: Collection[str]) -> None:
    check_env(spec.env)
    if any("\0" in text for text in (*spec.args, spec.command or "", spec.model or "", spec.effort or "")):
        raise InvalidParams("An agent's options cannot hold NUL.")
    plain = AgentSpec()
    for field in msgspec.structs.fields(spec):
        given = getattr(spec, field.name) != getattr(plain, field.name)
        if given and field.name not in ("kind", "env", *options):
            raise InvalidParams(f"The {spec.kind} agent takes no `{field.encode_name}`.")
