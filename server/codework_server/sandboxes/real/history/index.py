"""Picks the few entries of a kind out of what `git ls-files -z -v --stage` prints."""

from __future__ import annotations

import re


def gitlinks_in(listing: str) -> list[str]:
    """The submodules and nested repositories. The listing may be one without `-v`."""
    return _paths(r"(?:\S )?160000 ", listing)


def left_out_in(listing: str) -> list[str]:
    """The files outside a sparse checkout."""
    return _paths("[Ss] ", listing)


def overlooked_in(listing: str) -> list[str]:
    """The files that git was told to assume unchanged."""
    return _paths("[a-z] ", listing)


def _paths(start: str, listing: str) -> list[str]:
    # A pattern that begins with a plain character is searched for many times faster.
    return re.findall(rf"\0{start}[^\t]*\t([^\0]*)", f"\0{listing}")
