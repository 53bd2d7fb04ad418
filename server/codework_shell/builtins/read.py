"""`read`."""

from __future__ import annotations

import asyncio
import functools
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from codework_shell.builtins.arguments import parse_options
from codework_shell.builtins.records import count_option, delimiter, indexed_name, input_stream
from codework_shell.builtins.registry import BuiltinError, builtin
from codework_shell.expand import access, compound
from codework_shell.expand.sizes import check_length, read_record
from codework_shell.expand.splitting import DEFAULT_IFS, separators
from codework_shell.process.state import State
from codework_shell.runtime import current, tick
from codework_shell.slices import find_all, strip_end
from codework_shell.streams import Stream
from codework_shell.syntax.words import is_name
from codework_shell.text import decode
from codework_shell.tuning import FAST_PATHS, cache_size

_TIMED_OUT = 142
_COMMON_SEPARATORS = tuple(",;:|=./-")
_SECONDS = re.compile(r"[0-9]{0,9}(?:\.[0-9]*)?")
_ESCAPE = re.compile(r"\\(.?)", re.S)


class _Request(NamedTuple):
    names: list[str]
    array: str | None
    fd: int
    end: bytes
    raw: bool
    most: int | None
    exact: bool
    timeout: float | None
    is_plain: bool
    """Whether it asks for a line, split into variables that have no subscripts."""


class _Timeout(BaseException):
    pass


def _parse_request(*args: str) -> _Request:
    options, names = parse_options(list(args), "ersa:d:i:n:N:p:t:u:")
    if names and not access.parse_target(names[0]):
        raise BuiltinError(f"`{names[0]}': not a valid identifier")
    seconds = options.get("t")
    if seconds is not None and not _SECONDS.fullmatch(seconds):
        raise BuiltinError(f"{seconds}: invalid timeout specification")
    exact = "N" in options
    return _Request(
        names=names,
        array=options.get("a"),
        fd=count_option(options, "u", "invalid file descriptor specification") or 0,
        end=delimiter(options),
        raw="r" in options,
        most=count_option(options, "N" if exact else "n", "invalid number"),
        exact=exact,
        timeout=None if seconds is None else float(f"0{seconds}"),
        is_plain=0 < len(names) < 100 and options.keys().isdisjoint("anNt") and all(map(is_name, names)),
    )


_cached_request = functools.lru_cache(cache_size(64))(_parse_request)


@builtin(
    "read",
    "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] "
    "[name ...]",
    "Read a line and split it into variables.",
)
def read(sh: State, args: list[str]) -> int:
    request = (_cached_request if len(args) < 20 and sum(map(len, args)) < 200 else _parse_request)(*args)
    stream = sh.files.fds.get(request.fd) or input_stream(sh, request.fd)
    data = bytearray()
    try:
        if request.timeout is None and "TMOUT" in sh.vars.values:
            request = _with_default_timeout(request, access.read_text(sh, "TMOUT") or "")
        if FAST_PATHS and request.is_plain:
            line = stream.read_until(request.end)
            if line.endswith(request.end) and _assign_plain(sh, request, decode(line[:-1])):
                return 0
            stream.unread(line)
        if request.timeout == 0:
            return 0 if stream.ready() else 1
        with _deadline(request.timeout):
            complete = (_read_line if request.most is None else _read_characters)(sh, stream, request, data)
        status = 0 if complete else 1
    except _Timeout:
        status = _TIMED_OUT
    except OSError as error:
        raise BuiltinError(f"read error: {request.fd}: {error.strerror}") from None
    _assign(sh, request, decode(data).replace("\0", ""))
    return status


def _with_default_timeout(request: _Request, seconds: str) -> _Request:
    timeout = float(f"0{seconds}") if _SECONDS.fullmatch(seconds) else 0
    return request._replace(timeout=timeout, is_plain=False) if timeout else request


def _assign_plain(sh: State, request: _Request, line: str) -> bool:
    """The fast path: for a line with no escape, and the usual separators, `str.split` does as bash does."""
    variables, names = sh.vars, request.names
    characters = variables.values.get("IFS")
    if "\0" in line or (not request.raw and "\\" in line):
        return False
    if characters == DEFAULT_IFS and line.isprintable():
        values = line.rstrip().split(None, len(names) - 1)
    elif characters == "":
        values = [line]
    elif isinstance(characters, str) and characters in _COMMON_SEPARATORS and not line.endswith(characters):
        values = line.split(characters, len(names) - 1)
    else:
        return False
    if len(values) < len(names):
        values += [""] * (len(names) - len(values))
    if variables.guarded is variables.flags and variables.flags.keys().isdisjoint(names):
        variables.values.update(zip(names, values, strict=False))
    else:
        for name, value in zip(names, values, strict=True):
            access.assign(sh, name, value)
    return True


@contextmanager
def _deadline(seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return
    task = current()
    timer = asyncio.get_running_loop().call_later(seconds, task.interrupt, _Timeout())
    try:
        yield
    finally:
        timer.cancel()


def _read_line(sh: State, stream: Stream, request: _Request, data: bytearray) -> bool:
    start = 0
    while read_record(stream, request.end, data):
        line = "" if request.raw else data[start:-1].decode("latin-1")
        if not (len(line) - len(strip_end(line, "\\"))) % 2:
            data.pop()
            return True
        start = len(data)
        check_length(start)
    return False


def _read_characters(sh: State, stream: Stream, request: _Request, data: bytearray) -> bool:
    remaining, escaped = request.most or 0, False
    while remaining:
        tick()
        check_length(len(data))
        character = stream.read(1)
        if not character:
            return False
        if character == request.end and not escaped and not request.exact:
            break
        if character >= b"\xc2" and not sh.is_bytewise():
            for _ in range(1 + (character >= b"\xe0") + (character >= b"\xf0")):
                character += stream.read(1)
        data += character
        starts_escape = character == b"\\" and not request.raw and not escaped
        remaining -= not (starts_escape or character == b"\0" or (escaped and character == b"\n"))
        escaped = starts_escape
    return True


def _unescape(line: str) -> tuple[str, str]:
    """The text, and a copy in which no escaped character can be taken for a separator."""
    text, mask, position = [], [], 0
    for found in find_all(_ESCAPE, line):
        before, kept = line[position : found.start()], found[1].replace("\n", "")
        text.append(before + kept)
        mask.append(before + "\0" * len(kept))
        position = found.end()
    return "".join(text) + line[position:], "".join(mask) + line[position:]


def _assign(sh: State, request: _Request, line: str) -> None:
    text, mask = (line, line) if request.raw else _unescape(line)
    if request.array is None and not request.names:
        access.assign(sh, "REPLY", text)
        return
    most = None if request.array is not None else len(request.names)
    values = [text] * bool(text) if request.exact else separators(sh).split(text, mask, most)
    if request.array is not None:
        compound.assign_array(sh, indexed_name(sh, request.array), [values])
        return
    for index, name in enumerate(request.names):
        target = access.parse_target(name)
        if target is None:
            raise BuiltinError(f"`{name}': not a valid identifier")
        access.assign(sh, target.name, values[index] if index < len(values) else "", target.subscript)
