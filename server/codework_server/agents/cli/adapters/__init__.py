"""CLI agents: one adapter each, which says how to start the program and how to read its output."""

from .base import Adapter, Command, Launch, Reading, notice, said, tool_call, tool_result, used

__all__ = ["Adapter", "Command", "Launch", "Reading", "notice", "said", "tool_call", "tool_result", "used"]
