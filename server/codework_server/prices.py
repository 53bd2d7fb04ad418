"""What a model's tokens cost: by `[prices]` in config.toml, or else by the genai-prices package."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from codework_protocol.events import Usage

from .config import Price

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


async def load_price_list() -> None:
    """It takes half a second, so it is loaded off the loop before the first price is needed."""
    await asyncio.to_thread(importlib.import_module, "genai_prices.data")


def listed(model: str) -> ModelInfo | None:
    """`model` is a bare name, PROVIDER/NAME, or OpenRouter's VENDOR/NAME."""
    from genai_prices.data_snapshot import get_snapshot

    provider, _, name = model.partition("/")
    for reference, provider_id in [(name, provider), (model, "openrouter")] if name else [(model, None)]:
        try:
            return get_snapshot().find_provider_model(reference, None, provider_id, None)[1]
        except LookupError:
            continue
    return None


class Prices:
    def __init__(self, overrides: Mapping[str, Price]) -> None:
        self.overrides = overrides

    def override(self, model: str) -> Price | None:
        return self.overrides.get(model) or self.overrides.get(model.partition("/")[2])

    def knows(self, model: str) -> bool:
        return self.cost(model, Usage()) is not None

    def cost(self, model: str, usage: Usage, one_call: bool = True) -> float | None:
        """In US dollars, or None if the price is unknown."""
        given = usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
        # Long prompts cost more a token, but a sum of many calls is not a long prompt.
        price = self.override(model) or _listed_price(model, given if one_call else 0)
        if price is None:
            return None
        return (
            usage.input_tokens * price.input
            + usage.output_tokens * price.output
            + usage.cache_read_tokens * (price.input if price.cache_read is None else price.cache_read)
            + usage.cache_write_tokens * (price.input if price.cache_write is None else price.cache_write)
        ) / 1e6


def _listed_price(model: str, prompt_tokens: int) -> Price | None:
    from genai_prices.types import TieredPrices

    if (info := listed(model)) is None:
        return None
    prices, rates = info.get_prices(datetime.now(UTC)), {}
    for name in Price.__struct_fields__:
        rate = getattr(prices, f"{name}_mtok", None)
        if isinstance(rate, TieredPrices):
            rate = [rate.base, *(tier.price for tier in rate.tiers if prompt_tokens > tier.start)][-1]
        if rate is not None:
            rates[name] = float(rate)
    return Price(**rates) if {"input", "output"} <= rates.keys() else None
