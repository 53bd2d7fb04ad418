"""What a run spends, and what it may spend."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from codework_protocol.errors import InvalidParams
from codework_protocol.events import Event, Usage
from codework_protocol.runs import RunError, RunInfo, StartRun

from ..agents.failures import RunFailure
from ..agents.interface import Agent
from ..agents.usage import add, tokens
from ..gateway.grants import Dropped, LedgerLine, Spent, Stopped, read_ledger
from ..prices import Prices, load_price_list
from ..principal import current
from .progress import Progress

_ADD_A_PRICE = "Add its price under `[prices]` in the daemon's config.toml."


class Accounts:
    """What all the runs of this process share: the prices, and totals by model for the metrics."""

    def __init__(self, prices: Prices) -> None:
        self.prices = prices
        self.totals: defaultdict[str, Counter[str]] = defaultdict(Counter)

    async def check_caps(self, params: StartRun, agent: Agent, metered: bool = False) -> list[str]:
        """Refuses a cap on cost that could not stop the run. Returns warnings."""
        kind, counted = params.agent.kind, metered or agent.counts_tokens
        if params.max_cost_usd is not None:
            if not counted:
                raise InvalidParams(f"The {kind} agent reports no tokens, so `maxCostUsd` cannot stop it.")
            if agent.counts_late and not metered:
                raise InvalidParams(
                    f"The {kind} agent reports its tokens only when it ends, so `maxCostUsd` cannot stop it. "
                    "Give its sandbox `egress`, so that the gateway counts them, or use `timeoutSeconds`."
                )
            await load_price_list()
            if agent.model and not self.prices.knows(agent.model):
                raise InvalidParams(_no_price(agent.model))
        if params.max_tokens is not None and not counted:
            return [f"The {kind} agent reports no tokens, so `maxTokens` cannot stop it."]
        return []


class Meter:
    """Prices one run's tokens, and adds them to its result."""

    def __init__(self, accounts: Accounts, params: StartRun, info: RunInfo, progress: Progress) -> None:
        self._accounts, self._params, self._info, self._progress = accounts, params, info, progress
        self._payer = current().account
        self.price_overrides = dict(accounts.prices.overrides)
        self.ledger: Path | None = None
        """The gateway's, if the agent is behind it."""

    def is_counted_outside(self) -> bool:
        """An agent's own reports count until the gateway sees a call: it may not know the agent's server."""
        if self.ledger is not None and self.ledger.exists():
            self._go_by_gateway()
        return self._progress.metered

    def _go_by_gateway(self) -> None:
        """A ledger that a full disk has held up would repeat what the agent has reported meanwhile."""
        self._progress.metered |= not tokens(self._info.usage)

    def catch_up(self, unwritten: Sequence[LedgerLine]) -> list[Event]:
        """Counts what the gateway has written since, then `unwritten`. The caller must record the events."""
        progress, lines, events = self._progress, [], []
        for line, progress.ledger_offset in self._unread():
            lines.append(line)
        for line in [*lines, *unwritten]:
            self._go_by_gateway()
            if isinstance(line, Spent) and progress.metered:
                events.append(self.count(line.model, line.usage))
            elif isinstance(line, Dropped):
                progress.uncounted_calls += 1
            elif isinstance(line, Stopped):
                progress.refusal = line.error
        return events

    def check_refusal(self) -> None:
        """Raises why the gateway has refused a model call, if it has."""
        unread = (line.error for line, _ in self._unread() if isinstance(line, Stopped))
        if error := self._progress.refusal or next(unread, None):
            raise RunFailure(error.kind, error.message)

    def _unread(self) -> list[tuple[LedgerLine, int]]:
        return list(read_ledger(self.ledger, self._progress.ledger_offset)) if self.ledger else []

    def count(self, model: str | None, usage: Usage, one_call: bool = True) -> Event:
        """Returns the `usage` event, which the caller must record."""
        model = self._progress.model = model or self._progress.model or self._params.agent.model or ""
        usage, info = self._priced(model, usage, one_call), self._info
        info.usage = add(info.usage, usage)
        self._payer.spent.add(usage.cost_usd or 0)
        if info.iterations:
            info.iterations[-1].usage = add(info.iterations[-1].usage, usage)
        for field in Usage.__struct_fields__:
            self._accounts.totals[model][field] += max(getattr(usage, field) or 0, 0)
        return Event(type="usage", usage=usage, model=model or None)

    def _priced(self, model: str, usage: Usage, one_call: bool) -> Usage:
        """The config's price comes first, then the agent's own figure, then the list's.

        Agents report a cost of zero for a model that they do not know. Some report a cost only at their
        end, for all their calls: that figure then replaces the estimates.
        """
        prices, state = self._accounts.prices, self._progress.attempt
        estimated = state.estimated if state else Usage()
        if usage.cost_usd and not prices.override(model):
            if state:
                state.estimated = Usage()
            cost = usage.cost_usd - (estimated.cost_usd or 0)
            return replace(usage, cost_usd=cost, unpriced_tokens=-estimated.unpriced_tokens)
        worth = prices.cost(model, usage, one_call)
        priced = replace(usage, cost_usd=worth, unpriced_tokens=tokens(usage) if worth is None else 0)
        if state and usage.cost_usd is None:
            state.estimated = add(estimated, priced)
        # A server that reports no tokens is not free.
        return priced if tokens(usage) else replace(priced, cost_usd=None)

    def overspent(self) -> RunError | None:
        params, usage = self._params, self._info.usage
        if params.max_tokens is not None and (used := tokens(usage)) > params.max_tokens:
            text = f"The run used {used} tokens, and `maxTokens` is {params.max_tokens}."
            return RunError(kind="token_limit", message=text)
        if tokens(usage) and (refusal := self._payer.refusal("cost_usd_per_day", self._payer.spent.today)):
            return RunError(kind="cost_limit", message=refusal.message)
        if usage.unpriced_tokens and self._payer.quota.cost_usd_per_day is not None:
            return RunError(kind="cost_limit", message=_no_price(self._progress.model, "costUsdPerDay"))
        if params.max_cost_usd is None:
            return None
        if (usage.cost_usd or 0) > params.max_cost_usd:
            text = f"The run cost ${usage.cost_usd:.4f}, and `maxCostUsd` is {params.max_cost_usd:g}."
        elif usage.unpriced_tokens:
            text = _no_price(self._progress.model)
        elif self._progress.model is not None and not tokens(usage):
            text = "The model server reports no tokens, so `maxCostUsd` cannot be enforced."
        else:
            return None
        return RunError(kind="cost_limit", message=text)

    def check(self) -> None:
        if error := self.overspent():
            raise RunFailure(error.kind, error.message)


def _no_price(model: str | None, cap: str = "maxCostUsd") -> str:
    return f"The price of {model or 'the model'} is unknown, so `{cap}` cannot be enforced. {_ADD_A_PRICE}"
