"""The SQL functions that the sqlite3 program adds, and stand-ins for those that cannot be interrupted.

SQLite's own instr, replace and trim take time in proportion to the product of their arguments' lengths,
and look at no interrupt meanwhile. Its round treats ties otherwise than 3.40 does.
These run on the worker thread.
"""

import re
from collections import deque
from collections.abc import Callable
from functools import lru_cache, partial
from posixpath import dirname
from typing import Any

import apsw
import apsw.ext
import re2

from ....fs import Files
from ....runtime import charge, release, tick
from ....text import encode
from ....tuning import cache_size
from .reals import round_to
from .storage import Budget
from .values import Value, as_text

LONGEST_VALUE = 32 * 1024 * 1024
_FEW_CHARACTERS = 64
_PENDING_BYTES = 200
_LEADING_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)


def _instr(text: Value, part: Value) -> int | None:
    if text is None or part is None:
        return None
    if isinstance(text, bytes) and isinstance(part, bytes):
        return text.find(part) + 1
    return _whole_text(text).find(_whole_text(part)) + 1


def _whole_text(value: Value) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else as_text(value)


def _replace(text: Value, old: Value, new: Value) -> Value:
    if text is None or old is None:
        return None
    whole, before, after = _whole_text(text), _whole_text(old), _whole_text(new)
    if not before:
        return whole
    if new is None:
        return None
    if len(whole) + whole.count(before) * (len(after) - len(before)) > LONGEST_VALUE:
        raise apsw.TooBigError("string or blob too big")
    return whole.replace(before, after)


def _trim(strip: Callable[[str, str], str], text: Value, characters: Value) -> str | None:
    if text is None or characters is None:
        return None
    whole, unwanted = _whole_text(text), _whole_text(characters)
    if len(unwanted) > _FEW_CHARACTERS and len(whole) * len(unwanted) > LONGEST_VALUE:
        raise apsw.TooBigError("string or blob too big")
    return strip(whole, unwanted)


def _as_real(value: Value) -> float:
    if isinstance(value, int | float):
        return float(value)
    found = _LEADING_NUMBER.match(_whole_text(value), 0, 400)
    return float(found[0]) if found else 0.0


def _round(number: Value, places: Value) -> float | None:
    if number is None or places is None:
        return None
    return round_to(_as_real(number), _as_real(places))


@lru_cache(cache_size(16))
def _compiled(source: str) -> "re2._Regexp":
    # The shell's own patterns work only in a task. SQLite's dialect is a subset of RE2's.
    options = re2.Options()
    options.log_errors, options.max_mem = False, 1 << 20
    try:
        return re2.compile(source, options)
    except re2.error:
        raise apsw.SQLError(f"invalid regular expression: {source}") from None


def _regexp(source: Value, text: Value) -> bool | None:
    if source is None or text is None:
        return None
    return _compiled(_whole_text(source)).search(_whole_text(text)) is not None


class FileReader:
    """readfile(). The worker cannot read the tree: it fails, the task loads the file, and it starts again."""

    def __init__(self, fs: Files) -> None:
        self._fs = fs
        self._loaded: dict[str, bytes | None] = {}
        self.wanted: str | None = None

    def read(self, name: Value) -> bytes | None:
        path = _whole_text(name)
        if path not in self._loaded:
            self.wanted = path
            raise apsw.SQLError(f"readfile() cannot read {path} once the statement has returned rows")
        return self._loaded[path]

    def load_wanted(self) -> bool:
        path, self.wanted = self.wanted, None
        if path is None:
            return False
        try:
            self._loaded[path] = content = self._fs.read_bytes(path)
            charge(len(content))
        except OSError:
            self._loaded[path] = None
        return True

    def forget(self) -> None:
        release(sum(map(len, filter(None, self._loaded.values()))))
        self._loaded.clear()
        self.wanted = None


class FileWriter:
    """writefile(). The worker cannot write to the tree either: the task does, when the statement ends."""

    def __init__(self, fs: Files, budget: Budget) -> None:
        self._fs, self._budget = fs, budget
        self._pending: deque[tuple[str, bytes]] = deque()

    def write(self, name: Value, content: Value) -> int:
        path, data = _whole_text(name), content if isinstance(content, bytes) else encode(as_text(content))
        self._budget.take(_PENDING_BYTES + len(path) + len(data))
        self._pending.append((path, data))
        return len(data)

    def flush(self) -> None:
        while self._pending:
            tick()
            path, data = self._pending.popleft()
            self._budget.used -= _PENDING_BYTES + len(path) + len(data)
            self._fs.makedirs(dirname(path) or ".")
            self._fs.write_bytes(path, data)


def add_functions(connection: apsw.Connection, files: FileReader, written: FileWriter) -> None:
    functions: list[tuple[str, int, Callable[..., Value]]] = [
        ("instr", 2, _instr),
        ("replace", 3, _replace),
        ("trim", 2, partial(_trim, str.strip)),
        ("ltrim", 2, partial(_trim, str.lstrip)),
        ("rtrim", 2, partial(_trim, str.rstrip)),
        ("round", 2, _round),
        ("regexp", 2, _regexp),
    ]
    for name, arity, function in functions:
        connection.create_scalar_function(
            name, function, arity, deterministic=True, flags=apsw.SQLITE_INNOCUOUS
        )
    read: Callable[..., Value] = files.read
    connection.create_scalar_function("readfile", read, 1, flags=apsw.SQLITE_DIRECTONLY)
    write: Callable[..., Value] = written.write
    connection.create_scalar_function("writefile", write, 2, flags=apsw.SQLITE_DIRECTONLY)
    series: Any = apsw.ext.generate_series_sqlite
    apsw.ext.make_virtual_module(connection, "generate_series", series)
