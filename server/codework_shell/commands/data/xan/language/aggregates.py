"""The aggregation functions, and the plan that feeds them the rows of a group."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from codework_shell.dates import NANOS, UTC
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps

from ....context import CommandError, Unsupported
from ..sizes import join
from ..table import Row
from . import accumulators as kept
from .accumulators import Accumulator, by_frequency
from .compiler import Compiler
from .errors import EvaluationError
from .parser import Apply, Clause, Literal, parse_clauses
from .registry import Code, Frame, check_arity
from .times import DAY_NANOS, Span, nanos_between
from .values import Value, cell, leaves, natural, number, string


class Aggregate(NamedTuple):
    parameters: str
    """`expr`, `other` and `label` are computed for a row, the rest once. `?` marks an optional one."""
    start: Callable[..., Accumulator]
    finish: Callable[..., Value]
    """Takes the accumulator, and by name all the parameters but `expr` and `other`."""


_CONSTANTS: dict[str, Callable[[Value], Value]] = {
    **dict.fromkeys(("k", "bins", "decimals"), natural),
    "q": number,
    "separator": string,
}


def _labels(ranking: kept.Ranking, label: Code | None = None) -> list[Value]:
    return [label(frame) if label else frame.index for _, frame in ranking.best()]


def _best_label(ranking: kept.Ranking, label: Code | None = None) -> Value:
    return next(iter(_labels(ranking, label)), None)


def _listed(values: Callable[..., list[Value]]) -> Callable[..., str]:
    def finish(state: Any, separator: str = "|", k: int | None = None, **more: Code) -> str:
        return join(separator, [string(value) for value in values(state, **more)[:k]])

    return finish


def _percentage(tally: kept.Tally, decimals: int | None = None) -> str:
    percent = tally.ratio() * 100
    return (
        f"{int(percent) if tally.total else 0}%" if decimals is None else f"{percent:.{min(decimals, 16)}f}%"
    )


def _ratio(tally: kept.Tally, decimals: int | None = None) -> Value:
    return tally.ratio() if decimals is None else f"{tally.ratio():.{min(decimals, 16)}f}"


def _duration(unit: int, extent: kept.TimeExtent) -> float | None:
    return extent.least and nanos_between(extent.least, extent.most) / unit


def _years(extent: kept.TimeExtent) -> float | None:
    if extent.least is None:
        return None
    first, last = extent.least, extent.most
    years = UTC.moment(last.civil().nanos // NANOS).year - UTC.moment(first.civil().nanos // NANOS).year
    years -= nanos_between(first.plus(Span(years)), last) < 0
    anniversary = first.plus(Span(years))
    return years + nanos_between(anniversary, last) / nanos_between(anniversary, first.plus(Span(years + 1)))


_DECLARED = {
    "all": Aggregate("expr", kept.Tally, lambda tally: tally.truthy == tally.total),
    "any": Aggregate("expr", kept.Tally, lambda tally: tally.truthy > 0),
    "count": Aggregate("expr?", kept.Tally, lambda tally: tally.truthy),
    "percentage": Aggregate("expr decimals?", kept.Tally, _percentage),
    "ratio": Aggregate("expr decimals?", kept.Tally, _ratio),
    "sum": Aggregate("expr", kept.Sum, kept.Sum.total),
    "mean avg": Aggregate("expr", kept.Moments, kept.Moments.mean),
    "var var_pop": Aggregate("expr", kept.Moments, kept.Moments.variance),
    "var_sample": Aggregate("expr", kept.Moments, lambda moments: moments.variance(1)),
    "stddev stddev_pop": Aggregate("expr", kept.Moments, kept.Moments.deviation),
    "stddev_sample": Aggregate("expr", kept.Moments, lambda moments: moments.deviation(1)),
    "rms": Aggregate("expr", kept.Squares, lambda squares: squares.mean() and math.sqrt(abs(squares.centre))),
    "covariance covariance_pop": Aggregate("expr other", kept.Pairs, kept.Pairs.covariance),
    "covariance_sample": Aggregate("expr other", kept.Pairs, lambda pairs: pairs.covariance(1)),
    "correlation": Aggregate("expr other", kept.Pairs, kept.Pairs.correlation),
    "first": Aggregate("expr", kept.Ends, lambda ends: ends.first),
    "last": Aggregate("expr", kept.Ends, lambda ends: ends.last),
    "min": Aggregate("expr", kept.Extent, lambda extent: extent.least),
    "max": Aggregate("expr", kept.Extent, lambda extent: extent.most),
    "lex_first": Aggregate("expr", kept.TextExtent, lambda extent: extent.least),
    "lex_last": Aggregate("expr", kept.TextExtent, lambda extent: extent.most),
    "earliest": Aggregate("expr", kept.TimeExtent, lambda extent: extent.least),
    "latest": Aggregate("expr", kept.TimeExtent, lambda extent: extent.most),
    "count_seconds": Aggregate("expr", kept.TimeExtent, partial(_duration, NANOS)),
    "count_hours": Aggregate("expr", kept.TimeExtent, partial(_duration, 3600 * NANOS)),
    "count_days": Aggregate("expr", kept.TimeExtent, partial(_duration, DAY_NANOS)),
    "count_years": Aggregate("expr", kept.TimeExtent, _years),
    "values": Aggregate("expr separator?", kept.Texts, _listed(lambda seen: seen.texts)),
    "cardinality approx_cardinality": Aggregate("expr", kept.Frequencies, lambda seen: len(seen.counts)),
    "distinct_values": Aggregate(
        "expr separator?", kept.Frequencies, _listed(lambda seen: sort_in_steps(list(seen.counts)))
    ),
    "mode": Aggregate("expr", kept.Frequencies, lambda seen: next(iter(seen.modes()), None)),
    "modes": Aggregate("expr separator?", kept.Frequencies, _listed(kept.Frequencies.modes)),
    "most_common": Aggregate(
        "k expr separator?", kept.Frequencies, _listed(lambda seen: by_frequency(seen.counts))
    ),
    "most_common_counts": Aggregate(
        "k expr separator?",
        kept.Frequencies,
        _listed(lambda seen: sort_in_steps(list(seen.counts.values()), reverse=True)),
    ),
    "median": Aggregate("expr", kept.Numbers, kept.Numbers.median),
    "median_low": Aggregate("expr", kept.Numbers, lambda numbers: numbers.middle(high=False)),
    "median_high": Aggregate("expr", kept.Numbers, lambda numbers: numbers.middle(high=True)),
    "quantile approx_quantile": Aggregate("expr q", kept.Numbers, lambda numbers, q: numbers.quantile(q)),
    **{
        f"q{nth}": Aggregate("expr", kept.Numbers, partial(kept.Numbers.quartile, nth=nth))
        for nth in (1, 2, 3)
    },
    "dist": Aggregate("expr bins?", kept.Numbers, lambda numbers, bins=10: numbers.sparkline(bins, False)),
    "log_dist": Aggregate("expr bins?", kept.Numbers, lambda numbers, bins=10: numbers.sparkline(bins, True)),
    "argmin": Aggregate("expr label?", partial(kept.Ranking, greatest=False), _best_label),
    "argmax": Aggregate("expr label?", kept.Ranking, _best_label),
    "argtop": Aggregate("k expr label? separator?", kept.Ranking, _listed(_labels)),
    "top": Aggregate("k expr separator?", kept.Ranking, _listed(lambda ranks: [n for n, _ in ranks.best()])),
    "type": Aggregate("expr", kept.Types, kept.Types.likeliest),
    "types": Aggregate("expr", kept.Types, kept.Types.listed),
}
AGGREGATES = {name: aggregate for names, aggregate in _DECLARED.items() for name in names.split()}


class _Step:
    """One aggregation of a plan."""

    def __init__(self, compiler: Compiler, clause: Clause) -> None:
        call = clause.node
        if not isinstance(call, Apply) or not call.function.isidentifier() or clause.is_plural:
            raise CommandError(f"'{clause.names[0]}' must be one aggregation, such as sum(x) as total")
        self.name = call.function
        if self.name not in AGGREGATES:
            raise Unsupported(f"unknown aggregation function \"{self.name}\" (see 'xan help aggs')")
        aggregate = AGGREGATES[self.name]
        parameters = aggregate.parameters.replace("?", "").split()
        required = len(parameters) - aggregate.parameters.count("?")
        check_arity(self.name, len(call.arguments), required, len(parameters))
        if unknown := call.named.keys() - parameters[len(call.arguments) :]:
            raise CommandError(f'{self.name}: unknown argument "{min(unknown)}"')
        settings = {
            key: _CONSTANTS[key](compiler.constant(node, f"{self.name}: {key}"))
            if key in _CONSTANTS
            else compiler.compile(node)
            for key, node in {
                "expr": Literal(True),
                **dict(zip(parameters, call.arguments, strict=False)),
                **call.named,
            }.items()
        }
        self.code: Code = settings.pop("expr")
        if other := settings.pop("other", None):
            first = self.code
            self.code = lambda frame: (first(frame), other(frame))
        is_ranked = isinstance(aggregate.start(), kept.Ranking)
        self.start = partial(aggregate.start, settings.get("k", 1)) if is_ranked else aggregate.start
        self.finish = partial(aggregate.finish, **settings)
        self.takes_frame = is_ranked
        self.takes_empty = aggregate.start in (kept.Tally, kept.Types)


Group = list[Accumulator]


class Plan:
    """A series of aggregations. Each group of rows has accumulators of its own, from `start`."""

    def __init__(self, compiler: Compiler, source: str | list[Clause]) -> None:
        clauses = parse_clauses(source) if isinstance(source, str) else source
        self._steps = [_Step(compiler, clause) for clause in clauses]
        self.names = [clause.names[0] for clause in clauses]

    def start(self) -> Group:
        tick()
        return [step.start() for step in self._steps]

    def add(self, group: Group, frame: Frame) -> None:
        for step, accumulator in zip(self._steps, group, strict=True):
            result = step.code(frame)
            try:
                # A list counts as so many rows.
                for value in leaves(result) if type(result) is list else (result,):
                    if step.takes_empty or (value is not None and value != ""):
                        accumulator.add((value, frame) if step.takes_frame else value)
            except EvaluationError as error:
                error.place(step.name)
                raise

    def results(self, group: Group) -> Row:
        tick()
        return [cell(step.finish(accumulator)) for step, accumulator in zip(self._steps, group, strict=True)]
