"""All that a command of the virtual shell needs. A plugin imports from here; other paths may move."""

from codework_shell.commands.context import CommandError, Context, Unsupported, UsageError
from codework_shell.commands.declare import Command, command
from codework_shell.commands.options import Arguments
from codework_shell.errors import LimitExceeded
from codework_shell.fs import Files
from codework_shell.runtime import charge, release, tick, wait
from codework_shell.stat import Stat
from codework_shell.streams import Stream
from codework_shell.text import decode, encode

__all__ = [
    "Arguments",
    "Command",
    "CommandError",
    "Context",
    "Files",
    "LimitExceeded",
    "Stat",
    "Stream",
    "Unsupported",
    "UsageError",
    "charge",
    "command",
    "decode",
    "encode",
    "release",
    "tick",
    "wait",
]
