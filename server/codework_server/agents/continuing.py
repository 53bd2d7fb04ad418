"""The agent that a session keeps from run to run."""

from __future__ import annotations

from msgspec import Struct, convert, json, to_builtins
from msgspec.structs import replace

from codework_protocol.runs import MODEL_OPTIONS, AgentSpec, UnnamedAgent
from codework_protocol.sandboxes import SessionInfo

from ..principal import current
from ..store.sessions import SessionTable
from .conversations import FORMAT_VERSION, Conversation, decode_stored
from .redaction import Redactor


class _Kept(Struct):
    agent: AgentSpec
    version: int = FORMAT_VERSION


async def keep_agent(table: SessionTable, session_id: str, agent: AgentSpec, redactor: Redactor) -> None:
    """Without its `env`, or any option that quotes a secret."""
    options = to_builtins(replace(agent, env={}))
    harmless = {name: value for name, value in options.items() if redactor.value(value) == value}
    await table.set_agent(session_id, json.encode(_Kept(convert(harmless, AgentSpec))))


async def kept_agent(table: SessionTable, session: SessionInfo) -> AgentSpec | None:
    if (stored := await table.agent(session.session_id)) is None:
        # Version 0.1 kept only the transcripts of CLI agents.
        natives = (await Conversation.load(table, session.session_id)).header.natives
        return next((AgentSpec(kind=kind) for kind in reversed(natives)), None)
    agent = decode_stored(stored, _Kept, "agent of a session").agent
    if session.user != current().user:  # Another's options could lead the caller's key to their server.
        return AgentSpec(kind=agent.kind, model=agent.model)
    return agent


def continued(given: AgentSpec, kept: AgentSpec | None) -> AgentSpec:
    """With no agent given, all is kept. With the same kind and no model, the model and its server are."""
    if kept is None:
        return given
    if isinstance(given, UnnamedAgent):
        return kept
    if given.kind != kept.kind or given.model is not None:
        return given
    return replace(given, **{name: getattr(given, name) or getattr(kept, name) for name in MODEL_OPTIONS})
