"""Finds the patches in a text, which may hold anything else between them."""

import codecs
import re
from collections.abc import Iterator

from ....runtime import tick
from ....text import decode
from .model import ADD, KEEP, REMOVE, End, FilePatch, Hunk, Line

_RANGE = rb"([0-9]{1,18})(?:,([0-9]{1,18}))?"
_UNIFIED = re.compile(rb"@@ -%b ?\+%b ?@@?([^\n]*)" % (_RANGE, _RANGE))
_NORMAL = re.compile(rb"%b([acd])%b[ \t]*\r?\n" % (_RANGE, _RANGE))
_CONTEXT_HALF = re.compile(rb"(?:\*\*\*|---) %b" % _RANGE)
_QUOTED = rb'"(?>[^"\\]|\\[0-7abfnrtv"\\])*+"'
_GIT_NAMES = re.compile(rb"diff --git (%b|\S+) (%b|\S+)\s*" % (_QUOTED, _QUOTED))
_GIT_MODE = re.compile(rb"(old|new|deleted file|new file) mode ([0-7]{6})")
_EPOCH = re.compile(r"\s*(1970-01-01|1969-12-31) [0-9:]+(\.0+)?( |$)|\s*Thu Jan  1 00:00:00 1970")
_STARS = b"*" * 8


class Malformed(Exception):
    pass


def _unquoted(text: bytes) -> bytes:
    return codecs.escape_decode(text[1:-1])[0] if text[:1] == b'"' and re.fullmatch(_QUOTED, text) else text


