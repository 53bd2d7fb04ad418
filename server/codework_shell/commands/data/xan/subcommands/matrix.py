"""`xan matrix`."""

from collections import defaultdict

from ....context import UsageError
from ...jq.memory import paced
from ..call import Call, subcommand
from ..language.accumulators import Pairs
from ..language.values import number, plain_float
from ..sizes import fit_items


def _tally(call: Call, is_square: bool) -> None:
    _, first, second, path = call.operands("a mode", "two columns", "the second column")
    table = call.table(path)
    x, y = table.column(first), table.column(second)
    weight = table.column(call.get("weight", "")) if "weight" in call else None
    across: dict[str, None] = {}
    down = across if is_square else {}
    sums = call.holding(defaultdict[tuple[str, str], float](float))
    for row in table:
        pair = row[x], row[y]
        if "undirected" in call:
            pair = min(pair), max(pair)
        across[pair[0]] = None
        down[pair[1]] = None
        fit_items(len(across))
        for key in {pair, pair[::-1]} if "undirected" in call else (pair,):
            sums[key] += 1 if weight is None else number(row[weight])
    call.out.row(["", *across])
    call.out.rows(
        [label, *(plain_float(sums[top, label]) if (top, label) in sums else "" for top in paced(across))]
        for label in down
    )


def _correlate(call: Call) -> None:
    table = call.table(call.operands("a mode")[1])
    columns = table.select(call.get("select"))
    fit_items(len(columns) ** 2)
    pairs = {(a, b): Pairs() for a in columns for b in paced(columns) if a < b}
    for row in table:
        for (a, b), pair in paced(pairs.items()):
            pair.add((row[a], row[b]))

    def entry(a: int, b: int) -> str:
        found = (
            pairs[min(a, b), max(a, b)].correlation() if a != b else 1.0 if "fill-diagonal" in call else None
        )
        return "" if found is None else plain_float(found)

    call.out.row(["", *table.names(columns)])
    call.out.rows([table.headers[a], *(entry(a, b) for b in columns)] for a in columns)


@subcommand(
    "matrix",
    "Count pairs of values (count, or adj for one set of labels), or correlate columns (corr).",
    "count|adj COLUMN COLUMN [FILE] | corr [FILE]",
    """
    -w, --weight COLUMN  count, adj: add this up instead of counting
    -U, --undirected  adj: count each pair both ways
    -s, --select COLUMNS  corr: the columns
    -D, --fill-diagonal  corr: write ones on the diagonal
    """,
)
def _matrix(call: Call) -> None:
    mode = "".join(call.arguments.operands[:1])
    flags = {"count": "weight", "adj": "weight undirected", "corr": "select fill-diagonal"}
    if mode not in flags:
        raise UsageError("the first argument must be count, adj or corr")
    call.allow_only(f"{flags[mode]} output no-headers delimiter", f"matrix {mode}")
    if mode == "corr":
        _correlate(call)
    else:
        _tally(call, mode == "adj")
