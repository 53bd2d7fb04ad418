"""Loads the plugins of every entry point group. It is in this package, which the daemon may import."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

T = TypeVar("T")
Group = Literal["codework.agents", "codework.commands", "codework.drivers", "codework.tools"]

log = logging.getLogger(__name__)


class PluginError(Exception):
    """The message is the type and the text of what went wrong."""


@dataclass(frozen=True, slots=True)
class Plugin:
    name: str
    source: str
    """Where it comes from, such as `module:attribute`."""
    resolve: Callable[[], Any]

    def load(self, accept: Callable[[Any], T]) -> T:
        """Imports it, and returns what `accept` makes of it. Any failure of either is a `PluginError`."""
        try:
            return accept(self.resolve())
        except (Exception, SystemExit) as error:
            log.debug("the plugin %s failed to load", self.source, exc_info=True)
            raise PluginError(f"{type(error).__name__}: {error}") from error


def installed(group: Group) -> list[Plugin]:
    """Reads the metadata of every installed package, and imports none of them."""
    from importlib.metadata import entry_points

    return [Plugin(entry.name, entry.value, entry.load) for entry in entry_points(group=group)]
