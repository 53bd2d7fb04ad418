"""The options with which a command describes an agent."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from codework_protocol.runs import AgentSpec

from .choices import variables
from .options import flag, option

_KINDS = "builtin, claude-code, codex, pi, opencode, gemini or command."


def _any(metavar: str, text: str, *names: str) -> Any:
    return option(metavar, text, *names, section="Agent")


def _builtin(metavar: str, text: str, *names: str, **more: Any) -> Any:
    return option(metavar, text, *names, section="The builtin agent", **more)


_CLI = "CLI agents"
BUILTIN_ONLY = ("instructions", "tool", "max_turns", "context_tokens", "max_output_tokens", "api")


def describe_agent(
    agent: Annotated[str | None, _any("KIND", _KINDS, "--agent", "-a")] = None,
    model: Annotated[
        str | None, _any("NAME", "For builtin: anthropic/NAME or openai/NAME.", "--model", "-m")
    ] = None,
    effort: Annotated[str | None, _any("LEVEL", "How hard the model thinks, such as low or high.")] = None,
    base_url: Annotated[str | None, _any("URL", "Another model server.")] = None,
    env: Annotated[
        list[str] | None, _any("NAME[=VALUE]", "A variable; without a value, this shell's.", "--env", "-e")
    ] = None,
    instructions: Annotated[str | None, _builtin("TEXT", "Added to the system prompt.")] = None,
    tool: Annotated[list[str] | None, _builtin("NAME", "Offer only this tool.")] = None,
    max_turns: Annotated[int | None, _builtin("N", "The most model calls. Default: 200.", min=1)] = None,
    context_tokens: Annotated[
        int | None, _builtin("N", "The size of the model's context, if it is not known.", min=1)
    ] = None,
    max_output_tokens: Annotated[int | None, _builtin("N", "The longest reply.", min=1)] = None,
    api: Annotated[
        Literal["responses", "chat"] | None, _builtin("NAME", "For openai/NAME: responses or chat.")
    ] = None,
    command: Annotated[
        str | None, option("SCRIPT", "Be the agent: it gets the prompt on stdin.", section=_CLI)
    ] = None,
    permission_mode: Annotated[
        str | None, option("MODE", "bypass, default, or one of the agent's own.", section=_CLI)
    ] = None,
    agent_arg: Annotated[list[str] | None, option("ARG", "One more argument for it.", section=_CLI)] = None,
    login: Annotated[bool, flag("--login", "Carry in its login from the host.", section=_CLI)] = False,
    user_settings: Annotated[
        bool, flag("--user-settings", "Carry in its settings from the host.", section=_CLI)
    ] = False,
) -> AgentSpec:
    return AgentSpec(
        kind=agent or ("command" if command else "builtin"),
        model=model,
        effort=effort,
        base_url=base_url,
        env=variables(env),
        instructions=instructions,
        tools=tool or None,
        max_turns=max_turns,
        context_tokens=context_tokens,
        max_output_tokens=max_output_tokens,
        api=api,
        command=command,
        permission_mode=permission_mode,
        args=agent_arg or [],
        login=login,
        user_settings=user_settings,
    )
