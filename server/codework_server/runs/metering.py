"""A run in a sandbox that has `egress`: its keys, its caps at the gateway, and what the gateway reports."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine, Sequence
from typing import TYPE_CHECKING, Any

from codework_protocol.racing import first_of

from ..agents.failures import RunFailure
from ..gateway.grants import Allowance, LedgerLine
from ..sandboxes.gate.vendors import hosts_of, model_hosts
from .run import Run

if TYPE_CHECKING:
    from ..sandboxes.gate.gate import Gate

_POLL_SECONDS = 0.1
_LAST_WORDS_SECONDS = 2
"""For an agent to exit whose last reply has passed a cap. The gateway lets it make no further call."""


class Metering:
    def __init__(self, run: Run, gate: Gate) -> None:
        """From here on the agent has no real key, whatever stage the run is at."""
        self._run, self._gate, self._id = run, gate, run.info.run_id
        for text in run.agent.hide_keys(gate, self._id):
            self._warn_once(text)
        if run.agent.calls_from_sandbox:
            run.meter.ledger = gate.folder.ledger(self._id)

    async def around(self, attempt: Coroutine[Any, Any, None]) -> None:
        """An agent that was refused a model call has failed for that reason, whatever it says itself."""
        try:
            await first_of(self._after_opening(attempt), self._follow())
        finally:
            attempt.close()
            self._report()
        self._run.meter.check_refusal()

    async def close(self) -> None:
        """Once the agent has been stopped."""
        unwritten: Sequence[LedgerLine] = ()
        try:
            unwritten = await self._gate.take_back(self._id)
            await self._gate.hear()
        finally:
            self._report(unwritten)
        run, ledger = self._run, self._run.meter.ledger
        if calls := run.progress.uncounted_calls:
            self._warn_once(
                f"{calls} of the run's model calls ended without a full count of tokens. The vendor may bill "
                "more than the run's usage shows."
            )
        if ledger and (run.params.max_tokens or run.params.max_cost_usd) and not run.progress.metered:
            self._warn_once(
                "The gateway saw no model call, so it could not apply the run's caps. If the agent uses a "
                "server of its own choice, name that in `baseUrl`."
            )
        await run.journal.record()
        if ledger:
            ledger.unlink(missing_ok=True)

    async def _after_opening(self, attempt: Coroutine[Any, Any, None]) -> None:
        run, params = self._run, self._run.params
        if run.agent.calls_from_sandbox:
            variables = {**self._gate.keys.variables, **params.agent.env}
            allowance = Allowance(
                hosts=[*model_hosts(variables), *hosts_of([params.agent.base_url])],
                max_tokens=params.max_tokens,
                max_cost_usd=params.max_cost_usd,
                ends_at=params.timeout_seconds and run.info.started_at + params.timeout_seconds,
                prices=run.meter.price_overrides,
            )
            for text in self._gate.open_allowance(self._id, allowance):
                self._warn_once(text)
            await self._gate.send()
        try:
            await attempt
        except RunFailure:
            run.meter.check_refusal()
            raise

    async def _follow(self) -> None:
        run, passed_at = self._run, None
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            run.meter.check_refusal()
            # An event in the middle of the agent's line would cut that in two.
            if not run.progress.log_mid_line and self._report():
                await run.journal.record()
            if run.meter.overspent() and not (run.progress.attempt and run.progress.attempt.reading.finished):
                passed_at = passed_at or time.monotonic()
                if time.monotonic() - passed_at > _LAST_WORDS_SECONDS:
                    run.meter.check()

    def _report(self, unwritten: Sequence[LedgerLine] = ()) -> bool:
        """Adds what is new to the journal, and says whether there was anything."""
        run = self._run
        before = run.progress.last_seq
        run.journal.add(*run.meter.catch_up(unwritten))
        for text in self._gate.refusals(run.info.started_at):
            self._warn_once(text)
        return run.progress.last_seq > before

    def _warn_once(self, text: str) -> None:
        journal = self._run.journal
        if journal.redactor.text(text) not in journal.info.notices and journal.has_room_for_notices():
            journal.warn(text)
