"""The comparison of two files."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, zip_longest
from typing import NamedTuple

from ....dates import find_zone, strftime
from ....linediff import Change, find_changes, group_changes
from ....runtime import release, tick
from ....stat import Stat
from ....streams import CHUNK, Source, Stream
from ....text import encode
from ...context import Context
from ...quoting import escape_unprintable
from ..inputs import hold_whole_lines, rows_of
from . import formats
from .columns import side_by_side
from .formats import Comparison
from .merged import merged
from .settings import Settings

_WRITERS: dict[str, Callable[[Comparison], Iterator[bytes]]] = {
    "normal": formats.normal,
    "unified": formats.unified,
    "context": formats.copied_context,
    "ed": formats.ed,
    "rcs": formats.rcs,
    "side-by-side": side_by_side,
    "merged": merged,
}
_SNIFFED = 4096


class Side(NamedTuple):
    path: str
    stat: Stat | None
    """None for a missing file that counts as empty."""


def c_quoted(name: str) -> str:
    if name.isascii() and name.isprintable() and not any(special in name for special in ' "\\'):
        return name
    escaped = name.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "\x7f" else escape_unprintable(c) for c in escaped) + '"'


class FileComparer:
    def __init__(self, context: Context, settings: Settings) -> None:
        self._context, self._settings = context, settings
        self._key = settings.line_key()
        arguments = settings.arguments
        self._filters = bool(settings.is_ignored) or "ignore-blank-lines" in arguments
        self._exact = not (self._key or self._filters or "strip-trailing-cr" in arguments)
        self.shows_equal_files = "brief" not in arguments and (
            settings.format == "merged"
            or (settings.format == "side-by-side" and "suppress-common-lines" not in arguments)
        )

    def names(self, sides: list[Side]) -> list[str]:
        labels = self._settings.labels
        return [*labels, *(side.path for side in sides[len(labels) :])]

    def compare(self, sides: list[Side], banner: str) -> int:
        """Returns the status. The `banner` comes before any differences."""
        brief = "brief" in self._settings.arguments
        with ExitStack() as stack:
            streams = [
                stack.enter_context(self._context.open(side.path) if side.stat else Source(b""))
                for side in sides
            ]
            binary = "text" not in self._settings.arguments and any(map(_is_binary, streams))
            if not binary and not (brief and self._exact):
                status = self._compare_text(sides, streams, banner)
            else:
                pieces = (rows_of(stream.chunks(), CHUNK) for stream in streams)
                status = int(any(one != other for one, other in zip_longest(*pieces)))
        if status and (brief or binary):
            first, second = self.names(sides)
            self._context.print(f"{'Files' if brief else 'Binary files'} {first} and {second} differ")
        return status

    def _read(self, stream: Stream) -> tuple[list[bytes], int]:
        blocks = self._context.blocks(stream)
        if "strip-trailing-cr" in self._settings.arguments:
            blocks = (block.replace(b"\r\n", b"\n") for block in blocks)
        return hold_whole_lines(blocks)

    def _compare_text(self, sides: list[Side], streams: list[Stream], banner: str) -> int:
        context, settings = self._context, self._settings
        (old, old_size), (new, new_size) = map(self._read, streams)
        unended = [lines for lines in (old, new) if settings.format == "ed" and lines and lines[-1][-1] != 10]
        for lines in unended:
            lines[-1] += b"\n"
        minimal = "minimal" in settings.arguments
        changes = find_changes(old, new, key=self._key, horizon=settings.horizon, minimal=minimal)

        def trivial(change: Change) -> bool:
            lines = chain(map(old.__getitem__, change.old), map(new.__getitem__, change.new))
            for line in lines:
                if not settings.is_trivial(line):
                    return False
                tick()
            return True

        hunks = list(group_changes(changes, len(old), settings.context, trivial if self._filters else None))
        if "brief" not in settings.arguments and (hunks or self.shows_equal_files):
            context.write(encode(banner) + self._header(sides))
            for data in _WRITERS[settings.format](Comparison(old, new, hunks, settings)):
                context.write(data)
        release(old_size + new_size)
        for name, lines in zip(self.names(sides), (old, new), strict=True):
            if any(lines is other for other in unended):
                context.warn(f"{name}: No newline at end of file\n")
        return 2 if unended else int(bool(hunks))

    def _header(self, sides: list[Side]) -> bytes:
        settings = self._settings
        marks = {"unified": ("---", "+++"), "context": ("***", "---")}.get(settings.format, ())
        titles = [*settings.labels, *map(self._title, sides[len(settings.labels) :])] if marks else []
        lines = (encode(f"{mark} {title}") for mark, title in zip(marks, titles, strict=True))
        return b"".join(settings.style.paint("hd", line) + b"\n" for line in lines)

    def _title(self, side: Side) -> str:
        moment = 0 if not side.stat else side.stat.mtime_ns if side.stat.is_file else time.time_ns()
        zone = find_zone(self._context.env.get("TZ"))
        return f"{c_quoted(side.path)}\t{strftime('%Y-%m-%d %H:%M:%S.%N %z', moment, zone)}"


def _is_binary(stream: Stream) -> bool:
    start = stream.read_fully(_SNIFFED)
    stream.unread(start)
    return b"\0" in start
