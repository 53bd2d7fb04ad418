"""ls."""

from ....expand.pattern import compile_pattern
from ....runtime import tick
from ....stat import Stat
from ...context import Context
from ...declare import command
from ...options import Arguments
from ...paths import join
from ...quoting import quote
from .layout import Layout
from .names import Item
from .order import sort_items
from .settings import OPTIONS, Settings

SERIOUS = 2


class _Lister:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._context, self._fs = context, context.fs
        self._settings = settings = Settings(context, arguments)
        self._layout = Layout(context, settings)
        hidden = [] if settings.dots else arguments.all("hide")
        backups = ["*~", ".*~"] if "ignore-backups" in arguments else []
        ignored = [*arguments.all("ignore"), *hidden, *backups]
        self._ignored = [(text.startswith("."), compile_pattern(text)) for text in ignored]
        self._started = False

    def run(self, operands: list[str]) -> None:
        items = [item for path in operands for item in self._operand(path)]
        items = sort_items(items, self._settings, self._fs)
        folders = [] if self._settings.folders_as_files else [item for item in items if item.stat.is_dir]
        if len(folders) < len(items):
            files = [item for item in items if not item.stat.is_dir] if folders else items
            self._layout.show(files, measured=items)
            self._started = True
        for folder in folders:
            self._tree(folder, titled=len(operands) > 1 or self._settings.recursive)

    def _operand(self, path: str) -> tuple[Item, ...]:
        tick()
        follow = self._settings.follow
        try:
            found = self._fs.stat(path, follow in ("all", "operands"))
        except OSError as error:
            self._context.fail(f"cannot access {quote(path)}: {error.strerror}", SERIOUS)
            return ()
        if found.is_link and follow == "folders" and self._fs.is_dir(path):
            found = self._fs.stat(path)
        return (Item(path, found, ""),)

    def _tree(self, top: Item, titled: bool) -> None:
        pending = [(top.name, top.stat.ino, 0)]
        ancestors: dict[int, None] = {}
        while pending:
            path, ino, depth = pending.pop()
            while len(ancestors) > depth:
                ancestors.popitem()
            if ino in ancestors:
                self._context.fail(f"{path}: not listing already-listed directory", SERIOUS)
                continue
            ancestors[ino] = None
            try:
                items = sort_items(self._read(path), self._settings, self._fs)
            except OSError as error:
                self._minor(f"cannot open directory {quote(path)}: {error.strerror}", 1 if depth else SERIOUS)
                continue
            if titled:
                self._context.print("\n" * self._started + self._layout.title(path) + ":")
            self._started = True
            self._layout.show_total(items)
            self._layout.show(items, measured=items)
            if self._settings.recursive:
                folders = [item for item in items if item.stat.is_dir and item.name not in (".", "..")]
                pending += [(item.path, item.stat.ino, depth + 1) for item in reversed(folders)]

    def _read(self, path: str) -> list[Item]:
        settings, prefix = self._settings, join(path, "")
        entries = self._fs.scandir(path)
        if settings.dots == "all":
            entries[:0] = [(name, self._fs.stat(prefix + name)) for name in (".", "..")]
        items = []
        for name, found in entries:
            tick()
            if (name[0] == "." and not settings.dots) or (self._ignored and self._is_ignored(name)):
                continue
            if found.is_link and settings.follow == "all":
                found = self._follow(prefix + name, found)
            items.append(Item(name, found, prefix))
        return items

    def _is_ignored(self, name: str) -> bool:
        """As in a glob, only a dot matches the dot at the start of a name."""
        return any(pattern.matches(name) for dotted, pattern in self._ignored if dotted or name[0] != ".")

    def _follow(self, path: str, link: Stat) -> Stat:
        try:
            return self._fs.stat(path)
        except OSError as error:
            if self._settings.format == "long" or self._settings.recursive:
                self._minor(f"cannot access {quote(path.removeprefix('./'))}: {error.strerror}", 1)
            return link

    def _minor(self, message: str, status: int) -> None:
        self._context.fail(message, max(status, self._context.status))


@command("ls", "List files, and what is in directories.", options=OPTIONS, error_status=SERIOUS)
def ls(context: Context, arguments: Arguments) -> None:
    _Lister(context, arguments).run(arguments.operands or ["."])
