"""What each agent needs in a new project."""

from typing import NamedTuple


class Installation(NamedTuple):
    package: str | None
    keys: tuple[str, ...]
    presets: tuple[str, ...]
    """Of the egress list: where it finds its models."""


AGENTS = {
    "claude-code": Installation(
        "@anthropic-ai/claude-code", ("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"), ("anthropic",)
    ),
    "codex": Installation("@openai/codex", ("OPENAI_API_KEY",), ("openai",)),
    "pi": Installation(
        "@earendil-works/pi-coding-agent",
        ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY"),
        ("anthropic", "openai", "gemini"),
    ),
    "opencode": Installation(
        "opencode-ai",
        ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY"),
        ("anthropic", "openai", "opencode", "npm"),
    ),
    "gemini": Installation("@google/gemini-cli", ("GEMINI_API_KEY",), ("gemini",)),
    "builtin": Installation(None, (), ()),
}
