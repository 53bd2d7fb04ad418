"""Finds the cluster and the account to use: a kubeconfig, or else that of the pod which the daemon is in."""

from __future__ import annotations

import asyncio
import importlib
import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from codework_protocol.errors import DriverUnavailable

LIBRARY = "kubernetes_asyncio"
ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")
LOGIN_SECONDS = 60
"""A kubeconfig may name a program that fetches a token."""


@dataclass(frozen=True, slots=True)
class Credentials:
    configuration: Any
    """A `kubernetes_asyncio.client.Configuration`."""
    context: str | None
    """None for the in-cluster account."""
    namespace: str

    @property
    def server(self) -> str:
        return str(self.configuration.host)

    def connect(self) -> Any:
        """A `kubernetes_asyncio.client.ApiClient`."""
        # Each held shell takes a connection for as long as its sandbox lives, so there can be no limit.
        self.configuration.connection_pool_maxsize = 0
        # Python 3.13 refuses certificates without key identifiers, as EKS has. They are still verified.
        self.configuration.disable_strict_ssl_verification = True
        return importlib.import_module(LIBRARY).client.ApiClient(self.configuration)


async def load_credentials(context: str | None) -> Credentials:
    if importlib.util.find_spec(LIBRARY) is None:
        raise DriverUnavailable(
            "The kubernetes driver needs its extra. In a clone of codework: pip install '.[kubernetes]'"
        )
    wanted = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    has_file = any(os.path.isfile(os.path.expanduser(path)) for path in wanted.split(os.pathsep))
    in_cluster = "KUBERNETES_SERVICE_HOST" in os.environ and not os.environ.get("KUBECONFIG") and not context
    if not has_file and not in_cluster:
        raise DriverUnavailable(
            f"There is no kubeconfig at {wanted}. Set KUBECONFIG, or run the daemon in a pod with an account."
        )
    library = await asyncio.to_thread(importlib.import_module, LIBRARY)
    try:
        async with asyncio.timeout(LOGIN_SECONDS):
            return await _from_file(library, wanted, context) if has_file else _from_pod(library)
    except Exception as error:
        source = f"The kubeconfig {wanted}" if has_file else "The pod's service account"
        raise DriverUnavailable(f"{source} cannot be used: {_without_secrets(library, error)}") from None


async def _from_file(library: Any, paths: str, context: str | None) -> Credentials:
    configuration = library.client.Configuration()
    loader = await library.config.load_kube_config(paths, context, configuration)
    chosen = loader.current_context
    return Credentials(configuration, chosen["name"], chosen["context"].get("namespace") or "default")


def _from_pod(library: Any) -> Credentials:
    configuration = library.client.Configuration()
    library.config.load_incluster_config(configuration)
    return Credentials(configuration, None, (ACCOUNT_FOLDER / "namespace").read_text().strip())


def _without_secrets(library: Any, error: Exception) -> str:
    """A parser's message quotes the file."""
    if mark := getattr(error, "problem_mark", None):
        return f"line {mark.line + 1} is not YAML."
    if isinstance(error, TimeoutError):
        return f"logging in took more than {LOGIN_SECONDS} s."
    if isinstance(error, library.config.ConfigException | OSError):
        return str(error)
    return f"it is malformed ({type(error).__name__})."
