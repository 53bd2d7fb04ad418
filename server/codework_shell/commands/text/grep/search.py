"""One run of grep."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ....streams import Stream
from ....text import is_byte_locale
from ....tuning import FAST_PATHS
from ...context import CommandError, Context
from ...options import Arguments
from ..line_search import LineSearch
from .inputs import Inputs
from .matching import find_matcher
from .printer import Printer

USAGE = "Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information."
_LARGEST_SIZE = 2**63 - 1
_CONTEXT_OPTIONS = frozenset({"before-context", "after-context", "context", "NUM"})


def _integer(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\s*[-+]?[0-9]{1,100}", text) else None


def _context_lines(arguments: Arguments, key: str) -> int:
    option = key if key in arguments else arguments.last_of("context", "NUM")
    if option is None:
        return 0
    lines = _integer(text := arguments.get(option, ""))
    if lines is None or lines < 0:
        raise CommandError(f"{text}: invalid context length argument")
    return lines


def _binary_policy(arguments: Arguments) -> str:
    last = arguments.last_of("binary-files", "text", "I")
    policy = {"text": "text", "I": "without-match"}.get(last or "") or arguments.get("binary-files", "binary")
    if policy not in ("binary", "text", "without-match"):
        raise CommandError("unknown binary-files type")
    return policy


def grep_with(context: Context, arguments: Arguments) -> int:
    if "regexp" not in arguments and "file" not in arguments:
        if not arguments.operands:
            context.write_error(USAGE + "\n")
            return 2
        arguments = Arguments([*arguments.given, ("regexp", arguments.operands[0])], arguments.operands[1:])
    return _Grep(context, arguments).run()


class _Complaints:
    """Reports the inputs that could not be searched."""

    def __init__(self, context: Context, silent: bool) -> None:
        self._context, self._silent = context, silent
        self.made = False

    def __call__(self, name: str, problem: OSError | str) -> None:
        self.made = True
        if not self._silent:
            self._context.warn(f"{name}: {problem if isinstance(problem, str) else problem.strerror}")


class _Grep:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context = context
        self._arguments = arguments
        self._end = end = b"\0" if "null-data" in arguments else b"\n"
        before = after = 0
        if not _CONTEXT_OPTIONS.isdisjoint(arguments):
            before = _context_lines(arguments, "before-context")
            after = _context_lines(arguments, "after-context")
        limit = _integer(arguments["max-count"]) if "max-count" in arguments else -1
        if limit is None:
            raise CommandError("invalid max count")
        self._limit = limit if limit >= 0 else None
        self._policy = _binary_policy(arguments)
        bytewise = is_byte_locale(context.env)
        self._check_encoding = self._policy != "text" and not bytewise
        self._complain = _Complaints(context, "no-messages" in arguments)
        self._inputs = Inputs(context, arguments, self._complain)
        self._matcher = matcher = find_matcher(context, arguments, bytewise)
        self._invert = "invert-match" in arguments
        self._hopeless = limit == 0 or (matcher.is_empty and not self._invert)
        self._search = LineSearch(matcher.find, end, self._invert, self._limit, before, after)
        self._printer = Printer(context, arguments, matcher, end)
        listing = arguments.last_of("files-with-matches", "files-without-match")
        self._report = (
            "quiet" if "quiet" in arguments else listing or ("count" if "count" in arguments else "lines")
        )
        self._output = context.stdout.stat()
        self._binary = False

    def run(self) -> int:
        if self._hopeless and self._report != "files-without-match":
            return 1
        arguments, matched = self._arguments, False
        naming = arguments.last_of("with-filename", "no-filename")
        always = naming == "with-filename" or (not naming and len(arguments.operands) > 1)
        for path, in_folder in self._inputs.expand(arguments.operands):
            name = arguments.get("label", "(standard input)") if path == "-" else path
            named = always or (in_folder and not naming)
            found = self._search_small(path, name, named) if FAST_PATHS and path != "-" else None
            matched |= self._search_path(path, name, named) if found is None else found
            if matched and self._report == "quiet":
                return 0
        return 2 if self._complain.made else 0 if matched else 1

    def _is_output(self, stream: Stream) -> bool:
        return self._output.is_file and stream.stat().ino == self._output.ino

    def _search_small(self, path: str, name: str, named: bool) -> bool | None:
        """Most files of a tree are small texts, which need no stream. None if this one does."""
        context, shows_lines = self._context, self._report == "lines"
        if self._invert or self._limit is not None or (data := context.fs.peek(path)) is None:
            return None
        if self._output.is_file and (found := context.fs.probe(path)) and found.ino == self._output.ino:
            return None
        ends = []
        if self._matcher.required in data:
            if 0 in data or (shows_lines and not (self._printer.plain and data.isascii())):
                return None
            data = data if data.endswith(self._end) else data + self._end
            ends = self._matcher.find(data)
        if not shows_lines:
            self._summarise(name, named, len(ends))
        elif ends:
            self._printer.lines(name if named else None, data, ends)
        return bool(ends)

    def _search_path(self, path: str, name: str, named: bool) -> bool:
        try:
            stream = self._context.open(path)
        except OSError as error:
            self._complain(name, error)
            return False
        with stream:
            blocks = self._blocks(stream, name)
            if self._report == "lines":
                return self._print_lines(stream, blocks, name, named)
            count = self._search.count(blocks, None if self._report == "count" else 1)
        if self._binary and self._policy == "without-match":
            count = 0
        self._summarise(name, named, count)
        return count > 0

    def _summarise(self, name: str, named: bool, count: int) -> None:
        if self._report == "count":
            self._printer.count(name if named else None, count)
        elif self._report == ("files-with-matches" if count else "files-without-match"):
            self._printer.name(name)

    def _blocks(self, stream: Stream, name: str) -> Iterator[bytes]:
        """Once a NUL shows the input to be binary, NULs end lines too, as they do in GNU grep."""
        self._binary = False
        sniff = self._policy != "text" and self._end == b"\n"
        try:
            for block in self._context.blocks(stream, self._end):
                if sniff and 0 in block:
                    self._binary = True
                    if self._policy == "without-match":
                        return
                    block = block.replace(b"\0", b"\n")
                yield block
        except OSError as error:
            self._complain(name, error)

    def _print_lines(self, stream: Stream, blocks: Iterable[bytes], name: str, named: bool) -> bool:
        search, printer = self._search, self._printer
        if self._limit != 1 and self._is_output(stream):
            self._complain(name, "input file is also the output")
            return False
        # GNU grep leaves a seekable standard input just after the last line that it selected.
        rewind = self._limit is not None and stream is self._context.stdin and stream.stat().is_file
        origin = stream.seek(0, 1) if rewind else 0
        begun = withheld = False
        for excerpt in search.excerpts(blocks, "line-number" in self._arguments):
            if self._binary:
                withheld = printer.started = True
                break
            if not begun:
                found, begun = stream.stat(), True
                printer.begin(name if named else None, found.size if found.is_file else _LARGEST_SIZE)
            printer.excerpt(excerpt, self._check_encoding)
        if (withheld or (begun and printer.withheld)) and self._policy == "binary":
            self._context.warn(f"{name}: binary file matches")
        if rewind and search.selected == self._limit:
            stream.seek(origin + search.resume_offset)
        return search.selected > 0
