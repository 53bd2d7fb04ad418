"""Reads a `devcontainer.json`: its image or Dockerfile, its variables and its set-up commands."""

from __future__ import annotations

import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import json5
import msgspec
from msgspec import Struct

from codework_protocol.errors import InvalidParams
from codework_protocol.projects import WORKDIR
from codework_protocol.texts import decode_text

PLACES = (".devcontainer/devcontainer.json", ".devcontainer.json", ".devcontainer/*/devcontainer.json")
WITHOUT_EFFECT = ("$schema", "name")
REFERENCE = re.compile(r"\$\{((?:local|container)[A-Z]\w*|env(?=:)|devcontainerId)(?::([^}]*))?\}")
Command = str | list[str]
Commands = Command | dict[str, Command] | None


class _Build(Struct):
    dockerfile: str | None = None
    context: str | None = None
    args: dict[str, str] = {}
    target: str | None = None


class _File(Struct, rename="camel"):
    image: str | None = None
    build: _Build = msgspec.field(default_factory=_Build)
    docker_file: str | None = None
    context: str | None = None
    container_env: dict[str, str] = {}
    remote_env: dict[str, str | None] = {}
    on_create_command: Commands = None
    update_content_command: Commands = None
    post_create_command: Commands = None


@dataclass
class DevContainer:
    path: str
    """From the repository's top, like `context`."""
    image: str | None = None
    dockerfile: str | None = None
    """Its text."""
    context: str | None = None
    args: dict[str, str] = field(default_factory=dict)
    env: dict[str, str] = field(default_factory=dict)
    image_env: dict[str, str] = field(default_factory=dict)
    """Those that build on the image's own, such as PATH, in a Dockerfile's syntax."""
    passed: list[str] = field(default_factory=list)
    """The names of those that come from the host."""
    setup: list[str] = field(default_factory=list)
    unsupported: list[str] = field(default_factory=list)


def read_devcontainer(root: Path) -> DevContainer | None:
    path = next((each for place in PLACES for each in sorted(root.glob(place))), None)
    if path is None:
        return None
    try:
        written = json5.loads(_text_in(root, path))
        return _translate(root, path, written, msgspec.convert(written, _File))
    except (OSError, ValueError, RecursionError) as error:
        reason = str(error).replace("<string>:", "line ").rstrip(".")
        raise InvalidParams(f"{path} cannot be used: {reason}. --no-devcontainer goes without it.") from None


def _within(root: Path, path: Path) -> Path:
    if not (real := path.resolve()).is_relative_to(root):
        raise ValueError(f"{path} is outside the repository")
    return real


def _text_in(root: Path, path: Path) -> str:
    return decode_text(_within(root, path).read_bytes()).replace("\r\n", "\n")


def _translate(root: Path, path: Path, written: dict[str, Any], file: _File) -> DevContainer:
    found = DevContainer(str(path.relative_to(root)), file.image)
    for at, table, shape in (("", written, _File), ("build.", written.get("build", {}), _Build)):
        known = {*WITHOUT_EFFECT, *shape.__struct_encode_fields__}
        found.unsupported += [
            at + key for key, value in table.items() if key not in known and value not in ({}, [])
        ]

    def plain(key: str, text: str) -> str | None:
        text = text.replace("${containerWorkspaceFolder}", WORKDIR)
        if reference := REFERENCE.search(text):
            found.unsupported.append(f"{reference[0]} in {key}")
        return None if reference else text

    if dockerfile := file.build.dockerfile or file.docker_file:
        found.dockerfile = _text_in(root, path.parent / dockerfile)
        found.dockerfile += f"\nFROM {file.build.target}\n" if file.build.target else ""
        context = _within(root, path.parent / (file.build.context or file.context or "."))
        found.context = os.path.relpath(context, root)
        args = {name: plain(f"build.args.{name}", value) for name, value in file.build.args.items()}
        found.args = {name: value for name, value in args.items() if value is not None}
    for name, value in {**file.container_env, **file.remote_env}.items():
        if value is None:
            continue
        if value in (f"${{localEnv:{name}}}", f"${{env:{name}}}"):
            found.passed.append(name)
        elif (text := plain(name, re.sub(r"\$\{containerEnv:(\w+)\}", r"${\1}", value))) is not None:
            (found.image_env if "${containerEnv:" in value else found.env)[name] = text
    for commands in (file.on_create_command, file.update_content_command, file.post_create_command):
        for command in filter(None, commands.values() if isinstance(commands, dict) else [commands]):
            if line := plain(
                "a set-up command", command if isinstance(command, str) else shlex.join(command)
            ):
                found.setup.append(line)
    if any(re.search(r"\bsudo\b", line) for line in found.setup):
        found.unsupported.append("sudo in a set-up command (give that hook `sudo = true` instead)")
    return found
