"""Reads the mounts that a caller asks for, and checks them against the policy."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from codework_protocol.drivers import Mount
from codework_protocol.errors import Forbidden, InvalidParams

from ....config import Policy
from ..layout import OWN, SPARE_HOME, WORKDIR
from ..planning import is_within


def checked_mounts(asked: Sequence[Mount | str], root: str | None, policy: Policy) -> list[Mount]:
    """With both paths absolute."""
    mounts = []
    for given in asked:
        mount = _parse_mount(given) if isinstance(given, str) else given
        source, target = _source(mount.host_path, root, policy), checked_target(mount.sandbox_path)
        if mount.selinux and ":" in source + target:
            raise InvalidParams(f"A mount with an SELinux label cannot have a colon in its paths: {source}.")
        mounts.append(
            Mount(host_path=source, sandbox_path=target, read_only=mount.read_only, selinux=mount.selinux)
        )
    return mounts


def _parse_mount(text: str) -> Mount:
    source, target, flags = [*text.split(":", 2), "", ""][:3]
    given = set(flags.split(",")) - {""}
    if not source or not target or "\0" in text or not given <= {"ro", "rw", "z", "Z"}:
        raise InvalidParams(f"The mount {text!r} is not SOURCE:TARGET, with any of :ro, :z or :Z after it.")
    label: Literal["z", "Z"] | None = "Z" if "Z" in given else "z" if "z" in given else None
    return Mount(host_path=source, sandbox_path=target, read_only="ro" in given, selinux=label)


def _source(given: str, root: str | None, policy: Policy) -> str:
    path = os.path.join(root or "", os.path.expanduser(given))
    if not os.path.isabs(path):
        raise InvalidParams(
            f"The mount source {given!r} is relative, and there is no repository to start from."
        )
    if not is_within(path, policy.mount_roots):
        raise Forbidden(f"{given} is outside the `mount_roots` that the policy in config.toml allows.")
    if not os.path.exists(path):
        raise InvalidParams(f"The mount source {path} does not exist on the host.")
    return os.path.realpath(path)


def checked_target(given: str) -> str:
    if given.startswith("~/") and ".." not in given.split("/"):
        return posixpath.normpath(SPARE_HOME + given[1:])
    path = "/" + posixpath.normpath(posixpath.join(WORKDIR, given)).lstrip("/")
    if path in ("/", WORKDIR) or any(Path(path).is_relative_to(own) for own in (OWN, f"{WORKDIR}/.git")):
        raise InvalidParams(f"The mount target {given!r} would hide the sandbox's own files.")
    return path
