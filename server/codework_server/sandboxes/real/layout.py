"""What a container or a pod looks like from inside.

/workspace           the files, with a .git file that names /codework/git
/codework/git        their private git folder
/codework/objects/N  the host's objects, read-only, where they can be mounted
/codework/state      sessions, spooled output, and a HOME if the image has none to write to
"""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from codework_protocol.errors import ImageUnavailable

from ...git.private import config_text
from ...git.repository import HostRepository
from .records import HostSide

WORKDIR = "/workspace"
OWN = "/codework"
PRIVATE_GIT = f"{OWN}/git"
BORROWED_OBJECTS = f"{OWN}/objects"
GIT_CONFIG = f"{OWN}/gitconfig"
STATE = f"{OWN}/state"
SPARE_HOME = f"{STATE}/home"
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
    """The text of `GIT_CONFIG`, which gives git the host's identity."""
    root = Path(host.record.root or host.folder)
    name, email = await (host.worktree.repository if host.worktree else HostRepository(root, root)).identity()
    settings = {
        "include.path": "/etc/gitconfig",
        "safe.directory": "*",
        "user.name": name,
        "user.email": email,
    }
    return config_text(settings)
