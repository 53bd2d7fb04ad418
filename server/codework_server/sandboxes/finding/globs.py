"""Globs on paths, in the dialect of `rg --glob`."""

from __future__ import annotations

import re
from itertools import takewhile

from codework_protocol.errors import InvalidParams
from codework_shell.commands.text.rg.globs import compile_globs
from codework_shell.commands.text.rg.options import Failure
from codework_shell.errors import LimitExceeded

_SPECIAL = re.compile(r"[*?\[{\\]")


class Glob:
    def __init__(self, pattern: str) -> None:
        pattern = pattern.removeprefix("./")
        parts = pattern.split("/")
        if pattern.startswith("/") or ".." in parts:
            raise InvalidParams(f"The glob {pattern!r} must stay below `path`. Give its folder as `path`.")
        try:
            self.matches = compile_globs([pattern])
        except (Failure, LimitExceeded) as error:
            raise InvalidParams(f"The glob is not valid: {error}.") from None
        self._fixed = list(takewhile(lambda part: not _SPECIAL.search(part), parts[:-1]))
        self._depth = None if "**" in pattern else len(parts)

    def reaches_into(self, folder: str) -> bool:
        """False only if nothing below the folder can match."""
        parts = folder.split("/")
        if self._depth is not None and len(parts) >= self._depth:
            return False
        return all(ours == theirs for ours, theirs in zip(self._fixed, parts, strict=False))
