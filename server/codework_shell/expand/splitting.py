"""Word splitting by `IFS`."""

from __future__ import annotations

import functools
import re

from codework_shell.expand import access
from codework_shell.expand.scope import Scope
from codework_shell.expand.sizes import LARGE, check_count
from codework_shell.slices import search, strip_end, strip_start
from codework_shell.tuning import cache_size

DEFAULT_IFS = " \t\n"
_LONGEST_IFS = 1024


class Separators:
    def __init__(self, characters: str) -> None:
        self.characters = characters
        self.blanks = "".join(c for c in characters if c in " \t\n\r\f\v")
        self.others = "".join(c for c in characters if c not in self.blanks)
        blank, other = (f"[{re.escape(text)}]" if text else "(?!)" for text in (self.blanks, self.others))
        self.delimiter = re.compile(f"{blank}++(?:{other}{blank}*+)?|{other}{blank}*+")
        """What ends one field: blanks, with at most one other separator among them."""

    def split(self, text: str, mask: str | None = None, most: int | None = None) -> list[str]:
        """As `read` does. `mask` is a copy of the text in which to look for the separators.

        The last of `most` fields takes the rest, unless that is one field and its delimiter.
        """
        mask = text if mask is None else mask
        fields: list[str] = []
        position, end = len(mask) - len(strip_start(mask, self.blanks)), len(strip_end(mask, self.blanks))
        while position < end:
            if end > LARGE:
                check_count(len(fields))
            found = search(self.delimiter, mask, position)
            if not found or (len(fields) + 1 == most and found.end() < end):
                return [*fields, text[position:end]]
            fields.append(text[position : found.start()])
            position = found.end()
        return fields


_separators = functools.lru_cache(cache_size(64))(Separators)
DEFAULT_SEPARATORS = _separators(DEFAULT_IFS)


def separators(sh: Scope) -> Separators:
    characters = access.read_text(sh, "IFS")
    if characters is None or characters == DEFAULT_IFS:
        return DEFAULT_SEPARATORS
    if len(characters) > _LONGEST_IFS:
        characters = "".join(set(characters[: 64 * _LONGEST_IFS]))[:_LONGEST_IFS]
    return _separators(characters)
