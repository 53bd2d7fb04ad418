"""What `.gitignore` files leave out of a copy or a search."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from codework_protocol.files import path_to_wire

IGNORE_FILE = ".gitignore"

# git knows these, and pathspec does not.
_RANGES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": " \t",
    "digit": "0-9",
    "lower": "a-z",
    "space": " \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_CLASS = re.compile(rf"\[:({'|'.join(_RANGES)}):\]")


class Ignores:
    """Paths are relative to the folder being copied. The caller leaves out what is in an ignored folder."""

    def __init__(self) -> None:
        self._above: list[tuple[str, GitIgnoreSpec]] = []
        self._within: dict[str, GitIgnoreSpec] = {}

    def add(self, folder: str, content: bytes) -> None:
        if content:
            self._within[path_to_wire(folder)] = _parse(content)
        else:
            self._within.pop(path_to_wire(folder), None)

    def add_from_above(self, folder: Path) -> None:
        """The rules of the repository that the folder is in, if any."""
        chain = [folder, *folder.parents]
        root = next((each for each in chain if (each / ".git").exists()), None)
        if root is None:
            return
        sources = [(each, each / IGNORE_FILE) for each in chain[1 : chain.index(root) + 1]]
        for base, path in [*sources, (root, root / ".git" / "info" / "exclude")]:
            if path.is_file():
                self.add_above(
                    "" if base == folder else folder.relative_to(base).as_posix(), path.read_bytes()
                )

    def add_above(self, way_down: str, content: bytes) -> None:
        """Rules of a folder from which that path leads here. The nearest must be added first."""
        prefix, spec = way_down and path_to_wire(f"{way_down}/"), _parse(content)
        # A folder that was asked for by name is taken even if a rule covers all of it.
        if not (prefix and spec.match_file(prefix)):
            self._above.append((prefix, spec))

    def covers(self, path: str, is_folder: bool) -> bool:
        if path.rpartition("/")[2].lower() == ".git":
            return True
        path = path_to_wire(path)  # The matcher takes only Unicode.
        suffix, folder, nearest_first = "/" * is_folder, path, []
        while folder:
            folder = folder.rpartition("/")[0]
            if spec := self._within.get(folder):
                nearest_first.append((path[len(folder) :].lstrip("/"), spec))
        for relative, spec in [*nearest_first, *((prefix + path, spec) for prefix, spec in self._above)]:
            verdict = spec.check_file(relative + suffix).include
            if verdict is not None:
                return verdict
        return False


@lru_cache(16)
def _parse(content: bytes) -> GitIgnoreSpec:
    text = path_to_wire(content.decode("utf-8-sig", "surrogateescape")).replace("\r\n", "\n")
    text = _CLASS.sub(lambda found: _RANGES[found[1]], re.sub(r"(?<!\\)\*{3,}", "**", text))
    return GitIgnoreSpec.from_lines(filter(_is_valid, text.split("\n")))


def _is_valid(line: str) -> bool:
    """To git, a malformed pattern matches nothing."""
    try:
        GitIgnoreSpec.from_lines([line])
    except Exception:  # Its class depends on the matcher that pathspec finds installed.
        return False
    return True
