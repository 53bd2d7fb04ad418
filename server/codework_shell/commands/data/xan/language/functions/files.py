"""Paths, the sandbox's files, and the programs of the virtual shell."""

import posixpath
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from codework_shell.runtime import release, tick
from codework_shell.streams import CHUNK, Collector, Source
from codework_shell.text import decode, encode

from .....files.codecs import Damaged, Input, decompress
from ...sizes import fit_items, fit_text
from ...table import Table
from ..errors import EvaluationError
from ..registry import Scope, define, function
from ..values import Value, each, parse_json, string

_ENCODINGS = {
    "utf8": "utf-8-sig",
    "ascii": "ascii",
    "utf16": "utf-16",
    "utf16le": "utf-16-le",
    "utf16be": "utf-16-be",
    "latin1": "latin-1",
    "iso88591": "latin-1",
    "windows1252": "cp1252",
    "cp1252": "cp1252",
}


@contextmanager
def _at(path: Value) -> Iterator[str]:
    """Makes a failure on the path one that `try` catches."""
    try:
        yield string(path)
    except OSError as error:
        raise EvaluationError(f"{string(path)[:200]}: {error.strerror}") from None
    except (Damaged, UnicodeError):
        raise EvaluationError(f"{string(path)[:200]}: cannot be decoded") from None


@function("read")
def _read(scope: Scope, path: Value, encoding: Value = "utf-8", errors: Value = "replace") -> str:
    codec = _ENCODINGS.get(string(encoding).lower().replace("-", "").replace("_", ""))
    if codec is None or string(errors) not in ("strict", "replace", "ignore"):
        raise EvaluationError(f'unsupported encoding "{string(encoding)}" or errors "{string(errors)}"')
    data = bytearray()
    with _at(path) as name, scope.context.fs.open(name) as stream:
        for chunk in decompress("gzip", Input(stream.chunks())) if name.endswith(".gz") else stream.chunks():
            data += chunk
            fit_text(len(data))
        return data.decode(codec, errors)


@function("read_csv")
def _read_csv(scope: Scope, path: Value) -> list[Value]:
    text = _read(scope, path)
    fit_items(text.count("\n"))

    def blocks() -> Iterator[str]:
        start = 0
        while start < len(text):
            tick()
            end = text.find("\n", start + CHUNK) + 1 or len(text)
            yield text[start:end]
            start = end

    table = Table(blocks())
    return [dict(zip(table.headers, row, strict=True)) for row in table]


def _make_room(scope: Scope, path: str) -> str:
    if folder := posixpath.dirname(path):
        scope.context.fs.makedirs(folder)
    return path


@function("write", "effect")
def _write(scope: Scope, text: Value, path: Value) -> str:
    with _at(path) as name:
        scope.context.fs.write_bytes(_make_room(scope, name), encode(string(text)))
    return name


@function("move", "effect")
def _move(scope: Scope, source: Value, target: Value) -> str:
    with _at(source) as name:
        scope.context.fs.rename(name, _make_room(scope, string(target)))
    return string(target)


@function("copy", "effect")
def _copy(scope: Scope, source: Value, target: Value) -> str:
    with _at(target) as name:
        _cmd(scope, "cp", ["-T", "--", source, _make_room(scope, name)])
    return name


@function("cmd", "effect")
def _cmd(scope: Scope, program: Value, arguments: Value) -> str:
    output = Collector()
    with _at(program) as name:
        argv = [name, *(string(argument) for argument in each(arguments))]
        status = scope.context.run(argv, stdin=Source(b""), stdout=output)
    data = output.value()
    release(len(data))
    if status:
        raise EvaluationError(f'"{name}" failed with status {status}')
    fit_text(len(data))
    return decode(data).rstrip()


@function("filesize")
def _filesize(scope: Scope, path: Value) -> int:
    with _at(path) as name:
        return scope.context.fs.stat(name).size


@function("abspath")
def _abspath(scope: Scope, path: Value) -> str:
    with _at(path) as name:
        scope.context.fs.stat(name)
        return scope.context.fs.realpath(name)


@function("isfile", "effect")
def _isfile(scope: Scope, path: Value) -> bool:
    found = scope.context.fs.probe(string(path))
    return bool(found and found.is_file)


@function("basename")
def _basename(path: Value, suffix: Value = "") -> str | None:
    return posixpath.basename(string(path).rstrip("/")).removesuffix(string(suffix)) or None


@function("pathjoin pjoin")
def _pathjoin(path: Value, part: Value, *more: Value) -> str:
    parts = [string(value) for value in (path, part, *more)]
    fit_text(sum(map(len, parts)))
    return posixpath.join(*parts)


def shell_words(text: str) -> list[str]:
    try:
        if len(text) > 16 * 1024:
            raise ValueError("it is too long")
        return shlex.split(text)
    except ValueError as error:
        raise EvaluationError(f'cannot split "{text[:80]}" into words: {error}') from None


define(
    {
        "dirname": lambda path: posixpath.dirname(string(path).rstrip("/")),
        "ext": lambda path: posixpath.splitext(string(path))[1][1:] or None,
        "parse_json": lambda text: parse_json(string(text)),
        "read_json": lambda scope, path: parse_json(_read(scope, path)),
        "shlex_split": lambda text: shell_words(string(text)),
    }
)
define({"shell": lambda scope, command: _cmd(scope, "sh", ["-c", command])}, "effect")
