"""What the parts of one find command share."""

from collections.abc import Callable
from contextlib import ExitStack
from time import time_ns

from ....patterns import Dialect
from ....stat import Stat
from ...context import CommandError, Context
from ...quoting import quote_value
from ...walk import Entry, stat_through

Predicate = Callable[[Entry], bool]


class Quit(Exception):
    """-quit was reached."""


class Search:
    def __init__(self, context: Context, outputs: ExitStack) -> None:
        self.context = context
        self.outputs = outputs
        """Closes the files of -fprint and its kin."""
        self.writers: dict[str, Callable[[bytes], None]] = {}
        self.links = "-P"
        self.min_depth, self.max_depth = 0, 2**63
        self.children_first = False
        self.roots_file: str | None = None
        self.dialect = Dialect.EMACS
        self.now = time_ns()
        """What ages are measured from. -daystart moves it to the end of today."""
        self.finishers: list[Callable[[], None]] = []
        self.root = ""
        """The path that is being walked."""

    def complain(self, path: str, error: OSError) -> None:
        self.context.fail(f"{quote_value(path)}: {error.strerror}")

    def reference(self, path: str) -> Stat:
        try:
            return stat_through(self.context.fs, path, self.links != "-P")
        except OSError as error:
            raise CommandError(f"{quote_value(path)}: {error.strerror}") from None
