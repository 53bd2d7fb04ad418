"""find's tests. Each function makes the predicate for one."""

import re
from collections.abc import Callable
from operator import attrgetter
from stat import S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK

from .... import patterns
from ....dates import NANOS, parse_date
from ....expand.pattern import compile_pattern
from ....stat import UID, USER
from ...context import CommandError
from ...quoting import quote_value
from ...walk import Entry
from ..describe import FILESYSTEM, local_zone
from ..modes import Mode
from .search import Predicate, Search

TYPES = {"b": S_IFBLK, "c": S_IFCHR, "d": S_IFDIR, "p": S_IFIFO, "f": S_IFREG, "l": S_IFLNK, "s": S_IFSOCK}
_SIZE_UNITS = {"b": 512, "c": 1, "w": 2, "k": 1024, "M": 1024**2, "G": 1024**3}
_DAY = 86_400 * NANOS
_MINUTE = 60 * NANOS


def _comparison(name: str, text: str) -> Callable[[int], bool]:
    """+N, -N or N."""
    match = re.fullmatch(r"([-+]?)([0-9]{1,20})", text)
    if not match:
        raise CommandError(f"invalid argument `{text}' to `{name}'")
    number = int(match[2])
    return {"+": number.__lt__, "-": number.__gt__, "": number.__eq__}[match[1]]


def _glob(search: Search, name: str, text: str) -> Predicate:
    matches = compile_pattern(text, False, name.startswith("-i")).matches
    if name.endswith("lname"):
        return lambda entry: entry.stat.is_link and matches(search.context.fs.readlink(entry.path))
    if name in ("-name", "-iname"):
        return lambda entry: matches(entry.name)
    if text.endswith("/"):
        search.context.warn(f"warning: {name} {text} will not match anything because it ends with /.")
    return lambda entry: matches(entry.path)


def _regex(search: Search, name: str, text: str) -> Predicate:
    try:
        pattern = patterns.compile_pattern(text, search.dialect, ignore_case=name == "-iregex")
    except patterns.PatternError as error:
        raise CommandError(f"failed to compile regular expression '{text}': {error.message}") from None
    return lambda entry: pattern.fullmatch(entry.path) is not None


def _type(search: Search, name: str, text: str) -> Predicate:
    if not text:
        raise CommandError(f"Arguments to {name} should contain at least one letter")
    kinds = set()
    for letters in text.split(","):
        if not letters:
            raise CommandError(
                f"Last file type in list argument to {name} is missing, i.e., list is ending on: ','"
            )
        if letters[0] not in TYPES:
            raise CommandError(f"Unknown argument to {name}: {letters[0]}")
        if len(letters) > 1:
            raise CommandError(f"Must separate multiple arguments to {name} using: ','")
        kinds.add(TYPES[letters])
    if name == "-type":
        return lambda entry: S_IFMT(entry.stat.mode) in kinds
    fs = search.context.fs
    return lambda entry: S_IFMT((fs.probe(entry.path, search.links != "-L") or entry.stat).mode) in kinds


