"""Which model the built-in agent asks, where, and with which key."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from codework_protocol.errors import AgentUnavailable, Forbidden, InvalidParams
from codework_protocol.runs import AgentSpec

from ...config import Models, Policy
from ...principal import current
from ...vendors import VENDORS, variables_in


@dataclass(frozen=True, slots=True)
class Choice:
    api: str
    """`anthropic`, `responses` or `chat`."""
    name: str
    keys: Mapping[str, str]
    base_url: str
    effort: str | None
    max_output_tokens: int | None


def choose(spec: AgentSpec, policy: Policy, models: Models) -> Choice:
    own, daemons = variables_in(spec.env), variables_in(os.environ)
    vendor_name, _, name = (spec.model or _default_model(models, own, daemons)).partition("/")
    if vendor_name not in VENDORS or not name:
        raise InvalidParams(
            f"The builtin agent's model is anthropic/NAME or openai/NAME, not {spec.model!r}."
        )
    vendor = VENDORS[vendor_name]
    keys = vendor.keys_in(own) or vendor.keys_in(daemons)
    if not keys:
        any_value = " For a server that checks no key, any value will do." * bool(spec.base_url)
        cure = _cure(vendor.key_variables[0])
        raise AgentUnavailable(f"The model {spec.model} needs a key: {cure}{any_value}")
    for key, value in keys.items():
        if key not in own:
            current().require("model_keys", key, "daemon's key")
        # An HTTP library would refuse it with an error that quotes it.
        if not (value.isascii() and value.isprintable()):
            raise InvalidParams(f"{key} holds a character that no key has. Copy the key again.")
    asked, usual = spec.base_url or own.get(vendor.url_variable), daemons.get(vendor.url_variable)
    url = asked or usual or vendor.url
    _check_url(url)
    if url != (usual or vendor.url):
        _check_allowed(url, policy.model_urls)
    return Choice(_api(vendor_name, url, spec), name, keys, url, spec.effort, spec.max_output_tokens)


def _api(vendor_name: str, url: str, spec: AgentSpec) -> str:
    if vendor_name == "anthropic":
        if spec.api:
            raise InvalidParams("`api` is for a model of the form openai/NAME.")
        return "anthropic"
    # Its regions have addresses such as eu.api.openai.com.
    is_openai = f".{urlsplit(url).hostname}".endswith(f".{urlsplit(VENDORS['openai'].url).hostname}")
    return spec.api or ("responses" if is_openai else "chat")


def _default_model(models: Models, *environments: Mapping[str, str]) -> str:
    for variables in environments:
        for name, vendor in VENDORS.items():
            if vendor.keys_in(variables):
                return f"{name}/{getattr(models, name) or vendor.default_model}"
    names = " or ".join(vendor.key_variables[0] for vendor in VENDORS.values())
    raise AgentUnavailable(f"The builtin agent needs a model's key: {_cure(names)}")


def _cure(names: str) -> str:
    return f"set {names} where the daemon runs, or give it to the agent with `env` (--env NAME)."


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InvalidParams(
            "`baseUrl`, or the variable that sets it, must be an http:// or https:// address."
        )


def _check_allowed(url: str, allowed: list[str] | None) -> None:
    current().require_url("model_urls", url, "model server")
    if allowed is not None and url.rstrip("/") not in [each.rstrip("/") for each in allowed]:
        raise Forbidden("That `baseUrl` is not among `policy.model_urls` in the daemon's config.toml.")
