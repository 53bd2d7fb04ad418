"""Prints what the installed codework offers to programs, as a list of facts. It runs on the release too.

An argument gives the Python names to describe, in the form that it prints them. By default they are its own.
"""

import importlib
import inspect
import json
import sys
from importlib.metadata import entry_points

import msgspec
import typer

from codework_server.cli.main import app
from codework_server.config import Config

EXPORTING = [
    "codework_client",
    "codework_client.errors",
    "codework_protocol.errors",
    "codework_server.agents.adapters",
    "codework_server.agents.adapters.base",
    "codework_server.agents.tools",
    "codework_server.sandboxes.driver",
    "codework_server.sandboxes.drivers.memory",
    "codework_server.sandboxes.interface",
    "codework_shell.commands.declare",
    "codework_shell.runtime",
]
"""The modules that the release's manual names."""


def command_line(command, path):
    yield path
    for parameter in command.params:
        if parameter.param_type_name == "option":
            value = "" if parameter.is_flag else " VALUE"
            yield from (f"{path} {flag}{value}" for flag in parameter.opts + parameter.secondary_opts)
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{path} takes argument {number}" for number in range(1, len(arguments) + 1))
    for name in getattr(command, "commands", ()):
        _, inner, _ = command.resolve_command(typer.Context(command), [name])
        yield from command_line(inner, f"{path} {name}")


def parameters(function, path):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{path} takes argument {position}: {each.name}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{path}({each.name}=)"
            if each.default is not each.empty:
                yield f"{path} can go without {each.name}"


def python_name(value, path):
    yield path
    if inspect.isfunction(value):
        yield from parameters(value, path)
    elif inspect.isclass(value):
        if issubclass(value, BaseException):
            yield from (f"{path} is a {base.__name__}" for base in value.__mro__)
        fields = [name for base in value.__mro__ for name in inspect.get_annotations(base)]
        for name in {*dir(value), *fields}:
            if not name.startswith("_"):
                member = getattr(value, name, None)
                yield from python_name(member if inspect.isfunction(member) else None, f"{path}.{name}")


def exported(module):
    """Its `__all__`, or else the public functions and classes that it defines."""
    defined = [
        name for name, value in vars(module).items() if getattr(value, "__module__", 0) == module.__name__
    ]
    return getattr(module, "__all__", [name for name in defined if not name.startswith("_")])


def settings(kind, path):
    for field in getattr(kind, "fields", ()):
        yield f"{path}.{field.encode_name}"
        yield from settings(field.type, f"{path}.{field.encode_name}")


def facts(names):
    yield from command_line(typer.main.get_command(app), "codework")
    yield from settings(msgspec.inspect.type_info(Config), "config.toml")
    for group in ("codework.drivers", "codework.agents"):
        yield from (f"{group}: {each.name}" for each in entry_points(group=group))
    for module, name in names:
        if hasattr(found := importlib.import_module(module), name):
            yield from python_name(getattr(found, name), f"{module}.{name}")


if __name__ == "__main__":
    own = [(module, name) for module in EXPORTING for name in exported(importlib.import_module(module))]
    names = json.loads(sys.argv[1]) if sys.argv[1:] else own
    print(json.dumps({"names": names, "facts": list(facts(names))}))
