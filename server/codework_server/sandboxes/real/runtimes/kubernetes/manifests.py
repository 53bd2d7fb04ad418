"""The objects that the options of the `kubernetes` driver become."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from codework_protocol.drivers import Document, PodOptions
from codework_protocol.errors import InvalidParams

from ....driver import Spec
from ...layout import GIT_CONFIG, IDLE, INSTALLING, KEY_LABEL, OWN, WORKDIR

CONTAINER = "sandbox"


def pod_name(key: str) -> str:
    return f"codework-{key}"


def pod_manifest(spec: Spec, installs: bool) -> Document:
    """The template overrides the defaults, and the other options override it. No variable is in it."""
    options = spec.options(PodOptions)
    own = {
        "name": pod_name(spec.key),
        "labels": {"app.kubernetes.io/managed-by": "codework", KEY_LABEL: spec.key},
        "annotations": {"codework.sandbox": spec.sandbox_id},
    }
    template = {"metadata": options.pod_template.metadata, "spec": _with_names(options.pod_template.spec)}
    base = _merged(_defaults(options, installs), template)
    manifest: Document = _merged(base, {"metadata": own, "spec": _chosen(options)})
    if not any(
        each.get("name") == CONTAINER and each.get("image") for each in manifest["spec"]["containers"]
    ):
        raise InvalidParams("The kubernetes driver needs `options.image`, which the nodes can pull.")
    return manifest


def network_policy(pod: Document) -> Document:
    """It has no rules, so it allows nothing."""
    own = {name: pod["metadata"][name] for name in ("name", "labels")}
    selector = {"matchLabels": {KEY_LABEL: own["labels"][KEY_LABEL]}}
    return {
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": own,
        "spec": {"podSelector": selector, "policyTypes": ["Ingress", "Egress"]},
    }


def _defaults(options: PodOptions, installs: bool) -> Document:
    user, group = options.ids()
    volumes = {"workspace": WORKDIR, "codework": OWN}
    container = {
        "name": CONTAINER,
        "command": IDLE,
        "env": [{"name": "GIT_CONFIG_SYSTEM", "value": GIT_CONFIG}],
        "volumeMounts": [{"name": name, "mountPath": path} for name, path in volumes.items()],
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"], "add": INSTALLING if installs else []},
        },
    }
    spec = {
        "containers": [container],
        # Volumes outlast a restart of the container, as after it ran out of memory.
        "volumes": [{"name": name, "emptyDir": {}} for name in volumes],
        "restartPolicy": "Always",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "terminationGracePeriodSeconds": 1,
        "securityContext": {
            "runAsNonRoot": user != 0,
            "runAsUser": user,
            "runAsGroup": group,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }
    # Moving the pod to empty a node would lose its files.
    annotations = {
        "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
        "karpenter.sh/do-not-disrupt": "true",
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"annotations": annotations}, "spec": spec}


def _chosen(options: PodOptions) -> Document:
    limits = _given({"cpu": options.cpus, "memory": options.memory_bytes}) | options.resources.limits
    resources = _given({"requests": options.resources.requests, "limits": limits})
    container = {"image": options.image, "imagePullPolicy": options.image_pull_policy, "resources": resources}
    return _given(
        {
            "containers": [{"name": CONTAINER, **_given(container)}],
            "imagePullSecrets": [{"name": name} for name in options.image_pull_secrets],
            "nodeSelector": options.node_selector,
            "tolerations": options.tolerations,
            "runtimeClassName": options.runtime_class_name,
        }
    )


def _given(fields: Mapping[str, Any]) -> Document:
    return {name: value for name, value in fields.items() if value}


def _with_names(spec: Document) -> Document:
    """A container without a name is the sandbox's."""
    containers = spec.get("containers", [])
    if not isinstance(containers, list) or not all(isinstance(each, dict) for each in containers):
        raise InvalidParams("`options.podTemplate.spec.containers` must be a list of objects.")
    return {**spec, "containers": [{"name": CONTAINER, **each} for each in containers]}


def _merged(base: Any, patch: Any) -> Any:
    """Objects merge by key, and null removes one. Lists of named items merge by name."""
    if isinstance(base, dict) and isinstance(patch, dict):
        both = base | {name: _merged(base.get(name), value) for name, value in patch.items()}
        return {name: value for name, value in both.items() if value is not None}
    if _is_named(base) and _is_named(patch):
        return list(_merged(_by_name(base), _by_name(patch)).values())
    return patch


def _is_named(items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(each, dict) and "name" in each for each in items)


def _by_name(items: list[Document]) -> Document:
    # One volume may be mounted at several paths.
    return {str(each.get("mountPath", each["name"])): each for each in items}
