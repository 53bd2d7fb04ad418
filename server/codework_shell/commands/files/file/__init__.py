"""file."""

from contextlib import suppress
from stat import S_ISFIFO

from ....runtime import tick
from ....streams import Stream
from ....width import display_width
from ...context import Context, UsageError
from ...declare import command
from ...options import Arguments
from ...text.inputs import read_names
from ..codecs import Damaged, Input, decompress, detect
from .binary import Verdict, identify_binary
from .textual import identify_text

_EXAMINED = 64 * 1024


def _identify_ends(head: bytes, tail: bytes) -> Verdict:
    if len(head) < 2:
        return Verdict("very short file (no magic)") if head else Verdict("empty", "inode/x-empty")
    return (
        identify_binary(head, tail)
        or identify_text(head[:_EXAMINED], len(head) <= _EXAMINED)
        or Verdict("data")
    )


def _identify_content(stream: Stream, arguments: Arguments) -> Verdict:
    source = Input(stream.chunks())
    head = tail = source.peek(_EXAMINED + 1)
    unpacking = arguments.last_of("uncompress", "uncompress-noreport")
    if unpacking and (kind := detect(head)):
        with suppress(Damaged):
            content = Input(decompress(kind, source)).take(_EXAMINED + 1)
            inner, outer = _identify_ends(content, content), _identify_ends(head, b"")
            if unpacking == "uncompress-noreport":
                return inner
            return inner._replace(
                description=f"{inner.description} ({outer.description})", packing=outer.mime
            )
    if len(head) > _EXAMINED and stream.stat().is_file:
        stream.seek(-4, 2)
        tail = stream.read_all()
    return _identify_ends(head, tail)


def _identify(context: Context, path: str, arguments: Arguments) -> Verdict:
    if path == "-":
        return _identify_content(context.stdin, arguments)
    fs = context.fs
    found = fs.stat(path, arguments.last_of("dereference", "no-dereference") == "dereference")
    if found.is_link:
        return Verdict(
            f"{'broken ' * (not fs.probe(path))}symbolic link to {fs.readlink(path)}", "inode/symlink"
        )
    if found.is_dir:
        return Verdict("sticky, " * bool(found.mode & 0o1000) + "directory", "inode/directory")
    if not found.is_file:
        is_pipe = S_ISFIFO(found.mode)
        return (
            Verdict("fifo (named pipe)", "inode/fifo")
            if is_pipe
            else Verdict("character special", "inode/chardevice")
        )
    if found.size and not found.mode & 0o400:
        return Verdict("writable, " * bool(found.mode & 0o200) + "regular file, no read permission")
    with fs.open(path) as stream:
        return _identify_content(stream, arguments)


def _wording(verdict: Verdict, arguments: Arguments) -> str:
    as_type, as_encoding = (key in arguments or "mime" in arguments for key in ("mime-type", "mime-encoding"))
    if as_type and as_encoding:
        packing = verdict.packing and f" compressed-encoding={verdict.packing}; charset=binary"
        return f"{verdict.mime}; charset={verdict.encoding}{packing}"
    return verdict.mime if as_type else verdict.encoding if as_encoding else verdict.description


@command(
    "file",
    "Tell what kind of data files hold. It knows text encodings, common languages and common binary formats.",
    usage="[OPTION]... FILE...",
    options="""
    -b, --brief            leave out the names
    -E                     a file that cannot be read is an error
    -f, --files-from=FILE  take names from FILE
    -F, --separator=TEXT   put TEXT after each name, instead of a colon
    -h, --no-dereference   describe links themselves (the default)
    -L, --dereference      follow links
    -i, --mime             give a MIME type and an encoding
        --mime-type        give only the type
        --mime-encoding    give only the encoding
    -n, --no-buffer        write each line at once (always so before waiting for input)
    -p, --preserve-date    leave the times of access as they are (always so)
    -N, --no-pad           do not line up the descriptions
    -r, --raw              leave what does not print as it is (always so)
    -z, --uncompress       describe what a gzip, bzip2 or xz file holds, too
    -Z, --uncompress-noreport  describe only that
    -0, --print0           put NUL after each name
    """,
)
def file(context: Context, arguments: Arguments) -> None:
    paths = [path for listing in arguments.all("files-from") for path in read_names(context, listing)]
    paths += arguments.operands
    if not paths and "files-from" not in arguments:
        raise UsageError("missing operand")
    widest = 0 if "no-pad" in arguments else max(map(display_width, paths), default=0)
    for path in paths:
        tick()
        try:
            text = _wording(_identify(context, path, arguments), arguments)
        except OSError as error:
            text = (
                f"{'ERROR: cannot stat' if 'E' in arguments else 'cannot open'} `{path}' ({error.strerror})"
            )
            context.status = int("E" in arguments)
        name = "/dev/stdin" if path == "-" else path
        label = name + "\0" * ("print0" in arguments) + arguments.get("separator", ":")
        context.print(
            text if "brief" in arguments else f"{label}{' ' * (widest - display_width(name))} {text}"
        )
