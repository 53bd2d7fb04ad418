"""What marker files and ignore files in the tree keep out of a new archive."""

from ....expand.pattern import Pattern, compile_pattern
from ....runtime import tick
from ...context import Context
from ...options import Arguments
from ...paths import join
from ...text.inputs import read_names
from ...walk import Entry
from ..codecs import Input

_CACHE_TAG = "CACHEDIR.TAG"
_CACHE_SIGNATURE = b"Signature: 8a477f597d28d172789f06886806bc55"
_VCS_IGNORES = (".cvsignore", ".gitignore", ".bzrignore", ".hgignore")


class Omissions:
    def __init__(self, context: Context, options: Arguments) -> None:
        self._context, self._verbose = context, "verbose" in options
        self._tags = [
            (value or _CACHE_TAG, key)
            for key, value in options.given
            if key.startswith(("exclude-tag", "exclude-caches"))
        ]
        self._lists = [*options.all("exclude-ignore"), *_VCS_IGNORES * ("exclude-vcs-ignores" in options)]
        self._above: list[tuple[list[Pattern], str | None]] = []
        """Of each folder above the current entry: what it ignores, and the only name that it keeps."""

    def __bool__(self) -> bool:
        return bool(self._tags or self._lists)

    def omits(self, entry: Entry, shown: str) -> bool:
        """Ask it of each entry of a walk, in order."""
        del self._above[entry.depth :]
        for patterns, only in self._above:
            if only not in (None, entry.name):
                return True
            for pattern in patterns:
                tick()
                if pattern.matches(entry.name) or pattern.matches(shown.removeprefix("./")):
                    return True
        if not entry.stat.is_dir:
            return False
        tag, key = next((found for found in self._tags if self._is_tagged(entry.path, *found)), (None, ""))
        if tag and self._verbose:
            what = "directory" if key.endswith("-all") else "contents"
            self._context.warn(f"{join(shown, '')}: contains a cache directory tag {tag}; {what} not dumped")
        entry.descend &= not key.endswith("-under")
        self._above.append((self._patterns(entry.path), tag))
        return key.endswith("-all")

    def _is_tagged(self, folder: str, tag: str, key: str) -> bool:
        try:
            with self._context.fs.open(join(folder, tag)) as stream:
                start = Input(stream.chunks()).take(len(_CACHE_SIGNATURE))
        except OSError as error:
            return isinstance(error, IsADirectoryError) and "tag" in key
        return "tag" in key or start == _CACHE_SIGNATURE

    def _patterns(self, folder: str) -> list[Pattern]:
        """As in GNU tar, a line is a plain wildcard: a slash at either end matches nothing."""
        paths = (join(folder, name) for name in self._lists)
        return [
            compile_pattern(line.strip(), False, False)
            for path in paths
            if (found := self._context.fs.probe(path)) and found.is_file
            for line in read_names(self._context, path)
            if line.strip() and not line.startswith("#")
        ]
