"""The variables that a repository gives its sandboxes, in `.codework/.env`."""

from __future__ import annotations

import io
import os
from pathlib import Path

from dotenv.parser import parse_stream

from codework_protocol.errors import InvalidParams

from ...config import decode_text
from ...git.worktrees import ANCHOR
from ...principal import current


def repository_env(root: Path) -> dict[str, str]:
    """An empty value takes the daemon's, if the caller is granted that. Nothing is expanded."""
    path = root / ANCHOR / ".env"
    try:
        text = decode_text(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise InvalidParams(f"Could not read {path}: {reason}.") from None
    env = {}
    for line in parse_stream(io.StringIO(text, newline=None)):
        if line.error or "\0" in line.original.string:
            # The line itself is not shown, since it may hold a secret.
            blank = len(line.original.string) - len(line.original.string.lstrip("\n"))
            raise InvalidParams(f"Line {line.original.line + blank} of {path} is not NAME=value.")
        if line.key and line.value:
            env[line.key] = line.value
        elif line.key and line.key in os.environ and current().has("model_keys", line.key):
            env[line.key] = os.environ[line.key]
    return env
