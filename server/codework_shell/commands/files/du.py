"""du."""

import errno
from collections.abc import Iterator

from ...dates import strftime
from ...expand.pattern import compile_pattern
from ...stat import Stat
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote, quote_value
from ..sizes import read_size
from ..text.inputs import listed_operands, read_names
from ..walk import Entry, walk
from .describe import KIBIBYTES, Unit, allocated, chosen_unit, local_zone, time_field, time_format


class _Total:
    __slots__ = ("direct", "size", "time")

    def __init__(self, size: int = 0, time: int = 0) -> None:
        self.size = self.direct = size
        """With and without what is in the folders below."""
        self.time = time

    def add(self, other: "_Total", is_dir: bool) -> None:
        self.size += other.size
        self.direct += 0 if is_dir else other.size
        self.time = max(self.time, other.time)


class _Measurer:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context, self._arguments = context, arguments
        self._inodes = "inodes" in arguments
        self._apparent = "apparent-size" in arguments or "bytes" in arguments
        self._unit = chosen_unit(arguments, bytes=1, k=1024, m=1024**2) or KIBIBYTES
        if self._inodes:
            self._unit = Unit(base=self._unit.base)
        self._depth = _max_depth(context, arguments)
        self._threshold = _threshold(arguments.get("threshold", "0"))
        self._time = time_field(arguments.get("time") or "mtime")
        self._time_format = time_format(arguments.get("time-style", "long-iso"), "%Y-%m-%d")
        self._links = arguments.last_of("dereference", "dereference-args", "no-dereference")
        listed = [line for path in arguments.all("exclude-from") for line in read_names(context, path)]
        self._excluded = [
            compile_pattern(start + text)
            for text in [*arguments.all("exclude"), *listed]
            for start in ("", "*/")
        ]
        self._seen: set[int] = set()
        self.total = _Total()

    def measure(self, path: str) -> None:
        try:
            found = self._context.fs.stat(path, self._links in ("dereference", "dereference-args"))
        except OSError as error:
            self._context.fail(f"cannot access {quote(path)}: {error.strerror}")
            return
        stack = [self.total]
        for entry in self._entries(path, found):
            is_dir = entry.stat.is_dir
            total = stack.pop() if entry.leaving else self._own(entry.stat)
            if is_dir and not entry.leaving:
                stack.append(total)
                continue
            stack[-1].add(total, is_dir)
            if not entry.depth or ((is_dir or "all" in self._arguments) and entry.depth <= self._depth):
                size = total.direct if "separate-dirs" in self._arguments else total.size
                if size >= self._threshold if self._threshold >= 0 else size <= -self._threshold:
                    self.show(size, total.time, entry.path)

    def _entries(self, path: str, found: Stat) -> Iterator[Entry]:
        follow, count_again = self._links == "dereference", "count-links" in self._arguments
        for entry in walk(self._context.fs, path, found, self._unreadable, follow=follow, leave=True):
            if entry.leaving:
                yield entry
            elif (entry.stat.ino in self._seen and not count_again) or self._is_excluded(entry.path):
                entry.descend = False
            else:
                self._seen.add(entry.stat.ino)
                yield entry

    def _is_excluded(self, path: str) -> bool:
        return any(pattern.matches(path) for pattern in self._excluded)

    def _own(self, found: Stat) -> _Total:
        size = 1 if self._inodes else found.size if self._apparent else allocated(found)
        return _Total(size, getattr(found, self._time))

    def _unreadable(self, entry: Entry, error: OSError) -> None:
        if error.errno != errno.ELOOP:
            self._context.fail(f"cannot read directory {quote(entry.path)}: {error.strerror}")

    def show(self, size: int, time: int, name: str) -> None:
        cells = [self._unit.show(size), name]
        if "time" in self._arguments:
            cells.insert(1, strftime(self._time_format, time, local_zone(self._context)))
        self._context.print("\t".join(cells), "\0" if "null" in self._arguments else "\n")


def _max_depth(context: Context, arguments: Arguments) -> float:
    text = arguments.get("max-depth")
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 20):
        raise UsageError(f"invalid maximum depth {quote_value(text)}")
    if "summarize" not in arguments:
        return float("inf") if text is None else int(text)
    if "all" in arguments:
        raise UsageError("cannot both summarize and show all entries")
    if text and int(text):
        raise UsageError(f"warning: summarizing conflicts with --max-depth={text}")
    if text:
        context.warn("warning: summarizing is the same as using --max-depth=0")
    return 0


def _threshold(text: str) -> int:
    size = read_size(text.removeprefix("-"))
    if size is None:
        raise CommandError(f"invalid --threshold argument '{text}'")
    return -size if text.startswith("-") else size


@command(
    "du",
    "Sum the space that files take, in blocks of 4 KiB.",
    options="""
    -0, --null                  end each line with NUL
    -a, --all                   show files too
        --apparent-size         count bytes, not blocks
    -B, --block-size=SIZE       show sizes in this unit
    -b, --bytes                 the same as --apparent-size --block-size=1
    -c, --total                 show a grand total
    -D, -H, --dereference-args  follow the links that are operands
    -d, --max-depth=N           show only N levels
        --exclude=PATTERN       leave out what matches
    -X, --exclude-from=FILE     leave out what matches a line of FILE
        --files0-from=FILE      take the operands from FILE, each ended by NUL
    -h, --human-readable        show sizes such as 1K and 234M
        --inodes                count files
    -k                          the same as --block-size=1K
    -L, --dereference           follow all links
    -l, --count-links           count a file each time it is met
    -m                          the same as --block-size=1M
    -P, --no-dereference        follow no links (the default)
    -S, --separate-dirs         leave subdirectories out of a directory's size
        --si                    like -h, in powers of 1000
    -s, --summarize             show only the operands
    -t, --threshold=SIZE        show only what is at least SIZE or, if negative, at most
        --time[=WORD]           show the latest time of modification, or atime or ctime
        --time-style=STYLE      full-iso, long-iso, iso or +FORMAT
    -x, --one-file-system       stay on one filesystem, of which there is only one
    """,
)
def du(context: Context, arguments: Arguments) -> None:
    measurer = _Measurer(context, arguments)
    for path in (
        listed_operands(context, arguments) if "files0-from" in arguments else arguments.operands or ["."]
    ):
        measurer.measure(path)
    if "total" in arguments:
        measurer.show(measurer.total.size, measurer.total.time, "total")
