"""zip."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from math import inf
from time import time_ns

from ....dates import NANOS, parse_date
from ....runtime import charge, release, tick
from ....streams import Source, Stream
from ....text import encode
from ...context import Context
from ...declare import command
from ...options import Arguments
from ...paths import base_name, join
from ...text.inputs import read_names
from ...walk import Entry, walk
from ..codecs import Damaged, Deflater
from ..describe import local_zone
from .cipher import HEADER, WrongPassword, encrypt
from .format import DEFLATED, ENCRYPTED, STORED, Archive, Member, NotZip, Writer
from .lists import Patterns, split_lists

_OPTIONS = """
    -r, --recurse-paths     go into directories
    -j, --junk-paths        store names without their directories
    -D, --no-dir-entries    store no entries for directories
    -y, --symlinks          store links as links
    -x, --exclude PATTERN...  leave out what matches
    -i, --include PATTERN...  store only what matches
    -@, --names-stdin       take the names from standard input
    -u, --update            store only what is new or newer
    -f, --freshen           store only what is there already, and newer
        --filesync          (-FS) also delete the entries whose files are gone
    -d, --delete            delete entries
    -m, --move              remove the files once they are stored
    -g, --grow              add to the archive, as is always done
    -NUM                    the level, from 0 (store) to 9 (smallest)
    -P, --password=PASSWORD  encrypt the files, weakly
    -t, --from-date=DATE    store only files modified on or after DATE, as yyyy-mm-dd or mmddyyyy
        --before-date=DATE  (-tt) store only files modified before it
    -X, --no-extra          store no exact times
    -T, --test              check the archive
        --show-files        (-sf) list the entries
    -q, --quiet             say nothing
    -v, --verbose           say what is done, as is done unless -q is given
