"""The models that a server offers, and their sizes. Each kind of server lists them in its own words."""

from __future__ import annotations

import difflib
import json
import time
from dataclasses import dataclass, replace
from typing import Any

from ...prices import listed

_CONTEXT_FIELDS = (
    "max_input_tokens",  # Anthropic
    "max_model_len",  # vLLM
    "top_provider.context_length",  # OpenRouter
    "context_length",
    "meta.n_ctx",  # llama.cpp
)
_MOST_NAMED = 40


@dataclass(frozen=True, slots=True)
class Offer:
    name: str
    context_tokens: int | None = None
    output_tokens: int | None = None
    takes_images: bool = True
    """Until the server says otherwise."""


def read_offers(body: bytes) -> list[Offer]:
    try:
        entries = _field(json.loads(body), "data")
    except (ValueError, RecursionError):
        return []
    return [_offer(each) for each in entries if _is_on_offer(each)] if isinstance(entries, list) else []


def _is_on_offer(entry: Any) -> bool:
    ends = _field(entry, "shutdown_date")
    gone = _field(entry, "lifecycle") == "retired" or (ends and str(ends) <= time.strftime("%Y-%m-%d"))
    return isinstance(_field(entry, "id"), str) and not gone


def _offer(entry: dict[str, Any]) -> Offer:
    kinds = _field(entry, "architecture.input_modalities")
    blind = _field(entry, "capabilities.image_input.supported") is False or (
        isinstance(kinds, list) and "image" not in kinds
    )
    return Offer(entry["id"], _size(entry, *_CONTEXT_FIELDS), _size(entry, "max_tokens"), not blind)


def _size(entry: dict[str, Any], *paths: str) -> int | None:
    sizes = (_field(entry, path) for path in paths)
    return next((size for size in sizes if isinstance(size, int) and size > 0), None)


def _field(value: Any, path: str) -> Any:
    for name in path.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    return value


def describe(name: str, offers: list[Offer]) -> Offer:
    """By the server's own word, and else by the price list. An alias is listed with its date."""
    matches = [each for each in offers if each.name == name or each.name.startswith(f"{name}-20")]
    offer = min(matches, key=lambda each: each.name != name, default=Offer(name))
    if offer.context_tokens is None and (known := listed(name)):
        return replace(offer, context_tokens=known.context_window)
    return offer


def name_some(offers: list[Offer], wanted: str) -> str:
    """A line for an error, with the nearest names first."""
    names = difflib.get_close_matches(wanted, [each.name for each in offers], _MOST_NAMED, 0)
    more = f", and {len(offers) - len(names)} more" * (len(offers) > len(names))
    return f"\nThe server offers {', '.join(names)}{more}." if names else ""
