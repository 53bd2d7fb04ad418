"""What a container or a pod looks like from inside.

/workspace           the files, with a .git file that names /codework/git
/codework/git        their private git folder
/codework/objects/N  the host's objects, read-only, where they can be mounted
/codework/objects/lfs/objects    likewise its LFS objects, where git-lfs looks for them
/codework/state      sessions, spooled output, and a HOME if the image has none to write to
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from codework_protocol.errors import ImageUnavailable
from codework_protocol.projects import WORKDIR as WORKDIR

from ...git import lfs
from ...git.private import PRIVATE_GIT as PRIVATE_GIT
from ...git.private import config_text
from ...git.repository import HostRepository
from .records import HostSide

OWN = "/codework"
BORROWED_OBJECTS = f"{OWN}/objects"
BORROWED_LFS = f"{BORROWED_OBJECTS}/lfs/objects"
GIT_CONFIG = f"{OWN}/gitconfig"
STATE = f"{OWN}/state"
SPARE_HOME = f"{STATE}/home"
LFS_FILTER = f"{STATE}/lfs.bash"
LFS_FILTER_TEXT = Path(__file__).with_name("lfs.bash").read_bytes()
ENSURE_LFS_FILTER = f"git config filter.lfs.clean >/dev/null || git config include.path {GIT_CONFIG}"
"""Before 2.32, git does not heed the variable that names `GIT_CONFIG`."""
HOME_SETUP = f"[[ $HOME != / && -w $HOME ]] || export HOME={SPARE_HOME}\n"

KEY_LABEL = "codework.key"
# Waits for ever without a `sleep` that somebody would kill. As the first process, bash also reaps orphans.
IDLE = ["bash", "-c", "trap 'exit 143' TERM; while :; do read -r <> <(:); done"]
INSTALLING = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETGID", "SETUID"]
"""The capabilities that a package manager needs."""
FIND_TOOLS = 'for tool in git tar; do type -P $tool >/dev/null || echo "no $tool"; done'


def require_tools(found: Iterable[str], image: str) -> None:
    """`found` holds the lines that `FIND_TOOLS` wrote."""
    if missing := [line.removeprefix("no ") for line in found if line.startswith("no ")]:
        raise ImageUnavailable(f"The image {image} lacks {' and '.join(missing)}. Install that.")


async def git_config(host: HostSide) -> str:
    """The text of `GIT_CONFIG`, which has the host's identity, and an LFS filter if the host has one."""
    root = Path(host.record.root or host.folder)
    name, email = await (host.worktree.repository if host.worktree else HostRepository(root, root)).identity()
    settings = {
        "include.path": "/etc/gitconfig",
        "safe.directory": "*",
        "user.name": name,
        "user.email": email,
    }
    if host.worktree and "lfs" in lfs.filters(await host.worktree.settings()):
        # Where git-lfs is installed, its `process` goes before these.
        settings |= {
            f"filter.lfs.{step}": f"bash {LFS_FILTER} {step} {BORROWED_LFS}" for step in ("clean", "smudge")
        }
        settings |= {"filter.lfs.required": "true", "lfs.skipdownloaderrors": "true"}
    return config_text(settings.items())
