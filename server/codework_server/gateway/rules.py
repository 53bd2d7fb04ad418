"""Which hosts and addresses a list allows. Nothing here touches the network."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from codework_protocol.egress import PRESETS, Egress
from codework_protocol.errors import InvalidParams

Address = IPv4Address | IPv6Address
WEB_PORTS = (80, 443)

_AUTHORITY = re.compile(r"(?:\[(?P<bracketed>[^\]]+)\]|(?P<host>[^:]+))(?::(?P<port>[0-9]{1,5}|\*))?")
# A last label that is a number would be read as an address, as in 127.1 or 0x7f000001.
_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*(?!([0-9]+|0x[0-9a-f]*)$)[a-z0-9_-]{1,63}")
_NAT64 = IPv6Network("64:ff9b::/96")
_CLOUD_SERVICES = (IPv4Network("168.63.129.16/32"), IPv4Network("192.0.0.0/24"))
"""Azure's and Oracle's services for the machine itself are at addresses that Python may call global."""


@dataclass(frozen=True, slots=True)
class Target:
    host: str
    """A name in lower-case ASCII, or an address."""
    port: int

    @classmethod
    def parse(cls, authority: str, default_port: int) -> Target:
        """Raises `ValueError`."""
        host, port = _split(authority)
        address = address_of(host)
        return cls(str(address) if address else _name(host), _port(port) if port else default_port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True, slots=True)
class Rule:
    hosts: str | IPv4Network | IPv6Network
    """A name, `*.DOMAIN`, `*`, or addresses."""
    ports: Sequence[int] | None
    """None is any."""

    @classmethod
    def parse(cls, text: str, default_ports: Sequence[int] | None = WEB_PORTS) -> Rule:
        try:
            host, port = _split(text.strip())
            ports = default_ports if not port else None if port == "*" else (_port(port),)
            if address := address_of(host):
                return cls(ip_network(address), ports)
            if "/" in host:
                return cls(ip_network(host, strict=False), ports)
            if host.startswith("*."):
                return cls(f"*.{_name(host[2:])}", ports)
            return cls(host if host == "*" else _name(host), ports)
        except ValueError:
            raise InvalidParams(
                f"{text.rpartition('@')[2]!r} is not HOST, *.DOMAIN, an address or a range, with an optional "
                ":PORT or :*. Leave out any scheme and path."
            ) from None

    def matches(self, target: Target) -> bool:
        if self.ports is not None and target.port not in self.ports:
            return False
        address = address_of(target.host)
        if not isinstance(self.hosts, str):
            return address is not None and address in self.hosts
        if self.hosts.startswith("*"):
            return target.host.endswith(self.hosts[1:])
        return target.host == self.hosts


class Refusal(Exception):
    def __init__(self, reason: str, cure: Iterable[Target] = ()) -> None:
        super().__init__(reason)
        self.cure = [str(each) for each in cure]


class AllowList:
    def __init__(self, egress: Egress) -> None:
        for name in egress.presets:
            if name not in PRESETS:
                close = "".join(f" Is it {each}?" for each in difflib.get_close_matches(name, PRESETS, 1))
                raise InvalidParams(f"There is no preset {name!r}.{close} There are {', '.join(PRESETS)}.")
        entries = [*egress.allow, *(host for name in egress.presets for host in PRESETS[name])]
        self.rules = [Rule.parse(each) for each in entries]

    def names(self, target: Target) -> bool:
        return any(rule.matches(target) for rule in self.rules)

    def check_name(self, target: Target) -> None:
        """Comes before any look-up, or a name could carry data out to its DNS server."""
        if not self.names(target):
            raise Refusal("it is not in `egress.allow`", [target])

    def check_address(self, target: Target, address: Address, is_own: bool, daemon_port: int | None) -> None:
        """`is_own` says that the address is one of this machine's."""
        address = _unmapped(address)
        if target.port == daemon_port and (is_own or address.is_loopback or address.is_unspecified):
            raise Refusal("it is the daemon's own port")
        if is_public(address) and not is_own:
            return
        named = Target(str(address), target.port)
        if not any(rule.matches(named) for rule in self.rules if not isinstance(rule.hosts, str)):
            raise Refusal(f"{address} is a local or private address that no entry names", [named])


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped
        if inner := inner or address.sixtofour:
            return is_public(inner)
        if address.is_site_local:
            return False
    if any(address in each for each in _CLOUD_SERVICES):
        return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


def address_of(host: str) -> Address | None:
    try:
        return _unmapped(ip_address(host)) if "%" not in host else None
    except ValueError:
        return None


def _unmapped(address: Address) -> Address:
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address


def _split(authority: str) -> tuple[str, str | None]:
    found = _AUTHORITY.fullmatch(authority)
    return (found["bracketed"] or found["host"], found["port"]) if found else (authority, None)


def _name(host: str) -> str:
    name = host.removesuffix(".").encode("idna").decode().lower()
    if len(name) > 253 or not _NAME.fullmatch(name):
        raise ValueError(host)
    return name


def _port(text: str) -> int:
    if not 0 < int(text) < 65536:
        raise ValueError(text)
    return int(text)