class Reader:
    def __init__(self, lines: list[bytes], strip: int | None, binary: bool, file_given: bool) -> None:
        self._file_given = file_given
        self._lines, self._strip, self._binary = lines, strip, binary
        self._at = 0
        self._patch = FilePatch()
        self.ends_in_line = bool(lines) and not lines[-1].endswith(b"\n")
        """The last line lacks its newline, and so is not read."""
        self._count = len(lines) - self.ends_in_line

    def patches(self) -> Iterator[FilePatch]:
        while self._find_header():
            patch = self._patch
            read = {"unified": self._unified, "context": self._context, "normal": self._normal}[patch.format]
            try:
                while hunk := read():
                    patch.hunks.append(hunk)
            except Malformed as error:
                patch.fault = str(error)
            yield patch

    # Headers

    def _find_header(self) -> bool:
        self._patch = patch = FilePatch()
        start, extended = self._at, False
        names: dict[bytes, End] = {}
        while self._at < self._count:
            tick()
            whole = self._lines[self._at]
            line = whole.lstrip(b" \tX")
            kind = self._hunk_kind(line)
            if kind and (names or patch.git or patch.index_name or self._file_given):
                patch.format, patch.indent = kind, len(whole[: len(whole) - len(line)].expandtabs())
                patch.crlf = not self._binary and (patch.crlf or (not names and line.endswith(b"\r\n")))
                break
            if line.startswith(b"diff --git "):
                if extended:
                    break
                self._patch = patch = FilePatch(git=True)
                if found := _GIT_NAMES.fullmatch(line):
                    patch.old.name, patch.new.name = (self._stripped(_unquoted(x)) for x in found.groups())
            elif line[:4] in (b"--- ", b"+++ ", b"*** "):
                names[line[:1]] = self._end(line[4:])
                patch.crlf = line.endswith(b"\r\n")
            elif line.startswith(b"Index:"):
                patch.index_name = self._end(line[6:]).name
            elif patch.git:
                extended |= self._git_header(line)
            self._at += 1
        else:
            if not extended:
                return False
        patch.is_first = not start
        patch.preamble, patch.line_number = self._lines[start : self._at], self._at + 1
        marks = (b"*", b"-") if patch.format == "context" else (b"-", b"+")
        for mark, end in zip(marks, (patch.old, patch.new), strict=True):
            if named := names.get(mark):
                end.name, end.stamp, end.absent = named.name, named.stamp, named.absent or end.absent
        return True

    def _hunk_kind(self, line: bytes) -> str | None:
        following = self._lines[self._at + 1].lstrip(b" \tX") if self._at + 1 < self._count else b""
        if line.startswith(b"@@ -"):
            return "unified"
        if line.startswith(_STARS) and following.startswith(b"*** "):
            return "context"
        return "normal" if _NORMAL.fullmatch(line) and following[:2] in (b"< ", b"> ") else None

    def _git_header(self, line: bytes) -> bool:
        """Notes what the line says, and returns whether it says anything."""
        patch = self._patch
        if found := _GIT_MODE.match(line):
            target, opposite = (patch.new, patch.old) if found[1][:3] == b"new" else (patch.old, patch.new)
            target.mode = int(found[2], 8)
            opposite.absent = found[1].endswith(b"file")
        elif line.startswith((b"rename from ", b"rename to ", b"copy from ", b"copy to ")):
            patch.move = "renamed" if line.startswith(b"rename") else "copied"
        elif line.startswith(b"GIT binary patch"):
            patch.binary = True
        elif found := re.match(rb"index \S+ (120000)", line):
            patch.old.mode = patch.new.mode = int(found[1], 8)
        else:
            return False
        return True

    def _end(self, text: bytes) -> End:
        text = text.lstrip().rstrip(b"\r\n")
        if quoted := re.match(_QUOTED, text):
            name = quoted[0]
        else:
            name = text.partition(b"\t")[0].rstrip() if b"\t" in text else text.partition(b" ")[0]
        stamp = decode(text[len(name) :])
        if name == b"/dev/null":
            return End(None, stamp, True)
        return End(self._stripped(_unquoted(name)), stamp, bool(_EPOCH.match(stamp)))

    def _stripped(self, name: bytes) -> str | None:
        """Without `-p`, only the last part of a name counts."""
        parts = re.split(rb"/+", name)
        kept = parts[-1:] if self._strip is None else parts[self._strip :]
        return decode(b"/".join(kept)) or None

    # Hunks

    def _peek(self) -> bytes:
        """The next line, without the patch's indentation; nothing at the end."""
        tick()
        if self._at >= self._count:
            return b""
        line, column, at = self._lines[self._at], 0, 0
        while column < self._patch.indent and line[at] in b" \tX":
            column += 8 - column % 8 if line[at] == 9 else 1
            at += 1
        return line[at:-2] + b"\n" if self._patch.crlf and line.endswith(b"\r\n") else line[at:]

    def _take(self) -> bytes:
        line = self._peek()
        self._at += bool(line)
        return line

    def _text(self, text: bytes) -> bytes:
        """The text of the line just taken, less its newline if a remark says that it has none."""
        if self._peek().startswith(b"\\"):
            self._at += 1
            return text[:-1]
        return text

    def _malformed(self, line: bytes) -> Malformed:
        return Malformed(f"malformed patch at line {self._at}: {decode(line)}")

    def _unified(self) -> Hunk | None:
        if not self._peek().startswith(b"@@ -"):
            return None
        line = self._take()
        found = _UNIFIED.match(line)
        if not found:
            if not line[4:5].isdigit():
                raise Malformed(f"missing line number at line {self._at}: {decode(line)}")
            raise self._malformed(line)
        old_start, old_left, new_start, new_left = (int(number or 1) for number in found.groups()[:4])
        hunk = Hunk(old_start - bool(old_left), new_start - bool(new_left), [], found[5])
        while old_left or new_left:
            line = self._take()
            if not line and new_left > 3:
                raise Malformed("unexpected end of file in patch")
            if not line and self.ends_in_line:
                hunk.cut_short, self.ends_in_line = True, False
            if line.startswith(b"#"):
                continue
            # Blank lines at the end, and the space before a blank line or a tab, are often lost.
            line = line or b" \n"
            mark, text = (KEEP, line) if line[:1] in b"\t\n" else (line[:1].replace(b"=", KEEP), line[1:])
            old_left, new_left = old_left - (mark != ADD), new_left - (mark != REMOVE)
            if mark not in (KEEP, REMOVE, ADD) or old_left < 0 or new_left < 0:
                raise self._malformed(line)
            hunk.lines.append((mark, self._text(text)))
        if hunk.context[0] == len(hunk.lines):
            raise self._malformed(line)
        return hunk

    def _normal(self) -> Hunk | None:
        found = _NORMAL.fullmatch(self._peek())
        if not found:
            return None
        self._at += 1
        letter = found[3]
        old = range(int(found[1]) - (letter != b"a"), int(found[2] or found[1]))
        new = range(int(found[4]) - (letter != b"d"), int(found[5] or found[4]))
        lines = [(REMOVE, self._marked("<")) for _ in old]
        if letter == b"c" and not self._take().startswith(b"---"):
            raise Malformed(f"'---' expected at line {self._at} of patch")
        return Hunk(old.start, new.start, lines + [(ADD, self._marked(">")) for _ in new])

    def _marked(self, mark: str) -> bytes:
        line = self._take()
        if not line:
            raise Malformed(f"unexpected end of file in patch at line {self._at}")
        if decode(line[:1]) != mark or line[1:2] not in b" \t\n":
            raise Malformed(f"'{mark}' followed by space or tab expected at line {self._at} of patch")
        return self._text(line[2:] or b"\n")

    def _context(self) -> Hunk | None:
        if not self._peek().startswith(_STARS):
            return None
        title = self._take().lstrip(b"*").rstrip(b"\n")
        (old_first, old), (new_first, new) = self._context_half(b"-"), self._context_half(b"+")
        # A half without changes is left out.
        old = old or [line for line in new if line[0] == KEEP]
        new = new or [line for line in old if line[0] == KEEP]
        hunk = Hunk(old_first - bool(old), new_first - bool(new), [], title)
        added = iter(new)
        for mark, text in [*old, (KEEP, b"")]:
            if mark == KEEP:
                for other_mark, other_text in added:
                    if other_mark == KEEP:
                        break
                    hunk.lines.append((ADD, other_text))
            hunk.lines.append((KEEP if mark == KEEP else REMOVE, text))
            tick()
        hunk.lines.pop()
        if len(hunk.new) != len(new) or hunk.context[0] == len(hunk.lines):
            raise Malformed(f"context mangled in hunk at line {self._at}")
        return hunk

    def _context_half(self, own_mark: bytes) -> tuple[int, list[Line]]:
        line = self._take()
        found = _CONTEXT_HALF.match(line)
        if not found:
            raise self._malformed(line) if line else Malformed("unexpected end of file in patch")
        first, lines = int(found[1]), list[Line]()
        while len(lines) <= int(found[2] or first) - first:
            line = self._peek()
            if not line or line[:1] not in (KEEP, own_mark, b"!", b"\n") or line[1:2] not in b" \t\n":
                break
            self._at += 1
            lines.append((line[:1].replace(b"\n", KEEP), self._text(line[2:] or b"\n")))
        return first, lines
