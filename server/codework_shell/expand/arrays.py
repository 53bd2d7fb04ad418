"""Indexed and associative arrays. A subshell shares its parent's until it writes: see `owner`."""

from __future__ import annotations

from bisect import bisect_left

from codework_shell.expand.sizes import LARGE, batches, check_count, total_length
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps
from codework_shell.text import encode

_WIDEST_GAP = 8


class Indexed:
    """A sparse array: a list from index 0, in which None is a gap, and a table of the indices far beyond it.

    `end` is one more than its highest index, and `characters` is the length of all its values.
    """

    __slots__ = ("_far", "_in_order", "_near", "characters", "count", "end", "owner")

    def __init__(self, values: list[str] | None = None, owner: object = None) -> None:
        self._near: list[str | None] = [*values] if values else []
        self._far: dict[int, str] = {}
        self._in_order = True
        self.end = self.count = len(self._near)
        self.characters = total_length(values) if values else 0
        self.owner = owner

    def copy(self, owner: object) -> Indexed:
        copy = Indexed(None, owner)
        copy._near, copy._far, copy._in_order = self._near.copy(), self._far.copy(), self._in_order
        copy.end, copy.count, copy.characters = self.end, self.count, self.characters
        return copy

    def get(self, index: int) -> str | None:
        return self._near[index] if 0 <= index < len(self._near) else self._far.get(index)

    def first(self) -> str | None:
        return self.get(0)

    def set(self, index: int, value: str) -> None:
        near, far, old = self._near, self._far, None
        if index < len(near):
            old, near[index] = near[index], value
        elif not far and index - len(near) <= _WIDEST_GAP:
            near += [None] * (index - len(near))
            near.append(value)
        else:
            old, far[index] = far.get(index), value
            if old is None and index < self.end:
                self._in_order = False
        self.characters += len(value) - len(old or "")
        if old is None:
            self.count += 1
            if index >= self.end:
                self.end = index + 1
            if self.count > LARGE:
                check_count(self.count)

    def extend(self, values: list[str]) -> None:
        if self._far or len(values) == 1:
            for value in values:
                self.set(self.end, value)
            return
        if self.count + len(values) > LARGE:
            check_count(self.count + len(values))
        self.characters += total_length(values)
        self._near += values
        self.end, self.count = len(self._near), self.count + len(values)

    def remove(self, index: int) -> None:
        old, near = self.get(index), self._near
        if old is None:
            return
        if index < len(near):
            near[index] = None
        elif index + 1 < self.end:
            del self._far[index]
        else:
            self._ordered_far().popitem()
        self.count -= 1
        self.characters -= len(old)
        if index + 1 == self.end:
            while near and near[-1] is None:
                near.pop()
            self.end = next(reversed(self._far), len(near) - 1) + 1
        elif len(near) > 2 * _WIDEST_GAP * self.count:
            # As when the array is a queue: listing it must not cost more than what is left.
            self._far, self._near = dict(zip(self.indices(), self.values(), strict=True)), []

    def indices(self) -> list[int]:
        found: list[int] = []
        for number, batch in enumerate(batches(self._near)):
            found += [index for index, value in enumerate(batch, number * LARGE) if value is not None]
        return [*found, *self._ordered_far()]

    def keys(self) -> list[str]:
        keys: list[str] = []
        for batch in batches(self.indices()):
            keys += map(str, batch)
        return keys

    def values(self, start: int = 0, most: int | None = None) -> list[str]:
        """In order, from the first whose index is at least `start`."""
        if self.count == self.end == len(self._near):
            return self._near[start : None if most is None else start + most]  # type: ignore[return-value]
        found: list[str] = []
        for batch in batches(self._near[start:]):
            found += [value for value in batch if value is not None]
        far = self._ordered_far()
        found += list(far.values())[bisect_left(list(far), start) if start else 0 :]
        return found[:most]

    def _ordered_far(self) -> dict[int, str]:
        if not self._in_order:
            far = self._far
            self._far = {index: far[index] for batch in batches(sort_in_steps(list(far))) for index in batch}
            self._in_order = True
        return self._far


class Associative:
    """Lists its keys in the order of bash's hash table, which scripts' output shows."""

    __slots__ = ("_items", "_order", "characters", "owner")

    def __init__(self, items: dict[str, str] | None = None, owner: object = None) -> None:
        self._items = items or {}
        self._order: list[str] | None = None
        self.characters = sum(map(len, self._items)) + sum(map(len, self._items.values()))
        self.owner = owner

    def copy(self, owner: object) -> Associative:
        copy = Associative(None, owner)
        copy._items, copy.characters = self._items.copy(), self.characters
        return copy

    @property
    def count(self) -> int:
        return len(self._items)

    def get(self, key: str) -> str | None:
        return self._items.get(key)

    def first(self) -> str | None:
        return self._items.get("0")

    def set(self, key: str, value: str) -> None:
        old = self._items.get(key)
        if old is None:
            if len(self._items) > LARGE:
                check_count(len(self._items) + 1)
            self._order = None
        self._items[key] = value
        self.characters += len(value) + (len(key) if old is None else -len(old))

    def remove(self, key: str) -> None:
        if (old := self._items.pop(key, None)) is not None:
            self._order = None
            self.characters -= len(key) + len(old)

    def keys(self) -> list[str]:
        if self._order is None:
            self._order = in_hash_order(list(self._items), 1024)
        return self._order.copy()

    def values(self) -> list[str]:
        return [self._items[key] for batch in batches(self.keys()) for key in batch]


Array = Indexed | Associative


def in_hash_order(keys: list[str], buckets: int) -> list[str]:
    """The order in which bash walks a table that got these keys, and began with so many buckets."""
    entries: list[tuple[int, str]] = []
    for key in keys:
        if len(entries) >= 2 * buckets:
            entries = _walk(entries, buckets)
            buckets *= 4
        entries.append((_fnv1(key), key))
    return [key for _, key in _walk(entries, buckets)]


def _walk(entries: list[tuple[int, str]], buckets: int) -> list[tuple[int, str]]:
    chains: dict[int, list[tuple[int, str]]] = {}
    for entry in reversed(entries):
        tick()
        chains.setdefault(entry[0] % buckets, []).append(entry)
    walked = []
    for bucket in sort_in_steps(list(chains)):
        tick()
        walked += chains[bucket]
    return walked


def _fnv1(key: str) -> int:
    """Bash's hash of a key, which takes bytes as signed. Only the start of a very long key counts."""
    tick()
    value = 2166136261
    for byte in encode(key[:4096]):
        value = (value * 16777619 ^ (byte if byte < 128 else byte - 256)) & 0xFFFFFFFF
    return value
