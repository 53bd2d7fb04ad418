"""Messages about mirrors: the daemon's copies of repositories that are elsewhere."""

from typing import Annotated, Literal

from msgspec import Meta

from .base import Count, Params, Result
from .merges import BranchRef, Line

ObjectId = Annotated[str, Meta(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$(?!\n)")]
TransferId = Annotated[str, Meta(pattern=r"^[A-Za-z0-9]{1,64}$(?!\n)")]
Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]+$(?!\n)", max_length=200)]


class RepositoryRef(Params, kw_only=True):
    cwd: str
    """An absolute path on the host."""


class FindRepository(Params, kw_only=True):
    cwd: str | None = None
    """An absolute path on the host."""
    repository: str | None = None
    """In its place, a git URL of which the caller has a mirror."""


class RepositoryInfo(Result, kw_only=True):
    cwd: str
    """The top of its checkout."""


class OpenMirror(Params, kw_only=True):
    name: Name
    """Of the checkout's folder. The default image is named after it."""
    key: TransferId
    """Tells this checkout from the caller's others."""
    object_format: Literal["sha1", "sha256"] = "sha1"


class MirrorState(RepositoryInfo, kw_only=True):
    commits: list[str] = []
    """Some that it has, each with its history. A bundle can leave them out."""
    submodule_commits: list[str] = []
    """The same for a submodule's bundle."""
    tags: dict[str, str] = {}
    file_sets: list[str] = []
    """Those that `copyFrom` can name."""


class SentBranch(Params, kw_only=True):
    commit: ObjectId | None = None
    """Null if the caller has no such branch."""
    agreed: ObjectId | None = None
    """Where both last had it. If the mirror's is still there, it follows even a rewrite."""


class SentSubmodule(Params, kw_only=True):
    bundle: TransferId | None = None
    """Null if its commit is in the history of one in `submoduleCommits`."""
    shallow: list[ObjectId] = []


class UpdateMirror(RepositoryRef, kw_only=True):
    head: ObjectId
    """What new branches start from."""
    head_branch: Line | None = None
    """Where merges go by default."""
    bundle: TransferId | None = None
    """A git bundle of all that the mirror lacks for this call."""
    shallow: list[ObjectId] = []
    """The commits at which a shallow clone's history ends."""
    branches: dict[Line, SentBranch] = {}
    tags: dict[Line, ObjectId] = {}
    name: Line | None = None
    email: Line | None = None
    """With `name`, the identity of the admin's commits there."""
    env_file: str | None = None
    """The text of `.codework/.env`. Null if there is none."""
    files: TransferId | None = None
    """A tar archive of files for `copyToWorktree`."""
    file_set: TransferId | None = None
    """The name by which `copyFrom` is to know them. A set that exists stays as it is."""
    lfs: dict[ObjectId, TransferId] = {}
    """LFS objects, by hash."""
    submodules: dict[ObjectId, SentSubmodule] = {}
    """By the commit that each is at."""


class MirrorUpdated(Result, kw_only=True):
    diverged: list[str] = []
    """Branches that stay as they were, since they have commits that the caller's lack."""
    lacking_lfs: list[str] = []
    """The hashes of the LFS objects that these commits' files need."""
    lacking_submodules: dict[str, str] = {}
    """The path of each, by its commit. Those within one are named once it has been sent."""
    notices: list[str] = []


class ListMirrors(Params, kw_only=True):
    user: str | None = None
    sandbox_id: str | None = None
    """Set for a token that is held to one, which then sees none."""


class MirrorInfo(RepositoryInfo, kw_only=True):
    user: str
    url: str | None = None
    """Null for one that a caller sent."""
    size_bytes: int
    """With its worktrees."""


class MirrorList(Result, kw_only=True):
    mirrors: list[MirrorInfo]


class BundleBranch(BranchRef, kw_only=True):
    known: list[ObjectId] = []
    """Commits that the caller has."""


class BranchBundle(RepositoryInfo, kw_only=True):
    branch: str
    commit: str
    bundle: str | None = None
    """A transfer. Null if `known` has it all."""
    lfs: list[str] = []
    """The LFS objects that its commits name, each a transfer under its hash."""


class WriteTransfer(Params, kw_only=True):
    transfer_id: TransferId
    offset: Count = 0
    """At most the size so far."""
    content: str
    """In base64."""


class ReadTransfer(Params, kw_only=True):
    transfer_id: TransferId
    offset: Count = 0
    """A read at a bundle's end deletes it."""


class TransferPiece(Result, kw_only=True):
    content: str
    """In base64."""
    size: int
    """Of the whole."""
