"""Gets a sandbox ready for a CLI agent, unattended or on a terminal."""

from __future__ import annotations

import asyncio
import errno
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from codework_protocol.errors import AgentUnavailable, LimitExceeded, SandboxFailed, Unsupported

from ...sandboxes.driver import PROCESSES
from ...sandboxes.interface import Processes
from ...sandboxes.service.files import explained
from ...sandboxes.service.handle import SandboxHandle
from .adapters import Adapter, Command, Launch
from .adapters.base import BYPASS

_MOST_CARRIED_BYTES = 64 * 1024 * 1024
_TOKEN_IN_JSON = re.compile(rb'"\w*(?:token|key|access|refresh)"\s*:\s*"([!#-~]+)"', re.IGNORECASE)


def require_processes(what: str, driver: str, capabilities: frozenset[str]) -> None:
    if PROCESSES not in capabilities:
        raise Unsupported(
            f"{what} needs real programs, and a {driver} sandbox is virtual: it runs none. "
            "Use the `builtin` agent here, or a sandbox on jail, docker, podman or local."
        )


def processes_of(handle: SandboxHandle) -> Processes:
    processes = handle.entry.sandbox.processes
    if processes is None:
        raise Unsupported(f"The {handle.entry.params.driver} driver starts no processes.")
    return processes


def private_folder(key: str) -> str:
    return f"/tmp/codework-{key}"


async def make_private_folder(handle: SandboxHandle, folder: str) -> None:
    script = 'mkdir -m 700 "$FOLDER" || { [ -O "$FOLDER" ] && [ ! -L "$FOLDER" ]; }'
    outcome = await handle.exec(script, env={"FOLDER": folder})
    if outcome.exit_code:
        raise SandboxFailed(f"The agent needs a folder in /tmp: {outcome.stderr.decode(errors='replace')}")


async def put(handle: SandboxHandle, folder: str, name: str, content: bytes) -> str:
    """Writes a file in the private folder, and returns its path."""
    await make_private_folder(handle, folder)
    with explained(path := f"{folder}/{name}"):
        await handle.files.write(path, content, 0o600)
    return path


async def remove_private_folder(handle: SandboxHandle, folder: str) -> None:
    await handle.exec('rm -rf -- "$FOLDER"', env={"FOLDER": folder})


async def prepare(adapter: Adapter, handle: SandboxHandle, folder: str, **details: Any) -> Command:
    """Puts in place the files that the agent needs, and returns how to start it. `details` go to `Launch`."""
    isolated = processes_of(handle).isolated
    # On the host, an agent's checks are switched off only when the caller asks.
    mode = adapter.spec.permission_mode or (BYPASS if isolated else "default")
    launch = Launch(
        mode=None if mode == "default" else mode,
        isolated=isolated,
        folder=folder,
        variables={**await handle.variables(), **adapter.spec.env},
        **details,
    )
    command = adapter.command(launch)
    command.env |= adapter.spec.env
    if command.files:
        await make_private_folder(handle, launch.folder)
    for path, content in command.files.items():
        with explained(path):
            await handle.files.write(path, content.encode(), 0o600)
    if launch.isolated:  # On the host it finds the user's own files by itself.
        await _carry_in(adapter, handle, launch.variables.get("HOME", ""))
    return command


async def _carry_in(adapter: Adapter, handle: SandboxHandle, home: str) -> None:
    spec = adapter.spec
    names = [*adapter.login_files * spec.login, *adapter.settings_files * spec.user_settings]
    if not names:
        return
    with explained("the agent's files on the host"):
        found = await asyncio.to_thread(_read_home, names)
    if spec.login and adapter.login_files and adapter.login_files[0] not in found:
        raise AgentUnavailable(
            f"There is no login to carry in: {Path.home() / adapter.login_files[0]} is missing on the host. "
            f"Log in with `{adapter.program}` there, or give it {' or '.join(adapter.keys)}. "
            f"{adapter.login_advice}".rstrip()
        )
    for name, (content, mode, changed_at) in found.items():
        with explained(path := f"{home}/{name}"):
            # The agent renews its login as it works, and then only its own copy is valid.
            if name not in adapter.login_files or await _changed_at(handle, path) < changed_at:
                await handle.files.write(path, content, mode)


def login_secrets(adapter: Adapter) -> list[str]:
    """The tokens in the login that is carried in. Blocks."""
    try:
        files = _read_home(adapter.login_files * adapter.spec.login).values()
    except OSError:  # Carrying it in will say so.
        return []
    return [token.decode() for content, _, _ in files for token in _TOKEN_IN_JSON.findall(content)]


async def _changed_at(handle: SandboxHandle, path: str) -> float:
    try:
        return (await handle.files.stat(path, True)).mtime
    except OSError as error:
        if error.errno != errno.ENOENT:
            raise
        return 0


def _read_home(names: Iterable[str]) -> dict[str, tuple[bytes, int, float]]:
    """The content, mode and time of each file, by its path from the home folder."""
    home, found, size = Path.home(), {}, 0
    for name in names:
        for path in filter(Path.is_file, [home / name, *(home / name).rglob("*")]):
            status = path.stat()
            if (size := size + status.st_size) > _MOST_CARRIED_BYTES:
                raise LimitExceeded(f"The agent's settings, at {path}, pass 64 MiB. Mount them instead.")
            found[str(path.relative_to(home))] = (path.read_bytes(), status.st_mode & 0o700, status.st_mtime)
    return found
