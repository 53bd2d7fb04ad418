"""A sandbox's variables: the caller's, over those that its repository gives in `.codework/.env`."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from codework_protocol.errors import InvalidParams
from codework_protocol.texts import decode_text

from ...git.worktrees import ANCHOR
from ...principal import current


class Environment:
    def __init__(
        self,
        root: str | None,
        own: Mapping[str, str],
        notify: Callable[[str], None],
        defaults: Mapping[str, str],
    ) -> None:
        """`defaults` give way to a variable of the same name in either case, as a proxy has both."""
        self._defaults = defaults
        self._root = Path(root) if root else None
        self._own = own
        self._notify = notify
        self._is_loaded = False
        self._complaint = ""
        self._given = self._over_defaults(own)
        self.values = dict(self._given)
        """Updated in place."""
        self.disguise: Callable[[Mapping[str, str]], Mapping[str, str]] = dict
        """What programs get in place of the given variables."""

    def load(self) -> None:
        values = self._over_defaults({**(repository_env(self._root) if self._root else {}), **self._own})
        changed = sorted({name for name, _ in values.items() ^ self._given.items()})
        if changed and self._is_loaded:
            self._notify(
                f"{ANCHOR}/.env has changed {', '.join(changed)}. Running programs keep the old values."
            )
        self._given, self._is_loaded, self._complaint = values, True, ""
        self.publish()

    def publish(self) -> None:
        values = self.disguise(self._given)
        self.values.clear()
        self.values.update(values)

    def _over_defaults(self, given: Mapping[str, str]) -> dict[str, str]:
        taken = {name.upper() for name in given}
        return {name: value for name, value in self._defaults.items() if name.upper() not in taken} | dict(
            given
        )

    def refresh(self) -> None:
        """Like `load`, but a file that cannot be used is only a notice."""
        try:
            self.load()
        except InvalidParams as error:
            if self._complaint != error.message:
                state = "stay as they were" if self._is_loaded else "are missing"
                self._notify(f"The variables of {ANCHOR}/.env {state}. {error}")
            self._complaint = error.message
            self.publish()


def repository_env(root: Path) -> dict[str, str]:
    """An empty value takes the daemon's, if the caller is granted that. Nothing is expanded."""
    path = root / ANCHOR / ".env"
    try:
        if path.is_fifo():  # Reading it would hold the whole daemon until something writes.
            raise InvalidParams(f"Could not read {path}: it is a FIFO. Put a plain file there.")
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
