"""GNU's --backup and --suffix."""

import re

from ...fs import Files
from ...runtime import tick
from ..choices import choose
from ..context import Context
from ..options import Arguments
from ..paths import base_name, dir_name, strip_slashes

_KINDS = ("none off", "simple never", "existing nil", "numbered t")
_NUMBERED = re.compile(r"(.*)\.~([1-9][0-9]*)~", re.DOTALL)


class Backups:
    def __init__(self, context: Context, arguments: Arguments) -> None:
        self._fs: Files = context.fs
        self._kind = "none"
        self._numbers: dict[str, dict[str, int]] = {}
        """The highest number of each name, by folder. Each folder is read once, however many files go in."""
        if "backup" in arguments or "suffix" in arguments:
            named = [control for control in arguments.all("backup") if control]
            control = named[-1] if named else context.env.get("VERSION_CONTROL") or "existing"
            self._kind = choose("backup type", control, _KINDS)
            self._suffix = arguments.get("suffix") or context.env.get("SIMPLE_BACKUP_SUFFIX") or "~"

    def __bool__(self) -> bool:
        return self._kind != "none"

    def make(self, path: str) -> str:
        """Moves a file out of the way, and returns its new name."""
        path = strip_slashes(path)
        numbers = {} if self._kind == "simple" else self._numbers_in(dir_name(path))
        name, backup = base_name(path), path + self._suffix
        if name in numbers or self._kind == "numbered":
            # The command itself may have put a file of such a name there since.
            taken = True
            while taken:
                numbers[name] = numbers.get(name, 0) + 1
                backup = f"{path}.~{numbers[name]}~"
                taken = bool(self._fs.probe(backup, False))
        self._fs.rename(path, backup)
        return backup

    def _numbers_in(self, folder: str) -> dict[str, int]:
        if folder not in self._numbers:
            numbers = self._numbers[folder] = {}
            for name in self._fs.listdir(folder):
                tick()
                if found := _NUMBERED.fullmatch(name):
                    numbers[found[1]] = max(numbers.get(found[1], 0), int(found[2]))
        return self._numbers[folder]
