"""A sandbox client for the OpenAI Agents SDK."""

from .client import CodeworkSandboxClient
from .session import CodeworkSession, CodeworkSessionState

__all__ = ["CodeworkSandboxClient", "CodeworkSession", "CodeworkSessionState"]
