"""cp and install."""

from ...runtime import tick
from ...stat import UID, USER
from ..choices import choose
from ..context import CommandError, Context, Unsupported, UsageError
from ..declare import command
from ..options import Arguments
from ..paths import dir_name, join, strip_slashes
from ..quoting import quote, quote_value
from .copying import Copier, Replacer
from .folders import make_with_parents
from .ln import NO_HARD_LINKS
from .modes import Mode
from .operands import TARGET_OPTIONS, inside, required, sources_and_target

_ATTRIBUTES = ("mode", "timestamps", "ownership", "links", "context", "xattr", "all")


def _set_attributes(copier: Copier, key: str, names: str) -> None:
    keep = key != "no-preserve"
    for name in names.split(","):
        attribute = choose(f"--{key}", name, _ATTRIBUTES)
        if attribute in ("mode", "all"):
            copier.keep_mode, copier.default_mode = keep, not keep
        if attribute in ("timestamps", "all"):
            copier.keep_times = keep


def _copier(context: Context, arguments: Arguments) -> Copier:
    replacer = Replacer(context, arguments)
    recursive = "recursive" in arguments or "archive" in arguments
    links = arguments.last_of("archive", "d", "no-dereference", "H", "dereference")
    copier = Copier(
        context,
        replacer,
        recursive=recursive,
        follow_operands=links in ("H", "dereference") if links else not recursive,
        follow_all=links == "dereference",
        force="force" in arguments,
        remove_first="remove-destination" in arguments,
        symbolic="symbolic-link" in arguments,
        content="attributes-only" not in arguments,
        verbose="verbose" in arguments,
    )
    for key, value in arguments.given:
        if key in ("archive", "p", "preserve", "no-preserve"):
            _set_attributes(copier, key, value or "mode,timestamps")
        elif key in ("reflink", "sparse"):
            choose(f"--{key}", value or "always", ("auto", "always", "never"))
    return copier


def _copy_with_parents(copier: Copier, source: str, folder: str) -> None:
    context, fs = copier.context, copier.context.fs
    prefix = join(folder, "")
    target = prefix + strip_slashes(source).lstrip("/")
    made: list[str] = []
    try:
        fs.stat(dir_name(source))
    except OSError as error:
        context.fail(f"failed to get attributes of {quote(dir_name(source))}: {error.strerror}")
        return
    try:
        make_with_parents(fs, dir_name(target), made.append)
    except OSError as error:
        context.fail(f"cannot make directory {quote(error.filename)}: {error.strerror}")
        return
    originals = {path: "/" * source.startswith("/") + path[len(prefix) :] for path in made}
    for path, original in originals.items() if copier.verbose else ():
        context.print(f"{original} -> {path}")
    copier.copy(source, target)
    for path, original in reversed(originals.items()):
        found = fs.stat(original)
        if not copier.default_mode:
            fs.chmod(path, found.permissions & ~fs.umask)
        copier.keep_attributes(found, path)


@command(
    "cp",
    "Copy files and directories.",
    usage="[OPTION]... SOURCE... TARGET",
    options="""
    -a, --archive                the same as -dR --preserve=all
        --attributes-only        copy no content
    -d                           the same as -P
    -f, --force                  remove a target that cannot be opened
    -H                           follow the links that are named as sources
    -i, --interactive            ask before overwriting
    -l, --link                   not supported: there are no hard links
    -L, --dereference            follow all links
    -n, --no-clobber             overwrite nothing
    -P, --no-dereference         copy links as links
    -p                           the same as --preserve=mode,ownership,timestamps
        --preserve[=LIST]        keep mode, ownership, timestamps or all
        --no-preserve=LIST       do not keep these
        --parents                give each source its whole path under the target
    -R, -r, --recursive          copy directories
        --reflink[=WHEN]         auto, always or never; copies always share content until it changes
        --remove-destination     remove each target before copying to it
        --sparse=WHEN            auto, always or never; no file has holes
        --strip-trailing-slashes  drop the slashes at the end of each source
    -s, --symbolic-link          make symbolic links instead of copies
    -u, --update[=WHICH]         replace only older targets, or all, or none
    -x, --one-file-system        stay on one filesystem, of which there is only one"""
    + TARGET_OPTIONS,
)
def cp(context: Context, arguments: Arguments) -> None:
    if "link" in arguments:
        raise Unsupported(f"{NO_HARD_LINKS}; copy without -l, or use -s")
    copier = _copier(context, arguments)
    sources, target, is_folder = sources_and_target(context, arguments)
    if "parents" in arguments and not is_folder:
        raise UsageError("with --parents, the destination must be a directory")
    seen = set()
    for source in sources:
        tick()
        if "strip-trailing-slashes" in arguments:
            source = strip_slashes(source)
        if source in seen and not copier.replacer.backups and not context.fs.is_dir(source):
            context.warn(f"warning: source file {quote(source)} specified more than once")
        elif "parents" in arguments:
            _copy_with_parents(copier, source, target)
        elif copier.copy(source, inside(target, source) if is_folder else target):
            seen.add(source)


