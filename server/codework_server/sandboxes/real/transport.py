"""An import path of version 0.1, kept for its drivers. New ones import `codework_server.plugin`."""

from .shell.transport import Channel, Transport

__all__ = ["Channel", "Transport"]
