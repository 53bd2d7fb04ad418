"""The built-in agent's tools. A plugin's tool is a typed function that may take one of these contexts."""

from .context import BlockingToolContext, Completed, ToolContext, ToolError

__all__ = ["BlockingToolContext", "Completed", "ToolContext", "ToolError"]
