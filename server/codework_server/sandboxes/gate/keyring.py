"""One sandbox's secrets, and the placeholders that stand for them."""

from __future__ import annotations

import os
import secrets
from collections.abc import Collection, Mapping

from msgspec.structs import replace

from codework_protocol.egress import Secret
from codework_protocol.errors import InvalidParams
from codework_protocol.sandboxes import CreateSandbox

from ...gateway.grants import PLACEHOLDER_MARK, Key
from ...gateway.rules import Rule
from .vendors import VENDOR_OF

LONGEST_VALUE = 16 << 10
MOST_SECRETS = 100
_SUBSCRIPTION = "sk-ant-oat"
"""Agents tell a subscription's token from a key by this start."""


def given_secrets(params: CreateSandbox) -> dict[str, Secret]:
    """With the vendors' keys that are among its variables."""
    env = {**params.options.get("env", {}), **params.env}
    keys = {name: Secret(value=value) for name, value in env.items() if name in VENDOR_OF and value.strip()}
    return keys | params.secrets


def without_secrets(params: CreateSandbox) -> CreateSandbox:
    """A sandbox's params as they may be stored, or copied."""
    if params.egress is None:
        return params

    def harmless(env: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in env.items() if name not in VENDOR_OF}

    own = params.options.get("env")
    options = params.options | ({"env": harmless(own)} if isinstance(own, dict) else {})
    return replace(params, secrets={}, env=harmless(params.env), options=options)


class Keyring:
    def __init__(self, keys: dict[str, Key]) -> None:
        self.keys = keys
        self.values = {
            placeholder: value
            for placeholder, key in keys.items()
            if key.from_env and (value := os.environ.get(key.from_env, "").strip())
        }
        """Those that are not stored. Like `keys`, by placeholder."""
        self.variables: Mapping[str, str] = {}
        """The sandbox's, as the host has them."""

    def held_by(self, borrower: str | None) -> dict[str, str]:
        """Placeholders by name. Those of None are the sandbox's own."""
        return {key.name: placeholder for placeholder, key in self.keys.items() if key.lent_to == borrower}

    def all_values(self) -> list[str]:
        return [key.value or self.values.get(placeholder, "") for placeholder, key in self.keys.items()]

    def set(self, name: str, secret: Secret) -> None:
        """A secret that exists keeps its placeholders, and its hosts unless it is given others."""
        value, own = _checked_value(name, secret), self.held_by(None)
        for host in secret.hosts:
            Rule.parse(host)
        if name not in own:
            if not secret.hosts and name not in VENDOR_OF:
                raise InvalidParams(f"The secret {name} needs `hosts`: those that may get its value.")
            if len(own) >= MOST_SECRETS:
                raise InvalidParams(f"A sandbox has at most {MOST_SECRETS} secrets.")
            self._add(Key(name=name, hosts=self._usual_hosts(name), usual_hosts=True), value)
        for placeholder, key in self.keys.items():
            if key.name == name:
                key.value, key.from_env, key.from_file = secret.value and value, secret.from_env, False
                self.values[placeholder] = value
                if secret.hosts:
                    key.hosts, key.usual_hosts = secret.hosts, False

    def remove(self, name: str) -> None:
        self._drop([placeholder for placeholder, key in self.keys.items() if key.name == name])

    def disguise(self, variables: Mapping[str, str]) -> dict[str, str]:
        """The variables with placeholders. A vendor's key that is no secret yet is from the `.env` file."""
        self.variables = variables
        found = {name: value.strip() for name, value in variables.items() if name in VENDOR_OF}
        self._drop([each for each, key in self.keys.items() if key.from_file and not found.get(key.name)])
        for name in found.keys() - self.held_by(None).keys():
            if found[name]:
                self._add(Key(name=name, hosts=[], usual_hosts=True, from_file=True), found[name])
        for placeholder, key in self.keys.items():
            if key.from_file:
                self.values[placeholder] = found[key.name]
            if key.usual_hosts and key.lent_to is None:
                key.hosts = self._usual_hosts(key.name)
        return {**variables, **self.held_by(None)}

    def lend(
        self, borrower: str, env: Mapping[str, str], names: Collection[str], hosts: list[str]
    ) -> dict[str, str]:
        """An agent's `env`, with placeholders of its own, by which its model calls are told from others.

        `names` are the variables that it takes its key from, and `hosts` those of a server chosen for it.
        """
        own, lent = self.held_by(None), self.held_by(borrower)
        vendors = {VENDOR_OF[name] for name in names if name in VENDOR_OF}
        for name in {*VENDOR_OF, *(names if hosts else ())}:
            vendor, given = VENDOR_OF.get(name), env.get(name, "").strip()
            wanted = vendor.hosts_in({**self.variables, **env}) if vendor else []
            wanted += hosts if name in names or vendor in vendors else []
            if name in lent:  # A new daemon has taken the run over.
                if given:
                    self.values.setdefault(lent[name], given)
            elif given and PLACEHOLDER_MARK not in given:
                self._add(Key(name=name, hosts=wanted, lent_to=borrower), given)
            elif name in own and name not in env:
                key = self.keys[own[name]]
                copy = replace(key, hosts=wanted if key.usual_hosts else key.hosts, lent_to=borrower)
                self._add(copy, key.value or self.values.get(own[name], ""))
        return {**env, **self.held_by(borrower)}

    def take_back(self, borrower: str) -> None:
        self._drop(self.held_by(borrower).values())

    def for_a_fork(self) -> dict[str, Secret]:
        return {
            key.name: Secret(
                value=key.value, from_env=key.from_env, hosts=[] if key.usual_hosts else key.hosts
            )
            for key in self.keys.values()
            if key.lent_to is None and not key.from_file
        }

    def _usual_hosts(self, name: str) -> list[str]:
        return VENDOR_OF[name].hosts_in(self.variables) if name in VENDOR_OF else []

    def _add(self, key: Key, value: str) -> None:
        start = f"{_SUBSCRIPTION}01-" if value.startswith(_SUBSCRIPTION) else ""
        placeholder = f"{start}{PLACEHOLDER_MARK}{secrets.token_hex(12)}"
        self.keys[placeholder], self.values[placeholder] = key, value

    def _drop(self, placeholders: Collection[str]) -> None:
        for placeholder in placeholders:
            del self.keys[placeholder]
            self.values.pop(placeholder, None)


def _checked_value(name: str, secret: Secret) -> str:
    """Without the line end that a file or a paste leaves on it."""
    if (secret.value is None) == (secret.from_env is None):
        raise InvalidParams(f"The secret {name} needs either `value` or `fromEnv`.")
    value = (os.environ.get(secret.from_env, "") if secret.from_env else secret.value or "").strip()
    if not value:
        why = f"the daemon has no variable {secret.from_env}" if secret.from_env else "its `value` is empty"
        raise InvalidParams(f"The secret {name} cannot be used: {why}.")
    if not value.isprintable() or len(value) > LONGEST_VALUE:
        raise InvalidParams(
            f"The secret {name} cannot go in an HTTP header. It must be one line of printable text, of at "
            f"most {LONGEST_VALUE} characters."
        )
    return value
