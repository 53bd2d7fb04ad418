"""Finds what of the host the programs on a PATH need, beyond the system's own folders.

It takes as little as will work, since a toolchain's neighbours are often logins and repositories.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store")
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
NEVER = re.compile(r"/(tmp|run|var|opt|home|mnt|srv)?|/(proc|sys|dev|workspace|codework|mnt/[a-z])(/.*)?")
"""Too broad, or the jail's own. Windows' drives are on the PATH in WSL."""
MANAGERS = (
    ("PYENV_ROOT", ".pyenv", "pyenv"),
    ("RBENV_ROOT", ".rbenv", "rbenv"),
    ("NODENV_ROOT", ".nodenv", "nodenv"),
    ("GOENV_ROOT", ".goenv", "goenv"),
    ("RUSTUP_HOME", ".rustup", "rustup"),
    ("VOLTA_HOME", ".volta", "volta"),
    ("ASDF_DATA_DIR", ".asdf", "asdf"),
    ("MISE_DATA_DIR", ".local/share/mise", "mise"),
)
"""The variable that names a version manager's folder, its default below the home, and its program."""
INHERITED = ("LANG", "LC_ALL", "TZ", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN")
MOST_LINKS = 40


class Toolchains(Struct):
    paths: list[str]
    """Folders and files to show, at the same paths."""
    variables: dict[str, str]
    home_files: dict[str, str]
    """By their paths in the jail's HOME. With them the scripts of `pip install --user` find their modules."""


def find_toolchains(env: Mapping[str, str], private: Iterable[Path]) -> Toolchains:
    """None of the `private` folders is taken whole, though a part of one may be. This blocks."""
    home = Path(env.get("HOME") or Path.home())
    broad = frozenset(Path(os.path.realpath(each)) for each in (home, home / ".local", *private))
    entries = [*env.get("PATH", "").split(os.pathsep), *SYSTEM_PATH]
    folders = [
        folder
        for folder in dict.fromkeys(Path(os.path.normpath(each)) for each in entries if os.path.isabs(each))
        if _may_show(folder, broad) and os.path.isdir(folder)
    ]
    path = os.pathsep.join(map(str, folders))
    variables = {"PATH": path, **{name: env[name] for name in INHERITED if name in env}}
    found = set(_reached(tuple((each, each.stat().st_mtime_ns) for each in folders), broad))
    for variable, default, program in MANAGERS:
        root = Path(env.get(variable) or home / default)
        in_use = any(each.is_relative_to(root) for each in folders) or shutil.which(program, path=path)
        if in_use and os.path.isdir(root) and _may_show(root, broad):
            found |= {root, root.resolve()}
            variables[variable] = str(root)
    packages = sorted(home.glob(".local/lib/python*/site-packages")) if home / ".local/bin" in folders else []
    found.update(packages)
    outermost = (each for each in found if found.isdisjoint(each.parents))
    return Toolchains(
        sorted(str(each) for each in outermost if not _is_system(each)),
        variables,
        {f"{each.relative_to(home)}/host.pth": f"{each}\n" for each in packages},
    )


def last_installs(toolchains: Toolchains) -> list[int]:
    """When each folder on the PATH last gained or lost a program. An upgrade replaces one. This blocks."""
    folders = toolchains.variables["PATH"].split(os.pathsep)
    return [os.stat(each).st_mtime_ns for each in folders if os.path.isdir(each)]


@lru_cache(8)
def _reached(folders: tuple[tuple[Path, int], ...], broad: frozenset[Path]) -> frozenset[Path]:
    """The folders, and all that their links lead to. Each comes with its time, for the cache's sake."""
    waiting, scanned = [folder for folder, _ in folders], set()
    found = {_installation(each, broad) or each for folder in waiting for each in (folder, folder.resolve())}
    while waiting:
        if (folder := waiting.pop().resolve()) in scanned:
            continue
        scanned.add(folder)
        for target in _link_targets(folder):
            for file in (target, target.parent.resolve() / target.name):
                installation = _installation(file.parent, broad)
                found.add(installation or file)
                if installation and file.parent.name == "bin":
                    waiting.append(file.parent)  # A virtual environment's python is a link in turn.
    return frozenset(each for each in found if _may_show(each, broad))


def _installation(folder: Path, broad: frozenset[Path]) -> Path | None:
    """The tree that programs in this folder need, if they are part of one."""
    if "node_modules" in folder.parts:
        return Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    if folder.name == "versions":  # A program that updates itself moves its link to a new file here.
        return folder
    prefix = folder.parent
    has_libraries = os.path.isdir(prefix / "lib") or os.path.isdir(prefix / "libexec")
    is_prefix = folder.name in ("bin", "sbin") and has_libraries and not os.path.lexists(prefix / ".git")
    return prefix if is_prefix and _may_show(prefix, broad) else None


def _link_targets(folder: Path) -> Iterator[Path]:
    """Each step, outside the system, on the way from a link in the folder to a program."""
    try:
        links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    except OSError:
        return
    for link in links:
        if not (os.path.isfile(link) and os.access(link, os.X_OK)):
            continue
        for _ in range(MOST_LINKS):
            if not os.path.islink(link):
                break
            link = os.path.normpath(os.path.join(os.path.realpath(os.path.dirname(link)), os.readlink(link)))
            if not _is_system(link):
                yield Path(link)


def _is_system(path: str | Path) -> bool:
    return any(f"{path}/".startswith(f"{each}/") for each in SYSTEM)


def _may_show(path: Path, broad: frozenset[Path]) -> bool:
    if NEVER.fullmatch(str(path)):
        return False
    real = Path(os.path.realpath(path))
    return not NEVER.fullmatch(str(real)) and not any(each.is_relative_to(real) for each in broad)
