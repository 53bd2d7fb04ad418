"""The window functions. Each turns the rows of a group into one value for each row."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, groupby, repeat, takewhile
from operator import eq, itemgetter
from typing import NamedTuple

from codework_shell.sorting import sort_in_steps

from ....context import CommandError, Unsupported
from ...jq.memory import paced
from .accumulators import Moments, Sum
from .aggregates import AGGREGATES, Plan
from .compiler import Compiler
from .parser import Apply, Clause
from .registry import Code, Frame, check_arity
from .values import Number, Value, is_empty, natural, number, string

Frames = Iterator[Frame]
Window = Callable[[Frames], Iterator[Value]]


def _numbers(frames: Frames, expr: Code) -> Iterator[Number]:
    return (number(expr(frame)) for frame in frames)


def _running_sum(frames: Frames, expr: Code) -> Iterator[Value]:
    total = Sum()
    for term in _numbers(frames, expr):
        total.add(term)
        yield total.total()


def _lag(frames: Frames, expr: Code, steps: int = 1, default: Code | None = None) -> Iterator[Value]:
    earlier: deque[Frame] = deque()
    for frame in frames:
        earlier.append(frame)
        yield expr(earlier.popleft()) if len(earlier) > steps else default(frame) if default else None


def _lead(frames: Frames, expr: Code, steps: int = 1, default: Code | None = None) -> Iterator[Value]:
    waiting: deque[Frame] = deque()
    for frame in frames:
        waiting.append(frame)
        if len(waiting) > steps:
            waiting.popleft()
            yield expr(frame)
    for frame in waiting:
        yield default(frame) if default else None


def _rolling_sum(frames: Frames, size: int, expr: Code) -> Iterator[Value]:
    total, inside = Sum(), deque[Number]()
    for term in _numbers(frames, expr):
        if len(inside) == size:
            total.add(-inside.popleft())
        inside.append(term)
        total.add(term)
        yield total.total() if len(inside) == size else None


def _rolling(read: Callable[[Moments], Value], frames: Frames, size: int, expr: Code) -> Iterator[Value]:
    moments, inside = Moments(), deque[Number]()
    for term in _numbers(frames, expr):
        inside.append(term)
        if len(inside) <= size:
            moments.add(term)
        else:
            gone, before = inside.popleft(), moments.centre
            moments.centre += (term - gone) / size
            change = (term - gone) * (term - moments.centre + gone - before)
            moments.squares = max(moments.squares + change, 0.0)
        yield read(moments) if len(inside) == size else None


def _fraction(frames: Frames, expr: Code, decimals: int | None = None) -> Iterator[Value]:
    parts, whole = [None if is_empty(value) else number(value) for value in map(expr, frames)], Sum()
    for part in paced(parts):
        whole.add(part or 0)
    total = whole.total()
    for part in parts:
        if part is None or total is None:
            yield None
            continue
        share = part / total if total else math.copysign(math.inf, part) if part else math.nan
        yield share if decimals is None else f"{share:.{min(decimals, 100)}f}"


def _front_coding(frames: Frames, expr: Code) -> Iterator[Value]:
    previous = ""
    for text in map(string, map(expr, frames)):
        shared = sum(1 for _ in paced(takewhile(bool, map(eq, previous, text))))
        yield f"{shared} {text[shared:]}"
        previous = text


class _Standing(NamedTuple):
    """Where a row comes when its group is sorted. Places count from 0."""

    place: int
    first_tie: int
    ties: int
    distinct: int
    rows: int


def _ranks(read: Callable[[_Standing], Value], frames: Frames, expr: Code) -> Iterator[Value]:
    ordered = sort_in_steps(list(enumerate(_numbers(frames, expr))), itemgetter(1))
    values: list[Value] = [None] * len(ordered)
    first = 0
    for distinct, (_, run) in enumerate(groupby(ordered, itemgetter(1))):
        tied = list(paced(run))
        for place, (row, _) in enumerate(paced(tied), first):
            values[row] = read(_Standing(place, first, len(tied), distinct, len(ordered)))
        first += len(tied)
    return iter(values)


def _tiles(frames: Frames, k: int, expr: Code) -> Iterator[Value]:
    def tile(standing: _Standing) -> int:
        size, larger = divmod(standing.rows, k)
        beyond = standing.place - larger * (size + 1)
        return 1 + (standing.place // (size + 1) if beyond < 0 else larger + beyond // size)

    return _ranks(tile, frames, expr)


def _repeated(plan: Plan, frames: Frames) -> Iterator[Value]:
    group, count = plan.start(), 0
    for frame in frames:
        plan.add(group, frame)
        count += 1
    return repeat(plan.results(group)[0], count)


_DECLARED: dict[str, tuple[str, Callable[..., Iterator[Value]]]] = {
    "row_index": ("", lambda frames: (index for index, _ in enumerate(frames))),
    "row_number": ("", lambda frames: (index for index, _ in enumerate(frames, 1))),
    "cumsum": ("expr", _running_sum),
    "cummin": ("expr", lambda frames, expr: accumulate(_numbers(frames, expr), min)),
    "cummax": ("expr", lambda frames, expr: accumulate(_numbers(frames, expr), max)),
    "lag": ("expr steps? default?", _lag),
    "lead": ("expr steps? default?", _lead),
    "rolling_sum": ("size expr", _rolling_sum),
    "rolling_mean rolling_avg": ("size expr", partial(_rolling, Moments.mean)),
    "rolling_var": ("size expr", partial(_rolling, Moments.variance)),
    "rolling_stddev": ("size expr", partial(_rolling, Moments.deviation)),
    "frac": ("expr decimals?", _fraction),
    "front_coding": ("expr", _front_coding),
    "rank": ("expr", partial(_ranks, lambda at: at.place + 1)),
    "dense_rank": ("expr", partial(_ranks, lambda at: at.distinct + 1)),
    "cume_dist": ("expr", partial(_ranks, lambda at: (at.first_tie + at.ties) / at.rows)),
    "percent_rank": ("expr", partial(_ranks, lambda at: at.first_tie / (at.rows - 1) if at.rows > 1 else 0)),
    "ntile": ("k expr", _tiles),
}
WINDOWS = {name: declared for names, declared in _DECLARED.items() for name in names.split()}
"""The parameters of each, where `?` marks an optional one, and the function."""


def compile_window(compiler: Compiler, clause: Clause) -> Window:
    """An ordinary aggregation gives its result to every row."""
    call = clause.node
    if not isinstance(call, Apply) or not call.function.isidentifier() or clause.is_plural:
        raise CommandError(f"'{clause.names[0]}' must be one window function, such as cumsum(x) as total")
    name = call.function
    if name in AGGREGATES:
        return partial(_repeated, Plan(compiler, [clause]))
    if name not in WINDOWS:
        raise Unsupported(f"unknown window function \"{name}\" (see 'xan help window')")
    declared, function = WINDOWS[name]
    parameters = declared.replace("?", "").split()
    check_arity(name, len(call.arguments), len(parameters) - declared.count("?"), len(parameters))
    if call.named:
        raise CommandError(f"{name}: arguments cannot be named")
    settings = {
        key: compiler.compile(node)
        if key in ("expr", "default")
        else natural(compiler.constant(node, f"{name}: {key}"))
        for key, node in zip(parameters, call.arguments, strict=False)
    }
    if 0 in (settings.get("size"), settings.get("k")):
        raise CommandError(f"{name}: {parameters[0]} must be at least 1")
    return partial(function, **settings)
