"""Who is calling, and what they are granted. Any part of the daemon may import this."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from codework_protocol.base import ADMIN, Params
from codework_protocol.errors import Forbidden, LimitExceeded
from codework_protocol.method import READING, Need
from codework_protocol.users import Quota, TokenInfo, UserPolicy

_DAY = 24 * 3600
_CURES = {
    "sandboxes": "Close one",
    "runs": "Wait for one to end",
    "calls": "Wait for one to end",
    "memory_bytes": "Delete files or close a sandbox",
    "disk_bytes": "Delete files or close a sandbox",
    "cost_usd_per_day": "Wait until midnight UTC",
}


class Spending:
    """What a user's runs have cost since midnight in UTC. It is ahead of the ledger."""

    _day = _cost = 0.0

    @property
    def today(self) -> float:
        return self._cost if self._day == time.time() // _DAY else 0

    def add(self, cost: float) -> None:
        self._day, self._cost = time.time() // _DAY, self.today + cost

    def at_least(self, cost: float) -> None:
        self.add(max(0, cost - self.today))


@dataclass(slots=True, eq=False)
class Account:
    """A user's settings, with the default's filled in. It is changed in place, so it is never stale."""

    user: str
    name: str | None = None
    email: str | None = None
    quota: Quota = field(default_factory=Quota)
    policy: UserPolicy = field(default_factory=UserPolicy)
    spent: Spending = field(default_factory=Spending)
    mirrors: Path | None = None
    """The folder of the user's mirrors. The admin needs none to be named."""

    @property
    def author(self) -> dict[str, str]:
        """The variables that put the user's name on commits. The admin has the host's."""
        if self.name is None or self.email is None:
            return {}
        parts = (("NAME", self.name), ("EMAIL", self.email))
        return {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in parts}

    def refusal(self, quota: str, wanted: float) -> LimitExceeded | None:
        """`quota` is a field of `Quota`, and `wanted` is what the user would have of it."""
        most = getattr(self.quota, quota)
        if most is None or wanted <= most:
            return None
        name = _wire_name(Quota, quota)
        text = f"The user {self.user} is at the quota `{name}`, {most}."
        return LimitExceeded(f"{text} {_CURES[quota]}, or ask the admin for more.", limit=name, quota=name)

    def check(self, quota: str, wanted: float) -> None:
        if refusal := self.refusal(quota, wanted):
            raise refusal


@dataclass(frozen=True, slots=True)
class Owned:
    """Whose a thing is."""

    user: str | None
    """None if it is part of its sandbox, and so open to all with whom that is shared."""
    sandbox_id: str | None = None
    """The sandbox that it is, or that it works in."""
    key: str | None = None
    """Of a sandbox. Unlike its id, this is never used again."""
    shares: Mapping[str, str] = field(default_factory=dict)
    """Of a sandbox: `use` or `view`, by user."""


@dataclass(slots=True, eq=False)
class Principal:
    """A user, as far as one token lets them act. All calls with that token share it."""

    account: Account
    token: TokenInfo | None = None
    """None for the home's token, the unix socket and stdio, and for work that outlived its call."""
    sandbox_key: str | None = None
    """Of the one sandbox that the token is held to."""
    revoked: bool = False

    @property
    def user(self) -> str:
        return self.account.user

    @property
    def held_to(self) -> str | None:
        return self.token.sandbox_id if self.token else None

    @property
    def read_only(self) -> bool:
        return self.token is not None and self.token.read_only

    @property
    def admin(self) -> bool:
        """A token of the admin's that is held to a sandbox has no more rights than a user's."""
        return self.account.user == ADMIN and self.sandbox_key is None

    @property
    def seconds_left(self) -> float | None:
        return self.token.expires_at - time.time() if self.token and self.token.expires_at else None

    @property
    def ended(self) -> bool:
        return self.revoked or ((left := self.seconds_left) is not None and left <= 0)

    def may_call(self, need: Need | None) -> bool:
        if need is None or (need in (Need.ADMIN, Need.OVERSEE) and not self.admin):
            return False
        if self.held_to is not None and need in (Need.CREATE, Need.OWN):
            return False
        return need in READING or need is Need.SELF or not self.read_only

    def access(self, sandbox: Owned) -> str | None:
        """`own`, `use`, `view`, or None if the sandbox does not exist for this caller."""
        found = "own" if self.user in (sandbox.user, ADMIN) else sandbox.shares.get(self.user)
        if self.sandbox_key is None:
            return found
        if self.sandbox_key != sandbox.key:
            return None
        return "use" if found == "own" else found

    def may_use(self, sandbox: Owned) -> bool:
        return not self.ended and self.access(sandbox) in ("own", "use")

    def has(self, grant: str, value: object) -> bool:
        """`grant` is the name of a list in `UserPolicy`."""
        patterns = getattr(self.account.policy, grant) or ()
        return self.admin or (isinstance(value, str) and any(matches(value, each) for each in patterns))

    def require(self, grant: str, value: object, noun: str) -> None:
        if not self.has(grant, value):
            raise not_granted(f"The {noun} {value!r}", grant)

    def require_url(self, grant: str, url: str, noun: str) -> None:
        """No patterns but `*` alone: text that matches one could still name any host."""
        granted = {each.rstrip("/") for each in getattr(self.account.policy, grant) or ()}
        if not (self.admin or granted & {url.rstrip("/"), "*"}):
            raise not_granted(f"That {noun}", grant)

    def has_mirror(self, path: object) -> bool:
        """Only the very top of one counts: below it are files that the user wrote, perhaps a `.git` too."""
        if not isinstance(path, str) or "\0" in path:
            return False
        return Path(path).parent.parent == self.account.mirrors and ".." not in Path(path).parts

    def require_merge(self, repository: str | None, into: str) -> None:
        if not self.has_mirror(repository):
            self.require("merge_into", into, "target branch")

    def require_below(self, grant: str, path: object) -> None:
        """For a path of the host. The answer is the same whether or not it exists."""
        if self.admin or (grant == "repositories" and self.has_mirror(path)):
            return
        if isinstance(path, str) and os.path.isabs(path) and "\0" not in path:
            real, roots = Path(os.path.realpath(path)), getattr(self.account.policy, grant) or ()
            if any(os.path.isabs(root) and real.is_relative_to(os.path.realpath(root)) for root in roots):
                return
        raise not_granted(f"The host's path {path!r}", grant)


def not_granted(what: str, grant: str) -> Forbidden:
    name = _wire_name(UserPolicy, grant)
    return Forbidden(f"{what} is not granted to you. The admin can add it to `policy.{name}`.", grant=name)


def _wire_name(shape: type[Params], name: str) -> str:
    return shape.__struct_encode_fields__[shape.__struct_fields__.index(name)]


def matches(value: str, pattern: str) -> bool:
    """Only `*` is special: `fnmatch` would take the brackets of an IPv6 address for a set."""
    first, *parts = pattern.split("*")
    if not parts or not value.startswith(first):
        return value == first
    rest = value[len(first) :]
    for part in filter(None, parts[:-1]):
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return rest.endswith(parts[-1])


HOME = Principal(Account(ADMIN))
"""Whoever can read the daemon's home."""

_current = ContextVar("principal", default=HOME)
current = _current.get
"""For whom this task works. Dispatch sets it for each call, and a task inherits it from its starter."""


@contextmanager
def acting_as(principal: Principal) -> Iterator[None]:
    before = _current.set(principal)
    try:
        yield
    finally:
        _current.reset(before)
