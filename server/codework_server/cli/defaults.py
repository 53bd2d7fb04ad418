"""A command's params come in layers: the project's defaults, then its flags, then `--set`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import typer
from msgspec.inspect import AnyType, DictType, ListType, StrType, StructType, Type, type_info

from codework_client import Client
from codework_client.projects import ProjectDefaults
from codework_protocol.errors import InvalidParams
from codework_protocol.projects import PROJECT_FILE
from codework_protocol.runs import AgentSpec, StartRun
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.settings import camel_case, find_field, members, unknown_key, wire_names

TABLES: dict[str, type] = {"sandbox": CreateSandbox, "agent": AgentSpec, "run": StartRun}


async def load(client: Client, repository: Path | None, driver: str | None) -> ProjectDefaults:
    """Of the repository that was named, else of the one that the command is in."""
    here = Path(repository or ".").expanduser().resolve()
    has_file = any((each / PROJECT_FILE).exists() for each in (here, *here.parents))
    if not has_file and (client.is_local or not (repository and repository.is_absolute())):
        return ProjectDefaults()
    if (sent := await client.remote.project(repository, driver)) or (
        repository is None and not client.is_local
    ):
        return ProjectDefaults(sent)
    return ProjectDefaults(await client.project_get(cwd=client.host_path(repository or "."), driver=driver))


def given(params: msgspec.Struct, context: typer.Context | None = None) -> dict[str, Any]:
    """As on the wire: the fields that are not at their default, and those whose flag was typed."""
    table: dict[str, Any] = msgspec.to_builtins(params)
    for field in msgspec.structs.fields(params):
        source = context and context.get_parameter_source(field.name.removesuffix("_seconds"))
        value = getattr(params, field.name)
        if source and source.name == "COMMANDLINE" and isinstance(value, int | float | str):
            table[field.encode_name] = value
    return table


def settings(words: Iterable[str] | None, usable: Iterable[str] = TABLES) -> dict[str, dict[str, Any]]:
    """The tables that `--set TABLE.KEY=VALUE` makes."""
    tables: dict[str, dict[str, Any]] = {name: {} for name in TABLES}
    for word in words or []:
        key, equals, text = word.partition("=")
        name, _, path = key.partition(".")
        if not equals or not path:
            raise InvalidParams(f"--set takes TABLE.KEY=VALUE, such as run.max_tokens=9000, not {key!r}.")
        if name not in usable:
            raise unknown_key(name, list(usable))
        _set(tables[name], type_info(TABLES[name]), path, text, f"{name}.")
    return tables


def _set(table: dict[str, Any], shape: Type, path: str, text: str, at: str) -> None:
    name, _, rest = path.partition(".")
    inner: Type = AnyType()
    for member in members(shape):
        if isinstance(member, StructType):
            field = find_field(member, name, at)
            name, inner = field.encode_name, field.type
        elif isinstance(member, DictType):
            inner = member.value_type
            if isinstance(inner, StrType):  # A label's name may hold dots.
                name, rest = path, ""
    if at == "sandbox.options.":
        name = camel_case(name)
    if not rest:
        table[name] = wire_names(_value(text, inner), inner, f"{at}{name}.")
        return
    if not isinstance(table.get(name), dict):
        table[name] = {}
    _set(table[name], inner, rest, text, f"{at}{name}.")


def _value(text: str, shape: Type) -> Any:
    """JSON, but text stays text where the param takes it. One word will do for a list of one."""
    kinds = {type(member) for member in members(shape)}
    try:
        value = json.loads(text, parse_constant=str)
    except ValueError:
        value = text
    if value is None and kinds != {StrType}:
        return None
    if StrType in kinds and not (ListType in kinds and isinstance(value, list)):
        return text
    return [text] if ListType in kinds and not isinstance(value, list) else value
