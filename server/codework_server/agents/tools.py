"""An import path of version 0.1, kept for its plugins. New ones import `codework_server.plugin`."""

import sys

from ..tools import BlockingToolContext, Completed, ToolContext, ToolError, context

__all__ = ["BlockingToolContext", "Completed", "ToolContext", "ToolError"]

sys.modules[f"{__name__}.context"] = context
