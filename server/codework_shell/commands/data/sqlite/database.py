"""A connection whose statements run on a worker thread, while the command's task waits."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from time import monotonic
from typing import Any, TypeVar

import apsw

from ....dates import find_zone
from ....limits import MIB
from ....runtime import charge, current, off_loop, release, sleep
from ....runtime.workers import submit
from ....tuning import step
from ...context import CommandError, Context
from .functions import LONGEST_VALUE, FileReader, FileWriter, add_functions
from .guard import Guard
from .heap import Account, heap
from .local_time import use_zone
from .matching import LONGEST_PATTERN, bound_matching
from .naming import parse_name
from .result import Result, SqlError
from .storage import Budget, Storage
from .values import Row, Value

T = TypeVar("T")

_CACHE_BYTES = 2 * MIB
_STEPS_PER_CHECK = 100_000
_ROW_BYTES = 256
_BACKUP_PAGES = step(256, tiny=1)
_BUSY_PAUSE = 0.005
_HEAP_PARTS = (
    apsw.SQLITE_DBSTATUS_CACHE_USED,
    apsw.SQLITE_DBSTATUS_SCHEMA_USED,
    apsw.SQLITE_DBSTATUS_STMT_USED,
)
"""What a connection holds between statements."""
_CODES: dict[type, int] = {
    apsw.BusyError: apsw.SQLITE_BUSY,
    apsw.CantOpenError: apsw.SQLITE_CANTOPEN,
    apsw.TooBigError: apsw.SQLITE_TOOBIG,
}
"""For the errors that are raised here, which carry none."""
_SHELL_EXTENSION = re.compile(r"no such \w+: (fsdir|zipfile|sha3|decimal|ieee754)\w*")
_CLASS_PREFIX = re.compile(r"^\w+Error: ")

apsw.randomness(1)  # SQLite seeds itself from the host once. It is done now, and on no script's behalf.


class Database:
    def __init__(self, context: Context, name: str, read_only: bool) -> None:
        """The empty name, like ":memory:", opens a temporary database. Raises `OSError`."""
        name, named_read_only = parse_name(name)
        self._context, self._read_only = context, read_only or named_read_only
        self.busy_seconds = 5.0
        self.parameters: dict[str, Value] = defaultdict(lambda: None)
        self.files = FileReader(context.fs)
        self._share = current().share
        self._running: Future[Any] | None = None
        self._guard = Guard()
        charge(_CACHE_BYTES)
        self._storage = Storage(context.fs)
        self._written = FileWriter(context.fs, self._storage.budget)
        self._account = Account(self._share, self._storage.budget)
        heap.open(self._account)
        try:
            self.main_file = self._storage.offer(name, self._read_only) if name else None
            while not heap.try_enter(self._account):
                sleep(_BUSY_PAUSE)
            try:
                self._connection = self._connect(name)
            finally:
                heap.leave(self._account)
            self._account.interrupt = self._connection.interrupt
        except BaseException:
            self._let_go()
            self._storage.unregister()
            heap.close(self._account)
            raise

    def _connect(self, name: str) -> apsw.Connection:
        # Without SQLITE_OPEN_URI no name, not even in ATTACH, can choose another VFS.
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
        connection = apsw.Connection(
            name, apsw.SQLITE_OPEN_READONLY if self._read_only else flags, self._storage.name, 0
        )
        for setting in (apsw.SQLITE_DBCONFIG_DQS_DDL, apsw.SQLITE_DBCONFIG_DQS_DML):
            connection.config(setting, 1)
        self._guard.restrict(connection)
        connection.set_progress_handler(self._should_stop, _STEPS_PER_CHECK)
        add_functions(connection, self.files, self._written)
        use_zone(connection, find_zone(self._context.env.get("TZ")))
        return connection

    def _held_bytes(self) -> int:
        return self._storage.budget.used + self._connection.status(apsw.SQLITE_DBSTATUS_CACHE_USED)[0]

    def _should_stop(self) -> bool:
        budget = self._storage.budget
        budget.exceeded |= self._held_bytes() > budget.limit
        heap.give_way(self._account)
        return self._account.stopped or budget.exceeded

    def execute(self, sql: str, bindings: Sequence[Value] | None = None) -> Result:
        """One statement, with the named parameters unless it is given others."""
        self.files.forget()
        return Result(self, sql, self.parameters if bindings is None else bindings)

    def rows(self, sql: str, *bindings: Value) -> list[Row]:
        """For the small results of the shell's own queries."""
        rows = []
        for row in self.execute(sql, bindings):
            charge(_ROW_BYTES)
            rows.append(row)
        release(_ROW_BYTES * len(rows))
        return rows

    def texts(self, sql: str, *bindings: Value) -> list[str]:
        return [str(row[0]) for row in self.rows(sql, *bindings)]

    def bound_matching(self) -> None:
        """Only between statements."""
        self.call(
            lambda connection: bound_matching(connection, self._storage.name, lambda: self._account.stopped)
        )

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    @property
    def changes(self) -> tuple[int, int]:
        return self._connection.changes(), self._connection.total_changes()

    def is_read_only(self, schema: str) -> bool:
        return self._connection.readonly(schema)

    def copy(self, schema: str, path: str, restore: bool) -> None:
        """Copies one of the databases over a file or, to restore it, the other way."""

        def work(connection: apsw.Connection) -> None:
            with closing(apsw.Connection(path, vfs=self._storage.name)) as other:
                sides = (
                    (connection, schema, other, "main") if restore else (other, "main", connection, schema)
                )
                with sides[0].backup(*sides[1:]) as backup:
                    while not backup.step(_BACKUP_PAGES):
                        heap.give_way(self._account)
                        if self._account.stopped:
                            return

        if self.in_transaction:
            raise SqlError("a transaction is open")
        self.call(work, retry=True)

    def call(
        self,
        work: Callable[[apsw.Connection], T],
        retry: bool = False,
        finished: Callable[[], bool] = lambda: True,
    ) -> T:
        """Runs `work` on a worker, and publishes what it commits. Raises `SqlError`.

        With `retry`, work that failed for want of a file or of the write lock starts again.
        """
        deadline, in_transaction = monotonic() + self.busy_seconds, self.in_transaction
        while True:
            try:
                result = self._on_worker(work)
            except (apsw.Error, MemoryError, ValueError) as error:
                self._publish()
                wanted, self._storage.wanted = self._storage.wanted, None
                retry = retry and self.in_transaction == in_transaction
                if retry and isinstance(error, apsw.BusyError) and monotonic() < deadline:
                    sleep(_BUSY_PAUSE)
                elif not (retry and (self._offer(wanted) if wanted else self.files.load_wanted())):
                    raise self._explain(error) from None
            else:
                if finished():
                    self._publish()
                else:
                    self._recharge()
                return result

    def _offer(self, name: str) -> bool:
        try:
            self._storage.offer(name, self._read_only)
        except OSError:
            return False
        return True

    def _on_worker(self, work: Callable[[apsw.Connection], T]) -> T:
        for file in self._storage.files:
            file.refresh()
        budget = self._storage.budget
        budget.limit = self._account.charged + (self._share.limits.memory_bytes - self._share.charged) // 2

        def entered() -> T:
            with heap.entered(self._account):
                if self._account.stopped:
                    raise apsw.InterruptError("interrupted")
                return work(self._connection)

        try:
            return off_loop(entered, self._started)
        finally:
            if self._guard.refusal:
                self._context.notice(self._guard.refusal)
                self._guard.refusal = None

    def _started(self, running: Future[T]) -> None:
        self._running = running

    def _publish(self) -> None:
        storage = self._storage
        for file in list(storage.files):
            if not self._connection.in_transaction:
                try:
                    file.publish()
                except OSError:
                    raise CommandError(
                        "database or disk is full; the transaction is lost", apsw.SQLITE_FULL
                    ) from None
            if file.closed:
                storage.files.remove(file)
                file.let_go()
        self._written.flush()
        self._account.heap = sum(self._connection.status(part)[0] for part in _HEAP_PARTS)
        self._recharge()

    def _recharge(self) -> None:
        account = self._account
        if account.failure is not None:
            raise account.failure
        change = account.uncharged()
        if change > 0:
            charge(change)
        else:
            release(-change)
        account.charged += change

    def _explain(self, error: Exception) -> Exception:
        """What a failure of SQLite's means to the shell."""
        if self._storage.budget.exceeded or isinstance(error, MemoryError | apsw.NoMemError):
            return self._share.out_of_memory()
        if isinstance(error, UnicodeError):
            self._context.notice("text must be UTF-8: convert it with iconv, or select it with hex()")
            return SqlError("text that is not UTF-8")
        message = _CLASS_PREFIX.sub("", str(error))
        if isinstance(error, apsw.TooBigError):
            self._context.notice(f"value length limit exceeded ({LONGEST_VALUE} bytes)")
        elif _SHELL_EXTENSION.fullmatch(message):
            self._context.notice(f"{message} (the real sqlite3 program adds it; this one does not)")
        elif "pattern too complex" in message:
            self._context.notice(f"LIKE pattern length limit exceeded ({LONGEST_PATTERN} bytes)")
        code = getattr(error, "result", _CODES.get(type(error), 1))
        return SqlError(message, code, getattr(error, "error_offset", -1))

    def _let_go(self) -> None:
        for file in self._storage.files:
            file.let_go()
        self._storage.files.clear()
        release(_CACHE_BYTES + self._account.charged)

    def close(self) -> None:
        """Drops an open transaction. It never waits: the worker cleans up once it has stopped."""
        connection, storage = self._connection, self._storage
        self._account.stop()
        self._let_go()

        def clean_up() -> None:
            with heap.entered(Account(self._share, Budget())):
                connection.close(force=True)
            storage.unregister()
            heap.close(self._account)

        if self._running and not self._running.done():
            self._running.add_done_callback(lambda _: clean_up())
        else:
            submit(clean_up)
