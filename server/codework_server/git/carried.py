"""Which of the host's git settings a private git folder gets, and what a user must be told of the rest.

No setting that names a program of the host's is carried: it may hold a secret, and the image lacks it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path

from .command import name_some
from .repository import HostRepository, is_true

PLAIN = re.compile(
    r"""core\.(autocrlf|eol|safecrlf|filemode|ignorecase|symlinks|precomposeunicode|whitespace|commentchar
        |checkroundtripencoding|sparsecheckout|sparsecheckoutcone)
    | extensions\.(objectformat|partialclone) | i18n\.(commit|logoutput)encoding | commit\.cleanup
    | pull\.(rebase|ff) | push\.(default|autosetupremote) | apply\.whitespace | diff\.(renames|algorithm)
    | merge\.(ff|renormalize) | rebase\.auto(squash|stash) | branch\.autosetup(merge|rebase)
    | branch\..+\.(merge|rebase) | remote\..+\.(fetch|promisor|partialclonefilter) | remote\.pushdefault
    | submodule\.(.+\.)?(active|branch) | lfs\.fetch(include|exclude)""",
    re.VERBOSE,
)
ADDRESSES = re.compile(r"(remote|submodule)\..+\.(push)?url|branch\..+\.(push)?remote|lfs\.url")
MERGE_DRIVER = re.compile(r"merge\.(.+)\.driver")
LFS_HOOK = re.compile(rb"#!/bin/sh\ncommand -v git-lfs .*\ngit lfs [a-z-]+ \"\$@\"\s*")


def without_credentials(url: str) -> str:
    return re.sub(r"^(https?://)[^/]*@", r"\1", url)


def carried_settings(repository: HostRepository, host: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """In their order, since some names have several values."""
    settings = [
        ("core.repositoryformatversion", "1"),
        ("core.bare", "false"),
        ("core.logallrefupdates", "true"),
    ]
    for name, value in host:
        if PLAIN.fullmatch(name) or (MERGE_DRIVER.fullmatch(name) and value == "true"):
            settings.append((name, value))
        elif ADDRESSES.fullmatch(name):
            settings.append((name, without_credentials(value)))
    if hooks := _hooks_in_tree(repository, dict(host)):
        settings.append(("core.hookspath", hooks))
    return settings


def personal_file(repository: HostRepository, settings: Mapping[str, str], setting: str, usual: str) -> str:
    """The text of the user's own `ignore` or `attributes`."""
    default = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git", usual)
    return text_of(repository.root / os.path.expanduser(settings.get(setting) or default))


def text_of(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if os.access(path, os.R_OK) and path.is_file() else ""


def ignore_patterns(repository: HostRepository, settings: Mapping[str, str]) -> str:
    """What the user ignores outside any `.gitignore`."""
    personal = personal_file(repository, settings, "core.excludesfile", "ignore")
    return f"{personal}\n{text_of(repository.common / 'info' / 'exclude')}"


def is_partial(settings: Mapping[str, str]) -> bool:
    promisors = (value for name, value in settings.items() if re.fullmatch(r"remote\..+\.promisor", name))
    return "extensions.partialclone" in settings or any(map(is_true, promisors))


async def differences(repository: HostRepository, settings: Mapping[str, str], ref: str) -> list[str]:
    """How git in a container, on this branch, differs from git in a worktree on the host."""
    notices = []
    folder = repository.root / os.path.expanduser(
        settings.get("core.hookspath") or repository.common / "hooks"
    )
    hooks = [path.name for path in sorted(folder.glob("[!.]*")) if _is_hook(path)]
    if hooks and (within := _hooks_in_tree(repository, settings)):
        tracked = await repository.git.ask("ls-tree", "-z", "--name-only", f"{ref}:./{within}")
        hooks = [name for name in hooks if name not in (tracked or "").split("\0")]
    if hooks:
        notices.append(
            f"The hooks in {folder} are not tracked, so these do not run in the sandbox: {name_some(hooks)}."
        )
    if any(is_true(settings.get(name)) for name in ("commit.gpgsign", "tag.gpgsign")):
        notices.append(
            "The repository asks for signing, but the sandbox has no key, so its commits and tags are not "
            "signed. Sign them on the host, or use the local driver."
        )
    if is_partial(settings):
        notices.append(
            "The repository is a partial clone. Git in the sandbox cannot read history that the host has not "
            "fetched, unless it can reach the remote."
        )
    found = (MERGE_DRIVER.fullmatch(name) for name, value in settings.items() if value != "true")
    if drivers := [each[1] for each in found if each]:
        notices.append(f"Git in the sandbox merges without the host's merge drivers: {name_some(drivers)}.")
    return notices


def _hooks_in_tree(repository: HostRepository, settings: Mapping[str, str]) -> str | None:
    """`core.hooksPath`, relative to the top of a checkout, if it is among the files."""
    if not (given := settings.get("core.hookspath")):
        return None
    path = Path(os.path.normpath(repository.root / os.path.expanduser(given)))
    if not path.is_relative_to(repository.root) or ".git" in path.relative_to(repository.root).parts:
        return None
    return str(path.relative_to(repository.root))


def _is_hook(path: Path) -> bool:
    """Those that git-lfs installs have no work to do inside."""
    if "." in path.name or not path.is_file() or not os.access(path, os.R_OK | os.X_OK):
        return False
    with path.open("rb") as file:
        return not LFS_HOOK.fullmatch(file.read(2000))
