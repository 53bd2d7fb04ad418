"""Writes file names with C's backslash escapes."""

from ..quoting import escape_unprintable


def c_escaped(name: str, special: str = "") -> str:
    """With C's escapes for backslashes, for the `special` characters and for what does not print."""
    escaped = special + "\\"
    if name.isprintable() and not any(character in name for character in escaped):
        return name
    return "".join(
        "\\" + c if c in escaped else c if c.isprintable() else escape_unprintable(c) for c in name
    )
