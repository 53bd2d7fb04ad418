"""Opens or updates a pull request with `gh` or `glab`, on the host. No shell sees any of its text."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from codework_protocol.errors import GitFailed, Unsupported

TOOL_SECONDS = 120
BODY_BYTES = 60_000
"""GitHub takes 65,536 characters, and Linux 128 KiB in one argument."""
QUIET = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "NO_COLOR": "1",
    "GLAB_CHECK_UPDATE": "false",
}
REMOTE = re.compile(r"(?:(https?)://(?:[^/]*@)?([^/]+)/|(?:ssh://)?(?:[^/]*@)?([^/:]+)(?::\d+/|[:/]))(.+/.+)")
"""A web address, with its port, or one for ssh; and a path that has an owner."""


@dataclass(frozen=True, slots=True)
class PullRequest:
    head: str
    base: str
    title: str
    body: str
    retitle: bool
    draft: bool


class Forge(ABC):
    tool: ClassVar[str]

    def __init__(self, root: Path, project: str | None) -> None:
        self._root, self._project = root, project

    async def publish(self, request: PullRequest) -> str:
        """Returns its address."""
        body = request.body.replace("\0", "").encode()[:BODY_BYTES].decode(errors="ignore")
        if found := await self._find(request):
            number, url = found
            await self._edit(number, body, *[f"--title={request.title}"] * request.retitle)
            return url
        said = await self._create(request, body, f"--title={request.title}", *["--draft"] * request.draft)
        if urls := re.findall(r"https?://\S+", said):
            return str(urls[-1])
        raise GitFailed(f"{self.tool} named no pull request: {said[-500:]}")

    @abstractmethod
    async def _find(self, request: PullRequest) -> tuple[int, str] | None:
        """The number and the address of the open one."""

    @abstractmethod
    async def _create(self, request: PullRequest, body: str, *options: str) -> str: ...

    @abstractmethod
    async def _edit(self, number: int, body: str, *options: str) -> None: ...

    async def _list(self, *arguments: str) -> list[dict[str, Any]]:
        said = await self._run(*arguments)
        try:
            return msgspec.json.decode(said or "[]", type=list[dict[str, Any]])
        except msgspec.DecodeError:
            raise GitFailed(f"{self.tool} gave no list of pull requests: {said[:500]}") from None

    async def _run(self, *arguments: str, stdin: str = "") -> str:
        process = await asyncio.create_subprocess_exec(
            *(self.tool, *arguments, *([f"--repo={self._project}"] if self._project else [])),
            cwd=self._root,
            env={**os.environ, **QUIET},
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            start_new_session=True,
        )
        try:
            output, errors = await asyncio.wait_for(process.communicate(stdin.encode()), TOOL_SECONDS)
        except TimeoutError:
            raise GitFailed(f"{self.tool} gave no answer in {TOOL_SECONDS} s.") from None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        if process.returncode:
            raise GitFailed(f"{self.tool} failed: {errors.decode(errors='replace').strip()[-2000:]}")
        return output.decode(errors="replace").strip()


class GitHub(Forge):
    tool = "gh"

    async def _find(self, request: PullRequest) -> tuple[int, str] | None:
        fields = "--json=number,url,isCrossRepository"
        found = await self._list("pr", "list", f"--head={request.head}", "--state=open", fields)
        # A stranger's fork can have a branch of the same name.
        return next(
            ((each["number"], each["url"]) for each in found if not each.get("isCrossRepository")), None
        )

    async def _create(self, request: PullRequest, body: str, *options: str) -> str:
        branches = (f"--head={request.head}", f"--base={request.base}")
        return await self._run("pr", "create", *branches, *options, "--body-file=-", stdin=body)

    async def _edit(self, number: int, body: str, *options: str) -> None:
        await self._run("pr", "edit", str(number), *options, "--body-file=-", stdin=body)


class GitLab(Forge):
    tool = "glab"

    async def _find(self, request: PullRequest) -> tuple[int, str] | None:
        found = await self._list("mr", "list", f"--source-branch={request.head}", "--output=json")
        own = (each for each in found if each.get("source_project_id") == each.get("target_project_id"))
        return next(((each["iid"], each["web_url"]) for each in own), None)

    async def _create(self, request: PullRequest, body: str, *options: str) -> str:
        branches = (f"--source-branch={request.head}", f"--target-branch={request.base}")
        return await self._run(
            "mr", "create", *branches, *options, _description(body), "--yes", "--no-editor"
        )

    async def _edit(self, number: int, body: str, *options: str) -> None:
        await self._run("mr", "update", str(number), *options, _description(body))


def _description(body: str) -> str:
    """GitLab obeys a line such as `/merge`, and glab opens an editor for a lone dash."""
    return "--description=" + re.sub(r"(?m)^(?=/|-\Z)", r"\\", body)


def forge_for(root: Path, url: str, tool: str | None) -> Forge:
    """For the remote at `url`. If that names no project, the tool finds one as it usually does."""
    host, project = "", None
    if found := REMOTE.fullmatch(url.rstrip("/").removesuffix(".git")):
        host = found[2] or found[3]
        project = f"{found[1] or 'https'}://{host}/{found[4]}"
    kind = GitLab if (tool or ("glab" if "gitlab" in host else "gh")) == "glab" else GitHub
    if shutil.which(kind.tool) is None:
        raise Unsupported(f"A pull request needs `{kind.tool}` on the daemon's host. Install it, and log in.")
    return kind(root, None if kind is GitHub and "GH_REPO" in os.environ else project)
