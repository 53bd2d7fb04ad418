"""find's actions."""

from collections.abc import Callable

from ....streams import Source
from ....text import encode
from ...context import CommandError
from ...paths import dir_name
from ...quoting import quote_value
from ...walk import Entry
from ..operands import confirm
from .printf import compile_format, long_line
from .search import Predicate, Quit, Search

_PRINTING = ("-print", "-print0", "-printf", "-ls", "-fprint", "-fprint0", "-fprintf", "-fls")
_RUNNING = ("-exec", "-execdir", "-ok", "-okdir")
NAMES = (*_PRINTING, *_RUNNING, "-delete", "-prune", "-quit")
_COMMAND_LINE_BYTES = 128 * 1024


def parse_action(search: Search, name: str, argument: Callable[[], str]) -> Predicate:
    """`argument` takes the next word of the command line."""
    if name in _PRINTING:
        return _printer(search, name, argument)
    if name in _RUNNING:
        return _Runner(search, name, argument).run
    return {"-delete": lambda entry: _delete(search, entry), "-prune": _prune, "-quit": _quit}[name]


def _prune(entry: Entry) -> bool:
    entry.descend = False
    return True


def _quit(_: Entry) -> bool:
    raise Quit


def _delete(search: Search, entry: Entry) -> bool:
    fs = search.context.fs
    try:
        if entry.path != ".":
            (fs.rmdir if fs.lstat(entry.path).is_dir else fs.unlink)(entry.path)
    except OSError as error:
        search.context.fail(f"cannot delete {quote_value(entry.path)}: {error.strerror}")
        return False
    return True


def _writer(search: Search, path: str) -> Callable[[bytes], None]:
    if path == "/dev/stdout":
        return search.context.write
    if path not in search.writers:
        try:
            search.writers[path] = search.outputs.enter_context(search.context.open_output(path)).write
        except OSError as error:
            raise CommandError(f"{quote_value(path)}: {error.strerror}") from None
    return search.writers[path]


def _printer(search: Search, name: str, argument: Callable[[], str]) -> Predicate:
    write = _writer(search, argument()) if name.startswith("-f") else search.context.write
    end = "\0" if name.endswith("0") else "\n"
    render: Callable[[Entry], str] | None = None
    if name.endswith("printf"):
        render = compile_format(search, argument())
    elif name.endswith("ls"):
        render = long_line(search)

    def show(entry: Entry) -> bool:
        write(encode(render(entry) if render else entry.path + end))
        return True

    return show


class _Runner:
    """-exec and its kin, for one file at a time or, after `{} +`, for many."""

    def __init__(self, search: Search, name: str, argument: Callable[[], str]) -> None:
        self._context = search.context
        self._asks, self._in_folder = name.startswith("-ok"), name.endswith("dir")
        self._words: list[str] = []
        while (word := argument()) != ";":
            if word == "+" and not self._asks and self._words and "{}" in self._words[-1]:
                break
            self._words.append(word)
        if not self._words:
            raise CommandError(f"invalid argument `;' to `{name}'")
        self._batches = word == "+"
        self._batch: list[str] = []
        self._batch_bytes = 0
        self._folder: str | None = None
        if self._batches:
            self._check_batch_form(name)
            search.finishers.append(self._run_batch)

    def _check_batch_form(self, name: str) -> None:
        *others, last = self._words
        if any("{}" in word for word in others):
            raise CommandError(f"Only one instance of {{}} is supported with {name} ... +")
        if last != "{}":
            raise CommandError(
                f"In ‘{name} ... {{}} +’ the ‘{{}}’ must appear by itself, "
                f"but you specified {quote_value(last)}"
            )

    def run(self, entry: Entry) -> bool:
        path, folder = entry.path, None
        if self._in_folder:
            path, folder = entry.name if entry.name == "/" else f"./{entry.name}", dir_name(path)
        if self._batches:
            if folder != self._folder or self._batch_bytes + len(path) >= _COMMAND_LINE_BYTES:
                self._run_batch()
            self._folder = folder
            self._batch.append(path)
            self._batch_bytes += len(path) + 1
            return True
        if self._asks and not confirm(self._context, f"< {self._words[0]} ... {entry.path} > ? "):
            return False
        return self._launch([word.replace("{}", path) for word in self._words], folder)

    def _run_batch(self) -> None:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        if batch and not self._launch(self._words[:-1] + batch, self._folder):
            self._context.status = 1

    def _launch(self, argv: list[str], folder: str | None) -> bool:
        try:
            return not self._context.run(argv, cwd=folder, stdin=Source(b"") if self._asks else None)
        except OSError as error:
            self._context.warn(f"{quote_value(argv[0])}: {error.strerror}")
            return False