"""
_LISTS = {"-x": "exclude", "--exclude": "exclude", "-i": "include", "--include": "include"}
_TWO_LETTERS = {"-FS": "--filesync", "-sf": "--show-files", "-tt": "--before-date"}
_PACKED_ALREADY = (".Z", ".zip", ".zoo", ".arc", ".lzh", ".arj")
_BINARY = re.compile(rb"[\0-\6\x0e-\x19\x1c-\x1f]")
_UNSAFE_START = re.compile(r"(?:\./|/)*")
_SPEED_FLAGS = {1: 4, 2: 4, 8: 2, 9: 2}
_DAMAGED, _NOTHING_TO_DO, _UNWRITABLE, _BAD_USAGE, _UNREADABLE = 3, 12, 15, 16, 18


class _Failure(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Zipper:
    def __init__(self, context: Context, arguments: Arguments, lists: dict[str, list[str]]) -> None:
        self._context, self._fs, self._arguments = context, context.fs, arguments
        self._excluded, self._included = Patterns(lists["exclude"]), Patterns(lists["include"])
        self._level = int(arguments.get("NUM", "6")[-1])
        self._zone = local_zone(context)
        self._password = encode(arguments.get("password", ""))
        path, *self._names = arguments.operands or ["-", "-"]
        self._path = path if path == "-" or "." in base_name(path) else path + ".zip"
        if "names-stdin" in arguments:
            self._names += filter(None, read_names(context, "-"))
        self._old: Archive | None = None
        self._stored: list[Entry] = []

    def say(self, line: str) -> None:
        if "quiet" not in self._arguments:
            self.tell(line)

    def tell(self, line: str) -> None:
        if self._path == "-":
            self._context.write_error(line + "\n")
        else:
            self._context.print(line)

    def run(self) -> None:
        if "filesync" in self._arguments and self._arguments.last_of("delete", "freshen", "update"):
            reason = "can't use -d, -f, -u, -U, or -g with filesync -FS\n"
            raise _Failure(_BAD_USAGE, f"Invalid command arguments ({reason})")
        with ExitStack() as stack:
            if self._path != "-" and self._fs.probe(self._path):
                self._old = Archive(stack.enter_context(self._fs.open(self._path)))
            members = {member.name: member for member in self._old.members} if self._old else {}
            if "show-files" in self._arguments:
                self._show(members)
            elif "delete" in self._arguments:
                self._delete(members)
            elif self._names or not (self._old and "test" in self._arguments):
                self._add(members)
        if "test" in self._arguments:
            self._test()
        for entry in reversed(self._stored) if "move" in self._arguments else ():
            tick()
            if not self._fs.lstat(entry.path).is_dir:
                self._fs.unlink(entry.path)
            elif not self._fs.listdir(entry.path):
                self._fs.rmdir(entry.path)

    def _show(self, members: dict[str, Member]) -> None:
        self.tell("Archive contains:")
        for name in members:
            self.tell(f"  {name}")
        self.tell(f"Total {len(members)} entries ({sum(member.size for member in members.values())} bytes)")

    def _test(self) -> None:
        with self._fs.open(self._path) as stream:
            archive = Archive(stream)
            for member in archive.members:
                for _ in archive.content(member, self._password):
                    pass
        self.say(f"test of {self._path} OK")

    def _delete(self, members: dict[str, Member]) -> None:
        patterns = Patterns(self._names)
        doomed = [name for name in members if patterns.match(name) and self._is_wanted(name)]
        for text in patterns.unmatched:
            self.say(f"\tzip warning: name not matched: {text}")
        if not doomed:
            raise _Failure(_NOTHING_TO_DO, f"Nothing to do! ({self._path})")
        for name in doomed:
            self.say(f"deleting: {name}")
            del members[name]
        if not members:
            self.say("\tzip warning: zip file empty")
        self._save(members, {})

    def _add(self, members: dict[str, Member]) -> None:
        only_newer = self._arguments.last_of("update", "freshen", "filesync")
        if only_newer and not self._names:
            self._names = [name for name in members if self._fs.probe(name)]
        files = self._gather()
        if only_newer == "filesync":
            for name in [name for name in members if name not in files]:
                self.say(f"deleting: {members.pop(name).name}")
        elif not files:
            raise _Failure(_NOTHING_TO_DO, f"Nothing to do! ({self._hint()})")
        if only_newer:
            files = {name: entry for name, entry in files.items() if self._is_due(members.get(name), entry)}
        if files or only_newer == "filesync":
            self._save(members, files)
        else:
            self._context.status = _NOTHING_TO_DO

    def _hint(self) -> str:
        if "recurse-paths" not in self._arguments or not self._names or self._included:
            return self._path
        options = " ".join(word for word in self._context.args if word.startswith("-"))
        return f"try: zip {options} {self._arguments.operands[0]} . -i {' '.join(self._names)}"

    def _is_due(self, member: Member | None, entry: Entry) -> bool:
        if member is None:
            return "freshen" not in self._arguments
        mtime, stored = entry.stat.mtime_ns // NANOS, member.mtime(self._zone)
        if "filesync" in self._arguments:
            return mtime != stored or (entry.stat.is_file and entry.stat.size != member.size)
        return mtime > stored

    def _is_wanted(self, name: str) -> bool:
        return not self._excluded.match(name) and (not self._included or self._included.match(name))

    def _date(self, key: str, default: float) -> float:
        if (text := self._arguments.get(key)) is None:
            return default
        iso = re.sub(r"^([0-9]{2})([0-9]{2})([0-9]{4})$", r"\3-\1-\2", text)
        when = parse_date(iso, self._zone) if re.fullmatch(r"[0-9]{4}-[0-9]+-[0-9]+", iso) else None
        if when is None:
            raise _Failure(_BAD_USAGE, f"Invalid command arguments (invalid date entered for --{key})")
        return when

    def _gather(self) -> dict[str, Entry]:
        since, before = self._date("from-date", -inf), self._date("before-date", inf)
        files: dict[str, Entry] = {}
        junk = "junk-paths" in self._arguments
        own = self._fs.probe(self._path)
        for entry in (entry for operand in self._names for entry in self._entries(operand)):
            path = join(entry.path, "") if entry.stat.is_dir else entry.path
            name = _UNSAFE_START.sub("", path, count=1)
            if entry.stat.is_dir and (junk or "no-dir-entries" in self._arguments):
                continue
            if not since <= entry.stat.mtime_ns < before:
                continue
            if name and self._is_wanted(name) and not (own and own.ino == entry.stat.ino):
                name = entry.name if junk else name
                if files.setdefault(name, entry).path != entry.path and junk:
                    raise _Failure(_BAD_USAGE, "Invalid command arguments (cannot repeat names in zip file)")
        return files

    def _entries(self, operand: str) -> Iterator[Entry]:
        def unmatched(path: str) -> None:
            self.say(f"\tzip warning: name not matched: {path}")

        follow = "symlinks" not in self._arguments
        found = self._context.stdin.stat() if operand == "-" else self._fs.probe(operand, follow)
        if found is None:
            unmatched(operand)
            return
        for entry in walk(self._fs, operand, found, lambda at, _: unmatched(at.path), follow=follow):
            entry.descend &= "recurse-paths" in self._arguments
            if follow and entry.stat.is_link:
                unmatched(entry.path)
            elif entry.stat.is_pipe and operand != "-":
                self.say(f"\tzip warning: ignoring FIFO (Named Pipe) - use -FI to read: {entry.path}")
            else:
                yield entry

    def _save(self, members: dict[str, Member], files: dict[str, Entry]) -> None:
        if self._path == "-":
            self._write(self._context.write, members, files)
            return
        try:
            with self._fs.replacing(self._path) as output:
                self._write(output.write, members, files)
        except OSError as error:
            self.tell(f"zip I/O error: {error.strerror}")
            raise _Failure(_UNWRITABLE, f"Could not create output file ({self._path})") from None

    def _write(
        self, write: Callable[[bytes], None], members: dict[str, Member], files: dict[str, Entry]
    ) -> None:
        writer = Writer(write)
        verb = "freshening" if "freshen" in self._arguments else "updating"
        for name in members | dict.fromkeys(files):
            stored = name in files and self._store(
                writer, name, files[name], verb if name in members else "  adding"
            )
            if not stored and self._old and name in members:
                writer.add(members[name], self._old.packed(members[name]))
        writer.finish(self._old.comment if self._old else b"")

    def _open(self, entry: Entry) -> Stream:
        if entry.stat.is_link:
            return Source(encode(self._fs.readlink(entry.path)))
        return Source(b"") if entry.stat.is_dir else self._context.open(entry.path)

    def _store(self, writer: Writer, name: str, entry: Entry, verb: str) -> bool:
        found = entry.stat
        try:
            stream = self._open(entry)
        except OSError as error:
            self.tell(f"{verb}: {name}\nzip warning: {error.strerror}")
            self.tell(f"\tzip warning: could not open for reading: {name}")
            self._context.status = _UNREADABLE
            return False
        member = Member(name, attributes=found.mode << 16 | 0x10 * found.is_dir)
        member.set_mtime(
            (found.mtime_ns or time_ns()) // NANOS, self._zone, "no-extra" not in self._arguments
        )
        with stream:
            packs = self._level and not found.is_link and not name.endswith(_PACKED_ALREADY)
            packed = self._pack(member, stream, self._level if packs else 0)
        packed_size, chunks = member.packed_size, iter(packed)
        if self._password and not found.is_dir:
            member.flags, member.packed_size = member.flags | ENCRYPTED, packed_size + HEADER
            chunks = encrypt(packed, self._password, member.password_check)
        writer.add(member, chunks)
        release(packed_size)
        saved = (1 + 200 * (member.size - packed_size) // member.size) // 2 if member.size else 0
        self.say(f"{verb}: {name} ({'deflated' if member.method else 'stored'} {saved}%)")
        self._stored.append(entry)
        return True

    def _pack(self, member: Member, stream: Stream, level: int) -> list[bytes]:
        """The content, deflated if that makes it smaller. It fills in the member's sizes."""
        deflater, plain, packed = Deflater(level), [], []
        for data in self._context.chunks(stream):
            plain.append(data)  # The chunks of a file are the tree's own, so they take no more memory.
            packed.append(deflater.compress(data))
            charge(len(packed[-1]) if stream.stat().is_file else len(data))
        packed.append(deflater.flush())
        member.crc, member.size, member.packed_size = deflater.crc, deflater.size, sum(map(len, packed))
        member.is_text = bool(level and plain) and not _BINARY.search(plain[0])
        if member.packed_size >= member.size:
            member.method, member.packed_size = STORED, member.size
            return plain
        member.method, member.flags = DEFLATED, _SPEED_FLAGS.get(level, 0)
        return packed


@command(
    "zip",
    "Add files to a zip archive, or delete them from it.",
    usage="[OPTION]... ARCHIVE [FILE]... [-x PATTERN...]",
    options=_OPTIONS,
    parsing="raw",
    error_status=_BAD_USAGE,
)
def zip_command(context: Context, raw: Arguments) -> int:
    words, lists = split_lists([_TWO_LETTERS.get(word, word) for word in raw.operands], _LISTS)
    arguments = zip_command.table.parse(words)
    for key, patterns in lists.items():
        patterns += arguments.all(key)
    zipper = _Zipper(context, arguments, lists)
    try:
        zipper.run()
    except (NotZip, Damaged, WrongPassword):
        zipper.tell(f"\nzip error: Zip file structure invalid ({arguments.operands[0]})")
        return _DAMAGED
    except _Failure as failure:
        zipper.tell(f"\nzip error: {failure}")
        return failure.status
    return context.status
