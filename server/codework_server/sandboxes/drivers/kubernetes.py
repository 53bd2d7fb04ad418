"""The `kubernetes` driver: one pod for each sandbox."""

from __future__ import annotations

from pathlib import Path

import msgspec

from codework_protocol.errors import CodeworkError, Unsupported
from codework_protocol.sandboxes import Reclaimed

from ...config import Config
from ..driver import BRANCH, ISOLATED, PROCESSES, SNAPSHOTS, Spec
from ..real.hooks import HookPlan
from ..real.runtimes.interface import Place, Saved, Site
from ..real.runtimes.kubernetes.cluster import Cluster
from ..real.runtimes.kubernetes.manifests import PodOptions, pod_manifest, pod_name
from ..real.runtimes.kubernetes.pod import Address, Pod
from ..real.runtimes.kubernetes.runtime import PodPlace, Settled
from ..real.workspaces.driver import TransferringDriver


class KubernetesDriver(TransferringDriver):
    name = "kubernetes"
    capabilities = frozenset({PROCESSES, ISOLATED, BRANCH, SNAPSHOTS})
    options = PodOptions

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config)
        self._clusters: dict[str | None, Cluster] = {}
        """By the name of the kubeconfig's context."""

    async def unavailable(self) -> str | None:
        try:
            await self._reach(None)
        except CodeworkError as error:
            return error.message
        return None

    async def prepare(self, spec: Spec, saved: Saved, hooks: HookPlan) -> None:
        options = spec.options(PodOptions)
        installs = any(hook.sudo for hook in hooks.inside)
        if installs and options.ids()[0] != 0:
            raise Unsupported(
                "An exec in a pod cannot change its user, so a hook with `sudo` needs `options.user` 0 and a "
                "namespace that allows root. Or put what the hook installs in the image."
            )
        cluster = await self._reach(options.context)
        pod_manifest(spec, installs)
        credentials = await cluster.credentials()
        self._clusters.setdefault(credentials.context, cluster)
        address = Address(
            context=credentials.context,
            server=credentials.server,
            namespace=options.namespace or credentials.namespace,
            has_policy=options.network == "none",
        )
        saved.place = msgspec.to_builtins(Settled(address=address, installs=installs))

    def place(self, site: Site) -> Place:
        settled = msgspec.convert(site.saved.place, Settled)
        cluster = self._cluster(settled.address.context)
        pod = Pod(cluster, settled.address, site.spec.key, self.tasks, site.notices.add)
        return PodPlace(pod, site, settled)

    def remains(self, spec: Spec) -> list[Reclaimed]:
        return [Reclaimed(kind="pod", name=pod_name(spec.key))]

    async def shut_down(self) -> None:
        await super().shut_down()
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
