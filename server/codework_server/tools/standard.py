"""The built-in agent's own tools. Their docstrings are written for the model."""

from collections.abc import AsyncIterator
from typing import Annotated

from msgspec import Meta

from codework_protocol.errors import CodeworkError
from codework_protocol.events import FileChange
from codework_protocol.tools import Image, ToolResult

from ..sandboxes.interface import StreamName
from ..sandboxes.service.edits import count_occurrences, is_utf8
from ..sandboxes.service.files import explained
from .context import ToolContext, ToolError
from .images import LARGEST_IMAGE, as_image
from .overflow import SHOWN_BYTES, Overflow

Path = Annotated[str, "Absolute, or relative to the working directory."]

_PIECE_BYTES = 1024 * 1024
_LONGEST_LINE = 4000
_LONGEST_CHANGE = 256 * 1024
"""A larger file is written all the same, but its event carries no diff."""
_CONTEXT_LINES = 3


async def read(
    context: ToolContext,
    path: Path,
    offset: Annotated[int, Meta(ge=0), "The first line to show, from 1."] = 1,
    limit: Annotated[int, Meta(ge=1), "The most lines to show."] = 2000,
) -> ToolResult:
    """Read a text file, or a range of its lines. Each line is shown after its number and a tab.

    A PNG, JPEG, GIF or WebP file is shown as an image.
    """
    if image := await _image(context, path):
        return ToolResult(text=f"{path} is an image ({image.media_type}).", images=[image])
    shown: list[str] = []
    size, number = 0, max(offset - 1, 0)
    async for line in _lines(context, path, skip=number):
        number += 1
        text = line[:_LONGEST_LINE].decode(errors="replace")
        cut = " [... the line is cut here: see the rest with bash]" * (len(line) > _LONGEST_LINE)
        if len(shown) >= limit or (size := size + len(text)) > SHOWN_BYTES:
            shown.append(f"[The file goes on: read it with offset {number}.]")
            break
        shown.append(f"{number}\t{text}{cut}")
    if not shown and offset > 1:
        raise ToolError(f"{path} has fewer than {offset} lines.")
    return ToolResult(text="\n".join(shown) or "[The file is empty.]")


async def _image(context: ToolContext, path: str) -> Image | None:
    with explained(path):
        beginning, size = await context.handle.files.read(await context.locate(path), 0, 12)
    if not as_image(beginning):
        return None
    if size > LARGEST_IMAGE:
        raise ToolError(f"{path} is an image of {size} bytes. Scale it down to {LARGEST_IMAGE} to see it.")
    return as_image(await context.read_bytes(path))


async def _lines(context: ToolContext, path: str, skip: int) -> AsyncIterator[bytes]:
    position, rest, located = 0, b"", await context.locate(path)
    while True:
        with explained(path):
            piece, size = await context.handle.files.read(located, position, _PIECE_BYTES)
        if not position and b"\0" in piece[:8192]:
            raise ToolError(f"{path} is binary, {size} bytes. Look at it with bash.")
        position += len(piece)
        *lines, rest = (rest + piece).split(b"\n")
        rest = rest[: _LONGEST_LINE + 1]
        last = not piece or position >= size
        lines += [rest] * (last and bool(rest))
        for line in lines[skip:]:
            yield line
        skip = max(0, skip - len(lines))
        if last:
            return


async def write(context: ToolContext, path: Path, content: str) -> ToolResult:
    """Create a file, or replace all of its content. Missing folders are made."""
    data, old, comparable = content.encode(), None, len(content) <= _LONGEST_CHANGE
    async with context.handle.entry.edit_turn:
        try:
            before, size = await context.handle.files.read(await context.locate(path), 0, _LONGEST_CHANGE)
            old, comparable = before.decode(errors="replace"), comparable and size <= _LONGEST_CHANGE
        except (OSError, CodeworkError):
            pass  # It is new, or the write will say what is wrong.
        else:
            if "\ufffd" in content and len(before) == size and not is_utf8(before):
                raise ToolError(
                    f"{path} is not UTF-8, and writing \ufffd would lose what `read` shows so. "
                    "Use `edit`, or convert it first with `iconv`."
                )
        await context.write(path, data)
    change = FileChange(path=path, old_text=old, new_text=content) if comparable else None
    return ToolResult(text=f"Wrote {len(data)} bytes to {path}.", change=change)


async def edit(
    context: ToolContext,
    path: Path,
    old_text: Annotated[str, Meta(min_length=1), "The exact text to replace, without line numbers."],
    new_text: str,
    replace_all: Annotated[bool, "Replace every occurrence."] = False,
) -> ToolResult:
    """Replace exact text in a file. It must occur exactly once: add surrounding lines to make it unique."""
    old, new = old_text.encode(), new_text.encode()
    async with context.handle.entry.edit_turn:
        before = await context.read_bytes(path)
        if b"\r" not in old + new and 0 < before.count(b"\r\n") == before.count(b"\n"):
            # A model does not see line endings, so it cannot be asked to match them.
            old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
        count = count_occurrences(before, old, new, path, replace_all)
        if count * len(new) > context.handle.entry.limits.request_bytes:
            raise ToolError("The edited file would be too large.")
        await context.write(path, before.replace(old, new))
    return ToolResult(
        text=f"Replaced {count} occurrence{'s' * (count > 1)} in {path}.",
        change=_around(path, before, old, new),
    )


def _around(path: str, before: bytes, old: bytes, new: bytes) -> FileChange | None:
    start, end = before.find(old), before.rfind(old) + len(old)
    for _ in range(_CONTEXT_LINES + 1):
        start = max(before.rfind(b"\n", 0, start), 0)
        end = before.find(b"\n", end) + 1 or len(before)
    start += start > 0
    region = before[start:end]
    if len(region) + len(new) > _LONGEST_CHANGE:
        return None
    old_text, new_text = region.decode(errors="replace"), region.replace(old, new).decode(errors="replace")
    return FileChange(path=path, old_text=old_text, new_text=new_text, line=before.count(b"\n", 0, start) + 1)


async def bash(
    context: ToolContext,
    command: str,
    timeout_seconds: Annotated[float, Meta(ge=0, le=86_400), "0 is the sandbox's usual limit."] = 0,
) -> ToolResult:
    """Run a bash command. The directory, variables and functions carry over to the next call.

    Stdout and stderr come together. Long output is cut, and saved whole in a file that the result names.
    """
    output = Overflow()

    async def collect(stream: StreamName, data: bytes) -> None:
        output.add(data)
        context.alive()
        if context.relay:
            await context.relay.send(stream, data)

    outcome = await context.handle.exec(command, timeout=timeout_seconds, in_session=True, on_output=collect)
    if context.relay:
        await context.relay.finish(outcome.exit_code)
    text = await output.text(context.handle)
    remarks = [f"[{notice}]" for notice in outcome.notices if "outputBytes" not in notice]
    if outcome.timed_out:
        remarks.append("[The command timed out. Give `timeout_seconds` if it needs longer.]")
    if outcome.exit_code:
        remarks.append(f"[Exit code {outcome.exit_code}]")
    text += "\n" * bool(remarks and text and not text.endswith("\n")) + "\n".join(remarks)
    return ToolResult(
        text=text.encode(errors="replace").decode() or "[No output]", is_error=bool(outcome.exit_code)
    )


TOOLS = (read, write, edit, bash)
