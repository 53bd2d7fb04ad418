"""The environment that a shell passes to a program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from codework_shell.expand.variables import EXPORT
from codework_shell.process.state import State
from codework_shell.runtime import tick
from codework_shell.syntax.printer import format_function


class Environment(Mapping[str, str]):
    """The exported variables and functions. Most programs ask for only a few, such as `LC_ALL`."""

    def __init__(self, sh: State) -> None:
        self._sh = sh

    def get(self, name: str, default: Any = None) -> Any:
        sh = self._sh
        if sh.vars.flags.get(name, 0) & EXPORT:
            text = sh.shell_options() if name == "SHELLOPTS" else sh.vars.exported_text(name)
            return default if text is None else text
        function = sh.functions.get(name[10:-2]) if name.startswith("BASH_FUNC_") else None
        if function and function.flags & EXPORT and name.endswith("%%"):
            return format_function("", function.definition.body).lstrip()
        return default

    def __getitem__(self, name: str) -> str:
        text: str | None = self.get(name)
        if text is None:
            raise KeyError(name)
        return text

    def __iter__(self) -> Iterator[str]:
        sh = self._sh
        for name in [name for name, flags in sh.vars.flags.items() if flags & EXPORT]:
            tick()
            if self.get(name) is not None:
                yield name
        yield from [
            f"BASH_FUNC_{name}%%" for name, function in sh.functions.items() if function.flags & EXPORT
        ]

    def __len__(self) -> int:
        return sum(1 for _ in self)
