"""Which model the built-in agent asks, where, and with which key."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from codework_protocol.errors import AgentUnavailable, Forbidden, InvalidParams
from codework_protocol.runs import AgentSpec

from ...config import Policy
from ...principal import current


@dataclass(frozen=True, slots=True)
class Provider:
    keys: tuple[str, ...]
    base_url: str
    """The names of its variables."""
    default_model: str

    def keys_in(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {key: variables[key] for key in self.keys if key in variables}


PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "ANTHROPIC_BASE_URL", "claude-opus-4-7"
    ),
    "openai": Provider(("OPENAI_API_KEY",), "OPENAI_BASE_URL", "gpt-5"),
}
VARIABLES = {name for provider in PROVIDERS.values() for name in (*provider.keys, provider.base_url)}


@dataclass(frozen=True, slots=True)
class Choice:
    provider: str
    name: str
    keys: Mapping[str, str]
    base_url: str | None
    effort: str | None
    max_output_tokens: int | None


def choose(spec: AgentSpec, policy: Policy) -> Choice:
    own, daemons = _variables(spec.env), _variables(os.environ)
    provider_name, _, name = (spec.model or _default_model(own, daemons)).partition("/")
    if provider_name not in PROVIDERS or not name:
        raise InvalidParams(
            f"The builtin agent's model is anthropic/NAME or openai/NAME, not {spec.model!r}."
        )
    provider = PROVIDERS[provider_name]
    keys = provider.keys_in(own) or provider.keys_in(daemons)
    if not keys:
        any_value = " For a server that checks no key, any value will do." * bool(spec.base_url)
        raise AgentUnavailable(f"The model {spec.model} needs a key: {_cure(provider.keys[0])}{any_value}")
    for key, value in keys.items():
        if key not in own:
            current().require("model_keys", key, "daemon's key")
        # An HTTP library would refuse it with an error that quotes it.
        if not (value.isascii() and value.isprintable()):
            raise InvalidParams(f"{key} holds a character that no key has. Copy the key again.")
    if asked := spec.base_url or own.get(provider.base_url):
        _check_url(asked, policy)
    base_url = asked or daemons.get(provider.base_url)
    return Choice(provider_name, name, keys, base_url, spec.effort, spec.max_output_tokens)


def _variables(env: Mapping[str, str]) -> dict[str, str]:
    """A value that was pasted, or read from a file, often ends in a space or a line break."""
    return {name: value for name in VARIABLES if (value := env.get(name, "").strip())}


def _default_model(*environments: Mapping[str, str]) -> str:
    for variables in environments:
        for name, provider in PROVIDERS.items():
            if provider.keys_in(variables):
                return f"{name}/{provider.default_model}"
    names = " or ".join(provider.keys[0] for provider in PROVIDERS.values())
    raise AgentUnavailable(f"The builtin agent needs a model's key: {_cure(names)}")


def _cure(names: str) -> str:
    return f"set {names} where the daemon runs, or give it to the agent with `env`."


def _check_url(url: str, policy: Policy) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InvalidParams("`baseUrl` must be an http:// or https:// address.")
    current().require_url("model_urls", url, "model server")
    if policy.model_urls is not None and url.rstrip("/") not in [
        each.rstrip("/") for each in policy.model_urls
    ]:
        raise Forbidden("That `baseUrl` is not among `policy.model_urls` in the daemon's config.toml.")
