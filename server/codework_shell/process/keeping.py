"""Charges a sandbox for what its sessions keep between scripts."""

from __future__ import annotations

from operator import itemgetter

from ..runtime import Execution, Share
from ..runtime.total import total
from .state import State

SESSION_BYTES = 16 * 1024
"""A session can always keep this much, so that it keeps its ordinary variables."""


class Keeping:
    __slots__ = ("_charges", "_share")

    def __init__(self, share: Share) -> None:
        self._share = share
        self._charges: dict[State, int] = {}

    def _set(self, session: State, size: int) -> int:
        before, self._charges[session] = self._charges.get(session, 0), size
        self._share.charged += size - before
        self._share.kept += size - before
        return before

    def lift(self, session: State) -> int:
        """While a script runs in it, which may replace what it kept. Returns what it was charged."""
        return self._set(session, 0)

    def end(self, session: State) -> None:
        self._set(session, 0)
        del self._charges[session]

    def settle(self, session: State, before: int, execution: Execution) -> None:
        """After a script. The session forgets its largest things until the rest fits."""
        session.family.stdin = None
        share, holdings = self._share, session.holdings()
        size = sum([each[0] for each in holdings]) - SESSION_BYTES
        if size <= 0 or session not in self._charges:
            return
        limit, reason = share.limits.memory_bytes, share.out_of_memory()
        # An eighth stays free, so that a command can still run.
        most = max(0, min(limit // 2, limit - limit // 8 - share.kept))
        if before + 4 * SESSION_BYTES < size <= most and not total.can_hold(0):
            most, reason = before, total.exceeded()
        for held, name, forget in sorted(holdings, key=itemgetter(0, 1), reverse=True) if size > most else ():
            forget(name)
            execution.notice(f"{reason}: the session has forgotten {name}")
            size -= held
            if size <= most:
                break
        self._set(session, max(0, size))
        share.grown = max(0, share.grown - max(0, size - before))
