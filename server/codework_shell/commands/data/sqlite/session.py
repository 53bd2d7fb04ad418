"""The state of one sqlite3 command, and how it runs SQL."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter

import apsw

from ....runtime import tick
from ....streams import Collector, Source, Stream
from ....text import encode
from ...context import CommandError, Context
from . import modes
from .columns import columns
from .database import Database
from .matching import may_be_costly
from .modes import COLUMNAR, Style
from .pragmas import stand_in
from .result import Result, SqlError
from .statements import error_context, split

_RENDERERS: dict[str, Callable[[Result, Style], Iterator[str]]] = {
    **dict.fromkeys(COLUMNAR, columns),
    "html": modes.html_rows,
    "insert": modes.inserts,
    "json": modes.objects,
    "line": modes.lines,
}


class Failed(Exception):
    """A dot command failed. The message is for stderr, as it stands."""


class Exit(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


class Session:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.style = Style()
        self.name, self.read_only = ":memory:", False
        self.switches = dict.fromkeys(("bail", "changes", "echo", "eqp", "timer"), False)
        self.output_name, self.once = "stdout", False
        """`once` says whether the redirection ends after the next command."""
        self.depth = 0
        """Of `.read` within `.read`."""
        self._output: Stream | None = None
        self._database: Database | None = None

    @property
    def database(self) -> Database:
        """Opened on first use, so that a command that needs none makes no file."""
        if self._database is None:
            try:
                self._database = Database(self.context, self.name, self.read_only)
            except (OSError, ValueError, apsw.Error):
                self.error(f'Error: unable to open database "{self.name}": unable to open database file')
                raise Exit(1) from None
        return self._database

    def close_database(self) -> None:
        database, self._database = self._database, None
        if database:
            database.close()

    def redirect(self, path: str = "stdout", once: bool = False) -> None:
        name = {"stderr": "/dev/stderr", "off": "/dev/null"}.get(path, path)
        output: Stream | None = Collector() if path.startswith("|") else None
        if not output and path != "stdout":
            try:
                output = self.context.open_output(name)
            except OSError:
                raise Failed(f'Error: cannot open "{path}"') from None
        ended, ended_name = self._output, self.output_name
        self._output, self.output_name, self.once = output, path, once
        if isinstance(ended, Collector) and ended_name.startswith("|"):
            self.context.run(["sh", "-c", ended_name[1:]], stdin=Source(ended.value()))
        if ended:
            ended.close()

    def close(self) -> None:
        """Output that awaits a command is dropped: after a failure nothing more may run."""
        if self._output:
            self._output.close()
        self.close_database()

    def end_once(self) -> None:
        if self.once:
            self.redirect()

    def open_input(self, name: str) -> Stream:
        """A file or, after a bar, the output of a command."""
        if name.startswith("|"):
            output = Collector()
            self.context.run(["sh", "-c", name[1:]], stdout=output)
            return Source(output.value())
        try:
            return self.context.fs.open(name)
        except OSError:
            raise Failed(f'Error: cannot open "{name}"') from None

    def echo(self, text: str) -> None:
        if self.switches["echo"]:
            self.write(text + "\n")

    def write(self, text: str) -> None:
        tick()
        try:
            (self._output or self.context).write(encode(text))
        except OSError as error:
            raise CommandError(f"write error: {error.strerror}") from None

    def error(self, message: str) -> None:
        self.context.write_error(message + "\n")

    def run_sql(self, sql: str) -> None:
        """Stops at the first statement that fails, with an `SqlError` that shows where."""
        began = perf_counter()
        for start, end in split(sql):
            try:
                if self.switches["eqp"] and sql[start : start + 7].lower() != "explain":
                    self._show(f"EXPLAIN QUERY PLAN {sql[start:end]}")
                self._show(sql[start:end])
            except SqlError as error:
                code = f" ({error.code})" if error.code > 1 else ""
                where = "" if error.prepared else error_context(sql[start:], error.offset)
                raise SqlError(f"{error}{code}{where}", error.code, prepared=error.prepared) from None
        if self.switches["timer"]:
            self.write(f"Run Time: real {perf_counter() - began:.3f}\n")

    def _show(self, statement: str) -> None:
        if may_be_costly(statement):
            self.database.bound_matching()
        result, style = self.database.execute(stand_in(self.database, statement)), self.style
        render = modes.query_plan if result.explain == 2 else _RENDERERS.get(style.mode, modes.separated)
        if result.explain == 1:
            render, style = columns, replace(style, mode="column", headers=True)
        for text in render(result, style):
            self.write(text)
