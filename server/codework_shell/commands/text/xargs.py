"""xargs."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

from ...errors import SIGKILL, SIGPIPE, SIGTERM, Signalled
from ...formats.escapes import Code, Escapes
from ...runtime import Task, current, park, require, spawn, tick
from ...streams import CHUNK, Stream
from ...text import decode, encode
from ...tuning import FAST_PATHS
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..quoting import quote_if_needed, quote_value

Item = tuple[bytes, bool]
"""An argument, and whether it ends a line of input."""

_DEFAULT_CHARS = 128 * 1024
_MOST_CHARS = 2 * 1024 * 1024
_MOST_PROCESSES = 256
_SPECIAL = re.compile(rb"""['"\\\0\v\f\r]""")
_PIECE = re.compile(
    rb"""([^'"\\ \t\n]{1,65536})|'([^'\n]*)'|"([^"\n]*)"|\\(.?)|([ \t\n])|(['"])""", re.DOTALL
)
_ESCAPES = Escapes("abfnrtv\\", Code.OCTAL_BELOW_400 | Code.HEX)
_RIVALS = {"I": "replace", "replace": "replace", "max-lines": "lines", "l": "lines", "max-args": "args"}
_RIVAL_NAMES = {
    "replace": ("--replace", "--replace/-I/-i"),
    "lines": ("--max-lines", "-L"),
    "args": ("--max-args", "--max-args/-n"),
}


def _number(text: str, letter: str, least: int) -> int:
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,30}", text):
        raise UsageError(f'invalid number "{text}" for -{letter} option')
    if int(text) < least:
        raise UsageError(f"value {text} for -{letter} option should be >= {least}")
    return int(text)


def _grouping(context: Context, arguments: Arguments) -> tuple[str, str]:
    """Which of -I, -L and -n holds, and its value."""
    kind = value = ""
    for name, given in arguments.given:
        if new := _RIVALS.get(name):
            if new != "replace":
                given = str(_number(given or "1", "n" if new == "args" else "L", 1))
            if (kind, new, given) == ("replace", "args", "1"):
                continue
            if kind and kind != new:
                old = _RIVAL_NAMES[kind][0]
                context.warn(
                    f"warning: options {old} and {_RIVAL_NAMES[new][1]} are mutually exclusive, "
                    f"ignoring previous {old} value"
                )
            kind, value = new, given or "{}"
    return kind, value


def _delimiter(text: str) -> bytes:
    if len(encode(text)) == 1:
        return encode(text)
    if text[:1] != "\\":
        raise CommandError(
            f"Invalid input delimiter specification {text}: the delimiter must be either a single "
            "character or an escape sequence starting with \\."
        )
    value, end = _ESCAPES.read(text)
    if value is not None and end == len(text):
        return encode(value)
    raise CommandError(f"Invalid escape sequence {text} in input delimiter specification.")


def _quoted_items(blocks: Iterator[bytes], whole_lines: bool) -> Iterator[Item]:
    """Splits at blanks, or only at newlines, with quotes and backslashes."""
    word: bytearray | None = None
    for block in blocks:
        if FAST_PATHS and word is None and len(block) < 2 * CHUNK and not _SPECIAL.search(block):
            yield from _plain_items(block, whole_lines)
            continue
        for piece in _PIECE.finditer(block):
            if piece[6]:
                raise CommandError(
                    f"unmatched {'single' if piece[6] == b'%c' % 39 else 'double'} quote; by default "
                    "quotes are special to xargs unless you use the -0 option"
                )
            text = piece[piece.lastindex or 0]
            if not piece[5] or (whole_lines and word is not None and text != b"\n"):
                if word is None and piece[1] and not (text := text.lstrip()):
                    continue
                word = bytearray() if word is None else word
                word += text
            elif word is not None:
                yield bytes(word), text == b"\n" and (whole_lines or block[piece.start() - 1] not in b" \t")
                word = None
            tick()
    if word:
        yield bytes(word), True


def _plain_items(block: bytes, whole_lines: bool) -> Iterator[Item]:
    for line in block.split(b"\n"):
        if words := ([line.lstrip()] if line.strip() else []) if whole_lines else line.split():
            last = words.pop()
            for word in words:
                yield word, False
            # A blank at the end of a line joins it to the next.
            yield last, line.endswith(last)


def _items(context: Context, arguments: Arguments, stream: Stream, whole_lines: bool) -> Iterator[Item]:
    if chosen := arguments.last_of("null", "delimiter"):
        end = b"\0" if chosen == "null" else _delimiter(arguments.get("delimiter", ""))
        yield from ((item, True) for batch in context.line_batches(stream, end) for item in batch)
        return
    stop = encode(arguments.get(arguments.last_of("E", "eof") or "", "")) or None
    warned = False
    for item, ends_line in _quoted_items(context.blocks(stream), whole_lines):
        if item == stop:
            return
        if 0 in item and not warned:
            warned = True
            context.warn(
                "WARNING: a NUL character occurred in the input.  It cannot be passed through in the "
                "argument list.  Did you mean to use the --null option?"
            )
        yield item, ends_line


def _argument(item: bytes) -> str:
    return decode(item.partition(b"\0")[0] if 0 in item else item)


