"""unzip and zipinfo."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

from ....dates import NANOS
from ....runtime import tick
from ....text import decode, encode
from ...context import CommandError, Context
from ...declare import command
from ...options import Arguments
from ...paths import dir_name, join
from ..codecs import Damaged
from ..describe import local_zone
from ..folders import make_with_parents
from ..operands import ask
from .cipher import WrongPassword
from .format import BZIP2, DEFLATED, ENCRYPTED, STORED, Archive, Member, NotZip
from .listing import info_line, info_totals, short_listing, verbose_listing
from .lists import Patterns, split_lists

_WARNING, _DAMAGED, _NO_PASSWORD, _NOT_FOUND, _BAD_USAGE = 1, 2, 5, 9, 10
_UNMATCHED, _BOMB, _UNWRITABLE, _UNSUPPORTED, _WRONG_PASSWORD = 11, 12, 50, 81, 82
_NO_DIRECTORY = """\
  End-of-central-directory signature not found.  Either this file is not
  a zipfile, or it constitutes one disk of a multi-part archive.  In the
  latter case the central directory and zipfile comment will be found on
  the last disk(s) of this archive.
"""
_VERBS = {STORED: " extracting", DEFLATED: "  inflating", BZIP2: " bunzipping"}


class _Choice:
    """The members that a command line asks for."""

    def __init__(self, arguments: Arguments, excluded: list[str]) -> None:
        self._wanted = Patterns(arguments.operands[1:], "C" in arguments)
        self._excluded = Patterns(excluded + arguments.all("x"), "C" in arguments)

    def of(self, archive: Archive) -> list[Member]:
        wanted = [member for member in archive.members if not self._wanted or self._wanted.match(member.name)]
        return [member for member in wanted if not self._excluded.match(member.name)]

    def report(self, context: Context, say: Callable[[str], None]) -> None:
        for text in self._wanted.unmatched:
            say(f"caution: filename not matched:  {text}\n")
            context.status = context.status or _UNMATCHED
        for text in self._excluded.unmatched:
            say(f"caution: excluded filename not matched:  {text}\n")


def _archive_names(context: Context, arguments: Arguments) -> list[str]:
    """The first operand may be a wildcard."""
    if not arguments.operands:
        raise CommandError(f"no archive is named; see '{context.name} --help'")
    name = arguments.operands[0]
    folder, slash, last = name.rpartition("/")
    if context.fs.probe(name) or not context.fs.is_dir(dir_name(name)):
        return [name]
    pattern = Patterns([last])
    return [
        folder + slash + found for found in context.fs.listdir(dir_name(name)) if pattern.match(found)
    ] or [name]


@contextmanager
def _opened(context: Context, name: str, titled: bool) -> Iterator[tuple[str, Archive]]:
    candidates = (name, f"{name}.zip", f"{name}.ZIP")
    path = next((path for path in candidates if (found := context.fs.probe(path)) and not found.is_dir), None)
    if path is None:
        raise CommandError(f" cannot find or open {name}, {name}.zip or {name}.ZIP.", _NOT_FOUND)
    with context.fs.open(path) as stream:
        if titled:
            context.print(f"Archive:  {path}")
        try:
            archive = Archive(stream)
        except NotZip:
            context.write_error(f"[{path}]\n" * (not titled) + _NO_DIRECTORY)
            raise CommandError(
                f" cannot find zipfile directory in one of {name} or\n"
                f"        {name}.zip, and cannot find {name}.ZIP, period.",
                _NOT_FOUND,
            ) from None
        yield path, archive


class _Unpacker:
    def __init__(self, context: Context, arguments: Arguments, archive: Archive, quiet: int) -> None:
        self._context, self._fs, self._arguments = context, context.fs, arguments
        self._archive, self._quiet = archive, quiet
        self._zone = local_zone(context)
        self._password = encode(arguments.get("P", ""))
        self._overwrite = {"o": "A", "n": "N"}.get(arguments.last_of("o", "n") or "")
        """The standing answer to the question whether to replace a file."""
        self._links: list[tuple[str, str]] = []
        self._folders: list[tuple[str, Member]] = []

    def _say(self, text: str, end: str = "\n") -> None:
        if not self._quiet:
            self._context.print(text, end)

    def _fail(self, text: str, status: int) -> None:
        self._context.write_error(text + "\n")
        self._context.status = max(self._context.status, status)

    def each(self, members: list[Member], act: Callable[[Member], None]) -> None:
        if self._archive.overlaps():
            self._context.notice("the members of the archive overlap, as those of a zip bomb do")
            self._fail("error: invalid zip file with overlapped components (possible zip bomb)", _BOMB)
            return
        for member in members:
            tick()
            if member.method not in _VERBS:
                reason = f"compression method {member.method}"
                self._context.notice(f"{reason} is not supported")
                self._fail(f"   skipping: {member.name:22}  unsupported {reason}", _UNSUPPORTED)
                continue
            if member.flags & ENCRYPTED and not self._password:
                self._fail(f"   skipping: {member.name:22}  unable to get password", _NO_PASSWORD)
                continue
            try:
                act(member)
            except WrongPassword:
                self._fail(f"   skipping: {member.name:22}  incorrect password", _WRONG_PASSWORD)
            except Damaged as damage:
                fault = "bad CRC" if damage.kind == "crc" else "invalid compressed data to inflate"
                self._fail(f"{member.name:22}  {fault}", _DAMAGED)

    def test(self, member: Member) -> None:
        for _ in self._archive.content(member, self._password):
            pass
        self._say(f"    testing: {member.name:22}   OK")

    def print(self, member: Member) -> None:
        self._say(f"{_VERBS[member.method]}: {member.name:22}  ")
        for data in self._archive.content(member, self._password):
            self._context.write(data)
        self._say("")

    def extract_all(self, members: list[Member]) -> None:
        fs, folder = self._fs, self._arguments.get("d")
        if folder is not None and not fs.is_dir(folder):
            try:
                fs.mkdir(folder)
            except OSError as error:
                self._fail(
                    f"checkdir:  cannot create extraction directory: {folder}\n{'':11}{error.strerror}", 2
                )
                return
        self.each(members, self._extract)
        if self._links:
            self._say("finishing deferred symbolic links:")
        for path, target in self._links:
            tick()
            fs.unlink(path)
            fs.symlink(target, path)
            self._say(f"  {path:22} -> {target}")
        for path, member in reversed(self._folders):
            tick()
            self._set_attributes(path, member)

    def _path(self, member: Member) -> str:
        """Where a member goes, which is never outside the folder of the extraction."""
        name = member.name.lower() if len(self._arguments.all("L")) > 1 else member.name
        if name.startswith("/"):
            self._fail(f"warning:  stripped absolute path spec from {name}", _WARNING)
        parts = name.split("/")
        if ".." in parts:
            self._say(f'warning:  skipped "../" path component(s) in {name}')
            self._context.status = self._context.status or _WARNING
        kept = [
            part for part in (parts[-1:] if "j" in self._arguments else parts) if part not in ("", ".", "..")
        ]
        folder = self._arguments.get("d")
        return join(folder, "/".join(kept)) if folder and kept else "/".join(kept)

    def _extract(self, member: Member) -> None:
        fs, path = self._fs, self._path(member)
        if not path:
            return
        try:
            if member.is_dir:
                if not fs.is_dir(path) and "f" not in self._arguments:
                    make_with_parents(fs, path)
                    self._say(f"   creating: {path}/")
                    self._folders.append((path, member))
            elif self._may_write(path, member):
                make_with_parents(fs, dir_name(path))
                self._write(path, member)
        except OSError as error:
            if error.errno == errno.ENOSPC:
                raise CommandError(f"{path}: write error: {error.strerror}", _UNWRITABLE) from None
            self._fail(f"error:  cannot create {path}\n        {error.strerror}", _UNWRITABLE)

    def _may_write(self, path: str, member: Member) -> bool:
        old = self._fs.probe(path, False)
        if old is None:
            return "f" not in self._arguments
        if self._arguments.last_of("f", "u") and old.mtime_ns // NANOS >= member.mtime(self._zone):
            return False
        answer = self._overwrite or ask(
            self._context, f"replace {path}? [y]es, [n]o, [A]ll, [N]one, [r]ename: "
        )
        if not answer:
            self._fail(' NULL\n(EOF or read error, treating as "[N]one" ...)', _WARNING)
            answer = "N"
        self._overwrite = answer if answer in "AN" else None
        return answer in "AyY"

    def _write(self, path: str, member: Member) -> None:
        content = self._archive.content(member, self._password)
        if member.is_link and member.size:
            target = decode(b"".join(islice(content, 2)))
            # An empty file holds the place, so that nothing is written through the link.
            with self._fs.replacing(path):
                self._say(f"    linking: {path:22}  -> {target} ")
            self._links.append((path, target))
            return
        with self._fs.replacing(path) as output:
            for data in content:
                output.write(data)
        self._say(f"{_VERBS[member.method]}: {path:22}  ")
        self._set_attributes(path, member)

    def _set_attributes(self, path: str, member: Member) -> None:
        if len(self._arguments.all("D")) < 2 - member.is_dir:
            when = member.mtime(self._zone) * NANOS
            self._fs.utime(path, when, when)
        if member.mode is not None:
            self._fs.chmod(path, member.mode & (0o7777 if "K" in self._arguments else 0o777))


def _report_test(context: Context, path: str, tested: int, total: int) -> None:
    if context.status:
        context.print(f"At least one error was detected in {path}.")
    elif tested == total:
        context.print(f"No errors detected in compressed data of {path}.")
    else:
        context.print(f"No errors detected in {path} for the {tested} file{'s' * (tested != 1)} tested.")


@command(
    "unzip",
    "List, test and extract the members of a zip archive.",
    usage="[OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...] [-d DIR]",
    options="""
    -l             list the members
    -v             list them in more detail
    -t             test them
    -p             extract them to standard output
    -c             the same, with their names
    -z             show the archive's comment
    -Z             as the first option, be zipinfo
    -d DIR         extract into DIR
    -x PATTERN...  leave out what matches
    -P PASSWORD    decrypt with PASSWORD
    -b             keep line ends as they are (always so)
    -C             patterns ignore case
    -j             drop the directories from names
    -L             given twice, make names lower case
    -o             overwrite files without asking
    -n             overwrite nothing
    -u             extract only what is new or newer
    -f             extract only what exists, and is newer
    -D             do not restore the times of directories; twice, nor of files
    -K             keep set-id and sticky bits
    -q             say less; twice, nothing
    """,
    parsing="raw",
    error_status=_BAD_USAGE,
)
def unzip(context: Context, raw: Arguments) -> None:
    if raw.operands and raw.operands[0].startswith("-Z"):
        first = "-" + raw.operands[0][2:]
        zipinfo.function(context, Arguments([], [first] * (first != "-") + raw.operands[1:]))
        return
    words, lists = split_lists(raw.operands, {"-x": "x"})
    arguments = unzip.table.parse(words)
    if "d" in arguments and arguments.last_of("c", "l", "p", "t", "v", "z"):
        context.write_error("caution:  not extracting; -d ignored\n")
    names = _archive_names(context, arguments)
    for name in names:
        _unzip_one(context, arguments, name, _Choice(arguments, lists["x"]))
    if len(names) > 1 and not context.status:
        context.write_error(f"\n{len(names)} archives were successfully processed.\n")


def _unzip_one(context: Context, arguments: Arguments, name: str, choice: _Choice) -> None:
    quiet = 2 if "p" in arguments else len(arguments.all("q"))
    with _opened(context, name, not quiet) as (path, archive):
        if archive.comment and (not quiet or "z" in arguments):
            context.print(decode(archive.comment).removesuffix("\n"))
        members, unpacker = choice.of(archive), _Unpacker(context, arguments, archive, quiet)
        if not archive.members:
            context.write_error(f"warning [{path}]:  zipfile is empty\n")
            context.status = _WARNING
        elif "t" in arguments:
            unpacker.each(members, unpacker.test)
            choice.report(context, lambda text: context.print(text, end=""))
            if quiet < 2:
                _report_test(context, path, len(members), len(archive.members))
        elif arguments.last_of("l", "v"):
            listing = verbose_listing if "v" in arguments else short_listing
            for line in listing(members, local_zone(context), quiet < 2):
                context.print(line)
            context.status = context.status if members else _UNMATCHED
        elif "z" not in arguments:
            if arguments.last_of("p", "c"):
                unpacker.each(members, unpacker.print)
            else:
                unpacker.extract_all(members)
            choice.report(context, context.write_error)


@command(
    "zipinfo",
    "List the members of a zip archive.",
    usage="[OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...]",
    options="""
    -1, -2         list only the names
    -s             list one line a member (the default)
    -h             show the heading
    -t             show the totals
    -x PATTERN...  leave out what matches
    -C             patterns ignore case
    """,
    parsing="raw",
    error_status=_BAD_USAGE,
)
def zipinfo(context: Context, raw: Arguments) -> None:
    words, lists = split_lists(raw.operands, {"-x": "x"})
    arguments = zipinfo.table.parse(words)
    choice, zone = _Choice(arguments, lists["x"]), local_zone(context)
    named = len(arguments.operands) > 1 or bool(lists["x"])
    framed = not (named or arguments.last_of("1", "h", "t"))
    for name in _archive_names(context, arguments):
        with _opened(context, name, framed or "h" in arguments) as (_, archive):
            members, count = choice.of(archive), len(archive.members)
        if framed or "h" in arguments:
            context.print(f"Zip file size: {archive.size} bytes, number of entries: {count}")
        for member in members if framed or named or arguments.last_of("1", "s") else ():
            context.print(member.name if "1" in arguments else info_line(member, zone))
        if framed or "t" in arguments:
            context.print(info_totals(members))
        choice.report(context, context.write_error)
