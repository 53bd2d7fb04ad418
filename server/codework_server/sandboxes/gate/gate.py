"""Keeps the gateway told of one sandbox's grant, and brings its refusals back."""

from __future__ import annotations

import asyncio
import copy
import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.request import getproxies_environment

import msgspec
from msgspec.structs import replace

from codework_protocol.egress import ChangeEgress, Egress, EgressInfo, Secret
from codework_protocol.errors import CodeworkError, InvalidParams, StorageFailed
from codework_protocol.events import Event

from ...gateway import control
from ...gateway.asked import explain_refusal
from ...gateway.client import PATIENCE_SECONDS, GatewayClient
from ...gateway.grants import Allowance, Folder, Grant, LedgerLine, Unstored
from ...gateway.rules import AllowList, Rule, Target
from ...tasks import Tasks
from ...writing import write_whole
from ..driver import Spec
from .keyring import Keyring, given_secrets
from .variables import gateway_variables, misread_as_its_own

_RETRY_SECONDS = 1
_REFUSALS_KEPT = 200
_MOST_NOTICES = 10
_BETWEEN_NEWS_SECONDS = 0.1


class Gate:
    def __init__(
        self,
        spec: Spec,
        client: GatewayClient,
        sandbox_folder: Path,
        state_folder: str,
        on_change: Callable[[], None],
    ) -> None:
        """`state_folder` is as its programs see it. `on_change` makes the sandbox's variables again."""
        self.folder = Folder(sandbox_folder)
        self.keys = Keyring({})
        self._spec, self._client, self._state_folder, self._on_change = spec, client, state_folder, on_change
        self._grant = Grant(version=1, sandbox_id=spec.sandbox_id, egress=spec.params.egress or Egress())
        self._certificate = ""
        self._written = self._sent = b""
        self._sending = asyncio.Lock()
        self._refusals: deque[tuple[float, str]] = deque(maxlen=_REFUSALS_KEPT)
        self._heard_until = 0.0
        self._tasks = Tasks()

    # Its life

    def check_params(self, is_shared: bool) -> None:
        """For a new sandbox. `is_shared` says that its state folder is one of the host's."""
        self._grant.shared_state = self._state_folder if is_shared else None
        AllowList(self._grant.egress)
        for name, secret in given_secrets(self._spec.params).items():
            self.keys.set(name, secret)

    def restore(self) -> None:
        """For an adopted one. With no grant to read, it reaches nothing."""
        try:
            self._grant = msgspec.json.decode(self.folder.grant.read_bytes(), type=Grant)
        except (OSError, ValueError) as error:
            self._grant.egress = Egress()
            self._spec.tell(f"The sandbox's allowed hosts and secrets are lost; set them again. {error}")
        self.keys = Keyring(self._grant.keys)
        for placeholder, key in self.keys.keys.items():
            if key.from_env and key.lent_to is None and placeholder not in self.keys.values:
                self._spec.tell(
                    f"This daemon has no variable {key.from_env}, so the secret {key.name} lasts only as "
                    "long as the gateway. Set it again with `codework secret set`."
                )

    def watch(self) -> None:
        """From now on a gateway is kept running."""
        self._tasks.start(self._watch())

    async def connect(self) -> None:
        """Returns once the sandbox's programs can get out by the grant as it is now."""
        await self.send()
        await self._client.call(control.Connect(self._spec.key))

    async def release(self) -> None:
        """The gateway goes on without this daemon."""
        await self._tasks.cancel()

    async def close(self) -> None:
        await self.release()
        async with self._sending:
            self.folder.grant.unlink(missing_ok=True)
            with suppress(TimeoutError):  # It also notices by itself that the grant is gone.
                await asyncio.wait_for(self._client.try_call(control.Drop(self._spec.key)), _RETRY_SECONDS)

    # The grant

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """What the sandbox's programs get in place of these."""
        return self.keys.disguise(given) | gateway_variables(self._allowed(), self._state_folder, given)

    async def certificate(self) -> str:
        await self.send()
        return self._certificate

    async def send(self) -> None:
        """Does nothing if the gateway has it all already."""
        async with self._sending:
            self._grant.keys = self.keys.keys
            values = {each: value for each, value in self.keys.values.items() if value}
            unstored = Unstored(
                values=values, proxies=getproxies_environment(), authorities=authorities_file()
            )
            grant = msgspec.json.encode(self._grant)
            if (both := grant + msgspec.json.encode(unstored)) == self._sent:
                return
            if grant != self._written:
                await asyncio.to_thread(self._write, grant)
            self._certificate = (await self._client.call(control.Load(self._spec.key, unstored))).certificate
            self._sent = both

    def _write(self, grant: bytes) -> None:
        try:
            self.folder.path.mkdir(mode=0o700, exist_ok=True)
            write_whole(self.folder.grant, grant, mode=0o600)
        except OSError as error:
            raise StorageFailed(f"The gateway's file could not be written: {error}") from None
        self._written = grant

    @asynccontextmanager
    async def _changing(self) -> AsyncIterator[None]:
        """A change that cannot be stored does not happen."""
        egress, keys = self._grant.egress, copy.deepcopy(self.keys)
        try:
            yield
            self._on_change()
            await self.send()
        except StorageFailed:
            self._grant.egress, self.keys = egress, keys
            self._on_change()
            raise

    async def change(self, params: ChangeEgress) -> None:
        now, removed = self._grant.egress, [Rule.parse(each) for each in params.remove]
        listed = now.allow if params.allow is None else params.allow
        for text, rule in zip(params.remove, removed, strict=True):
            if rule not in map(Rule.parse, listed):
                raise InvalidParams(f"{text!r} is no entry of `allow`, which has: {', '.join(listed)}.")
        allow = [each for each in dict.fromkeys([*listed, *params.add]) if Rule.parse(each) not in removed]
        presets = now.presets if params.presets is None else list(dict.fromkeys(params.presets))
        try:
            egress = msgspec.convert({"allow": allow, "presets": presets}, Egress)
        except msgspec.ValidationError as error:
            raise InvalidParams(f"The list would be too long: {error}.") from None
        AllowList(egress)
        async with self._changing():
            self._grant.egress = egress

    async def set_secret(self, name: str, secret: Secret) -> None:
        async with self._changing():
            self.keys.set(name, secret)

    async def remove_secret(self, name: str) -> None:
        async with self._changing():
            self.keys.remove(name)

    def open_allowance(self, run_id: str, allowance: Allowance) -> list[str]:
        """Returns notices."""
        self._grant.allowances.setdefault(run_id, allowance)
        return misread_as_its_own(self._allowed(), allowance.hosts)

    async def take_back(self, borrower: str) -> list[LedgerLine]:
        """Ends a run's or a terminal's keys and its model calls. Returns what its ledger then lacks."""
        async with self._sending:
            self.keys.take_back(borrower)
            self._grant.allowances.pop(borrower, None)
            reply = await self._client.call(control.TakeBack(self._spec.key, borrower))
        with suppress(StorageFailed):  # `_watch` writes the grant once there is room.
            await self.send()
        return reply.unwritten

    def for_a_fork(self) -> tuple[Egress, dict[str, Secret]]:
        return replace(self._grant.egress), self.keys.for_a_fork()

    def _allowed(self) -> AllowList:
        return AllowList(self._grant.egress)

    def unreachable_secrets(self) -> list[str]:
        """A notice for each secret whose chosen hosts are all missing from the list."""
        allowed = self._allowed().rules

        def is_allowed(host: str) -> bool:
            rule = Rule.parse(host, None)
            name = str(rule.hosts).partition("/")[0].replace("*", "any")
            ports = rule.ports or [port for each in allowed for port in each.ports or [443]]
            return any(each.matches(Target(name, port)) for each in allowed for port in ports)

        return [
            f"No host of the secret {key.name} is in `egress.allow`, so it cannot be used yet."
            for key in self.keys.keys.values()
            if not key.usual_hosts and not any(map(is_allowed, key.hosts))
        ]

    # What the sandbox has asked for

    async def describe(self) -> EgressInfo:
        await self.send()
        egress, hosts = self._grant.egress, (await self._client.call(control.Asked(self._spec.key))).hosts
        secrets = {key.name: key.hosts for key in self.keys.keys.values() if key.lent_to is None}
        return EgressInfo(allow=egress.allow, presets=egress.presets, secrets=secrets, hosts=hosts)

    async def hear(self) -> None:
        """Learns of every refusal so far. A gateway that is in trouble must not fail the caller."""
        with suppress(TimeoutError):
            async with asyncio.timeout(2 * _RETRY_SECONDS):
                self._take(await self._client.try_call(control.Asked(self._spec.key, self._heard_until)))

    def refusals(self, since: float) -> list[str]:
        texts = list(dict.fromkeys(text for at, text in self._refusals if at >= since))
        more = f"The gateway refused more hosts. `codework egress show {self._spec.sandbox_id}` lists them."
        return texts if len(texts) <= _MOST_NOTICES else [*texts[:_MOST_NOTICES], more]

    def _take(self, reply: control.Reply | None) -> None:
        after = self._heard_until
        for host in reply.hosts if reply else []:
            if host.refused_at and host.refused_at > after:
                text = explain_refusal(host, self._spec.sandbox_id)
                self._refusals.append((host.refused_at, text))
                self._heard_until = max(self._heard_until, host.refused_at)
                self._spec.emit(Event(type="egress.refused", name=host.host, text=text))

    async def _watch(self) -> None:
        """Its open request is also how the end of a gateway is noticed. The next is sent everything."""
        while True:
            reply = None
            with suppress(CodeworkError, TimeoutError):
                await self.send()
                async with asyncio.timeout(PATIENCE_SECONDS):
                    reply = await self._client.try_call(
                        control.Asked(self._spec.key, self._heard_until, True)
                    )
            if reply is None or reply.error:
                self._sent = b""
            self._take(reply)
            await asyncio.sleep(_BETWEEN_NEWS_SECONDS if reply else _RETRY_SECONDS)


def authorities_file() -> str | None:
    """The user's own authorities, as for a company's proxy or servers."""
    return os.path.abspath(path) if (path := os.environ.get("SSL_CERT_FILE")) else None
