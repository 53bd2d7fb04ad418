"""Translates: an editor's prompt to text, and a run's events to the editor's updates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from acp import schema

from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event
from codework_protocol.transcript import Transcript

from .paths import Paths

Update = schema.AgentMessageChunk | schema.UserMessageChunk | schema.ToolCallStart | schema.ToolCallProgress
Kind = Literal["read", "edit", "search", "execute", "fetch", "other"]

_TOOLS: dict[Kind, tuple[str, ...]] = {
    "read": ("read", "read_file", "read_many_files"),
    "edit": ("write", "edit", "multiedit", "write_file", "replace", "apply_patch", "file_change"),
    "search": ("grep", "glob", "find", "ls", "list_directory", "grep_search"),
    "execute": ("bash", "shell", "exec_command", "command_execution", "run_shell_command"),
    "fetch": ("webfetch", "websearch", "web_fetch", "web_search"),
}
_KINDS = {name: kind for kind, names in _TOOLS.items() for name in names}


def prompt_text(blocks: Sequence[Any], paths: Paths) -> str:
    """Links stand where they were written, and attached text follows."""
    written, attached = [], []
    for block in blocks:
        match block:
            case schema.TextContentBlock():
                written.append(block.text)
            case schema.ResourceContentBlock():
                written.append(paths.for_agent(block.uri))
            case schema.EmbeddedResourceContentBlock(resource=schema.TextResourceContents() as resource):
                written.append(path := paths.for_agent(resource.uri))
                attached.append(f"\n\nThe user attached {path}:\n<attached>\n{resource.text}\n</attached>")
            case _:
                raise InvalidParams("A prompt can hold text and text files, but no image, audio or binary.")
    text = ""
    for piece in written:
        text += " " * bool(text[-1:].strip() and piece[:1].strip()) + piece
    return text + "".join(attached)


def _text(text: str) -> schema.TextContentBlock:
    return schema.TextContentBlock(type="text", text=text)


def said(text: str) -> schema.AgentMessageChunk:
    return schema.AgentMessageChunk(session_update="agent_message_chunk", content=_text(text))


def asked(text: str) -> schema.UserMessageChunk:
    return schema.UserMessageChunk(session_update="user_message_chunk", content=_text(text))


def remark(text: str) -> schema.AgentMessageChunk:
    """Words of codework's own, set apart from the agent's."""
    return said("\n\n> codework: " + text.replace("\n", "\n> ") + "\n\n")


class Updates:
    """Of one run."""

    def __init__(self, run_id: str, paths: Paths) -> None:
        self._run_id, self._paths = run_id, paths
        self._open_calls: dict[str, None] = {}

    def of(self, event: Event) -> Iterator[Update]:
        # An agent's own ids may come again in its next run.
        call_id = f"{self._run_id}:{event.call_id}"
        match event.type:
            case "text" if event.text:
                yield said(event.text)
            case "notice" if event.text:
                yield remark(event.text)
            case "question.asked" if event.name is None:
                yield said(f"\n\n{event.text}\n\n")
            case "question.ended" if event.status == "expired":
                yield remark("Nobody answered in time.")
            case "tool.call":
                self._open_calls[call_id] = None
                yield self._call(call_id, event)
            case "tool.result" if call_id in self._open_calls:
                del self._open_calls[call_id]
                yield self._result(call_id, event)
            case "run.ended":
                ended = Event(type="tool.result", is_error=True, text="The run ended before this call did.")
                yield from (self._result(each, ended) for each in self._open_calls)

    def _call(self, call_id: str, event: Event) -> schema.ToolCallStart:
        return schema.ToolCallStart(
            session_update="tool_call",
            tool_call_id=call_id,
            title=" ".join(Transcript(most_lines=1).render(event).removeprefix(">").split()),
            kind=_KINDS.get((event.name or "").lower(), "other"),
            status="in_progress",
            raw_input=event.input,
        )

    def _result(self, call_id: str, event: Event) -> schema.ToolCallProgress:
        update = schema.ToolCallProgress(
            session_update="tool_call_update",
            tool_call_id=call_id,
            status="failed" if event.is_error else "completed",
        )
        if (change := event.change) is not None:
            path = self._paths.for_editor(change.path)
            update.locations = [schema.ToolCallLocation(path=path, line=change.line)]
            update.content = [
                schema.FileEditToolCallContent(
                    type="diff", path=path, old_text=change.old_text, new_text=change.new_text
                )
            ]
        elif event.text:
            update.content = [
                schema.ContentToolCallContent(type="content", content=_text(_fenced(event.text)))
            ]
        return update


def _fenced(output: str) -> str:
    """Editors render Markdown, and a sandbox's output must stay text: an image in it would be fetched."""
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", output))])
    return "\n".join([fence, output.removesuffix("\n"), fence])
