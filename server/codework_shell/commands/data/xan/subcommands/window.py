"""`xan window`."""

from collections.abc import Iterable, Iterator
from itertools import groupby, tee

from ...jq.memory import paced
from ..call import Call, subcommand
from ..grouping import group_columns
from ..language.compiler import Compiler
from ..language.parser import parse_clauses
from ..language.registry import Frame
from ..language.values import cell
from ..language.windows import compile_window
from ..table import Key, Row, key_of
from .columns import computed_layout

Numbered = tuple[int, Row]


def _frames(rows: Iterable[Numbered], column: int | None) -> Iterator[Frame]:
    return (Frame(row, index, column) for index, row in paced(rows))


@subcommand(
    "window",
    "Add running sums, rolling means, lags, ranks or group aggregates to each row: see `xan help window`.",
    "EXPRESSIONS [FILE]",
    """
    -g, --groupby COLUMNS  compute within each group of these; the rows keep their order
    -S, --sorted  the rows of a group are together, so only one group is held
    -O, --overwrite  replace a column of the same name, or those of -C
    -C, --along-columns COLUMNS  compute once for each of these; _ is its cell, {} in a name its name
    """,
)
def _window(call: Call) -> None:
    call.needs("sorted", "groupby")
    text, path = call.operands("EXPRESSIONS")
    table = call.table(path)
    compiler, clauses = Compiler(call.context, table.headers, table.has_headers), parse_clauses(text)
    windows = [compile_window(compiler, clause) for clause in clauses]
    along = table.select(call.get("along-columns")) if "along-columns" in call else []
    headers, sources = computed_layout(call, table, [clause.names[0] for clause in clauses], along)
    jobs = [(window, column) for column in along or (None,) for window in windows]
    key = key_of(group_columns(call, table))

    def computed(group: Iterable[Numbered]) -> Iterator[Numbered]:
        own, *copies = tee(group, len(jobs) + 1)
        columns = [window(_frames(rows, column)) for (window, column), rows in zip(jobs, copies, strict=True)]
        for (index, row), *values in paced(zip(own, *columns, strict=True)):
            cells = [*row, *map(cell, values)]
            yield index, [cells[source] for source in sources]

    if "groupby" not in call or "sorted" in call:
        runs = groupby(enumerate(table), lambda numbered: key(numbered[1]))
        call.emit(table, headers, (row for _, run in runs for _, row in computed(run)))
        return
    rows, groups = call.hold(table), call.holding(dict[Key, list[int]]())
    for index, row in enumerate(paced(rows)):
        groups.setdefault(key(row), []).append(index)
    for indexes in groups.values():
        for index, row in computed((index, rows[index]) for index in indexes):
            rows[index] = row
    call.emit(table, headers, rows)
