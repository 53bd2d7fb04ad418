"""Subcommands that share rows out among files."""

import posixpath
import re
from collections.abc import Iterable
from itertools import count, groupby

from codework_shell.text import encode

from ....context import CommandError
from ...jq.memory import paced
from ..call import Call, delimiter_of, subcommand
from ..table import Row
from ..writer import Writer

_OPTIONS = """
    -O, --out-dir FOLDER  write the files there
    -f, --filename TEMPLATE  their name, with {} for what tells them apart (default: {}.csv)"""
_UNSAFE = re.compile(r"[^\w.-]")


class _Folder:
    def __init__(self, call: Call, source: str, headers: Row | None) -> None:
        self._files, self._headers = call.context.fs, headers
        self._template = call.get("filename", "{}.csv")
        if self._template.count("{}") != 1:
            raise CommandError("--filename must hold {} once")
        self._folder = call.get("out-dir", "")
        self._source = None if source == "-" else self._files.stat(source).ino

    def write(self, label: str, rows: Iterable[Row]) -> None:
        path = posixpath.join(self._folder, self._template.replace("{}", label))
        if (found := self._files.probe(path)) and found.ino == self._source:
            raise CommandError(f"{path} is the input: choose another --out-dir or --filename")
        self._files.makedirs(posixpath.dirname(path) or ".")
        with self._files.open(path, "w") as stream:
            writer = Writer(stream.write, delimiter_of(path))
            writer.rows([self._headers] if self._headers else [])
            writer.rows(rows)


@subcommand(
    "split",
    "Write the rows to several files, each with the header. A file is named by the index of its first row.",
    options=_OPTIONS
    + """
    -S, --size N  rows in each file (default: 4096)
    -c, --chunks N  make at most N files of nearly one size, named from 0
    """,
    common="nd",
)
def _split(call: Call) -> None:
    (path,) = call.operands()
    table = call.table(path)
    folder = _Folder(call, path, table.headers if table.has_headers else None)
    size, chunks = call.integer("size", 4096, least=1), call.integer("chunks", least=1)
    rows: Iterable[Row] = table
    if chunks:
        rows = call.hold(table)
        size = -(-len(rows) // chunks)
    is_empty = True
    for number, run in groupby(enumerate(rows), lambda numbered: numbered[0] // size):
        folder.write(str(number if chunks else number * size), (row for _, row in run))
        is_empty = False
    if is_empty:
        folder.write("0", [])


@subcommand(
    "partition",
    "Write one file for each value of a column, named by the letters, digits, dots and dashes of the value.",
    "COLUMN [FILE]",
    _OPTIONS
    + """
    -p, --prefix-length N  go by the first N bytes of the value
    --drop  leave the column out
    -C, --case-sensitive  allow names that differ only in case
    -S, --sorted  accepted: all work is done in memory
    """,
    common="nd",
)
def _partition(call: Call) -> None:
    selection, path = call.operands("COLUMN")
    table, length = call.table(path), call.integer("prefix-length")
    column = table.column(selection)
    kept = table.others([column] if "drop" in call else [])
    folder = _Folder(call, path, table.names(kept) if table.has_headers else None)
    groups = call.holding(dict[bytes, list[Row]]())
    for row in table:
        groups.setdefault(encode(row[column])[:length], []).append([row[at] for at in kept])
    taken, numbers = set[str](), count(1)
    fold = str if "case-sensitive" in call else str.lower
    for value, rows in paced(groups.items()):
        label = stem = _UNSAFE.sub("", value[:1024].decode(errors="ignore")) or "empty"
        while fold(label) in taken or not label.strip("."):
            label = f"{stem}_{next(numbers)}"
        taken.add(fold(label))
        folder.write(label, rows)
