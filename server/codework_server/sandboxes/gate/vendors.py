"""The variables that hold model vendors' keys, and the hosts that those keys are for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...gateway.rules import Target


@dataclass(frozen=True, slots=True)
class Vendor:
    keys: tuple[str, ...]
    hosts: tuple[str, ...]
    url_variables: tuple[str, ...] = ()
    """They name a server that stands in for the vendor's."""

    def hosts_in(self, variables: Mapping[str, str]) -> list[str]:
        return [*self.hosts, *hosts_of(variables.get(name) for name in self.url_variables)]


VENDORS = (
    Vendor(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        ("api.anthropic.com",),
        ("ANTHROPIC_BASE_URL",),
    ),
    Vendor(("OPENAI_API_KEY", "CODEX_API_KEY"), ("api.openai.com",), ("OPENAI_BASE_URL",)),
    Vendor(
        ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
        ("generativelanguage.googleapis.com",),
        ("GOOGLE_GEMINI_BASE_URL",),
    ),
    Vendor(("OPENCODE_API_KEY",), ("opencode.ai",)),
    Vendor(("OPENROUTER_API_KEY",), ("openrouter.ai",)),
    Vendor(("DEEPSEEK_API_KEY",), ("api.deepseek.com",)),
    Vendor(("GROQ_API_KEY",), ("api.groq.com",)),
    Vendor(("MISTRAL_API_KEY",), ("api.mistral.ai",)),
    Vendor(("XAI_API_KEY",), ("api.x.ai",)),
)
VENDOR_OF = {key: vendor for vendor in VENDORS for key in vendor.keys}
LOGIN_HOSTS = ("chatgpt.com", "cloudcode-pa.googleapis.com")
"""They serve models to subscribers, who have no key."""


def hosts_of(urls: Iterable[str | None]) -> list[str]:
    """As HOST:PORT. What is no URL is left for the agent to complain of."""
    hosts = []
    for url in filter(None, urls):
        try:
            parts = urlsplit(url.strip())
            hosts.append(Target.parse(parts.netloc.rpartition("@")[2], 80 if parts.scheme == "http" else 443))
        except ValueError:
            continue
    return [str(each) for each in hosts]


def model_hosts(variables: Mapping[str, str]) -> list[str]:
    return [*LOGIN_HOSTS, *(host for vendor in VENDORS for host in vendor.hosts_in(variables))]
