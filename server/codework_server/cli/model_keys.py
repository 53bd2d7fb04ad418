"""Gives this shell's model key to a run of the built-in agent, if the daemon is the user's own."""

from __future__ import annotations

import os

from codework_client import Client
from codework_protocol.runs import AgentSpec

from ..vendors import VENDORS, variables_in


def with_shells_key(client: Client, agent: AgentSpec) -> AgentSpec:
    """A CLI agent gets none unasked, since its key would enter the sandbox."""
    if agent.kind != "builtin" or not client.is_own:
        return agent
    here = variables_in(os.environ)
    for name, vendor in VENDORS.items():
        has_one = any(each.keys_in(agent.env) for each in ([vendor] if agent.model else VENDORS.values()))
        if not has_one and vendor.keys_in(here) and (agent.model or f"{name}/").startswith(f"{name}/"):
            # The key may be for another server than the vendor's.
            names = (*vendor.key_variables, vendor.url_variable)
            agent.env = {name: here[name] for name in names if name in here} | agent.env
    return agent
