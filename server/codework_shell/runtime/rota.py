"""A queue in which parties take turns, and within a party its members do."""

from __future__ import annotations

from collections import OrderedDict, deque
from typing import Generic, TypeVar

T = TypeVar("T")


class Rota(OrderedDict[str, deque[T]], Generic[T]):
    """Holds only the parties that are waiting, so it is false when empty."""

    def add(self, party: str, member: T) -> None:
        if party not in self:
            self[party] = deque()
        self[party].append(member)

    def take(self) -> T:
        party, members = self.popitem(last=False)
        if len(members) > 1:
            self[party] = members
        return members.popleft()
