"""Checks the options of the `docker` and `podman` drivers."""

from __future__ import annotations

import re

from codework_protocol.drivers import ContainerOptions, Mount
from codework_protocol.errors import Forbidden, InvalidParams

from .....config import Policy
from ...planning import is_within
from ..callers_mounts import checked_target

PORT = re.compile(r"(?:(?:(?P<address>.+):)?(?P<host>\d*):)?(?P<port>\d+)(?:/(?P<protocol>tcp|udp))?")

VOLUME = re.compile(r"(?P<name>[A-Za-z0-9][\w.-]+):(?P<target>[^:]+)(?::(?P<mode>ro|rw))?", re.ASCII)
DEVICE = re.compile(r"(?P<source>/[^:]+)(?::(?P<target>/[^:]+))?(?::(?P<access>[rwm]{1,3}))?")


def checked_volume(text: str, policy: Policy) -> Mount:
    """With its name for the host's path."""
    found = VOLUME.fullmatch(text)
    if not found:
        raise InvalidParams(f"The volume {text!r} is not NAME:TARGET or NAME:TARGET:ro.")
    if policy.mount_roots is not None and not found["name"].startswith("codework-"):
        raise Forbidden("Under a policy with `mount_roots`, a volume's name must begin with `codework-`.")
    return Mount(
        host_path=found["name"], sandbox_path=checked_target(found["target"]), read_only=found["mode"] == "ro"
    )


def check_gated(options: ContainerOptions) -> None:
    if options.network not in (None, "none"):
        raise InvalidParams(
            f"The network {options.network!r} would go round the gateway. Leave it or `egress` out."
        )
    if options.ports:
        raise InvalidParams(
            "With `egress` there is no network to publish `ports` on. Use `codework forward`."
        )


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
