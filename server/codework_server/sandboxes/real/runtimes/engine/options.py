"""The options of the `docker` and `podman` drivers."""

from __future__ import annotations

import os
import posixpath
import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, field

from codework_protocol.base import Positive
from codework_protocol.errors import Forbidden, InvalidParams

from .....config import Policy
from ...layout import OWN, SPARE_HOME, WORKDIR
from ...mounts import Mount, Text
from ...options import BaseOptions
from ...planning import is_within

PORT = re.compile(r"(?:(?:(?P<address>.+):)?(?P<host>\d*):)?(?P<port>\d+)(?:/(?P<protocol>tcp|udp))?")

VOLUME = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]+):(?P<target>[^:]+)(?::(?P<mode>ro|rw))?", re.ASCII)
DEVICE = re.compile(r"(?P<source>/[^:]+)(?::(?P<target>/[^:]+))?(?::(?P<access>[rwm]{1,3}))?")


class ContainerOptions(BaseOptions, kw_only=True):
    image: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:@/-]*$")] | None = None
    user: Text | Annotated[int, Meta(ge=0)] | None = None
    network: Text | None = None
    mounts: list[Mount | str] = field(default_factory=list)
    ports: list[int | str] = field(default_factory=list)
    cpus: Annotated[float, Meta(ge=0.01, le=4096)] | None = None
    memory_bytes: Positive | None = None
    pids: Positive = 4096
    volumes: list[Text] = field(default_factory=list)
    shm_size: Positive | Annotated[str, Meta(pattern=r"^[1-9][0-9]*[kKmMgG]?[bB]?$")] | None = None
    groups: list[Text | Annotated[int, Meta(ge=0)]] = field(default_factory=list)
    devices: list[Text] = field(default_factory=list)
    runtime: Text | None = None
    shared_files: bool | None = None
    """Whether the engine sees this machine's files. If not, work is transferred. None finds out."""


def checked_mounts(options: ContainerOptions, root: str | None, policy: Policy) -> list[Mount]:
    """With both paths absolute, except that a volume has its name for the host's."""
    mounts = []
    for given in options.mounts:
        mount = _parse_mount(given) if isinstance(given, str) else given
        source, target = _source(mount.host_path, root, policy), _target(mount.sandbox_path)
        if mount.selinux and ":" in source + target:
            raise InvalidParams(f"A mount with an SELinux label cannot have a colon in its paths: {source}.")
        mounts.append(
            Mount(host_path=source, sandbox_path=target, read_only=mount.read_only, selinux=mount.selinux)
        )
    return mounts + [_volume(text, policy) for text in options.volumes]


def _volume(text: str, policy: Policy) -> Mount:
    found = VOLUME.fullmatch(text)
    if not found:
        raise InvalidParams(f"The volume {text!r} is not NAME:TARGET or NAME:TARGET:ro.")
    if policy.mount_roots is not None and not found["name"].startswith("codework-"):
        raise Forbidden("Under a policy with `mount_roots`, a volume's name must begin with `codework-`.")
    return Mount(
        host_path=found["name"], sandbox_path=_target(found["target"]), read_only=found["mode"] == "ro"
    )


def _parse_mount(text: str) -> Mount:
    source, target, flags = [*text.split(":", 2), "", ""][:3]
    given = set(flags.split(",")) - {""}
    if not source or not target or "\0" in text or not given <= {"ro", "rw", "z", "Z"}:
        raise InvalidParams(f"The mount {text!r} is not SOURCE:TARGET, with any of :ro, :z or :Z after it.")
    label: Literal["z", "Z"] | None = "Z" if "Z" in given else "z" if "z" in given else None
    return Mount(host_path=source, sandbox_path=target, read_only="ro" in given, selinux=label)


def _source(given: str, root: str | None, policy: Policy) -> str:
    path = os.path.join(root or "", os.path.expanduser(given))
    if not os.path.isabs(path):
        raise InvalidParams(
            f"The mount source {given!r} is relative, and there is no repository to start from."
        )
    if not is_within(path, policy.mount_roots):
        raise Forbidden(f"{given} is outside the `mount_roots` that the policy in config.toml allows.")
    if not os.path.exists(path):
        raise InvalidParams(f"The mount source {path} does not exist on the host.")
    return os.path.realpath(path)


def _target(given: str) -> str:
    if given.startswith("~/") and ".." not in given.split("/"):
        return posixpath.normpath(SPARE_HOME + given[1:])
    path = "/" + posixpath.normpath(posixpath.join(WORKDIR, given)).lstrip("/")
    if path in ("/", WORKDIR) or any(Path(path).is_relative_to(own) for own in (OWN, f"{WORKDIR}/.git")):
        raise InvalidParams(f"The mount target {given!r} would hide the sandbox's own files.")
    return path


def port_bindings(options: ContainerOptions) -> dict[str, list[dict[str, str]]]:
    """In the engine's form. A port is published on the host's loopback unless an address is given."""
    bindings: dict[str, list[dict[str, str]]] = {}
    for given in options.ports:
        found = PORT.fullmatch(str(given))
        if not found or not 0 < int(found["port"]) < 65536 or int(found["host"] or 0) > 65535:
            raise InvalidParams(f"The port {given!r} is not PORT, HOST_PORT:PORT or ADDRESS:HOST_PORT:PORT.")
        binding = {"HostIp": (found["address"] or "127.0.0.1").strip("[]"), "HostPort": found["host"] or ""}
        bindings.setdefault(f"{found['port']}/{found['protocol'] or 'tcp'}", []).append(binding)
    if bindings and options.network in ("none", "host"):
        raise InvalidParams(f"`ports` cannot be published with the network {options.network!r}.")
    return bindings


def device_mappings(options: ContainerOptions) -> list[dict[str, str]]:
    """In the engine's form."""
    mappings = []
    for given in options.devices:
        if not (found := DEVICE.fullmatch(given)):
            raise InvalidParams(f"The device {given!r} is not a path, with any of :TARGET and :rwm after it.")
        source, target, access = found.groups()
        mappings.append(
            {"PathOnHost": source, "PathInContainer": target or source, "CgroupPermissions": access or "rwm"}
        )
    return mappings


def check_devices(options: ContainerOptions, policy: Policy) -> None:
    for path in (each["PathOnHost"] for each in device_mappings(options)):
        if not is_within(path, policy.mount_roots):
            raise Forbidden(f"{path} is outside the `mount_roots` that the policy in config.toml allows.")
