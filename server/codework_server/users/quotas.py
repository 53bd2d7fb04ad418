"""What each user has of their quotas, and the refusal of a create or a run that would pass one."""

from __future__ import annotations

from collections import defaultdict

from msgspec.structs import replace

from codework_protocol.base import ADMIN
from codework_protocol.errors import Forbidden
from codework_protocol.sandboxes import CreateSandbox, SandboxLimits
from codework_protocol.server import MIB, ServerLimits
from codework_protocol.users import SandboxUsed, Used

from ..git.disk import size_on_disk
from ..mirrors.service import Mirrors
from ..principal import current
from ..sandboxes.driver import VIRTUAL
from ..sandboxes.interface import Allotment
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..store.runs import RunTable
from ..store.usage import UsageTable
from .params import OPTIONS
from .vetting import vet_create

_LEAST_LIMIT = 32 * MIB
"""A quota lowers a virtual sandbox's own limits, but not so far that its commands cannot run."""
_USUAL_CONTAINERS = 4
"""A container that names no memory gets this part of the quota, unless `sandboxes` says otherwise."""


class _Tally:
    """One user's sandboxes, with totals that are kept up so that no call needs to add them up."""

    def __init__(self) -> None:
        self.sandboxes: dict[Entry, SandboxUsed] = {}
        self.memory_bytes = self.disk_bytes = self.run_bytes = self.mirror_bytes = 0

    @property
    def all_disk_bytes(self) -> int:
        return self.disk_bytes + self.run_bytes + self.mirror_bytes

    def put(self, entry: Entry, used: SandboxUsed | None) -> None:
        for sign, each in ((-1, self.sandboxes.pop(entry, None)), (1, used)):
            if each is not None:
                self.memory_bytes += sign * each.memory_bytes
                self.disk_bytes += sign * each.disk_bytes
        if used is not None:
            self.sandboxes[entry] = used


class Quotas:
    def __init__(
        self, registry: Registry, runs: RunTable, usage: UsageTable, mirrors: Mirrors, limits: ServerLimits
    ) -> None:
        self._mirrors = mirrors
        self._registry, self._runs, self._usage, self._limits = registry, runs, usage, limits
        self._tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
        registry.on_creating.append(self._admit_create)
        registry.on_used.append(self._note)

    def _admit_create(self, params: CreateSandbox) -> CreateSandbox:
        principal = current()
        if principal.held_to is not None:
            raise Forbidden("This token is held to one sandbox, so it cannot make another.")
        if principal.admin:
            return params
        params, account = vet_create(params, principal), principal.account
        tally, quota = self._tallies[account.user], account.quota
        account.check("sandboxes", len(tally.sandboxes) + 1)
        account.check("disk_bytes", tally.all_disk_bytes + 1)
        if quota.memory_bytes is None:
            return params
        if "memoryBytes" in OPTIONS.get(params.driver, ()) and params.options.get("memoryBytes") is None:
            part = quota.memory_bytes // (quota.sandboxes or _USUAL_CONTAINERS)
            params = replace(params, options={**params.options, "memoryBytes": max(part, _LEAST_LIMIT)})
        account.check("memory_bytes", tally.memory_bytes + max(_reserved(params), 1))
        if VIRTUAL not in self._registry.catalog.get(params.driver).capabilities:
            return params
        own, most = params.limits or SandboxLimits(), max(quota.memory_bytes, _LEAST_LIMIT)
        lowered = min(own.memory_bytes or self._limits.memory_bytes, most)
        return replace(params, limits=replace(own, memory_bytes=lowered))

    def _note(self, entry: Entry) -> None:
        """Counts a sandbox as it is now, and lets a virtual one grow by what its owner has left."""
        if entry.user == ADMIN:
            return
        tally = self._tallies[entry.user]
        if entry.events.ended:
            tally.put(entry, None)
            return
        used = tally.sandboxes.get(entry) or _size_of(entry)
        if entry.made is None or VIRTUAL not in entry.driver.capabilities:
            tally.put(entry, used)
            return
        tally.put(entry, used := _size_of(entry))
        quota, allotments = self._registry.principal_of(entry.user).account.quota, []
        if quota.disk_bytes is not None:
            left = quota.disk_bytes - tally.all_disk_bytes
            allotments.append((used.disk_bytes + left, f"quota diskBytes: {quota.disk_bytes}"))
        if quota.memory_bytes is not None and not entry.made.durable:
            left = quota.memory_bytes - tally.memory_bytes
            allotments.append((used.memory_bytes + left, f"quota memoryBytes: {quota.memory_bytes}"))
        entry.made.allot(Allotment(entry.user, min(allotments, default=None)))

    async def admit_run(self) -> None:
        account = current().account
        if account.quota.cost_usd_per_day is not None:
            account.spent.at_least(await self._usage.cost_today(account.user))
            account.check("cost_usd_per_day", account.spent.today + 1e-9)
        if account.quota.disk_bytes is not None:
            tally = self._tallies[account.user]
            tally.run_bytes = (await self._runs.totals(account.user))[1]
            account.check("disk_bytes", tally.all_disk_bytes + 1)

    async def admit_upload(self, more_bytes: int) -> None:
        account = current().account
        if account.quota.disk_bytes is not None:
            tally = self._tallies[account.user]
            tally.mirror_bytes = await self._mirror_bytes(account.user)
            account.check("disk_bytes", tally.all_disk_bytes + more_bytes)

    async def _mirror_bytes(self, user: str) -> int:
        """A live sandbox's worktree counts as that sandbox's."""
        live = (each.made for each in self._registry.entries.values() if each.user == user)
        return await self._mirrors.size_of(
            user, [made.worktree_path for made in live if made and made.worktree_path]
        )

    async def measure(self, user: str) -> tuple[Used, list[SandboxUsed]]:
        """Walks the files of real sandboxes, so it is not for each call."""
        tally = _Tally() if user == ADMIN else self._tallies[user]
        for entry in [each for each in self._registry.entries.values() if each.user == user]:
            used = _size_of(entry)
            if entry.made is not None and entry.made.worktree_path is not None:
                used.disk_bytes = await size_on_disk(entry.made.worktree_path)
            if not entry.events.ended:
                tally.put(entry, used)
        tally.mirror_bytes = await self._mirror_bytes(user)
        running, tally.run_bytes = await self._runs.totals(user)
        total = Used(
            sandboxes=len(tally.sandboxes),
            runs=running,
            memory_bytes=tally.memory_bytes,
            disk_bytes=tally.all_disk_bytes,
            cost_usd_per_day=await self._usage.cost_today(user),
        )
        return total, list(tally.sandboxes.values())

    async def sweep(self) -> None:
        for user in list(self._tallies):
            if self._registry.principal_of(user).account.quota.disk_bytes is not None:
                await self.measure(user)

    def forget(self, user: str) -> None:
        self._tallies.pop(user, None)


def _reserved(params: CreateSandbox) -> int:
    """The driver checks the option later, so here it may be anything."""
    size = params.options.get("memoryBytes")
    return size if isinstance(size, int) and size > 0 else 0


def _size_of(entry: Entry) -> SandboxUsed:
    """A tree in memory is on disk too, in its worker's journal."""
    made = entry.made
    files = (made and made.status().size_bytes) or 0
    memory = _reserved(entry.params) + (0 if made and made.durable else files)
    return SandboxUsed(sandbox_id=entry.id, memory_bytes=memory, disk_bytes=files)
