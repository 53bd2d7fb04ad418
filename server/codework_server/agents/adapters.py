"""An import path of version 0.1, kept for its plugins. New ones import `codework_server.plugin`."""

import importlib
import sys

from .cli import adapters
from .cli.adapters import *  # noqa: F403

__all__ = adapters.__all__

for _name in ("base", "claude_code", "codex", "command", "gemini", "opencode", "pi"):
    globals()[_name] = importlib.import_module(f"{adapters.__name__}.{_name}")
    sys.modules[f"{__name__}.{_name}"] = globals()[_name]
