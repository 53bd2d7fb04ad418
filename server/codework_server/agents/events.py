"""The events that an agent records."""

from typing import Any

from codework_protocol.events import Event, Usage


def said(text: str) -> Event:
    """A whole message."""
    return Event(type="text", text=text if text.endswith("\n") else f"{text}\n")


def tool_call(call_id: str, name: str, arguments: Any) -> Event:
    return Event(type="tool.call", call_id=str(call_id), name=str(name), input=arguments)


def tool_result(call_id: str, content: Any, failed: bool) -> Event:
    """`content` is text, or a list of blocks of which some hold text."""
    if isinstance(content, list):
        content = "\n".join(block.get("text") or f"[{block.get('type')}]" for block in content)
    return Event(type="tool.result", call_id=str(call_id), text=str(content or ""), is_error=failed)


def used(usage: Usage, model: str | None = None) -> Event:
    """Without `model`, it is the one named last, or else the agent's `model` option."""
    return Event(type="usage", usage=usage, model=model)


def notice(text: str) -> Event:
    return Event(type="notice", text=text)
