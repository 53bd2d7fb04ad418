"""Git inside a sandbox. What the sandbox's files can make git do, it does there and not on the host."""

from __future__ import annotations

import re
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from codework_protocol.errors import GitFailed

from ....git.carried import is_partial
from ....git.command import OWN_IDENTITY, SAFE_SETTINGS
from ....git.repository import HostRepository
from ..shell.scripts import decode, export, quote, words
from ..shell.shells import Shells

OBJECT_ID = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
SETTINGS = {**SAFE_SETTINGS, "core.safecrlf": "false", "core.untrackedCache": "false"}
ENV = {**OWN_IDENTITY, "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", "GIT_LITERAL_PATHSPECS": "1"}
NESTING = 16
"""How deep repositories within repositories are followed."""


def object_id(text: str) -> str:
    """What a sandbox says goes on to git on the host only in this shape."""
    if not OBJECT_ID.fullmatch(text := text.strip()):
        raise GitFailed(f"Git in the sandbox gave {text[:80]!r} for the id of an object.")
    return text


class Checkout:
    def __init__(self, shells: Shells, root: str, git_folder: str) -> None:
        self.shells = shells
        self.root = root
        self.git_folder = git_folder
        options = " ".join(f"-c {name}={value}" for name, value in SETTINGS.items())
        # `git` works on this checkout, and `git_in` on a repository within it.
        self._prelude = f"""set -o pipefail; {export(ENV)}
            git() {{ command git {options} --git-dir="$git_folder" --work-tree=. "$@"; }}
            git_in() {{ command git {options} -C "$1" --git-dir=.git --work-tree=. "${{@:2}}"; }}
        """

    async def run(
        self, script: str, stdin: bytes | IO[bytes] = b"", sink: IO[bytes] | None = None, files: bool = True
    ) -> bytes:
        """Runs at the top of the checkout. Without `files` it works even if that has been deleted."""
        enter = f"git_folder={quote(self.git_folder)}; cd -- {quote(self.root if files else '/')} || exit\n"
        reply = await self.shells.call(self._prelude + enter + script, stdin, sink)
        if reply.code:
            raise GitFailed(f"Git failed in the sandbox: {reply.message or f'status {reply.code}'}")
        return reply.stdout

    async def read(self, *scripts: str, files: bool = True) -> list[str]:
        """The output of each, in one trip."""
        between = secrets.token_hex(8)
        joined = "".join(f"{{ {script}\n}} || exit; printf {between}\n" for script in scripts)
        return decode(await self.run(joined, files=files)).split(between)[: len(scripts)]

    async def resolve(self, revision: str) -> str | None:
        script = f"git rev-parse -q --verify {quote(revision + '^{commit}')}; (($? < 2))"
        found = decode(await self.run(script, files=False))
        return object_id(found) if found else None

    def nested(self, path: str) -> Checkout:
        """A repository within this one."""
        return Checkout(self.shells, f"{self.root}/{path}", f"{self.root}/{path}/.git")

    async def send_commits(self, host: HostRepository, tips: Sequence[str], known: Sequence[str]) -> None:
        """Makes sure that the host has these commits, with all of their history."""
        with tempfile.TemporaryFile() as pack:
            await self._write_pack(tips, known, pack)
            await host.receive_pack(pack)
        # Not the other worktrees' HEADs: one that git is just making has none that can be read.
        await host.git.run("rev-list", "--quiet", "--objects", "--single-worktree", *tips, "--not", "--all")

    async def receive_commits(self, host: HostRepository, tips: Sequence[str], known: Sequence[str]) -> None:
        """The reverse. Git inside has the known commits."""
        promised = " --promisor" if is_partial(await host.settings()) else ""
        with tempfile.TemporaryDirectory() as folder:
            path = await host.write_pack(tips, known, Path(folder))
            with path.open("rb") as pack:
                await self.run(f"git index-pack --stdin{promised}", pack, files=False)

    async def _write_pack(self, tips: Sequence[str], known: Sequence[str], sink: IO[bytes]) -> None:
        """Of what the tips need beyond the known commits, and beyond what is borrowed from the host."""
        script = f"""{{
                printf '%s\\n' {words(tips)}
                for commit in {words(known)}; do
                    git cat-file -e "$commit" 2>/dev/null && printf '^%s\\n' "$commit" "$commit^{{tree}}"
                done
                true
            }} | git pack-objects -q --revs --local --stdout"""
        await self.run(script, sink=sink, files=False)

    async def staged_tree(self) -> str | None:
        """An index with conflicts has none."""
        return await self._after_staging('echo "$tree"')

    async def commit_index(self) -> str | None:
        """A commit of the staged tree, on no branch."""
        return await self._after_staging(
            """head=$(git rev-parse -q --verify HEAD)
            git commit-tree --no-gpg-sign ${head:+-p "$head"} -m 'Staged files' "$tree\""""
        )

    async def _after_staging(self, script: str) -> str | None:
        staging = """cp -p "$git_folder/index" "$cw_folder/index" &&
            tree=$(GIT_INDEX_FILE=$cw_folder/index git write-tree 2>/dev/null) || exit 0"""
        found = decode(await self.run(f"{staging}\n{script}"))
        return object_id(found) if found else None
