"""Arithmetic on token counts."""

from codework_protocol.events import Usage


def add(first: Usage, second: Usage) -> Usage:
    unpriced = first.cost_usd is None and second.cost_usd is None
    return Usage(
        input_tokens=first.input_tokens + second.input_tokens,
        output_tokens=first.output_tokens + second.output_tokens,
        cache_read_tokens=first.cache_read_tokens + second.cache_read_tokens,
        cache_write_tokens=first.cache_write_tokens + second.cache_write_tokens,
        cost_usd=None if unpriced else (first.cost_usd or 0) + (second.cost_usd or 0),
        unpriced_tokens=first.unpriced_tokens + second.unpriced_tokens,
    )


def beyond(total: Usage, counted: Usage) -> Usage:
    """The part of a running total that has not been counted yet."""
    return Usage(
        input_tokens=max(0, total.input_tokens - counted.input_tokens),
        output_tokens=max(0, total.output_tokens - counted.output_tokens),
        cache_read_tokens=max(0, total.cache_read_tokens - counted.cache_read_tokens),
        cache_write_tokens=max(0, total.cache_write_tokens - counted.cache_write_tokens),
        cost_usd=None if total.cost_usd is None else max(0, total.cost_usd - (counted.cost_usd or 0)),
    )


def tokens(usage: Usage) -> int:
    return usage.input_tokens + usage.output_tokens + usage.cache_read_tokens + usage.cache_write_tokens
