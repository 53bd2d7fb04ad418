"""A run's events as text for people: its log file, and what the command line shows."""

import difflib
import json
from typing import Any

from .events import Event, FileChange

_SUBJECTS = ("command", "path", "file_path", "filePath", "query")


class Transcript:
    """With `most_lines`, a tool's input and output are cut to that many lines."""

    def __init__(self, most_lines: int | None = None, mid_line: bool = False) -> None:
        self._most_lines = most_lines
        self.mid_line = mid_line

    def render(self, event: Event) -> str:
        """What to add for one event."""
        if event.type in ("text", "stderr"):
            text = event.text or ""
        elif text := self._block(event):
            text = "\n" * self.mid_line + text + "\n"
        if text:
            self.mid_line = not text.endswith("\n")
        return text

    def _block(self, event: Event) -> str:
        match event.type:
            case "iteration.started" if event.iteration != 1:
                return f"--- iteration {event.iteration}"
            case "tool.call":
                return f"> {event.name} {self._indent(_subject(event.input)).lstrip()}"
            case "tool.result" if event.change is not None:
                return self._indent(_diff(event.change))
            case "tool.result":
                return self._indent(("failed: " if event.is_error else "") + (event.text or ""))
            case "notice":
                return f"note: {event.text}"
            case "message.sent" if event.text:
                return f"--- from {event.name}\n{self._indent(event.text)}"
            case "message.ended" if event.status != "delivered":
                return f"--- the message {event.message_id} was not delivered"
            case "question.asked":  # Never cut: a person must see all that they answer.
                return f"??? {event.text}"
            case "question.ended":
                return f"--- {event.status}"
            case "check.ended":  # The end of its output is what tells.
                lines = (event.text or "").splitlines()[-(self._most_lines or 0) :]
                return f"--- check {event.status}\n{self._indent(chr(10).join(lines))}".rstrip()
            case "run.ended":
                return f"--- {event.status}" + (f": {event.text}" if event.text else "")
        return ""

    def _indent(self, text: str) -> str:
        lines = text.splitlines()
        if self._most_lines is not None:
            hidden = len(lines) - self._most_lines
            lines = [line if len(line) <= 300 else f"{line[:300]}..." for line in lines[: self._most_lines]]
            lines += [f"... {hidden} more lines"] * (hidden > 0)
        return "\n".join(f"  {line}" for line in lines)


def _subject(arguments: Any) -> str:
    if isinstance(arguments, dict):
        for name in _SUBJECTS:
            if isinstance(subject := arguments.get(name), str):
                return subject
    return json.dumps(arguments, ensure_ascii=False)


def _diff(change: FileChange) -> str:
    old, new = (change.old_text or "").splitlines(), change.new_text.splitlines()
    if len(old) * len(new) > 250_000:  # difflib is quadratic at worst.
        return f"{len(old)} lines became {len(new)}"
    lines = list(difflib.unified_diff(old, new, n=1, lineterm=""))[2:]
    return "\n".join(line for line in lines if not line.startswith("@@"))
