"""basename, dirname, readlink and realpath."""

from ...runtime import tick
from ..context import CommandError, Context, UsageError
from ..declare import command
from ..options import Arguments
from ..paths import Existence, base_name, canonical, dir_name, is_within, relative
from ..quoting import quote_if_needed, quote_value
from .operands import required

_ZERO = "    -z, --zero  end each line with NUL\n"
_EXISTENCE: dict[str, Existence] = {
    "canonicalize": "all but last",
    "canonicalize-existing": "all",
    "canonicalize-missing": "none",
}


def _end(arguments: Arguments) -> str:
    return "\0" if "zero" in arguments else "\n"


@command(
    "basename",
    "Print a name without its directories, and without a suffix.",
    usage="NAME [SUFFIX], or OPTION... NAME...",
    options="""
    -a, --multiple       every operand is a name
    -s, --suffix=SUFFIX  the suffix to remove; implies -a
    -z, --zero           end each line with NUL
    """,
    parsing="in_order",
)
def basename(context: Context, arguments: Arguments) -> None:
    names, suffix = required(arguments), arguments.get("suffix", "")
    if not arguments.last_of("multiple", "suffix"):
        if len(names) > 2:
            raise UsageError(f"extra operand {quote_value(names[2])}")
        names, suffix = names[:1], "".join(names[1:])
    for name in map(base_name, names):
        context.print(name.removesuffix(suffix) or name, _end(arguments))


@command("dirname", "Print names without their last part.", usage="[OPTION] NAME...", options=_ZERO)
def dirname(context: Context, arguments: Arguments) -> None:
    for name in required(arguments):
        context.print(dir_name(name), _end(arguments))


@command(
    "readlink",
    "Print where symbolic links lead.",
    usage="[OPTION]... FILE...",
    options="""
    -f, --canonicalize           follow every link; all but the last part must exist
    -e, --canonicalize-existing  follow every link; all parts must exist
    -m, --canonicalize-missing   follow every link; nothing need exist
    -n, --no-newline             print no newline
    -q, -s, --quiet, --silent    keep errors quiet (the default)
    -v, --verbose                report errors
    -z, --zero                   end each line with NUL
    """,
)
def readlink(context: Context, arguments: Arguments) -> None:
    paths, how, end = required(arguments), arguments.last_of(*_EXISTENCE), _end(arguments)
    if "no-newline" in arguments:
        if len(paths) > 1:
            context.warn("ignoring --no-newline with multiple arguments")
        else:
            end = ""
    for path in paths:
        tick()
        try:
            context.print(
                canonical(context.fs, path, _EXISTENCE[how]) if how else context.fs.readlink(path), end
            )
        except OSError as error:
            context.status = 1
            if arguments.last_of("quiet", "verbose") == "verbose":
                context.warn(f"{quote_if_needed(path)}: {error.strerror}")


@command(
    "realpath",
    "Print resolved, absolute paths. All but the last part must exist.",
    usage="[OPTION]... FILE...",
    options="""
    -e, --canonicalize-existing  all parts must exist
    -m, --canonicalize-missing   nothing need exist
    -L, --logical                resolve .. before links
    -P, --physical               resolve links as they come (the default)
    -q, --quiet                  keep errors quiet
        --relative-to=DIR        print paths relative to DIR
        --relative-base=DIR      print relative paths only for what is below DIR
    -s, --strip, --no-symlinks   follow no links
    -z, --zero                   end each line with NUL
    """,
)
def realpath(context: Context, arguments: Arguments) -> None:
    paths = required(arguments)
    must_exist = _EXISTENCE[arguments.last_of(*_EXISTENCE) or "canonicalize"]
    links = arguments.last_of("logical", "physical", "strip")

    def resolve(path: str) -> str:
        if links in ("logical", "strip"):
            path = canonical(context.fs, path, must_exist, links=False)
        return path if links == "strip" else canonical(context.fs, path, must_exist)

    def resolve_option(path: str | None) -> str | None:
        try:
            return None if path is None else resolve(path)
        except OSError as error:
            raise CommandError(f"{quote_if_needed(error.filename)}: {error.strerror}") from None

    base = resolve_option(arguments.get("relative-base"))
    start = resolve_option(arguments.get("relative-to")) or base
    for path in paths:
        try:
            resolved = resolve(path)
        except OSError as error:
            context.status = 1
            if "quiet" not in arguments:
                context.warn(f"{quote_if_needed(path)}: {error.strerror}")
            continue
        if start and (not base or (is_within(start, base) and is_within(resolved, base))):
            resolved = relative(resolved, start)
        context.print(resolved, _end(arguments))
