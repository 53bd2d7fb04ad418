"""Messages that find files by name or content, and follow their changes. Links are never followed."""

from typing import Annotated, Literal

from msgspec import Meta

from .base import PageParams, Params, Result
from .files import Entry

Pattern = Annotated[str, Meta(min_length=1, max_length=10_000)]


class GlobFiles(PageParams, kw_only=True):
    sandbox_id: str
    pattern: Pattern
    """Of the whole path below `path`, with `*`, `?`, `[a-z]`, `{a,b}`, and `**` for any folders."""
    path: str = "."
    ignore: bool = True
    """Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name."""
    directories: bool = False
    """Also give the folders that match."""


class GlobPage(Result, kw_only=True):
    entries: list[Entry]
    next_cursor: str | None = None


class SearchFiles(PageParams, kw_only=True):
    sandbox_id: str
    pattern: Pattern
    """A regular expression in RE2's syntax, which is matched against each line."""
    path: str = "."
    """A folder, or one file."""
    glob: Pattern | None = None
    """Only files that match, or with a leading `!` that do not. Without a slash it is for the name alone."""
    literal: bool = False
    """The pattern is plain text."""
    ignore_case: bool = False
    ignore: bool = True
    """Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name."""
    context: Annotated[int, Meta(ge=0, le=100)] = 0
    """How many lines to give before and after each match."""
    files_only: bool = False
    """Give only the first match of each file."""


class Match(Result, kw_only=True):
    path: str
    """Relative to the folder. If `path` is a file, its name."""
    line: int
    """From 1."""
    column: int
    """Of the line's first match, in characters from 1."""
    text: str
    """The line, without its end."""
    truncated: bool = False
    """`text` is only the part around the match, because the line is very long."""
    before: list[str] = []
    after: list[str] = []


class MatchPage(Result, kw_only=True):
    matches: list[Match]
    next_cursor: str | None = None
    """A page may be shorter than `limit` and still have one."""
    notices: list[str] = []
    """What could not be searched."""


class WatchFiles(Params, kw_only=True):
    sandbox_id: str
    path: str = "."
    """A folder."""
    pattern: Pattern = "**"
    """As for `fs.glob`."""
    ignore: bool = True
    """Leave out `.git`, and what `.gitignore`, `.ignore` and `.rgignore` files name."""
    notify: bool = True
    """Send `fs.changed` until the connection ends. If not, or on plain HTTP, use `fs.changes`."""


class Watching(Result, kw_only=True):
    watch_id: str


class WatchRef(Params, kw_only=True):
    sandbox_id: str
    watch_id: str


class ReadChanges(WatchRef, kw_only=True):
    timeout_ms: Annotated[int, Meta(ge=0, le=120_000)] = 0
    """How long to wait for a change, if there is none yet."""


class PathChange(Result, kw_only=True):
    path: str
    """Relative to the watched folder."""
    kind: Literal["created", "modified", "deleted"]
    type: str
    """As in `fs.list`."""


class PathChanges(Result, kw_only=True):
    sandbox_id: str
    watch_id: str
    changes: list[PathChange]
    overflow: bool = False
    """There are more changes than these: list the folder again."""
