"""`codework init`."""

from __future__ import annotations

import os
import re
import shutil
from pathlib import Path
from typing import Annotated

from ..writing import write_whole
from .frame import fail, reporting
from .options import flag, option
from .output import printable, warn
from .project import RepositoryOption, checkout_root
from .starter.agents import AGENTS
from .starter.devcontainer import read_devcontainer
from .starter.ecosystems import find_ecosystems
from .starter.files import Starter

IMAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:@/-]*")
DRIVERS = {"docker": "docker", "podman": "podman", "jail": "bwrap", "local": None}
"""Each with the program that, by being here, makes it the default."""


def init(
    agent: Annotated[str, option("NAME", f"One of {', '.join(AGENTS)}.", "--agent", "-a")] = "claude-code",
    base: Annotated[
        str | None, option("IMAGE", "A Debian, Ubuntu or Alpine image to build on.", "--from")
    ] = None,
    driver: Annotated[
        str | None,
        option(
            "NAME",
            f"One of {', '.join(DRIVERS)}. Default: the first that is here, but never local.",
            "--driver",
            "-d",
        ),
    ] = None,
    repository: RepositoryOption = None,
    no_devcontainer: Annotated[bool, flag("--no-devcontainer", "Do not read devcontainer.json.")] = False,
    force: Annotated[bool, flag("--force", "Replace the files that exist.")] = False,
) -> None:
    """Look at the repository, and write .codework/: its defaults, a Dockerfile, a prompt and some tasks."""
    if agent not in AGENTS:
        fail(f"There is no Dockerfile for the agent {agent!r}. Choose one of {', '.join(AGENTS)}.", 2)
    here = (name for name, program in DRIVERS.items() if program and shutil.which(program))
    driver = driver or next((name for name in here if not (base and name == "jail")), "docker")
    if driver not in DRIVERS:
        fail(f"There is no template for the driver {driver!r}. Choose one of {', '.join(DRIVERS)}.", 2)
    with reporting():
        root = checkout_root(repository or Path())
        if root is None:
            fail(f"{os.path.abspath(repository or '.')} is not in a git repository. Run `git init` first.")
        devcontainer = None if no_devcontainer else read_devcontainer(root)
        image = base or (devcontainer.image if devcontainer else None)
        if image and not IMAGE.fullmatch(image):
            fail(f"{image!r} is not the name of an image. Give one with --from.", 2)
        starter = Starter(root, agent, driver, base, devcontainer)
        if base and not starter.has_image:
            fail(f"The {driver} driver has no image, so --from needs --driver docker or podman.", 2)
        _report(starter)
        _write(root / ".codework", starter.files(), force)
        folder = os.path.relpath(root / ".codework")
        print(f"\nNext:\n  cp {folder}/.env.example {folder}/.env")
        if starter.has_image:
            print("  codework image build")
        elif driver == "local":
            print("  codework trust")
        print("  codework run --branch agent/first")


def _report(starter: Starter) -> None:
    used = starter.ecosystems
    print(f"Found: {', '.join(each.name for each in used) or 'no ecosystem that codework knows'}")
    print(printable(f"Set-up: {'; '.join(starter.setup) or 'none'}\nCheck: {starter.check or 'none'}"))
    for other in find_ecosystems(starter.root):
        if other not in used:
            warn(f"{other.name} is here too: install its tools, and add `{other.setup}` to the hooks")
    if not starter.has_image and (package := AGENTS[starter.agent].package):
        print(f"It uses this machine's own programs. If the agent is missing: npm install -g {package}")
    if found := starter.devcontainer:
        print(printable(f"Read {found.path}"))
        if not starter.has_image and (found.image or found.dockerfile):
            warn(f"the image of {found.path} is not used, since the {starter.driver} driver has none")
        if found.unsupported:
            warn(f"not supported, and left out of {found.path}: {', '.join(found.unsupported)}")


def _write(folder: Path, files: dict[str, str], force: bool) -> None:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        path = folder / name
        # The ignore file that a sandbox left hides itself, and so would never be committed.
        if force or not path.exists() or path.read_bytes().startswith(b"# Written by codework."):
            write_whole(path, text.encode(errors="replace"), follow_links=False)
            print(f"Wrote {os.path.relpath(path)}")
        else:
            print(f"Kept {os.path.relpath(path)}, which exists (--force replaces it)")
