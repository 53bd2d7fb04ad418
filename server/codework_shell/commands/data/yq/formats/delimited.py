"""CSV and TSV. A file is a sequence of mappings, keyed by its first row."""

import csv
import io
from collections.abc import Iterator

from ...jq.memory import concatenate, paced
from ...separators import find_misreading, find_repeated_name
from ..errors import YqError
from ..nodes import MAPPING, SCALAR, SEQUENCE, Node, mapping, null, sequence, text
from ..settings import Settings
from .yaml_reader import parse_snippet


def _cure(separator: str) -> str:
    return "use -p tsv" if separator == "\\t" else f"use -p csv --csv-separator '{separator}'"


def _decode(source: str, separator: str, auto_parse: bool, settings: Settings) -> Iterator[Node]:
    lines = io.StringIO(source, newline=None)
    if problem := find_misreading(lines.read(128 * 1024), separator, _cure):
        settings.notice(problem)
    lines.seek(0)
    reader = csv.reader(paced(lines), delimiter=separator, strict=True)
    rows, table = filter(None, reader), sequence()
    try:
        header = next(rows, [])
        if problem := find_repeated_name(header):
            settings.notice(problem)
        for row in rows:
            if len(row) != len(header):
                raise YqError(f"record on line {reader.line_num}: wrong number of fields")
            record = table.adopt(mapping())
            for name, cell in paced(zip(header, row, strict=True)):
                node = parse_snippet(cell, settings)
                record.adopt(
                    node if auto_parse or (node.kind is SCALAR and node.value == cell) else text(cell),
                    text(name),
                )
    except csv.Error as error:
        raise YqError(f"parse error on line {reader.line_num}: {error}") from None
    if header:
        yield table


def _cell(node: Node, number: int, separator: str) -> str:
    if node.kind is not SCALAR:
        raise _not_flat(node, number)
    value = node.value
    if value[:1].isspace() or any(special in value for special in (separator, '"', "\n", "\r")):
        return '"' + value.replace('"', '""') + '"'
    return value


def _not_flat(node: Node, number: int) -> YqError:
    rule = "csv encoding only works for arrays of scalars (string/numbers/booleans)"
    return YqError(f"{rule}, child[{number}] is a {node.tag}")


def _rows(table: Node, settings: Settings) -> Iterator[list[Node]]:
    first = table.children[0]
    if first.kind is SCALAR:
        yield table.children
        return
    blank = null("")
    header = [key for key, _ in first.entries()]
    if first.kind is MAPPING:
        yield header
    for number, row in enumerate(table.children):
        if row.kind is not first.kind:
            raise _not_flat(row, number)
        if row.kind is SEQUENCE:
            yield row.children
            continue
        cells = {cell.name: cell for cell in row.children}
        yield [cells.pop(key.value, blank) for key in header]
        if cells:
            settings.notice(f"the field '{next(iter(cells))}' is left out, as the first row does not have it")


def _encode(node: Node, separator: str, settings: Settings) -> str:
    if node.kind is SCALAR:
        return node.value + "\n"
    if node.kind is not SEQUENCE:
        raise YqError(f"csv encoding only works for arrays, got: {node.tag}")
    lines = [
        concatenate([_cell(cell, number, separator) for number, cell in enumerate(paced(row))], separator)
        + "\n"
        for row in (_rows(node, settings) if node.children else ())
    ]
    return concatenate(lines)


def decode_csv(source: str, settings: Settings) -> Iterator[Node]:
    return _decode(source, settings.csv_separator, settings.csv_auto_parse, settings)


def decode_tsv(source: str, settings: Settings) -> Iterator[Node]:
    return _decode(source, "\t", settings.tsv_auto_parse, settings)


def encode_csv(node: Node, settings: Settings) -> str:
    return _encode(node, settings.csv_separator, settings)


def encode_tsv(node: Node, settings: Settings) -> str:
    return _encode(node, "\t", settings)