def _batches(
    items: Iterator[Item], room: int, most_items: int, most_lines: int, exact: bool
) -> Iterator[list[str]]:
    batch: list[str] = []
    used = lines = 0
    try:
        for item, ends_line in items:
            size = len(item) + 1
            if used + size > room:
                if size > room:
                    raise CommandError("argument line too long")
                if exact:
                    batch = []
                    raise CommandError("argument list too long")
                yield batch
                batch, used, lines = [], 0, 0
            batch.append(_argument(item))
            used += size
            lines += ends_line
            if len(batch) == most_items or (most_lines and lines == most_lines):
                yield batch
                batch, used, lines = [], 0, 0
            tick()
    except CommandError:
        # What was read before the fault still runs.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _command_lines(context: Context, arguments: Arguments, stream: Stream) -> Iterator[list[str]]:
    kind, value = _grouping(context, arguments)
    fixed = arguments.operands or ["echo"]
    limit = min(_number(arguments.get("max-chars", str(_DEFAULT_CHARS)), "s", 1), _MOST_CHARS)
    room = limit - sum(len(encode(word)) + 1 for word in fixed)
    if room < 0:
        raise CommandError("cannot fit single argument within argument list size limit")
    items = _items(context, arguments, stream, kind == "replace")
    if kind == "replace":
        places = sum(word.count(value) for word in fixed)
        for (item,) in _batches(items, limit, 1, 0, True):
            require(places * len(item))
            yield [fixed[0], *(word.replace(value, item) for word in fixed[1:])]
        return
    most_items, most_lines = (int(value) if kind == name else 0 for name in ("args", "lines"))
    wanted = "no-run-if-empty" not in arguments
    exact = bool(most_lines or (most_items and "exit" in arguments))
    for batch in _batches(items, room, most_items, most_lines, exact):
        wanted = False
        yield fixed + batch
    if wanted:
        yield fixed


class Runner:
    """Runs the command lines, some at a time."""

    def __init__(self, context: Context, arguments: Arguments, stdin: Stream) -> None:
        self._context, self._stdin = context, stdin
        self._most = min(_number(arguments.get("max-procs", "1"), "P", 0) or _MOST_PROCESSES, _MOST_PROCESSES)
        self._verbose, self._slot_variable = "verbose" in arguments, arguments.get("process-slot-var")
        self._env = context.env
        self._running: dict[int, Task] = {}

    def start(self, argv: list[str]) -> None:
        if self._running:
            self.wait(self._most - 1)
        if self._verbose:
            self._context.write_error(" ".join(map(quote_if_needed, argv)) + "\n")
        if self._most == 1:
            self._run(argv, 0)
        else:
            slot = next(slot for slot in range(self._most) if slot not in self._running)
            self._running[slot] = task = spawn(lambda: self._run(argv, slot))
            task.on_done.append(current().wake)

    def wait(self, most: int = 0) -> None:
        """Until at most so many still run. Raises what ended one of them."""
        while True:
            for slot in [slot for slot, task in self._running.items() if task.done]:
                self._running.pop(slot).join()
            if len(self._running) <= most:
                return
            park()

    def finish(self, fault: type[BaseException] | None, *_: object) -> None:
        """No child outlives the command, whose descriptors it borrows."""
        for task in self._running.values():
            if fault and not issubclass(fault, CommandError):
                task.interrupt(Signalled(SIGTERM))
        while not all(task.done for task in self._running.values()):
            park()

    def _run(self, argv: list[str], slot: int) -> None:
        env = {**self._env, self._slot_variable: str(slot)} if self._slot_variable else self._env
        try:
            status = self._context.run(argv, stdin=self._stdin, env=env)
        except OSError as error:
            missing = isinstance(error, FileNotFoundError)
            raise CommandError(f"{argv[0]}: {error.strerror}", 127 if missing else 126) from None
        except Signalled as signal:
            if signal.number != SIGPIPE:
                raise
            status = 128 + SIGPIPE
        if status == 255:
            raise CommandError(f"{argv[0]}: exited with status 255; aborting", 124)
        if status - 128 in (SIGKILL, SIGPIPE, SIGTERM):
            raise CommandError(f"{argv[0]}: terminated by signal {status - 128}", 125)
        if status:
            self._context.status = 123


@command(
    "xargs",
    "Run COMMAND, or echo, with more arguments read from standard input.",
    usage="[OPTION]... [COMMAND [ARGUMENT]...]",
    parsing="in_order",
    options="""
    -0, --null                  items end with NUL; quotes and backslashes mean nothing
    -a, --arg-file=FILE         read the items from FILE
    -d, --delimiter=CHARACTER   items end with CHARACTER; quotes and backslashes mean nothing
    -E END                      stop at the item END
    -e[END], --eof[=END]        the same as -E END
    -I R                        run once for each line, which replaces R in the arguments
    -i[R], --replace[=R]        the same as -I R; R is {} unless given
    -L, --max-lines=N           use at most N lines for a command
    -l[N]                       the same as -L N; N is 1 unless given
    -n, --max-args=N            use at most N items for a command
    -P, --max-procs=N           run up to N commands at once; 0 is as many as possible
        --process-slot-var=VAR  give each running command its own number in VAR
    -r, --no-run-if-empty       run nothing if there are no items
    -s, --max-chars=N           keep a command line to N bytes
    -t, --verbose               print each command on standard error first
    -x, --exit                  fail if the items of -n do not fit in a command line
    """,
)
def xargs(context: Context, arguments: Arguments) -> None:
    source = arguments.get("arg-file", "-")
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(context.open(source))
        except OSError as error:
            raise CommandError(f"Cannot open input file {quote_value(source)}: {error.strerror}") from None
        stdin = stack.enter_context(context.open("/dev/null" if source == "-" else "-"))
        runner = Runner(context, arguments, stdin)
        stack.push(runner.finish)
        for argv in _command_lines(context, arguments, stream):
            runner.start(argv)
        runner.wait()
