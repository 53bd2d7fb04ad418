"""The `options` of each driver that comes with codework."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta, field

from .base import Params, Positive
from .errors import InvalidParams

Text = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]
Document = dict[str, Any]
Name = Annotated[str, Meta(pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?\Z", max_length=63)]
Quantities = dict[str, str | int | float]


class MemoryOptions(Params):
    pass


class SqldbOptions(Params):
    persist: bool = False


class BaseOptions(Params, kw_only=True):
    """What every real driver takes."""

    scratch: bool = False
    env: dict[str, str] = field(default_factory=dict)


class Mount(Params, kw_only=True):
    host_path: Text
    """On the host: absolute, below `~`, or relative to the repository."""
    sandbox_path: Text
    """In the container: absolute, below `~`, or relative to the workdir."""
    read_only: bool = False
    selinux: Literal["z", "Z"] | None = None
    """Relabel the source, as shared or as private to this container."""

    @property
    def is_volume(self) -> bool:
        """Once mounts are checked, only a volume's name is not an absolute path."""
        return not self.host_path.startswith("/")


class JailOptions(BaseOptions, kw_only=True):
    network: Literal["none", "host"] = "none"
    mounts: list[Mount | str] = field(default_factory=list)
    pids: Positive | None = None


class ContainerOptions(BaseOptions, kw_only=True):
    image: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9._:@/-]*$")] | None = None
    user: Text | Annotated[int, Meta(ge=0)] | None = None
    network: Text | None = None
    mounts: list[Mount | str] = field(default_factory=list)
    ports: list[int | str] = field(default_factory=list)
    cpus: Annotated[float, Meta(ge=0.01, le=4096)] | None = None
    memory_bytes: Positive | None = None
    pids: Positive = 4096
    volumes: list[Text] = field(default_factory=list)
    shm_size: Positive | Annotated[str, Meta(pattern=r"^[1-9][0-9]*[kKmMgG]?[bB]?$")] | None = None
    groups: list[Text | Annotated[int, Meta(ge=0)]] = field(default_factory=list)
    devices: list[Text] = field(default_factory=list)
    runtime: Text | None = None
    shared_files: bool | None = None
    """Whether the engine sees this machine's files. If not, work is transferred. None finds out."""


class Resources(Params, kw_only=True):
    requests: Quantities = field(default_factory=dict)
    limits: Quantities = field(default_factory=dict)


class PodTemplate(Params, kw_only=True):
    metadata: Document = field(default_factory=dict)
    spec: Document = field(default_factory=dict)


class PodOptions(BaseOptions, kw_only=True):
    image: Annotated[str, Meta(min_length=1)] | None = None
    context: str | None = None
    namespace: Name | None = None
    image_pull_secrets: list[str] = field(default_factory=list)
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    resources: Resources = field(default_factory=Resources)
    cpus: Annotated[float, Meta(ge=0.001, le=4096)] | None = None
    memory_bytes: Positive | None = None
    node_selector: dict[str, str] = field(default_factory=dict)
    tolerations: list[Document] = field(default_factory=list)
    runtime_class_name: str | None = None
    user: str | int | None = None
    network: Literal["none"] | None = None
    pod_template: PodTemplate = field(default_factory=PodTemplate)
    schedule_timeout_ms: Positive = 15_000
    start_timeout_ms: Positive = 300_000

    def ids(self) -> tuple[int, int]:
        """Of the user and the group."""
        found = re.fullmatch(
            r"([0-9]{1,10})(?::([0-9]{1,10}))?", "1000" if self.user is None else str(self.user)
        )
        if found is None:
            raise InvalidParams(f"In a pod, `options.user` is UID or UID:GID, in numbers; not {self.user!r}.")
        return int(found[1]), int(found[2] or found[1])


OPTIONS: dict[str, type[Params]] = {
    "memory": MemoryOptions,
    "sqldb": SqldbOptions,
    "local": BaseOptions,
    "jail": JailOptions,
    "docker": ContainerOptions,
    "podman": ContainerOptions,
    "kubernetes": PodOptions,
}
