"""Finds a command by name, and loads its module on first use."""

from __future__ import annotations

import logging
from functools import cache, partial
from importlib import import_module

from ..entry_points import PluginError, installed
from ..runtime import off_loop
from ..runtime.scheduler import running
from . import data, files, other, text
from .declare import Command

_GROUPS = {"Files": files, "Text": text, "Data": data, "Other": other}
_MODULES: dict[str, str] = {
    name: f"{group.__name__}.{module}"
    for group in _GROUPS.values()
    for module, names in group.MODULES.items()
    for name in names.split()
}
_SLOW_TO_LOAD = frozenset(("awk", "gawk", "jq", "rg", "sqlite3", "xan", "yq"))
"""Importing one of these would hold the loop for up to a tenth of a second."""
_loaded: dict[str, Command] = {}

log = logging.getLogger(__name__)


def find(name: str) -> Command | None:
    if name not in _loaded:
        if name not in _MODULES:
            return plugins().get(name)
        load = partial(import_module, _MODULES[name])
        members = vars(off_loop(load) if name in _SLOW_TO_LOAD and running() else load()).values()
        _loaded.update((member.name, member) for member in members if isinstance(member, Command))
    return _loaded[name]


def exists(name: str) -> bool:
    return name in _MODULES or name in plugins()


def names_by_group() -> dict[str, list[str]]:
    groups = {title: sorted(" ".join(group.MODULES.values()).split()) for title, group in _GROUPS.items()}
    return {**groups, "Plugins": sorted(plugins())} if plugins() else groups


@cache
def plugins() -> dict[str, Command]:
    """Commands from other packages. One that fails to load is logged and left out."""
    found = {}
    for plugin in installed("codework.commands"):
        try:
            found[plugin.name] = plugin.load(_as_command)
        except PluginError:
            log.exception("the command plugin %r failed to load", plugin.name)
    return found


def _as_command(loaded: object) -> Command:
    if not isinstance(loaded, Command):
        raise TypeError("it is not declared with @command")
    return loaded
