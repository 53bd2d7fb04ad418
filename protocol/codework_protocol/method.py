"""One row of the method table."""

from dataclasses import dataclass
from enum import Enum
from typing import Generic, TypeVar

from .base import Params

P = TypeVar("P", bound=Params)
R = TypeVar("R")


class Need(Enum):
    """What a caller must be. Every id of an owned thing in the params is checked against it."""

    ANY = "any token"
    """It changes nothing, and shows nothing of another user's."""
    LIST = "any token, and shows the caller's own"
    """Dispatch sets the param `user`, and `sandboxId` for a token that is held to one. Filter by them."""
    VIEW = "the right to view what it names"
    USE = "the right to use what it names"
    OWN = "to own what it names"
    CREATE = "a token that is neither read-only nor held to a sandbox"
    SELF = "any token, and reaches no further than it"
    OVERSEE = "the admin, whose token may be read-only"
    ADMIN = "the admin"


READING = (Need.ANY, Need.LIST, Need.VIEW, Need.OVERSEE)
"""A read-only token is enough for these, and the audit log leaves them out."""


@dataclass(frozen=True, slots=True)
class Method(Generic[P, R]):
    name: str
    params: type[P]
    result: type[R]
    summary: str
    repeatable: bool = False
    """Whether a client may send it again when it cannot tell if the first try arrived."""
    need: Need | None = None
    """Without one, nobody may call it."""
    relieving: bool = False
    """It makes room, so it is served even at capacity and over the quota of calls."""


@dataclass(frozen=True, slots=True)
class Notification(Generic[R]):
    """Sent by the daemon on a connection that stays open."""

    name: str
    params: type[R]
    summary: str
