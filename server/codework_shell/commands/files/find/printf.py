"""The formats of -printf and -ls."""

from collections.abc import Callable
from decimal import Decimal
from operator import attrgetter
from stat import S_IFMT, filemode

from ....dates import NANOS, strftime
from ....formats.directives import Directive, Directives
from ....formats.escapes import Code, Escapes
from ....runtime import require_text
from ....stat import UID, USER
from ...context import CommandError
from ...walk import Entry
from ..describe import DEVICE, FILESYSTEM, LISTING_TIMES, allocated, is_recent, local_zone
from ..escapes import c_escaped
from .search import Search
from .tests import TYPES

Renderer = Callable[[Entry], str]

_DIRECTIVES = Directives("-+ #0", conversions="[ABCT].|.?", backslash=True)
_ESCAPES = Escapes("abfnrtv\\", Code.OCTAL, stops=True)
_TYPE_LETTERS = {bits: letter for letter, bits in TYPES.items()}
# find shows seconds with a fraction of ten digits.
_TIME_FORMATS = {"@": "%s.%N0", "S": "%S.%N0", "T": "%T.%N0", "X": "%T.%N0", "+": "%F+%T.%N0"}
_CTIME = "%a %b %e %T.%N0 %Y"


def _folder(entry: Entry) -> str:
    head, slash, _ = entry.path.rpartition("/")
    return head if slash else "."


def _linked_type(search: Search, entry: Entry) -> str:
    try:
        return _TYPE_LETTERS[S_IFMT(search.context.fs.stat(entry.path).mode)]
    except (FileNotFoundError, NotADirectoryError):
        return "N"
    except OSError:
        return "L"


def _time(search: Search, directive: str) -> Renderer:
    """No time of birth is kept, so for %B that of the last change stands in."""
    time_of = attrgetter(f"stat.{ {'a': 'a', 't': 'm'}.get(directive[0].lower(), 'c') }time_ns")
    zone, letter = local_zone(search.context), directive[1:]
    if letter == "@":
        return lambda entry: "{}.{:09d}0".format(*divmod(time_of(entry), NANOS))
    template = _TIME_FORMATS.get(letter, "%" + letter) if letter else _CTIME
    return lambda entry: strftime(template, time_of(entry), zone)


def _field(search: Search, letter: str) -> Callable[[Entry], object] | None:
    fields: dict[str, Callable[[Entry], object]] = {
        "b": lambda entry: allocated(entry.stat) // 512,
        "D": lambda _: DEVICE,
        "f": lambda entry: entry.name + "/" * (entry.path.endswith("/") and entry.name != "/"),
        "F": lambda _: FILESYSTEM,
        "h": _folder,
        "H": lambda _: search.root,
        "i": lambda entry: entry.stat.ino,
        "k": lambda entry: allocated(entry.stat) // 1024,
        "l": lambda entry: search.context.fs.readlink(entry.path) if entry.stat.is_link else "",
        "M": lambda entry: filemode(entry.stat.mode),
        "n": lambda entry: entry.stat.nlink,
        "p": lambda entry: entry.path,
        "P": lambda entry: entry.path[len(search.root) :].removeprefix("/"),
        "s": lambda entry: entry.stat.size,
        "y": lambda entry: _TYPE_LETTERS[S_IFMT(entry.stat.mode)],
        "Y": lambda entry: _linked_type(search, entry),
        **dict.fromkeys("ug", lambda _: USER),
        **dict.fromkeys("UG", lambda _: UID),
    }
    return _time(search, letter) if len(letter) == 2 or letter in "act" else fields.get(letter)


def _directive(search: Search, directive: Directive) -> Renderer | str:
    letter, layout = directive.letter, directive.layout
    if not letter:
        raise CommandError("error: % at end of format string")
    if letter == "%":
        return directive.text[:-1]
    if letter == "d":
        return lambda entry: layout.integer(entry.depth)
    if letter == "m":
        return lambda entry: layout.integer(entry.stat.permissions, "o")
    if letter == "S":
        require_text(layout.precision or 0, "field")
        return lambda entry: layout.real(_sparseness(entry), False, "g")
    if field := _field(search, letter):
        return lambda entry: layout.text(str(field(entry)))
    search.context.warn(f"warning: unrecognized format directive `%{letter}'")
    return directive.text


def _sparseness(entry: Entry) -> Decimal:
    return Decimal(allocated(entry.stat) / entry.stat.size if entry.stat.size else 1)


def compile_format(search: Search, template: str) -> Renderer:
    def unknown(letter: str) -> str:
        search.context.warn(f"warning: unrecognized escape `\\{letter}'")
        return "\\" + letter

    pieces: list[Renderer | str] = []
    for item in _DIRECTIVES.parse(template):
        if isinstance(item, Directive):
            pieces.append(_directive(search, item))
            continue
        text, stopped = _ESCAPES.decode_to_stop(item, unknown)
        pieces.append(text)
        if stopped:
            break
    return lambda entry: "".join([piece if isinstance(piece, str) else piece(entry) for piece in pieces])


def long_line(search: Search) -> Renderer:
    lead, zone = compile_format(search, "%9i %6k %M %3n %-8u %-8g %8s"), local_zone(search.context)

    def render(entry: Entry) -> str:
        when = entry.stat.mtime_ns
        time = strftime(LISTING_TIMES[is_recent(when)], when, zone)
        line = f"{lead(entry)} {time} {c_escaped(entry.path, ' ')}"
        link = f" -> {c_escaped(search.context.fs.readlink(entry.path), ' ')}" if entry.stat.is_link else ""
        return f"{line}{link}\n"

    return render
