"""What a model server's errors mean for a run: give up, ask again, or make room."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from ..failures import RunFailure, diagnose

_WORTH_RETRYING = (408, 409, 429)
"""Beside those of 500 and up."""
_TOO_LONG = re.compile(
    r"context[ _](length|window|size|limit)|(prompt|input) (is )?too long|too many (input )?tokens"
    r"|request_too_large|input token count .{0,20}exceeds|max(imum|_)? ?(model|prompt)[ _]len"
    r"|exceeded model token limit|reduce the length of the messages",
    re.IGNORECASE,
)
_BAD_THOUGHT = re.compile(
    r"signature|`(redacted_)?thinking` block|encrypted[ _]content|'reasoning' item|type 'reasoning'", re.I
)
_BAD_IMAGE = re.compile(r"\bimages?(\b|_url)|multi-?modal|support vision", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"model_(not_found|decommissioned)|not a valid model|(invalid|unknown) model", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"insufficient_quota|spend_limit")
_REPLY_LIMIT = re.compile(r"max_(completion_|output_)?tokens")
_LONGEST_MESSAGE = 2000


class ContextFull(Exception):
    """The server refused the conversation as too long."""


class HistoryRefused(RunFailure):
    """The server refused a thought or an image, and may take the conversation without them."""


class ModelNotFound(RunFailure):
    pass


class PassingFailure(RunFailure):
    """Asking again may work."""


class Unreachable(PassingFailure):
    pass


class BrokenReply(PassingFailure):
    def __init__(self, why: str, kind: str = "agent_failed") -> None:
        super().__init__(kind, f"The model's reply broke off: {why.rstrip('.')}.")


def refusal(status: int, body: str, headers: Mapping[str, str], key_names: Iterable[str]) -> Exception:
    # llama.cpp answers 500 for faults of the request too.
    requests_fault = status in (400, 415, 422, 500)
    if status == 413 or (requests_fault and _TOO_LONG.search(body)):
        return ContextFull(_message(body))
    kind, text = diagnose(body, status).kind, f"The model server answered {status}: {_message(body)}"
    if kind == "authentication":
        return RunFailure(kind, f"{text}\nCheck {' and '.join(key_names)}.")
    if (requests_fault or status == 404) and (_BAD_THOUGHT.search(body) or _BAD_IMAGE.search(body)):
        return HistoryRefused(kind, text)
    if status in (404, 410) or (requests_fault and _NO_MODEL.search(body)):
        return ModelNotFound(kind, f"{text}\nCheck the model's name, and any `baseUrl`.")
    if status == 400 and "/v1/responses" in body:
        return RunFailure(kind, f"{text}\nSet the agent's `api` to `responses`.")
    if status == 400 and _REPLY_LIMIT.search(body):
        return RunFailure(kind, f"{text}\nSet `maxOutputTokens` to what this model allows.")
    passing = (status in _WORTH_RETRYING or status >= 500) and not _NO_CREDIT.search(body)
    return (PassingFailure if passing else RunFailure)(kind, text, _retry_at(headers.get("retry-after", "")))


def _retry_at(header: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header):
        return time.time() + float(header)
    with suppress(ValueError):
        return parsedate_to_datetime(header).timestamp()
    return None


def error_in_stream(error: object) -> Exception:
    """For a server that had answered 200 by the time it knew."""
    body = json.dumps(error)
    if _TOO_LONG.search(body):
        return ContextFull(_message(body))
    kind = diagnose(body).kind
    if _NO_CREDIT.search(body):
        return RunFailure(kind, f"The model server refused: {_message(body)}")
    if kind == "rate_limit" or "overload" in body.lower():
        return PassingFailure(kind, f"The model server is busy: {_message(body)}")
    return BrokenReply(_message(body), kind)


def _message(body: str) -> str:
    """The words for people, if the body has one of the usual shapes."""
    with suppress(ValueError, RecursionError):
        match json.loads(body):
            case {"error": {"message": str(text)} | str(text)} | {"message": str(text)} if text:
                body = text
    return body.strip()[:_LONGEST_MESSAGE].encode(errors="replace").decode()
