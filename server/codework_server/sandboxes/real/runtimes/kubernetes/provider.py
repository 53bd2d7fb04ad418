"""Makes pods, and holds the connections to their clusters."""

from __future__ import annotations

import msgspec

from codework_protocol.drivers import PodOptions
from codework_protocol.errors import CodeworkError, InvalidParams, Unsupported
from codework_protocol.sandboxes import Reclaimed

from .....tasks import Tasks
from ....driver import Spec
from ...records import HostSide, RealRecord
from ..interface import Runtime, RuntimeProvider
from .cluster import Cluster
from .manifests import pod_manifest, pod_name
from .pod import Address, Pod
from .runtime import PodRuntime, PodSettings


class PodProvider(RuntimeProvider):
    options = PodOptions

    def __init__(self) -> None:
        self._tasks = Tasks()
        self._clusters: dict[str | None, Cluster] = {}
        """By the name of the kubeconfig's context."""

    async def unavailable(self) -> str | None:
        try:
            await self._reach(None)
        except CodeworkError as error:
            return error.message
        return None

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:
        options = spec.options(PodOptions)
        if needs_root and options.ids()[0] != 0:
            raise Unsupported(
                "An exec in a pod cannot change its user, so a hook with `sudo` needs `options.user` 0 and a "
                "namespace that allows root. Or put what the hook installs in the image."
            )
        cluster = await self._reach(options.context)
        if pod_manifest(spec, needs_root)["spec"].get("hostNetwork") and spec.params.egress is not None:
            raise InvalidParams(
                "A pod with `hostNetwork` could go round the gateway, so it takes no `egress`."
            )
        credentials = await cluster.credentials()
        self._clusters.setdefault(credentials.context, cluster)
        address = Address(
            context=credentials.context,
            server=credentials.server,
            namespace=options.namespace or credentials.namespace,
            has_policy=options.network == "none" or spec.params.egress is not None,
        )
        record.runtime = msgspec.to_builtins(PodSettings(address=address, installs=needs_root))

    def runtime(self, host: HostSide) -> Runtime:
        settings = msgspec.convert(host.record.runtime, PodSettings)
        cluster = self._cluster(settings.address.context)
        pod = Pod(cluster, settings.address, host.spec.key, self._tasks, host.notices.add)
        return PodRuntime(pod, host.spec, settings)

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return [Reclaimed(kind="pod", name=pod_name(spec.key))]

    async def shut_down(self) -> None:
        await self._tasks.cancel()
        for cluster in set(self._clusters.values()):
            await cluster.close()

    def _cluster(self, context: str | None) -> Cluster:
        if context not in self._clusters:
            self._clusters[context] = Cluster(context)
        return self._clusters[context]

    async def _reach(self, context: str | None) -> Cluster:
        cluster = self._cluster(context)
        await cluster.call("GET", "/version")
        return cluster
