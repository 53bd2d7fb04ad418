"""Which replacements of text in a file are allowed, for `fs.edit` and the `edit` tool alike."""

import re

from codework_protocol.errors import EditFailed


def count_occurrences(data: bytes, old: bytes, new: bytes, path: str, replace_all: bool) -> int:
    """Raises `EditFailed` unless `old` can be replaced with `new`."""
    _check_readable(data, old, new, path)
    first = data.find(old)
    if first < 0:
        crlf = b"\r\n" in data and old.replace(b"\n", b"\r\n") in data
        hint = "The file's lines end in CRLF, and the text's in LF." if crlf else "It must match exactly."
        raise EditFailed(f"The text to replace is not in {path}. {hint}", occurrences=0)
    if not replace_all and data.find(old, first + 1) >= 0:
        occurrences = max(2, data.count(old))
        raise EditFailed(
            f"The text to replace occurs {occurrences} times in {path}. "
            "Add surrounding text to make it unique, or ask to replace all.",
            occurrences=occurrences,
        )
    return data.count(old)


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _check_readable(data: bytes, old: bytes, new: bytes, path: str) -> None:
    """The texts are UTF-8. Among bytes of another kind they could make a file that nothing can read."""
    if b"\0" in data:
        raise EditFailed(
            f"{path} is binary or UTF-16, and an edit would damage it. Change it with a command."
        )
    if data.isascii() or is_utf8(data):
        return
    # In Shift JIS, GBK and Big5, the second byte of a character can look like ASCII from "0" on.
    splits_character = old >= b"0" and re.search(b"[\x80-\xff]" + re.escape(old), data)
    if splits_character or not (old + new).isascii():
        raise EditFailed(
            f"{path} is not UTF-8, and this edit could garble it. Change it with a command, or convert it "
            "first with `iconv`."
        )
