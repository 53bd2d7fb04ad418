"""How a browser gets in without ever being given the token: a ticket in the link, then a key."""

from __future__ import annotations

import secrets
import time
from collections.abc import Callable

from ..principal import Principal

TICKET_SECONDS = 120
KEY_SECONDS = 7 * 24 * 3600
_MOST_TICKETS = 16
"""Of one token. A new one ends the oldest."""


class Tickets:
    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        self._clock = clock
        self._tickets: dict[str, tuple[float, Principal]] = {}

    def new(self, principal: Principal) -> str:
        now, ticket = self._clock(), secrets.token_urlsafe(24)
        surplus = [each for each, (_, asker) in self._tickets.items() if asker is principal][:-_MOST_TICKETS]
        self._tickets = {
            each: found for each, found in self._tickets.items() if found[0] > now and each not in surplus
        }
        self._tickets[ticket] = now + TICKET_SECONDS, principal
        return ticket

    def spend(self, ticket: str) -> Principal | None:
        """Whoever asked for it."""
        expiry, principal = self._tickets.pop(ticket, (0, None))
        return principal if principal and expiry > self._clock() and not principal.ended else None
