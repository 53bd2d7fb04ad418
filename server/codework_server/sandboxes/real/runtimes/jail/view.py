"""What a jail sees, as options of bubblewrap. All of this blocks."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from codework_protocol.drivers import Mount
from codework_protocol.errors import SandboxFailed

from .....git.disk import is_plainly_below
from ...layout import SPARE_HOME, WORKDIR
from ...mounts import own_mounts, temporary_folder
from ...records import HostSide
from .toolchains import SYSTEM

SOURCES = ("/usr/src", "/usr/local/src")
PROCESSORS = "/sys/devices/system/cpu"
RESOLVER = "/etc/resolv.conf"


def system_view() -> list[str]:
    options = ["--proc", "/proc", "--dev", "/dev", "--ro-bind-try", PROCESSORS, PROCESSORS]
    for path in SYSTEM:
        if os.path.islink(path):
            options += ["--symlink", os.readlink(path), path]
        elif os.path.isdir(path):
            options += ["--ro-bind", path, path]
    return options


def sandbox_view(
    host: HostSide, toolchains: Sequence[str], callers: Sequence[Mount], networked: bool, closing: bool
) -> list[str]:
    """All but the system. Later options cover earlier ones."""
    options = [*_temporary(host), *_user(host)]
    private = private_folders(host.folder.parent.parent, host.record.root, host.record.common)
    resolver = [os.path.realpath(RESOLVER)] if networked and os.path.islink(RESOLVER) else []
    # A private folder can lie within what is shown, and a toolchain within that again.
    layers = {Path(each): True for each in (*SYSTEM, *toolchains, *resolver)}
    layers |= {Path(each): False for each in (*SOURCES, *_unreadable_to_others("/etc"))}
    layers |= dict.fromkeys(private, False)
    layers |= {Path(each, ".git"): False for each in toolchains}
    covers = []
    for path, is_shown in sorted(layers.items()):
        was_shown = next((layers[each] for each in path.parents if each in layers), False)
        if is_shown == was_shown or str(path) in SYSTEM or not os.path.exists(path):
            continue
        if is_shown:
            options += ["--ro-bind", str(path), str(path)]
        elif os.path.isdir(path):
            options += ["--tmpfs", str(path)]
            covers += ["--remount-ro", str(path)]
        else:
            options += ["--ro-bind", str(host.folder / "empty"), str(path)]
    for mount in (*own_mounts(host, closing), *sorted(callers, key=lambda each: each.sandbox_path)):
        _check_target(host, mount)
        options += ["--ro-bind" if mount.read_only else "--bind", mount.host_path, mount.sandbox_path]
    return [*options, *covers, "--remount-ro", "/dev"]


def private_folders(home: Path, root: str | None, common: str | None) -> list[Path]:
    """The user's home, the daemon's, and the repository."""
    folders = {Path(each).resolve() for each in (Path.home(), home, root, common) if each}
    return [each for each in folders if str(each) not in ("/", *SYSTEM)]


def _temporary(host: HostSide) -> Iterator[str]:
    """On disk, where `workspaceBytes` counts them. In memory nothing would limit them."""
    for name, target in (("tmp", "/tmp"), ("shm", "/dev/shm")):
        source = temporary_folder(host) / name
        source.mkdir(parents=True, exist_ok=True)
        source.chmod(0o1777)
        yield from ("--bind", str(source), target)
    yield from ("--symlink", "/tmp", "/var/tmp")


def _user(host: HostSide) -> Iterator[str]:
    """Such programs as ssh and Java take the home from this file, and not from HOME."""
    users = host.folder / "passwd"
    if not users.exists():
        name = "codework" if os.geteuid() else "root"
        users.write_text(f"{name}:x:{os.geteuid()}:{os.getegid()}::{SPARE_HOME}:/bin/bash\n")
    yield from ("--ro-bind", str(users), os.path.realpath("/etc/passwd"))


def _unreadable_to_others(folder: str) -> Iterable[str]:
    """What the daemon's user may read there and not everybody, such as /etc/shadow for root."""
    try:
        entries = [(each.path, each.stat().st_mode) for each in os.scandir(folder) if not each.is_symlink()]
    except OSError:
        return
    for path, mode in entries:
        if not mode & stat.S_IROTH:
            if os.access(path, os.R_OK):
                yield path
        elif stat.S_ISDIR(mode):
            yield from _unreadable_to_others(path)


def _check_target(host: HostSide, mount: Mount) -> None:
    """Bubblewrap would follow a link that a program had left, and might make a mount point on the host."""
    for inside, outside in ((WORKDIR, host.path), (SPARE_HOME, host.folder / "state/home")):
        relative = mount.sandbox_path.removeprefix(f"{inside}/")
        if relative != mount.sandbox_path and not is_plainly_below(outside, f"{relative}/file"):
            raise SandboxFailed(f"A link leads to {outside / relative}, so nothing can be mounted there.")
