""".import."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import apsw

from ....errors import LimitExceeded
from ....runtime import require, tick
from ....streams import Stream
from ....text import decode, encode
from ....tuning import step
from ...context import Unsupported
from ..separators import find_misreading
from .result import SqlError
from .session import Failed, Session
from .stray_bytes import as_blobs
from .values import Value, quoted_name

_MOST_COLUMNS = 32_767
"""No build of SQLite takes more."""
_BATCH_ROWS = step(2000, tiny=2)
_BATCH_CHARACTERS = step(1 << 20, tiny=20)

Record = tuple[int, list[str | None]]
"""The line on which a record starts, and its fields."""


class _Reader:
    def __init__(self, session: Session, name: str, separator: str, end: str, quoting: bool) -> None:
        self._session, self._name = session, name
        self._separator, self._end, self._quoting = separator, end, quoting
        self.met_stray_bytes = False
        self.skipped = 0
        """How many records at the start are left out."""
        # A quote closes a field only before a separator or the end of the line; elsewhere it is text.
        self._quoted_rest = re.compile(rf'(?>[^"]++|""|"(?!{re.escape(separator)}|\r?\Z))*+')

    def warn(self, line: int, message: str) -> None:
        self._session.error(f"{self._name}:{line}: {message}")

    def _lines(self, stream: Stream) -> Iterator[tuple[int, str]]:
        context, number = self._session.context, 0
        for batch in context.line_batches(stream, self._end.encode()):
            if not number:
                self._check_start(batch)
                batch[0] = batch[0].removeprefix(b"\xef\xbb\xbf")
            for line in batch:
                number += 1
                try:
                    yield number, line.decode()
                except UnicodeDecodeError:
                    if not self.met_stray_bytes:
                        context.notice(
                            f"{self._name}:{number}: text that is not UTF-8 is imported as it is: see iconv"
                        )
                    self.met_stray_bytes = True
                    yield number, decode(line)

    def _check_start(self, lines: list[bytes]) -> None:
        start = decode(b"\n".join(lines[self.skipped :][:50]))
        cure = 'put .mode csv and .separator "{}" before .import'.format
        if self._end == "\n" and (problem := find_misreading(start, self._separator, cure)):
            self._session.context.notice(problem)

    def records(self, stream: Stream) -> Iterator[Record]:
        lines = self._lines(stream)
        for number, line in lines:
            tick()
            if self._quoting and '"' in line:
                yield number, self._fields(number, line, lines)
            else:
                yield number, [*line.removesuffix("\r").split(self._separator)]

    def _fields(self, number: int, line: str, more: Iterator[tuple[int, str]]) -> list[str | None]:
        fields: list[str | None] = []
        start = 0
        while start <= len(line):
            tick()
            if line.startswith('"', start):
                text, line, start = self._quoted(number, line, start + 1, more)
                end = line.find(self._separator, start)
            else:
                end = line.find(self._separator, start)
                text = line[start:].removesuffix("\r") if end < 0 else line[start:end]
            fields.append(text)
            start = len(line) + 1 if end < 0 else end + 1
        return fields

    def _quoted(
        self, number: int, line: str, start: int, more: Iterator[tuple[int, str]]
    ) -> tuple[str, str, int]:
        """The text of a field, the line on which it ends, and the position of its closing quote."""
        parts, size = [], 0
        while True:
            tick()
            match = self._quoted_rest.match(line, start)
            assert match is not None
            if '"' in match[0].replace('""', ""):
                self.warn(number, 'unescaped " character')
            parts.append(match[0].replace('""', '"'))
            require(size := size + len(match[0]) + 64)
            if match.end() < len(line):
                return self._end.join(parts), line, match.end()
            following = next(more, None)
            if following is None:
                self.warn(number, 'unterminated "-quoted field')
                return self._end.join([*parts, ""]), line, len(line)
            line, start = following[1], 0


def _column_list(session: Session, name: str, header: list[str | None]) -> str:
    names = [encode(column or "?").decode(errors="replace") for column in header]
    counts = Counter(column.lower() for column in names)
    digits = len(str(len(names)))
    unique = [f"{c}_{at:0{digits}}" if counts[c.lower()] > 1 else c for at, c in enumerate(names, 1)]
    if renamed := [
        f"{quoted_name(a)} to {quoted_name(b)}" for a, b in zip(names, unique, strict=True) if a != b
    ]:
        session.error(f"Columns renamed during .import {name} due to duplicates:\n" + ",\n".join(renamed))
    typed = [f"{quoted_name(column)} TEXT" for column in unique]
    return ",\n ".join(", ".join(typed[start : start + 4]) for start in range(0, len(typed), 4))


def _insert(
    sql: str, batch: list[Record], has_stray_bytes: bool, connection: apsw.Connection
) -> list[tuple[int, str]]:
    """Runs on the worker. Returns the rows that broke a constraint."""
    pending, refused = iter(batch), []
    line = 0

    def rows() -> Iterator[Sequence[Value]]:
        nonlocal line
        for line, fields in pending:  # noqa: B007
            yield as_blobs(fields) if has_stray_bytes else fields

    while True:
        try:
            connection.executemany(sql, rows())
        except (apsw.ConstraintError, apsw.MismatchError) as error:
            refused.append((line, str(error)))
        else:
            return refused


def _batches(reader: _Reader, records: Iterator[Record], width: int) -> Iterator[list[Record]]:
    batch: list[Record] = []
    size = 0
    for line, fields in records:
        if len(fields) != width:
            outcome = "filling the rest with NULL" if len(fields) < width else "extras ignored"
            reader.warn(line, f"expected {width} columns but found {len(fields)} - {outcome}")
            fields = (fields + [None] * width)[:width]
        batch.append((line, fields))
        size += sum(map(len, filter(None, fields)))
        if len(batch) >= _BATCH_ROWS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _load(
    session: Session, reader: _Reader, records: Iterator[Record], name: str, table: str, schema: str | None
) -> tuple[int, int]:
    """Returns how many rows were added, and how many refused."""
    database = session.database
    target = f"{quoted_name(schema)}.{quoted_name(table)}" if schema else quoted_name(table)
    width = len(database.rows("SELECT name FROM pragma_table_info(?, ?)", table, schema))
    if not width:
        header = next(records, None)
        if header is None:
            raise Failed(f"{name}: empty file")
        width = len(header[1])
        if width > _MOST_COLUMNS:
            raise LimitExceeded(f"column count limit exceeded ({_MOST_COLUMNS})")
        database.rows(f"CREATE TABLE {target}(\n{_column_list(session, name, header[1])})")
    total = failures = 0
    for batch in _batches(reader, records, width):
        parameter = "CAST(? AS TEXT)" if reader.met_stray_bytes else "?"
        sql = f"INSERT INTO {target} VALUES({','.join([parameter] * width)})"
        refused = database.call(partial(_insert, sql, batch, reader.met_stray_bytes))
        for line, message in refused:
            reader.warn(line, f"INSERT failed: {message}")
        total, failures = total + len(batch), failures + len(refused)
    return total - failures, failures


def _parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    options, operands, rest = {}, [], iter(words)
    for word in rest:
        key = word.lstrip("-")
        if not word.startswith("-"):
            operands.append(word)
        elif key in ("csv", "ascii", "v", "skip", "schema"):
            options[key] = next(rest, "") if key in ("skip", "schema") else ""
        else:
            raise Unsupported(f'.import: unknown option: "{word}"')
    if len(operands) != 2 or not re.fullmatch("[0-9]{1,18}", options.get("skip", "0")):
        raise Failed("Usage: .import [--csv|--ascii] [--skip N] [--schema S] [-v] FILE TABLE")
    return options, operands


def _reader(session: Session, name: str, options: dict[str, str]) -> _Reader:
    style = session.style
    if "csv" in options or "ascii" in options:
        return _Reader(
            session, name, *((",", "\n") if "csv" in options else ("\x1f", "\x1e")), "csv" in options
        )
    if style.mode == "csv" and style.row_separator == "\r\n":
        style.row_separator = "\n"  # For output too, from here on, as in the real shell.
    end = style.row_separator
    for kind, separator in (("column", style.column_separator), ("row", end)):
        if len(separator) != 1 or not separator.isascii():
            raise Failed(f"Error: multi-character {kind} separators not allowed for import")
    return _Reader(session, name, style.column_separator, end, style.mode != "ascii")


def import_file(session: Session, words: list[str]) -> None:
    options, (name, table) = _parse(words)
    reader, database = _reader(session, name, options), session.database
    with session.open_input(name) as stream:
        reader.skipped = int(options.get("skip", 0))
        records = islice(reader.records(stream), reader.skipped, None)
        nested = database.in_transaction
        database.rows("SAVEPOINT import" if nested else "BEGIN IMMEDIATE")
        try:
            added, refused = _load(session, reader, records, name, table, options.get("schema"))
        except (Failed, SqlError):
            if database.in_transaction:
                database.rows("ROLLBACK TO import" if nested else "ROLLBACK")
            raise
        database.rows("RELEASE import" if nested else "COMMIT")
    if "v" in options:
        session.write(f"Added {added} rows with {refused} errors\n")