def _install_folder(context: Context, arguments: Arguments, path: str) -> bool:
    def announce(made: str) -> None:
        context.fs.chmod(made, 0o755)
        if "verbose" in arguments:
            context.print(f"install: creating directory {quote(made)}")

    try:
        make_with_parents(context.fs, path, announce)
    except OSError as error:
        context.fail(f"cannot create directory {quote_value(error.filename)}: {error.strerror}")
        return False
    return True


def _is_installed(context: Context, source: str, target: str, mode: int) -> bool:
    found, old = context.fs.probe(source), context.fs.probe(target, False)
    if not (found and old and found.is_file and old.is_file) or (old.size, old.permissions) != (
        found.size,
        mode,
    ):
        return False
    with context.fs.open(source) as one, context.fs.open(target) as other:
        return all(data == other.read() for data in one.chunks())


@command(
    "install",
    "Copy files and set their mode, or make directories.",
    usage="[OPTION]... SOURCE... TARGET",
    options="""
    -c                         copy, as install always does
    -C, --compare              leave a target alone if its content and mode are right
    -d, --directory            make each operand a directory
    -D                         make the missing parents of the target
    -g, --group=GROUP          the group, of which there is only one
    -m, --mode=MODE            the mode, instead of rwxr-xr-x
    -o, --owner=OWNER          the owner, of which there is only one
    -p, --preserve-timestamps  keep the times of the sources"""
    + TARGET_OPTIONS,
)
def install(context: Context, arguments: Arguments) -> None:
    fs, operands, text = context.fs, required(arguments, "file operand"), arguments.get("mode", "755")
    try:
        mode = Mode(text).apply(0, "directory" in arguments)
    except ValueError:
        raise CommandError(f"invalid mode {quote_value(text)}") from None
    for key, kind in (("owner", "user"), ("group", "group")):
        if (name := arguments.get(key, USER)) not in (USER, str(UID)):
            raise Unsupported(f"invalid {kind} {quote(name)}: the only {kind} is {USER}")
    if "directory" in arguments:
        if "target-directory" in arguments:
            raise CommandError("target directory not allowed when installing a directory")
        for path in operands:
            if _install_folder(context, arguments, path):
                fs.chmod(path, mode)
        return
    if "D" in arguments:
        folder = arguments.get("target-directory") or (len(operands) == 2 and dir_name(operands[1]))
        if folder and not _install_folder(context, arguments, folder):
            return
    sources, target, is_folder = sources_and_target(context, arguments)
    replacer = Replacer(context, arguments)
    copier = Copier(context, replacer, remove_first=True, verbose="verbose" in arguments)
    copier.keep_times = "preserve-timestamps" in arguments
    for source in sources:
        path = inside(target, source) if is_folder else target
        if fs.is_dir(source):
            context.fail(f"omitting directory {quote(source)}")
        elif not ("compare" in arguments and _is_installed(context, source, path, mode)) and copier.copy(
            source, path
        ):
            fs.chmod(path, mode)
