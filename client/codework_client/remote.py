"""Lets a daemon that cannot read the caller's files work as if it could."""

from __future__ import annotations

import asyncio
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from codework_protocol import methods
from codework_protocol.errors import Forbidden, GitFailed, InvalidParams, MethodNotFound
from codework_protocol.merges import MergeResult
from codework_protocol.projects import PROJECT_FILE, GetProject, ProjectInfo, Withheld
from codework_protocol.runs import RunInfo
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.texts import decode_text, read_prompt_file

from .checkout import Checkout
from .drivers import VIRTUAL_DRIVERS, driver_for_a_branch
from .fetching import Fetched, fetch
from .generated_methods import Methods
from .sending import open_mirror, send

Folder = str | os.PathLike[str] | None


class Remote:
    """Decides what must be sent, and remembers where commits are to come back to."""

    def __init__(self, client: Methods) -> None:
        self._client = client
        self._sources: dict[str, Checkout] = {}
        """By the mirror's `cwd`."""
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._notices: list[str] = []

    async def checkout_to_send(self, folder: Folder) -> Checkout | None:
        """None if the daemon is to use the folder itself. An absolute path is the daemon's if it can be."""
        client, is_absolute = self._client, folder is not None and os.path.isabs(folder)
        if client.is_local and (is_absolute or (client.is_own and not client.is_user)):
            return None
        checkout = await asyncio.to_thread(Checkout.find, folder or ".")
        if checkout and (client.is_local or is_absolute):
            try:
                await client.repository_find(cwd=os.path.abspath(os.path.expanduser(folder or ".")))
            except (Forbidden, GitFailed, InvalidParams) as error:
                # A daemon on this machine whose config.toml refuses the folder is not to be got around.
                return (
                    None if client.is_local and error.kind == "forbidden" and not error.details else checkout
                )
            except MethodNotFound:
                pass
            return None
        return checkout

    async def choose_driver(self, url: str | None, with_image: bool = False) -> str | None:
        """For a branch, if nothing names a driver. None for a folder on one's own daemon: nothing is sent."""
        client = self._client
        if client.is_local and client.is_own and not (client.is_user or url):
            return None
        return driver_for_a_branch((await client.server_info()).drivers, with_image)

    async def prepare(self, params: CreateSandbox, folder: Folder, merging: bool = False) -> CreateSandbox:
        """Sends the repository if it must. `folder` is the one that the caller named.

        `merging` says that the daemon will make up the branch.
        """
        if params.repository or params.driver in VIRTUAL_DRIVERS or not (params.branch or merging):
            return params
        if (checkout := await self.checkout_to_send(folder)) is None:
            return params
        return await self.send(checkout, params)

    async def send(self, checkout: Checkout, params: CreateSandbox) -> CreateSandbox:
        async with self._turns[checkout.root]:
            params, notices = await send(self._client, checkout, params)
        self._notices += notices
        self._sources[params.cwd or ""] = checkout
        return params

    def has_sent(self, mirror: str | None) -> bool:
        return mirror in self._sources

    async def follow(self, mirror: str | None, folder: Folder = None) -> None:
        """For a sandbox that another process made: commits come back if it is on this checkout's mirror."""
        if mirror is None or (checkout := await self.checkout_to_send(folder)) is None:
            return
        if await asyncio.to_thread(checkout.has_agreed_with, mirror):
            self._sources[mirror] = checkout

    async def catch_up(self, mirror: str | None, branch: str | None) -> None:
        """Sends that branch and the one that is checked out, if this client has sent the repository."""
        if checkout := self._sources.get(mirror or ""):
            await self.send(checkout, CreateSandbox(base_branch=branch))

    async def merge(self, mirror: str | None, **params: Any) -> MergeResult:
        """Into the target as the caller has it, which then follows."""
        await self.catch_up(mirror, params.get("into"))
        result = await self._client.sandbox_merge(**params)
        if result.status in ("merged", "nothing"):
            result.notices += troubles(await self.bring_back(mirror, result.into))
        return result

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    async def mirror_of(self, checkout: Checkout) -> str:
        """Its `cwd`. From then on, commits come back from it."""
        cwd = (await open_mirror(self._client, checkout)).cwd
        self._sources[cwd] = checkout
        return cwd

    async def bring_back(self, mirror: str | None, branch: str | None) -> Fetched | None:
        """Does nothing unless this client has sent that repository."""
        if branch is None or (checkout := self._sources.get(mirror or "")) is None:
            return None
        async with self._turns[checkout.root]:
            return await fetch(self._client, checkout, branch=branch, cwd=mirror)

    async def prompt_text(self, path: str | os.PathLike[str]) -> str | None:
        """None if the daemon is to read the file itself."""
        client, here = self._client, os.path.abspath(os.path.expanduser(path))
        if client.is_local and not (client.is_user or self._sources):
            return None
        if os.path.isabs(path) and not os.path.exists(here):
            return None
        limits = (await client.server_info(drivers=False)).limits
        return await asyncio.to_thread(read_prompt_file, here, limits.request_bytes)

    async def project_file(self, folder: Folder) -> GetProject | None:
        """For a checkout that would be sent: its file, whose text is empty if there is none."""
        if (checkout := await self.checkout_to_send(folder)) is None:
            return None
        path = checkout.root / PROJECT_FILE
        if path.exists() and not (path.is_file() and path.resolve().is_relative_to(checkout.root.resolve())):
            raise InvalidParams(f"{path}: it must be a file in the repository.")
        try:
            text = decode_text(path.read_bytes()) if path.exists() else ""
        except UnicodeError:
            raise InvalidParams(f"{path} is not UTF-8 text. Save it as that.") from None
        return GetProject(cwd=str(checkout.root), text=text)

    async def project(self, folder: Folder, driver: str | None) -> ProjectInfo | None:
        """The defaults of a checkout that would be sent."""
        if (file := await self.project_file(folder)) is None:
            return None
        if not file.text:
            return ProjectInfo()
        info = await self._client.call(methods.PROJECT_GET, replace(file, driver=driver))
        # The daemon could not see where a link leads.
        if (
            (prompt := info.run.get("promptFile"))
            and not info.trusted
            and Path(prompt).resolve() != Path(prompt)
        ):
            info.withheld.append(Withheld(key="run.promptFile", value=info.run.pop("promptFile")))
        return info


def troubles(fetched: Fetched | None) -> list[str]:
    """As notices."""
    return [fetched.message] if fetched and fetched.status == "aside" else []


def branch_of(run: RunInfo) -> str | None:
    """The one that has a run's work. A merge to the head deletes the run's own."""
    return run.merge.into if run.merge and run.merge.status in ("merged", "nothing") else run.branch
