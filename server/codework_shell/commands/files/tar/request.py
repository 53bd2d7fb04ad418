"""tar's command line: the old style without a dash, and options that bear only on the names after them."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from ....expand.pattern import Pattern, compile_pattern
from ....expand.pattern_syntax import escape
from ....runtime import charge, tick
from ...context import CommandError, Context
from ...options import Arguments, OptionTable
from ...paths import join
from ...quoting import quote_value
from ...sizes import read_size
from ...text.inputs import read_names

HINT = "Try 'tar --help' or 'tar --usage' for more information."
_VCS = (
    "CVS .cvsignore RCS SCCS .svn .git .gitignore .gitattributes .gitmodules .arch-ids {arch} "
    "=RELEASE-ID =meta-update =update .bzr .bzrignore .bzrtags .hg .hgignore .hgtags _darcs"
)
_PRESETS = {"exclude-vcs": _VCS.split(), "exclude-backups": [".#*", "*~", "#*#"]}
_SWITCHES = ("recursion", "anchored", "wildcards", "ignore-case", "null")
_POSITIONAL = ("directory", "exclude", "exclude-from", *_PRESETS)


class BadUsage(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(f"{message}\n{HINT}")


class Fatal(CommandError):
    def __init__(self, message: str) -> None:
        super().__init__(f"{message}\ntar: Error is not recoverable: exiting now")


class Glob(NamedTuple):
    whole: list[Pattern]
    below: list[Pattern]

    def matches(self, path: str, recursive: bool = True) -> bool:
        """With `recursive`, also if it matches a folder above the path."""
        return any(pattern.matches(path) for pattern in self.whole + self.below * recursive)


@dataclass(frozen=True)
class Scope:
    """The options that are in force at one place on the command line."""

    folder: str = ""
    excluded: tuple[Glob, ...] = ()
    switches: tuple[tuple[str, bool], ...] = ()

    def switch(self, name: str, default: bool) -> bool:
        return dict(self.switches).get(name, default)

    def glob(self, text: str, excluding: bool) -> Glob:
        """Exclusions are wildcards that match at any depth, and the names of members are neither."""
        text = text.rstrip("/") or text
        source = text if self.switch("wildcards", excluding) else escape(text)
        starts, fold = (
            ["", *["*/"] * (not self.switch("anchored", not excluding))],
            self.switch("ignore-case", False),
        )
        return Glob(
            *([compile_pattern(start + source + end, False, fold) for start in starts] for end in ("", "/*"))
        )

    def excludes(self, path: str) -> bool:
        return any(glob.matches(path) for glob in self.excluded)

    def resolve(self, path: str) -> str:
        return join(self.folder, path) if self.folder and not path.startswith("/") else path


class Request:
    def __init__(self, context: Context, table: OptionTable) -> None:
        self._context = context
        self.names: list[tuple[str, Scope]] = []
        self.scope = Scope()
        """As it is at the end of the command line."""
        self.idle: list[str] = []
        """The positional options that come after the last name."""
        given: list[tuple[str, str]] = []
        words = _modernised(context.args, table)
        start = 0
        while start < len(words):
            tick()
            if words[start] == "-" or not words[start].startswith("-"):
                self._add_name(words[start])
                start += 1
                continue
            parsed = table.parse(words[start:], in_order=True)
            given += parsed.given
            for key, value in parsed.given:
                self._apply(key, value)
            start = len(words) - len(parsed.operands)
            if words[start - 1] == "--":
                for name in parsed.operands:
                    self._add_name(name)
                break
        self.options = Arguments(given, [])

    def _add_name(self, name: str) -> None:
        self.names.append((name, self.scope))
        self.idle.clear()

    def _apply(self, key: str, value: str) -> None:
        scope, switch = self.scope, key.removeprefix("no-")
        if key in _POSITIONAL:
            self.idle.append(
                f"{'-C' if key == 'directory' else '--' + key} {value and quote_value(value)}".strip()
            )
        if key == "directory":
            self.scope = replace(scope, folder=scope.resolve(value))
        elif switch in _SWITCHES:
            self.scope = replace(
                scope, switches=tuple((dict(scope.switches) | {switch: key == switch}).items())
            )
        elif key in _POSITIONAL:
            texts = self._listed(value, b"\n") if key == "exclude-from" else _PRESETS.get(key, [value])
            self.scope = replace(
                scope, excluded=scope.excluded + tuple(scope.glob(text, True) for text in texts)
            )
        elif key == "files-from":
            self.idle.clear()
            for name in self._listed(value, b"\0" if scope.switch("null", False) else b"\n"):
                self._add_name(name)
        elif key == "add-file":
            self._add_name(value)

    def _listed(self, path: str, end: bytes) -> list[str]:
        try:
            return [name for name in read_names(self._context, path, end) if name]
        except OSError as error:
            raise Fatal(f"{path}: Cannot stat: {error.strerror}") from None


def _modernised(words: list[str], table: OptionTable) -> list[str]:
    """`czf a.tgz` becomes `-c -z -f a.tgz`."""
    if not words or words[0].startswith("-"):
        return words
    modern, rest = [], words[:0:-1]
    for letter in words[0]:
        modern.append(f"-{letter}")
        if letter in table.short and table.short[letter].value == "required":
            if not rest:
                raise BadUsage(f"Old option '{letter}' requires an argument.")
            modern.append(rest.pop())
    return modern + rest[::-1]


def _occurrence(request: Request) -> int | None:
    if (text := request.options.get("occurrence")) is None:
        return None
    if not request.names:
        raise BadUsage("--occurrence is meaningless without a file list")
    if (number := read_size(text or "1", "")) is None:
        raise BadUsage(f"{text}: Invalid number")
    return number


class Selection:
    """Which members of an archive the command line asks for."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._exact: dict[str, tuple[str, Scope]] = {}
        self._globs: list[tuple[Glob, str, Scope]] = []
        self.unmatched = dict.fromkeys(name for name, _ in request.names)
        self.seen: Counter[str] = Counter()
        """For --occurrence, how many members of each name have come."""
        self._occurrence = _occurrence(request)
        for name, scope in request.names:
            if scope.switches:
                self._globs.append((scope.glob(name, False), name, scope))
            else:
                self._exact[name.rstrip("/")] = name, scope

    def scope_of(self, member: str) -> Scope | None:
        """None if the member is not wanted."""
        path, scope = member.rstrip("/"), self._request.scope
        if self._request.names:
            found = self._named(path)
            if found is None:
                return None
            if self._occurrence:
                charge(len(path))
                self.seen[path] += 1
                if self.seen[path] != self._occurrence:
                    return None
            self.unmatched.pop(found[0], None)
            scope = found[1]
        return None if self._request.scope.excluded and self._request.scope.excludes(path) else scope

    def _named(self, path: str) -> tuple[str, Scope] | None:
        above = path
        while above:
            if above in self._exact:
                return self._exact[above]
            above = above.rpartition("/")[0]
        for glob, name, scope in self._globs:
            tick()
            if glob.matches(path, scope.switch("recursion", True)):
                return name, scope
        return None
