"""Filename expansion."""

from __future__ import annotations

import re

from codework_shell.expand import access
from codework_shell.expand.pattern import Pattern, compile_pattern
from codework_shell.expand.pattern_syntax import Group, Piece
from codework_shell.expand.scope import Scope
from codework_shell.expand.sizes import LONGEST_SETTING, check_count
from codework_shell.fs.paths import PATH_MAX
from codework_shell.runtime import tick
from codework_shell.sorting import sort_in_steps

_IGNORED_PATTERN = re.compile(r"(?>\[(?>\[:\w{1,8}:\]|[^]]){0,64}+\]|\\.|[^:])++", re.S)


def expand_pathnames(sh: Scope, pattern: str) -> list[str] | None:
    """The sorted paths that match, or None if the pattern turns out to have no wildcard."""
    extglob, fold = "extglob" in sh.options, "nocaseglob" in sh.options
    if len(pattern) > PATH_MAX:
        return []
    texts = pattern.replace("\\/", "/").split("/")
    components = [compile_pattern(text, extglob, fold) for text in texts]
    if all(component.literal is not None for component in components):
        return None
    ignored = access.read_text(sh, "GLOBIGNORE")
    search = _Search(sh, ignoring=bool(ignored))
    paths = [""]
    for index, (text, component) in enumerate(zip(texts, components, strict=True)):
        last = index + 1 == len(texts)
        if text == "**" and "globstar" in sh.options:
            if texts[index + 1 : index + 2] != ["**"]:
                paths = search.descendants(paths, last, links=texts[index + 1 :] == [""])
                if last and any(earlier.literal is None for earlier in components[:index]):
                    paths = [path.removesuffix("/") for path in paths]
        else:
            paths = search.children(paths, component, last)
    for text in _IGNORED_PATTERN.findall((ignored or "")[:LONGEST_SETTING]):
        parts = [compile_pattern(part, extglob, fold) for part in text.split("/")]
        paths = [path for path in paths if not _is_ignored(path, parts)]
    return sort_in_steps(paths)


def _is_ignored(path: str, parts: list[Pattern]) -> bool:
    tick()
    names = path.split("/", len(parts) - 1)
    if "/" in names[-1] and not (len(parts[-1].pieces) == 1 and parts[-1].literal is None):
        return False
    return len(names) == len(parts) and all(p.matches(name) for p, name in zip(parts, names, strict=True))


def _starts_with_dot(pieces: list[Piece]) -> bool:
    for piece in pieces:
        if not isinstance(piece, Group):
            return isinstance(piece, str) and piece[0] == "."
        if piece.operator != "!" and any(map(_starts_with_dot, piece.choices)):
            return True
        if piece.operator not in "?*":
            break
    return False


class _Search:
    """Each step takes folders, which are empty or end in a slash, and gives folders unless it is the last."""

    def __init__(self, sh: Scope, ignoring: bool) -> None:
        self._files = sh.files
        self._dots = ignoring or "dotglob" in sh.options
        self._self_and_parent = [] if ignoring or "globskipdots" in sh.options else [".", ".."]

    def _names(self, folder: str) -> list[str]:
        try:
            return self._files.listdir(folder or ".")
        except OSError:
            return []

    def children(self, folders: list[str], pattern: Pattern, last: bool) -> list[str]:
        found: list[str] = []
        explicit_dot = _starts_with_dot(pattern.pieces)
        dots = self._dots or explicit_dot
        for folder in folders:
            check_count(len(found))
            if pattern.literal is not None:
                path = folder + pattern.literal
                if not last or self._files.probe(path, follow=False):
                    found.append(path if last else path + "/")
                continue
            for name in self._self_and_parent * explicit_dot + self._names(folder):
                tick()
                if (dots or name[0] != ".") and pattern.matches(name):
                    if last:
                        found.append(folder + name)
                    elif self._files.is_dir(folder + name):
                        found.append(f"{folder}{name}/")
        return found

    def descendants(self, folders: list[str], last: bool, links: bool) -> list[str]:
        """`**`, which does not go into links. With `links` it lists those to folders."""
        pending = [folder for folder in folders if self._files.is_dir(folder or ".")]
        found = [folder for folder in pending if folder or not last]
        while pending:
            folder = pending.pop()
            for name in self._names(folder):
                check_count(len(found))
                stat = self._files.probe(folder + name, follow=False)
                if stat and (self._dots or name[0] != "."):
                    if stat.is_dir:
                        pending.append(f"{folder}{name}/")
                    if last or stat.is_dir or (links and self._files.is_dir(folder + name)):
                        found.append(folder + name if last else f"{folder}{name}/")
        return found
