"""Keeps one run's ledger, and refuses its model calls once it has passed a cap."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from codework_protocol.runs import RunError

from ..prices import Prices
from .counting import Count, tokens
from .grants import Allowance, Began, Dropped, LedgerLine, Spent, Stopped, read_ledger
from .peers import Answer
from .rules import Rule

_DATE = re.compile(r"-\d{4}-?\d\d-?\d\d$")
_REFUSED = 400
"""Agents try again after most other statuses."""

log = logging.getLogger(__name__)


class Meter:
    def __init__(self, allowance: Allowance, path: Path) -> None:
        self.allowance = allowance
        self.hosts = [Rule.parse(each, None) for each in allowance.hosts]
        self._path, self._prices = path, Prices(allowance.prices)
        self._under_way: list[Count] = []
        self.unwritten: list[LedgerLine] = []
        self._tokens, self._cost = 0, 0.0
        self._unknown: RunError | None = None
        """Why a cap can no longer be enforced."""
        self._has_begun = self._has_stopped = False
        for line, _ in read_ledger(path):
            self._apply(line)

    @contextmanager
    def counting(self, count: Count) -> Iterator[None]:
        """Around a model call. One that is cut short counts for what it has reported."""
        if error := self._overspent():
            if not self._has_stopped:
                self._record(Stopped(error))
            raise Answer(_REFUSED, f"The gateway refused this model call. {error.message}")
        if not self._has_begun:
            self._record(Began())
        self._under_way.append(count)
        try:
            yield
        finally:
            self._under_way.remove(count)
            self._record_call(count)

    def _record_call(self, count: Count) -> None:
        model = self._priced_name(count.model)
        if tokens(count.usage) or (model and count.is_whole):
            self._record(Spent(model, count.usage))
        if guess := count.unreported():
            self._record(Dropped(model, guess))

    def _priced_name(self, model: str) -> str:
        """A server may answer with the dated name of the model that has a price in the config."""
        undated = _DATE.sub("", model)
        return undated if self._prices.override(undated) and not self._prices.override(model) else model

    def _overspent(self) -> RunError | None:
        allowance = self.allowance
        if allowance.ends_at is not None and time.time() > allowance.ends_at:
            return RunError(kind="time_limit", message="The run has passed its `timeoutSeconds`.")
        used = self._tokens + sum(tokens(each.usage) for each in self._under_way)
        if allowance.max_tokens is not None and used >= allowance.max_tokens:
            text = f"The run used {used} tokens, and `maxTokens` is {allowance.max_tokens}."
            return RunError(kind="token_limit", message=text)
        if allowance.max_cost_usd is not None:
            cost = self._cost + sum(
                self._prices.cost(each.model, each.usage) or 0 for each in self._under_way
            )
            if cost >= allowance.max_cost_usd:
                text = f"The run cost ${cost:.4f}, and `maxCostUsd` is {allowance.max_cost_usd:g}."
                return RunError(kind="cost_limit", message=text)
        return self._unknown

    def _apply(self, line: LedgerLine) -> None:
        self._has_begun = True
        self._has_stopped |= isinstance(line, Stopped)
        if not isinstance(line, Spent | Dropped):
            return
        self._tokens += tokens(line.usage)
        if self.allowance.max_cost_usd is not None:
            cost = self._prices.cost(line.model, line.usage)
            self._cost += cost or 0
            if cost is None or not tokens(line.usage):
                text = f"What {line.model or 'a call'} cost is unknown, so `maxCostUsd` cannot be enforced."
                self._unknown = RunError(kind="cost_limit", message=text)
        elif self.allowance.max_tokens is not None and not tokens(line.usage):
            text = f"{line.model} reported no tokens, so `maxTokens` cannot be enforced."
            self._unknown = RunError(kind="token_limit", message=text)

    def _record(self, line: LedgerLine) -> None:
        self._apply(line)
        self.unwritten.append(line)
        self._flush()

    def _flush(self) -> None:
        """What cannot be written now goes with the next line, or to the daemon as the run ends.

        Each starts with a line end, which sets it apart from one that was cut short.
        """
        try:
            while self.unwritten:
                with self._path.open("ab") as file:
                    file.write(b"\n" + msgspec.json.encode(self.unwritten[0]) + b"\n")
                del self.unwritten[0]
        except OSError as error:
            log.warning("a run's tokens are not written yet: %s", error)
