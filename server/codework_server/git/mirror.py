"""A repository that the daemon keeps as a copy of one elsewhere.

Its content is a caller's, so nothing of it is ever checked out at the top: a committed link named
`.codework` would lead the daemon anywhere. HEAD is detached, which leaves every branch free for a sandbox.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from codework_protocol.errors import GitFailed, StorageFailed

from ..writing import write_whole
from .command import OWN_IDENTITY, Git
from .repository import DEFAULT_BRANCH, MIRROR_VERSION, HostRepository, check_branch_name
from .target import Blocked, Target

FORMAT_VERSION = "1"
OLD_FAULTS = (
    *("badDate", "badDateOverflow", "badEmail", "badFilemode", "badName", "badTimezone", "missingEmail"),
    *("missingNameBeforeEmail", "missingSpaceBeforeDate", "missingSpaceBeforeEmail", "missingTaggerEntry"),
    *("multipleAuthors", "nulInCommit", "zeroPaddedDate", "zeroPaddedFilemode"),
)
"""What old tools left in many real histories. Git's other checks of incoming objects stay on."""
_CHECKING = {"transfer.fsckObjects": "true"} | {f"fetch.fsck.{each}": "ignore" for each in OLD_FAULTS}
_ORIGIN = "refs/remotes/origin/"


class Diverged(Exception):
    """A branch has commits that its source lacks, and the source has moved too."""


def _reaching(folder: Path, transport: str) -> Git:
    return Git(folder, {"GIT_ALLOW_PROTOCOL": transport}, _CHECKING)


class Mirror(HostRepository):
    def __init__(self, root: Path) -> None:
        super().__init__(root, root / ".git")

    async def initialize(self, object_format: str) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        await self.git.run("init", "-q", "--template=", f"--object-format={object_format}")
        await self._finish()

    async def clone(self, url: str, transport: str) -> None:
        self.root.mkdir(parents=True)
        options = ("-q", "--no-checkout", "--no-local", "--template=", "--origin=origin")
        done = await _reaching(self.root, transport).attempt("clone", *options, "--", url, ".")
        if done.code:
            raise GitFailed(f"{url} could not be cloned: {done.stderr[-2000:]}")
        if (head := await self.resolve("HEAD")) is None:
            raise GitFailed(f"{url} has no commits on its default branch, so no branch can start from it.")
        await self.set_head(head, await self.current_branch())
        await self._finish()

    async def _finish(self) -> None:
        await self.git.run("config", MIRROR_VERSION, FORMAT_VERSION)
        if "user.email" not in await self.settings():  # A server's account often has no identity.
            await self.set_identity(OWN_IDENTITY["GIT_AUTHOR_NAME"], OWN_IDENTITY["GIT_AUTHOR_EMAIL"])
        # Else git-lfs would read the one in HEAD, and call the address that it names.
        (self.root / ".lfsconfig").touch()

    async def check_version(self) -> None:
        if (await self.settings()).get(MIRROR_VERSION) != FORMAT_VERSION:
            raise StorageFailed(f"The mirror {self.root} is damaged, or from a newer codework.")

    async def url(self) -> str | None:
        return (await self.settings()).get("remote.origin.url")

    async def set_head(self, commit: str, branch: str | None) -> None:
        await self.git.run("update-ref", "--no-deref", "HEAD", commit)
        await self._configure(DEFAULT_BRANCH, branch or "")

    async def set_identity(self, name: str, email: str) -> None:
        """For the admin's commits. A user's have their account's."""
        await self._configure("user.name", name)
        await self._configure("user.email", email)

    async def _configure(self, name: str, value: str) -> None:
        if (await self.settings()).get(name) != value:
            await self.git.run("config", "--", name, value)
            self._settings = None

    async def source_branches(self) -> dict[str, str]:
        found = {ref.removeprefix(_ORIGIN): commit for ref, commit in (await self.refs(_ORIGIN)).items()}
        found.pop("HEAD", None)
        return found

    async def fetch(self, transport: str) -> None:
        options = ("-q", "--prune", "--force", "--tags", "--no-recurse-submodules")
        git = _reaching(self.root, transport)
        done = await git.attempt("fetch", *options, "origin")
        if done.code:
            raise GitFailed(f"{await self.url()} could not be fetched: {done.stderr[-2000:]}")
        if await self.default_branch() not in await self.source_branches():  # It was renamed.
            await git.run("remote", "set-head", "origin", "--auto")
            ref = await git.run("symbolic-ref", f"{_ORIGIN}HEAD")
            await self.set_head(ref, ref.removeprefix(_ORIGIN))

    async def fetch_commit(self, url: str, transport: str, commit: str, ref: str) -> None:
        options = ("-q", "--no-tags", "--no-recurse-submodules")
        await _reaching(self.root, transport).run("fetch", *options, "--", url, f"{commit}:{ref}")

    async def tidy(self) -> None:
        """Nobody else runs git here. If packs have piled up, it merges them in the background."""
        await Git(self.root, settings={"gc.auto": "6700"}).attempt("gc", "--auto", "--quiet")

    async def receive_bundle(self, bundle: IO[bytes], shallow: Sequence[str]) -> None:
        """Takes only its objects, and checks them, as `git bundle unbundle` does not. Give it unbuffered."""
        if not bundle.readline(100).endswith(b" git bundle\n"):
            raise GitFailed("What was sent as `bundle` is not a git bundle.")
        while bundle.readline(4096) not in (b"\n", b""):
            pass
        if shallow:
            await self._end_history_at(shallow)
        strict = ",".join(f"{each}=ignore" for each in OLD_FAULTS)
        # Left to itself, git would keep the part that it wrote of a pack that failed.
        with TemporaryDirectory(prefix="tmp_", dir=self.common / "objects/pack") as draft:
            options = ("--stdin", "--fix-thin", f"--strict={strict}")
            _, name = (await self.git.run("index-pack", *options, f"{draft}/new.pack", stdin=bundle)).split()
            for suffix in (".pack", ".idx"):
                Path(draft, f"new{suffix}").replace(self.common / f"objects/pack/pack-{name}{suffix}")

    async def _end_history_at(self, commits: Sequence[str]) -> None:
        path, found = self.common / "shallow", await self.resolve_each(*commits)
        ends = {each for each, has in zip(commits, found, strict=True) if not has}
        ends.update(path.read_text().split() if path.exists() else ())
        if ends:
            write_whole(path, "".join(f"{each}\n" for each in sorted(ends)).encode())

    async def follow(self, branch: str, new: str | None, agreed: str | None) -> None:
        """Moves a branch to where its source has it, unless that would drop commits that were made here.

        `agreed` is where the source had it before. Raises `Diverged`, or `Blocked` for a worktree in the way.
        """
        check_branch_name(branch)
        tip, before = await self.resolve_each(f"refs/heads/{branch}", agreed or "")
        if tip == new:
            return
        if tip is None:
            await self.update_refs(f"create refs/heads/{branch} {new}", why="follow")
        elif new is None:
            if tip == before:
                await self.keep(tip, branch, "deleted at its source")
                async with self.lock("worktrees"):
                    if await self.git.ask("branch", "-D", "--", branch) is None:
                        raise Blocked("a sandbox has it, or has left uncommitted work on it.")
        elif (forward := await self.is_ancestor(tip, new)) or tip == before:
            if not forward:
                await self.keep(tip, branch, "rewritten at its source")
            if not await Target(self, branch).move(tip, new):
                raise Diverged
        elif not await self.is_ancestor(new, tip) or (before and not await self.is_ancestor(before, new)):
            raise Diverged
