"""One pod, as a transport."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from codework_protocol.drivers import Document, PodOptions
from codework_protocol.errors import (
    CodeworkError,
    DriverUnavailable,
    Forbidden,
    ImageUnavailable,
    InvalidParams,
    LimitExceeded,
    SandboxFailed,
    Unsupported,
)

from .....tasks import Tasks
from ....interface import Status, Terminal
from ...shell.transport import Channel, SandboxGone, Transport
from ..interface import LOSS
from .cluster import EXEC_PROTOCOL, Cluster, NotFound
from .manifests import CONTAINER, network_policy, pod_name
from .states import PodState
from .streams import PodChannel, PodTerminal

RESTART_SECONDS = 60
"""How long a call waits for a container that the kubelet is starting again."""
ENDING_SECONDS = 3
REPORT_SECONDS = (0, 0.3, 0.7, 1, 1)
"""The kubelet takes a while to report that a container has ended."""


class Address(Struct, kw_only=True):
    """Where a pod is. It stays there, also if the next daemon's current context is another."""

    context: str | None
    server: str
    namespace: str
    has_policy: bool = False


class Pod(Transport):
    def __init__(
        self, cluster: Cluster, address: Address, key: str, tasks: Tasks, notify: Callable[[str], None]
    ) -> None:
        self.name = pod_name(key)
        self.address = address
        self.status = Status()
        self._cluster, self._tasks, self._notify = cluster, tasks, notify
        self._pods = f"/api/v1/namespaces/{address.namespace}/pods"
        self._policies = f"/apis/networking.k8s.io/v1/namespaces/{address.namespace}/networkpolicies"
        self._made = {self._pods, *([self._policies] if address.has_policy else [])}
        """The collections in which an object with its name may exist."""
        self._restarts: int | None = None

    def __str__(self) -> str:
        return f"{self.address.namespace}/{self.name}"

    async def create(self, manifest: Document, options: PodOptions, preferred: Document | None) -> None:
        """Returns once it runs. The policy comes first, so that it never runs without.

        `preferred` is a manifest to use instead, unless the namespace forbids it.
        """
        self._made.clear()
        if self.address.has_policy:
            await self._make(self._policies, network_policy(manifest))
        try:
            await self._make(self._pods, preferred or manifest)
        except Forbidden:
            if preferred is None:
                raise
            await self._make(self._pods, manifest)
        try:
            await self._await_start(options)
        except SandboxFailed as error:
            # There is no work to lose yet, and no sandbox to close.
            raise SandboxFailed(error.message.removesuffix(f" {LOSS}")) from None

    async def remove(self) -> None:
        path = f"{self._pods}/{self.name}"
        if self._made >= {self._pods, self._policies}:
            # The policy must outlast the pod's processes.
            await self._cluster.delete(path)
            deadline = time.monotonic() + ENDING_SECONDS
            while time.monotonic() < deadline and await self._read():
                await asyncio.sleep(0.1)
        for collection in (self._pods, self._policies):
            if collection in self._made:
                await self._cluster.delete(f"{collection}/{self.name}", [("gracePeriodSeconds", "0")])
                self._made.discard(collection)

    async def check(self) -> None:
        try:
            await self._refresh()
        except CodeworkError:
            pass  # The status says so.

    async def ensure_running(self) -> None:
        deadline = time.monotonic() + RESTART_SECONDS
        while not (await self._refresh()).container.state.running:
            if time.monotonic() > deadline:
                raise SandboxFailed(f"{self.status.reason} It has not started again yet; try later.")
            await asyncio.sleep(0.25)

    async def open(self, argv: Sequence[str]) -> Channel:
        return await self._exec(argv, "stderr")

    async def open_terminal(self, argv: Sequence[str], rows: int, columns: int) -> Terminal:
        terminal = PodTerminal(await self._exec(argv, "tty"))
        await terminal.resize(rows, columns)
        return terminal

    async def explain_loss(self) -> None:
        restarts = self._restarts
        for delay in REPORT_SECONDS:
            await asyncio.sleep(delay)
            state = await self._refresh()
            if self.status.state != "running" or restarts not in (None, self._restarts):
                raise SandboxFailed(f"{state.death()} It starts again with its files intact.")

    async def _exec(self, argv: Sequence[str], extra_stream: str) -> PodChannel:
        query = [("container", CONTAINER), *(("command", word) for word in argv)]
        query += [(stream, "true") for stream in ("stdin", "stdout", extra_stream)]
        if self.status.state != "running":
            await self.ensure_running()
        try:
            connection = await self._cluster.open_socket(f"{self._pods}/{self.name}/exec", query)
        except (SandboxFailed, InvalidParams):
            await self._refresh()
            raise
        if connection.protocol != EXEC_PROTOCOL:
            await connection.close()
            raise Unsupported(f"The cluster lacks the exec protocol {EXEC_PROTOCOL}, of Kubernetes 1.30.")
        return PodChannel(connection, self._tasks)

    async def _make(self, collection: str, document: Document) -> None:
        self._made.add(collection)
        # Strictly, or a misspelt field of a template would be dropped without a word.
        call = self._cluster.call("POST", collection, [("fieldValidation", "Strict")], document)
        making = self._tasks.start(call, awaited=True)
        try:
            await asyncio.shield(making)
        except asyncio.CancelledError:
            await asyncio.wait([making])  # Else the object could come to be after its removal.
            raise
        except (Forbidden, LimitExceeded, InvalidParams, NotFound):
            self._made.discard(collection)
            raise

    async def _await_start(self, options: PodOptions) -> None:
        began = time.monotonic()
        while not (state := await self._refresh()).container.state.running:
            waited = time.monotonic() - began
            self._check_start(state, options, waited * 1000)
            await asyncio.sleep(min(max(waited / 20, 0.1), 2))

    def _check_start(self, state: PodState, options: PodOptions, waited_ms: float) -> None:
        container = state.container
        if failed := state.unpullable():
            raise ImageUnavailable(
                f"The image {failed.image} cannot be pulled ({failed.state.waiting}). "
                "Check its name, and `options.imagePullSecrets`."
            )
        if (why := state.unschedulable()) and waited_ms > options.schedule_timeout_ms:
            raise SandboxFailed(
                f"The pod could not be scheduled ({why}). Change its resources, node selector or "
                "tolerations, or raise `options.scheduleTimeoutMs` to wait for a new node."
            )
        waiting = container.state.waiting
        if trouble := container.ending or (waiting if waiting and waiting.reason.endswith("Error") else None):
            raise SandboxFailed(
                f"The pod's container could not start ({trouble}). "
                f"Its image, {container.image}, needs bash, coreutils, git and tar."
            )
        if waited_ms > options.start_timeout_ms:
            raise SandboxFailed(
                f"The pod did not start in {options.start_timeout_ms} ms ({waiting or state.status.phase}). "
                f"See `kubectl -n {self.address.namespace} get events`, or raise `options.startTimeoutMs`."
            )

    async def _read(self) -> PodState | None:
        try:
            return msgspec.json.decode(
                await self._cluster.call("GET", f"{self._pods}/{self.name}"), type=PodState
            )
        except NotFound:
            server = (await self._cluster.credentials()).server
            if server != self.address.server:
                raise DriverUnavailable(
                    f"The pod {self} is in the cluster at {self.address.server}, but the kubeconfig now "
                    f"names {server}. Point KUBECONFIG at the first again."
                ) from None
            return None

    async def _refresh(self) -> PodState:
        """Brings `status` up to date. Raises if the pod is gone for good, and removes what is left of it."""
        if self.status.state != "failed":
            try:
                state = await self._read()
            except CodeworkError as error:
                self.status = Status("stopped", error.message)
                raise
            fate = state.fate() if state else "was deleted or evicted"
            if state and not fate:
                self._observe(state)
                return state
            self.status = Status("failed", f"The pod {self} {fate}. {LOSS}")
            await self.remove()
        raise SandboxGone(self.status.reason or "")

    def _observe(self, state: PodState) -> None:
        container = state.container
        if not container.state.running:
            self.status = Status("stopped", state.death() if container.ending else "The pod is not running.")
            return
        if self._restarts not in (None, container.restart_count):
            self._notify(f"{state.death()} It was started again, and its workspace is intact.")
        self.status, self._restarts = Status(), container.restart_count
