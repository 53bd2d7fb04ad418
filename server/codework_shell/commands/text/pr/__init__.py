"""pr."""

import errno
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import zip_longest

from ....dates import NANOS, find_zone, strftime
from ....runtime import tick
from ....streams import Stream, os_error
from ....text import encode
from ....width import display_width
from ...context import Context
from ...declare import command
from ...options import Arguments
from ..inputs import describe, each_line
from ..old_forms import rewriting
from .rows import Row
from .settings import MARGIN_LINES, Settings

Page = tuple[list[bytes], bool]
"""Its lines, and whether a form feed ended it."""


def _pages(context: Context, stream: Stream, size: int) -> Iterator[Page]:
    lines: list[bytes] = []
    for line in each_line(context, stream):
        *fed, rest = line.split(b"\f")
        for text in fed:
            tick()
            if text and len(lines) == size:
                yield lines, False
                lines = []
            yield [*lines, text] if text else lines, True
            lines = []
        if rest or not fed:
            if len(lines) == size:
                yield lines, False
                lines = []
            lines.append(rest)
    if lines:
        yield lines, False


def _places(count: int, settings: Settings) -> list[list[int]]:
    """Which of a page's lines stand in each row. Columns that run down are as even as can be."""
    columns = settings.columns
    if settings.across:
        return [list(range(start, min(start + columns, count))) for start in range(0, count, columns)]
    height, taller = divmod(count, columns)
    starts = [column * height + min(column, taller) for column in range(columns)]
    return [
        [start + row for start in (starts if row < height else starts[:taller])]
        for row in range(height + bool(taller))
    ]


class _Printer:
    def __init__(self, context: Context, settings: Settings, title: str, time_ns: int) -> None:
        self._context, self._settings = context, settings
        self._title = title if settings.title is None else settings.title
        self._date = strftime(settings.date_format, time_ns, find_zone(context.env.get("TZ")))
        self._number = 1 if settings.first_number is None else settings.first_number

    def print(self, streams: list[Stream]) -> None:
        settings = self._settings
        size = settings.body_rows * (1 if settings.merges else settings.columns)
        sources = [_pages(self._context, stream, size) for stream in streams]
        number = 0
        for number, pages in enumerate(zip_longest(*sources, fillvalue=(list[bytes](), False)), 1):
            if number > settings.last_page:
                return
            counted = max(len(lines) for lines, _ in pages)
            if number >= settings.first_page:
                self._page(number, self._rows([lines for lines, _ in pages]), any(fed for _, fed in pages))
            if number >= settings.first_page or settings.first_number is None:
                self._number += counted
        if settings.first_page > max(number, 1):
            self._context.warn(
                f"starting page number {settings.first_page} exceeds page count {max(number, 1)}"
            )

    def _rows(self, files: list[list[bytes]]) -> list[bytes]:
        settings = self._settings
        if settings.merges:
            rows = enumerate(zip_longest(*files, fillvalue=b""), self._number)
            return [Row(settings).of_files(number, cells) for number, cells in rows]
        (lines,) = files
        return [
            Row(settings).of_columns([(self._number + at, lines[at]) for at in places])
            for places in _places(len(lines), settings)
        ]

    def _page(self, number: int, rows: list[bytes], was_fed: bool) -> None:
        settings, write = self._settings, self._context.write
        if settings.has_margins:
            page, indent = f"Page {number}", " " * settings.indent
            room = max(settings.width - display_width(self._date + self._title + page), 0)
            left, right = " ".ljust(room // 2), " ".ljust(room - room // 2)
            write(encode(f"{indent}\n\n{indent}{self._date}{left}{self._title}{right}{page}\n\n\n"))
        for row in rows:
            write(row + b"\n" * settings.spacing)
        if settings.has_margins:
            unused = (settings.body_rows - len(rows)) * settings.spacing + MARGIN_LINES
            write(b"\f" if settings.feeds else b"\n" * unused)
        elif was_fed and settings.keeps_feeds:
            write(b"\f")


def _pages_as_option(words: list[str]) -> list[str]:
    end = words.index("--") if "--" in words else len(words)
    return [
        f"--pages={word[1:]}" if at < end and re.fullmatch(r"\+[0-9]+(:[0-9]+)?", word) else word
        for at, word in enumerate(words)
    ]


@rewriting(_pages_as_option)
@command(
    "pr",
    "Lay files out in pages or in columns.",
    options="""
    -NUM                          this many columns, which run down the page
        --columns=NUM             the same
    -a, --across                  fill the rows instead
    -m, --merge                   one file in each column
        --pages=FIRST[:LAST]      only these pages; also written +FIRST[:LAST]
    -l, --length=LINES            of a page, 66 by default; 10 or fewer implies -t
    -w, --width=WIDTH             of a page with columns, 72 by default
    -W, --page-width=WIDTH        the same, and cut the lines of a single column too
    -J, --join-lines              neither cut nor align the columns
    -s[CHAR], --separator[=CHAR]   put CHAR, or a tab, between columns; without -w it implies -J
    -S[STRING], --sep-string[=STRING]  put STRING between columns
    -n[SEP], --number-lines[=SEP[N]]  number the lines with N digits, 5 by default, and SEP or a tab
    -N, --first-line-number=N     start the numbers at N
    -o, --indent=WIDTH            put spaces before each line
    -d, --double-space            put an empty line after each line
    -e[CHAR], --expand-tabs[=CHAR[N]]  turn tabs in the input into spaces
    -i[CHAR], --output-tabs[=CHAR[N]]  turn spaces into tabs
    -h, --header=TEXT             use TEXT for the file's name
    -D, --date-format=FORMAT      of the date in the header
    -F, -f, --form-feed           end a page with a form feed, not with empty lines
    -t, --omit-header             no header and no trailer
    -T, --omit-pagination         nor the input's form feeds
    -r, --no-file-warnings        say nothing of a file that cannot be opened
    """,
)
def pr(context: Context, arguments: Arguments) -> None:
    operands = arguments.operands or ["-"]
    for together in [operands] if "merge" in arguments else ([operand] for operand in operands):
        with ExitStack() as stack:
            streams = [
                stack.enter_context(s) for operand in together if (s := _open(context, arguments, operand))
            ]
            settings = Settings(arguments, len(streams) or 1)
            is_named = streams and "merge" not in arguments and together != ["-"]
            title, time_ns = (
                (together[0], streams[0].stat().mtime_ns) if is_named else ("", int(time.time()) * NANOS)
            )
            if streams:
                _Printer(context, settings, title, time_ns).print(streams)


def _open(context: Context, arguments: Arguments, operand: str) -> Stream | None:
    try:
        if operand != "-" and context.fs.is_dir(operand):
            raise os_error(errno.EISDIR)
        return context.open(operand)
    except OSError as error:
        if "no-file-warnings" not in arguments:
            context.warn(describe(operand, error))
        context.status = 1
        return None
