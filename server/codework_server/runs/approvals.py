"""Which tool calls need a person's approval. It errs towards asking."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase
from typing import Any

from codework_protocol.steering import Approvals

_QUOTING = re.compile(r"""\\\n|["'\\]""")
_BETWEEN_WORDS = re.compile(r"[\s;&|()<>`]+")


def matches(approvals: Approvals, tool: str, arguments: Any) -> bool:
    if any(fnmatchcase(tool.lower(), pattern.lower()) for pattern in approvals.tools):
        return True
    command = command_in(arguments)
    return command is not None and any(_has_words(command, pattern) for pattern in approvals.commands)


def command_in(arguments: Any) -> str | None:
    match arguments:
        case {"command": str(command)}:
            return command
    return None


def _has_words(command: str, pattern: str) -> bool:
    """In order, with anything between: `git push` is in `/bin/git -C app push`, and in `sh -c 'git push'`."""
    words = iter(_words(command))
    return all(
        any(fnmatchcase(word, wanted) or fnmatchcase(word.rpartition("/")[2], wanted) for word in words)
        for wanted in _words(pattern)
    )


def _words(text: str) -> list[str]:
    return [word for word in _BETWEEN_WORDS.split(_QUOTING.sub("", text)) if word]
