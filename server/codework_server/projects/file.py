"""Finds and reads `.codework/project.toml`."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import field
from msgspec.inspect import type_info

from codework_protocol.base import Params
from codework_protocol.errors import InvalidParams
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.projects import PROJECT_FILE, PROJECT_FORMAT
from codework_protocol.runs import AgentSpec, StartRun
from codework_protocol.sandboxes import CreateSandbox
from codework_protocol.settings import wire_names
from codework_protocol.texts import decode_text

from ..git.worktrees import ANCHOR

MOST_BYTES = 1024 * 1024
NO_DEFAULTS = {
    "sandbox": ("cwd", "sandboxId"),
    "run": ("sandbox", "agent", "sandboxId", "sessionId", "resume", "fork", "closeSandbox"),
}
"""Params that belong to one call, or have a table of their own."""


class ImageTable(Params, kw_only=True):
    context: str = ANCHOR
    args: dict[str, str] = field(default_factory=dict)


class ProjectFile(Params, kw_only=True):
    version: int = PROJECT_FORMAT
    host_env: list[str] = field(default_factory=list)
    image: ImageTable | None = None
    sandbox: CreateSandbox | None = None
    agent: AgentSpec | None = None
    run: StartRun | None = None


def find_root(folder: Path, home: Path) -> Path | None:
    """The checkout whose file counts in `folder`.

    What is below a sandbox's worktree or workspace was written by that sandbox, and a `.git` there may be
    too. So this goes by the path alone.
    """
    folder = folder.resolve()
    if any(folder.is_relative_to(home.resolve() / own) for own in ("scratch", "sandboxes")):
        return None
    for outer in reversed([folder, *folder.parents]):
        if outer.parts[-2:] == (ANCHOR, "worktrees"):
            folder = outer.parent.parent
            break
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def read_document(root: Path, text: str | None = None) -> dict[str, Any] | None:
    """Checked, and with every field named as on the wire. The driver's options are still as written."""
    path = root / PROJECT_FILE
    if text is None and not path.exists():
        return None
    try:
        if text is not None:
            if len(text) > MOST_BYTES:
                raise ValueError("it must have at most 1 MiB")
            return _checked(tomllib.loads(text))
        if not path.resolve().is_relative_to(root) or not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise ValueError("it must be a file in the repository, of at most 1 MiB")
        return _checked(tomllib.loads(decode_text(path.read_bytes())))
    except msgspec.ValidationError as error:
        raise InvalidParams(f"{path}: {explain_mismatch(error, ProjectFile)}.") from None
    except InvalidParams as error:
        raise InvalidParams(f"{path}: {error.message}") from None
    except UnicodeError:
        raise InvalidParams(f"{path} is not UTF-8 text. Save it as that.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidParams(f"{path}: {error}.") from None


def _checked(written: dict[str, Any]) -> dict[str, Any]:
    version = written.get("version")
    if isinstance(version, int) and version > PROJECT_FORMAT:
        raise ValueError(f"its version, {version}, is from a newer codework; upgrade codework")
    document: dict[str, Any] = wire_names(written, type_info(ProjectFile))
    msgspec.convert(document, ProjectFile)
    for table, names in NO_DEFAULTS.items():
        for name in document.get(table, {}).keys() & names:
            raise ValueError(f"`{table}.{name}` cannot have a default")
    return document
