"""What the API server says of a pod, and what that means for its sandbox."""

from __future__ import annotations

from msgspec import Struct, field

from .manifests import CONTAINER

UNPULLABLE = frozenset({"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"})


class Part(Struct, rename="camel"):
    pass


class Why(Part):
    reason: str = ""
    message: str = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.reason, self.message.strip().rstrip("."))))


class Ending(Why):
    exit_code: int = 0


class Condition(Why):
    type: str = ""
    status: str = ""


class ContainerState(Part):
    running: Part | None = None
    waiting: Why | None = None
    terminated: Ending | None = None


class ContainerStatus(Part):
    name: str = ""
    image: str = ""
    restart_count: int = 0
    state: ContainerState = field(default_factory=ContainerState)
    last_state: ContainerState = field(default_factory=ContainerState)

    @property
    def ending(self) -> Ending | None:
        return self.state.terminated or self.last_state.terminated


class PodStatus(Why):
    phase: str = "Pending"
    conditions: list[Condition] = field(default_factory=list)
    container_statuses: list[ContainerStatus] = field(default_factory=list)
    init_container_statuses: list[ContainerStatus] = field(default_factory=list)


class Metadata(Part):
    deletion_timestamp: str | None = None


class PodState(Part):
    metadata: Metadata = field(default_factory=Metadata)
    status: PodStatus = field(default_factory=PodStatus)

    @property
    def container(self) -> ContainerStatus:
        found = (each for each in self.status.container_statuses if each.name == CONTAINER)
        return next(found, ContainerStatus())

    def fate(self) -> str | None:
        """What happened to it, if it will never run again."""
        if self.status.reason == "Evicted":
            return f"was evicted ({self.status})"
        if not self.metadata.deletion_timestamp and self.status.phase not in ("Failed", "Succeeded"):
            return None
        if disruption := self._condition("DisruptionTarget", "True"):
            return f"was evicted ({disruption})"
        if self.metadata.deletion_timestamp:
            return "was deleted"
        # Its container would have been started again, had the node not put an end to the whole pod.
        return f"was ended or evicted by its node ({str(self.status) or self.status.phase})"

    def unschedulable(self) -> Why | None:
        return self._condition("PodScheduled", "False")

    def unpullable(self) -> ContainerStatus | None:
        for each in (*self.status.init_container_statuses, *self.status.container_statuses):
            # The kubelet's own limit on pulls a second passes by itself.
            if (why := each.state.waiting) and why.reason in UNPULLABLE and "QPS exceeded" not in why.message:
                return each
        return None

    def death(self) -> str:
        """Why its container last ended."""
        ending = self.container.ending or Ending(reason="Unknown")
        if ending.reason == "OOMKilled":
            return "The pod's container ran out of memory; raise its memory limit."
        return f"The pod's container ended with status {ending.exit_code} ({ending})."

    def _condition(self, kind: str, status: str) -> Condition | None:
        return next(
            (each for each in self.status.conditions if (each.type, each.status) == (kind, status)), None
        )
