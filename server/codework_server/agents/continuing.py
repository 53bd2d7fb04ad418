"""The agent that a session keeps from run to run."""

from __future__ import annotations

from msgspec.structs import replace

from codework_protocol.runs import MODEL_OPTIONS, AgentSpec, UnnamedAgent
from codework_protocol.sandboxes import SessionInfo

from ..principal import current
from ..store.sessions import SessionTable
from .conversations import Conversation


async def kept_agent(table: SessionTable, session: SessionInfo) -> AgentSpec | None:
    header = (await Conversation.load(table, session.session_id)).header
    if header.agent is None:  # Version 0.1 kept only the transcripts of CLI agents.
        return next((AgentSpec(kind=kind) for kind in reversed(header.natives)), None)
    if session.user != current().user:  # Another's options could lead the caller's key to their server.
        return AgentSpec(kind=header.agent.kind, model=header.agent.model)
    return header.agent


def continued(given: AgentSpec, kept: AgentSpec | None) -> AgentSpec:
    """With no agent given, all is kept. With the same kind and no model, the model and its server are."""
    if kept is None:
        return given
    if isinstance(given, UnnamedAgent):
        return kept
    if given.kind != kept.kind or given.model is not None:
        return given
    return replace(given, **{name: getattr(given, name) or getattr(kept, name) for name in MODEL_OPTIONS})
