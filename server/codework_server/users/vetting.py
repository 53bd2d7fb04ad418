"""Judges a user's params by the tables in `params.py`."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import FieldInfo, replace

from codework_protocol.runs import StartRun
from codework_protocol.sandboxes import CreateSandbox

from ..principal import Principal, current
from . import rules
from .params import OPTIONS, PARAMS
from .rules import Rule


def rule_for(shape: type, name: str) -> Rule | None:
    return next((PARAMS[each][name] for each in shape.__mro__ if name in PARAMS.get(each, ())), None)


@cache
def _judged(shape: type[Struct]) -> list[tuple[FieldInfo, Any, Rule | None]]:
    """The fields that are not free, each with its default."""
    return [
        (each, each.default if each.default_factory is msgspec.NODEFAULT else each.default_factory(), rule)
        for each in msgspec.structs.fields(shape)
        if (rule := rule_for(shape, each.name)) is not rules.free
    ]


def named_ids(params: Struct, kinds: Collection[str]) -> Iterator[tuple[str, str, bool]]:
    """Each param that names an owned thing, its value, and whether the id may be a new one."""
    for field, _, rule in _judged(type(params)):
        value = getattr(params, field.name)
        if value is not None and field.name in kinds and rule in (None, rules.new_or_owned):
            yield field.name, value, rule is not None


def vet(params: Any, principal: Principal, ids: Collection[str] = (), prefix: str = "") -> None:
    """`ids` are the params that name owned things, which the caller checks."""
    if isinstance(params, list | dict):
        for each in params.values() if isinstance(params, dict) else params:
            vet(each, principal, (), prefix)
    elif isinstance(params, Struct):
        judged = _judged(type(params))
        if isinstance(params, CreateSandbox):
            prefix = ""  # Its params have the same paths wherever it is made, so one grant covers them all.
            if params.options.get("scratch") is True and params.branch is None:
                params = replace(params, cwd=None)  # Planning ignores one that is not granted.
        for field, default, rule in judged:
            value, path = getattr(params, field.name), prefix + field.encode_name
            if rule is rules.nested:
                vet(value, principal, (), f"{path}.")
            elif value != default and (rule or field.name not in ids):
                (rule or rules.admin_only)(value, principal, path)


def vet_kept_agent(params: StartRun) -> None:
    """A run can take its agent from its session, and the user's grants may have changed since."""
    if not current().admin:
        vet(params.agent, current(), prefix="agent.")


def vet_create(params: CreateSandbox, principal: Principal) -> CreateSandbox:
    """For a create as it will be carried out, with all that it inherits from a project or a source."""
    vet(params, principal)
    known, options = OPTIONS.get(params.driver, {}), params.options
    for name, value in options.items():
        if value not in (None, [], {}):
            known.get(name, rules.admin_only)(value, principal, f"options.{name}")
    defaults = {}
    if "network" in known and not principal.has("networks", "default"):
        defaults["network"] = "none"
    images = principal.account.policy.images or []
    on_mirror = params.repository is not None or principal.has_mirror(params.cwd)
    if "image" in known and on_mirror and len(images) == 1 and "*" not in images[0]:
        defaults["image"] = images[0]
    return replace(params, options=options | {k: v for k, v in defaults.items() if options.get(k) is None})
