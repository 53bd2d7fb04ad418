"""Where variables are kept.

Each name has its visible value in one table, and a function's frame holds what its locals hide. So a
read is one look-up, and so is a write to any name that is not `guarded`.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from codework_shell.expand.arrays import Array, Associative, Indexed
from codework_shell.expand.sizes import batches
from codework_shell.sorting import sort_in_steps
from codework_shell.syntax.words import is_name

INDEXED, ASSOCIATIVE, INTEGER, REFERENCE, READONLY, TRACE, EXPORT, CAPITAL, LOWER, UPPER = (
    1 << bit for bit in range(10)
)
FLAGS = {letter: 1 << bit for bit, letter in enumerate("aAinrtxclu")}
"""Each attribute by its letter, in the order that `declare -p` prints them."""
_ENTRY_BYTES = 120


class Reference(NamedTuple):
    """The value of a nameref."""

    target: str


class Dynamic(NamedTuple):
    """A variable that the shell computes, such as `RANDOM`. Both functions take the scope."""

    read: Callable[[Any], str | Array | None]
    write: Callable[[Any, str], None] | None = None


Value = str | int | Indexed | Associative | Reference | Dynamic | None
"""Arithmetic stores integers, which stand for their decimal text. None is declared but unset."""

Binding = tuple[Value, int]
"""A value and its flags."""
Frame = dict[str, Binding | None]
"""What each name was, before the frame bound it. None if it did not exist."""


class TemporaryFrame(dict[str, Binding | None]):
    """The assignments in front of one command."""


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


_EVERYTHING = _Everything()


class Variables:
    __slots__ = ("flags", "frames", "guarded", "owner", "values")

    def __init__(self, values: dict[str, Value], flags: dict[str, int]) -> None:
        self.values = values
        self.flags = flags
        """Has an entry for each variable that has attributes or is not a plain scalar."""
        self.guarded: Container[str] = flags
        self.frames: list[Frame] = []
        self.owner = object()
        """Marks the arrays that may be changed in place."""

    def fork(self) -> Variables:
        """A copy for a subshell. If the parent runs on meanwhile, it must call `disown_arrays`."""
        child = Variables(self.values.copy(), self.flags.copy())
        if self.frames:
            # The child never returns, so an outer frame that is empty will stay so.
            own = self.function_frame()
            child.frames = [type(frame)(frame) for frame in self.frames if frame or frame is own]
        if self.guarded is _EVERYTHING:
            child.guarded = _EVERYTHING
        return child

    def disown_arrays(self) -> None:
        self.owner = object()

    def guard_everything(self, on: bool) -> None:
        self.guarded = _EVERYTHING if on else self.flags

    def set_flags(self, name: str, flags: int) -> None:
        if flags or isinstance(self.values.get(name), Dynamic):
            self.flags[name] = flags
        else:
            self.flags.pop(name, None)

    def bind(self, name: str, binding: Binding | None) -> None:
        if binding is None:
            self.values.pop(name, None)
            self.flags.pop(name, None)
        else:
            self.values[name] = binding[0]
            self.set_flags(name, binding[1])

    def binding(self, name: str) -> Binding | None:
        return (self.values[name], self.flags.get(name, 0)) if name in self.values else None

    def pop_frame(self) -> None:
        for name, hidden in self.frames.pop().items():
            if hidden is None and name not in self.flags:
                self.values.pop(name, None)
            else:
                self.bind(name, hidden)

    def exchange_frame(self) -> None:
        """Swaps what the innermost frame has bound with what it hides. A second call swaps them back."""
        frame = self.frames[-1]
        for name, hidden in frame.items():
            frame[name] = self.binding(name)
            self.bind(name, hidden)

    def function_frame(self) -> Frame | None:
        for frame in self.frames[::-1]:
            if not isinstance(frame, TemporaryFrame):
                return frame
        return None

    def make_local(self, name: str, frame: Frame) -> None:
        """A new local is unset, unless it was assigned in front of the call. It inherits only export."""
        if name in frame:
            return
        frame[name] = self.binding(name)
        holder = self._holder(name, frame)
        if not isinstance(holder, TemporaryFrame):
            self.values[name] = None
            self.set_flags(name, self.flags.get(name, 0) & EXPORT)
        elif self._depth(holder) > self._depth(frame):
            frame[name] = holder.pop(name)

    def remove(self, name: str) -> None:
        """A local of the running function stays local. Unsetting any other uncovers the outer variable."""
        holder = self._holder(name)
        if holder is None:
            self.bind(name, None)
        elif holder is self.function_frame():
            self.bind(name, (None, 0))
        else:
            self.bind(name, holder.pop(name))

    def keep_temporary(self, name: str) -> None:
        """Lets an assignment in front of the running builtin outlast it."""
        if self.frames and type(self.frames[-1]) is TemporaryFrame:
            self.frames[-1].pop(name, None)

    def bind_global(self, name: str, binding: Binding) -> None:
        for frame in self.frames:
            if name in frame:
                frame[name] = binding
                return
        self.bind(name, binding)

    @contextmanager
    def global_view(self, name: str) -> Iterator[None]:
        """Shows the global variable of this name for a moment."""
        outermost = next((frame for frame in self.frames if name in frame), None)
        if outermost is None:
            yield
            return
        visible = self.binding(name)
        self.bind(name, outermost[name])
        try:
            yield
        finally:
            outermost[name] = self.binding(name)
            self.bind(name, visible)

    def names(self) -> list[str]:
        """Sorted. The environment can hold other names, which are only passed on."""
        names = [name for batch in batches(list(self.values)) for name in batch if is_name(name)]
        return sort_in_steps(names)

    def exported_text(self, name: str) -> str | None:
        """Of a variable that is marked for export. A program gets no array."""
        value = self.values.get(name)
        if value is None:
            value = self._hidden_export(name)
        if isinstance(value, Reference):
            return value.target
        return str(value) if isinstance(value, str | int) else None

    def _hidden_export(self, name: str) -> Value:
        for frame in self.frames[::-1]:
            if (hidden := frame.get(name)) and hidden[0] is not None and hidden[1] & EXPORT:
                return hidden[0]
        return None

    def _holder(self, name: str, ignored: Frame | None = None) -> Frame | None:
        for frame in self.frames[::-1]:
            if name in frame and frame is not ignored:
                return frame
        return None

    def _depth(self, frame: Frame) -> int:
        return next(depth for depth, other in enumerate(self.frames) if other is frame)


def flag_letters(flags: int) -> str:
    return "".join(letter for letter, flag in FLAGS.items() if flags & flag)


def approximate_size(value: Value) -> int:
    """In bytes, with the entry of a table that holds it."""
    if isinstance(value, Indexed | Associative):
        return _ENTRY_BYTES * (value.count + 1) + value.characters
    return _ENTRY_BYTES + (value.__sizeof__() if isinstance(value, str) else 0)
