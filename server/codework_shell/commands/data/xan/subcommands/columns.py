"""Subcommands that list, pick, rename and compute columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest

from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps

from ....context import CommandError
from ..call import Call, subcommand
from ..language.compiler import Clauses, Compiler
from ..language.functions.texts import substitute, to_ascii
from ..language.registry import Frame
from ..language.values import Value, cell, make_regex
from ..layout import COLOR_OPTION, one_line, refuse_colors, reveal
from ..selection import split_selection
from ..sizes import fit_items
from ..table import Row, Table, parse_row
from ..writer import Writer

EVALUATE_FILE = "-f, --evaluate-file  the expression is in the file that its operand names"


@subcommand(
    "headers",
    "List the column names. Of several files, also tell whether they agree.",
    "[FILE]...",
    f"""
    -j, --just-names  leave out the column numbers
    -s, --start N  the number of the first column (default: 0)
    --csv  write CSV, with a column for each file
    {COLOR_OPTION}
    """,
    common="od",
)
def _headers(call: Call) -> None:
    refuse_colors(call)
    paths = call.arguments.operands or ["-"]
    titles = ["<stdin>" if path == "-" else path for path in paths]
    lists = [call.table(path).headers for path in paths]
    if "csv" in call:
        call.out.rows([titles, *zip_longest(*lists, fillvalue="")])
        return
    start, say = call.integer("start", 0), call.context.print
    width = len(str(start + max(1, *map(len, lists)) - 1))
    for title, names in zip(titles, lists, strict=True):
        if len(paths) > 1:
            say(title)
        for at, name in enumerate(names, start):
            say(("" if "just-names" in call else f"{at:<{width}} ") + reveal(one_line(name)))
        if len(paths) > 1:
            say()
    if len(paths) > 1:
        counts = Counter(name for names in lists for name in set(names))
        odd = sort_in_steps([reveal(one_line(name)) for name, count in counts.items() if count < len(paths)])
        say("All files don't have the same headers!" if odd else "All files have the same headers!")
        if odd:
            say(f"Diverging headers: {', '.join(odd)}")


def _keep(call: Call, table: Table, columns: list[int]) -> None:
    call.emit(table, table.names(columns), ([row[column] for column in columns] for row in table))


@subcommand(
    "select",
    "Keep columns: by name, number (0, -1), range (a:c, 2:), wildcard (x_*), namesake (x[1]); ! inverts.",
    "COLUMNS [FILE]",
    f"""
    -e, --evaluate  COLUMNS is a series of expressions: 'a, b + 1 as c'
    {EVALUATE_FILE}
    """,
)
def _select(call: Call) -> None:
    selection, path = call.operands("COLUMNS")
    table = call.table(path)
    if "evaluate" not in call and "evaluate-file" not in call:
        _keep(call, table, table.select(selection))
        return
    clauses = Clauses(Compiler(call.context, table.headers, table.has_headers), call.expression(selection))
    call.emit(table, clauses.names, (clauses.cells(Frame(row, at)) for at, row in enumerate(table)))


@subcommand("drop", "Remove columns, selected as for select.", "COLUMNS [FILE]")
def _drop(call: Call) -> None:
    selection, path = call.operands("COLUMNS")
    table = call.table(path)
    _keep(call, table, table.others(table.select(selection)))


def renamed(headers: Row, columns: list[int], names: Row) -> Row:
    if len(names) != len(columns):
        raise CommandError(
            f"Renamed columns alignment error. Expected {len(columns)} names and got {len(names)}."
        )
    new = dict(zip(columns, names, strict=True))
    return [new.get(at, name) for at, name in enumerate(headers)]


def _known_only(table: Table, selection: str, names: Row) -> tuple[list[int], Row]:
    """Leaves out the selectors that find no column, and the new name meant for each."""
    columns: list[int] = []
    names = list(names)
    for selector, *_ in split_selection(selection):
        try:
            columns += table.select(selector)
        except CommandError:
            del names[len(columns) : len(columns) + 1]
    return columns, names


def _name_editor(call: Call, operands: list[str]) -> Callable[[str], str]:
    if "slugify" in call:
        return lambda name: re.sub(r"[^A-Za-z0-9_]", "", to_ascii(re.sub(r"[\s-]", "_", name)))
    if "replace" in call:
        pattern = make_regex(operands[0]).pattern
        return lambda name: substitute(pattern, name, operands[1])
    return lambda name: call.get("prefix", "") + name + call.get("suffix", "")


@subcommand(
    "rename",
    "Rename columns. NAMES is one line of CSV. With -n, give a header to a file that has none.",
    "[NAMES | -R PATTERN REPLACEMENT] [FILE]",
    """
    -s, --select COLUMNS  rename only these
    -p, --prefix TEXT  put TEXT before each name
    -x, --suffix TEXT  put TEXT after each name
    -S, --slugify  make identifiers of the names
    -R, --replace  replace the matches of a regular expression in the names
    -f, --force  skip the selected columns that do not exist
    """,
)
def _rename(call: Call) -> None:
    mode = call.one_of("prefix", "suffix", "slugify", "replace")
    for flag in ("slugify", "replace", "select"):
        call.one_of("no-headers", flag)
    *operands, path = call.operands(*{None: ["NAMES"], "replace": ["PATTERN", "REPLACEMENT"]}.get(mode, []))
    delimiter, first, rest = call.first_row(path)
    table = Table(iter([first]), delimiter, "no-headers" not in call)
    names = [] if mode else parse_row(operands[0])
    if "force" in call and "select" in call:
        columns, names = _known_only(table, call.get("select", ""), names)
    else:
        columns = table.select(call.get("select"))
    if len(set(columns)) < len(columns):
        raise CommandError("Cannot rename a column selection where some columns appear multiple times!")
    if mode:
        names = list(map(_name_editor(call, operands), table.names(columns)))
    if table.width:
        end = "\r\n" if first.endswith("\r\n") else "\n"
        Writer(call.context.write, delimiter, end).row(renamed(table.headers, columns, names))
        for text in rest if table.has_headers else chain([first], rest):
            call.context.print(text, end="")


def computed_layout(call: Call, table: Table, names: Row, along: list[int]) -> tuple[Row, list[int]]:
    """The new headers, and for each where its cell is in a row followed by the computed cells."""
    if along:
        places = {column: table.width + at * len(names) for at, column in enumerate(along)}
        fit_items(len(along) * len(names))
        pairs: list[tuple[str, int]] = []
        for column, header in enumerate(table.headers):
            tick()
            if column not in places or "overwrite" not in call:
                pairs.append((header, column))
            if column in places:
                pairs += [(name.replace("{}", header), at) for at, name in enumerate(names, places[column])]
        return [name for name, _ in pairs], [at for _, at in pairs]
    headers, sources = list(table.headers), list(range(table.width))
    for at, name in enumerate(names, table.width):
        tick()
        if "overwrite" in call and table.has_headers and name in table.headers:
            sources[headers.index(name)] = at
        else:
            headers.append(name)
            sources.append(at)
    return headers, sources


@subcommand(
    "map",
    "Add computed columns: 'a + b as c, split(d, \"-\") as (e, f)'.",
    "EXPRESSIONS [FILE]",
    f"""
    -O, --overwrite  replace a column that has the same name, instead of adding one
    -F, --filter  drop the rows for which every result is false or empty
    -C, --along-columns COLUMNS  compute once for each of these; _ is its cell, {{}} in a name its name
    {EVALUATE_FILE}
    """,
    common="ptond",
)
def _map(call: Call) -> None:
    text, path = call.operands("EXPRESSIONS")
    table = call.table(path)
    clauses = Clauses(Compiler(call.context, table.headers, table.has_headers), call.expression(text))
    along = table.select(call.get("along-columns")) if "along-columns" in call else []
    headers, sources = computed_layout(call, table, clauses.names, along)
    keeps_all, only_appends = "filter" not in call, sources == list(range(table.width + len(clauses.names)))

    def rows() -> Iterator[Row]:
        for index, row in enumerate(table):
            values: list[Value] = []
            for column in along or (None,):
                values += clauses.values(Frame(row, index, column))
            if keeps_all or any(values):
                cells = [*row, *map(cell, values)]
                yield cells if only_appends and not along else [cells[source] for source in sources]

    call.emit(table, headers, rows())


@subcommand(
    "transform",
    "Replace the cells of columns with an expression, in which _ is the cell.",
    "COLUMNS EXPRESSION [FILE]",
    f"""
    -r, --rename NAMES  new names for the columns
    {EVALUATE_FILE}
    """,
    common="ptond",
)
def _transform(call: Call) -> None:
    selection, text, path = call.operands("COLUMNS", "EXPRESSION")
    table = call.table(path)
    columns = table.select(selection)
    code = Compiler(call.context, table.headers, table.has_headers).expression(call.expression(text))
    names = parse_row(call.get("rename", "")) if "rename" in call else table.names(columns)

    def edited(row: Row, index: int) -> Row:
        new = row.copy()
        for column in columns:
            new[column] = cell(code(Frame(row, index, column)))
        return new

    call.emit(
        table, renamed(table.headers, columns, names), (edited(row, at) for at, row in enumerate(table))
    )


@subcommand(
    "fill",
    "Fill empty cells with the last value above them.",
    options="""
    -s, --select COLUMNS  fill only these
    -v, --value TEXT  fill with TEXT instead
    """,
)
def _fill(call: Call) -> None:
    table = call.only_table()
    fillers = dict.fromkeys(table.select(call.get("select")), call.get("value", ""))
    call.emit(table, table.headers, ())
    for row in table:
        for column, filler in fillers.items():
            row[column] = row[column] or filler
            if "value" not in call:
                fillers[column] = row[column]
        call.out.row(row)
