"""rg's ordinary output: lines, counts and file names."""

from __future__ import annotations

from collections.abc import Iterator

from ....formats.escapes import Code, Escapes
from ....runtime import require, tick
from ....text import decode, encode
from ...context import Context
from ...options import Arguments
from ..line_search import Excerpt
from .colours import Colours
from .matching import Matcher
from .options import Failure, number, switch
from .search import Hit, Progress, context_lines

Spans = list[tuple[int, int]]
_ESCAPES = Escapes("nrt\\", Code.HEX_PAIR, special={"0": "\0"})


def _unescaped(text: str) -> bytes:
    return encode(_ESCAPES.decode(text))


class Printer:
    def __init__(self, context: Context, arguments: Arguments, matcher: Matcher, naming: bool) -> None:
        self._context = context
        self._matcher = matcher
        self._end = matcher.end
        self._colours = Colours(arguments, context.env)
        self._per_match = "vimgrep" in arguments
        self._only_matching = "only-matching" in arguments
        choice = arguments.last_of("with-filename", "no-filename")
        self._naming = choice == "with-filename" or (not choice and (naming or self._per_match))
        self._heading = arguments.last_of("heading", "pretty", "no-heading") in ("heading", "pretty")
        self._heading &= not self._per_match
        self._columns = arguments.last_of("column", "vimgrep", "no-column") in ("column", "vimgrep")
        numbers = arguments.last_of("line-number", "no-line-number")
        self._numbers = numbers == "line-number" or (not numbers and (self._columns or "pretty" in arguments))
        self._offsets = "byte-offset" in arguments
        self._trim = switch(arguments, "trim")
        self._widest = number(arguments, "max-columns")
        self._preview = switch(arguments, "max-columns-preview")
        self._null = b"\0" if "null" in arguments else b""
        self._slash = _unescaped(arguments.get("path-separator") or "/")
        if len(self._slash) != 1:
            raise Failure("A path separator must be exactly one byte")
        self._marks = {
            True: _unescaped(arguments.get("field-match-separator", ":")),
            False: _unescaped(arguments.get("field-context-separator", "-")),
        }
        self._separator = b""
        if any(context_lines(arguments)) and "no-context-separator" not in arguments:
            self._separator = _unescaped(arguments.get("context-separator", "--")) + self._end
        self._crlf = switch(arguments, "crlf")
        self.locates = bool(
            self._columns
            or self._per_match
            or self._only_matching
            or self._colours.enabled
            or matcher.template is not None
            or switch(arguments, "stats")
        )
        """Whether hits must come with their matches."""
        shaped = self._heading or self._offsets or self._trim or self._widest or matcher.spans_lines
        self.plain = not (self.locates or shaped or any(context_lines(arguments)) or "passthru" in arguments)
        """Whether `excerpt` can do the work of `hit`."""
        self.printed = 0
        self._name = b""
        self._shown_to: int | None = None

    def _write(self, data: bytes) -> None:
        self.printed += len(data)
        self._context.write(data)

    def begin(self, path: str) -> None:
        self._name = self._colours.paint("path", encode(path).replace(b"/", self._slash))
        self._shown_to = None

    def name(self) -> None:
        self._context.write(self._name + (self._null or self._end))

    def count(self, count: int) -> None:
        label = self._name + (self._null or b":") if self._naming else b""
        self._context.write(b"%s%d%s" % (label, count, b"\r\n" if self._crlf else self._end))

    def binary_note(self, progress: Progress) -> None:
        what = (
            "WARNING: stopped searching binary file after match"
            if progress.abandoned
            else "binary file matches"
        )
        note = f'{what} (found "\\0" byte around offset {progress.binary_offset})\n'
        self._write((self._name + b": " if self._naming else b"") + note.encode())

    def _separate(self, hit: Hit) -> None:
        if self._shown_to is None:
            if self.printed:
                self._write(self._end if self._heading else self._separator)
            if self._heading and self._naming:
                self._write(self._name + (self._null or self._end))
        elif hit.offset != self._shown_to:
            self._write(self._separator)
        self._shown_to = hit.offset + len(hit.text) + 1

    def _replaced(self, hit: Hit) -> tuple[bytes, Spans]:
        # A match that spans lines may take in the end of the last.
        text = hit.text + self._end if self._matcher.spans_lines and hit.matches else hit.text
        result, spans, done = bytearray(), [], 0
        for found, (start, end) in zip(hit.matches, hit.spans(), strict=True):
            tick()
            result += text[done:start]
            replacement = self._matcher.expand(found)
            require(len(result) + len(replacement))
            spans.append((len(result), len(result) + len(replacement)))
            result += replacement
            done = end
        return bytes(result) + text[done:], spans

    def excerpt(self, excerpt: Excerpt) -> None:
        mark = self._marks[True]
        label = self._name + (self._null or mark) if self._naming else b""
        self._write(excerpt.labelled(self._end, label, mark if self._numbers else None))

    def hit(self, hit: Hit) -> None:
        self._separate(hit)
        text, spans = self._replaced(hit) if self._matcher.template is not None else (hit.text, hit.spans())
        if self._matcher.spans_lines and spans:
            self._several_lines(hit, text, spans)
        elif spans and (self._only_matching or self._per_match):
            for start, end in spans:
                tick()
                shown = (
                    (text[start:end], [(0, end - start)]) if self._only_matching else (text, [(start, end)])
                )
                self._line(hit._replace(offset=hit.offset + start), *shown, start + 1)
        else:
            self._line(hit, text, spans, spans[0][0] + 1 if spans else None)

    def _lines_of(self, hit: Hit, text: bytes, spans: Spans) -> Iterator[tuple[Hit, int, Spans]]:
        """Each line, where it starts in the text, and the spans that touch it, counted from that start."""
        start = first = 0
        lines = text.split(self._end)
        if self._matcher.template is not None and not lines[-1]:
            lines.pop()
        for index, line in enumerate(lines):
            tick()
            while first < len(spans) and spans[first][0] < start and spans[first][1] <= start:
                first += 1
            last = first
            while last < len(spans) and spans[last][0] <= start + len(line):
                last += 1
            touching = [(low - start, high - start) for low, high in spans[first:last]]
            yield Hit(line, hit.number + index, hit.offset + start, hit.selected), start, touching
            start += len(line) + 1

    def _several_lines(self, hit: Hit, text: bytes, spans: Spans) -> None:
        for line, start, touching in self._lines_of(hit, text, spans):
            if not (self._only_matching or self._per_match):
                self._line(line, line.text, touching, spans[0][0] + 1)
                continue
            for low, high in touching:
                if not self._only_matching:
                    if low >= 0:
                        self._line(line, line.text, [(low, high)], low + 1)
                elif part := line.text[max(low, 0) : high]:
                    self._line(
                        line._replace(offset=line.offset + low), part, [(0, len(part))], start + low + 1
                    )

    def _line(self, hit: Hit, text: bytes, spans: Spans, column: int | None) -> None:
        mark, paint = self._marks[hit.selected], self._colours.paint
        head = self._name + (self._null or mark) if self._naming and not self._heading else b""
        if self._numbers:
            head += paint("line", b"%d" % hit.number) + mark
        if self._columns and column:
            head += paint("column", b"%d" % column) + mark
        if self._offsets:
            head += paint("column", b"%d" % hit.offset) + mark
        if self._trim and (cut := len(text) - len(text.lstrip())):
            text, spans = text[cut:], [(start - cut, end - cut) for start, end in spans]
        if self._widest and len(text) + (not self._only_matching) > self._widest:
            body = self._shortened(text, spans, self._widest, hit.selected)
        else:
            body = self._colours.highlight(text, spans)
        if self._crlf and not body.endswith(b"\r") and self._only_matching:
            body += b"\r"
        self._write(head + body + self._end)

    def _shortened(self, text: bytes, spans: Spans, width: int, selected: bool) -> bytes:
        if self._preview:
            kept = encode(decode(text[: width * 4])[:width])
            more = sum(start >= len(kept) for start, _ in spans)
            note = f"{more} more match{'' if more == 1 else 'es'}" if spans else "omitted end of long line"
            return self._colours.highlight(kept, spans) + f" [... {note}]".encode()
        if spans and not self._only_matching:
            return b"[Omitted long line with %d matches]" % len(spans)
        return b"[Omitted long %s line]" % (b"matching" if selected else b"context")