def _size(_: Search, name: str, text: str) -> Predicate:
    if not text:
        raise CommandError("invalid null argument to -size")
    number, letter = (text, "b") if text[-1].isdigit() else (text[:-1], text[-1])
    if letter not in _SIZE_UNITS:
        raise CommandError(f"invalid -size type `{letter}'")
    if not re.fullmatch("[-+]?[0-9]+", number):
        raise CommandError(f"Invalid argument `{text}' to -size")
    holds, unit = _comparison(name, number), _SIZE_UNITS[letter]
    return lambda entry: holds(-(-entry.stat.size // unit))


def _number(_: Search, name: str, text: str) -> Predicate:
    holds = _comparison(name, text)
    if name in ("-uid", "-gid"):
        return lambda _: holds(UID)
    if name == "-used":
        return lambda entry: holds(-((entry.stat.ctime_ns - entry.stat.atime_ns) // _DAY))
    field = attrgetter("stat.nlink" if name == "-links" else "stat.ino")
    return lambda entry: holds(field(entry))


def _age(search: Search, name: str, text: str) -> Predicate:
    """Days are rounded down and minutes up, as GNU find does."""
    match = re.fullmatch(r"([-+]?)([0-9]{1,20}(?:\.[0-9]*)?|\.[0-9]+)", text)
    if not match:
        raise CommandError(f"invalid argument `{text}' to `{name}'")
    unit = _MINUTE if name.endswith("min") else _DAY
    time_of = attrgetter(f"stat.{name[1]}time_ns")
    limit = search.now - int(float(match[2]) * unit)
    if match[1] == "-":
        return lambda entry: bool(time_of(entry) > limit)
    limit -= _DAY if unit == _DAY else 0
    if match[1] == "+":
        return lambda entry: bool(time_of(entry) < limit)
    return lambda entry: bool(limit < time_of(entry) <= limit + unit)


def newer(search: Search, own: str, other: str, reference: str) -> Predicate:
    """-newerXY: compares a file's `own` time with the `other` time of a file, or with a date."""
    if other == "t":
        limit = parse_date(reference, local_zone(search.context))
        if limit is None:
            raise CommandError(
                f"I cannot figure out how to interpret {quote_value(reference)} as a date or time"
            )
    else:
        limit = getattr(search.reference(reference), f"{other}time_ns")
    time_of = attrgetter(f"stat.{own}time_ns")
    return lambda entry: bool(time_of(entry) > limit)


def _newer_than_file(search: Search, name: str, path: str) -> Predicate:
    return newer(search, "m" if name == "-newer" else name[1], "m", path)


def _permissions(_: Search, __: str, text: str) -> Predicate:
    how = text[0] if text.startswith(("-", "/")) else ""
    try:
        if re.match(r"\+[0-7]", text):
            raise ValueError(text)
        mode = Mode(text[len(how) :])
    except ValueError:
        raise CommandError(f"invalid mode {quote_value(text)}") from None
    by_kind = mode.apply(0, False), mode.apply(0, True)

    def test(entry: Entry) -> bool:
        wanted, actual = by_kind[entry.stat.is_dir], entry.stat.permissions
        if how == "/":
            return not wanted or bool(actual & wanted)
        return (actual & wanted if how else actual) == wanted

    return test


def _owner(_: Search, name: str, text: str) -> Predicate:
    if text not in (USER, "root") and not text.isdigit():
        known = "a known user" if name == "-user" else "an existing group"
        raise CommandError(f"{quote_value(text)} is not the name of {known}")
    return lambda _: text in (USER, str(UID))


def _same_file(search: Search, _: str, path: str) -> Predicate:
    ino = search.reference(path).ino
    return lambda entry: entry.stat.ino == ino


def _empty(search: Search) -> Predicate:
    def test(entry: Entry) -> bool:
        if not entry.stat.is_dir:
            return entry.stat.is_file and not entry.stat.size
        try:
            return not search.context.fs.listdir(entry.path)
        except OSError as error:
            search.complain(entry.path, error)
            return False

    return test


def _access(bit: int) -> Callable[[Search], Predicate]:
    def make(search: Search) -> Predicate:
        return lambda entry: bool((found := search.context.fs.probe(entry.path)) and found.mode & bit)

    return make


WITH_ARGUMENT: dict[str, Callable[[Search, str, str], Predicate]] = {
    **dict.fromkeys(
        ("-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-lname", "-ilname"), _glob
    ),
    **dict.fromkeys(("-regex", "-iregex"), _regex),
    **dict.fromkeys(("-type", "-xtype"), _type),
    **dict.fromkeys(("-links", "-inum", "-uid", "-gid", "-used"), _number),
    **dict.fromkeys(("-atime", "-ctime", "-mtime", "-amin", "-cmin", "-mmin"), _age),
    **dict.fromkeys(("-newer", "-anewer", "-cnewer"), _newer_than_file),
    **dict.fromkeys(("-user", "-group"), _owner),
    "-size": _size,
    "-perm": _permissions,
    "-samefile": _same_file,
    "-fstype": lambda _search, _name, text: lambda _: text == FILESYSTEM,
}
PLAIN: dict[str, Callable[[Search], Predicate]] = {
    **dict.fromkeys(("-false", "-nouser", "-nogroup"), lambda _search: lambda _: False),
    "-true": lambda _search: lambda _: True,
    "-empty": _empty,
    "-readable": _access(0o400),
    "-writable": _access(0o200),
    "-executable": _access(0o100),
}
