"""The subcommands. Importing a module of this package declares those in it."""

from ..call import DECLARED
from . import (
    columns,
    combining,
    display,
    distributions,
    exporting,
    filing,
    importing,
    manual,
    matrix,
    ordering,
    presorted,
    repairing,
    reshaping,
    rows,
    searching,
    separating,
    summaries,
    window,
)

__all__ = [
    "ALIASES",
    "SUBCOMMANDS",
    "columns",
    "combining",
    "display",
    "distributions",
    "exporting",
    "filing",
    "importing",
    "manual",
    "matrix",
    "ordering",
    "presorted",
    "repairing",
    "reshaping",
    "rows",
    "searching",
    "separating",
    "summaries",
    "window",
]

SUBCOMMANDS = dict(sorted(DECLARED.items()))
ALIASES = {
    "f": "flatten",
    "freq": "frequency",
    "guillotine": "behead",
    "h": "headers",
    "pivot-longer": "unpivot",
    "pivot-wider": "pivot",
    "t": "transpose",
    "v": "view",
}
