"""The tools that look over many files. Their docstrings are written for the model."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta

from codework_protocol.files import path_to_wire
from codework_protocol.searches import GlobFiles, Match, Pattern, SearchFiles
from codework_protocol.snapshots import DiffSandbox
from codework_protocol.tools import without_saved_output

from ..sandboxes.service.files import explained
from ..sandboxes.service.snapshots import diff_sandbox
from .context import ToolContext

Ignored = Annotated[bool, "Also look in .git, and in what .gitignore names."]
Limit = Annotated[int, Meta(ge=1, le=10_000), "The most results to show."]

_BINARY_PATCH = re.compile(r"\nGIT binary patch\n(?>(?!diff --git ).*\n)*+")


async def grep(
    context: ToolContext,
    pattern: Annotated[Pattern, "A regular expression in RE2's syntax, matched against each line."],
    path: Annotated[str, "A folder, or one file."] = ".",
    glob: Annotated[str, "Only files that match, such as *.py or src/**/*.{ts,tsx}."] = "",
    literal: Annotated[bool, "The pattern is plain text."] = False,
    ignore_case: bool = False,
    context_lines: Annotated[int, Meta(ge=0, le=100), "Lines to show around each match."] = 0,
    files_only: Annotated[bool, "Show only the paths of the files that match."] = False,
    include_ignored: Ignored = False,
    limit: Limit = 200,
) -> str:
    """Search the content of text files. Each match is shown as path:line:text."""
    from ..sandboxes.finding.search import search

    located = await context.locate(path)
    params = SearchFiles(
        sandbox_id=context.sandbox_id,
        pattern=pattern,
        path=path_to_wire(located),
        glob=glob or None,
        literal=literal,
        ignore_case=ignore_case,
        ignore=not include_ignored,
        context=context_lines,
        files_only=files_only,
        limit=limit,
    )
    with explained(path):
        is_file = (await context.handle.files.stat(located, True)).type == "file"
        page = await search(context.handle.entry.sandbox, params)
    for match in page.matches:
        match.path = path if is_file else _below(path, match.path)
    lines = [each.path for each in page.matches] if files_only else list(_numbered(page.matches))
    remarks = [f"[{notice}]" for notice in page.notices]
    return "\n".join([_listed(lines, page.next_cursor, include_ignored), *remarks])


def _numbered(matches: list[Match]) -> Iterator[str]:
    """As grep shows them. A line that is near two matches comes once."""
    lines: dict[tuple[str, int], str] = {}
    for match in matches:
        for number, text in enumerate([*match.before, "", *match.after], match.line - len(match.before)):
            lines.setdefault((match.path, number), f"-{number}-{text}")
        cut = " [... part of a long line]" * match.truncated
        lines[match.path, match.line] = f":{match.line}:{match.text}{cut}"
    return (path + rest for (path, _), rest in lines.items())


async def glob(
    context: ToolContext,
    pattern: Annotated[Pattern, "Of the whole path below `path`: *.py is the top folder's, **/*.py all."],
    path: Annotated[str, "The folder to look in."] = ".",
    include_ignored: Ignored = False,
    limit: Limit = 1000,
) -> str:
    """List the files whose paths match a glob, sorted by path."""
    from ..sandboxes.finding import search

    if pattern.startswith("/"):  # Models often put the folder in the pattern.
        path = posixpath.dirname(re.split(r"[*?\[{]", pattern)[0])
        pattern = pattern.removeprefix(path).lstrip("/") or "*"
    params = GlobFiles(
        sandbox_id=context.sandbox_id,
        pattern=pattern,
        path=path_to_wire(await context.locate(path)),
        ignore=not include_ignored,
        limit=limit,
    )
    with explained(path):
        page = await search.glob(context.handle.entry.sandbox, params)
    return _listed([_below(path, each.path) for each in page.entries], page.next_cursor, include_ignored)


def _below(folder: str, path: str) -> str:
    """A path that the other tools take."""
    return posixpath.join(folder, path).removeprefix("./")


def _listed(lines: list[str], next_cursor: str | None, include_ignored: bool) -> str:
    if not lines:
        return "[No matches.]" if include_ignored else "[No matches, outside ignored files.]"
    return "\n".join(lines) + "\n[There are more: narrow the search, or raise `limit`.]" * bool(next_cursor)


async def diff(
    context: ToolContext, path: Annotated[str, "Only this folder, or the one that holds this file."] = ""
) -> str:
    """Show what has changed in the files since this run began, committed or not, as a patch."""
    folder = path and path_to_wire(await _nearest_folder(context, await context.locate(path)))
    params = DiffSandbox(sandbox_id=context.sandbox_id, snapshot_id=context.snapshot_id, path=folder or None)
    changes = without_saved_output(await diff_sandbox(context.handle.entry, params))
    return _BINARY_PATCH.sub("\n[Binary content]\n", changes.patch) or "[Nothing has changed.]"


async def _nearest_folder(context: ToolContext, path: str) -> str:
    """A diff takes only a folder, and would find no change below a file."""
    for each in (PurePosixPath(path), *PurePosixPath(path).parents):
        with suppress(OSError):
            if (await context.handle.files.stat(str(each), False)).type == "directory":
                return str(each)
    return path


TOOLS = (grep, glob, diff)
