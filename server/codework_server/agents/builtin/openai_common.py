"""What OpenAI's two APIs share. Caching needs no markers: each request begins with the one before."""

from __future__ import annotations

import json
from typing import Any

import openai

from codework_protocol.events import Usage
from codework_protocol.tools import Image, ToolInfo

from ..conversations import ToolCall
from .choice import Choice
from .network import http_client


def client_for(choice: Choice) -> openai.AsyncOpenAI:
    return openai.AsyncOpenAI(
        api_key=choice.keys["OPENAI_API_KEY"],
        base_url=choice.base_url,
        max_retries=0,
        http_client=http_client(choice.base_url),
    )


def declared(tool: ToolInfo) -> dict[str, Any]:
    return {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}


def called(call: ToolCall) -> dict[str, Any]:
    """Some servers parse the history, and refuse all of it for one broken call."""
    return {"name": call.name, "arguments": json.dumps(call.input() or {}, ensure_ascii=False)}


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.data}"


def read_usage(usage: dict[str, Any], given: str, made: str) -> Usage:
    """`given` and `made` are the API's names for its two counts. The first includes the cache's."""
    details = usage.get(f"{given}_details") or {}
    read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
    return Usage(
        input_tokens=max((usage.get(given) or 0) - read - written, 0),
        output_tokens=usage.get(made) or 0,
        cache_read_tokens=read,
        cache_write_tokens=written,
    )
