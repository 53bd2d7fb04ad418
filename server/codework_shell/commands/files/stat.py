"""stat."""

from collections.abc import Callable
from functools import partial
from stat import filemode

from ...dates import NANOS, strftime
from ...formats.directives import Directive, Directives, Layout
from ...formats.escapes import Code, Escapes
from ...runtime import tick
from ...stat import UID, USER, Stat
from ..context import CommandError, Context
from ..declare import command
from ..options import Arguments
from ..quoting import quote
from .describe import BLOCK, DEVICE, FILESYSTEM, FULL_TIME, allocated, kind_of, local_zone
from .operands import required

_PLAIN = Directives(conversions="[HL][dr]|[^\n]?")
_WITH_ESCAPES = Directives(conversions="[HL][dr]|[^\n]?", backslash=True)
_ESCAPES = Escapes('abefnrtv\\"', Code.OCTAL | Code.HEX)
# How C prints the numbers that are not `%u`.
_FILE_NUMBERS = {"a": "o", "s": "d", "W": "d", **dict.fromkeys("DfRtT", "x")}
_SYSTEM_NUMBERS = {**dict.fromkeys("abdf", "d"), **dict.fromkeys("it", "x")}
_TIMES = {"x": "atime_ns", "y": "mtime_ns", "z": "ctime_ns"}

_FILE_LONG = """\
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: %Hd,%Ld\tInode: %-11i Links: %h
Access: (%04a/%10.10A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w
"""
_FILE_TERSE = "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"
_SYSTEM_LONG = """\
  File: "%n"
    ID: %-8i Namelen: %-7l Type: %T
Block size: %-10s Fundamental block size: %S
Blocks: Total: %-10b Free: %-10f Available: %a
Inodes: Total: %-10c Free: %d
"""
_SYSTEM_TERSE = "%n %i %l %t %s %S %b %f %a %c %d\n"

Fields = dict[str, int | str]


def _file_fields(context: Context, path: str, found: Stat, show_name: Callable[[str], str]) -> Fields:
    link = f" -> {show_name(context.fs.readlink(path))}" if found.is_link else ""
    return {
        **dict.fromkeys(("Hd", "r", "R", "Hr", "Lr", "t", "T", "W"), 0),
        **dict.fromkeys(("d", "D", "Ld"), DEVICE),
        **dict.fromkeys("ug", UID),
        **dict.fromkeys("UG", USER),
        "a": found.permissions,
        "A": filemode(found.mode),
        "b": allocated(found) // 512,
        "B": 512,
        "f": found.mode,
        "F": kind_of(found),
        "h": found.nlink,
        "i": found.ino,
        "m": "/",
        "n": path,
        "N": show_name(path) + link,
        "o": BLOCK,
        "s": found.size,
        "w": "-",
    }


def _system_fields(context: Context, path: str) -> Fields:
    tree = context.fs.tree
    free = (tree.limits.tree_bytes - tree.used_bytes()) // BLOCK
    return {
        **dict.fromkeys("af", free),
        **dict.fromkeys("sS", BLOCK),
        **dict.fromkeys("it", DEVICE),
        "b": tree.limits.tree_bytes // BLOCK,
        "c": tree.limits.tree_entries,
        "d": tree.limits.tree_entries - tree.table.entries,
        "l": 255,
        "n": path,
        "T": FILESYSTEM,
    }


def _seconds(time_ns: int, directive: Directive) -> str:
    flags, width, precision = directive.layout
    digits = 9 if directive.text[-2] == "." else min(precision or 0, 1000)
    fraction = "." + f"{time_ns % NANOS:09d}".ljust(digits, "0")[:digits] if digits else ""
    if "-" in flags:
        return directive.layout.pad(Layout(flags).integer(time_ns // NANOS) + fraction)
    return Layout(flags, max(width - len(fraction), 0)).integer(time_ns // NANOS) + fraction


def _field(context: Context, directive: Directive, fields: Fields, found: Stat | None) -> str:
    letter, layout = directive.letter, directive.layout
    if letter in ("%", ""):
        if directive.text != "%":
            raise CommandError(f"‘{directive.text}’: invalid directive")
        return "%"
    if found and letter.lower() in _TIMES:
        time_ns = getattr(found, _TIMES[letter.lower()])
        if letter.isupper():
            return _seconds(time_ns, directive)
        return layout.text(strftime(FULL_TIME, time_ns, local_zone(context)))
    value = fields.get(letter)
    if isinstance(value, int):
        return layout.integer(value, (_FILE_NUMBERS if found else _SYSTEM_NUMBERS).get(letter, "u"))
    return "?" if value is None else layout.text(value)


def _unknown_escape(context: Context, letter: str) -> str:
    context.warn(
        f"warning: unrecognized escape '\\{letter}'" if letter else "warning: backslash at end of format"
    )
    return letter or "\\"


def _template(arguments: Arguments) -> str:
    if key := arguments.last_of("format", "printf"):
        return arguments.get(key, "") + "\n" * (key == "format")
    if "file-system" in arguments:
        return _SYSTEM_TERSE if "terse" in arguments else _SYSTEM_LONG
    return _FILE_TERSE if "terse" in arguments else "  File: %N\n" + _FILE_LONG


@command(
    "stat",
    "Show what is known of files.",
    usage="[OPTION]... FILE...",
    options="""
    -c, --format=FORMAT  use FORMAT, and a newline
    -f, --file-system    show the filesystem instead
    -L, --dereference    follow links
        --printf=FORMAT  use FORMAT, with backslash escapes and no newline
    -t, --terse          print one line of numbers

    FORMAT has %a %A (mode), %b %B (blocks), %F (type), %h (links), %i (inode), %n %N (name), %s (size),
    %u %U %g %G (owner), %x %y %z (times), %X %Y %Z (in seconds) and the rest of GNU's directives.
    """,
)
def stat(context: Context, arguments: Arguments) -> None:
    template, key = _template(arguments), arguments.last_of("format", "printf")
    items = list((_WITH_ESCAPES if key == "printf" else _PLAIN).parse(template))
    of_system = "file-system" in arguments
    for path in required(arguments):
        try:
            found = context.stdin.stat() if path == "-" else context.fs.stat(path, "dereference" in arguments)
        except OSError as error:
            action = "read file system information for" if of_system else "statx"
            context.fail(f"cannot {action} {quote(path)}: {error.strerror}")
            continue
        fields = (
            _system_fields(context, path)
            if of_system
            else _file_fields(context, path, found, quote if key else str)
        )
        for item in items:
            tick()
            if isinstance(item, Directive):
                context.print(_field(context, item, fields, None if of_system else found), end="")
            else:
                context.print(
                    _ESCAPES.decode(item, partial(_unknown_escape, context)) if key == "printf" else item,
                    end="",
                )
