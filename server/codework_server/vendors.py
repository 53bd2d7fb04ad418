"""The model vendors: their variables and addresses, and the model that is used when none is named."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Vendor:
    key_variables: tuple[str, ...]
    url_variable: str
    url: str
    default_model: str
    """`[models]` in config.toml overrides it."""

    def keys_in(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {key: variables[key] for key in self.key_variables if key in variables}


VENDORS = {
    "anthropic": Vendor(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        "ANTHROPIC_BASE_URL",
        "https://api.anthropic.com",
        "claude-opus-5-5",
    ),
    "openai": Vendor(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "https://api.openai.com/v1", "gpt-6.2-sol"),
}
VARIABLES = {name for vendor in VENDORS.values() for name in (*vendor.key_variables, vendor.url_variable)}


def variables_in(env: Mapping[str, str]) -> dict[str, str]:
    """A value that was pasted, or read from a file, often ends in a space or a line break."""
    return {name: value for name in VARIABLES if (value := env.get(name, "").strip())}


def usual_output_tokens(model: str) -> int:
    """For Anthropic's API, which demands a limit, behind a proxy that does not tell the model's own."""
    generation = re.search(r"claude-[a-z]+-([0-9]+)", model)
    return 128_000 if generation and int(generation[1]) >= 5 else 32_000
