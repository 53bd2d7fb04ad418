"""One sandbox's rules, secrets and meters, as the gateway applies them."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from ..prices import load_price_list
from .asked import AskedHosts, explain_refusal
from .authority import Authority
from .dialing import Route, find_route, is_own
from .grants import Folder, Grant, LedgerLine, Unstored
from .meters import Meter
from .peers import Answer
from .rules import Address, AllowList, Refusal, Rule, Target

_LOOKUP_THREADS = 8


class Tenant:
    def __init__(self, folder: Folder, grant: Grant, daemon_port: Callable[[], int | None]) -> None:
        self.folder, self.grant, self.unstored = folder, grant, Unstored()
        self.authority = Authority(folder.authority)
        self.asked = AskedHosts(folder.asked)
        self._daemon_port = daemon_port
        self._allowed = AllowList(grant.egress)
        self._key_hosts: dict[str, list[Rule]] = {}
        self._meters: dict[str, Meter] = {}
        self._watched: dict[Callable[[], bool], asyncio.Task[None]] = {}
        # Its own, so that slow look-ups hold up no other sandbox's.
        self._lookups = ThreadPoolExecutor(_LOOKUP_THREADS, "lookup")

    async def load(self, grant: Grant, unstored: Unstored) -> None:
        """A value that this daemon lacks stays as an earlier one gave it."""
        if any(each.max_cost_usd is not None for each in grant.allowances.values()):
            await load_price_list()
        values = self.unstored.values | unstored.values
        unstored.values = {each: values[each] for each in grant.keys if each in values}
        self.grant, self.unstored, self._allowed = grant, unstored, AllowList(grant.egress)
        self.asked.settle(self._allowed)
        self._key_hosts = {
            placeholder: [Rule.parse(host, None) for host in key.hosts]
            for placeholder, key in grant.keys.items()
        }
        before = self._meters
        self._meters = {
            run: before.get(run) or Meter(allowance, self.folder.ledger(run))
            for run, allowance in grant.allowances.items()
        }
        if void := {task for is_valid, task in self._watched.items() if not is_valid()}:
            for task in void:
                task.cancel()
            await asyncio.wait(void)

    async def take_back(self, borrower: str) -> list[LedgerLine]:
        """Ends its keys and model calls. Returns the lines for which its ledger had no room."""
        grant, meter = self.grant, self._meters.get(borrower)
        keys = {placeholder: key for placeholder, key in grant.keys.items() if key.lent_to != borrower}
        allowances = {run: each for run, each in grant.allowances.items() if run != borrower}
        await self.load(replace(grant, keys=keys, allowances=allowances), self.unstored)
        return meter.unwritten if meter else []

    @contextmanager
    def only_while(self, is_valid: Callable[[], bool]) -> Iterator[None]:
        """The connection is cut if a later grant makes that false."""
        task = asyncio.current_task()
        assert task is not None
        self._watched[is_valid] = task
        try:
            yield
        finally:
            del self._watched[is_valid]

    # Hosts

    async def route(self, target: Target, secure: bool) -> Route:
        try:
            self._allowed.check_name(target)
            check = partial(self._check_address, target)
            route = await find_route(target, secure, self.unstored, check, self._lookups)
            self._check(route)  # The list may have changed during the look-up.
        except Refusal as refusal:
            raise self.refuse(target, refusal) from None
        return route

    def refuse(self, target: Target, refusal: Refusal) -> Answer:
        return Answer(403, explain_refusal(self.asked.refused(target, refusal), self.grant.sandbox_id))

    def allows(self, route: Route) -> bool:
        try:
            self._check(route)
        except Refusal:
            return False
        return True

    def _check(self, route: Route) -> None:
        self._allowed.check_name(route.target)
        for address in route.addresses:
            self._check_address(route.target, address)

    def _check_address(self, target: Target, address: Address) -> None:
        self._allowed.check_address(target, address, is_own(address), self._daemon_port())

    # Secrets and tokens

    def reads(self, target: Target) -> bool:
        """Whether requests to it are read. All else is passed on as it is."""
        groups = [*self._key_hosts.values(), *(meter.hosts for meter in self._meters.values())]
        return any(rule.matches(target) for rules in groups for rule in rules)

    def secrets_for(self, target: Target) -> dict[str, str]:
        """By placeholder."""
        return {
            placeholder: value
            for placeholder, rules in self._key_hosts.items()
            if any(rule.matches(target) for rule in rules)
            and (value := self.grant.keys[placeholder].value or self.unstored.values.get(placeholder))
        }

    def names_plain_port(self, placeholder: str, target: Target) -> bool:
        """Whether the user has chosen that port, which is then no trick to strip TLS off."""
        rules = self._key_hosts[placeholder]
        return target.port != 443 and any(rule.ports and rule.matches(target) for rule in rules)

    def meter_for(self, placeholders: Collection[str]) -> Meter | None:
        """A call that shows no run's placeholder is the oldest run's, so that none goes uncounted."""
        runs = [self.grant.keys[each].lent_to for each in placeholders]
        if not any(runs):
            runs = [*self._meters]
        return next((self._meters[run] for run in runs if run in self._meters), None)

    def is_metering(self, meter: Meter) -> bool:
        return meter in self._meters.values()

    def close(self) -> None:
        self._lookups.shutdown(wait=False, cancel_futures=True)
