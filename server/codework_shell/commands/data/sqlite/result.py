"""The rows of a statement, fetched from the worker thread a batch at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from time import monotonic
from typing import Protocol

import apsw

from .functions import FileReader
from .stray_bytes import from_blobs, query_of_blobs, without_stray_bytes
from .values import Row, Value

_BATCH_BYTES = 256 * 1024
_BATCH_SECONDS = 0.02


class SqlError(Exception):
    def __init__(self, message: str, code: int = 1, offset: int = -1, prepared: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.offset = offset
        """Of the fault in the statement, in bytes, if it is known."""
        self.prepared = prepared


class Runner(Protocol):
    """What a statement needs of its `Database`."""

    files: FileReader

    def call(
        self, work: Callable[[apsw.Connection], list[Row]], retry: bool, finished: Callable[[], bool]
    ) -> list[Row]: ...


class Result:
    """One statement, which starts at once. It must be read to its end."""

    def __init__(self, database: Runner, sql: str, bindings: Sequence[Value] | Mapping[str, Value]) -> None:
        self.columns: list[str] = []
        self.explain = 0
        """1 for EXPLAIN, and 2 for EXPLAIN QUERY PLAN."""
        self._database = database
        self._prepared = self._done = self._is_query = False
        self._failure: apsw.Error | None = None
        """What ended the statement after some rows, which are delivered first."""
        self._sql, self._bindings = without_stray_bytes(sql), bindings
        self._fetched = 0
        self._rows = self._call(self._start, retry=True)

    def _call(self, work: Callable[[apsw.Connection], list[Row]], retry: bool = False) -> list[Row]:
        try:
            return self._database.call(work, retry, finished=lambda: self._done)
        except SqlError as error:
            error.prepared = self._prepared
            raise

    def _describe(self, cursor: apsw.Cursor, _sql: str, _bindings: object) -> bool:
        self.columns, self.explain = [column[0] for column in cursor.get_description()], cursor.is_explain
        self._prepared, self._is_query = True, cursor.is_readonly and not self.explain
        return True

    def _start(self, connection: apsw.Connection) -> list[Row]:
        cursor = connection.cursor()
        cursor.exec_trace = self._describe
        self._source: Iterator[Row] = cursor
        self._fetched = 0
        try:
            cursor.execute(self._sql, self._bindings)
        finally:
            cursor.exec_trace = None  # In a cycle, the cursor could be collected on any thread.
        rows = self._fetch(connection)
        if self._failure and self._database.files.wanted is not None:
            failure, self._failure = self._failure, None
            raise failure
        return rows

    def _fetch(self, connection: apsw.Connection) -> list[Row]:
        if self._failure:
            raise self._failure
        rows, size, deadline = [], 0, monotonic() + _BATCH_SECONDS
        try:
            for row in self._source:
                rows.append(row)
                size += sum([len(value) + 32 if isinstance(value, str | bytes) else 32 for value in row])
                if size > _BATCH_BYTES or monotonic() > deadline:
                    self._fetched += len(rows)
                    return rows
        except UnicodeDecodeError:
            if not self._read_again_as_blobs(connection):
                raise
            return self._fetch(connection)
        except apsw.Error as error:
            self._failure = error
        else:
            self._done = True
        return rows

    def _read_again_as_blobs(self, connection: apsw.Connection) -> bool:
        """After a row with text that is not UTF-8. False if the query could not give the same rows twice."""
        if not self._is_query or (self._fetched and "random" in self._sql.lower()):
            return False
        self._is_query = False
        if isinstance(self._source, apsw.Cursor):
            self._source.close(True)
        try:
            cursor = connection.execute(query_of_blobs(self._sql, len(self.columns)), self._bindings)
        except apsw.SQLError:
            return False
        self._source = map(from_blobs, islice(cursor, self._fetched, None))
        return True

    def __iter__(self) -> Iterator[Row]:
        yield from self._rows
        while not self._done:
            yield from self._call(self._fetch)
