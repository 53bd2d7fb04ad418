"""Finds programs by name.

The provided programs are found in `/usr/bin` and `/bin`, though those folders are not in the tree.
"""

from __future__ import annotations

from collections.abc import Iterator
from stat import S_IXUSR

from codework_shell.commands import registry
from codework_shell.expand import access
from codework_shell.fs import Files
from codework_shell.fs.paths import PATH_MAX
from codework_shell.process import startup
from codework_shell.process.state import State
from codework_shell.runtime import notice, tick

SHELLS = ("bash", "sh")
BUILTIN_PROGRAMS = frozenset({"echo", "printf", "test", "[", "true", "false", "pwd", "kill"})
"""The builtins that are programs as well."""
FOLDERS = ("/usr/bin", "/bin")
NO_REAL_PROGRAMS = (
    "Real programs cannot be installed or run here. Do the work with the listed commands, or say which "
    "program is needed, so that the user can run it or move to a real sandbox (the jail or docker driver)."
)


def provides(name: str) -> bool:
    return name in SHELLS or name in BUILTIN_PROGRAMS or registry.exists(name)


def is_provided(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in FOLDERS and provides(name)


def search_path(files: Files, name: str, path: str | None, executable: bool = True) -> Iterator[str]:
    """Each file that a name finds, best first."""
    if len(name) >= PATH_MAX:
        return
    for folder in (
        [None] if "/" in name else (startup.DEFAULT_PATH if path is None else path).split(":", 4096)
    ):
        candidate = name if folder is None else f"{folder[:PATH_MAX].rstrip('/') if folder else '.'}/{name}"
        tick()
        if (executable and is_provided(candidate)) or (
            (found := files.probe(candidate))
            and not found.is_dir
            and (found.mode & S_IXUSR or not executable)
        ):
            yield candidate


def locate(files: Files, name: str, path: str | None) -> str | None:
    """Falls back to a file that is not executable, so that the error is "Permission denied"."""
    if "/" in name:
        return name
    if path in (None, startup.DEFAULT_PATH) and provides(name):
        return "/usr/bin/" + name
    return next(search_path(files, name, path), None) or next(search_path(files, name, path, False), None)


def hashed_programs(sh: State) -> dict[str, tuple[str, int]]:
    """The path and the uses of each program found since `PATH` last changed."""
    path = sh.vars.values.get("PATH")
    if path is not sh.hashed_for:
        sh.hashed, sh.hashed_for = {}, path
    return sh.hashed


def find_program(sh: State, name: str) -> str | None:
    hashed = hashed_programs(sh)
    if name in hashed:
        path, uses = hashed[name]
    elif sh.hashed_for == startup.DEFAULT_PATH and provides(name):
        path, uses = "/usr/bin/" + name, 0
    elif "/" in name or not (found := locate(sh.files, name, access.read_text(sh, "PATH") or "")):
        return name if "/" in name else None
    else:
        path, uses = found, 0
    hashed[name] = path, uses + 1
    return path


def explain_missing(name: str) -> None:
    notice(f"{name[:100]}: not a command of the virtual shell (`help` lists them). {NO_REAL_PROGRAMS}")
