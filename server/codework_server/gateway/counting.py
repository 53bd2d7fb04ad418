"""Reads the tokens of one model call from its response: Anthropic's, OpenAI's two, and Gemini's."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

import msgspec

from codework_protocol.events import Usage

_MODEL_PATH = re.compile(
    r"(/v1/messages|/completions|/responses|/responses/compact|/embeddings"
    r"|(/models/(?P<model>[^/:]+))?:(stream)?generateContent)/*$",
    re.IGNORECASE,
)
_LONGEST = 32 << 20
"""Of a response that is not a stream, and of one event of a stream."""
_COUNTS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_BYTES_A_TOKEN = 4


class Count:
    def __init__(self, model: str) -> None:
        self.model = model
        self.usage = Usage()
        self.is_whole = False
        self.request_bytes = 0
        self._events = 0
        self._has_output_count = False
        self._buffer = bytearray()
        self._is_stream: bool | None = None

    @classmethod
    def of(cls, path: str) -> Count | None:
        """None unless the path is a model's."""
        found = _MODEL_PATH.search(re.sub("/+", "/", unquote(path.partition("?")[0])))
        return cls(found["model"] or "") if found else None

    def feed(self, data: bytes) -> None:
        if self._is_stream is None and (start := data.lstrip()):
            self._is_stream = start[:1] not in b"{["  # Some servers send no content type.
        if len(self._buffer) < _LONGEST:
            self._buffer += data
        if self._is_stream and b"\n" in data:
            *lines, self._buffer = self._buffer.split(b"\n")
            for line in lines:
                self._read_line(line)

    def finish(self) -> None:
        (self._read_line if self._is_stream else self._read)(self._buffer)
        self._buffer.clear()
        self.is_whole = True

    def unreported(self) -> Usage | None:
        """A guess, for a stream that has begun and lacks its last count. An event has about one token."""
        if not (self.model and self._events) or self._has_output_count:
            return None
        given = 0 if tokens(self.usage) else self.request_bytes // _BYTES_A_TOKEN
        return Usage(input_tokens=given, output_tokens=self._events)

    def _read_line(self, line: bytearray) -> None:
        if line.startswith(b"data:"):
            self._events += 1
            if b'"usage' in line or not self.model:
                self._read(line[5:])

    def _read(self, text: bytearray) -> None:
        try:
            document = msgspec.json.decode(text)
            for each in document if isinstance(document, list) else [document]:
                self._take(each)
        except (ValueError, TypeError, AttributeError, RecursionError):
            pass  # Not all that a server sends is a model's reply.

    def _take(self, event: dict[str, Any]) -> None:
        reply = event.get("message") or event.get("response") or event
        self.model = str(reply.get("model") or reply.get("modelVersion") or self.model)[:200]
        if counts := reply.get("usage") or reply.get("usageMetadata"):
            self._has_output_count = "message" not in event  # Anthropic's first event has only the input.
            # A stream gives running totals, and may leave out those that have not changed.
            for name, count in zip(_COUNTS, _counts(counts), strict=True):
                setattr(self.usage, name, min(max(getattr(self.usage, name), count), 2**40))


def _counts(usage: dict[str, Any]) -> tuple[int, int, int, int]:
    def total(source: dict[str, Any], *names: str) -> int:
        return sum(int(source.get(name) or 0) for name in names)

    if "promptTokenCount" in usage:
        given = total(usage, "promptTokenCount", "toolUsePromptTokenCount")
        cached = total(usage, "cachedContentTokenCount")
        return given - cached, total(usage, "candidatesTokenCount", "thoughtsTokenCount"), cached, 0
    # Some compatible servers give each count under both of OpenAI's names.
    given = total(usage, "input_tokens") or total(usage, "prompt_tokens")
    output = total(usage, "output_tokens") or total(usage, "completion_tokens")
    if details := usage.get("input_tokens_details") or usage.get("prompt_tokens_details"):
        cached, written = total(details, "cached_tokens"), total(details, "cache_write_tokens")
        return given - cached - written, output, cached, written
    return given, output, total(usage, "cache_read_input_tokens"), total(usage, "cache_creation_input_tokens")


def tokens(usage: Usage) -> int:
    return sum(getattr(usage, name) for name in _COUNTS)
