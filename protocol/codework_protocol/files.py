"""Messages about a sandbox's files. A relative path starts at the sandbox's `workdir`."""

from typing import Annotated

from msgspec import Meta

from .base import Count, Encoding, Id, PageParams, Params, Result

Mode = Annotated[int, Meta(ge=0, le=0o7777)]
ABSENT = "absent"
"""The version of a file that does not exist."""

# JSON cannot hold a name that is not UTF-8, so each stray byte stands as one of U+EF80 to U+EFFF.
_TO_WIRE = {0xDC00 + byte: 0xEF00 + byte for byte in range(0x80, 0x100)}
_FROM_WIRE = {wire: escaped for escaped, wire in _TO_WIRE.items()}


def path_to_wire(path: str) -> str:
    """From a name decoded with `surrogateescape`."""
    return path if path.isascii() else path.translate(_TO_WIRE)


def path_from_wire(path: str) -> str:
    return path if path.isascii() else path.translate(_FROM_WIRE)


class PathRef(Params, kw_only=True):
    sandbox_id: str
    path: str


class Part(Params, kw_only=True):
    upload_id: Id
    """Chosen by the caller, and the same in every part of one file."""
    offset: Count
    """The bytes of all parts before this."""
    last: bool = False


class WriteFile(PathRef, kw_only=True):
    content: str
    encoding: Encoding = "utf-8"
    mode: Mode | None = None
    append: bool = False
    if_version: Annotated[str, Meta(pattern=rf"^([0-9a-f]{{64}}|{ABSENT})$(?!\n)")] | None = None
    """Write only if the file has this `version`; with `absent`, only if there is none."""
    part: Part | None = None
    """For a file that is too large for one call. It changes only when the last part has come."""


class Written(Result, kw_only=True):
    size: int
    """The bytes written."""
    version: str | None = None
    """The SHA-256 of the file, in hexadecimal. Null for an append, and before the last part."""


class ReadFile(PathRef, kw_only=True):
    encoding: Encoding | None = None
    """By default text, or base64 if the content is not UTF-8."""
    offset: Count = 0
    length: Count | None = None
    """In bytes. One read returns at most `requestBytes`."""
    snapshot_id: str | None = None
    """Read the file as it was at this snapshot."""
    with_version: bool = False
    """Give `version` for a range too, which reads the whole file."""


class FileContent(Result, kw_only=True):
    content: str
    encoding: str
    size: int
    """Of the whole file."""
    version: str | None = None
    """The SHA-256 of the whole file, for `ifVersion`. Null if only a range was read."""


class EditFile(PathRef, kw_only=True):
    old_text: Annotated[str, Meta(min_length=1)]
    """Must occur exactly once, unless `replaceAll`."""
    new_text: str
    replace_all: bool = False


class Edited(Result, kw_only=True):
    replacements: int


class StatFile(PathRef, kw_only=True):
    follow: bool = False
    """Describe what a symbolic link points to."""


class Entry(Result, kw_only=True):
    path: str
    """In a list, relative to the folder."""
    type: str
    """`file`, `directory`, `symlink` or `other`."""
    size: int
    mode: int
    """The permission bits."""
    mtime: float
    target: str | None = None
    """Of a symbolic link."""


class ListFiles(PageParams, kw_only=True):
    sandbox_id: str
    path: str = "."
    recursive: bool = False


class EntryPage(Result, kw_only=True):
    entries: list[Entry]
    next_cursor: str | None = None


class RemovePath(PathRef, kw_only=True):
    recursive: bool = False


class MovePath(PathRef, kw_only=True):
    to: str
    overwrite: bool = False


class ImportArchive(Params, kw_only=True):
    sandbox_id: str
    path: str = "."
    """The folder to unpack into. It is made if missing, and no member can land outside it."""
    archive: str
    """A tar archive, plain or gzipped, in base64."""


class Imported(Result, kw_only=True):
    entries: int
    size: int


class ExportArchive(Params, kw_only=True):
    sandbox_id: str
    path: str = "."
    """A folder. Members are named relative to it."""
    paths: list[str] | None = None
    """Only these members, each without what is below it."""


class Exported(Result, kw_only=True):
    archive: str
    """A tar archive of at most `requestBytes`, in base64."""
