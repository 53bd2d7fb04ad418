"""What can be proved about a pattern from its tree.

The standard `re` is the cheapest engine to call, but it backtracks, cannot be interrupted, and
takes the first match where POSIX takes the longest. `analyse` bounds its work and says whether
the two rules agree, so that it is used only where neither matters.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, groupby
from typing import NamedTuple

from codework_shell.patterns.alphabet import single
from codework_shell.patterns.tree import (
    Assertion,
    Atomic,
    Backreference,
    Call,
    Chars,
    Choice,
    Concat,
    Exotic,
    Group,
    Keep,
    Look,
    Node,
    Place,
    Repeat,
    children,
    flatten,
    sequence,
    walk,
)
from codework_shell.runtime import tick
from codework_shell.tuning import FAST_PATHS
from codework_shell.tuning import step as step_size

# The most steps that one call may take on the loop: about ten milliseconds at worst.
STEP_BUDGET = step_size(1_000_000, tiny=200) if FAST_PATHS else 0
_MAX_COMPARED_BRANCHES = 32


class Cost(NamedTuple):
    """At most `factor * n ** degree` steps, on n characters."""

    factor: float
    degree: int

    def plus(self, other: Cost) -> Cost:
        return Cost(self.factor + other.factor, max(self.degree, other.degree))

    def times(self, other: Cost) -> Cost:
        return Cost(self.factor * other.factor, self.degree + other.degree)

    def longest_text(self) -> int:
        """The length of the longest text that fits the budget; -1 if none does."""
        if self.factor > STEP_BUDGET:
            return -1
        return int((STEP_BUDGET / self.factor) ** (1 / max(self.degree, 1)))


_STEP = Cost(1, 0)
_SCAN = Cost(1, 1)
_UNBOUNDED = Cost(math.inf, 1)


@dataclass(frozen=True, slots=True)
class _Rest:
    """What is left of a pattern from some point on."""

    first: int  # The characters that it can consume next.
    can_fail: bool
    cost: Cost  # Of one attempt, not counting the characters of the match that it finds.


class Analysis(NamedTuple):
    cost: Cost  # Of finding every match in a text.
    first_is_longest: bool


class _Walker:
    """Walks a pattern from its end, noting each choice that the next character does not decide."""

    def __init__(self, universe: int) -> None:
        self.universe = universe
        self.ambiguities = 0

    def before(self, node: Node, rest: _Rest) -> _Rest:
        tick()
        match node:
            case Chars(mask):
                return _Rest(mask & self.universe, True, rest.cost.plus(_STEP))
            case Concat(items):
                for item in reversed(items):
                    rest = self.before(item, rest)
                return rest
            case Group(body):
                return self.before(body, rest)
            case Atomic(body):
                return replace(self.before(body, replace(rest, can_fail=True)), can_fail=True)
            case Choice(items):
                return self._choice(items, rest)
            case Repeat():
                return self._repeat(node, rest)
            case Assertion() | Keep():
                return _Rest(rest.first, True, rest.cost.plus(_STEP))
            case Backreference():
                return _Rest(self.universe, True, rest.cost.plus(_SCAN))
            case Look(body):
                inner = self.before(body, _Rest(0, True, _STEP)).cost
                return _Rest(self.universe, True, rest.cost.plus(inner))
            case Exotic() | Call():
                return _Rest(self.universe, True, _UNBOUNDED)

    def _choice(self, items: Sequence[Node], rest: _Rest) -> _Rest:
        first, overlap, can_fail, total, worst = 0, 0, True, Cost(0, 0), 0.0
        for item in items:
            branch = self.before(item, rest)
            overlap |= first & branch.first
            first |= branch.first
            can_fail &= branch.can_fail
            total, worst = total.plus(branch.cost), max(worst, branch.cost.factor)
        if any(map(can_be_empty, items)) or (overlap and not _prefix_free(items)):
            self.ambiguities += 1
            return _Rest(first, can_fail, total)
        return _Rest(first, can_fail, total if overlap else Cost(worst + len(items), total.degree))

    def _repeat(self, node: Repeat, rest: _Rest) -> _Rest:
        known = self.ambiguities
        body_first = first_characters(node.body) & self.universe
        again = body_first if node.most != 1 else 0
        body = self.before(node.body, _Rest(rest.first | again, True, _STEP))
        tangled = self.ambiguities > known or can_be_empty(node.body)
        competes = node.least != node.most and bool(body_first & rest.first)
        self.ambiguities += tangled or competes
        rounds = _SCAN if node.most is None else Cost(max(node.most, 1), 0)
        if node.most == 1:
            cost = body.cost.plus(_STEP).times(rest.cost) if tangled else body.cost.plus(rest.cost)
            cost = cost.plus(rest.cost) if tangled or competes else cost
        elif tangled:
            cost = _UNBOUNDED
        elif isinstance(node.body, Chars) and not rest.can_fail:
            cost = rest.cost.plus(Cost(node.least + 1, 0))
        else:
            cost = body.cost.times(rounds)
            if not any(isinstance(inner, Look | Backreference) for inner in walk(node.body)):
                # The rounds share the text between them, so a scan in the body adds no degree.
                cost = Cost(cost.factor, max(body.cost.degree, rounds.degree))
            cost = cost.plus(rest.cost.times(rounds) if competes else rest.cost)
        optional = node.least == 0 or can_be_empty(node.body)
        return _Rest(body.first | (rest.first if optional else 0), rest.can_fail or node.least > 0, cost)


def _prefix_free(items: Sequence[Node]) -> bool:
    """Whether the branches are plain strings, of which at most one can match at a place."""
    if len(items) > _MAX_COMPARED_BRANCHES:
        return False
    strings = [[step.mask for step in sequence(item) if isinstance(step, Chars)] for item in items]
    if any(len(masks) != len(sequence(item)) for masks, item in zip(strings, items, strict=True)):
        return False
    return not any(all(map(int.__and__, one, other)) for one, other in combinations(strings, 2))


def can_be_empty(node: Node) -> bool:
    match node:
        case Chars():
            return False
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(body, least):
            return least == 0 or can_be_empty(body)
        case Concat() | Group() | Atomic():
            return all(map(can_be_empty, children(node)))
    return True


def first_characters(node: Node, backwards: bool = False) -> int:
    """A mask that holds the first character of every match, or the last one."""
    match node:
        case Chars(mask):
            return mask
        case Assertion() | Keep() | Look():
            return 0
        case Backreference() | Exotic() | Call():
            return -1
    mask = 0
    for child in children(node)[:: -1 if backwards else 1]:
        mask |= first_characters(child, backwards)
        if isinstance(node, Concat) and not can_be_empty(child):
            break
    return mask


def _is_chain(steps: Sequence[Node]) -> bool:
    """Whether the pattern only repeats single characters. Greedy is then longest: a path that
    ended later would have to overtake the greedy one within some repeat, which could have joined it.
    """
    return all(
        isinstance(step, Chars | Assertion)
        or (isinstance(step, Repeat) and isinstance(step.body, Chars) and not step.lazy)
        for step in steps
    )


def _has_guard(steps: Sequence[Node], universe: int) -> bool:
    """Whether every attempt starts by needing a character that no repeat can consume.

    Each attempt then ends within a few more such characters, so attempts hardly overlap.
    """
    repeated = 0
    for node in walk(Concat(tuple(steps))):
        if isinstance(node, Backreference | Look):
            return False
        if isinstance(node, Repeat) and node.most != 1:
            for inner in walk(node):
                repeated |= inner.mask if isinstance(inner, Chars) else 0
    for step in steps:
        if not isinstance(step, Chars | Assertion):
            break
        if isinstance(step, Chars) and not step.mask & repeated & universe:
            return True
    return False


def analyse(root: Node, universe: int, by_line: bool) -> Analysis:
    """`universe` is the mask of the characters that the text may hold."""
    walker = _Walker(universe)
    attempt = walker.before(root, _Rest(0, False, _STEP)).cost
    steps = flatten(root)
    start, end = (Place.LINE_START, Place.LINE_END) if by_line else (Place.TEXT_START, Place.TEXT_END)
    shared = steps[:1] == [Assertion(start)] or (attempt.degree == 1 and _has_guard(steps, universe))
    cost = Cost(attempt.factor, max(attempt.degree, 1)) if shared else attempt.times(_SCAN)
    lazy = any(isinstance(node, Repeat) and node.lazy for node in walk(root))
    decided = not walker.ambiguities and not lazy
    # Engines differ on what a group holds after a round that matched nothing.
    settled = not any(isinstance(node, Repeat) and can_be_empty(node.body) for node in walk(root))
    return Analysis(cost, decided or _is_chain(steps) or (settled and steps[-1:] == [Assertion(end)]))


def literal_runs(root: Node, highest: int) -> tuple[list[str], bool]:
    """The strings that every match holds, and whether the pattern is nothing but one of them."""
    codes = [single(step.mask) if isinstance(step, Chars) else None for step in flatten(root)]
    codes = [code if code is not None and code <= highest else None for code in codes]
    runs = [
        "".join(chr(code or 0) for code in run)
        for is_literal, run in groupby(codes, lambda code: code is not None)
        if is_literal
    ]
    return runs, None not in codes


def unrolled_size(node: Node, universe: int = 0) -> int:
    """How many nodes the pattern has once its counted repeats are written out.

    A set counts once more for each of its ranges that lies beyond ASCII and within `universe`.
    """
    tick()
    if isinstance(node, Chars):
        wide = (node.mask & universe) >> 128
        return 1 + (wide ^ wide >> 1).bit_count() // 2
    size = 1 + sum([unrolled_size(child, universe) for child in children(node)])
    return size * max(node.least, node.most or 1) if isinstance(node, Repeat) else size


def _leading_calls(node: Node) -> set[int]:
    """The groups that a node may call before it has consumed anything."""
    tick()
    if isinstance(node, Call):
        return {node.index}
    calls: set[int] = set()
    for child in children(node):
        calls |= _leading_calls(child)
        if isinstance(node, Concat) and not can_be_empty(child):
            break
    return calls


def may_recurse_forever(root: Node) -> bool:
    """Whether a group may call itself without consuming a character."""
    bodies = {0: root} | {node.index: node.body for node in walk(root) if isinstance(node, Group)}
    try:
        TopologicalSorter({index: _leading_calls(body) for index, body in bodies.items()}).prepare()
    except CycleError:
        return True
    return False
