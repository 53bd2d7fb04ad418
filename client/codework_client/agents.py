"""Which agent does a run. The keywords are the fields of `AgentSpec`."""

from __future__ import annotations

from typing import Literal, TypedDict, Unpack

from codework_protocol.runs import AgentSpec


class _ModelOptions(TypedDict, total=False):
    effort: str | None
    base_url: str | None
    env: dict[str, str]


class CliOptions(_ModelOptions, total=False):
    permission_mode: str | None
    args: list[str]
    login: bool
    user_settings: bool


class BuiltinOptions(_ModelOptions, total=False):
    instructions: str | None
    tools: list[str] | None
    max_turns: int | None
    context_tokens: int | None
    max_output_tokens: int | None
    api: Literal["responses", "chat"] | None


def builtin(model: str | None = None, **options: Unpack[BuiltinOptions]) -> AgentSpec:
    """`model` is `anthropic/NAME` or `openai/NAME`."""
    return AgentSpec(kind="builtin", model=model, **options)


def claude_code(model: str | None = None, **options: Unpack[CliOptions]) -> AgentSpec:
    return AgentSpec(kind="claude-code", model=model, **options)


def codex(model: str | None = None, **options: Unpack[CliOptions]) -> AgentSpec:
    return AgentSpec(kind="codex", model=model, **options)


def pi(model: str | None = None, **options: Unpack[CliOptions]) -> AgentSpec:
    return AgentSpec(kind="pi", model=model, **options)


def opencode(model: str | None = None, **options: Unpack[CliOptions]) -> AgentSpec:
    return AgentSpec(kind="opencode", model=model, **options)


def gemini(model: str | None = None, **options: Unpack[CliOptions]) -> AgentSpec:
    return AgentSpec(kind="gemini", model=model, **options)


def command(script: str, *, env: dict[str, str] | None = None) -> AgentSpec:
    """Any shell command, with the prompt on its stdin."""
    return AgentSpec(kind="command", command=script, env=env or {})
